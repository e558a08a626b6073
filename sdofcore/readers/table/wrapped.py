"""One signal written several samples to a line, as in PEER's earthquake records and other Fortran output."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import mode

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.readers.contents import Block, Column, FileError
from sdofcore.readers.labels import is_time_label, is_time_name, quantity_of, quantity_of_unit
from sdofcore.readers.limits import check_samples
from sdofcore.readers.table.header import rate_above

_NUMBERS_ONLY = re.compile(r"[ \t]*[-+.\d][-+.,;\deEdD \t]*")
_COUNT = r"npts|n?points|n?samples|values|pts|length|werte"
_FEWEST_LINES = 4
_TESTED_LINES = 300


@dataclass(frozen=True)
class Wrapping:
    """The samples begin on the line `first`. `count` is their stated number; `paired` ones each follow their time."""

    first: int
    width: int
    count: int | None
    paired: bool
    decimal_comma: bool


def find_wrapping(lines: list[str], count_lines: Callable[[], int]) -> Wrapping | None:
    """How the first run of numbers that is one signal is wrapped, if there is such a run."""
    numbered = [(i, line) for i, line in enumerate(lines[: 3 * _TESTED_LINES]) if line.strip()]
    for is_numbers, group in itertools.groupby(numbered, lambda pair: bool(_NUMBERS_ONLY.fullmatch(pair[1]))):
        run = list(group)[:_TESTED_LINES]
        if not is_numbers or len(run) < _FEWEST_LINES:
            continue
        last = run[-2][1]
        decimal_comma = "." not in last and bool(re.search(r"\d,\d+[\s;]+[-+]?\d+,\d", last))
        try:
            text = _spaced("\n".join(line for _, line in run), decimal_comma)
            rows = [list(map(float, line.split())) for line in text.split("\n")]
        except ValueError:
            continue
        width = mode(map(len, rows))
        # A count or a time step may stand on a line of its own above the samples.
        skipped = next(k for k, row in enumerate(rows) if len(row) == width)
        full = [row for row in rows[skipped:] if len(row) == width]
        if width < 2 or len(full) < max(len(rows) - skipped - 1, _FEWEST_LINES - 1):
            continue
        first, table = run[skipped][0], np.array(full)
        if not np.isfinite(table).all():
            continue
        paired = width % 2 == 0 and width > 2 and _is_even_rise(table[:, ::2].ravel())
        if not paired and (np.diff(table[:, 0]) >= 0).mean() > 0.95:
            continue
        if paired and (_names_columns(lines[:first], width) or _are_separate(table[:, 1::2])):
            continue
        count = _stated_count(lines[:first], width, count_lines) if _are_alike(table, 4) else None
        if count or paired or (_runs_along_lines(table) and not _names_columns(lines[:first], width)):
            return Wrapping(first, width, count, paired, decimal_comma)
    return None


def _values(text: str, decimal_comma: bool) -> Floats:
    return np.array(_spaced(text, decimal_comma).split(), dtype=float)


def _spaced(text: str, decimal_comma: bool) -> str:
    text = text.replace(",", "." if decimal_comma else " ").replace(";", " ").upper().replace("D", "E")
    # In fields of fixed width, a minus sign may fill the only space between two numbers.
    return text.replace("-", " -").replace("E -", "E-")


def _is_even_rise(times: Floats) -> bool:
    steps = np.diff(times)
    return bool(steps.min() > 0 and np.ptp(steps) < 0.5 * steps.mean())


def _are_alike(table: Floats, factor: float) -> bool:
    """Whether no column has a size of its own, as a channel may."""
    sizes = np.abs(table - table.mean()).mean(axis=0)
    return bool(sizes.max() < factor * sizes.min())


def _are_separate(table: Floats) -> bool:
    """Whether each column is a signal of its own: smoother alone than taking turns with the others."""
    down, along = (np.abs(np.diff(values, 2, axis=0)).mean() for values in (table, table.ravel()))
    # One signal is smoother along the lines, and noise is as rough either way.
    return bool(down < 0.7 * along) and not _runs_along_lines(table)


def _runs_along_lines(table: Floats) -> bool:
    """Whether each value leads on to the next in its line, and the last to the next line, more than down a column."""
    if len(table) < 12:
        return False
    flat, width = table.ravel() - table.mean(), table.shape[1]

    def by_column(errors: Floats) -> Floats:
        return np.abs(errors[: flat.size - 2 * width]).reshape(-1, width).mean(axis=0)

    steps = by_column(np.diff(flat))
    # Channels along one mode shape can lead on to each other too, but then they differ in size.
    if _are_alike(table, 1.5) and steps.max() < min(2 * steps.min(), 0.75 * np.abs(np.diff(table, axis=0)).mean()):
        return True
    # A period that happens to fill a line brings a column's values close too. Then one oscillation must run through
    # every column, as it could not by chance through five channels.
    past = np.column_stack([flat[1:-1], flat[:-2], np.ones(flat.size - 2)])
    surprise = flat[2:] - past @ np.linalg.lstsq(past, flat[2:])[0]
    return bool(width >= 5 and by_column(surprise).max() < 0.2 * min(steps.mean(), np.abs(flat[1:] + flat[:-1]).mean()))


def _names_columns(above: list[str], width: int) -> bool:
    cells = re.split(
        r"\s*[,;\t]\s*|\s+(?![(\[])", next((line for line in reversed(above) if line.strip()), "").strip("# ")
    )
    if len(cells) == width > 2 and all(is_time_label(cell) for cell in cells[::2]):
        return len(set(cells[1::2])) > 1
    return len(set(cells)) == len(cells) == width and all(
        len(c) < 4 or quantity_of(c, "") or is_time_name(c) for c in cells
    )


def _stated_count(above: list[str], width: int, count_lines: Callable[[], int]) -> int | None:
    """A number of samples in the header that is the number of all values, and not of lines."""
    for line in reversed(above):
        if re.search(rf"(?i)\b(?:{_COUNT})\b", line):
            for count in map(int, re.findall(r"(?<![\w.:/-])\d{2,10}(?![.:/\d-])", line)):
                if 0 <= count_lines() + 1 - len(above) - count // width <= 5:
                    return count
    return None


def wrapped_block(lines: list[str], wrapping: Wrapping, chunks: Iterator[str], line_count: int) -> Block:
    check_samples(wrapping.count or (line_count - wrapping.first) * wrapping.width / (1 + wrapping.paired))
    notes = [f"Read the {wrapping.width} values on each line as one signal that runs along the lines."]
    pieces = []
    for chunk in chunks:
        # Velocity and displacement often follow, each under a heading of its own.
        words = re.search(r"(?m)^.*[^-+.,;\deEdD\sNnAa]", chunk) if re.search(r"[^-+.,;\deEdD\s]", chunk) else None
        try:
            pieces.append(_values(chunk[: words.start()] if words else chunk, wrapping.decimal_comma))
        except ValueError:
            raise FileError("the samples run along the lines, and some are no numbers; save one row a sample") from None
        if words:
            notes.append("The file goes on after this signal with text, and was read no further.")
            break
    values = np.concatenate(pieces)
    if wrapping.count and len(values) < wrapping.count:
        notes.append(f"The file is truncated: it has {len(values):,} of its {wrapping.count:,} samples.")
    above = lines[: wrapping.first]
    name, unit = _label(above)
    # Whole numbers are a converter's counts, whatever unit the header gives for their peak.
    unit = unit if (values[:1000] % 1).any() else ""
    if wrapping.paired:
        pairs = values[: len(values) // 2 * 2].reshape(-1, 2)
        columns = [Column("Time", pairs[:, 0]), Column(name, pairs[:, 1], unit)]
    else:
        columns = [Column(name, values[: wrapping.count], unit)]
    return Block(columns, rate_above([[line] for line in reversed(above)]), notes=notes, tabular=wrapping.paired)


def _label(above: list[str]) -> tuple[str, str]:
    """From a heading such as 'ACCELERATION TIME SERIES IN UNITS OF G'."""
    for line in reversed(above):
        if (quantity := quantity_of(line[:200], "")) and quantity != "force":
            units = re.findall(
                r"(?i)(?:\bin|\bof|units?\s*[:=]|[(\[])\s*([\w/^²*]+)(?=[\s)\].,]|$)", line.replace(" IN UNITS", "")
            )
            return quantity, next((unit.lower() for unit in units if quantity_of_unit(unit) == quantity), "")
    return "", ""
