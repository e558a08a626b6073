"""Recording in Chromium, whose microphone plays a file and whose sensors are emulated, over the manual's HTTPS."""

import io
import json
import math
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import zxingcpp
from dashboard.conftest import PATIENCE
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scipy.integrate import solve_ivp
from scipy.io import wavfile
from servers import free_port

from sdofcore import identify, read_record

MANUAL = (Path(__file__).parents[2] / "docs" / "serving.md").read_text(encoding="utf-8")
HOST, RATE = "lectern.test", 44_100
SENSORS = ("accelerometer", "linear-acceleration", "gyroscope")
# Keeps the microphone's tracks where a test can see whether they are on.
WATCH_TRACKS = """() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices)
    window.tracks = []
    navigator.mediaDevices.getUserMedia = (wanted) => ask(wanted).then((got) => (tracks.push(...got.getTracks()), got))
}"""
# Starts a recording and plays readings with their own time stamps, so that a busy computer changes nothing.
FEEL = """async (button, readings) => {
    const listen = window.addEventListener
    await new Promise((resolve) => {
        window.addEventListener = (type, ...rest) => (listen(type, ...rest), type === "devicemotion" && resolve())
        button.click()
    })
    for (const [time, y, gamma] of readings) {
        const reading = {accelerationIncludingGravity: {x: 0, y, z: 0}, rotationRate: {alpha: 0, beta: 0, gamma}}
        const event = new DeviceMotionEvent("devicemotion", reading)
        dispatchEvent(Object.defineProperty(event, "timeStamp", {value: 1000 * time}))
    }
}"""


@pytest.fixture(scope="module")
def sound_file(tmp_path_factory):
    return tmp_path_factory.mktemp("microphone") / "sound.wav"


@pytest.fixture(scope="module")
def browser(chromium, sound_file):
    expect.set_options(timeout=PATIENCE * 1000)
    options = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={sound_file}%noloop",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1",
        "--no-proxy-server",
        "--ignore-certificate-errors",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture(scope="module")
