"""How many real recordings `identify` loses when its thresholds move by 20%, in the folder that SDOF_RECORDS names.

Each alone on every record would take hours, so they move in groups, and then alone on the records that a group lost.
"""

import argparse
import os
from pathlib import Path
from unittest import mock

from common import Report
from identify_records import faults, scored_set
from identify_stability import read

from sdofcore import identify
from sdofcore.modal import thresholds


def moved(value, factor):
    """A share near 1 moves by a fifth of what it lacks, and a count stays whole."""
    if isinstance(value, int):
        return round(value * factor)
    return 1 - (1 - value) / factor if 0.8 <= value < 1 else value * factor


def lost(records, names, factor):
    with mock.patch.multiple(thresholds, **{name: moved(getattr(thresholds, name), factor) for name in names}):
        return [(row, record) for row, record in records if faults(row, identify(record).to_dict())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=8)
    parser.add_argument("names", nargs="*", help="the thresholds to move; by default all")
    options, folder, report = parser.parse_args(), Path(os.environ["SDOF_RECORDS"]), Report()
    records = [(row, read(folder, row)) for row in scored_set(folder)]
    right = [(row, record) for row, record in records if not faults(row, identify(record).to_dict())]
    names = options.names or [name for name, value in vars(thresholds).items() if isinstance(value, int | float)]
    print(f"{len(names)} thresholds, {len(right)} records")
    for group in filter(None, (names[i :: options.groups] for i in range(options.groups))):
        for factor in (0.8, 1.2):
            together = lost(right, group, factor)
            alone = {name: [row["file"] for row, _ in lost(together, [name], factor)] for name in group}
            text = "; ".join(f"{name}: {' '.join(files)}" for name, files in alone.items() if files)
            passes = max(map(len, alone.values())) <= 2
            report.figure(
                f"{group[0]} and {len(group) - 1} more, times {factor}", f"{len(together)} lost. {text}", passes
            )
    report.finish()


if __name__ == "__main__":
    main()
