"""What the rows above a table's data say: the columns' names and units, and the sample rate."""

import itertools
import re
from collections import Counter

from sdofcore.readers.contents import Rate
from sdofcore.readers.labels import bare_unit, is_time_label, is_unit, narrow, quantity_of, seconds_in, split_label
from sdofcore.readers.table.cells import NUMBER, STAMP, TEXT, Row, decimal_mark, kind_of, number
from sdofcore.readers.timebase.stated import stated_rate

_AMOUNT = r"\+?(\d+(?:[.,]\d+|[ '\xa0\u202f]\d{3}(?!\d))*(?:[eE][+-]?\d+)?|\.\d+(?:[eE][+-]?\d+)?)"
_SETTING = re.compile(
    rf"([^\W\d][\w .'’]{{0,40}}?(?:[(\[][^)\]]{{1,12}}[)\]])?)[ \t]*(?:[:=] ?[;,]|[:=;,\t ])[ \t:=]*{_AMOUNT}"
    # A unit may stand in the next cell, but so may the next setting.
    r"(?:(?: *|\t+(?=\[?(?i:k?hz|[mµun]?s(?:ec\w*)?|min)\b))\[?([^\W\d][\w/]*+)(?! ?[=:]))?"
)
# These units make a number a sample rate, whatever stands before it.
_BARE_RATE = re.compile(rf"(?i)(?<![\w.]){_AMOUNT}\s?(?:sps|fps|samples(?:/| per )s(?:ec(?:ond)?)?|hz (?:sampl|rate))")
# A sentence such as 'The sampling rate was set to 1 kHz', or 'one sample every 10 ms'.
_SENTENCE = re.compile(
    r"(?i)\b(?:sampled|recorded|logged|acquired|sampling|samples?(?= (?:rate|freq|every|taken)))"
    rf"(?:\W{{0,3}}(?:rate|frequency|data|is|was|were|taken|set|to|of|at|with|an?|every)\b){{1,6}}\W{{1,3}}{_AMOUNT} ?"
    r"(k?hz|[mµu]?s)\b"
)
# The first cell of a row may say what the others are.
_NAMES_KEY = (
    r"(?i)\W*(?:headers?|columns?|fields|(?:(?:channel|signal|sensor)[ _]?)?(?:names?|titles?|labels?)|channels?)\W*"
)
_UNITS_KEY = r"(?i)\W*(?:\w+ )?(?:units?|eu|einheit(?:en)?)\W*"
_HEADER_ROWS = 100


def column_labels(above: list[Row], used: list[int], width: int, numbered: bool, rises: bool) -> list[tuple[str, str]]:
    """Each column's name and unit. `used` lists those that hold data; the first may count the rows, or just rise."""
    rows = [cells for row in above[-_HEADER_ROWS:] if (cells := _aligned(row, used, width, numbered, rises))]
    unit_rows = [i for i, cells in enumerate(rows) if _are_units([cells[j] for j in used if cells[j]])]
    candidates = [i for i in reversed(range(len(rows))) if i not in unit_rows and _could_be_names(rows[i], used)]
    merits = {i: _merit_as_names([rows[i][j] for j in used], i + 1 in unit_rows) for i in candidates}
    # The nearest row that is plainly names; failing that, the likeliest.
    best = max(candidates, key=lambda i: min(merits[i], 2), default=None)
    is_setting = best is not None and len(used) == 2 and merits[best] == 0 and best - 1 in candidates
    if best is not None and (merits[best] < 0 or is_setting):
        best = None
    near = [i for i in unit_rows if best is None or i >= best - 1 or re.fullmatch(_UNITS_KEY, rows[i][used[0]])]
    unit_row = next((i for i in near if best is not None and i > best), near[-1] if near else None)

    units = [""] * width if unit_row is None else ["" if re.fullmatch(_UNITS_KEY, c) else c for c in rows[unit_row]]
    if best is None:
        names = ["" if is_unit(bare_unit(cell)) or bare_unit(cell) != cell else cell for cell in units]
        units = ["" if name else cell for name, cell in zip(names, units, strict=True)]
    else:
        names = list(rows[best])
        if unit_row is None and best > 0:
            units = _units_of_groups(rows[best - 1], names, used)
        if len(used) > 1 and re.fullmatch(_NAMES_KEY, names[used[0]]) and not numbered and len(rows) > 1:
            names[used[0]] = ""
    labels, parts = [], [split_label(label) for label in names]
    totals = Counter(name for name, _ in parts)
    for j, (label, (name, unit), own_unit) in enumerate(zip(names, parts, units, strict=True)):
        if totals[name] > 1 and not is_time_label(label):
            # Settings may be all that tells columns apart, as in 'gain k=5' and 'gain k=6'.
            name = " ".join([name, *(word for word in label.split() if "=" in word and word not in name)])
        is_setting = j not in used and ("=" in label or kind_of(own_unit) == NUMBER)
        labels.append(("", "") if is_setting else (name, bare_unit(own_unit).strip("-") or unit))
    return labels


