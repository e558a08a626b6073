"""The store of classes: who may do what, its limits, and what survives."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from sdofcore.series import Experiment, Reading, Trial
from sdofdash.pages.experiment import store as limits
from sdofdash.pages.experiment.store import Store
from sdofdash.tasks.limits import OverloadError


@pytest.fixture
def room(tmp_path):
    store = Store(tmp_path / "classes.sqlite")
    return store, *store.start(Experiment(law="pendulum", unit="cm"))


def point(length, key="row"):
    return Trial("Ada", (Reading(0.7),), length, "cm", key=key)


def values(store, code):
    return [(trial.value, trial.use) for trial in store.read(code).experiment.trials]


def test_a_sender_changes_only_their_own_points_and_only_the_teacher_does_the_rest(room):
    store, code, key = room
    store.send(code, "first", point(50))
    (shown,) = (trial.key for trial in store.read(code).experiment.trials)
    for known in ("row", shown):
        store.send(code, "second", point(70, known))
        store.withdraw(code, "second", known)
    for guess in ("", code, "first", limits.digest(key)):
        for act in (store.delete, lambda k: store.set_open(k, False), lambda k: store.judge(k, shown, False)):
            with pytest.raises(ValueError, match="Only the teacher"):
                act(guess)
    store.judge(store.start(Experiment())[1], shown, False)
    assert values(store, code) == [(50, None)]

    store.judge(key, shown, False)
    store.send(code, "first", point(51))
    store.set_open(key, False)
    with pytest.raises(ValueError, match="closed"):
        store.withdraw(code, "first", "row")
    assert values(store, code) == [(51, False)]
    assert all(key.encode() not in path.read_bytes() for path in store.path.parent.iterdir())
    store.delete(key)
    assert store.revision(code) is store.code_of(key) is None


def test_limits_are_refused_in_words(room, monkeypatch):
    store, code, _ = room
    for number in range(limits.MOST_POINTS_EACH):
        store.send(code, "eager", point(50, str(number)))
    with pytest.raises(OverloadError, match="50 points"):
        store.send(code, "eager", point(50))
    with pytest.raises(OverloadError, match="within a minute"):
        for _ in range(11):
            store.send(code, "eager", point(60, "0"))
    monkeypatch.setattr(limits, "MAX_TRIALS", 50)
    monkeypatch.setattr(limits, "MOST_EXPERIMENTS", 1)
    with pytest.raises(OverloadError, match="limit of 50 points"):
        store.send(code, "late", point(50))
    with pytest.raises(OverloadError, match="already holds"):
        store.start(Experiment())
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(limits.time, "time", lambda: later)
    assert store.revision(code) is None
    assert store.start(Experiment())


def test_points_from_two_processes_survive_their_being_killed(room):
    store, code, _ = room
    script = """
import os, pathlib, sys
from sdofcore.series import Reading, Trial
from sdofdash.pages.experiment.store import Store
store = Store(pathlib.Path(sys.argv[1]))
for i in range(150):
    store.send(sys.argv[2], f"{os.getpid()} {i}", Trial("", (Reading(0.7),), 50))
print(flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for sender in [subprocess.Popen([sys.executable, "-c", script, store.path, code], **pipes) for _ in range(2)]:
        with sender:
            sender.stdout.readline()
            sender.kill()
    assert len(values(Store(store.path), code)) == 300


def test_a_newer_format_is_refused_and_left_alone(room):
    store, code, _ = room
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(OverloadError, match="newer sdofcore"):
        Store(store.path).revision(code)
