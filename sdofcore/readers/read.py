"""`read_record`: any supported file as a record."""

import os
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sdofcore.checks import one_of, positive
from sdofcore.readers.choice import Channels, choose
from sdofcore.readers.contents import Column, counted, quoted
from sdofcore.readers.formats import read_blocks
from sdofcore.readers.limits import check_samples
from sdofcore.readers.roles import assign_roles
from sdofcore.readers.timing import timed
from sdofcore.record import QUANTITIES, Record


def read_record(
    path: str | os.PathLike[str] | BinaryIO,
    *,
    sample_rate: float | None = None,
    channel: Channels = None,
    quantity: str | None = None,
) -> Record:
    """The signals in a file, evenly spaced, with the rate, names, units and quantities that it states.

    `path` may be an open binary file with a `name`. `channel` is a name, a position from 0, or a list of them.
    `sample_rate` and `quantity` override the file. The record's `notes` say what was left out or repaired.
    A file that cannot be read raises `ValueError`, and one that does not give its rate `MissingRateError`.
    """
    if sample_rate is not None:
        sample_rate = positive("sample_rate", sample_rate)
    if quantity is not None:
        quantity = one_of("quantity", str(quantity).strip().lower(), QUANTITIES)

    if isinstance(path, str | os.PathLike):
        try:
            with Path(path).expanduser().open("rb") as file:
                blocks = read_blocks(file, os.fspath(path))
        except OSError as error:
            raise ValueError(f"cannot open {os.fspath(path)!r}: {error.strerror}; check the path") from None
    elif hasattr(path, "read"):
        blocks = read_blocks(path, str(getattr(path, "name", "")))
    else:
        raise ValueError(f"path is a {type(path).__name__}; give a file's path or an open binary file")

    blocks = [block for block in blocks if block.columns]
    if blocks and all(block.rows < max(2, len(block.columns) / 10) for block in blocks):
        raise ValueError(
            f"the file is too short, with {counted(blocks[0].rows, 'row')} of {len(blocks[0].columns)} columns; "
            "save one row for each sample"
        )
    roles, columns, left_out = choose([roles for block in blocks for roles in assign_roles(block)], channel)
    values, missing = _stacked(columns)
    samples, time_unit = timed(roles, values, sample_rate)
    # Saying what the responses measure does not turn the force beside them into one.
    has_response = any(column.quantity != "force" for column in columns)
    return Record(
        samples.values[:, 0] if len(columns) == 1 else samples.values,
        samples.sample_rate,
        quantity=["force" if has_response and c.quantity == "force" else quantity or c.quantity for c in columns],
        name=[column.name for column in columns],
        unit=[column.unit for column in columns],
        time_unit=time_unit,
        start=samples.start,
        notes=[*roles.block.notes, *left_out, *missing, *samples.notes],
    )


def _stacked(columns: list[Column]) -> tuple[np.ndarray, list[str]]:
    """The columns side by side, with NaN for whatever is not a finite number, and a note if there is any."""
    check_samples(len(columns) * len(columns[0].values))
    values = np.empty((len(columns[0].values), len(columns)))
    for i, column in enumerate(columns):
        values[:, i] = column.values
    missing = ~np.isfinite(values)
    if not missing.any():
        return values, []
    values[missing] = np.nan
    counts = zip(missing.sum(axis=0), columns, strict=True)
    parts = [f"{counted(count, 'value')} of {quoted(column.name)}" for count, column in counts if count]
    return values, [f"Missing in the file: {', '.join(parts[:12])}{' and more' if len(parts) > 12 else ''}."]