def _units_of_groups(groups: Row, names: Row, used: list[int]) -> Row:
    """The units in a row such as 'Time (s), Acceleration (g), , ' above bare names such as 't, x, y, z'."""
    units = [""] * len(names)
    if is_time_label(groups[used[0]]) and not any(split_label(name)[1] for name in names):
        unit = ""
        for j in used:
            unit = split_label(groups[j])[1] if groups[j] else unit
            units[j] = unit if is_unit(unit) else ""
    return units


def _are_units(cells: Row) -> bool:
    if not cells or re.fullmatch(_UNITS_KEY, cells[0]):
        return len(cells) > 1
    known = sum(is_unit(bare_unit(cell)) or bare_unit(cell) != cell or cell == "-" for cell in cells)
    # Some names are spelled like units, as in 't, v' or 'millis, ax'.
    plain = [cell for cell in cells if bare_unit(cell) == cell and not is_unit(cell)]
    is_named = any(re.fullmatch(r"(?i)t|time|[a-z]?[xyz]|a|acc\w*", cell) for cell in plain)
    return 2 * known >= len(cells) and not is_named and cells not in (["v"], ["d"], ["h"])


def _could_be_names(cells: Row, used: list[int]) -> bool:
    written = [cells[j] for j in used if cells[j]]
    is_setting = len(used) <= 2 and rate_above([written]) is not None
    has_words = any(kind_of(cell) == TEXT and re.search(r"[^\W\d]", cell) for cell in written)
    has_words = has_words and not any(re.fullmatch(r"-?\d+[.,]\d{3,}\S*", cell) for cell in written)
    # The column of row numbers that pandas and R write has no name.
    return has_words and not is_setting and all(cells[j] for j in used[1:2]) and 2 * len(written) >= len(used)


def _merit_as_names(cells: Row, above_units: bool) -> int:
    """Above 0 for a row with the marks of names, and below it for one with the marks of settings."""
    labels = [split_label(cell) for cell in cells]
    is_timed = is_time_label(cells[0])
    values = [kind_of(cell) for cell in cells[1:]]
    keys = {re.split(r"[:=]", cell)[0] for cell in cells if re.search(r"\w ?[:=]", cell)}
    if values and (STAMP in values or (set(values) == {NUMBER} and not is_timed and not above_units)):
        return -1
    # 'Run 1: Time (s)' is a name; 'dt = 10 ms' and 'Filter: none' are settings.
    is_value = re.search(r"[:=]\s*[-+.\d]", cells[-1]) or not (labels[-1][1] or quantity_of(labels[-1][0], ""))
    if len(keys) == 1 and all(re.search(r"\w ?[:=]", cell) for cell in cells) and is_value:
        return -1
    if len(cells) == 1 and cells[0].count(",") > 1:
        return -1
    is_keyed = re.fullmatch(_NAMES_KEY, cells[0]) is not None and len(cells) > 2
    return 2 * (is_timed or is_keyed or above_units) + any(itertools.starmap(_is_measured, labels))


def _is_measured(name: str, unit: str) -> bool:
    return bool(quantity_of(name, unit) or is_unit(unit) or name in ("x", "y", "z"))


def is_keyed(row: Row) -> bool:
    """Whether the first cell only says what the others are, as in 'Columns:, t, x'."""
    return row[0].endswith(":") or any(re.fullmatch(key, row[0]) for key in (_NAMES_KEY, _UNITS_KEY))


