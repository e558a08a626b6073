"""`sdof fit`: the modes in one file."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import sdofcore
from sdofcore._numerics.progress import Progress, stage
from sdofcore.cli.arguments import UsageError, add_record_options, number
from sdofcore.cli.methods import OPTIONS, SUPPORTS, fit_file, misuse, read_file
from sdofcore.cli.pages import check_page, write_page
from sdofcore.cli.terminal import progress_bar, show
from sdofcore.curves.fit import fit_response
from sdofcore.curves.read import holds_response, read_response
from sdofcore.modal.identify import identify
from sdofcore.record import UnevenRecord
from sdofcore.video.container import NoOscillationError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a table, a sound, a video, or an instrument's own file"
    )
    add_record_options(parser, "curve")
    parser.add_argument(
        "--window", type=number, nargs=2, metavar=("T0", "T1"), help="use the samples between these times"
    )
    parser.add_argument(
        "--point", type=number, nargs="+", metavar="N", help="follow a video's object at X Y in pixels, or at X Y TIME"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the table")
    parser.add_argument("--report", type=Path, metavar="OUT.html", help="also write a page with the plots")
    model = parser.add_argument_group("fitting a model")
    model.add_argument("--method", type=str.lower, choices=list(OPTIONS), default="identify", help="default: identify")
    model.add_argument("--positions", type=number, nargs="+", metavar="X", help="each channel's place along a beam")
    model.add_argument("--length", type=number, help="the beam's length, in the unit of the positions")
    model.add_argument("--supports", type=str.lower, choices=SUPPORTS, help="default: cantilever, held at position 0")
    model.add_argument("--seed", type=int, help="for a network's first weights and the flow's draws (default: 0)")


def run(options: argparse.Namespace) -> int:
    if complaint := misuse(options):
        raise UsageError(complaint)
    with progress_bar() as progress:
        fit = fit_file if options.method != "identify" else _modes
        try:
            text, summary = fit(options, progress)
        except NoOscillationError as error:
            raise ValueError(f"{error} (--point X Y)") from None
    show(json.dumps(summary, indent=2, allow_nan=False) if options.json else text, sys.stdout)
    return 0


def _is_curve(options: argparse.Namespace) -> bool:
    if options.kind or options.rate:
        return options.kind == "curve"
    return holds_response(options.file)


def _modes(options: argparse.Namespace, progress: Progress) -> tuple[str, dict[str, object]]:
    if options.report:
        if options.report.exists() and options.file.exists() and options.report.samefile(options.file):
            raise ValueError(f"--report {str(options.report)!r} is the record itself; choose another name")
        check_page(options)
    steps = stage(progress, 0.0, 0.2), stage(progress, 0.2, 1.0)
    result, track = (_curve(options, *steps), None) if _is_curve(options) else _identify(options, *steps)
    if options.report:
        write_page(options, result, options.file.name, **({"track": track} if track else {}))
    return str(result), result.to_dict()


def _curve(options: argparse.Namespace, reading: Progress, fitting: Progress) -> Any:
    for name in ("rate", "window", "point"):
        if getattr(options, name) is not None:
            raise UsageError(f"--{name} does not apply to a curve against frequency; leave it out")
    response = read_response(options.file, channel=options.channel, force=options.force, progress=reading)
    return fit_response(response, band=options.band, quantity=options.quantity, progress=fitting)


def _identify(options: argparse.Namespace, reading: Progress, fitting: Progress) -> tuple[Any, Any]:
    """The result, and the track if the file is a video."""
    record, force, track = read_file(options, reading)
    if isinstance(record, UnevenRecord):
        return sdofcore.fit_kernel_sum(record, band=options.band), None
    return identify(record, band=options.band, force=force, kind=options.kind, progress=fitting), track
