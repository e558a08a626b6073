"""`sdof series`: one law from many recordings."""

import argparse
import json
import sys
from concurrent.futures import Future, as_completed
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import numpy as np

from sdofcore._numerics.checks import positive, whole
from sdofcore._numerics.processes import WorkerDiedError
from sdofcore.batch.inputs import find_files
from sdofcore.batch.local import LocalPool
from sdofcore.batch.rows import spelled
from sdofcore.batch.settings import Settings
from sdofcore.cli.arguments import UsageError, add_record_options, number
from sdofcore.cli.pages import check_page, write_page
from sdofcore.cli.roster import check_new_table
from sdofcore.cli.terminal import progress_bar, show, tell
from sdofcore.formatting import Table
from sdofcore.series import LAWS, MEASURES, Experiment, SeriesFit, Trial, measure, recordings_in
from sdofcore.series.table import gathered, read_table, write_table
from sdofcore.series.values import convert, read_value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="recordings, folders, zips, or an experiment's table")
    add("--law", type=str.lower, choices=list(LAWS), help="by default the unit and the trend decide")
    add("--of", type=str.lower, choices=list(MEASURES), help="what a line, square, power or constant is fitted to")
    add("--values", type=Path, metavar="TABLE", help="each file's value, by its name or in the files' order")
    add("--unit", help="of values that have none, such as cm")
    add("--value-error", metavar="ERROR", help="the standard error of each value, such as 2mm")
    add("--thickness", metavar="LENGTH", help="a cantilever's, such as 0.8mm; with --density it gives E")
    add("--density", type=number, metavar="KG/M3", help="a cantilever's")
    add("--near", type=number, metavar="HZ", help="follow the mode nearest to this at the smallest value")
    add("--json", action="store_true", help="print one JSON object in place of the table")
    add("--out", type=Path, metavar="OUT.csv", help="also write the table, which opens again as this experiment")
    add("--report", type=Path, metavar="OUT.html", help="also write a page with the plot")
    add("--workers", type=int, metavar="N", help="how many files to fit at once (default: one a core)")
    add_record_options(parser)


def run(options: argparse.Namespace) -> int:
    # Whatever can be refused is refused before the fitting.
    if options.out:
        check_new_table(options.out)
    if options.report:
        check_page(options)
    if (options.thickness is None) != (options.density is None):
        raise UsageError("E needs both --thickness and --density")
    _with_options(Experiment(), options)
    values = options.values and read_table(options.values, values_only=True)
    if options.values and not values:
        raise ValueError(f"cannot read any values in {str(options.values)!r}; give a CSV file with a column of them")

    sources = _sources(find_files(options.paths, [options.values] if values else [], tell))
    Experiment(tuple(map(Trial, sources)))  # which refuses too many
    with closing(LocalPool(None if options.workers is None else whole("workers", options.workers))) as pool:
        results = _measure(sources, options, pool) + ([values] if values else [])
        # A worker has SciPy loaded already.
        fit = pool.submit(partial(_fit, results, options)).result()

    if options.out:
        with options.out.open("x", encoding="utf-8", errors="replace", newline="") as file:
            file.write(write_table(fit))
    if fit.problem:
        show(str(_points(fit)), sys.stderr)
        lacks_values = any(point.value is None for point in fit.points)
        raise ValueError(fit.problem + (" (--values TABLE)" if lacks_values else " (--unit)" * ("unit" in fit.problem)))
    if options.report:
        write_page(options, fit, fit.law.title)
    show(json.dumps(fit.to_dict(), indent=2, allow_nan=False) if options.json else f"{_points(fit)}\n{fit}", sys.stdout)
    return 0


def _sources(files: list[Path]) -> dict[str, tuple[Path, str]]:
    """Each recording's file, and its member if that is a zip of several, by its name."""
    return {
        f"{spelled(path.as_posix())}/{member}".removesuffix("/"): (path, member)
        for path in {path.resolve(): path for path in files}.values()
        for member in recordings_in(path, path.name) or [""]
    }


def _measure(
    sources: dict[str, tuple[Path, str]], options: argparse.Namespace, pool: LocalPool
) -> list[Trial | Experiment]:
    settings = Settings(**{field.name: getattr(options, field.name, None) for field in fields(Settings)})
    with progress_bar() as progress:
        futures = [pool.submit(partial(measure, path, name, part, settings)) for name, (path, part) in sources.items()]
        for done, _ in enumerate(as_completed(futures), 1):
            progress(done / len(futures))
    return list(map(_result, sources, futures))


def _result(name: str, future: Future) -> Trial | Experiment:
    try:
        return future.result()
    except WorkerDiedError:
        return Trial(name, error="its worker died, perhaps for lack of memory; try fewer --workers")


def _fit(results: list[Trial | Experiment], options: argparse.Namespace) -> SeriesFit:
    return _followed_near(_with_options(gathered(Experiment(), results), options), options.near).fit()


def _with_options(experiment: Experiment, options: argparse.Namespace) -> Experiment:
    given = {name: getattr(options, name) for name in ("law", "of", "unit", "density") if getattr(options, name)}
    if options.law and LAWS[options.law].quantity:
        given.setdefault("of", "")  # and not a table's own, which may not suit this law
    experiment = replace(experiment, **given)
    if options.thickness:
        size, unit = read_value(options.thickness)
        if not unit:
            raise UsageError(f"--thickness needs its unit, as in {size:g}mm")
        experiment = replace(experiment, thickness=convert(size, unit, "m"))
    if options.value_error:
        size, unit = read_value(options.value_error)
        wanted = experiment.fit().experiment.unit
        if unit and experiment.trials and not wanted:
            raise ValueError(f"--value-error is in {unit}, but the values have no unit; give it with --unit")
        experiment = replace(experiment, value_error=convert(size, unit, wanted))
    return experiment


def _followed_near(experiment: Experiment, frequency: float | None) -> Experiment:
    points = experiment.fit().points if frequency is not None else ()
    if used := [(point.value or 0.0, i) for i, point in enumerate(points) if point.used]:
        trials, (_, i) = list(experiment.trials), min(used)
        distances = [abs(np.log(each.frequency / positive("--near", frequency))) for each in trials[i].readings]
        trials[i] = replace(trials[i], chosen=int(np.argmin(distances)))
        return replace(experiment, trials=tuple(trials))
    return experiment


def _points(fit: SeriesFit) -> Table:
    rows = [
        (p.name, "" if p.value is None else f"{p.value:g}", p.text("frequency"), p.text("zeta"), p.reason)
        for p in fit.points
    ]
    return Table("Points", [("name", fit.value_label, "frequency (Hz)", "zeta", ""), *rows])
