"""Whether `identify` gives the same answer twice, on the real recordings in the folder that SDOF_RECORDS names."""

import argparse
import os
from pathlib import Path

import numpy as np
from common import Report
from identify_records import scored_set

from sdofcore import identify, read_record


def read(folder, row):
    options = row["options"].split()
    rate = float(options[options.index("--rate") + 1]) if "--rate" in options else None
    record = read_record(folder / row["file"], sample_rate=rate)
    return record.window(*map(float, options[options.index("--window") + 1 :][:2])) if "--window" in options else record


def cut(record, first, last):
    step = 1 / record.sample_rate
    return record.window(record.start + (first - 0.25) * step, record.start + (record.samples - last - 0.5) * step)


def changes(record):
    yield "1 sample off the end", cut(record, 0, 1)
    for share in (0.01, 0.05):
        yield f"{share:.0%} off the end", cut(record, 0, round(share * record.samples))
    yield "3 samples off the start", cut(record, 3, 0)
    if record.channels > 1:
        yield "channels reversed", record.channel(*reversed(range(record.channels)))


def intervals(found):
    """Of the headline's frequency and damping. A steady oscillation's damping is only bounded."""
    if tone := found.steady:
        return [tone.interval(), (0, tone.zeta_bound)]
    return [found.strongest.interval(name) for name in ("frequency", "zeta")] if found.modes else []


def agree(found, again):
    first, second = intervals(found), intervals(again)
    return len(first) == len(second) and all(a[0] <= b[1] and b[0] <= a[1] for a, b in zip(first, second, strict=True))


def on_the_backbone(found):
    """Whether the middle of a long ring-down agrees with the whole one's backbone; None for any other record."""
    mode = found.strongest
    if len(found.decays) != 1 or not (mode and mode.backbone):
        return None
    (start, stop), whole = found.decays[0], mode.backbone
    length = min(stop - start, 2.5 * mode.decay_time)
    if length * mode.frequency < 20:
        return None
    modes = identify(found.record, window=(start + 0.2 * length, start + 0.7 * length)).modes
    part = min(modes, key=lambda each: abs(each.frequency - mode.frequency), default=None)
    if not (part and part.backbone):
        return False
    middle = np.median(part.backbone.amplitude)
    return all(
        abs(np.interp(middle, whole.amplitude, getattr(whole, name)) - getattr(part, name))
        <= (np.ptp(mode.interval(name)) + np.ptp(part.interval(name))) / 2
        for name in ("frequency", "zeta")
    )


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    folder, report, kept, windows = Path(os.environ["SDOF_RECORDS"]), Report(), [], []
    for row in scored_set(folder):
        found = identify(record := read(folder, row))
        same = {name: agree(found, identify(changed)) for name, changed in changes(record)}
        kept += same.values()
        if (window := on_the_backbone(found)) is not None:
            same["a window"] = window
            windows.append(window)
        if not all(same.values()):
            print(f"{row['file']} moves with {', '.join(name for name in same if not same[name])}", flush=True)
    report.figure("changes that keep the strongest mode", f"{sum(kept)} of {len(kept)}", np.mean(kept) >= 0.97)
    report.figure("windows on the backbone", f"{sum(windows)} of {len(windows)}", all(windows))
    report.finish()


if __name__ == "__main__":
    main()
