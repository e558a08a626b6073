"""The database beside the table, which says what the table holds and from what it was computed."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sdofcore.batch.inputs import sort_key
from sdofcore.batch.rows import Row

UNREAD = -1
_APPLICATION = int.from_bytes(b"sdof")
FORMAT_VERSION = 3
_TABLES = (
    "CREATE TABLE facts (name PRIMARY KEY, value)",
    # `arrival` counts the parts added since the table was last put in order, and is 0 for the rest.
    "CREATE TABLE parts (file, number, count, stamp, lasting, rows, in_hertz, sort_key, arrival,"
    " PRIMARY KEY (file, number))",
)


@dataclass(frozen=True)
class Part:
    """The rows of window `number` of a file's `count`, or of a file that stayed `UNREAD`."""

    number: int
    count: int
    stamp: str
    lasting: bool
    rows: list[Row]


@dataclass(frozen=True)
class Entry:
    """What is known of one file."""

    stamp: str
    finished: bool
    unread: bool


class Ledger:
    """Changes last from the next `commit`, all or none."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        self.commit = database.commit
        self._arrivals = self._run("SELECT coalesce(max(arrival), 0) FROM parts").fetchone()[0]

    def __getitem__(self, name: str) -> str:
        found = self._run("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return os.fsdecode(found[0]) if found else ""

    def __setitem__(self, name: str, value: str) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", [name, os.fsencode(value)])

    def add(self, part: Part) -> None:
        first = part.rows[0]
        self._arrivals += 1
        identity = (os.fsencode(first.file), part.number, part.count, part.stamp, part.lasting)
        contents = (json.dumps(part.rows), first.frequency_unit in ("", "Hz"), sort_key(first.file), self._arrivals)
        self._run("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", identity + contents)

    def rows(self) -> Iterator[Row]:
        """In the order that the table has them."""
        for (rows,) in self._run("SELECT rows FROM parts ORDER BY arrival, sort_key, number"):
            yield from (Row(*cells) for cells in json.loads(rows))

    def entries(self) -> dict[str, Entry]:
        query = "SELECT file, stamp, count(*) >= min(count), min(number) = ? FROM parts GROUP BY file"
        return {os.fsdecode(file): Entry(*entry) for file, *entry in self._run(query, [UNREAD])}

    def windows(self, file: str) -> frozenset[int]:
        found = self._run("SELECT number FROM parts WHERE file = ?", [os.fsencode(file)])
        return frozenset(number for (number,) in found)

    def version(self) -> int:
        """The format in which the table was last written."""
        return self._run("PRAGMA user_version").fetchone()[0]

    def upgrade(self) -> None:
        """Follows a change, and lasts with it. Older rows need none: the columns that they lack stay empty."""
        self._run(f"PRAGMA user_version = {FORMAT_VERSION}")

    def needs_unit(self) -> bool:
        return self._run("SELECT 1 FROM parts WHERE NOT in_hertz").fetchone() is not None

    def forget(self, files: Iterable[str]) -> None:
        for file in files:
            self._run("DELETE FROM parts WHERE file = ?", [os.fsencode(file)])

    def forget_passing_errors(self) -> None:
        self._run("DELETE FROM parts WHERE NOT lasting")

    def put_in_order(self) -> None:
        self._run("UPDATE parts SET arrival = 0 WHERE arrival")


@contextmanager
def open_ledger(path: Path) -> Iterator[Ledger]:
    """Holds the database's lock throughout. The system releases it when the process ends, however it does."""
    foreign = f"{str(path)!r} was not written by sdof batch, or is damaged; move it, or choose another --out"
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            database.execute("BEGIN EXCLUSIVE")
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
                marks = (f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {FORMAT_VERSION}")
                for statement in (*marks, *_TABLES):
                    database.execute(statement)
            elif database.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
                raise ValueError(foreign)
            elif database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise ValueError(f"{str(path)!r} was written by a later sdofcore; upgrade, or choose another --out")
            database.commit()
            yield Ledger(database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise ValueError(f"another run is writing {path.stem!r}; wait for it, or choose another --out") from None
        if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise ValueError(foreign) from None
        raise ValueError(f"cannot write {str(path)!r}: {error}") from None
