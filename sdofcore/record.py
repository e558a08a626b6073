"""Samples, evenly spaced or at any times, with what is known about them."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore._numerics.checks import finite, not_negative, one_of, positive
from sdofcore.errors import RefusalError
from sdofcore.formatting import Plotted

QUANTITIES = ("displacement", "velocity", "acceleration", "force")

Labels = str | Sequence[str | None] | None


class _Labelled(Plotted):
    """What both kinds of record share."""

    values: Floats
    start: float
    time_unit: str
    names: tuple[str, ...]
    units: tuple[str, ...]
    quantities: tuple[str | None, ...]
    notes: tuple[str, ...]

    def _label(
        self, count: int, quantity: Labels, name: Labels, unit: Labels, time_unit: str, notes: Sequence[str]
    ) -> None:
        vars(self).update(
            time_unit=time_unit,
            notes=tuple(notes),
            names=tuple(label or f"channel {i + 1}" for i, label in enumerate(_per_channel("name", name, count))),
            units=tuple(label or "" for label in _per_channel("unit", unit, count)),
            quantities=tuple(
                None if label is None else one_of("quantity", label, QUANTITIES)
                for label in _per_channel("quantity", quantity, count)
            ),
        )

    def __setattr__(self, name: str, value: object) -> None:
        # Estimators keep what they have prepared from a record, which a change would leave stale.
        raise AttributeError(f"a Record cannot change; make a new one with the {name} you want")

    @property
    def samples(self) -> int:
        return len(self.values)

    @property
    def channels(self) -> int:
        return len(self.names)

    @property
    def quantity(self) -> str | None:
        """The quantity that all channels share, if it is known."""
        return self.quantities[0] if len(set(self.quantities)) == 1 else None

    @property
    def frequency_unit(self) -> str:
        return "Hz" if self.time_unit == "s" else f"cycles/{self.time_unit}"

    @property
    def omega_unit(self) -> str:
        return f"rad/{self.time_unit}"


class Record(_Labelled):
    """One or more channels of evenly spaced samples. A record never changes once made.

    Args:
        values: Of shape (n,) or (n, channels). NaN is a missing sample.
        sample_rate: Samples per `time_unit`.
        quantity: "displacement", "velocity", "acceleration" or "force"; one for all channels, or one a channel.
        name: The channels' names, likewise.
        unit: The channels' units, likewise. They only label results.
        time_unit: The unit of time, from which that of frequency follows.
        start: The time of the first sample.
        notes: What was done to the samples on their way from a file.
        distortion: The share by which the sensor's gain may differ between large and small swings, as a standard
            deviation. No fit can see it, so `identify` adds it to the error of a decay's damping.
    """

    sample_rate: float
    distortion: float

    def __init__(
        self,
        values: ArrayLike,
        sample_rate: float,
        *,
        quantity: Labels = None,
        name: Labels = None,
        unit: Labels = None,
        time_unit: str = "s",
        start: float = 0.0,
        notes: Sequence[str] = (),
        distortion: float = 0.0,
    ) -> None:
        samples = _checked_samples(values)
        count = 1 if samples.ndim == 1 else samples.shape[1]
        vars(self).update(
            values=samples, sample_rate=positive("sample_rate", sample_rate), start=finite("start", start)
        )
        vars(self)["distortion"] = not_negative("distortion", distortion)
        self._label(count, quantity, name, unit, time_unit, notes)

    @property
    def duration(self) -> float:
        return self.samples / self.sample_rate

    @property
    def times(self) -> Floats:
        return self.start + np.arange(self.samples) / self.sample_rate

    def channel(self, *keys: str | int) -> Self:
        """A record of one channel or several.

        Args:
            *keys: Their names, or their positions from 0.
        """
        indices = [self._index(key) for key in keys]
        columns = self.values.reshape(self.samples, -1)
        return self._part(columns[:, indices[0] if len(indices) == 1 else indices], indices, self.start)

    def strongest_channel(self) -> int:
        """The position of the channel with the largest variance, leaving out forces unless there is nothing else."""
        columns = self.values.reshape(self.samples, -1).T
        responses = [i for i, quantity in enumerate(self.quantities) if quantity != "force"] or range(self.channels)
        return max(responses, key=lambda i: -1.0 if np.isnan(columns[i]).all() else float(np.nanvar(columns[i])))

    def _index(self, key: str | int) -> int:
        if key in self.names:
            return self.names.index(str(key))
        if isinstance(key, int | np.integer) and -self.channels <= key < self.channels:
            return key
        raise ValueError(f"there is no channel {key!r}; choose from {', '.join(map(repr, self.names))}")

    def window(self, start: float, stop: float) -> Self:
        """A record of the samples between two times.

        Args:
            start: The first time, on the record's clock.
            stop: The time up to which they are taken; a sample at it is not.
        """
        first, last = (
            # A time that is a sample's own, but for rounding, counts as that sample's.
            min(
                max(math.ceil((finite("window", time) - self.start) * self.sample_rate - 1e-3), 0),
                self.samples,
            )
            for time in (start, stop)
        )
        if last <= first:
            raise _empty_window(self, start, stop)
        return self._part(self.values[first:last], range(self.channels), self.start + first / self.sample_rate)

    def _part(self, values: Floats, channels: Sequence[int], start: float) -> Self:
        return type(self)(
            values,
            self.sample_rate,
            quantity=[self.quantities[i] for i in channels],
            name=[self.names[i] for i in channels],
            unit=[self.units[i] for i in channels],
            time_unit=self.time_unit,
            start=start,
            notes=self.notes,
            distortion=self.distortion,
        )

    def __repr__(self) -> str:
        return f"Record({self.samples} samples at {self.sample_rate:g} {self.frequency_unit}: {', '.join(self.names)})"


class UnevenRecord(_Labelled):
    """One channel of samples at any times. It keeps them in order of time, and never changes once made.

    Args:
        times: When each sample was taken. They may repeat, and come in any order.
        values: One for each time. NaN is a missing sample, and is left out.
        errors: Each sample's own standard deviation, or one for all. A model's `noise` is added to these.
        quantity: "displacement", "velocity", "acceleration" or "force".
        name: The channel's name.
        unit: Its unit, which only labels results.
        time_unit: The unit of time, from which that of frequency follows.
        notes: What was done to the samples on their way from a file.
    """

    times: Floats
    errors: Floats | None

    def __init__(
        self,
        times: ArrayLike,
        values: ArrayLike,
        *,
        errors: ArrayLike | None = None,
        quantity: Labels = None,
        name: Labels = None,
        unit: Labels = None,
        time_unit: str = "s",
        notes: Sequence[str] = (),
    ) -> None:
        moments, samples = checked_times(times), _checked_samples(values)
        if samples.shape not in (moments.shape, (moments.size, 1)):
            raise ValueError(f"values has shape {samples.shape} for {moments.size} times; give one value for each")
        present = ~np.isnan(samples.ravel())
        order = np.flatnonzero(present)[moments[present].argsort(kind="stable")]
        columns = {"times": moments, "values": samples.ravel(), "errors": _checked_errors(errors, present)}
        for key, column in columns.items():
            vars(self)[key] = kept = None if column is None else column[order]
            if kept is not None:
                kept.flags.writeable = False
        vars(self)["start"] = float(self.times[0])
        self._label(1, quantity, name, unit, time_unit, notes)

    @property
    def duration(self) -> float:
        """From the first sample to the last."""
        return float(self.times[-1] - self.times[0])

    @property
    def mean_rate(self) -> float:
        return (self.samples - 1) / self.duration if self.duration else math.inf

    @property
    def sample_rate(self) -> float:
        """Whatever needs a grid asks for its rate, and so is refused here."""
        raise RefusalError("the samples are at uneven times, and this method needs a steady rate", "", ["fit_kernel"])

    def window(self, start: float, stop: float) -> Self:
        """A record of the samples between two times.

        Args:
            start: The first time, on the record's clock.
            stop: The time up to which they are taken; a sample at it is not.
        """
        part = slice(*self.times.searchsorted([finite("window", start), finite("window", stop)]))
        if part.stop <= part.start:
            raise _empty_window(self, start, stop)
        return type(self)(
            self.times[part],
            self.values[part],
            errors=None if self.errors is None else self.errors[part],
            quantity=self.quantities,
            name=self.names,
            unit=self.units,
            time_unit=self.time_unit,
            notes=self.notes,
        )

    def __repr__(self) -> str:
        return f"UnevenRecord({self.samples} samples over {self.duration:g} {self.time_unit}: {self.names[0]})"


AnyRecord = Record | UnevenRecord


def _empty_window(record: AnyRecord, start: float, stop: float) -> RefusalError:
    return RefusalError(
        f"the window {start:g} to {stop:g} {record.time_unit} holds no samples",
        f"choose one within {record.start:g} to {record.start + record.duration:g}",
    )


def checked_times(times: ArrayLike) -> Floats:
    moments = np.atleast_1d(_as_floats(times, "times must be real numbers"))
    if moments.ndim != 1 or not moments.size:
        raise ValueError(f"times of shape {moments.shape} are no list; give one axis of at least one time")
    for index in np.flatnonzero(~np.isfinite(moments))[:1]:
        raise ValueError(f"times of shape {moments.shape} hold {moments[index]} at index {index}; give finite numbers")
    return moments


def _checked_errors(errors: ArrayLike | None, present: Mask) -> Floats | None:
    if errors is None:
        return None
    given = _as_floats(errors, "errors must be real numbers")
    if given.shape not in ((), present.shape):
        raise ValueError(f"errors has shape {given.shape} for {present.size} samples; give one, or one for each")
    given = np.broadcast_to(given, present.shape)
    for index in np.flatnonzero(present & ~(np.isfinite(given) & (given >= 0)))[:1]:
        raise ValueError(f"errors holds {given[index]} at index {index}; give standard deviations of 0 or more")
    return given


def amended(record: Record, note: str, values: Floats | None = None) -> Record:
    """With a note before the others, and perhaps other values."""
    result = record._part(record.values if values is None else values, range(record.channels), record.start)
    vars(result)["notes"] = (note, *record.notes)
    return result


def on_one_clock(first: Record, second: Record) -> bool:
    return first.samples == second.samples and math.isclose(first.sample_rate, second.sample_rate, rel_tol=1e-6)


def _checked_samples(values: ArrayLike) -> Floats:
    # What nobody can change need not be copied, which would double the time and memory of reading a long file.
    is_ready = type(values) is np.ndarray and values.dtype == float and values.flags.c_contiguous and _is_frozen(values)
    samples = np.asarray(values) if is_ready else _as_floats(values)
    if samples.ndim not in (1, 2):
        raise ValueError(f"values has shape {samples.shape}; give shape (samples,) or (samples, channels)")
    if samples.size == 0:
        raise ValueError(f"values is empty, with shape {samples.shape}; give the samples of a vibration")
    with np.errstate(over="ignore", invalid="ignore"):
        all_finite = np.isfinite(np.einsum("i->", samples.ravel()))  # one pass and no mask
    if not all_finite:
        if (infinite := np.argwhere(np.isinf(samples))).size:
            raise ValueError(
                f"sample {infinite[0, 0]} is infinite ({samples[tuple(infinite[0])]}); "
                "replace it with NaN to mark it as missing"
            )
        if np.isnan(samples).all():
            raise ValueError(f"all {len(samples)} samples are missing (NaN); give some that were measured")
    samples.flags.writeable = False
    return samples


def _is_frozen(array: np.ndarray) -> bool:
    """Whether it is read-only, as is every array that it is a view of."""
    base = array.base
    is_safe = base is None or isinstance(base, bytes) or (type(base) is np.ndarray and _is_frozen(base))
    return is_safe and not array.flags.writeable


def _as_floats(values: ArrayLike, rule: str = "values must be real numbers, with NaN for a missing one") -> Floats:
    try:
        given: np.ndarray = np.ma.asarray(values)
        if given.dtype.kind in "cmM":
            raise TypeError(f"they are {given.dtype}")
        return np.asarray(np.ma.filled(given.astype(float, order="C"), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{rule}: {error}") from None


def _per_channel(name: str, labels: Labels, count: int) -> Sequence[str | None]:
    if labels is None or isinstance(labels, str):
        return [labels] * count
    if len(labels) != count:
        raise ValueError(f"{name} has {len(labels)} entries for {count} channels; give one, or one a channel")
    return labels
