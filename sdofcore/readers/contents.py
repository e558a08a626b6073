"""What every format's reader returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sdofcore._numerics.arrays import Floats

# Enough rows to see what kind of column this is.
GLANCE = 20_000
# Beside a longer block, one with fewer rows is a list of settings or results.
SHORTEST_RECORD = 64
# So many zeros together may stand for samples that were lost.
SHORTEST_ZERO_FILL = 5
_PIECE = 60_000


class FileError(ValueError):
    """A fault of the file, already put in words for the user."""


class MissingRateError(FileError):
    """The file does not say how fast it was sampled, so `sample_rate` must be given."""


class SpectrumError(FileError):
    """The file holds a curve against frequency, which `read_response` can read."""


class Survey(NamedTuple):
    """The least and the greatest finite value, whether all are finite, and whether there may be a run of zeros."""

    low: float
    high: float
    is_finite: bool
    has_zeros: bool


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers of any real type under a name, which is empty if the file gives none."""

    name: str
    values: np.ndarray
    unit: str = ""
    quantity: str | None = None
    # The values are seconds, worked out from dates or times of day.
    dated: bool = False
    # The values are positions in this list of words, such as the names of sensors.
    categories: tuple[str, ...] = ()
    # The factor from a sound file's integers to shares of full scale, left until the channel is chosen.
    scale: float = 1.0

    @cached_property
    def survey(self) -> Survey:
        """From one pass, in pieces that fit the cache."""
        lows, highs, has_zeros = [], [], False
        for first in range(0, len(self.values), _PIECE):
            piece = self.values[first : first + _PIECE]
            lows.append(piece.min())
            highs.append(piece.max())
            has_zeros = has_zeros or bool((piece[::SHORTEST_ZERO_FILL] == 0).any())
        low, high = float(np.min(lows)), float(np.max(highs))
        if math.isfinite(low) and math.isfinite(high):
            return Survey(low, high, True, has_zeros)
        finite = self.values[np.isfinite(self.values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (math.nan, math.nan)
        return Survey(low, high, False, has_zeros)

    @property
    def extremes(self) -> tuple[float, float]:
        return self.survey.low, self.survey.high

    @cached_property
    def head(self) -> Floats:
        """Enough of the first finite values to see what kind of column this is."""
        first = self.values[:GLANCE]
        if not np.isfinite(first).all():
            first = self.values[np.isfinite(self.values)][:GLANCE]
        return np.asarray(first, dtype=float)

    @cached_property
    def steps(self) -> Floats:
        return np.diff(self.head)

    @cached_property
    def rises(self) -> bool:
        forward = np.count_nonzero(self.steps > 0)
        return bool(forward and np.count_nonzero(self.steps < 0) <= 0.1 * forward)

    @cached_property
    def runs_one_way(self) -> bool:
        """Whether it goes up, or down, in many similar steps, as no vibration does."""
        forward, back = int(np.count_nonzero(self.steps > 0)), int(np.count_nonzero(self.steps < 0))
        moves = forward + back
        if min(forward, back) > max(0.02 * moves, forward > 30) or moves < np.clip(self.steps.size, 1, 8):
            return False
        lower, upper = np.percentile(np.abs(self.steps[self.steps != 0][:2000]), [25, 75])
        # Sensors that take turns are stamped in bursts, so their steps differ widely, but never turn back.
        return bool(upper < 4 * lower or (back == 0 and forward > 100))


@dataclass(frozen=True)
class Rate:
    """A sample rate that a file states, with a note if the statement left room for doubt."""

    hertz: float
    note: str = field(default="", compare=False)


@dataclass(frozen=True, eq=False)
class Block:
    """Columns of one length: a table, a sheet, or a file's channels of one rate."""

    columns: list[Column]
    rate: Rate | None = None
    title: str = ""
    notes: list[str] = field(default_factory=list)
    # False where the format keeps time apart, so that no column can be a time or a counter.
    tabular: bool = True
    # The rate counts a table's rows, of which a slower sensor fills only one in so many.
    rows_per_sample: float = 1.0
    # The text above a table.
    heading: str = ""
    # A setting such as 'freq = 8000', which may as well be the frequency of the excitation.
    possible_rate: str = ""

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    def part(self, title: str, columns: Iterable[Column], rows: np.ndarray | slice = slice(None)) -> "Block":
        """Some of the columns and rows, under a title within the block's own."""
        cut = [replace(column, values=column.values[rows]) for column in columns]
        return replace(self, columns=cut, title=f"{self.title}/{title}".strip("/"), notes=list(self.notes))


@dataclass(frozen=True, eq=False)
class Samples:
    """Evenly spaced values of shape (n, channels)."""

    values: Floats
    sample_rate: float
    start: float = 0.0
    notes: list[str] = field(default_factory=list)


def dated_column(name: str, instants: np.ndarray) -> Column:
    """NumPy's dates or durations as seconds from the first."""
    known = instants[~np.isnat(instants)]
    return Column(name, (instants - (known if known.size else instants)[0]) / np.timedelta64(1, "s"), dated=True)


def spectrum_error(evidence: str) -> SpectrumError:
    return SpectrumError(
        f"the file holds a spectrum, not a time history ({evidence}); "
        "fit it as a curve (read_response, or --kind curve), or export the samples against time"
    )


def quoted(text: object) -> str:
    """Text from a file, made short and safe for a one-line message."""
    plain = str(text)
    return repr(plain if len(plain) <= 60 else plain[:57] + "...")


def joined(parts: list[str], most: int = 12) -> str:
    return ", ".join(parts[:most]) + (f" and {len(parts) - most} more" if len(parts) > most else "")


def listed(texts: Iterable[object], most: int = 12) -> str:
    return joined([quoted(text) for text in texts], most)


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
