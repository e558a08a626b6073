"""An experiment as a CSV table, and the tables of values or of timed periods that people make themselves."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from sdofcore.batch.inputs import sort_key
from sdofcore.readers.contents import FileError, counted
from sdofcore.readers.labels import bare_unit, folded, is_time_name, split_label
from sdofcore.series.experiment import Experiment
from sdofcore.series.results import SeriesFit
from sdofcore.series.trials import Reading, Trial, log_error
from sdofcore.series.values import convert, quantity_of, read_value, spelled

_MOST_BYTES = 500_000
_SETTINGS = ("law", "of", "value_error", "thickness", "density")
_ESTIMATES = [f"{name}{end}" for name in ("frequency", "zeta") for end in ("", "_low", "_high")]
_HEADINGS = {
    "name": r"name|file|file ?name|recording",
    "value": r"value|length|l|mass|m|resistance|r|current",
    "frequency": r"frequency|freq|f",
    "period": r"period",
}
# Lines of one cell above the first that has several, and the rows that a spreadsheet's user adds below.
_TITLE = re.compile(r"(?:[^\t;,\n]{0,200}[\t;,]{0,50}\n){1,20}(?=[^\t;,\n]{0,200}[\t;,]+[^\t;,\n])")
_SUMMARY = re.compile(r"(?i)(?:total|sum|mean|average|median):?")
_USES = {"no": False, "always": True}
# Where a spreadsheet could see a formula begin, also if it splits the rows at semicolons or tabs.
_FORMULA = r"""(?:^|(?<=[;\t\r\n]))(?=[\s"']*[=+\-@])"""


def write_table(fit: SeriesFit) -> str:
    """The points and settings of a `fit` as CSV, from which `read_table` gives the same result again."""
    experiment, text = fit.experiment, io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["name", "value", "unit", *_ESTIMATES, "amplitude", "use", "reason", *_SETTINGS])
    for trial, given, point in zip(experiment.trials, experiment.values, fit.points, strict=True):
        value, unit = (given or (None, "")) if point.value is None else (point.value, experiment.unit)
        numbers = [
            n for key in ("frequency", "zeta") for n in (getattr(point, key), *(point.interval(key) or [None] * 2))
        ]
        amplitude = point.reading.backbone[0][0] if point.reading and point.reading.backbone else None
        use = {False: "no", True: "always", None: ""}[trial.use]
        cells = [point.name, value, unit, *numbers, amplitude, use, point.reason]
        cells += [getattr(experiment, name) for name in _SETTINGS]
        writer.writerow(re.sub(_FORMULA, "'", cell) if isinstance(cell, str) else cell for cell in cells)
    # The mark tells a spreadsheet how the names are spelled.
    return "\ufeff" + text.getvalue()


def read_table(source: Path | bytes, *, values_only: bool = False) -> Experiment | None:
    """The experiment in a table, or None if the file or bytes in `source` are no such table.

    Its header names a value and either files, frequencies or periods. A table that is known to hold `values_only`
    needs no header: its first column of numbers is taken.
    """
    rest, separator = _rows(source)
    if not (rows := list(islice(rest, 2))):
        return None
    labels = [split_label(cell) for cell in rows[0]]
    columns: dict[str, int] = {}
    for j, (label, unit) in enumerate(labels):
        plain = "period" if label == "T" and unit else folded(label)
        plain = folded(rows[0][j]) if folded(rows[0][j]) in _ESTIMATES else plain
        columns.setdefault(next((key for key, words in _HEADINGS.items() if re.fullmatch(words, plain)), plain), j)
    if values_only:
        rows = rows if not any(map(_is_value, rows[0])) else [[""] * len(rows[0]), *rows]
        first = list(enumerate(rows[1])) if rows[1:] else []
        names = [j for j, cell in first if re.search(r"\.[A-Za-z]\w{1,3}$", cell) and not _is_value(cell)]
        numbers = [j for j, cell in first if _is_value(cell) and j != columns.get("name")]
        numbers = [j for j in numbers if not re.fullmatch(r"trial|run|no\.?|number|#", rows[0][j].lower())]
        columns = dict(zip(["name"], names, strict=False)) | dict(zip(["value"], numbers, strict=False)) | columns
        columns = {key: j for key, j in columns.items() if key in ("name", "value", "unit")}
    elif "name" not in columns and (not {"frequency", "period"} & set(columns) or any(map(is_time_name, columns))):
        return None
    if "value" not in columns:
        return None
    units = {key: spelled(labels[j][1]) if j < len(labels) and rows[0][j] else "" for key, j in columns.items()}
    rows += [row for row in rest if not _SUMMARY.fullmatch(row[0]) or "use" in columns]
    under = {key: spelled(bare_unit(rows[1][j])) for key, j in columns.items() if rows[1:] and j < len(rows[1])}
    if quantity_of(under.get("value", "")) != "value":
        units, rows = units | under, rows[:1] + rows[2:]
    # Where commas do not divide the cells, they are decimal points.
    tables = [{key: row[j] for key, j in columns.items() if j < len(row) and row[j]} for row in rows[1:]]
    tables = [
        {
            key: cell if separator == "," or key in ("name", "reason") else cell.replace(",", ".")
            for key, cell in cells.items()
        }
        for cells in filter(None, tables)
    ]
    trials = []
    for number, cells in enumerate(tables, 1):
        try:
            trials.append(_trial(cells, units))
        except ValueError as error:
            raise ValueError(f"in row {number} of the table, {error}") from None
    first_row = tables[0] if tables else {}
    numeric = {name: read_value(first_row[name])[0] for name in _SETTINGS[2:] if name in first_row}
    return Experiment(tuple(trials), first_row.get("law", ""), first_row.get("of", ""), "", **numeric)


def gathered(experiment: Experiment, results: Sequence[Trial | Experiment]) -> Experiment:
    """The `experiment` with the `results` of `measure`: trials in the order of their names, then tables.

    A table's row gives its value to the file that it names, or else is a trial itself. A table of nothing but values
    gives them to the files in order.
    """
    if new := [result for result in results if isinstance(result, Trial)]:
        trials = list(experiment.trials)
        for trial in new:
            # A file that is given again, or whose row came from a table, is not counted twice.
            if old := next((each for each in trials if _is_repeat(each, trial)), None):
                trials[trials.index(old)] = replace(trial, value=old.value, unit=old.unit, use=old.use)
            else:
                trials.append(trial)
        experiment = replace(experiment, trials=tuple(sorted(trials, key=lambda trial: sort_key(trial.name))))
    for table in (result for result in results if isinstance(result, Experiment)):
        trials, rows = list(experiment.trials), table.trials
        if not any(row.name or row.readings for row in rows):
            if len(rows) != len(trials):
                counts = f"{counted(len(rows), 'value')} for {counted(len(trials), 'recording')}"
                raise ValueError(f"the table has {counts}; give it a column headed 'file', with their names")
            rows = tuple(replace(row, name=trial.name) for row, trial in zip(rows, trials, strict=True))
        files = [(i, _path(trial.name)) for i, trial in enumerate(trials) if PurePosixPath(trial.name).suffix]
        for row in rows:
            places = [i for i, path in files if _is_named(path, _path(row.name))]
            for i in places:
                trials[i] = replace(trials[i], value=row.value, unit=row.unit, use=row.use)
            if not places:
                trials.append(row if row.readings or row.error else replace(row, error="no such file was given"))
        settings = {name: getattr(table, name) for name in _SETTINGS if getattr(table, name)}
        if table.value_error:  # which is in the table's own unit
            settings["unit"] = table.fit().experiment.unit
        experiment = replace(experiment, trials=tuple(trials), **settings)
    return experiment


def _is_repeat(old: Trial, new: Trial) -> bool:
    is_alike = not old.readings or old.readings[0].frequency in [each.frequency for each in new.readings]
    return old.name == new.name and is_alike


def _path(name: str) -> str:
    return "/" + name.replace("\\", "/").removeprefix("./").lower()


def _is_named(path: str, given: str) -> bool:
    """A table may give more or less of the path, and leave out the suffix."""
    return path.endswith(given) or given.endswith(path) or path.rpartition(".")[0].endswith(given)


def _trial(cells: dict[str, str], units: dict[str, str]) -> Trial:
    def number(key: str, wanted: str = "") -> float | None:
        value, unit = read_value(cells[key]) if key in cells else (None, "")
        return value and convert(value, unit or units[key], wanted)

    def error(key: str) -> float:
        low, high = number(f"{key}_low"), number(f"{key}_high")
        return log_error(low, high) if low and high else 0.0

    def text(key: str) -> str:
        return re.sub(f"({_FORMULA})'", "", cells.get(key, ""))

    value, unit = read_value(cells["value"]) if "value" in cells else (None, "")
    trial = Trial(
        text("name"), (), value, unit or spelled(text("unit")) or units["value"], _USES.get(text("use").lower())
    )
    frequency = number("frequency", "Hz") or 1 / (number("period", "s") or math.inf)
    if not frequency:
        return replace(trial, error=text("reason"))
    zeta, amplitude = number("zeta"), number("amplitude")
    backbone = ((amplitude, zeta),) if amplitude and zeta else ()
    return replace(trial, readings=(Reading(frequency, error("frequency"), zeta, error("zeta"), 0.0, backbone),))


def _is_value(cell: str) -> bool:
    return re.fullmatch(r"[-+]?\d{0,30}[.,]?\d{1,30}(?:e[-+]?\d+)?(?: ?[^\d\s.,;_]+)?", cell) is not None


def _rows(source: Path | bytes) -> tuple[Iterator[list[str]], str]:
    """The cells of a small text file, and their separator."""
    from sdofcore.readers.formats.text import decoded  # late, since it loads pandas

    try:
        if (source.stat().st_size if isinstance(source, Path) else len(source)) > _MOST_BYTES:
            return iter(()), ""
        with decoded(io.BytesIO(source.read_bytes() if isinstance(source, Path) else source)) as text:
            content = text.read().lstrip("\ufeff\n ")
    except (OSError, FileError):
        return iter(()), ""
    if (title := _TITLE.match(content)) and not _is_value(content[title.end() :].partition("\n")[0]):
        content = content[title.end() :]
    first = content.partition("\n")[0]
    is_one_column = _is_value(first) or re.fullmatch(r"[^\s,;]+ [(\[][^\s,;]+", first)
    separator = "\t" if is_one_column else next((each for each in "\t;," if each in first), " ")

    def rows() -> Iterator[list[str]]:
        with suppress(csv.Error):  # a cell of over 128 kB, which no table has
            for row in filter(any, csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)):
                yield [cell.strip() for cell in row]

    return rows(), separator
