"""`sdof mark`: a table of answers, scored against the key that `sdof homework` wrote."""

import argparse
import math
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sdofcore.cli.roster import ASKED, KEY_COLUMNS, Roster, as_text, check_new_table, identity, read_roster, write_table
from sdofcore.cli.terminal import show, tell
from sdofcore.formatting import Table
from sdofcore.readers.table.cells import decimal_mark, number
from sdofcore.scoring import Score

# How each answer's column may be headed, and each unit that it may be in, by its size in the key's.
_HEADINGS = {
    "frequency": re.compile(r"(?:natural )?(?:freq\w*|f ?n?|(?P<angular>(?:omega|ω|w) ?n?))\b"),
    "zeta": re.compile(r"(?:zeta|ζ|damping)\b"),
}
_UNCERTAINTY = re.compile(r"uncertain|error|±|\+/-")
_UNITS = {"frequency": {"khz": 1e3, "hz": 1.0, "rad/s": 1 / math.tau}, "zeta": {r"%|per ?cent(?:age)?|pct": 0.01}}
# A value, perhaps with its uncertainty as in 7.59 ± 0.08 or 7.59(8), and a unit after either.
_AMOUNT = r"[-+]?[\d.,](?:[\d.,]| (?=\d{3}))*(?:e[-+]?\d+)?"
_ANSWER = re.compile(
    rf"[~≈(\s]*(?P<value>{_AMOUNT})(?:\(\d+\))? ?(?P<unit>[^\d±+()]*?)"
    rf"(?: ?\(?(?:±|\+/?[-−]) ?(?P<error>{_AMOUNT})\)? ?(?P<last_unit>[^\d()]*?)\)?)?"
)
# An interval that reaches further from the fit than this factor sets no limit on that side.
_OPEN = 10.0
_PARTS = ("", "_true", "_error_percent", "_margins", "_grade")


@dataclass(frozen=True)
class _Column:
    name: str
    index: int
    unit: float

    def read(self, cells: list[str], truth: float) -> float:
        """The answer in the key's unit. A unit in the cell counts before the heading's."""
        text = unicodedata.normalize("NFKC", cells[self.index][:100]).casefold()
        if not text:
            raise ValueError(f"no {self.name} was given")
        values = []
        if answer := _ANSWER.fullmatch(text):
            # In 0.026 ± 10%, unlike 2.6 ± 0.3%, the sign belongs to the uncertainty alone.
            is_share = answer["last_unit"] == "%" and (
                self.name != "zeta" or _number(answer["error"]) > _number(answer["value"])
            )
            spelled = answer["unit"] or (not is_share and answer["last_unit"])
            unit = _unit(self.name, spelled, re.fullmatch) if spelled else self.unit
            mark = decimal_mark([answer["value"]]) or ("." if "," not in answer["value"] else "")
            values = [number(answer["value"], each) * (unit or 0) for each in mark or ".,"]
        if not (values := [value for value in values if 0 < value < math.inf]):
            raise ValueError(f"the {self.name} {cells[self.index][:40]!r} is not a number above 0")
        # The two readings of 1,286 are a thousand times apart, so only one can be meant.
        return min(values, key=lambda value: abs(math.log(value / truth)))


