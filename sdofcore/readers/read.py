"""`read_record`: any supported file as a record."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import one_of, positive
from sdofcore._numerics.progress import Progress, silent, stage
from sdofcore.readers.choice import Channels, Key, choose, with_force
from sdofcore.readers.contents import Block, Column, counted, joined, quoted
from sdofcore.readers.dropouts import dropouts
from sdofcore.readers.formats import Source, read_blocks
from sdofcore.readers.limits import Allowance, check_samples
from sdofcore.readers.recordings import recordings
from sdofcore.readers.roles import Roles
from sdofcore.readers.timebase.rate import timed
from sdofcore.readers.wraps import unwrapped
from sdofcore.record import QUANTITIES, Record

_FEWEST_ROWS = 8
_CACHED_VALUES = 1 << 16


class Chosen(NamedTuple):
    """The channels that the user means, before their times are settled."""

    roles: Roles
    columns: list[Column]
    notes: list[str]
    quantity: str | None
    progress: Progress


def read_record(
    path: str | os.PathLike[str] | BinaryIO,
    *,
    sample_rate: float | None = None,
    channel: Channels = None,
    quantity: str | None = None,
    force: Key | None = None,
    progress: Progress | None = None,
) -> Record:
    """The signals in a file, evenly spaced, with the rate, names, units and quantities that it states.

    The file's first bytes decide its format. The record's `notes` say what was left out or repaired.

    Args:
        path: A file's path, or an open binary file, which stays open.
        sample_rate: Samples a second. It overrides the file's own rate, and is needed where the file has none.
        channel: A name, a position from 0, or a list of them. 'Gyroscope/x' names a channel in one part of a file.
            By default, every signal of the file's main recording.
        quantity: What the responses measure, in place of what their names and units say: 'displacement',
            'velocity', 'acceleration' or 'force'.
        force: The channel that holds the measured force. It is read beside the others, and comes last.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.

    Raises:
        MissingRateError: The file does not settle its rate, and none was given.
        ValueError: The file cannot be read. The message names the cause and what to do.
    """
    return on_grid(read_chosen(path, channel, quantity, force, progress), sample_rate)


def read_chosen(
    path: str | os.PathLike[str] | BinaryIO,
    channel: Channels,
    quantity: str | None,
    force: Key | None,
    progress: Progress | None,
) -> Chosen:
    if quantity is not None:
        quantity = one_of("quantity", str(quantity).strip().lower(), QUANTITIES)

    report = progress or silent
    report(0.0)
    blocks = blocks_in(path, stage(report, 0.0, 0.9))
    if blocks and all(block.rows < max(2, len(block.columns) / 10) for block in blocks):
        raise ValueError(
            f"the file is too short, with {counted(blocks[0].rows, 'row')} of {len(blocks[0].columns)} columns; "
            "save one row for each sample"
        )
    if len(blocks) > 1 and (longest := max(block.rows for block in blocks)) < _FEWEST_ROWS:
        raise ValueError(f"the file holds no recording, only lists of up to {longest} values; save the samples too")
    parts = [roles for block in blocks for roles in recordings(block)]
    roles, columns, left_out = choose(parts, channel)
    if force is not None:
        columns = with_force(parts, roles, columns, force)
    return Chosen(roles, columns, left_out, quantity, report)


def on_grid(chosen: Chosen, sample_rate: float | None) -> Record:
    roles, columns, left_out, quantity, report = chosen
    if sample_rate is not None:
        sample_rate = positive("sample_rate", sample_rate)
    values, missing = _stacked(columns, roles.block.tabular)
    samples, time_unit = timed(roles, values, sample_rate)
    # Saying what the responses measure does not turn the force beside them into one.
    has_response = any(column.quantity != "force" for column in columns)
    report(1.0)
    return Record(
        _frozen(samples.values[:, 0] if len(columns) == 1 else samples.values),
        samples.sample_rate,
        quantity=["force" if has_response and c.quantity == "force" else quantity or c.quantity for c in columns],
        name=[column.name for column in columns],
        unit=[column.unit for column in columns],
        time_unit=time_unit,
        start=samples.start,
        notes=[*roles.block.notes, *left_out, *missing, *samples.notes],
    )


def blocks_in(path: str | os.PathLike[str] | BinaryIO, progress: Progress, *, spectra: bool = False) -> list[Block]:
    with opened(path) as file, _cancellable(progress) as reading:
        return read_blocks(Source(file, str(getattr(file, "name", "")), reading, Allowance(), spectra))


def opened(path: str | os.PathLike[str] | BinaryIO) -> AbstractContextManager[BinaryIO]:
    """A file that the caller opened stays open."""
    if isinstance(path, str | os.PathLike):
        try:
            return Path(path).expanduser().open("rb")
        except OSError as error:
            raise ValueError(f"cannot open {os.fspath(path)!r}: {error.strerror}; check the path") from None
    if not hasattr(path, "read"):
        raise ValueError(f"path is a {type(path).__name__}; give a file's path or an open binary file")
    return nullcontext(path)


class _Cancelled(BaseException):
    """Carries what `progress` raised past the readers, which take any other exception for a damaged file."""


@contextmanager
def _cancellable(progress: Progress) -> Iterator[Progress]:
    def report(share: float) -> None:
        try:
            progress(share)
        except Exception as error:
            raise _Cancelled(error) from None

    try:
        yield report
    except _Cancelled as cancelled:
        raise cancelled.args[0] from None


def _stacked(columns: list[Column], tabular: bool) -> tuple[Floats, list[str]]:
    """The columns side by side, with NaN for whatever is no measurement, and notes if there is any."""
    rows, notes = len(columns[0].values), []
    check_samples(len(columns) * rows)
    if tabular:
        mended = [unwrapped(column) for column in columns]
        columns, notes = [column for column, _ in mended], [note for _, own in mended for note in own]
    if len(columns) == 1:
        values, scale = columns[0].values[:, None], columns[0].scale
        values = np.ascontiguousarray(values, dtype=float) if scale == 1 else values * scale
    else:
        values = np.empty((rows, len(columns)))
        # In pieces, so that each row is still in the cache when its next column is written.
        piece = max(_CACHED_VALUES // len(columns), 1000)
        for first in range(0, rows, piece):
            for column, target in zip(columns, values[first : first + piece].T, strict=True):
                np.multiply(column.values[first : first + piece], column.scale, out=target, dtype=float)

    if any(column.values.dtype.kind == "f" and not column.survey.is_finite for column in columns):
        missing = ~np.isfinite(values)
        values = np.where(missing, np.nan, values)
        counts = zip(missing.sum(axis=0), columns, strict=True)
        parts = [f"{counted(count, 'value')} of {quoted(column.name)}" for count, column in counts if count]
        notes += [f"Missing in the file: {joined(parts)}."] if parts else []
    for i, column in enumerate(columns if tabular else []):
        lost, reasons = dropouts(column)
        if lost is not None:
            values = np.require(values, requirements="W")
            values[lost, i] = np.nan
            notes += reasons
    return values, notes


def _frozen(values: Floats) -> Floats:
    """Read-only down to its memory, which nobody else holds, so that the record need not copy it."""
    view: object = values
    while isinstance(view, np.ndarray):
        view.flags.writeable = False
        view = view.base
    return values
