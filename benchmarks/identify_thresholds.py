"""How many real recordings `identify` loses when its thresholds move by 20%, in the folder that SDOF_RECORDS names.

They move a group at a time, since one at a time takes hours. A group that costs over two records is worth splitting.
"""

import argparse
import os
import time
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=8)
    parser.add_argument("--slowest", type=float, default=10.0, help="leave out records that take more seconds")
    parser.add_argument("names", nargs="*", help="the thresholds to move; by default all")
    options, folder, report, right = parser.parse_args(), Path(os.environ["SDOF_RECORDS"]), Report(), []
    for row in scored_set(folder):
        record, began = read(folder, row), time.process_time()
        if not faults(row, identify(record).to_dict()) and time.process_time() - began < options.slowest:
            right.append((row, record))
    names = options.names or [name for name, value in vars(thresholds).items() if isinstance(value, int | float)]
    print(f"{len(names)} thresholds, {len(right)} records")
    for group in filter(None, (names[i :: options.groups] for i in range(options.groups))):
        for factor in (0.8, 1.2):
            with mock.patch.multiple(thresholds, **{name: moved(getattr(thresholds, name), factor) for name in group}):
                lost = [row["file"] for row, record in right if faults(row, identify(record).to_dict())]
            report.figure(f"{group[0]} and {len(group) - 1} more, times {factor}", " ".join(lost), len(lost) <= 2)
    report.finish()


if __name__ == "__main__":
    main()
