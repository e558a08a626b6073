"""`sdof fit`: the modes in one file."""

import argparse
import json
import sys
from pathlib import Path

from sdofcore.cli.arguments import UsageError, add_record_options, number
from sdofcore.cli.methods import OPTIONS, SUPPORTS, fit_file, misuse
from sdofcore.cli.pages import check_page, write_page
from sdofcore.cli.terminal import show
from sdofcore.modal.identify import identify
from sdofcore.readers.read import read_record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="CSV or text, zip, Excel, MAT, NumPy, WAV, TDMS, LVM, UFF"
    )
    add_record_options(parser)
    parser.add_argument(
        "--window", type=number, nargs=2, metavar=("T0", "T1"), help="use the samples between these times"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object in place of the table")
    parser.add_argument("--report", type=Path, metavar="OUT.html", help="also write a page with the plots")
    model = parser.add_argument_group("fitting a model")
    model.add_argument("--method", type=str.lower, choices=list(OPTIONS), default="identify", help="default: identify")
    model.add_argument("--force", metavar="CHANNEL", help="the measured force, for ode, neural-field and hybrid")
    model.add_argument("--positions", type=number, nargs="+", metavar="X", help="each channel's place along a beam")
    model.add_argument("--length", type=number, help="the beam's length, in the unit of the positions")
    model.add_argument("--supports", type=str.lower, choices=SUPPORTS, help="default: cantilever, held at position 0")
    model.add_argument("--seed", type=int, help="for a network's first weights and the flow's draws (default: 0)")


def run(options: argparse.Namespace) -> int:
    if complaint := misuse(options):
        raise UsageError(complaint)
    text, summary = _identify(options) if options.method == "identify" else fit_file(options)
    show(json.dumps(summary, indent=2, allow_nan=False) if options.json else text, sys.stdout)
    return 0


def _identify(options: argparse.Namespace) -> tuple[str, dict[str, object]]:
    if options.report:
        if options.report.exists() and options.file.exists() and options.report.samefile(options.file):
            raise ValueError(f"--report {str(options.report)!r} is the record itself; choose another name")
        check_page(options)
    record = read_record(options.file, sample_rate=options.rate, channel=options.channel, quantity=options.quantity)
    band, window = (pair and tuple(pair) for pair in (options.band, options.window))
    result = identify(record, band=band, window=window)
    if options.report:
        write_page(options, result, options.file.name)
    return str(result), result.to_dict()
