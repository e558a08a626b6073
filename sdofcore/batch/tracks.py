"""Following each mode from window to window. Its number will not do: that shifts whenever a lower mode is missed."""

import math
import statistics
from collections import deque
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from sdofcore.batch.rows import Row, spelled

# A mode continues a track if it is within this share of the median of the track's last few frequencies.
_REACH = 0.1
_MEMORY = 5


def with_tracks(rows: Iterable[Row]) -> list[dict[str, Any]]:
    """Each row by its columns' names, and with a `track` that the rows of one mode share; None if it has no mode."""
    tracks: list[tuple[str, deque[float]]] = []
    labelled = []
    for _, window in groupby(rows, lambda row: (row.file, row.window_start)):
        modes = list(window)
        heights = {i: math.log(row.frequency) for i, row in enumerate(modes) if row.frequency}
        unit = modes[0].frequency_unit
        levels = {track: statistics.median(recent) for track, (kind, recent) in enumerate(tracks) if kind == unit}
        pairs = ((abs(heights[i] - levels[track]), i, track) for i in heights for track in levels)
        matched: dict[int, int] = {}
        for _, i, track in sorted(pair for pair in pairs if pair[0] < _REACH):
            if i not in matched and track not in matched.values():
                matched[i] = track
        for i, height in heights.items():
            if i not in matched:
                matched[i] = len(tracks)
                tracks.append((unit, deque(maxlen=_MEMORY)))
            tracks[matched[i]][1].append(height)
        labelled += [
            row._asdict() | {"file": spelled(row.file), "track": matched.get(i)} for i, row in enumerate(modes)
        ]
    return labelled
