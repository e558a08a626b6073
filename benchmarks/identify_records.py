"""`sdof fit --json` on the scored set of real recordings, in the folder that SDOF_RECORDS names."""

import argparse
import contextlib
import csv
import io
import json
import os
import time
from pathlib import Path

from common import Report

from sdofcore import cli


def scored_set(folder):
    with (folder / "index.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fit(folder, row):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = cli.main(["fit", str(folder / row["file"]), *row["options"].split(), "--json"])
    return {"kind": "an error", "modes": []} if status else json.loads(output.getvalue())


def in_range(row, peak):
    return float(row["frequency_low"]) <= peak["frequency"] <= float(row["frequency_high"])


def faults(row, result):
    """What keeps a result from being right; nothing if it is."""
    modes, found = result["modes"], []
    inside = [mode for mode in modes if in_range(row, mode)]
    # Where the damping is only bounded, a tone counts as the mode.
    bounded = float(row["zeta_low"]) == 0 and int(row["in_range"]) > 0
    tones = [tone for tone in result.get("tones", ()) if in_range(row, tone) and bounded and not inside]
    if row["kind"] not in ("", result["kind"]):
        found.append(f"is {result['kind']}")
    if len(inside) + len(tones) != int(row["in_range"]):
        found.append(f"{len(inside)} in range")
    low, high = 0.85 * float(row["zeta_low"]), 1.15 * float(row["zeta_high"])
    found += [f"ζ {mode['zeta']:.3g}" for mode in inside if not low <= mode["zeta"] <= high]
    for frequency in map(float, row["also"].split()):
        if not any(abs(mode["frequency"] / frequency - 1) <= 0.01 for mode in modes):
            found.append(f"misses {frequency:g} Hz")
    return found + ["too many"] * (len(modes) > int(row["most_modes"]))


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    folder, report, right = Path(os.environ["SDOF_RECORDS"]), Report(), 0
    rows = scored_set(folder)
    for row in rows:
        began = time.process_time()
        result = fit(folder, row)
        seconds, found = time.process_time() - began, faults(row, result)
        right += not found
        text = f"{len(result['modes'])} modes, {seconds:.2f} s of CPU: {', '.join(found) or 'right'}"
        report.figure(row["file"], text, seconds <= 3)
    report.figure("right", f"{right} of {len(rows)}", right >= 0.89 * len(rows))
    report.finish()


if __name__ == "__main__":
    main()
