"""Following each mode from window to window. Its number will not do: that shifts whenever a lower mode is missed."""

import bisect
import math
import statistics
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from sdofcore.batch.rows import Row, spelled

# A mode continues a track if it is within this share of the median of the track's last few frequencies.
_REACH = 0.1
_MEMORY = 5
# Files are of one structure if this share of them have a mode, at most so many dB down, within a span of one reach.
_MOST_FILES = 0.75
_STRONG = -10.0


def with_tracks(rows: Iterable[Row]) -> list[dict[str, Any]]:
    """Each row by its columns' names, and with a `track` that the rows of one mode share; None if it has no mode.

    A track runs on from file to file only if the files are `related`.
    """
    rows = list(rows)
    related = _are_related(rows)
    tracks: dict[tuple[str, str], dict[int, deque[float]]] = defaultdict(dict)
    labelled, count = [], 0
    for (file, _), window in groupby(rows, lambda row: (row.file, row.window_start)):
        modes = list(window)
        heights = {i: math.log(row.frequency) for i, row in enumerate(modes) if row.mode and row.frequency}
        own = tracks[modes[0].frequency_unit, "" if related else file]
        levels = {track: statistics.median(recent) for track, recent in own.items()}
        pairs = ((abs(heights[i] - levels[track]), i, track) for i in heights for track in levels)
        matched: dict[int, int] = {}
        for _, i, track in sorted(pair for pair in pairs if pair[0] < _REACH):
            if i not in matched and track not in matched.values():
                matched[i] = track
        for i, height in heights.items():
            if i not in matched:
                matched[i], count = count, count + 1
            own.setdefault(matched[i], deque(maxlen=_MEMORY)).append(height)
        extra = {"file": spelled(file), "related": related}
        labelled += [row._asdict() | extra | {"track": matched.get(i)} for i, row in enumerate(modes)]
    return labelled


def _are_related(rows: list[Row]) -> bool:
    strong: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for row in rows:
        if row.mode and row.frequency and (row.strength or 0.0) >= _STRONG:
            strong[row.frequency_unit].append((math.log(row.frequency), row.file))
    return all(_share_a_mode(sorted(modes)) for modes in strong.values())


def _share_a_mode(modes: list[tuple[float, str]]) -> bool:
    heights, files = zip(*modes, strict=True)
    lows = {round(height / _REACH, 1) * _REACH - _REACH / 20 for height in heights}
    spans = (files[bisect.bisect_left(heights, low) : bisect.bisect_right(heights, low + _REACH)] for low in lows)
    return max(len(set(span)) for span in spans) >= _MOST_FILES * len(set(files))
