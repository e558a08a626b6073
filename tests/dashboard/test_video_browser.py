"""Videos on Your data, in Chromium, whose camera plays a rendered pendulum."""

import csv
import re
from itertools import islice

import numpy as np
import pytest
from dashboard.conftest import PATIENCE
from playwright.sync_api import expect, sync_playwright
from video_scenes import HEIGHT, WIDTH, Shot, film, pictures

SHOT = Shot(frequency=1.1, zeta=0.02, seconds=8, clutter=8)
# The colour that the canvas has at a place in the video, and that place on the screen.
LOOK = """(canvas, [x, y, width, height]) => {
    const scale = Math.min(canvas.width / width, canvas.height / height), box = canvas.getBoundingClientRect()
    const [u, v] = [canvas.width / 2 + scale * (x - width / 2), canvas.height / 2 + scale * (y - height / 2)]
    const [red, , blue] = canvas.getContext("2d").getImageData(u, v, 1, 1).data
    return {red, blue, x: box.x + u / devicePixelRatio, y: box.y + v / devicePixelRatio}
}"""


@pytest.fixture(scope="module")
def browser(chromium, tmp_path_factory):
    expect.set_options(timeout=PATIENCE * 1000)
    camera = tmp_path_factory.mktemp("camera") / "pendulum.y4m"
    with camera.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{SHOT.rate}:1 Ip A1:1 C420jpeg\n".encode())
        for _, grey in pictures(SHOT, (WIDTH, HEIGHT)):
            file.write(b"FRAME\n" + grey.tobytes() + b"\x80" * (grey.size // 2))
    options = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=options)


def answer(visitor):
    expect(visitor.find(".filmed")).to_be_visible()
    visitor.settle()
    return [float(text) for text in visitor.find(".answer strong").all_inner_texts()]


def look_at(visitor, place):
    visitor.find(".screen").scroll_into_view_if_needed()
    return visitor.find("[slot=clip] canvas").evaluate(LOOK, [place.real, place.imag, WIDTH, HEIGHT])


def pause_at(visitor, frame):
    visitor.find("[slot=clip] input").fill(str(frame))
    expect(visitor.find("[slot=clip] .player span")).to_have_text(f"{frame / SHOT.rate:.2f} s")


def test_the_webcam_gives_the_swing(visit, port):
    visitor = visit(f"http://localhost:{port}/?page=data")
    visitor.page.context.grant_permissions(["camera"])
    visitor.click("Record video")
    dialog = visitor.page.get_by_role("dialog")
    expect(dialog.locator(".clock")).to_have_text(re.compile("^[5-7]"))
    track = dialog.locator("video").evaluate_handle("(video) => video.srcObject.getTracks()[0]")
    dialog.get_by_role("button", name="Stop").click()
    assert answer(visitor) == [pytest.approx(1.1, rel=0.02), pytest.approx(2, rel=0.25)]
    assert track.evaluate("(track) => track.readyState") == "ended"


def test_a_phone_films_in_a_codec_that_it_cannot_play_and_sees_what_was_followed(visit, port, tmp_path):
    film(SHOT, tmp_path / "swing.mov", size=(WIDTH, HEIGHT), codec="libx265")
    visitor = visit(f"http://localhost:{port}/?page=data", width=390, height=844, touch=True)
    with visitor.page.expect_file_chooser() as camera:
        visitor.click("Record video")
    assert camera.value.element.get_attribute("capture") == "environment"
    camera.value.set_files(tmp_path / "swing.mov")
    assert answer(visitor) == [pytest.approx(1.1, rel=0.003), pytest.approx(2, rel=0.1)]
    assert (visitor.overflow()[0], visitor.clipped()) == (0, [])

    # Half a swing apart, the picture has the bob in each place in turn, and the trail leads to it.
    left, right = SHOT.place(41 / 30), SHOT.place(55 / 30)
    greys = {frame: grey.astype(int) for frame, grey in islice(pictures(SHOT, (WIDTH, HEIGHT)), 56)}
    for frame in (41, 55):
        pause_at(visitor, frame)
        for place in (left + 5j, right + 5j):
            assert look_at(visitor, place)["red"] == pytest.approx(
                greys[frame][int(place.imag), int(place.real)], abs=40
            )
    trail = [look_at(visitor, SHOT.place(48 / 30) + 1j * down) for down in range(-8, 9)]
    assert max(each["blue"] - each["red"] for each in trail) > 100
    cursor = visitor.find("[slot=signal] .cursor").bounding_box()
    assert cursor["x"] + cursor["width"] / 2 == pytest.approx(visitor.pixel("signal", 55 / 30, 0)[0], abs=2)

    tapped = look_at(visitor, right)
    visitor.page.touchscreen.tap(tapped["x"], tapped["y"])
    expect(visitor.shown.get_by_role("button", name="Undo my choice")).to_be_visible()
    visitor.type("rate", "240")
    visitor.reload()
    assert answer(visitor)[0] == pytest.approx(8.8, rel=0.003)
    with visitor.download("Track").open() as file:
        times, x = np.array([row[:2] for row in csv.reader(file)][1:], float).T
    assert x == pytest.approx([SHOT.place(8 * time).real for time in times], abs=3)
    assert "data:image/png;base64,iVBOR" in visitor.download("Report").read_text(encoding="utf-8")


def test_an_empty_room_asks_for_a_tap_and_gives_no_mode(visit, port, tmp_path):
    film(Shot(kind="nothing", seconds=3), tmp_path / "room.mp4", size=(WIDTH, HEIGHT))
    visitor = visit(f"http://localhost:{port}/?page=data")
    visitor.upload(tmp_path / "room.mp4")
    expect(visitor.find(".ask")).to_contain_text("nothing in the picture oscillates")
    pause_at(visitor, 30)
    visitor.find("[slot=clip] canvas").click()
    expect(visitor.find(".ask")).to_contain_text(re.compile("at that point|was lost"))
    expect(visitor.find(".answer")).to_have_count(0)