def address(serve, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("https"), free_port()
    make_pair, start = re.search(r"```sh\n(openssl .*)\n(.*)\n```", MANUAL).groups()
    subprocess.run(shlex.split(make_pair), cwd=folder, check=True, capture_output=True)
    # An iPhone refuses a certificate without this use, and the QR code offers the computer's numeric address.
    described = subprocess.check_output(["openssl", "x509", "-text", "-in", "certificate.pem"], cwd=folder, text=True)
    assert "Web Server Authentication" in described and "IP Address:" in described
    options = ["--no-browser", f"--port={port}", f"--allow-origin={HOST}:{port}", "--max-upload=1"]
    with serve(*shlex.split(start.replace("0.0.0.0", "127.0.0.1")), *options, port=port, folder=folder) as server:
        yield f"https://{HOST}:{port}/?page=data"
        assert f"https://localhost:{port}/" in server.log.read_text()


@pytest.fixture
def listen(visit, address, sound_file):
    """A visitor whose microphone will play these samples."""

    def open_page(samples, rate=RATE):
        wavfile.write(sound_file, rate, np.round(32767 * np.clip(samples, -1, 1)).astype(np.int16))
        visitor = visit(address)
        visitor.page.context.grant_permissions(["microphone"])
        visitor.page.evaluate(WATCH_TRACKS)
        return visitor

    return open_page


def tap(size, seconds=8.0):
    """A quiet room, and after a second a tap at 880 Hz with 0.1% damping."""
    times = np.arange(0, seconds, 1 / RATE) - 1
    ring = size * np.exp(-0.001 * math.tau * 880 * times) * np.sin(math.tau * 880 * times) * (times > 0)
    return ring + np.random.default_rng(0).normal(0, 3e-4, times.size)


def start(visitor, sensor):
    visitor.click(f"Record {sensor}")
    expect(dialog := visitor.page.get_by_role("dialog")).to_be_visible()
    return dialog


def microphone_states(visitor):
    return visitor.page.evaluate("tracks.map((track) => track.readyState)")


def strongest_mode(visitor):
    expect(visitor.find(".modes")).to_be_visible()
    visitor.settle()
    return max(json.loads(visitor.download("JSON").read_text())["modes"], key=lambda mode: mode["strength"])


def test_a_tap_stops_the_recording_as_it_rings_down_and_gives_its_one_mode(listen, tmp_path):
    visitor = listen(tap(0.5))
    assert microphone_states(visitor) == []
    dialog = start(visitor, "sound")
    expect(dialog).to_contain_text("The microphone is on")
    assert microphone_states(visitor) == ["live"]
    mode = strongest_mode(visitor)
    assert microphone_states(visitor) == ["ended"]
    assert visitor.frequencies() == pytest.approx([880], abs=0.1)
    assert mode["zeta"] == pytest.approx(0.001, rel=0.03)
    assert visitor.link() == {"page": "data"}

    record = read_record(visitor.download("Recording").rename(tmp_path / "tap.wav"))
    assert 2 < record.duration < 6
    assert identify(record).modes[0].zeta == pytest.approx(mode["zeta"])


def test_the_water_glass_as_the_microphone(listen):
    if not (folder := os.environ.get("SDOF_RECORDS")):
        pytest.skip("SDOF_RECORDS is unset")
    glass = read_record(Path(folder) / "measured" / "sound_water_glass.flac").channel(0)
    visitor = listen(np.append(tap(0, 1.0), 0.8 * glass.values), round(glass.sample_rate))
    start(visitor, "sound")
    mode = strongest_mode(visitor)
    assert 931 < mode["frequency"] < 933
    assert 0.85 * 0.00058 < mode["zeta"] < 1.15 * 0.00072


def test_clipping_is_shown_and_a_discarded_recording_is_never_sent(listen):
    visitor = listen(np.sign(tap(5.0)[RATE:]))
    dialog = start(visitor, "sound")
    expect(dialog.get_by_text("It clips")).to_be_visible()
    visitor.click("Discard")
    assert microphone_states(visitor) == ["ended"]
    expect(visitor.find(".welcome")).to_be_visible()


def test_silence_and_a_hidden_tab_each_stop_the_microphone_with_a_message(listen, sound_file):
    visitor = listen(np.zeros(RATE))
    start(visitor, "sound").get_by_role("button", name="Stop").click()
    expect(visitor.notice).to_contain_text("only silence")

    wavfile.write(sound_file, RATE, tap(0.5)[round(0.9 * RATE) :].astype(np.float32))
    dialog = start(visitor, "sound")
    dialog.get_by_label("Stop when it has rung down").uncheck()
    expect(dialog.locator(".clock")).to_have_text(re.compile("^[1-9]"))
    # A headless browser has no background to send a tab to.
    visitor.page.evaluate("""() => {
        Object.defineProperty(document, "hidden", {value: true})
        document.dispatchEvent(new Event("visibilitychange"))
    }""")
    expect(visitor.notice).to_contain_text("went to the background")
    assert microphone_states(visitor) == ["ended", "ended"]
    assert strongest_mode(visitor)["frequency"] == pytest.approx(880, abs=0.1)


def test_a_recording_outlives_its_connection_in_a_browser_without_checkvisibility(listen, tmp_path):
    visitor = listen(tap(0.5))
    page = visitor.page
    page.add_init_script("""delete Element.prototype.checkVisibility
        window.WebSocket = class extends WebSocket { constructor(...all) { super(...all); window.socket = this } }""")
    visitor.reload()
    start(visitor, "sound")
    page.route("**/static/**", lambda route: route.abort())
    page.evaluate("socket.close()")
    with page.expect_download() as download:
        page.get_by_role("link", name="Save your last recording").click()
    saved = read_record(download.value.path().rename(tmp_path / "tap.wav"))
    expect(page.get_by_text("will be sent when the server returns")).to_be_visible()
    with page.expect_navigation():
        page.unroute("**/static/**")
    assert strongest_mode(visitor)["frequency"] == pytest.approx(identify(saved).strongest.frequency)


def test_paused_audio_is_not_blamed_on_the_microphone(listen):
    visitor = listen(tap(0.5))
    visitor.page.evaluate("void (AudioContext.prototype.resume = AudioContext.prototype.suspend)")
    dialog = start(visitor, "sound")
    expect(dialog.get_by_role("button", name="Start")).to_be_visible()
    visitor.click("Stop")
    expect(visitor.notice).to_contain_text("kept its audio paused")


def test_a_recording_stops_within_the_upload_limit(listen):
    visitor = listen(np.random.default_rng(1).normal(0, 0.01, 7 * RATE))
    start(visitor, "sound")
    expect(visitor.notice).to_contain_text("this server's limit")
    expect(visitor.find(".modes")).to_be_visible()
    assert 0.7e6 < visitor.download("Recording").stat().st_size <= 1e6


def test_refused_permission_and_missing_sensors_are_named(visit, address):
    visitor = visit(address)
    session = visitor.page.context.new_cdp_session(visitor.page)
    visitor.page.context.grant_permissions([])
    for sensor, words in (("sound", "microphone was not allowed"), ("motion", "sensors were not allowed")):
        visitor.click(f"Record {sensor}")
        expect(visitor.notice).to_contain_text(words)

    visitor.page.context.grant_permissions(["accelerometer", "gyroscope", "microphone"])
    for sensor in SENSORS:
        session.send(
            "Emulation.setSensorOverrideEnabled", {"enabled": True, "type": sensor, "metadata": {"available": False}}
        )
    visitor.click("Record motion")
    expect(visitor.notice).to_contain_text("no motion sensor")
    # This browser always has its file to play, so the request is made to fail as it does without a microphone.
    for error, words in (("NotFoundError", "No microphone"), ("NotReadableError", "could not be started")):
        visitor.page.evaluate(f"void (navigator.mediaDevices.getUserMedia = () => Promise.reject({{name: '{error}'}}))")
        visitor.click("Record sound")
        expect(visitor.notice).to_contain_text(words)


def test_a_phone_on_a_string_gives_the_swing_and_not_the_pull_at_twice_its_frequency(visit, address):
    omega, zeta, gravity, seconds = math.tau * 0.8, 0.01, 9.81, 10
    swing = solve_ivp(
        lambda _, state: [state[1], -2 * zeta * omega * state[1] - omega**2 * math.sin(state[0])],
        (0, 60),
        [math.radians(15), 0],
        dense_output=True,
        rtol=1e-9,
    ).sol
    visitor = visit(address, width=390, height=844, touch=True)
    times = np.arange(0, seconds, 1 / 60)
    angle, rate = swing(times)
    # As a phone rounds them.
    pull, turn = np.round([gravity * (np.cos(angle) + (rate / omega) ** 2), np.degrees(rate)], 1)
    visitor.shown.get_by_role("button", name="Record motion").evaluate(
        FEEL, np.column_stack([times, pull, turn]).tolist()
    )
    dialog = visitor.page.get_by_role("dialog")
    expect(dialog).to_contain_text("can show frequencies below 30 Hz")
    dialog.get_by_role("button", name="Stop").dispatch_event("click")
    mode = strongest_mode(visitor)
    assert mode["frequency"] == pytest.approx(0.8, rel=0.01)
    assert mode["zeta"] == pytest.approx(zeta, rel=0.15)
    assert visitor.overflow()[0] == 0


def test_the_qr_code_holds_the_address_with_its_settings(visit, address):
    visitor = visit(f"{address}&example=ruler")
    visitor.click("Show a QR code")
    picture = visitor.page.get_by_role("dialog").screenshot()
    assert zxingcpp.read_barcode(Image.open(io.BytesIO(picture))).text == f"{address}&example=ruler"
    visitor.page.get_by_role("button", name="Close").click()
    expect(visitor.page.get_by_role("dialog")).to_be_hidden()


def test_a_socket_that_never_opens_mentions_the_certificate(browser, address):
    with browser.new_page() as page:
        page.clock.install()
        page.add_init_script("window.WebSocket = class {}")
        page.goto(address)
        page.clock.fast_forward(11_000)
        expect(page.get_by_text("may not trust the server's certificate")).to_be_visible()


def test_an_insecure_address_says_why_recording_is_off(visit, serve):
    port = free_port()
    with serve("sdof-dashboard", "--no-browser", f"--port={port}", f"--allow-origin={HOST}:{port}", port=port):
        visitor = visit(f"http://{HOST}:{port}/?page=data")
        expect(visitor.page.get_by_text("Recording is off")).to_be_visible()
        visitor.click("Record motion")
        expect(visitor.notice).to_contain_text("--certificate")
