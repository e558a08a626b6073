"""Tracks of rendered scenes, against the motion that was rendered."""

import io
import pickle
from dataclasses import replace

import holoviews as hv
import numpy as np
import pytest
from PIL import Image
from video_scenes import Shot, film, pictures

import sdofcore as sd

SHOT = Shot(seconds=4.5, frequency=1.3, zeta=0.03)


@pytest.fixture(scope="module")
def pendulum(tmp_path_factory):
    return film(SHOT, tmp_path_factory.mktemp("video") / "pendulum.mp4")


def check(track, shot, slowing=1):
    (mode,) = sd.identify(track.record).modes
    assert mode.frequency == pytest.approx(shot.frequency * slowing, rel=0.003)
    assert mode.zeta == pytest.approx(shot.zeta, rel=0.1)


def test_a_bob_is_followed_along_its_arc_to_a_fraction_of_a_pixel(pendulum):
    track = sd.track_video(pendulum)
    check(track, SHOT)
    assert np.std(track.displacements - SHOT.displacement(track.times)) < 0.5
    misses = track.positions @ [1, 1j] - SHOT.place(track.times)
    assert abs(misses.mean()) < SHOT.radius
    assert "15 Hz, half the frame rate" in track.record.notes[0]


@pytest.mark.parametrize(
    "changes",
    [
        {"shake": 2.5, "flicker": 0.06, "exposure": 0.6},
        {"repeats": 0.25, "drops": 0.08},
        {"kind": "spring", "held": 1.0, "amplitude": 35, "frequency": 1.8},
        {"kind": "ruler", "frequency": 4.1, "zeta": 0.01, "amplitude": 22, "exposure": 0.7, "passer": True},
    ],
    ids=["hand-held", "repeated and dropped", "released", "blurred ruler"],
)
def test_a_troubled_film_gives_the_same_answer(changes, tmp_path):
    shot = replace(SHOT, **changes)
    check(sd.track_video(film(shot, tmp_path / "clip.mp4")), shot)


def test_a_motion_of_less_than_a_pixel_is_found(tmp_path):
    shot = Shot("spring", frequency=3.3, zeta=0.002, amplitude=0.4, seconds=3, crf=14)
    found = sd.identify(sd.track_video(film(shot, tmp_path / "clip.mp4")).record)
    assert (found.steady or found.modes[0]).frequency == pytest.approx(3.3, rel=0.005)


def test_a_clip_stored_on_its_side_is_tracked_and_shown_upright(tmp_path):
    path = film(SHOT, tmp_path / "clip.mov", (480, 360), rotation=90)
    track, preview = sd.track_video(path), sd.preview_video(path, width=160, count=20)
    assert track.size == preview.size == (480, 360)
    assert abs(np.mean(track.positions @ [1, 1j] / 1.5 - SHOT.place(track.times))) < SHOT.radius
    assert 10 < len(preview.pictures) == preview.times.size <= 20
    first, (_, rendered) = Image.open(io.BytesIO(preview.pictures[0])), next(pictures(SHOT, (160, 120)))
    assert np.corrcoef(np.ravel(first.convert("L")), rendered.ravel())[0, 1] > 0.95


def test_slow_motion_takes_its_true_rate(pendulum):
    track = sd.track_video(pendulum, frame_rate=240)
    check(track, SHOT, slowing=8)
    assert track.clip_times == pytest.approx(8 * track.times)


def test_a_point_chooses_what_is_followed(pendulum):
    bob = SHOT.place(2.0)
    check(sd.track_video(pendulum, point=(bob.real, bob.imag, 2.0)), SHOT)
    with pytest.raises(sd.NoOscillationError, match="at that point does not oscillate"):
        sd.track_video(pendulum, point=(20, 30))
    with pytest.raises(ValueError, match="within 320 by 240"):
        sd.track_video(pendulum, point=(400, 30))


def test_a_shaken_camera_and_a_passer_by_are_no_oscillation(tmp_path):
    path = film(Shot("nothing", seconds=4, shake=2, passer=True, flicker=0.05), tmp_path / "clip.mp4")
    with pytest.raises(sd.NoOscillationError, match="nothing in the picture oscillates"):
        sd.track_video(path)


def test_an_object_that_leaves_is_said_to_be_lost(tmp_path):
    class Leaving(Shot):
        def place(self, time):
            return super().place(time) + 1000 * (time > 3.5)

    track = sd.track_video(film(Leaving("spring", 1.8, amplitude=30, seconds=5), tmp_path / "clip.mp4"))
    assert any("lost at 3.5 s, near (1" in note for note in track.record.notes)
    assert sd.identify(track.record).modes[0].frequency == pytest.approx(1.8, rel=0.003)


def test_a_track_is_drawn_tabulated_and_sent_to_another_process(pendulum):
    track = pickle.loads(pickle.dumps(sd.track_video(pendulum)))
    assert track.to_frame().to_csv().startswith("time (s),x (px),y (px),displacement (px)\n0.0,")
    assert hv.render(track.plot(), backend="bokeh").yaxis.axis_label == "y (px)"
    x, y = 2 * track.positions[40]
    red, _, blue = Image.open(io.BytesIO(track.png())).getpixel((x, y))
    assert blue > red + 50


def test_progress_rises_and_can_cancel(pendulum):
    shares = []
    sd.read_video(pendulum, progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(ZeroDivisionError):
        sd.read_video(pendulum, progress=lambda share: 1 / (share < 0.3))
