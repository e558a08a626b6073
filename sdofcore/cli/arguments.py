"""What the commands' parsers share."""

import argparse
import re
from typing import NoReturn

from sdofcore.record import QUANTITIES

# Under which a command will write CSV.
CSV_SUFFIXES = ("", ".csv", ".txt", ".dat")
# Spelled out, since importing them from `modal` would load SciPy before a batch can start its workers.
_KINDS = ("ambient", "decay", "forced")


class UsageError(ValueError):
    """The command was mistyped."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")


def number(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} could be {text.replace(',', '')} or {text.replace(',', '.')}")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a plain number") from None


def add_record_options(parser: argparse.ArgumentParser, *more_kinds: str) -> None:
    parser.add_argument("--rate", type=number, metavar="HZ", help="the sample rate, in place of the file's")
    parser.add_argument(
        "--channel", action="append", metavar="NAME", help="a name, or a number from 1; may be repeated"
    )
    parser.add_argument("--quantity", type=str.lower, choices=QUANTITIES[:3], help="what was measured")
    parser.add_argument("--band", type=number, nargs=2, metavar=("LO", "HI"), help="look between these frequencies")
    parser.add_argument("--force", metavar="CHANNEL", help="the measured force; by default a named one, or a hammer's")
    kinds = _KINDS + more_kinds
    parser.add_argument("--kind", type=str.lower, choices=kinds, help="what the record is; by default the data decide")
