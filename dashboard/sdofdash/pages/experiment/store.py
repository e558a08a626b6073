"""Classes' shared experiments, in one SQLite file that all the server's processes open.

A code lets anyone read an experiment and send to it. A sender's secret lets them change their own points, and the
teacher's key lets its holder do the rest. Only the hashes of secrets and keys are kept.
"""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from sdofcore.series import MAX_TRIALS, Experiment, Trial
from sdofdash.tasks.limits import OverloadError

FORMAT_VERSION = 1
# docs/experiment.md lists these limits.
MOST_EXPERIMENTS = 500
MOST_POINTS_EACH = 50
MOST_A_MINUTE = {"starts": 30, "class": 1500, "sender": 60}
DAYS_KEPT = 30
NICKNAME_LETTERS = 24
CODE_LETTERS, CODE_LENGTH = "23456789ABCDEFGHJKMNPQRSTUVWXYZ", 8  # none that look alike

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS experiments (
    code TEXT PRIMARY KEY, teacher TEXT UNIQUE, settings TEXT, is_open INTEGER, revision INTEGER, changed REAL
);
CREATE TABLE IF NOT EXISTS points (
    code TEXT REFERENCES experiments ON DELETE CASCADE, id TEXT, sender TEXT, trial TEXT, use INTEGER,
    PRIMARY KEY (code, id)
);
CREATE TABLE IF NOT EXISTS changes (counted TEXT, time REAL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_GONE = "There is no such class. Its teacher may have deleted it."


@dataclass(frozen=True)
class Shared:
    """An experiment at one `revision`. Its trials are named by nickname, and their keys are their points' ids."""

    code: str
    experiment: Experiment
    is_open: bool
    revision: int


def digest(*secret: str) -> str:
    return hashlib.sha256(json.dumps(secret).encode()).hexdigest()[:32]


class Store:
    """The file is made when the first experiment is started. A refusal raises `ValueError` or `OverloadError`."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or user_data_path("sdofcore", appauthor=False) / "classes.sqlite"
        self._local = threading.local()

    def start(self, settings: Experiment) -> tuple[str, str]:
        """A new experiment's code and its teacher's key."""
        code, key = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH)), secrets.token_urlsafe(24)
        with self._writing() as db:
            _count(db, "starts", "", "classes have been started on this server")
            if db.execute("SELECT count(*) FROM experiments").fetchone()[0] >= MOST_EXPERIMENTS:
                raise OverloadError(f"This server already holds {MOST_EXPERIMENTS} classes. Delete one first.")
            row = code, digest(key), _settings(settings), time.time()
            db.execute("INSERT INTO experiments VALUES (?, ?, ?, 1, 0, ?)", row)
        return code, key

    def code_of(self, key: str) -> str | None:
        """Of the experiment whose teacher has this `key`."""
        return self._one("SELECT code FROM experiments WHERE teacher = ? AND changed > ?", digest(key))

    def revision(self, code: str) -> int | None:
        """It grows with every change, and is None if there is no such experiment."""
        return self._one("SELECT revision FROM experiments WHERE code = ? AND changed > ?", code)

    def read(self, code: str) -> Shared:
        with self._transaction("DEFERRED") as db:
            row = db.execute("SELECT settings, is_open, revision FROM experiments WHERE code = ?", [code]).fetchone()
            points = db.execute("SELECT id, trial, use FROM points WHERE code = ? ORDER BY rowid", [code]).fetchall()
        if not row:
            raise ValueError(_GONE)
        trials = tuple(
            Trial.from_dict(json.loads(trial) | {"key": key, "use": None if use is None else bool(use)})
            for key, trial, use in points
        )
        return Shared(code, Experiment(trials, **json.loads(row[0])), bool(row[1]), row[2])

    def send(self, code: str, sender: str, trial: Trial) -> None:
        """Add or correct the `sender`'s point with the `trial`'s key. A point that the teacher hid stays hidden."""
        if len(trial.name) > NICKNAME_LETTERS:
            raise ValueError(f"A nickname may have up to {NICKNAME_LETTERS} letters.")
        point = digest(sender, trial.key)
        fields = {name: getattr(trial, name) for name in ("name", "value", "unit", "readings")}
        with self._sending(code, sender) as db:
            query = "SELECT count(*), total(sender = ?) FROM points WHERE code = ? AND id != ?"
            others, own = db.execute(query, [digest(sender), code, point]).fetchone()
            if others >= MAX_TRIALS:
                raise OverloadError(f"This class has reached its limit of {MAX_TRIALS:,} points.")
            if own >= MOST_POINTS_EACH:
                raise OverloadError(f"You have sent {MOST_POINTS_EACH} points, which is the limit. Withdraw one first.")
            db.execute(
                "INSERT INTO points VALUES (?, ?, ?, ?, NULL) ON CONFLICT (code, id) "
                "DO UPDATE SET trial = excluded.trial, use = nullif(use, 1)",
                [code, point, digest(sender), json.dumps(fields, default=vars, allow_nan=False)],
            )

    def withdraw(self, code: str, sender: str, key: str) -> None:
        """Remove the point that the `sender` sent with this `key`."""
        with self._sending(code, sender) as db:
            db.execute("DELETE FROM points WHERE code = ? AND id = ?", [code, digest(sender, key)])

    def judge(self, key: str, point: str, use: bool | None) -> None:
        """For the teacher with this `key`: set the `use` of a `point`, as a `Trial` has it."""
        with self._teaching(key) as (db, code):
            db.execute("UPDATE points SET use = ? WHERE code = ? AND id = ?", [use, code, point])

    def configure(self, key: str, settings: Experiment) -> None:
        with self._teaching(key) as (db, code):
            db.execute("UPDATE experiments SET settings = ? WHERE code = ?", [_settings(settings), code])

    def set_open(self, key: str, is_open: bool) -> None:
        with self._teaching(key) as (db, code):
            db.execute("UPDATE experiments SET is_open = ? WHERE code = ?", [is_open, code])

    def delete(self, key: str) -> None:
        with self._teaching(key) as (db, code):
            db.execute("DELETE FROM experiments WHERE code = ?", [code])

    @contextmanager
    def _sending(self, code: str, sender: str) -> Iterator[sqlite3.Connection]:
        with self._writing() as db:
            row = db.execute("SELECT is_open FROM experiments WHERE code = ?", [code]).fetchone()
            if not row or not row[0]:
                raise ValueError(
                    "The teacher has closed this experiment, so its points cannot change." if row else _GONE
                )
            _count(db, "sender", digest(sender), "changes have come from you")
            _count(db, "class", code, "changes have come from this class")
            _touch(db, code)
            yield db

    @contextmanager
    def _teaching(self, key: str) -> Iterator[tuple[sqlite3.Connection, str]]:
        with self._writing() as db:
            if not (row := db.execute("SELECT code FROM experiments WHERE teacher = ?", [digest(key)]).fetchone()):
                raise ValueError("Only the teacher's own link can do that.")
            _touch(db, row[0])
            yield db, row[0]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("IMMEDIATE") as db:
            db.execute("DELETE FROM experiments WHERE changed <= ?", [_oldest()])
            db.execute("DELETE FROM changes WHERE abs(time - ?) > 60", [time.time()])
            yield db

    def _one(self, query: str, value: str) -> Any:
        if not self.path.exists():
            return None
        with self._transaction("DEFERRED") as db:
            return next((row[0] for row in db.execute(query, [value, _oldest()]).fetchall()), None)

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "db"):  # opened late, since a connection must not cross a fork
                self._local.db = self._connect()
            with self._local.db as db:
                db.execute(f"BEGIN {kind}")
                yield db
        except (sqlite3.Error, OSError) as error:
            reason = getattr(error, "strerror", error)
            raise OverloadError(f"The server cannot use its file of classes, {self.path.name}: {reason}.") from None

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():  # closing a file would drop this process's locks on it
            self.path.touch(mode=0o600)
        db = sqlite3.connect(self.path, isolation_level=None)
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            db.close()
            raise sqlite3.DatabaseError(f"it has format {version}, from a newer sdofcore")
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            db.execute(f"PRAGMA {setting}")
        if not version:
            db.executescript(_SCHEMA)
        return db


def _oldest() -> float:
    return time.time() - DAYS_KEPT * 86_400


def _settings(experiment: Experiment) -> str:
    return json.dumps({name: value for name, value in vars(experiment).items() if name != "trials"})


def _touch(db: sqlite3.Connection, code: str) -> None:
    db.execute("UPDATE experiments SET revision = revision + 1, changed = ? WHERE code = ?", [time.time(), code])


def _count(db: sqlite3.Connection, limit: str, whose: str, what: str) -> None:
    counted, most = f"{limit} {whose}", MOST_A_MINUTE[limit]
    if db.execute("SELECT count(*) FROM changes WHERE counted = ?", [counted]).fetchone()[0] >= most:
        raise OverloadError(f"{most:,} {what} within a minute, which is the limit. Try again shortly.")
    db.execute("INSERT INTO changes VALUES (?, ?)", [counted, time.time()])
