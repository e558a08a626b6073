import csv
import signal
from concurrent.futures import Future
from pathlib import Path

import pytest

from sdofcore.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Command:
    """`sdof batch` with its jobs run in this process, which spares each test the workers' start."""

    sees_files = True

    def __init__(self, capsys):
        self._capsys = capsys
        self.stop_after = self.stop_with = None

    def __call__(self, *arguments, out="out.csv"):
        self.jobs = []
        status = main(["batch", *arguments, "--out", out], render_report=lambda rows, title: f"<p>{len(rows)}</p>")
        self.said = "".join(self._capsys.readouterr())
        return status

    def rows(self, out="out.csv"):
        with Path(out).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return [row[name] for row in self.rows()]

    def submit(self, call):
        if len(self.jobs) == self.stop_after:
            self.stop_after = None
            signal.raise_signal(self.stop_with)
        blank, job, *_ = call.args
        self.jobs.append((job.__name__, blank.file))
        future = Future()
        future.set_result(call())
        return future

    def result(self, future):
        return future.result()

    def room(self):
        return 1

    def close(self):
        pass


@pytest.fixture
def batch(monkeypatch, capsys, identify_once):
    command = Command(capsys)
    monkeypatch.setattr("sdofcore.cli.batch.LocalPool", lambda workers: command)
    monkeypatch.setattr("sdofcore.identify", identify_once)
    return command
