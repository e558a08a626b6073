"""`read_response`: a file's curve against frequency; and `holds_response`, which tells it from a recording."""

import io
import os
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.progress import Progress, silent
from sdofcore.curves.columns import (
    assign_roles,
    factor_between,
    frequency_columns,
    hertz,
    is_decibels,
    is_power,
    is_time,
    radians,
)
from sdofcore.curves.response import QUANTITIES, Response
from sdofcore.readers.contents import Block, Column, counted, quoted
from sdofcore.readers.labels import has_word, quantity_of
from sdofcore.readers.read import blocks_in, opened

Path = str | os.PathLike[str] | BinaryIO

_HEAD_BYTES = 1 << 17
# Up to so many rows may have been measured by hand, in any order.
_MOST_BY_HAND = 200


def read_response(
    path: Path,
    *,
    channel: str | int | Sequence[str | int] | None = None,
    force: str | int | None = None,
    progress: Progress | None = None,
) -> Response:
    """The resonance curve, frequency response or spectrum in a table, a workbook, a file of arrays or a UFF 58 file.

    The headings say which columns are the frequency, the amplitude, its error, the phase and the input, by which the
    amplitude is divided. Frequencies in kHz, rad/s or rpm and periods become Hz, and decibels become amplitudes. With
    no headings, the frequency comes first, and errors or a phase may follow the amplitude. Errors of the frequency
    and the phase are not used. The response's `notes` say what was read.

    Args:
        path: A file's path, or an open binary file, which stays open.
        channel: The amplitude's name or position from 0; or a list of complex responses, which by default are all read.
        force: The column that holds the input's amplitude, if its heading does not say so.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.
    """
    blocks = blocks_in(path, progress or silent, spectra=True)
    if not blocks:
        raise ValueError("the file holds no function of frequency; read it as a recording")
    keys = [] if channel is None else [channel] if isinstance(channel, str | int) else list(channel)
    faults = []
    for block in sorted(blocks, key=lambda block: not frequency_columns(block.columns)):
        try:
            return _response(block, keys, force, len(blocks))
        except ValueError as error:
            faults.append(error)
    raise faults[0]


def holds_response(path: Path) -> bool:
    """Whether a file's header shows values against frequency, for `read_response`, and no recording.

    Only the start of a table is read. It is False for a table with no headings, for a workbook or a file of arrays
    over 128 kB, and for any file that cannot be read.

    Args:
        path: A file's path, or an open binary file, which stays open.
    """
    try:
        with opened(path) as file:
            if not file.seekable() or isinstance(file, io.TextIOBase):
                return False
            file.seek(0)
            head = file.read(_HEAD_BYTES)
            if head.split(maxsplit=1)[:1] == [b"-1"]:
                return any(not block.tabular for block in blocks_in(file, silent, spectra=True)) and _is_refused(file)
        if len(head) == _HEAD_BYTES:
            if b"\0\0" in head:
                return False
            head = head.rpartition(b"\n")[0]
        blocks = blocks_in(io.BytesIO(head), silent, spectra=True)
    except ValueError:
        return False
    return bool(blocks) and _is_curve(max(blocks, key=lambda block: block.rows)) and not any(map(_is_timed, blocks))


def _is_refused(file: BinaryIO) -> bool:
    """A universal file that also holds time histories is a recording."""
    try:
        blocks_in(file, silent)
    except ValueError:
        return True
    return False


def _is_curve(block: Block) -> bool:
    axes = [axis for axis in frequency_columns(block.columns) if axis.extremes[0] >= 0]
    if not axes or len(block.columns) < 2 or (block.rate and axes[0] is not block.columns[0]):
        return False
    turns = np.count_nonzero(np.diff(np.sign(axes[0].steps[axes[0].steps != 0])))
    # A bare F may be a force, and a bare w a deflection.
    is_plain = has_word(f"{axes[0].name} {axes[0].unit}", r"\w*fre\w+|k?hz")
    return bool(turns <= 3 or (is_plain and not block.rate))


