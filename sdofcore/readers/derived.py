"""Columns that a program worked out from the others, and that would pass for vibrations of their own."""

import numpy as np

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore.readers.contents import Column
from sdofcore.readers.labels import has_word

_MAGNITUDE = r"absolute?|betrag|magnitude|resultant|norm|total|tgf|atotal|peak detect"
_AMPLITUDE, _PHASE = r"^(?:amplitude?|amplitud|ampiezza|envelope)$", r"^(?:phase|fase)$"
_ROWS, _FEWEST_ROWS, _MOST_COLUMNS = 300, 50, 64
# The least correlation with what a column is taken to come from. Uneven frames blur a rate of change.
_EXACT, _BLURRED = 0.99, 0.8


def derived_columns(columns: list[Column]) -> set[Column]:
    found = _by_name(columns)
    if 2 < len(columns) <= _MOST_COLUMNS:
        found |= _from_distances([column for column in columns if column.name])
        named = [column for column in columns if column.name]
        found |= {c for c in columns if not c.name and any(np.array_equal(c.head, other.head) for other in named)}
    return found


def _by_name(columns: list[Column]) -> set[Column]:
    found = set()
    for column in (column for column in columns if has_word(column.name, _MAGNITUDE)):
        # A magnitude is never negative, unlike the absolute (as against relative) motion of a floor.
        is_magnitude = column.extremes[0] >= 0 and sum(other.unit == column.unit for other in columns) > 1
        if is_magnitude or has_word(column.name, "peak detect"):
            found.add(column)
    amplitudes = {column for column in columns if has_word(column.name, _AMPLITUDE) and column.extremes[0] >= 0}
    phases = {column for column in columns if has_word(column.name, _PHASE)}
    return found | (amplitudes | phases if amplitudes and phases else set())


def _from_distances(columns: list[Column]) -> set[Column]:
    """The distance from frame to frame, the speed, the path's length and the speed's rate of change.

    Video trackers export these beside the position. Having lost the sign, they swing at twice its frequency.
    """
    unsigned = np.array([0 <= column.extremes[0] < 0.1 * column.extremes[1] for column in columns])
    if not unsigned.any():
        return set()
    # The last rows have no later frame to differ from.
    table = np.column_stack([column.values[:-3][:_ROWS] for column in columns]).astype(float)
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < _FEWEST_ROWS:
        return set()
    steps = np.diff(table, axis=0)
    # A lone decay is like its own slope, so only what goes to and fro is evidence.
    swings = np.abs(steps).sum(axis=0) > 5 * np.ptp(table, axis=0)
    moves = np.abs(steps[:, swings])
    # 'Speed' beside 'Speed in x' and 'Speed in y'.
    is_whole = np.array([sum(other.name.startswith(f"{c.name} ") for other in columns) > 1 for c in columns])
    speeds = unsigned & swings & (is_whole | _follows(table, moves))
    paths = (steps >= 0).all(axis=0) & (is_whole | _follows(steps, np.abs(steps[1:, swings])))
    changes = _follows(table, steps[:, speeds], _BLURRED)
    return {column for column, is_derived in zip(columns, speeds | paths | changes, strict=True) if is_derived}


def _follows(table: Floats, sources: Floats, least: float = _EXACT) -> Mask:
    """Which columns go with one of `sources`, which are differences and so lie between the rows."""

    def standard(values: Floats) -> Floats:
        centred = values - values.mean(axis=0)
        return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)

    sides = [standard(rows).T @ standard(sources) for rows in (table[:-1], table[1:])]
    return np.maximum(*sides).max(axis=1, initial=0) > least
