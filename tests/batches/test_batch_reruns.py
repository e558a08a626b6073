"""A rerun ends with the table that one undisturbed run would write, or says why it will not."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from batches.records import save, snapshot, vibration

from sdofcore.batch.inputs import sort_key

OUT = Path("out.csv")


@pytest.fixture(autouse=True)
def files(folder):
    save("in/a.csv", vibration(5))
    save("in/c.csv", vibration(4, 11))


def afresh(batch, *arguments):
    batch(*arguments, out="fresh.csv")
    return Path("fresh.csv").read_bytes()


def test_only_new_files_are_fitted_and_they_take_their_place(batch):
    batch("in")
    save("in/b.csv", vibration(7))
    assert batch("in") == 0
    assert batch.jobs == [("read_file", "in/b.csv")]
    assert OUT.read_bytes() == afresh(batch, "in")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_file_goes_on_from_its_next_window(batch, stop, status):
    batch.stop_after, batch.stop_with = 3, stop
    assert batch("in", "--every", "20") == status
    assert batch.column("window_start") == ["0.0", "20.0"]
    assert batch("in", "--every", "20") == 0
    assert [job for job, file in batch.jobs if file == "in/a.csv"] == ["read_file", "fit_window"]
    assert OUT.read_bytes() == afresh(batch, "in", "--every", "20")


def test_a_table_cut_off_anywhere_is_made_whole(batch):
    batch("in")
    whole = OUT.read_bytes()
    last_line = whole.rindex(b"in/c.csv")
    for torn in (whole[:20], whole[:last_line], whole[:-30], whole[:-1], whole + b"in/c.csv,0.0,6"):
        OUT.write_bytes(torn)
        assert batch("in") == 0
        assert (OUT.read_bytes(), batch.jobs) == (whole, [])
        assert "cut short" in batch.said


def test_a_run_cut_off_while_it_puts_the_rows_in_order_is_finished(batch, monkeypatch):
    def stop(path, chunks):
        raise KeyboardInterrupt

    batch("in/c.csv")
    with monkeypatch.context() as patch:
        patch.setattr("sdofcore.batch.table.replace", stop)
        assert batch("in") == 130
    assert batch("in") == 0
    assert batch.jobs == []
    assert OUT.read_bytes() == afresh(batch, "in")


def test_changed_and_repaired_files_are_fitted_again(batch):
    Path("in/b.csv").write_text("half a download")
    Path("in/d.csv").write_text("rubbish")
    assert batch("in") == 1
    assert batch("in") == 1
    save("in/b.csv")
    Path("in/d.csv").unlink()
    # Neither the size nor the time of modification shows this change.
    changed = Path("in/a.csv")
    status = changed.stat()
    changed.write_text(changed.read_text().replace("time (s),displacement", "time (s),acceleration"))
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert batch("in") == 0
    assert [file for _, file in batch.jobs] == ["in/a.csv", "in/b.csv"]
    assert OUT.read_bytes() == afresh(batch, "in")


def test_a_grown_file_loses_its_short_last_window(batch):
    batch("in/a.csv", "--every", "40")
    save("in/a.csv", vibration(duration=120))
    batch("in/a.csv", "--every", "40")
    assert batch.column("window_end") == ["40.0", "80.0", "120.0"]


def test_a_lack_of_memory_is_tried_again(batch, monkeypatch):
    def run_out(record, band):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr("sdofcore.identify", run_out)
        assert batch("in") == 1
    assert batch("in") == 0
    assert OUT.read_bytes() == afresh(batch, "in")


def test_an_archived_record_keeps_its_rows_and_that_is_said(batch):
    batch("in")
    before = OUT.read_bytes()
    Path("in/a.csv").unlink()
    assert batch("in") == 0
    assert OUT.read_bytes() == before
    assert "'in/a.csv') can no longer be found" in batch.said


def test_files_that_only_an_earlier_run_named_stay_and_are_kept_up_to_date(batch):
    batch("in/a.csv")
    save("in/a.csv", vibration(7))
    batch("in/c.csv")
    assert "'in/a.csv') from an earlier run" in batch.said
    assert OUT.read_bytes() == afresh(batch, "in")


def test_names_lead_from_the_first_runs_folder_wherever_the_rerun_is(batch, monkeypatch):
    batch("in")
    save("other/in/a.csv", vibration(7))
    monkeypatch.chdir("other")
    assert batch("in", str(Path("../in").resolve()), out="../out.csv") == 0
    assert batch.jobs == [("read_file", "other/in/a.csv")]
    assert [row["file"] for row in batch.rows("../out.csv")] == ["in/a.csv", "in/c.csv", "in/c.csv", "other/in/a.csv"]


def test_a_copy_of_the_whole_folder_repeats_no_row(batch, monkeypatch, tmp_path_factory):
    batch("in")
    before = OUT.read_bytes()
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("copy"), dirs_exist_ok=True))
    assert batch("in") == 0
    assert OUT.read_bytes() == before


def test_other_options_are_refused_until_the_table_is_deleted(batch):
    batch("in", "--band", "2", "8")
    before = snapshot()
    for options in ("", "--band 2 9", "--band 2 8 --every 30", "--band 2 8 --channel 1"):
        assert batch("in", *options.split()) == 1
        assert "was made with --band 2 8, and" in batch.said
        assert snapshot() == before
    OUT.unlink()
    assert batch("in") == 0
    assert OUT.read_bytes() == afresh(batch, "in")


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [*lines, "checked on Monday"],
        lambda lines: [*lines[:-1], lines[-1].strip() + "looks odd\n"],
        lambda lines: [lines[0], *lines[2:]],
        lambda lines: [lines[0], *lines[:0:-1]],
        lambda lines: ["something else altogether\n"],
    ],
)
def test_an_edited_table_is_left_alone(batch, edit):
    batch("in")
    OUT.write_text("".join(edit(OUT.read_text().splitlines(keepends=True))))
    before = snapshot()
    assert batch("in") == 1
    assert "has been changed" in batch.said
    assert snapshot() == before


def test_a_report_replaces_only_an_untouched_one(batch):
    page = Path("out.html")
    batch("in/a.csv", "--report")
    assert batch("in", "--report", "out.html") == 0
    assert page.read_text().startswith("<p>3</p>")
    page.write_text("<h1>For Monday</h1>" + page.read_text())
    assert batch("in", "--report") == 1
    assert "For Monday" in page.read_text()


def test_a_later_formats_ledger_is_refused(batch):
    batch("in")
    with closing(sqlite3.connect("out.csv.resume")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
        database.execute("PRAGMA user_version = 4")
    table = OUT.read_bytes()
    assert batch("in") == 1
    assert "a later sdofcore" in batch.said
    assert OUT.read_bytes() == table


def as_released(version, names):
    """A table and its ledger as version 0.1.0 or 0.2.0 wrote them."""
    header = "file,window_start,window_end,mode,frequency,frequency_low,frequency_high,zeta,zeta_low,zeta_high,error"
    added = {"strength": -3.0, "doubts": "It is faint."} if version == 2 else {}
    rows = [
        [f"in/{name}.csv", 0.0, 60.0, 1, 9.0, 8.0, 10.0, 0.02, 0.01, 0.03, "", "Hz", *added.values()] for name in names
    ]
    lines = [[header, *added], *(row[:11] + row[12:] for row in rows)]
    OUT.write_text("".join(",".join(map(str, cells)) + "\n" for cells in lines))
    with closing(sqlite3.connect("out.csv.resume")) as database, database:
        database.executescript(
            f"PRAGMA application_id = {int.from_bytes(b'sdof')}; PRAGMA user_version = {version};"
            "CREATE TABLE facts (name PRIMARY KEY, value);"
            "CREATE TABLE parts (file, number, count, stamp, lasting, rows, in_hertz, sort_key, arrival,"
            " PRIMARY KEY (file, number))"
        )
        database.executemany("INSERT INTO facts VALUES (?, ?)", [("home", b"."), ("settings", b"no options")])
        for row in rows:
            part = (row[0].encode(), f"0.{version}.0 1 1 1", json.dumps([row]), sort_key(row[0]))
            database.execute("INSERT INTO parts VALUES (?, 0, 1, ?, 1, ?, 1, ?, 0)", part)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_table_is_refitted_and_keeps_the_rows_of_archived_records(batch, version):
    as_released(version, "ab")
    before = batch.rows()[1]
    assert batch("in") == 0
    fitted, archived, *_ = batch.rows()
    assert (round(float(fitted["frequency"])), fitted["strength"], fitted["kind"]) == (5, "0.0", "ambient")
    assert archived == dict.fromkeys(fitted, "") | before
    table = OUT.read_bytes()
    assert (batch("in"), batch.jobs, OUT.read_bytes()) == (0, [], table)


@pytest.mark.parametrize("version", [1, 2])
def test_an_edited_older_table_is_left_as_it_is(batch, version):
    as_released(version, "a")
    OUT.write_text(OUT.read_text().replace("9.0", "9.5"))
    before = snapshot()
    assert (batch("in"), snapshot()) == (1, before)


@pytest.mark.parametrize("release", ["d7bb2ba", "419e14a"])
def test_a_released_batch_is_carried_on(batch, records, release):
    shutil.copytree(records.parent / "released" / release, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    before = batch.rows("results.csv")
    assert batch("records", out="results.csv") == 0
    for old, new in zip(before, batch.rows("results.csv"), strict=True):
        assert list(new)[: len(old)] == list(old)
        assert float(old["zeta_low"]) < float(new["zeta"]) < float(old["zeta_high"])
        assert new["kind"] == "ambient"