def _unit(name: str, text: str, find: Callable[[str, str], object]) -> float | None:
    return next((size for spelling, size in _UNITS[name].items() if find(rf"(?<![a-z])(?:{spelling})", text)), None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("answers", type=Path, metavar="ANSWERS", help="a table of name, frequency (Hz) and zeta")
    parser.add_argument("key", type=Path, metavar="KEY.csv", help="the key that 'sdof homework' wrote")
    parser.add_argument("--out", type=Path, metavar="MARKS.csv", help="also write the marks to this new file")


def run(options: argparse.Namespace) -> int:
    if options.out:
        check_new_table(options.out)
    key, answers = _read_key(options.key), read_roster(options.answers)
    columns = [_column(answers, name, options.answers) for name in ASKED]
    lines = defaultdict(list)
    for line, cells in answers.rows.items():
        if any(cells[len(answers.header) :]):
            raise ValueError(
                f"line {line} of {str(options.answers)!r} has more cells than the header; "
                "put quotation marks around a name or number with a comma in it"
            )
        people = [identity(name) for name in answers.names(line)]
        lines[next((person for person in people if person in key), people[0])].append(line)

    marks: list[_Mark] = []
    for person, (name, known) in key.items():
        own = lines.pop(person, [])
        # Which of several answers counts is the teacher's choice, so each is marked.
        notes = [[f"line {line}, one of {len(own)} answers"] * (len(own) > 1) for line in own]
        marks += [_mark(name, known, columns, answers.rows[line], note) for line, note in zip(own, notes, strict=True)]
        marks += [] if own else [_Mark(name, {}, ["no answer"])]
    strangers = sorted(line for own in lines.values() for line in own)
    marks += [_Mark(answers.name(line), {}, [f"line {line} names nobody in the key"]) for line in strangers]

    if options.out:
        header = ["name", *(name + part for name in ASKED for part in _PARTS), "note"]
        write_table(options.out, [header, *(mark.cells() for mark in marks)])
    show(str(_summary(marks)), sys.stdout)
    if strangers:
        tell(f"not marked, since the key has no such name: line {', '.join(map(str, strangers))}")
    return 0


@dataclass(frozen=True)
class _Mark:
    name: str
    scores: dict[str, Score]
    notes: list[str]

    def cells(self) -> list[str]:
        cells = [as_text(self.name)]
        for score in map(self.scores.get, ASKED):
            if score:
                numbers = [f"{score.estimate:.6g}", f"{score.truth:.6g}", f"{100 * score.error:.2f}"]
                cells += [*numbers, f"{score.margins:.2f}", score.grade]
            else:
                cells += [""] * len(_PARTS)
        return [*cells, as_text(". ".join(self.notes))]


def _mark(
    name: str, known: dict[str, list[float]], columns: list[_Column], cells: list[str], notes: list[str]
) -> _Mark:
    scores = {}
    for column in columns:
        try:
            truth, best, low, high = known[column.name]
            score = scores[column.name] = _score(column.name, column.read(cells, truth), truth, best, low, high)
            notes += [f"{column.name}: {score.slip}"] if score.slip else []
        except ValueError as error:
            notes.append(str(error))
    return _Mark(name, scores, notes)


def _score(name: str, answer: float, truth: float, best: float, low: float, high: float) -> Score:
    """An open side of the interval would excuse any answer, so it is given the other side's reach."""
    below, above = best / low if low else math.inf, high / best
    if max(below, above) <= _OPEN:
        return Score(name, answer, truth, best, (low, high))
    reach = min(below, above)
    score = Score(name, answer, truth, best, (best / reach, best * reach))
    is_on_open_side = (below if answer < best else above) > _OPEN
    if reach > _OPEN or (is_on_open_side and score.grade != "excellent"):
        raise ValueError(f"not graded, as the record does not bound the {name}: {answer:.4g} for a true {truth:.4g}")
    return score


def _summary(marks: list[_Mark]) -> Table:
    def brief(score: Score | None) -> str:
        return f"{score.grade} ({score.error:+.1%})" if score else ""

    rows = [(mark.name, *(brief(mark.scores.get(name)) for name in ASKED), ". ".join(mark.notes)) for mark in marks]
    counts = {name: Counter(mark.scores[name].grade for mark in marks if name in mark.scores) for name in ASKED}
    totals = [
        f"{name}: " + ", ".join(f"{count[grade]} {grade}" for grade in ("excellent", "good", "off"))
        for name, count in counts.items()
    ]
    return Table("Grades, with each error from the truth", [("name", *ASKED, "note"), *rows], notes=totals)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _column(answers: Roster, name: str, path: Path) -> _Column:
    if any(heading.endswith(" fit") for heading in answers.header):
        raise ValueError(f"{str(path)!r} is a key; give the answers first and the key second")
    headings = [unicodedata.normalize("NFKC", heading) for heading in answers.header]
    found = [(index, match) for index, heading in enumerate(headings) if (match := _HEADINGS[name].match(heading))]
    if len(found) > 1:
        found = [(index, match) for index, match in found if not _UNCERTAINTY.search(headings[index])] or found
    if len(found) != 1:
        raise ValueError(f"{str(path)!r} has {len(found) or 'no'} columns for the {name}; head one of them '{name}'")
    index, match = found[0]
    return _Column(name, index, _unit(name, headings[index], re.search) or (1 / math.tau if match.lastgroup else 1.0))


def _read_key(path: Path) -> dict[str, tuple[str, dict[str, list[float]]]]:
    """By each person's identity: their name, and for each parameter its truth, its best fit and that fit's ends."""
    roster, key = read_roster(path), {}
    headings = [column.replace("_", " ") for column in KEY_COLUMNS]
    if not set(headings) <= set(roster.header):
        raise ValueError(f"{str(path)!r} is not a key from 'sdof homework'; give the answers first and the key second")
    for line, cells in roster.rows.items():
        numbers = [_number(cells[roster.header.index(heading)]) for heading in headings]
        known = dict(zip(ASKED, (numbers[:4], numbers[4:]), strict=True))
        is_sound = all(truth > 0 and best > 0 and 0 <= low <= best <= high for truth, best, low, high in known.values())
        if not is_sound or identity(name := roster.name(line).removeprefix("'")) in key:
            raise ValueError(f"line {line} of the key {str(path)!r} is damaged; use the key as it was written")
        key[identity(name)] = name, known
    return key
