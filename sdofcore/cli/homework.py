"""`sdof homework`: a different record for each name, and a key that is kept apart from them."""

import argparse
import math
import re
import sys
import unicodedata
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from sdofcore._numerics.checks import noise_ratio, pair, positive
from sdofcore.cli.arguments import number
from sdofcore.cli.roster import (
    ADDRESS,
    ASKED,
    KEY_COLUMNS,
    Roster,
    as_text,
    check_new_table,
    identity,
    read_roster,
    write_table,
)
from sdofcore.cli.terminal import show, tell
from sdofcore.gp.fit import fit_kernel
from sdofcore.oscillator import Oscillator
from sdofcore.simulation import simulate

_MOST_NAMES = 5000
_SAMPLES = (100, 1_000_000)
# By default the fastest system has this many samples a cycle, and the slowest to decay this many decay times.
_SAMPLES_PER_CYCLE = 10
_DECAY_TIMES = 100
_TOTAL = re.compile(
    r"(?i)(?:(?:grand |class )?(?:total[es]?|summe|gesamt|count|average|mean|moyenne)[\W\d]*|\d+ )"
    r"(?:students[\W\d]*)?"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", type=Path, metavar="NAMES", help="one name a line, or a table with a header")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new folder for the records")
    parser.add_argument("--key", type=Path, metavar="KEY.csv", help="default: FOLDER-key.csv, beside the folder")
    ends: dict[str, Any] = {"type": number, "nargs": 2, "metavar": ("LO", "HI")}
    parser.add_argument("--frequency", default=(4.0, 10.0), help="in Hz (default: 4 to 10)", **ends)
    parser.add_argument("--zeta", default=(0.02, 0.1), help="default: 0.02 to 0.1", **ends)
    parser.add_argument("--duration", type=number, metavar="SECONDS", help="default: enough for zeta to 10%% or better")
    parser.add_argument("--rate", type=number, metavar="HZ", help=f"default: {_SAMPLES_PER_CYCLE} times the highest Hz")
    parser.add_argument("--noise", type=number, default=0.05, help="its share of the variance (default: %(default)s)")
    parser.add_argument("--seed", type=int, help="gives the same homework again, to anyone who knows it")


def run(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    key: Path = options.key or Path(f"{folder}-key.csv")
    _check_places(folder, key)
    ranges = np.array([[positive(name, end) for end in pair(name, vars(options)[name])] for name in ASKED])
    duration, rate = _sampling(options, ranges)
    if options.seed is not None and options.seed < 0:
        raise ValueError(f"seed={options.seed} is out of range; give a whole number from 0")
    names = _read_names(options.names)

    rows: list[list[object]] = [["name", "file", *KEY_COLUMNS]]
    # Records without their key could not be marked, so a run that fails takes back what it wrote.
    with ExitStack() as undo:
        folder.mkdir()
        undo.callback(folder.rmdir)
        for index, draws in enumerate(np.random.default_rng(options.seed).spawn(len(names))):
            frequency, zeta = np.exp(draws.uniform(*np.log(ranges).T)).tolist()
            system = Oscillator(math.tau * frequency, zeta)
            record = simulate(system, duration=duration, sample_rate=rate, noise=options.noise, rng=draws)
            path = folder / f"{index + 1:0{len(str(len(names)))}}-{_file_stem(names[index])}.csv"
            with path.open("x", encoding="utf-8") as file:
                undo.callback(path.unlink)
                file.write("time (s),displacement (mm)\n")
                file.writelines(map("{:.12g},{:.7g}\n".format, record.times.tolist(), record.values.tolist()))
            fit = fit_kernel(record)
            numbers = [frequency, fit.frequency, *fit.interval("frequency"), zeta, fit.zeta, *fit.interval("zeta")]
            rows.append([as_text(names[index]), f"./{path.name}", *(f"{value:.8g}" for value in numbers)])
        write_table(key, rows)
        undo.pop_all()
    count = f"{len(names):,} record{'s' * (len(names) > 1)}"
    show(f"Wrote {count} of {duration:g} s at {rate:g} Hz to {folder}. Keep {key} to yourself.", sys.stdout)
    return 0


def _check_places(folder: Path, key: Path) -> None:
    if folder.exists():
        raise ValueError(f"{str(folder)!r} exists, and nothing is overwritten; name a new folder")
    if key.resolve().is_relative_to(folder.resolve()):
        raise ValueError("the key would be handed out with the records; give a --key outside their folder")
    check_new_table(key)


def _sampling(options: argparse.Namespace, ranges: np.ndarray) -> tuple[float, float]:
    """One duration and rate for all, so that neither says anything of a record's own system."""
    (slowest, fastest), (lightest, _) = ranges.tolist()
    noise_ratio(options.noise)
    rate = positive("rate", _SAMPLES_PER_CYCLE * fastest if options.rate is None else options.rate)
    if rate <= 2 * fastest:
        raise ValueError(f"rate={rate:g} Hz cannot show {fastest:g} Hz; give a rate above {2 * fastest:g}")
    ample = float(f"{_DECAY_TIMES / (math.tau * slowest * lightest):.2g}")
    duration = positive("duration", ample if options.duration is None else options.duration)
    if not _SAMPLES[0] <= duration * rate <= _SAMPLES[1]:
        raise ValueError(
            f"{duration:g} s at {rate:g} Hz is {duration * rate:,.0f} samples; "
            f"give a --duration that makes {_SAMPLES[0]} to {_SAMPLES[1]:,}"
        )
    return duration, rate


def _read_names(path: Path) -> list[str]:
    roster = read_roster(path, may_be_list=True)
    while roster.rows and _TOTAL.fullmatch(_label(roster, line := next(reversed(roster.rows)))):
        tell(f"left out line {line} of {str(path)!r}, {_label(roster, line)!r}, as a total")
        del roster.rows[line]
    if not 0 < len(roster.rows) <= _MOST_NAMES:
        raise ValueError(f"{str(path)!r} has {len(roster.rows):,} names; give from 1 to {_MOST_NAMES:,}")
    lines: dict[str, int] = {}
    for line in roster.rows:
        if not (name := roster.name(line)):
            raise ValueError(f"line {line} of {str(path)!r} has no name; give it one, or delete it")
        if (first := lines.setdefault(identity(name), line)) != line:
            raise ValueError(f"lines {first} and {line} of {str(path)!r} both name {name!r}; tell them apart")
    return [roster.name(line) for line in roster.rows]


def _label(roster: Roster, line: int) -> str:
    return roster.name(line) or next(filter(None, roster.rows[line]))


def _file_stem(name: str) -> str:
    """Its letters, accents and digits. The number before it keeps files apart, and from the names Windows reserves."""
    name = ADDRESS.sub("", name)  # the files are handed out
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", name))
    return re.sub(" +", "_", kept[:50].strip()) or "record"
