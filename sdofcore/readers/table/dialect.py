"""How the lines of a text file divide into cells."""

import csv
import itertools
import re
from collections import Counter

from sdofcore.readers.contents import FileError, quoted
from sdofcore.readers.table.cells import BLANK, MISSING, NUMBER, STAMP, Row, kind_of, shapes_of, unit_in
from sdofcore.readers.table.layout import COMMENT, SAMPLE_ROWS

SPACES = " "
# A character that text does not hold, so that each line is one cell.
UNDIVIDED = "\x1f"
_SEPARATORS = ("\t", ";", "|", ",", SPACES)


def split(line: str, separator: str) -> Row:
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def split_lines(lines: list[str], separator: str) -> list[Row]:
    if separator != SPACES and not any('"' in line for line in lines):
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    # One at a time, so that a stray quote cannot swallow the lines after it.
    return [split(line, separator) for line in lines]


def find_separator(lines: list[str]) -> str:
    """The separator that makes the most cells numbers or times."""
    filled = (line for line in reversed(lines) if re.search(r"\d", line) and not re.match(COMMENT, line))
    sample = list(itertools.islice(filled, SAMPLE_ROWS))[::-1]
    if not sample:
        return UNDIVIDED
    separator = max(_SEPARATORS, key=lambda separator: _score(sample, separator))
    whole = [line for line in sample if kind_of(line) == NUMBER]
    if len(whole) > 0.9 * len(sample) or _score(sample, separator) == 0:
        if separator == "," and not _commas_are_decimal(whole, lines):
            return ","
        # The space in '0.5 g' divides nothing.
        is_spaced = separator == SPACES and _score(sample, SPACES) and not any(map(unit_in, whole))
        return SPACES if is_spaced else UNDIVIDED
    return separator


def _score(lines: list[str], separator: str) -> float:
    score = 0.0
    for line, count in Counter(shapes_of(lines)).items():
        if separator not in line and not (separator == SPACES and "\t" in line):
            continue
        cells = split(line, separator)
        kinds = [kind for kind in map(kind_of, cells) if kind != BLANK]
        if len(cells) > 1 and kinds:
            score += count * sum(kind in (NUMBER, STAMP, MISSING) for kind in kinds) / len(kinds)
    return round(score / len(lines), 1)


def _commas_are_decimal(numbers: list[str], lines: list[str]) -> bool:
    """Whether lines such as 12,345 are one number each or two whole ones."""
    pairs = [line.strip().split(",") for line in numbers if "," in line]
    if not pairs or any(re.match(r"-0,|.*,0\d", line) for line in numbers) or len(pairs) < 0.99 * len(numbers):
        return True
    if any("." in line or line.count(",") > 1 for line in numbers):
        return False
    above = itertools.takewhile(lambda line: "," not in line or kind_of(line) != NUMBER, lines)
    headers = [line for line in above if kind_of(line) not in (NUMBER, BLANK, MISSING) and line.strip(", ")]
    if headers and not re.match(COMMENT, headers[-1]):
        return len(split(headers[-1], ",")) == 1
    firsts = [int(pair[0]) for pair in pairs]
    # Of so many fractions with two digits or more, some would have begun with a zero.
    long = re.findall(r"(?m)^(-?\d+),(\d)\d", "\n".join(lines))
    is_whole = len(long) > 150 and len({whole for whole, _ in long}) > 1 and all(digit != "0" for _, digit in long)
    if is_whole or firsts == sorted(set(firsts)) or (headers and len(split(headers[-1], ",")) == 2):
        return False
    raise FileError(
        f"a line such as {quoted(numbers[0])} could be one number or two; add a first line that names the columns"
    )


def header_cells(line: str, separator: str, width: int) -> Row:
    """The cells of a line above the data, which people divide more freely than the data."""
    line = re.sub(r"^\s*(?:#+(?![,;\t])|%+|//|!)\s*", "", line)
    own = split(line, separator)
    if separator == SPACES:
        own = re.findall(r'"[^"]*"|[^\s(\[]+(?:\s*(?:\([^)]*\)|\[[^\]]*\]))?|\S+', line)
    ways = [own]
    if separator == SPACES or len(own) == 1:
        ways = [*(split(line, other) for other in "\t;,"), re.split(r"\s{2,}", line.strip()), own, line.split()]
        if re.fullmatch(r"[^\W\d]{2,}(?:\.[^\W\d]{2,})+", line.strip()):
            ways.append(line.strip().split("."))
    # A comma inside brackets divides nothing.
    ways.append(re.split(r",(?![^(\[]*[)\]])", line))
    return next((cells for cells in ways if sum(map(bool, cells)) == width), own)
