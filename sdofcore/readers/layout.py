"""Where the data start among a table's first rows, and what the rows above say about them."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import mode

from sdofcore.readers.cells import BLANK, MISSING, NUMBER, STAMP, TEXT, decimal_mark, kind_of, number, tidy, unit_in
from sdofcore.readers.contents import FileError
from sdofcore.readers.labels import bare_unit, is_unit, split_label, stated_rate
from sdofcore.readers.limits import check_columns

Row = list[str]

COMMENT = r"[ \t]*(?:#(?![A-Z/]+[0!?]*(?:[,;\t\n]|$))|%|//|!)"
# How many rows show what the columns hold.
SAMPLE_ROWS = 200
_SETTING = re.compile(
    r"([^\W\d][\w .]{0,40}?(?:[(\[][^)\]]{1,12}[)\]])?)[ \t]*[:=;,\t ][ \t:=]*"
    r"(\d+(?:[.,]\d+|[ '\xa0\u202f]\d{3}(?!\d))*(?:[eE][+-]?\d+)?)[ \t]*\[?([^\W\d][\w/]*)?"
)


@dataclass(frozen=True)
class Layout:
    """`first` is the row where the data start. The lists have an entry a column; `units` are those in its cells."""

    first: int
    kinds: list[str]
    decimals: list[str]
    units: list[str]


def find_layout(rows: list[Row]) -> Layout:
    kinds = [[] if row and re.match(COMMENT, row[0]) else [kind_of(cell) for cell in row] for row in rows]
    sample = [i for i, row in enumerate(kinds) if NUMBER in row or STAMP in row][-SAMPLE_ROWS:]
    if not sample:
        raise FileError("the file has no rows of numbers; save the samples with one row each")
    # Settings above a short table can outnumber its rows, but they start with a word.
    sample = [i for i in sample if kinds[i][0] != TEXT] if kinds[sample[-1]][0] != TEXT else sample
    widths = Counter(len(kinds[i]) for i in sample)
    width = max(width for width, count in widths.items() if count >= 0.1 * max(widths.values()))
    check_columns(width)
    columns = [_column_kind([kinds[i][j] for i in sample if j < len(kinds[i])]) for j in range(width)]
    first = _with_damaged_rows(_first_data_row(kinds, columns), rows, kinds, columns)
    if _is_numbered_header(rows[first : first + 3]):
        first += 1

    cells = [[row[j] for row in rows[first:] if j < len(row)] for j in range(width)]
    marks = [decimal_mark(column) for column in cells]
    usual = next((mark for mark in marks if mark), "," if any(map(_has_decimal_commas, cells)) else ".")
    units = [mode([unit_in(rows[i][j]) for i in sample if j < len(rows[i])]) for j in range(width)]
    return Layout(first, columns, [mark or usual for mark in marks], units)


def _has_decimal_commas(cells: list[str]) -> bool:
    """For numbers that all look like 1,234: grouping would leave the small ones whole."""
    numbers = [tidy(cell) for cell in cells if kind_of(cell) == NUMBER]
    whole = sum(cell.lstrip("+-").isdecimal() for cell in numbers)
    return any("," in cell for cell in numbers) and whole < 0.03 * len(numbers)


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

    filled = [i for i, row in enumerate(kinds) if set(row) - {BLANK}]
    flags = [is_data(kinds[i]) for i in filled]
    for k, i in enumerate(filled):
        # A rule of dashes is no data, and neither are numbers with a header still to come.
        has_values = len(valued) == 1 or set(kinds[i]) & {NUMBER, STAMP}
        if has_values and all(flags[k : k + 3]):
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
            return first if len(valued) <= 2 and kinds[start][0] == TEXT else start
        if 2 * (own.count(NUMBER) + own.count(STAMP)) >= len(valued) and not rate_above([rows[i]]):
            start = i
    return first


def _is_numbered_header(rows: list[Row]) -> bool:
    """Whether the first row is 0, 1, 2, as pandas heads the columns that have no names."""
    header = [cell for cell in map(tidy, rows[0]) if cell]
    is_range = header in ([str(i + start) for i in range(len(header))] for start in (0, 1))
    has_fractions = all(any(re.search(r"\d(?:[.,]|e-)\d", cell) for cell in row[-1:]) for row in rows[1:])
    return is_range and len(rows) > 1 and has_fractions and (len(header) > 1 or not tidy(rows[0][0]))


def column_labels(above: list[Row], kinds: list[str]) -> list[tuple[str, str]]:
    """Each column's name and unit, from the rows above the data."""
    used = [j for j, kind in enumerate(kinds) if kind != BLANK]
    names, units = None, None
    for row in reversed(above):
        cells = _aligned(row, used, len(kinds))
        if cells is None:
            continue
        written = [cell for cell in cells if cell]
        known = sum(is_unit(bare_unit(cell)) or bare_unit(cell) != cell or cell == "-" for cell in written)
        if units is None and 2 * known >= len(written) and not _are_names(written):
            units = cells
        elif _could_be_names(cells, used) and (names is None or units):
            names = cells
            # Loggers put a row of further details under the units, with nothing in the time's column.
            if cells[used[0]] or units:
                break
        elif names:
            break
    if units and not names:
        names = ["" if is_unit(bare_unit(cell)) or bare_unit(cell) != cell else cell for cell in units]
        units = ["" if name else cell for name, cell in zip(names, units, strict=True)]
    labels = [split_label(name) for name in names or [""] * len(kinds)]
    own_units = [bare_unit(unit).strip("-") for unit in units or [""] * len(kinds)]
    return [(name, own or unit) for (name, unit), own in zip(labels, own_units, strict=True)]


