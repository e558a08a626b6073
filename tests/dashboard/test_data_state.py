"""The Your data page without a browser: choices, jobs, exports, and an upload's lifetime."""

import asyncio
import csv
import io
import weakref
from dataclasses import replace

import numpy as np
import pytest
from panel.io.server import get_server
from servers import free_port
from tornado.httpclient import AsyncHTTPClient

from sdofcore import Record, identify
from sdofdash.app import add_navigation
from sdofdash.data import job as job_module
from sdofdash.data import upload
from sdofdash.data.choices import Choices, read_choices
from sdofdash.data.examples import EXAMPLES
from sdofdash.data.export import modes_csv
from sdofdash.data.job import load_fit
from sdofdash.data.page import DataPage
from sdofdash.data.scene import Request
from sdofdash.data.state import DataState
from sdofdash.report import render_report
from sdofdash.work.errors import OverloadError
from sdofdash.work.limits import LIMITS
from sdofdash.work.progress import Progress


def finish(state):
    """Run the state's jobs here, instead of in another process."""
    while job := state.job:
        try:
            outcome = job(Progress())
        except ValueError as error:
            outcome = error
        state.finish(job, outcome)
    return state.scene


def act(state, action, key="", value=""):
    state.act(action, key, value, serial=1)
    return finish(state)


def found_in(scene):
    return load_fit(scene)[1]


@pytest.fixture
def state():
    return DataState(submit=lambda job: None)


def floor_csv():
    record = EXAMPLES["floor"].build().window(0, 100)
    text = io.BytesIO()
    np.savetxt(text, np.c_[record.times, record.values], delimiter=",", header="time,floor", comments="")
    return text.getvalue()


@pytest.mark.parametrize(
    ("key", "kind", "modes", "tones"),
    [
        ("ruler", "decay", {8.5: 0.02}, []),
        ("floor", "ambient", {6.2: 0.03, 14.8: 0.02}, [24.5]),
        ("building", "ambient", {1.2: 0.02, 3.45: 0.015, 5.3: 0.012}, []),
    ],
)
def test_a_simulated_example_gives_what_it_says_it_holds(state, key, kind, modes, tones):
    found = found_in(act(state, "source", value=key))
    assert found.kind == kind
    assert [mode.frequency for mode in found.modes] == pytest.approx(list(modes), rel=0.01)
    assert [mode.zeta for mode in found.modes] == pytest.approx(list(modes.values()), rel=0.25)
    assert [tone.frequency for tone in found.tones] == pytest.approx(tones, rel=1e-3)


def test_the_sunspots_give_the_solar_cycle(state):
    scene = act(state, "source", value="sunspots")
    (chosen,) = (index for index, row in enumerate(scene.lists["modes"]) if row["chosen"])
    assert 10 < 1 / scene.frequencies[chosen] < 11.5
    assert scene.texts["frequency_unit"] == "cycles/year"


def test_choices_survive_their_link_and_a_bad_value_spares_the_rest():
    choices = Choices(99.5, (1, 3), "velocity", "µm/s", 0.0, 12.25, -1.5, 1.7e9 + 0.25, 2)
    assert read_choices(choices.texts()) == (choices, [])
    kept, complaints = read_choices(choices.texts() | {"rate": "nan", "channels": "0", "quantity": "colour"})
    assert kept == replace(choices, rate=None, channels=None, quantity=None)
    assert len(complaints) == 3


def test_an_end_typed_past_the_other_opens_the_range():
    assert Choices(band_low=2, band_high=4).typed("band_low", "10") == Choices(band_low=10)


def test_corrections_refit_and_another_mode_does_not(state):
    first = act(state, "source", value="floor")
    assert act(state, "choose", "2").fit is first.fit
    corrected = act(state, "set", "rate", "256")
    assert corrected.frequencies[0] == pytest.approx(2 * first.frequencies[0], rel=1e-3)
    assert act(state, "set", "unit", "in/s").lists["channels"][0]["unit"] == "in/s"
    with pytest.raises(ValueError, match="At least one channel"):
        act(state, "channel", "1", "")


def test_a_long_records_modes_come_before_their_evidence(state, monkeypatch):
    monkeypatch.setattr(job_module, "LONG_RECORD", 1000)
    state.start(Request(EXAMPLES["floor"]))
    state.finish(state.job, state.job(Progress()))
    first = state.scene
    assert len(first.lists["modes"]) == 2
    assert "likelihood" not in first.pictures
    assert "likelihood" in finish(state).pictures
    assert state.scene.fit is first.fit


