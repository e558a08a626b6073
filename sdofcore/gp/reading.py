"""Whether a file goes onto a grid, or keeps its own times."""

import os
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from sdofcore._numerics.progress import Progress
from sdofcore.errors import RefusalError
from sdofcore.readers.choice import Channels, Key
from sdofcore.readers.contents import MissingRateError
from sdofcore.readers.read import Chosen, on_grid, read_chosen
from sdofcore.readers.uneven import at_own_times
from sdofcore.record import AnyRecord, UnevenRecord

# Times are irregular if this share of the steps is this far, in median steps, from any whole number of them.
_IRREGULAR_SHARE, _OFF_GRID = 0.25, 0.25
# Or if they come in sessions, with so many pauses of so many steps.
_PAUSES, _PAUSE_STEPS = 3, 100
# Interpolation follows a mode if nine steps in ten are under this share of its period.
_FOLLOWED = 0.25
# The share of the variance in faster modes for which a grid is given up.
_LOST_SHARE = 0.02
# The log likelihood by which the stamps must beat the order of the rows, or may trail it if there is no grid.
_MARGIN = 10.0
_FEWEST_SAMPLES, _TRIAL_SAMPLES, _TRIAL_MODES = 32, 3000, 3
_NOTE = "The times are too uneven for a grid, so the samples are taken at their own times, with nothing interpolated."


def read_as_sampled(
    path: str | os.PathLike[str] | BinaryIO,
    *,
    sample_rate: float | None = None,
    channel: Channels = None,
    quantity: str | None = None,
    force: Key | None = None,
    progress: Progress | None = None,
) -> AnyRecord:
    """`read_record`'s record, or `read_uneven`'s where a grid would lose the signal. Its first note then says so.

    A file keeps its own times if they are irregular, if a trial fit prefers them to the mere order of the rows, and
    if either no grid can be made or the steps are too long to interpolate a mode. A logger's jitter goes onto a grid.

    Args:
        path: A file's path, or an open binary file, which stays open.
        sample_rate: Samples a second. Giving it always gives a grid.
        channel: A name, a position from 0, or a list of them. At uneven times only one is read.
        quantity: What the responses measure, in place of what their names and units say.
        force: The channel that holds the measured force. A record with a force always gets a grid.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.
    """
    chosen = read_chosen(path, channel, quantity, force, progress)
    has_force = any(column.quantity == "force" for column in chosen.columns) or chosen.quantity == "force"
    if sample_rate is not None or has_force or not _is_irregular(chosen):
        return on_grid(chosen, sample_rate)
    try:
        even = on_grid(chosen, None)
    except MissingRateError:
        if uneven := _if_preferred(chosen, lambda gain, is_fast: gain > -_MARGIN):
            return uneven
        raise
    if _is_smooth(at_own_times(chosen)):
        return even
    return _if_preferred(chosen, lambda gain, is_fast: gain > _MARGIN and is_fast) or even


def _is_irregular(chosen: Chosen) -> bool:
    if (time := chosen.roles.time) is None:
        return False
    steps = np.diff(np.sort(time.head))
    if (steps := steps[steps > 0]).size < _FEWEST_SAMPLES:
        return False
    steps /= np.median(steps)
    is_off = np.abs(steps - np.maximum(np.rint(steps), 1)) > _OFF_GRID
    return bool(is_off.mean() > _IRREGULAR_SHARE or np.count_nonzero(steps > _PAUSE_STEPS) >= _PAUSES)


def _is_smooth(record: UnevenRecord) -> bool:
    """A fast mode would show in the longest tenth of the steps at least, so smooth samples need no trial fit."""
    values = record.values / (np.nanmax(np.abs(record.values)) or 1.0)
    return bool(np.nanvar(np.diff(values)) < _LOST_SHARE / 10 * np.nanvar(values))


def _if_preferred(chosen: Chosen, accepts: Callable[[float, bool], bool]) -> UnevenRecord | None:
    """`accepts` is given a trial fit's gain from the stamps, and whether a mode is too fast to interpolate."""
    from sdofcore.gp.sums.samples import searchable  # most files are spared loading the compiler
    from sdofcore.gp.sums.scoring import components, mode_count
    from sdofcore.gp.sums.search import Search

    stamped, in_rows = at_own_times(chosen, [_NOTE]), at_own_times(chosen, in_row_order=True)
    try:
        parts = [searchable(record, None, False).part(0, _TRIAL_SAMPLES) for record in (stamped, in_rows)]
    except RefusalError:
        return None
    searches = [Search(part, fits_mean=True, most_modes=_TRIAL_MODES) for part in parts]
    found, rival = (search.grow(search.white(), None) for search in searches)
    omega, _, variance = np.exp(components(found.x)[: mode_count(found.x)]).T
    is_fast = omega / (2 * np.pi) * np.quantile(parts[0].steps, 0.9) > _FOLLOWED
    return stamped if accepts(rival.value - found.value, variance[is_fast].sum() > _LOST_SHARE) else None