def _are_names(cells: Row) -> bool:
    """Whether these are names though some are spelled like units, as in 't, v' or 'millis, ax'."""
    plain = [cell for cell in cells if bare_unit(cell) == cell and not is_unit(cell)]
    return cells in (["v"], ["d"], ["h"]) or any(re.fullmatch(r"(?i)t|time|[a-z]?[xyz]|a|acc\w*", c) for c in plain)


def _could_be_names(cells: Row, used: list[int]) -> bool:
    written = [cells[j] for j in used if cells[j]]
    is_setting = len(used) <= 2 and rate_above([cells]) is not None
    has_words = any(kind_of(cell) == TEXT and re.search(r"[^\W\d]", cell) for cell in written)
    # The column of row numbers that pandas and R write has no name.
    has_words = has_words and not any(re.fullmatch(r"-?\d+[.,]\d{3,}\S*", cell) for cell in written)
    return has_words and not is_setting and all(cells[j] for j in used[1:2]) and 2 * len(written) >= len(used)


def _aligned(row: Row, used: list[int], width: int) -> Row | None:
    """The row with a cell for each column, or None if it does not fit the table."""
    cells = [cell.strip().strip('"').strip() for cell in row]
    written = [cell for cell in cells if cell]
    if not written:
        return None
    if len(written) == len(used):
        # Tabs that line up a header with its numbers need not be equally many.
        placed = dict(zip(used, written, strict=True))
        return [placed.get(j, "") for j in range(width)]
    return (cells + [""] * width)[:width] if len(cells) > used[-1] else None


def rate_above(above: list[Row]) -> float | None:
    """The sample rate in a setting such as 'Sample rate: 100 Hz' or 'dt = 0.01'."""
    for row in above:
        for key, value, unit in _SETTING.findall("\t".join(row)[:1000]):
            # 1,000 Hz is a thousand; 1.000 Hz may be one or a thousand, so it is not used.
            if re.fullmatch(r"[1-9]\d?\.\d00", value) and "khz" not in (key + unit).lower():
                continue
            amount, words = number(value, decimal_mark([value]) or "."), key.split()
            for start in range(max(len(words) - 3, 0), len(words)):
                ending = " ".join(words[start:])
                # 'Rate' alone is the sample rate, but not in 'Heart rate'.
                if (start == 0 or len(split_label(ending)[0].split()) > 1 or ending.lower() in ("fs", "dt")) and (
                    rate := stated_rate(ending, amount, unit)
                ):
                    return rate
    return None