def test_a_band_with_no_mode_says_so_on_the_page_and_in_the_report(state):
    act(state, "source", value="floor")
    scene = act(state, "band", value="40,60")
    assert scene.texts["verdict"] == "No mode found"
    assert "mode" not in scene.texts
    assert "No mode found" in render_report(found_in(scene), "floor")


def test_a_link_that_cannot_be_fitted_still_opens_its_example(state):
    state.start(Request(EXAMPLES["floor"], Choices(channels=(9,))))
    assert len(finish(state).frequencies) == 2
    assert "no channel 9" in state.notice


def test_cancelling_stops_the_job_and_keeps_the_view():
    submitted = []
    state = DataState(submitted.append)
    good = act(state, "source", value="ruler")
    state.act("source", "", "building", serial=2)
    state.act("cancel", "", "", serial=3)
    assert submitted[-1] is None
    assert (state.job, state.scene) == (None, good)


def test_visitors_share_the_space_for_records(state, monkeypatch):
    other = DataState(submit=lambda job: None)
    monkeypatch.setattr(LIMITS, "spool_bytes", 150 * 10**6)
    other.act("upload", "first.csv", str(100 * 10**6), serial=1)
    with pytest.raises(OverloadError, match="space for records is full"):
        state.act("upload", "second.csv", str(100 * 10**6), serial=1)
    other.forget()
    state.act("upload", "second.csv", str(100 * 10**6), serial=2)
    assert state.transfer.upload.name == "second.csv"

    # A small file can hold a long record, so that counts too.
    monkeypatch.setattr(LIMITS, "spool_bytes", 1000)
    assert act(state, "source", value="ruler") is None
    assert "space for records is full" in state.notice


def test_a_file_is_put_together_from_its_own_chunks_only(state, monkeypatch):
    monkeypatch.setattr(upload, "CHUNK_BYTES", 4)
    state.act("upload", "new.csv", "6", serial=2)
    for serial, chunk in ((2, b"0123"), (1, b"xx"), (2, b"45")):
        state.receive(serial, chunk)
    assert state.transfer.upload.spool.path.read_bytes() == b"012345"

    state.act("upload", "folder", "4096", serial=3)
    with pytest.raises(ValueError, match="could not read folder"):
        state.receive(3, None)
    assert state.transfer is None


@pytest.mark.parametrize("name", ["=1+1", " @SUM(A1)", "+1", "-1", "a;=1+1", 'a\t"=1', "a\n=1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_name_becomes_a_formula_whatever_the_spreadsheet_splits_at(name, delimiter):
    record = EXAMPLES["floor"].build().window(0, 60)
    text = modes_csv(identify(Record(record.values, record.sample_rate, name=name), band=(4, 9)), name)
    cells = [cell.strip() for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert any("mode" in cell for cell in cells)
    assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []


def test_an_upload_is_its_visitors_alone_and_is_freed_when_they_leave():
    pages = []

    def create_page():
        pages.append(DataPage({}))
        return add_navigation(pages[-1].template)

    async def until(condition):
        async with asyncio.timeout(300):
            while not condition():
                await asyncio.sleep(0.02)

    async def visit(port):
        server = get_server(
            {"/": create_page},
            port=port,
            address="127.0.0.1",
            check_unused_sessions_milliseconds=50,
            unused_session_lifetime_milliseconds=10**6,
        )
        server.start()
        await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/", request_timeout=300)
        (owner,) = pages
        await owner.start()
        content = floor_csv()
        owner.shell._handle_msg({"action": "upload", "key": "mine.csv", "value": str(len(content)), "serial": 1})
        owner.shell._handle_msg({"action": "chunk", "upload": 1, "bytes": content})
        await until(lambda: owner.shell.answered == 1)
        assert owner.shell.texts["name"] == "mine.csv"

        stranger = await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/", request_timeout=300)
        assert b"mine.csv" not in stranger.body
        assert pages[1].state.scene is None

        scene = owner.state.scene
        held = [weakref.ref(part) for part in (scene.request.source.spool, scene.fit)]
        paths = [reference().path for reference in held]
        assert paths[0].read_bytes() == content
        del scene
        for session in server.get_sessions("/"):
            session.request_expiration()
        await until(lambda: all(reference() is None for reference in held))
        assert not any(path.exists() for path in paths)
        server.stop()

    asyncio.run(visit(free_port()))
