"""Videos as files: picture or sound, the commands, damage and limits."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from video_scenes import Shot, film

import sdofcore as sd
from sdofcore.cli import main
from sdofcore.video import clip, container

SHOT = Shot(seconds=3, frequency=1.6, zeta=0.03)
TIMES = np.arange(48_000) / 16_000
HISS = np.random.default_rng(0).normal(0, 0.003, TIMES.size)
RING = 0.5 * np.exp(-2 * TIMES) * np.sin(2 * np.pi * 700 * TIMES) + HISS


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return film(SHOT, tmp_path_factory.mktemp("video") / "both.mp4", sound=RING)


def frequency(record):
    return max(sd.identify(record).modes, key=lambda mode: mode.strength).frequency


def test_the_picture_comes_first_and_a_channel_chooses_the_sound(both):
    picture, sound = sd.read_video(both), sd.read_video(both, channel=["Sound"])
    assert picture.record.notes[0].startswith("Used the video's picture")
    assert frequency(picture.record) == pytest.approx(1.6, rel=0.003)
    assert sound.track is None
    assert frequency(sound.record) == pytest.approx(700, rel=0.001)
    assert np.array_equal(sound.record.values, sd.read_record(both).values)


def test_the_sound_stands_in_only_if_something_rings(tmp_path):
    room = Shot("nothing", seconds=1.5)
    rung = sd.read_video(film(room, tmp_path / "glass.mp4", sound=RING))
    assert "sound, since nothing in the picture oscillates" in rung.record.notes[0]
    with pytest.raises(sd.NoOscillationError, match="nothing rings in the sound"):
        sd.read_video(film(room, tmp_path / "room.mp4", sound=HISS))


@pytest.mark.parametrize(("name", "codec"), [("clip.avi", "mpeg4"), ("clip.mkv", "libx264")])
def test_other_containers(name, codec, tmp_path):
    with film(SHOT, tmp_path / name, codec=codec).open("rb") as file:
        assert sd.is_video(file)
        assert frequency(sd.read_video(file).record) == pytest.approx(1.6, rel=0.003)


def test_the_commands_take_a_video(both, tmp_path, capsys):
    assert main(["fit", str(both), "--json", "--rate", "60"]) == 0
    assert json.loads(capsys.readouterr().out)["modes"][0]["frequency"] == pytest.approx(3.2, rel=0.003)
    assert main(["fit", str(both), "--point", "20", "30"]) == 1
    assert "--point X Y" in capsys.readouterr().err
    assert main(["batch", str(both), "--out", str(tmp_path / "modes.csv"), "--workers", "1"]) == 0
    (row,) = csv.DictReader((tmp_path / "modes.csv").read_text(encoding="utf-8-sig").splitlines())
    assert float(row["frequency"]) == pytest.approx(1.6, rel=0.003)


def test_the_commands_report_is_given_the_track(both, tmp_path):
    def render(found, title, track):
        return f"{title} {track.size}"

    assert main(["fit", str(both), "--report", str(tmp_path / "report.html")], render_report=render) == 0
    assert (tmp_path / "report.html").read_text().startswith("both.mp4 (320, 240)")


def test_a_truncated_file_says_so(both, tmp_path):
    (cut := tmp_path / "cut.mp4").write_bytes(both.read_bytes()[:9000])
    assert sd.is_video(cut)
    with pytest.raises(ValueError, match="truncated or damaged"):
        sd.read_video(cut)
    # Matroska can be read up to the cut.
    whole = film(replace(SHOT, seconds=5), tmp_path / "whole.mkv").read_bytes()
    (cut := tmp_path / "cut.mkv").write_bytes(whole[: 2 * len(whole) // 3])
    assert "truncated or damaged after" in sd.read_video(cut).record.notes[-1]


def test_one_frame_and_no_video_are_refused(tmp_path):
    with pytest.raises(ValueError, match="only 1 frame; film at least 32"):
        sd.read_video(film(Shot(seconds=1 / 30), tmp_path / "still.mp4"))
    (table := tmp_path / "table.mp4").write_text("t,x\n0,1\n")
    assert not sd.is_video(table)
    with pytest.raises(ValueError, match="not a video"):
        sd.track_video(table)


@pytest.mark.parametrize(
    ("limit", "words"), [("SECONDS", "longer"), ("FRAMES", "more frames"), ("PIXELS", "320 by 240")]
)
def test_a_video_past_a_limit_is_refused_from_its_header(limit, words, both, monkeypatch):
    monkeypatch.setattr(container, f"MAX_VIDEO_{limit}", 50_000 if limit == "PIXELS" else 2)
    monkeypatch.delattr(container.Footage, "frames")
    with pytest.raises(ValueError, match=words):
        sd.read_video(both)


def test_frames_shrink_to_their_bound_when_the_header_gives_no_count(both, monkeypatch):
    monkeypatch.setattr(clip, "FRAME_BYTES", 2_000_000)
    monkeypatch.setattr(container.Footage, "expected", property(lambda _: 0, lambda *_: None), raising=False)
    track = sd.track_video(both)
    assert track.picture.size * 90 <= 2_000_000
    assert frequency(track.record) == pytest.approx(1.6, rel=0.003)
