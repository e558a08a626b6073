"""Recording in Chromium, whose microphone and sensors are emulated, over the manual's HTTPS."""

import base64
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
from dashboard.conftest import HISS, HOST
from PIL import Image
from playwright.sync_api import expect
from scipy.integrate import solve_ivp
from scipy.io import wavfile
from servers import free_port

from sdofcore import identify, read_record

MANUAL = (Path(__file__).parents[2] / "docs" / "serving.md").read_text(encoding="utf-8")
RATE = 44_100
SENSORS = ("accelerometer", "linear-acceleration", "gyroscope")
# Keeps the microphone's tracks where a test can see whether they are on.
WATCH_TRACKS = """() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices)
    window.tracks = []
    navigator.mediaDevices.getUserMedia = (wanted) => ask(wanted).then((got) => {
        tracks.push(...got.getTracks())
        window.granted = tracks.at(-1).getSettings()
        return got
    })
}"""
# Chromium's own fake microphone drops samples on a busy computer, and does not wait for a test. Here the recorder
# hears only what `play` is given, every sample of it, and its clock stands still in between.
STAND_IN = """() => {
    AudioContext.prototype.createMediaStreamSource = function () {
        const [wire, join] = [new GainNode(this), AudioNode.prototype.connect]
        wire.connect = (node) => {
            if (!(node instanceof AudioWorkletNode)) return join.call(wire, node)
            window.play = async (wave) => {
                const bytes = Uint8Array.from(atob(wave), (each) => each.charCodeAt(0))
                const source = new AudioBufferSourceNode(this, {buffer: await this.decodeAudioData(bytes.buffer)})
                source.onended = () => source.disconnect()
                for (const each of [wire, node]) source.connect(each)
                source.start()
            }
            return node
        }
        return wire
    }
}"""
PAUSED_AUDIO = """() => {
    window.AudioContext = class extends AudioContext {
        constructor(options) { super(options).suspend() }
        resume() {}
    }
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
def visitor(visit, address):
    """One who has allowed the microphone."""
    visitor = visit(address)
    visitor.page.context.grant_permissions(["microphone"])
    visitor.page.evaluate(WATCH_TRACKS)
    return visitor


def tap(size, seconds=4.0):
    """A quiet room, and after a second a tap at 880 Hz with 0.1% damping."""
    times = np.arange(0, seconds, 1 / RATE) - 1
    ring = size * np.exp(-0.001 * math.tau * 880 * times) * np.sin(math.tau * 880 * times) * (times > 0)
    return ring + np.random.default_rng(0).normal(0, 3e-4, times.size)


def start(visitor):
    visitor.page.evaluate(STAND_IN)
    visitor.click("Record sound")
    expect(dialog := visitor.page.get_by_role("dialog")).to_be_visible()
    return dialog


def play(visitor, samples, rate=RATE):
    wavfile.write(wave := io.BytesIO(), rate, np.round(32767 * np.clip(samples, -1, 1)).astype(np.int16))
    visitor.page.evaluate("(wave) => play(wave)", base64.b64encode(wave.getvalue()).decode())


def microphone_states(visitor):
    return visitor.page.evaluate("tracks.map((track) => track.readyState)")


def strongest_mode(visitor):
    expect(visitor.find(".modes")).to_be_visible()
    visitor.settle()
    return max(json.loads(visitor.download("JSON").read_text())["modes"], key=lambda mode: mode["strength"])


def test_a_tap_stops_the_recording_as_it_rings_down_and_gives_its_one_mode(visitor, tmp_path):
    assert microphone_states(visitor) == []
    dialog = start(visitor)
    expect(dialog).to_contain_text("The microphone is on")
    assert microphone_states(visitor) == ["live"]
    play(visitor, tap(0.5))
    mode = strongest_mode(visitor)
    assert microphone_states(visitor) == ["ended"]
    assert visitor.frequencies() == pytest.approx([880], abs=0.1)
    assert mode["zeta"] == pytest.approx(0.001, rel=0.03)
    assert visitor.link() == {"page": "data"}

    record = read_record(visitor.download("Recording").rename(tmp_path / "tap.wav"))
    assert 2 < record.duration < 6
    assert identify(record).modes[0].zeta == pytest.approx(mode["zeta"])


def test_the_water_glass_as_the_microphone(visitor):
    if not (folder := os.environ.get("SDOF_RECORDS")):
        pytest.skip("SDOF_RECORDS is unset")
    glass = read_record(Path(folder) / "measured" / "sound_water_glass.flac").channel(0)
    start(visitor)
    play(visitor, np.concatenate([tap(0, 1.0), 0.8 * glass.values, np.zeros(6 * RATE)]), round(glass.sample_rate))
    mode = strongest_mode(visitor)
    assert 931 < mode["frequency"] < 933
    assert 0.85 * 0.00058 < mode["zeta"] < 1.15 * 0.00072


def test_clipping_is_shown_and_a_discarded_recording_is_never_sent(visitor):
    dialog = start(visitor)
    play(visitor, np.sign(tap(5.0, 1.4)[RATE:]))
    expect(dialog.get_by_text("It clips")).to_be_visible()
    visitor.click("Discard")
    assert microphone_states(visitor) == ["ended"]
    expect(visitor.find(".welcome")).to_be_visible()


def test_silence_and_a_hidden_tab_each_stop_the_microphone_with_a_message(visitor):
    start(visitor)
    play(visitor, np.zeros(RATE))
    visitor.click("Stop")
    expect(visitor.notice).to_contain_text("only silence")

    dialog = start(visitor)
    dialog.get_by_label("Stop when it has rung down").uncheck()
    play(visitor, tap(0.5, 2.4)[round(0.9 * RATE) :])
    expect(dialog.locator(".clock")).to_have_text(re.compile("^[1-9]"))
    # A headless browser has no background to send a tab to.
    visitor.page.evaluate("""() => {
        Object.defineProperty(document, "hidden", {value: true})
        document.dispatchEvent(new Event("visibilitychange"))
    }""")
    expect(visitor.notice).to_contain_text("went to the background")
    assert microphone_states(visitor) == ["ended", "ended"]
    assert strongest_mode(visitor)["frequency"] == pytest.approx(880, abs=0.1)


def test_a_recording_outlives_its_connection_in_a_browser_without_checkvisibility(visitor, tmp_path):
    page = visitor.page
    page.add_init_script("""delete Element.prototype.checkVisibility
        window.WebSocket = class extends WebSocket { constructor(...all) { super(...all); window.socket = this } }""")
    visitor.reload()
    start(visitor)
    page.route("**/static/**", lambda route: route.abort())
    page.evaluate("socket.close()")
    play(visitor, tap(0.5))
    with page.expect_download() as download:
        page.get_by_role("link", name="Save your last recording").click()
    saved = read_record(download.value.path().rename(tmp_path / "tap.wav"))
    expect(page.get_by_text("will be sent when the server returns")).to_be_visible()
    with page.expect_navigation():
        page.unroute("**/static/**")
    assert strongest_mode(visitor)["frequency"] == pytest.approx(identify(saved).strongest.frequency)


def test_paused_audio_is_not_blamed_on_the_microphone(visitor):
    visitor.page.evaluate(PAUSED_AUDIO)
    dialog = start(visitor)
    expect(dialog.get_by_role("button", name="Start")).to_be_visible()
    visitor.click("Stop")
    expect(visitor.notice).to_contain_text("kept its audio paused")


def test_the_microphone_is_recorded_unprocessed_until_the_upload_limit(visitor, tmp_path):
    visitor.click("Record sound")
    expect(visitor.notice).to_contain_text("this server's limit")
    expect(visitor.find(".modes")).to_be_visible()
    saved = visitor.download("Recording").rename(tmp_path / "hiss.wav")
    assert 0.7e6 < saved.stat().st_size <= 1e6
    settings = visitor.page.evaluate("granted")
    assert [settings[name] for name in ("echoCancellation", "noiseSuppression", "autoGainControl")] == [False] * 3
    values = read_record(saved).values
    assert values[values != 0].std() == pytest.approx(HISS, rel=0.1)  # dropped samples are zeros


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
