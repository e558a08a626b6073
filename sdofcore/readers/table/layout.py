"""Where the data start among a table's first rows, and what each column holds."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import mode

import numpy as np

from sdofcore.readers.contents import Column, FileError
from sdofcore.readers.labels import is_time_label
from sdofcore.readers.limits import check_columns
from sdofcore.readers.table.cells import (
    BLANK,
    MISSING,
    NUMBER,
    STAMP,
    TEXT,
    Row,
    decimal_mark,
    kind_of,
    number,
    shapes_of,
    tidy,
    unit_in,
)
from sdofcore.readers.table.header import rate_above

COMMENT = r"[ \t]*(?:#(?![A-Z/]+[\d!?]*(?:[,;\t\n]|$))|%|//|!)"
# How many rows show what the columns hold.
SAMPLE_ROWS = 200


# The kind of a column that holds only settings or remarks, beside the first rows of the data.
ASIDE = "aside"
_ASIDE_ROWS = 50


@dataclass(frozen=True)
class Layout:
    """`first` is the row where the data start. The lists have an entry a column; `units` are those in its cells.

    `settings` are the rows of the columns aside, and the first column is `numbered` if it counts the rows.
    """

    first: int
    kinds: list[str]
    decimals: list[str]
    units: list[str]
    settings: list[Row]
    numbered: bool
    first_rises: bool

    @property
    def used(self) -> list[int]:
        return [j for j, kind in enumerate(self.kinds) if kind not in (BLANK, ASIDE)]


def find_layout(rows: list[Row]) -> Layout:
    shapes = shapes_of(["\0".join(row).replace("\n", " ") for row in rows])
    known = {
        shape: [] if re.match(COMMENT, shape.partition("\0")[0]) else list(map(kind_of, shape.split("\0")))
        for shape in set(shapes)
    }
    kinds = [known[shape] if row else [] for shape, row in zip(shapes, rows, strict=False)]
    sample = [i for i, row in enumerate(kinds) if NUMBER in row or STAMP in row][-SAMPLE_ROWS:]
    if not sample:
        raise FileError("the file has no rows of numbers; save the samples with one row each")
    # Settings above a short table can outnumber its rows, but they start with a word.
    sample = [i for i in sample if kinds[i][0] != TEXT] if kinds[sample[-1]][0] != TEXT else sample
    widths = Counter(len(kinds[i]) for i in sample)
    width = max(width for width, count in widths.items() if count >= 0.1 * max(widths.values()))
    check_columns(width)
    later = sample[len(sample) // 2 :] if len(sample) > 20 else sample
    columns = [_column_kind([kinds[i][j] for i in later if j < len(kinds[i])]) for j in range(width)]
    first = _with_damaged_rows(_first_data_row(kinds, columns), rows, kinds, columns)
    # Samples that are indented by a cell stand right under the values of the settings.
    keys = [i for i in range(first, later[0]) if kinds[i][:1] == [TEXT]] if columns[:2] == [BLANK, NUMBER] else []
    if keys and rate_above(rows[: keys[-1] + 1]) and not rate_above([rows[i][:1] for i in keys]):
        first = keys[-1] + 1
    if _is_numbered_header(rows[: first + 4], first) or _is_count(rows[first], columns):
        first += 1
    seldom = [sum(kinds[i][j : j + 1] == [kind] for i in later) <= len(later) // 20 for j, kind in enumerate(columns)]
    columns = [
        _early_kind(kinds[first:], j, kind) if kind == BLANK or seldom[j] else kind for j, kind in enumerate(columns)
    ]

    cells = [[row[j] for row in rows[first:] if j < len(row)] for j in range(width)]
    # Some rows from all over the head nearly always show the mark; all of them are asked only if not.
    marks = [decimal_mark(column[:: len(column) // 30 + 1]) or decimal_mark(column) for column in cells]
    marks = [None if kind == ASIDE else mark for mark, kind in zip(marks, columns, strict=True)]
    usual = next(filter(None, marks), None) or ("," if any(map(_has_decimal_commas, cells)) else ".")
    units = [mode([unit_in(rows[i][j]) for i in later[-30:] if j < len(rows[i])] or [""]) for j in range(width)]
    beside = [
        [cell if j >= width or columns[j] == ASIDE else "" for j, cell in enumerate(row)]
        for row in rows[first : first + _ASIDE_ROWS]
    ]
    numbered = [tidy(cell) for cell in cells[0][:3]] in (["0", "1", "2"], ["1", "2", "3"])
    decimals = [mark or usual for mark in marks]
    rises = Column("", np.array([number(cell, decimals[0]) for cell in cells[0][:SAMPLE_ROWS]])).runs_one_way
    return Layout(first, columns, decimals, units, beside * (ASIDE in columns), numbered, rises or columns[0] == STAMP)


def _early_kind(kinds: list[list[str]], j: int, later: str) -> str:
    """The kind of a column that is empty further down: settings, or data that end early or come seldom."""
    # The last rows may be totals.
    filled = [i for i, row in enumerate(kinds[:-3]) if j < len(row) and row[j] not in (BLANK, MISSING)]
    if filled and filled[-1] < min(_ASIDE_ROWS, len(kinds) / 3):
        return ASIDE
    return STAMP if _column_kind([kinds[i][j] for i in filled]) == STAMP else later


def _has_decimal_commas(cells: list[str]) -> bool:
    """For numbers that all look like 1,234 or 1.234: grouping would leave the small ones whole."""
    numbers = [tidy(cell).lstrip("+-") for cell in cells if kind_of(cell) == NUMBER]
    whole = [cell for cell in numbers if cell.isdecimal()]
    if any("." in cell for cell in numbers):
        # A point is nearly always decimal, but not in a column that runs from 998 on to 1.002.
        hundreds = [cell for cell in whole if len(cell) == 3]
        return len(hundreds) >= 0.03 * len(numbers) and len(set(hundreds)) > 3
    return any("," in cell for cell in numbers) and len(whole) < 0.03 * len(numbers)


def _column_kind(kinds: list[str]) -> str:
    counts = Counter(kind for kind in kinds if kind not in (BLANK, MISSING))
    return counts.most_common(1)[0][0] if counts else BLANK


def _first_data_row(kinds: list[list[str]], columns: list[str]) -> int:
    valued = [j for j, kind in enumerate(columns) if kind in (NUMBER, STAMP)]
    if not valued:
        raise FileError("the file has no column of numbers; save one column a channel and one row a sample")

    def is_data(row: list[str]) -> bool:
        own = [row[j] if j < len(row) else BLANK for j in valued]
        fitting = sum(kind in (columns[j], MISSING) for j, kind in zip(valued, own, strict=True))
        is_whole = 2 * len(row) > valued[-1] + 1 and not {NUMBER, STAMP} & set(row[len(columns) :])
        return is_whole and own[0] != TEXT and fitting > 0 and own.count(TEXT) <= fitting

    filled = [i for i, row in enumerate(kinds) if row.count(BLANK) < len(row)]
    for k, i in enumerate(filled):
        # A rule of dashes is no data, and neither are numbers with a header still to come.
        has_values = len(valued) == 1 or set(kinds[i]) & {NUMBER, STAMP}
        if has_values and all(is_data(kinds[row]) for row in filled[k : k + 3]):
            return i
    raise FileError("the rows do not form a table of numbers; save one column a channel and one row a sample")


def _with_damaged_rows(first: int, rows: list[Row], kinds: list[list[str]], columns: list[str]) -> int:
    """Move the start up over rows of numbers that lie between a header and the first sound rows."""
    valued = [j for j, kind in enumerate(columns) if kind in (NUMBER, STAMP)]
    start = first
    for i in reversed(range(max(first - 5, 0), first)):
        own = [kinds[i][j] for j in valued if j < len(kinds[i])]
        if own == [TEXT] * len(valued):
            # Settings come in pairs too, but each begins with a word.
            is_header = i == first - 2 and is_time_label(rows[i][valued[0]])
            return first if len(valued) <= 2 and kinds[start][0] == TEXT and not is_header else start
        if 2 * (own.count(NUMBER) + own.count(STAMP)) >= len(valued) and not rate_above([rows[i]]):
            start = i
    # With no header, a first row whose numbers are written like the next row's is a sample, despite a word in it.
    if start == 0 and first == 1 and len(rows[0]) == len(rows[1]) > 1:
        pairs = zip(rows[0][1:], rows[1][1:], kinds[0][1:], strict=False)
        if all(kind == NUMBER and "." in own and "." in below for own, below, kind in pairs) and not is_time_label(
            rows[0][0]
        ):
            return 0
    return first


def _is_count(row: Row, columns: list[str]) -> bool:
    """Whether the row is a remark such as '1200 samples', rather than a sample with an error in its second cell."""
    return (
        columns == [NUMBER, NUMBER]
        and re.fullmatch(r"\d+ (?!err|ov|inv|nan|inf|nul|non)[a-z]{3,}", " ".join(row)) is not None
    )


def _is_numbered_header(rows: list[Row], first: int) -> bool:
    """Whether the first row is 0, 1, 2, as pandas heads the columns that have no names."""
    header = [cell for cell in map(tidy, rows[first]) if cell]
    below = [row for row in rows[first + 1 :] if row]
    if not below or header not in ([str(i + start) for i in range(len(header))] for start in (0, 1)):
        return False
    has_fractions = all(re.search(r"\d(?:[.,]|e-)\d", row[-1]) for row in below[:2])
    names = next((row for row in reversed(rows[:first]) if any(row)), [])
    has_names = len(names) > 1 and [kind_of(name) for name in names if name] == [TEXT] * sum(map(bool, below[0]))
    # It is a sample if the time runs on from it.
    steps = np.diff([number(row[0], "." if "." in row[0] else ",") for row in [rows[first], *below]])
    runs_on = len(steps) > 1 and steps.min() > 0 and np.ptp(steps) < 0.5 * steps.mean()
    return has_fractions and not has_names and not runs_on and (len(header) > 1 or not tidy(rows[first][0]))
