"""Videos on Your data, in Chromium, with a drawn pendulum before the camera."""

import csv
import json
import re
from itertools import islice

import numpy as np
import pytest
from playwright.sync_api import expect
from video_scenes import HEIGHT, WIDTH, Shot, film, pictures

SHOT = Shot(frequency=1.1, zeta=0.02, seconds=8, clutter=8)
# The colour that the canvas has at a place in the video, and that place on the screen.
LOOK = """(canvas, [x, y, width, height]) => {
    const scale = Math.min(canvas.width / width, canvas.height / height), box = canvas.getBoundingClientRect()
    const [u, v] = [canvas.width / 2 + scale * (x - width / 2), canvas.height / 2 + scale * (y - height / 2)]
    const [red, , blue] = canvas.getContext("2d").getImageData(u, v, 1, 1).data
    return {red, blue, x: box.x + u / devicePixelRatio, y: box.y + v / devicePixelRatio}
}"""
# Chromium's own fake camera plays a file too slowly on a busy computer. So the recorder is given frames that show
# the bob where it is at that moment, from its `places` at every 2 ms. It stops after 160 frames.
SWING = """(json) => {
    const places = JSON.parse(json)
    const pen = new OffscreenCanvas(320, 240).getContext("2d", {willReadFrequently: true})
    const drawn = new MediaStreamTrackGenerator({kind: "video"}), writer = drawn.writable.getWriter()
    function draw(time) {
        pen.fillStyle = "#aaa"
        pen.fillRect(0, 0, 320, 240)
        pen.fillStyle = "#777"
        for (let i = 0; i < 8; i++) pen.fillRect(40 * i + 5, (67 * i) % 130, 22, 30)
        pen.fillStyle = "#222"
        pen.beginPath()
        pen.arc(...places[Math.min(Math.round(time / 2), places.length - 1)], 9, 0, 2 * Math.PI)
        pen.fill()
        writer.write(new VideoFrame(pen.canvas, {timestamp: 1000 * time, alpha: "discard"}))
    }
    window.swung = new Promise((resolve) => {
        window.MediaRecorder = class extends MediaRecorder {
            constructor(stream, options) {
                super(new MediaStream([drawn]), options)
                window.camera = stream.getVideoTracks()[0]
                let start, count = 0
                const timer = setInterval(() => {
                    draw(performance.now() - (start ??= performance.now()))
                    if (++count === 160) resolve(clearInterval(timer))
                }, 33)
            }
        }
    })
}"""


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
    places = SHOT.place(np.arange(0, 30, 0.002))
    visitor.page.evaluate(SWING, json.dumps(np.c_[places.real, places.imag].round(2).tolist()))
    visitor.shown.get_by_role("button", name="Record video").click()
    dialog = visitor.page.get_by_role("dialog")
    expect(dialog.locator(".clock")).to_have_text(re.compile("^[1-9]"))
    assert dialog.locator("video").evaluate("(video) => video.srcObject.getTracks()[0] === camera")
    visitor.page.wait_for_function("swung.then(() => true)")
    dialog.get_by_role("button", name="Stop").click()
    assert answer(visitor) == [pytest.approx(1.1, rel=0.02), pytest.approx(2, rel=0.25)]
    assert visitor.page.evaluate("camera.readyState") == "ended"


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
