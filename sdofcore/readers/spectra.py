"""What tells a spectrum or a frequency response from a time history."""

import re

import numpy as np

from sdofcore.readers.contents import Block, Column, quoted
from sdofcore.readers.labels import folded, has_word

_FREQUENCY = r"fre[qck]u?\w*|^f$|hz|omega|rpm|частота|周波数|频率"
# Pairs of words that head the two parts of complex numbers.
_COMPLEX_PARTS = [("re|real", "im|imag|imaginary"), ("mag|magnitude|amp|amplitude|abs|gain|modulus", "phase")]


def sign_of_spectrum(block: Block, columns: list[Column], time: Column | None) -> str:
    """The evidence, if there is any. `time` is a column that rises as a time would, but is not named as one."""
    if block.rate and _has_signal_beside_fft(columns, block.rate.hertz):
        return ""
    for column in columns:
        if _is_spectral(column) or is_frequency_axis(column) or has_word(column.name, "coherence"):
            return f"it has the column {quoted(column.name or column.unit)}"
    for parts in _COMPLEX_PARTS:
        found = [next((column.name for column in columns if has_word(column.name, part)), "") for part in parts]
        if all(found) and not block.rate:
            return f"it has the columns {quoted(found[0])} and {quoted(found[1])}"
    for text in (block.title, block.heading):
        if not block.rate and has_word(text, "psd|frf|spectrum|spectral density|frequency response|transfer function"):
            return f"it is headed {quoted(text)}"
    if (
        time
        and time.head.max() / 3 > time.head.min() > 0
        and len(time.head) > 16
        and np.ptp(time.steps) > time.steps.min() > 0
    ):
        ratios = time.head[1:] / time.head[:-1]
        if ratios.std() < 0.1 * (ratios.mean() - 1):
            return "its first column rises in equal ratios, as frequencies do"
    others = [column for column in columns if column is not time]
    if others and len(transforms(others)) == len(others):
        return "its values mirror themselves, as an FFT does"
    heights = [column for column in others if not _is_phase(column) or is_peaks(column)]
    if time and heights and all(map(is_peaks, heights)) and len(others) <= 2 * len(heights):
        return "its values are peaks on a floor of zero, and no column is named as time"
    if time and len(others) == 2 and _is_nyquist_loop(*others):
        return "its two columns trace a resonance's loop, and no column is named as time"
    return ""


def _has_signal_beside_fft(columns: list[Column], rate: float) -> bool:
    """A signal is longer than its one-sided spectrum. A two-sided one mirrors itself, and what does not is none."""
    axes = [column for column in columns if is_frequency_axis(column)]
    others = set(columns) - set(axes) - transforms(columns) if axes else set()
    lines = max((np.isfinite(axis.values).sum() for axis in axes), default=0)
    is_two_sided = any(np.ptp(axis.extremes) > 0.9 * rate for axis in axes)
    return any(is_two_sided or np.isfinite(column.values).sum() > 1.2 * lines for column in others)


def _is_spectral(column: Column) -> bool:
    is_density = re.search(r"/\W*(?:sqrt|√)?\W*hz|/\W?(?:n|lbf)\b", folded(column.unit)) is not None
    return is_density or has_word(column.name, "psd|fft|frf|spectrum|accelerance|receptance|mobility")


def is_frequency_axis(column: Column) -> bool:
    is_named = folded(column.unit) in ("hz", "khz", "cpm", "rpm", "гц") or has_word(column.name, f"{_FREQUENCY}|^w$")
    return is_named and column.runs_one_way


def is_peaks(column: Column) -> bool:
    """A vibration swings both ways about its middle, even with an offset."""
    return bool(column.head.min() >= 0 and column.head.max() > 10 * np.median(column.head) > 0)


def _is_phase(column: Column) -> bool:
    """Whether the values reach half a turn, in radians or degrees, and go no further."""
    reach = np.abs(column.head).max()
    return bool(0.9 * np.pi < reach < 1.001 * np.pi or 162 < reach <= 180)


def _is_nyquist_loop(real: Column, imaginary: Column) -> bool:
    """Whether the two run out from near zero, round a circle or a few, and back. A vibration travels much further."""
    if real.head.shape != imaginary.head.shape or not real.head.any():
        return False
    path = real.head + 1j * imaginary.head
    path /= np.abs(path).max()
    area = abs((path[:-1].conj() * path[1:]).imag.sum()) / 2
    return bool(np.abs(path[[0, -1]]).max() < 0.3 and area > 0.5 and np.abs(np.diff(path)).sum() < 10)


def transforms(columns: list[Column]) -> set[Column]:
    """The columns that are parts of an FFT, which a workspace keeps beside its signal and at the same length."""
    has_axis, mirrored = any(map(is_frequency_axis, columns)), set(filter(_is_mirrored, columns))
    # A whole number of cycles mirrors itself too, so there must be some other sign.
    found = mirrored if has_axis or any(map(is_peaks, mirrored)) else set()
    return found | {column for column in columns if _is_spectral(column) or (has_axis and is_peaks(column))}


def _is_mirrored(column: Column) -> bool:
    """Whether the values mirror themselves but for sign, as those of a real signal's FFT do, shifted or not."""
    halves = (column.values[1:], column.values) if len(column.values) > 16 else ()
    ends = ((np.abs(half[:500], dtype=float), np.abs(half[::-1][:500], dtype=float)) for half in halves)
    return any((np.abs(first - last) <= 1e-6 * last).all() for first, last in ends)
