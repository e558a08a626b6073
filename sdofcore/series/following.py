"""Following one mode through a series, and comparing its damping at one amplitude."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sdofcore.series.regression import median_line
from sdofcore.series.trials import Reading, Trial

# A path pays for each step that strays from the trend, in log frequency and up to a limit, and for each dB of weakness.
_LARGEST_STEP = 0.7
_COST_OF_A_DECIBEL = 0.01


def follow(trials: Sequence[Trial], values: Sequence[float], power: float | None) -> list[int]:
    """The place of the followed reading in each trial: the smoothest strong path, by Viterbi's algorithm.

    The frequency is expected to go as this `power` of the value. With none, the trends of the strongest and of the
    lowest readings are tried, and no trend at all.
    """
    if all(len(trial.readings) == 1 for trial in trials):
        return [0] * len(trials)
    order = np.argsort(values, kind="stable")
    along = np.log(values)[order] if min(values) > 0 else np.array(values)[order]
    heights = [np.log([reading.frequency for reading in trials[i].readings]) for i in order]
    # Once a mode has been chosen, the others' strength only breaks ties.
    price = _COST_OF_A_DECIBEL / (1 if all(trial.chosen is None for trial in trials) else 100)
    costs = [
        np.array(
            [-price * each.strength + 1e6 * (trial.chosen not in (None, j)) for j, each in enumerate(trial.readings)]
        )
        for trial in (trials[i] for i in order)
    ]
    if power is not None and min(values) > 0:
        trends = [power]
    else:
        trends = [0.0, *(median_line(along, np.array([pick(h) for h in heights]))[1] for pick in (min, lambda h: h[0]))]
    _, path = min(_best_path([h - trend * x for h, x in zip(heights, along, strict=True)], costs) for trend in trends)
    return [path[rank] for rank in np.argsort(order)]


def _best_path(heights: list[np.ndarray], costs: list[np.ndarray]) -> tuple[float, list[int]]:
    total, sources = costs[0], []
    for (before, after), cost in zip(pairwise(heights), costs[1:], strict=True):
        steps = total + np.minimum(np.abs(after[:, None] - before), _LARGEST_STEP)
        sources.append(steps.argmin(axis=1))
        total = steps.min(axis=1) + cost
    path = [int(total.argmin())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return float(total.min()), path[::-1]


def common_amplitude(readings: Sequence[Reading]) -> float | None:
    """The middle of the amplitudes that all reach, or else that most do; None if no damping depends on it."""
    spans = np.array([(each.backbone[0][0], each.backbone[-1][0]) for each in readings if each.backbone])
    if not spans.size:
        return None
    low, high = spans[:, 0].max(), spans[:, 1].min()
    return float((low + high) / 2 if low <= high else np.median(spans, axis=0).mean())


def at_amplitude(reading: Reading, amplitude: float | None) -> Reading:
    """With its damping at this amplitude, or at the nearest that it reached."""
    if amplitude is None or not reading.backbone:
        return reading
    amplitudes, zetas = zip(*reading.backbone, strict=True)
    nearest, zeta = min(max(amplitude, amplitudes[0]), amplitudes[-1]), float(np.interp(amplitude, amplitudes, zetas))
    return replace(reading, zeta=zeta, backbone=((nearest, zeta),))
