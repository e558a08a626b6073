"""The table's rows, and their form in a CSV file."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    """A mode with its 95% intervals; or, with no `mode`, a steady oscillation, a window with neither, or an `error`.

    `kind` is the record's, or "steady" in that oscillation's row, whose `zeta_high` bounds its damping.
    """

    file: str
    window_start: float | None = None
    window_end: float | None = None
    mode: int | None = None
    frequency: float | None = None
    frequency_low: float | None = None
    frequency_high: float | None = None
    zeta: float | None = None
    zeta_low: float | None = None
    zeta_high: float | None = None
    error: str = ""
    frequency_unit: str = ""
    strength: float | None = None
    doubts: str = ""
    kind: str = ""
    small_amplitude_frequency: float | None = None
    small_amplitude_frequency_low: float | None = None
    small_amplitude_frequency_high: float | None = None
    notes: str = ""


# The last column of each format of the table.
_LAST = {1: "frequency_unit", 2: "doubts", 3: "notes"}


def columns(version: int, with_unit: bool) -> tuple[str, ...]:
    """Those of a table of this format."""
    fields = Row._fields[: Row._fields.index(_LAST[version]) + 1]
    return tuple(name for name in fields if with_unit or name != "frequency_unit")


def header(names: Sequence[str]) -> bytes:
    return _line(names)


def line(row: Row, names: Sequence[str]) -> bytes:
    error = re.sub(r"^(?=[=+\-@])", "'", " ".join(row.error.replace("\0", " ").split()))
    # Notes quote the file's own names. Where rows are split at semicolons, a cell can start in the middle of one.
    notes = re.sub(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@])""", "'", " ".join(row.notes.replace("\0", " ").split()))
    cells = row._replace(file=spelled(row.file), error=error, notes=notes)
    return _line(getattr(cells, name) for name in names)


def could_begin_row(text: bytes, file: str) -> bool:
    first = _line([spelled(file), ""]).removesuffix(b"\n")
    return first.startswith(text) or text.startswith(first)


def spelled(file: str) -> str:
    """A path as valid Unicode, with "./" before one that a spreadsheet might take for a formula or a number."""
    text = os.fsencode(file).decode(errors="backslashreplace")
    is_plain = re.match(r"[\w./\\]", text) and re.search(r"[/\\]|\.[A-Za-z]{2}", text)
    return text if is_plain else f"./{text}"


def _line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    # The writer's own line ending makes it quote both characters in a cell.
    csv.writer(text).writerow(cells)
    return text.getvalue().removesuffix("\r\n").encode(errors="backslashreplace") + b"\n"
