"""`sdof batch`: the modes in many files, as one table."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import fields
from pathlib import Path

from tqdm import tqdm

from sdofcore._numerics.checks import whole
from sdofcore.batch.cluster import cluster_pool
from sdofcore.batch.dispatch import Pool, dispatch
from sdofcore.batch.inputs import find_files
from sdofcore.batch.local import LocalPool
from sdofcore.batch.results import Results, open_results
from sdofcore.batch.rows import spelled
from sdofcore.batch.settings import Settings
from sdofcore.batch.tracks import with_tracks
from sdofcore.cli.arguments import CSV_SUFFIXES, add_record_options, number
from sdofcore.cli.pages import check_page, write_page
from sdofcore.cli.terminal import show, tell
from sdofcore.readers.contents import counted

_LISTED_ERRORS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="files, and folders to search")
    add("--out", type=Path, required=True, metavar="OUT.csv", help="the table; a rerun finishes it")
    add("--every", type=number, metavar="SECONDS", help="cut each record into windows of this length")
    add("--report", type=Path, nargs="?", const=True, metavar="OUT.html", help="also write a page with plots")
    add("--workers", type=int, metavar="N", help="how many files or windows to fit at once (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="fit on this Dask cluster, as in tcp://host:8786")
    add_record_options(parser)


def run(options: argparse.Namespace) -> int:
    out: Path = options.out
    settings = Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)})
    if out.suffix.lower() not in CSV_SUFFIXES or out.is_dir():
        raise ValueError(f"--out {str(out)!r} is no name for a CSV file; choose one that ends in .csv")
    beside = out.with_suffix(".html")
    if options.report is True:
        options.report = beside
    if options.report:
        check_page(options)
    files = find_files(options.paths, [out, options.report or beside], tell)

    try:
        with _interruptible(), _pool(options) as pool, open_results(out, settings, files, tell) as results:
            _fit_the_rest(results, settings, pool)
            if options.report:
                write_page(options, with_tracks(results.rows()), out.name)
            return _sum_up(results, options)
    except KeyboardInterrupt as stop:
        tell(f"interrupted; the same command finishes {str(out)!r}")
        return 128 + (stop.args[0] if stop.args else signal.SIGINT)


def _pool(options: argparse.Namespace) -> AbstractContextManager[Pool]:
    workers = None if options.workers is None else whole("workers", options.workers)
    return closing(LocalPool(workers)) if options.scheduler is None else cluster_pool(options.scheduler, workers)


def _fit_the_rest(results: Results, settings: Settings, pool: Pool) -> None:
    # A window counts as its share of a file.
    total, counter = results.total, "{n:.0f}" if settings.every is None else "{n:.2f}"
    with tqdm(
        total=total,
        initial=total - len(results.pending),
        bar_format="{l_bar}{bar}| " + counter + "/{total} files [{elapsed}<{remaining}]",
        miniters=0,
        mininterval=0.1 if sys.stderr.isatty() else 10,  # a log is spared most updates
        maxinterval=float("inf"),
        smoothing=0.05,
    ) as bar:
        for parts in dispatch(results.pending, settings, pool):
            results.add(parts)
            bar.update(min(sum(1 / part.count for part in parts), total - bar.n))
        bar.update(total - bar.n)
    results.put_in_order()


def _sum_up(results: Results, options: argparse.Namespace) -> int:
    files, noted, modes, steady, errors = set(), set(), 0, 0, 0
    for row in results.rows():
        files.add(row.file)
        modes += row.mode is not None
        steady += row.kind == "steady"
        errors += bool(row.error)
        if row.notes:
            noted.add(row.file)
        if row.error and errors <= _LISTED_ERRORS:
            when = f" from {row.window_start:g}" if options.every and row.window_start is not None else ""
            tell(f"{spelled(row.file)}{when}: {row.error}")
    found = counted(modes, "mode") + (f", {counted(steady, 'steady oscillation')}" if steady else "")
    contents = f"{found} and {counted(errors, 'error')} from {counted(len(files), 'file')}"
    earlier = results.total - len(results.pending)
    summary = f"{options.out} holds {contents}" + (f", {earlier:,} of them done earlier." if earlier else ".")
    if noted:
        summary += f" Its notes say what was assumed or repaired in {counted(len(noted), 'file')}."
    show(summary + (f" The plots are in {options.report}." if options.report else ""), sys.stdout)
    return int(errors > 0)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Stop in good order on Ctrl-C or a request to terminate, even if started in the background."""

    def interrupt(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    before = {stop: signal.signal(stop, interrupt) for stop in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