def _is_timed(block: Block) -> bool:
    """Whether a column is a clock, and not a period or a delay, which follow the frequency."""
    clocks = [c for c in block.columns if np.isrealobj(c.values) and is_time(c) and c.rises and c.runs_one_way]
    is_second = bool(frequency_columns(block.columns[:1])) and block.rows <= _MOST_BY_HAND
    return bool(clocks) and not is_second


def _response(block: Block, channel: list[str | int], force: str | int | None, parts: int) -> Response:
    roles = assign_roles(block, channel, force)
    main, drive = roles.responses[0], roles.drive
    frequency, notes = hertz(roles.frequency)
    is_complex = np.iscomplexobj(main.values)
    bars = roles.errors.get(main)
    values, errors = _linear(main, bars)
    if errors is not None and np.count_nonzero(errors > np.abs(values)) > block.rows / 2:
        notes.append("The errors exceed the amplitudes, as if in another unit, and are left out.")
        bars = errors = None
    if is_complex:
        values = np.column_stack([column.values for column in roles.responses])
    power = not is_complex and not is_decibels(main) and is_power(main, block.title or block.heading)
    if is_complex and not values.imag.any():
        values, power = values.real[:, 0], is_power(main, block.title)
    unit = "" if is_decibels(main) else main.unit

    def label(column: Column) -> str:
        places = [i for i, each in enumerate(block.columns, 1) if each.values is column.values]
        return quoted(column.name or column.unit) if column.name or column.unit or not places else f"column {places[0]}"

    read = f"Read {counted(values[0].size, 'complex response') if values[0].size > 1 else label(main)}"
    read += " as power" * power + " as decibels" * is_decibels(main)
    if drive:
        divisor, _ = _linear(drive, None)
        divisor = np.where(divisor == 0, np.nan, divisor)
        values, errors = (values.T / divisor).T, None if errors is None else errors / np.abs(divisor)
        unit = "" if unit == drive.unit else f"{unit or 1}/{drive.unit or 'input'}"
        read += f" over the input {label(drive)}"
    read += f" against {label(roles.frequency)}" + (f" in {quoted(block.title)}" if parts > 1 and block.title else "")
    extras = {"errors": bars, "phase": roles.phase}
    read += "".join(f", with the {role} in {label(column)}" for role, column in extras.items() if column)
    notes.insert(0, f"{read}.")
    if roles.others:
        others = ", ".join(map(label, roles.others[:12])) + ", ..." * (len(roles.others) > 12)
        notes.append(f"The file also holds {others}; name one as the channel to fit it instead.")
    if lost := np.count_nonzero(np.isfinite(frequency) & ~np.isfinite(values).reshape(block.rows, -1).all(axis=1)):
        notes.append(f"Left out {counted(lost, 'row')} with no amplitude.")
    names = [column.name or "amplitude" for column in roles.responses]
    names = [f"{name} {i}" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]
    quantity = main.quantity or quantity_of(main.name, main.unit)
    return Response(
        frequency,
        values,
        phase=radians(roles.phase, frequency) if roles.phase else None,
        errors=errors,
        power=power,
        quantity=quantity if quantity in QUANTITIES else None,
        name=names[: values[0].size],
        unit=unit,
        notes=[*block.notes, *notes],
    )


def _linear(column: Column, errors: Column | None) -> tuple[np.ndarray, Floats | None]:
    """The values and their errors, in one unit that is not logarithmic."""
    if is_decibels(column):
        with np.errstate(over="ignore"):
            values = 10 ** (column.values / 20)
        return values, values * errors.values * np.log(10) / 20 if errors else None
    if errors and errors.unit == "%" != column.unit:
        return column.values, np.abs(column.values) * errors.values / 100
    return column.values, errors.values * factor_between(errors.unit, column.unit) if errors else None
