"""The tables of homework, which have a row for each person: the class list, the key, the answers and the marks."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sdofcore.readers.labels import folded

ASKED = ("frequency", "zeta")
# The truth, and the record's own best fit with its 95% interval.
KEY_COLUMNS = [f"{name}{part}" for name in ASKED for part in ("", "_fit", "_low", "_high")]
_MOST_BYTES = 5_000_000
# Headings, without their accents. Beside a first name, a plain "name" is the last.
_NAME = re.compile(r"(?:(?:full|student|your) ?)?names?|students?|noms?(?: complet)?|nombres?|nome|naam|姓名|氏名")
_FIRST = re.compile(r"(?:first|given|fore) ?names?|prenoms?|vorname|voornaam")
_LAST = re.compile(r"(?:last|family|sur) ?names?|nom de famille|nachname|apellidos?|cognome|sobrenome|achternaam")
ADDRESS = re.compile(r"[^\s,;]+@[^\s,;]+\.[^\s,;]+")


@dataclass(frozen=True)
class Roster:
    """The rows under a table's header, by their line in the file. `header` is in lower case, with single spaces.

    Each of `spellings` lists the columns that together name a person. The first is the usual one.
    """

    header: list[str]
    rows: dict[int, list[str]]
    spellings: list[list[int]]

    def name(self, line: int) -> str:
        return self.names(line)[0]

    def names(self, line: int) -> list[str]:
        return [_joined([self.rows[line][j] for j in columns]) for columns in self.spellings]


def _joined(parts: list[str]) -> str:
    """A column headed "name" may hold the whole of it, even beside one of first names."""
    shorter, longer = min(parts, key=len), max(parts, key=len)
    return longer if set(shorter.split()) < set(longer.split()) else " ".join(parts).strip()


def read_roster(path: Path, *, may_be_list: bool = False) -> Roster:
    """A CSV file or a workbook whose header shows where the names are; or, if it `may_be_list`, one name a line."""
    found = [(roster, rows) for rows in _readings(path) if (roster := _under_header(rows))]
    # Any separator that a file does not use leaves it one column wide.
    roster, rows = max(found, key=lambda pair: len(pair[0].header), default=(None, next(_readings(path))))
    if roster and (len(roster.header) > 1 or (may_be_list and not _is_table(rows))):
        _check_heading(roster, rows, path)
        return roster
    if not may_be_list or _is_table(rows):
        raise ValueError(f"{str(path)!r} has no column headed 'name' beside its others; give each column a heading")
    return Roster(["name"], {line: ["".join(row)] for line, row in enumerate(rows, 1) if any(row)}, [[0]])


def _is_table(rows: list[list[str]]) -> bool:
    """Whether lines hold more than a name. A comma and a space, as in "Lovelace, Ada", may stand within one."""
    lines = ["".join(row) for row in rows if any(row)]
    divided = sum(bool(re.search(r";|,\S|,.*[,\d@]|[\d@].*,", line)) for line in lines)
    return any(sum(map(bool, row)) > 1 for row in rows) or divided >= max(len(lines) / 2, 1)


def _check_heading(roster: Roster, rows: list[list[str]], path: Path) -> None:
    """What stands above the header is dropped as a title, so it must not look like people."""
    line, column = next(i for i, row in enumerate(rows, 1) if _spellings(row)), roster.spellings[0][0]
    header = rows[line - 1]
    is_like_a_row = any(sum(map(bool, row)) >= sum(map(bool, header)) for row in rows[: line - 1])
    if is_like_a_row and (sum(map(bool, header)) == 1 or roster.header[column] == "student"):
        raise ValueError(
            f"{header[column]!r} on line {line} of {str(path)!r} could be a heading or a person; "
            "make the first line the heading, with 'name' above the names"
        )


def _readings(path: Path) -> Iterator[list[list[str]]]:
    """The file's cells under each separator that it might have. The first leaves "Lovelace, Ada" whole."""
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError(f"{str(path)!r} is over {_MOST_BYTES // 10**6} MB, too large for a list of people")
        if path.suffix.lower() == ".xlsx":
            yield _tidy(_sheet(content))
            return
        text = content.decode("utf-8-sig")
        for separator in "\t;,":
            yield _tidy(csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True))
    except OSError as error:
        raise ValueError(f"cannot open {str(path)!r}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error, zipfile.BadZipFile, KeyError):
        raise ValueError(f"{str(path)!r} cannot be read; save it as CSV UTF-8, or as an .xlsx workbook") from None


def _sheet(content: bytes) -> Iterator[list[str]]:
    import openpyxl

    for row in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets[0].rows:
        # A cell that shows 2% holds 0.02, and its sign says so under a heading of either kind.
        yield [
            f"{100 * cell.value:.12g}%"
            if isinstance(cell.value, float) and "%" in cell.number_format
            else str("" if cell.value is None else cell.value)
            for cell in row
        ]


def _tidy(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    return [[" ".join(cell.split()) for cell in row] for row in rows]


def _under_header(rows: list[list[str]]) -> Roster | None:
    for index, row in enumerate(rows):
        if spellings := _spellings(row):
            header = [cell.casefold().replace("_", " ") for cell in row]
            padded = enumerate((cells + [""] * (len(header) - len(cells)) for cells in rows[index + 1 :]), index + 2)
            return Roster(header, {line: cells for line, cells in padded if any(cells)}, spellings)
    return None


def _spellings(row: list[str]) -> list[list[int]]:
    """The ways in which a header's columns name a person; none if it is no header."""
    plain = [folded(cell).replace("_", " ") for cell in row]
    first, last, names = ([j for j, cell in enumerate(plain) if p.fullmatch(cell)] for p in (_FIRST, _LAST, _NAME))
    halves = [j for j in names if plain[j] in ("name", "nom", "nombre", "nombres", "nome", "naam")]
    both = [*(first or halves)[:1], *(last or halves)[:1]] if first or last else []
    return ([both, both[::-1]] if len(both) == 2 else []) + [[j] for j in names + first + last]


def identity(name: str) -> str:
    """What a name keeps when it is typed again or passes through a spreadsheet, which drops a number's first zeros."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("’", "").replace("'", "").strip()
    return plain.lstrip("0") if plain.isdecimal() else plain


def as_text(text: str) -> str:
    """With an apostrophe wherever a spreadsheet would see a formula, a number, a date or a truth value begin."""
    is_value = re.fullmatch(r"(?i)[\W\d].*|true|false|[a-z]{3,9}[ ./-]?\d{1,4}", text)
    # Where rows are split at semicolons, a cell can start in the middle of a name.
    return "'" * bool(is_value) + re.sub(r"""(?<=;)(?=[\s"]*[=+\-@])""", "'", text)


def check_new_table(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise ValueError(f"{str(path)!r} will be written as CSV; choose a name that ends in .csv")
    if path.exists() or path.is_symlink():
        raise ValueError(f"{str(path)!r} exists, and nothing is overwritten; choose another name")


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """A new file only. Its byte-order mark tells a spreadsheet how the names are spelled."""
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)
