"""Frames that a camera lost without leaving a gap in the times. Each makes one half swing a sample short."""

import numpy as np

from sdofcore.modal import thresholds
from sdofcore.record import Record, amended

# A video's track, with enough half swings to know their usual length, and enough samples in each to miss one.
_MOST_SAMPLES, _FASTEST, _FEWEST_HALVES, _SHORTEST_HALF = 50_000, 300, 12, 5


def with_lost_frames(record: Record) -> Record:
    """With a missing sample for each lost frame, if several half swings are short by whole samples and none is long."""
    if record.samples > _MOST_SAMPLES or record.sample_rate > _FASTEST:
        return record
    columns = record.values.reshape(record.samples, -1)
    reach = np.nanmax(columns, axis=0) - np.nanmin(columns, axis=0)
    row = columns[:, reach.argmax()] / reach.max()
    row -= np.nanmean(row)
    loud = np.flatnonzero(np.abs(row) >= np.nanmax(np.abs(row)) / 6)
    before = np.flatnonzero(row[:-1] * row[1:] < 0)
    before = before[(loud[0] < before) & (before < loud[-1])]
    halves = np.diff(before + row[before] / (row[before] - row[before + 1]))
    if halves.size < _FEWEST_HALVES or halves.min() < _SHORTEST_HALF:
        return record
    # A video that was converted to another rate also repeats frames, and keeps time on the whole.
    steps = np.abs(np.diff(row)).take(before[:, None] + np.arange(-2, 3), mode="clip")
    if np.mean(steps < np.median(steps, axis=1, keepdims=True) / 4) > thresholds.REPEATED:
        return record
    # The upper and the lower halves differ where the swing is off centre, and both change with the amplitude.
    size, side = np.fmax.reduceat(np.abs(row), before)[:-1], (-1.0) ** np.arange(halves.size)
    terms = np.column_stack([size**0, size**2, side, side / size])
    lost = np.zeros(halves.size, int)
    for lift in (0.3, 0.2, 0.0, 0.0):
        # Lost frames only shorten, so the usual length lies above the first fits.
        short = terms @ np.linalg.lstsq(terms, halves + np.maximum(lost, 0))[0] - halves
        lost = np.rint(short + lift).astype(int)
    if lost.min() < 0 or np.count_nonzero(lost) < 2 or np.median(np.abs(short - lost)) > thresholds.WHOLE_FRAME:
        return record
    # The step across a lost frame is twice as long as those beside it, which rounding and noise cannot mimic.
    leap = -np.diff(np.abs(np.diff(row)), 2, prepend=0, append=0)
    places = [before[i] + 1 + np.nanargmax(leap[before[i] : before[i + 1] + 1]) for i in np.flatnonzero(lost)]
    if not np.quantile(leap[np.array(places) - 1], 0.8) > thresholds.LEAP * np.nanquantile(
        np.abs(leap[loud[:-1]]), 0.75
    ):
        return record
    note = f"Some half swings are short by whole samples, so {lost.sum()} frames were taken as lost."
    return amended(record, note, np.insert(record.values, np.repeat(places, lost[lost > 0]), np.nan, axis=0))
