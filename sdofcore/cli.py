"""The `sdof` command."""

import argparse
import json
import math
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn, TextIO

import numpy as np

from sdofcore.checks import positive
from sdofcore.cli_models import OPTIONS, SUPPORTS, fit_file, misuse
from sdofcore.modal.identify import Identification, identify
from sdofcore.oscillator import Oscillator
from sdofcore.readers.contents import MissingRateError
from sdofcore.readers.limits import MAX_FILE_SAMPLES
from sdofcore.readers.read import read_record
from sdofcore.record import QUANTITIES, Record
from sdofcore.simulation import simulate

Renderer = Callable[[Identification, str], str]

_SIMULATED_UNITS = {"displacement": "mm", "velocity": "mm/s"}
# By default a simulated record has this many samples a cycle, and lasts this many times 1 / (zeta omega_n).
_SAMPLES_PER_CYCLE = 20
_DECAY_TIMES = 400


class _UsageError(ValueError):
    """The command was mistyped."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _UsageError(f"{message}; see '{self.prog} --help'")


def main(argv: Sequence[str] | None = None, *, render_report: Renderer | None = None) -> int:
    """Run the command and return its status. `render_report` makes the page that `--report` writes."""
    try:
        options = _parser().parse_args(argv, argparse.Namespace(render_report=render_report))
        _show(options.run(options), sys.stdout)
    except MissingRateError as error:
        return _fail(f"{error} (--rate HZ)")
    except ValueError as error:
        return _fail(str(error), 2 if isinstance(error, _UsageError) else 1)
    except MemoryError:
        return _fail("there is not enough memory; use a shorter record or one --channel")
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"cannot write {error.filename or 'the output'!r}: {error.strerror}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="sdof", description="Natural frequencies and damping from a record of vibration.")
    commands = parser.add_subparsers(dest="command", required=True)

    fit = commands.add_parser("fit", help="find the modes in a file", description="Find the modes in a file.")
    fit.set_defaults(run=_fit)
    fit.add_argument("file", type=Path, metavar="FILE", help="CSV or text, zip, Excel, MAT, NumPy, WAV, TDMS, LVM, UFF")
    fit.add_argument("--rate", type=_number, metavar="HZ", help="the sample rate, in place of the file's")
    fit.add_argument("--channel", action="append", metavar="NAME", help="a name, or a number from 1; may be repeated")
    fit.add_argument("--quantity", type=str.lower, choices=QUANTITIES[:3], help="what was measured")
    fit.add_argument("--band", type=_number, nargs=2, metavar=("LO", "HI"), help="look between these frequencies")
    fit.add_argument(
        "--window", type=_number, nargs=2, metavar=("T0", "T1"), help="use the samples between these times"
    )
    fit.add_argument("--json", action="store_true", help="print one JSON object in place of the table")
    fit.add_argument("--report", type=Path, metavar="OUT.html", help="also write a page with the plots")
    model = fit.add_argument_group("fitting a model")
    model.add_argument("--method", type=str.lower, choices=list(OPTIONS), default="identify", help="default: identify")
    model.add_argument("--force", metavar="CHANNEL", help="the measured force, for ode, neural-field and hybrid")
    model.add_argument("--positions", type=_number, nargs="+", metavar="X", help="each channel's place along a beam")
    model.add_argument("--length", type=_number, help="the beam's length, in the unit of the positions")
    model.add_argument("--supports", type=str.lower, choices=SUPPORTS, help="default: cantilever, held at position 0")
    model.add_argument("--seed", type=int, help="for a network's first weights and the flow's draws (default: 0)")

    make = commands.add_parser("simulate", help="write a record to try", description="Write a record of one mode.")
    make.set_defaults(run=_simulate)
    make.add_argument("out", type=Path, metavar="OUT.csv", help="the file to write")
    make.add_argument("--frequency", type=_number, default=5.0, metavar="HZ", help="default: %(default)s")
    make.add_argument("--zeta", type=_number, default=0.02, help="the damping ratio (default: %(default)s)")
    make.add_argument("--duration", type=_number, metavar="SECONDS", help="default: enough for zeta to about 5%%")
    make.add_argument("--rate", type=_number, metavar="HZ", help=f"default: {_SAMPLES_PER_CYCLE} samples a cycle")
    make.add_argument("--noise", type=_number, default=0.05, help="its share of the variance (default: %(default)s)")
    make.add_argument("--quantity", type=str.lower, choices=list(_SIMULATED_UNITS), default="displacement")
    make.add_argument("--seed", type=int, help="the same seed gives the same record")
    make.add_argument("--overwrite", action="store_true", help="replace OUT.csv if it exists")
    return parser


def _number(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} could be {text.replace(',', '')} or {text.replace(',', '.')}")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a plain number") from None


def _fit(options: argparse.Namespace) -> str:
    if complaint := misuse(options):
        raise _UsageError(complaint)
    if options.method != "identify":
        text, summary = fit_file(options)
        return json.dumps(summary, indent=2, allow_nan=False) if options.json else text
    if options.report:
        _check_report(options.report, options.file, options.render_report)
    record = read_record(options.file, sample_rate=options.rate, channel=options.channel, quantity=options.quantity)
    band, window = (pair and tuple(pair) for pair in (options.band, options.window))
    result = identify(record, band=band, window=window)
    if options.report:
        page = options.render_report(result, options.file.name)
        options.report.write_text(page, encoding="utf-8", errors="replace")
    return json.dumps(result.to_dict(), indent=2, allow_nan=False) if options.json else str(result)


def _check_report(report: Path, source: Path, render_report: Renderer | None) -> None:
    """Refuse before the fit, which may take a while."""
    if render_report is None:
        raise ValueError("--report needs a renderer; run the sdof command, or pass render_report")
    if report.exists() and source.exists() and report.samefile(source):
        raise ValueError(f"--report {str(report)!r} is the record itself; choose another name")
    if report.is_file() and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--report {str(report)!r} exists and is no web page; choose a name that ends in .html")
    if not report.parent.is_dir():
        raise ValueError(f"there is no folder {str(report.parent)!r} for the report; create it first")


def _simulate(options: argparse.Namespace) -> str:
    out: Path = options.out
    if out.suffix.lower() not in ("", ".csv", ".txt", ".dat"):
        raise ValueError(f"the record is written as CSV, not {out.suffix}; choose a name that ends in .csv")
    if out.exists() and not options.overwrite:
        raise ValueError(f"{str(out)!r} exists; choose another name, or add --overwrite")
    if options.seed is not None and options.seed < 0:
        raise ValueError(f"seed={options.seed} is out of range; give a whole number from 0")
    frequency = positive("frequency", options.frequency)
    system = Oscillator(2 * math.pi * frequency, options.zeta)
    rate = positive("rate", _SAMPLES_PER_CYCLE * frequency if options.rate is None else options.rate)
    duration = _DECAY_TIMES / (system.zeta * system.omega_n) if options.duration is None else options.duration
    if rate <= 2 * frequency:
        raise ValueError(f"rate={rate:g} Hz cannot show {frequency:g} Hz; give a rate above {2 * frequency:g}")
    if duration * rate > MAX_FILE_SAMPLES / 2:
        raise ValueError(f"{duration * rate:.3g} samples are too many for a CSV file; give a shorter --duration")

    record = simulate(
        system, duration=duration, sample_rate=rate, noise=options.noise, quantity=options.quantity, rng=options.seed
    )
    truth = f"one mode at {frequency:g} Hz with zeta {system.zeta:g}"
    _write_csv(out, record, f"Simulated: {truth}")
    return f"Wrote {record.samples:,} samples at {rate:g} Hz to {out}: {truth}."


def _write_csv(path: Path, record: Record, title: str) -> None:
    name = record.names[0]
    header = f"# {title}\ntime (s),{name} ({_SIMULATED_UNITS[name]})"
    np.savetxt(path, np.column_stack([record.times, record.values]), "%.14g,%.8g", header=header, comments="")


def _fail(message: str, status: int = 1) -> int:
    _show(f"sdof: {' '.join(message.splitlines())}", sys.stderr)
    return status


def _show(text: str, stream: TextIO) -> None:
    """Print text that may quote a file, with nothing that a terminal would obey or could not encode."""
    plain = "".join(" " if letter != "\n" and unicodedata.category(letter)[0] == "C" else letter for letter in text)
    encoding = stream.encoding or "utf-8"
    spelled = {"ζ": "zeta", "ω": "omega", "±": "+/-", "–": "-", "−": "-", "²": "2", "µ": "u", "μ": "u", "×": "x"}
    lacking = {ord(letter): word for letter, word in spelled.items() if not letter.encode(encoding, "ignore")}
    print(plain.translate(lacking).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