def _aligned(row: Row, used: list[int], width: int, numbered: bool, rises: bool) -> Row | None:
    """The row with a cell for each column, or None if it does not fit the table."""
    cells = [narrow(cell).strip().strip('"').strip() for cell in row]
    written = [cell for cell in cells if cell]
    surplus = len(written) - len(used)
    if not written:
        return None
    if surplus > 0 and not is_time_label(written[0]):
        if (is_keyed(written) and surplus == 1) or (
            len(cells) > width and is_time_label(written[surplus]) and len(used) > 1
        ):
            written = written[surplus:]
        elif len(cells) > width and cells[width] and written[-1][:-1] == written[-2][:-1]:
            # The names end in a series, such as x, y, z, that the columns have no room for. Which is which is unknown.
            return None
    elif surplus == -1 and numbered and len(cells) == width - 1 > 0 and len(used) == width:
        # R names every column but that of its row numbers.
        written = ["", *written]
    elif surplus == -1 and rises and len(cells) < width and all(kind_of(cell) == TEXT for cell in written):
        # One name is missing: the time's, if all the others are those of signals, or else the last.
        if is_time_label(written[0]) and len(written) > 1 and not is_keyed(written):
            written = [*written, ""]
        elif all(_is_measured(*split_label(cell)) and len(cell.split()) < 4 for cell in written):
            written = ["", *written] if not any(map(is_time_label, written)) else written
    if len(written) == len(used) and (surplus or len(cells) < width or len(used) >= width - 1):
        # Tabs that line up a header with its numbers need not be equally many.
        placed = dict(zip(used, written, strict=True))
        return [placed.get(j, "") for j in range(width)]
    return (cells + [""] * width)[:width] if len(cells) > used[-1] else None


def rate_above(above: list[Row]) -> Rate | None:
    """The sample rate in a setting such as 'Sample rate: 100 Hz' or 'dt = 0.01', or under a heading such as 'dt'."""
    lines = [narrow("\t".join(row)[:1000]).replace("\xa0", " ") for row in above]
    settings = [("rate", amount, "") for line in lines for amount in _BARE_RATE.findall(line)]
    settings += [setting for line in lines for setting in _SETTING.findall(line)]
    for sentence in (sentence for line in lines for sentence in _SENTENCE.finditer(line)):
        is_rate = sentence[2].lower().endswith("hz")
        if is_rate or "every" in sentence[0].lower():
            settings.append(("rate" if is_rate else "dt", sentence[1], sentence[2]))
    fields = [
        [cell.strip() for cell in re.split(r"[\t;]" if re.search(r"[\t;]", line) else ",", line)] for line in lines
    ]
    for keys, values in itertools.pairwise(fields):
        # In a row that begins with its own key, the cells are that key's values.
        if sum(kind_of(key) == TEXT for key in keys) > 1 or len(keys) == 1:
            settings += [
                (key, value, "") for key, value in zip(keys, values, strict=False) if re.fullmatch(_AMOUNT, value)
            ]
    for line in lines:
        # Fortran programs label their values afterwards: '4096 0.01 NPTS, DT'.
        tokens = re.split(r"[\s,]+", line.strip())
        half = len(tokens) // 2
        if len(tokens) == 2 * half and all(re.fullmatch(_AMOUNT, token) for token in tokens[:half]):
            settings += [(key, value, "") for value, key in zip(tokens[:half], tokens[half:], strict=True)]
    return next(filter(None, itertools.starmap(_rate_in, settings)), None)


def _rate_in(key: str, value: str, unit: str) -> Rate | None:
    # 1,000 Hz is a thousand; 1.000 Hz may be one or a thousand, so it is not used.
    if re.fullmatch(r"[1-9]\d?\.\d00", value) and "khz" not in (key + unit).lower() and not seconds_in(unit):
        return None
    amount, words = number(value, decimal_mark([value]) or "."), key.split()
    for start in range(max(len(words) - 3, 0), len(words)):
        ending = " ".join(words[start:])
        # 'Rate' alone is the sample rate, but not in 'Heart rate'.
        is_whole = start == 0 or len(split_label(ending)[0].split()) > 1 or ending.lower() in ("fs", "dt")
        if is_whole and (rate := stated_rate(ending, amount, unit)):
            return rate
    return None
