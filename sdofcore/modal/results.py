"""What `identify` returns."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.checks import confidence, one_of
from sdofcore._numerics.progress import Progress, silent
from sdofcore.formatting import Printed, Table, with_interval
from sdofcore.modal.doubts import Doubt
from sdofcore.record import Record
from sdofcore.surface import Surface

FORMAT_VERSION = 1
_SURFACE_POINTS = 41
KINDS = {"ambient": "ambient vibration", "decay": "free decay", "forced": "a forced test"}
_LISTED = 8


@dataclass(frozen=True)
class Estimate:
    """A frequency and a damping ratio, with the standard errors of their logarithms and Student's `freedom`."""

    frequency: float
    zeta: float
    frequency_error: float
    zeta_error: float
    freedom: float

    @property
    def omega_n(self) -> float:
        return self.frequency * math.tau

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The interval of "omega_n", "frequency" or "zeta"."""
        value = getattr(self, one_of("name", name, ("omega_n", "frequency", "zeta")))
        error = self.zeta_error if name == "zeta" else self.frequency_error
        return _interval(value, error, self.freedom, level)

    def row(self) -> tuple[str, ...]:
        """The frequency, its interval, the damping and its interval, as text."""
        return (
            *with_interval(self.frequency, self.interval("frequency")),
            *with_interval(self.zeta, self.interval("zeta")),
        )


@dataclass(frozen=True, eq=False)
class Curve:
    """A `measured` spectral density and the `fitted` one; `residual` is about N(0, 1) where the model is right."""

    frequency: Floats
    measured: Floats
    fitted: Floats
    residual: Floats


@dataclass(frozen=True, eq=False)
class Widening:
    """A mode's estimate on bands from `low` to `high`, narrowest first. The band at `chosen` is the one reported."""

    low: Floats
    high: Floats
    frequency: Floats
    zeta: Floats
    zeta_low: Floats
    zeta_high: Floats
    chosen: int


@dataclass(frozen=True, eq=False)
class Track:
    """A mode's estimates and their 95% intervals on stretches of the record; NaN where it could not be seen."""

    start: Floats
    stop: Floats
    frequency: Floats
    frequency_low: Floats
    frequency_high: Floats
    zeta: Floats
    zeta_low: Floats
    zeta_high: Floats


class Segments(Protocol):
    """What a mode keeps of the record, so that it can be fitted along it on request."""

    def track(self, progress: Progress) -> Track: ...


@dataclass(frozen=True, eq=False)
class Backbone:
    """A ring-down's `frequency` and `zeta` against its `amplitude` in the channel that it moves most.

    `small_amplitude_frequency` is the frequency carried on to no amplitude. `law` names the losses that the data
    support, among "viscous", "friction" and "drag".
    """

    amplitude: Floats
    frequency: Floats
    zeta: Floats
    small_amplitude_frequency: float
    small_amplitude_error: float
    freedom: float
    law: tuple[str, ...]

    @classmethod
    def level(cls, amplitude: Floats, estimate: Estimate) -> "Backbone":
        """That of a linear oscillator."""
        frequency, zeta = np.full(amplitude.size, estimate.frequency), np.full(amplitude.size, estimate.zeta)
        return cls(
            amplitude, frequency, zeta, estimate.frequency, estimate.frequency_error, estimate.freedom, ("viscous",)
        )

    def interval(self, name: str = "small_amplitude_frequency", level: float = 0.95) -> tuple[float, float]:
        """The interval of the small-amplitude frequency."""
        one_of("name", name, ("small_amplitude_frequency",))
        return _interval(self.small_amplitude_frequency, self.small_amplitude_error, self.freedom, level)

    @property
    def small_amplitude_frequency_interval(self) -> tuple[float, float]:
        return self.interval()

    @property
    def varies(self) -> bool:
        """Whether the amplitude matters at all."""
        return self.law != ("viscous",) or self.frequency[0] != self.frequency[-1]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name).tolist() for name in ("amplitude", "frequency", "zeta")} | {
            "small_amplitude_frequency": self.small_amplitude_frequency,
            "small_amplitude_frequency_interval": _bounded(self.interval()),
            "law": list(self.law),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Mode(Printed, Estimate):
    """One mode, fitted on `band`. Where they vary with amplitude, `frequency` and `zeta` are those at its middle.

    `complex_shape` has an entry for each channel, the largest being 1. `strength` is the mode's energy in dB, 0 for
    the record's strongest, and `doubts` are flags that read as sentences. Only a ring-down has a `backbone`.
    After `review`, the `verdict` may be "accepted" or "rejected".
    """

    complex_shape: Complexes
    band: tuple[float, float]
    curve: Curve
    widening: Widening
    time_unit: str
    frequency_unit: str
    _segments: Track | Segments
    _correlation: float
    strength: float = 0.0
    doubts: tuple[Doubt, ...] = ()
    backbone: Backbone | None = None
    verdict: str | None = None

    @property
    def shape(self) -> Floats:
        """The real shape nearest to the complex one, its largest entry being 1."""
        turned = (self.complex_shape * np.exp(-0.5j * np.angle(np.sum(self.complex_shape**2)))).real
        return turned / turned[np.abs(turned).argmax()]

    def motion(self, frames: int = 24) -> Floats:
        """Each channel's position `[frame, channel]` through one cycle, with the phase lags of the complex shape.

        Args:
            frames: How many moments, evenly spaced.
        """
        return np.outer(np.exp(1j * math.tau * np.arange(frames) / frames), self.complex_shape).real

    @property
    def period(self) -> float:
        return 1 / self.frequency

    @property
    def q(self) -> float:
        return 1 / (2 * self.zeta)

    @property
    def decay_time(self) -> float:
        """The time in which a free swing falls by the factor e."""
        # An overdamped motion ends with the slower of its two poles.
        return (self.zeta + math.sqrt(self.zeta**2 - 1) if self.zeta > 1 else 1 / self.zeta) / self.omega_n

    @property
    def log_decrement(self) -> float:
        """Infinite from critical damping on, where there is no second crest."""
        return math.tau * self.zeta / math.sqrt(1 - self.zeta**2) if self.zeta < 1 else math.inf

    def surface(self, *, progress: Progress | None = None) -> Surface:
        """The likelihood around the estimate, as its curvature and the widened intervals give it."""
        frequency = _axis(self.frequency, min(3.8 * self.frequency_error, 0.5))
        zeta = _axis(self.zeta, min(3.8 * self.zeta_error, 1.5))
        across = np.log(frequency / self.frequency)[:, None] / self.frequency_error
        along = np.log(zeta / self.zeta) / self.zeta_error
        nlml = (across**2 - 2 * self._correlation * across * along + along**2) / (2 - 2 * self._correlation**2)
        (progress or silent)(1.0)
        return Surface(math.tau * frequency, zeta, nlml, None, None, f"rad/{self.time_unit}")

    def track(self, *, progress: Progress | None = None) -> Track:
        """The estimates segment by segment, or decay by decay. `progress` is called with the share done."""
        report = progress or silent
        # Decays were fitted one by one already, to see whether they agree.
        track = self._segments if isinstance(self._segments, Track) else self._segments.track(report)
        report(1.0)
        return track

    def cells(self) -> tuple[str, ...]:
        return *self.row(), f"{self.q:.{max(3, len(f'{self.q:.0f}'))}g}", f"{round(self.strength)}"

    def remarks(self) -> list[str]:
        """What the amplitude does to the mode, and its doubts."""
        if not (self.backbone and self.backbone.varies):
            return list(self.doubts)
        backbone = self.backbone
        value, interval = with_interval(backbone.small_amplitude_frequency, backbone.interval())
        small = f"At small amplitude {value} {self.frequency_unit} ({interval})."
        return [f"{small} Damping: {' and '.join(backbone.law)}.", *self.doubts]

    def table(self) -> Table:
        title = f"Mode fitted on {self.band[0]:.4g} to {self.band[1]:.4g} {self.frequency_unit}"
        times = f"Decay time {self.decay_time:.3g} {self.time_unit}; logarithmic decrement {self.log_decrement:.3g}."
        times = times if self.zeta < 1 else f"Decay time {self.decay_time:.3g} {self.time_unit}; it does not swing."
        return Table(title, [_header(self.frequency_unit), self.cells()], notes=[times, *self.remarks()])

    def to_dict(self) -> dict[str, Any]:
        return {
            "frequency": self.frequency,
            "frequency_interval": _bounded(self.interval("frequency")),
            "zeta": self.zeta,
            "zeta_interval": _bounded(self.interval("zeta")),
            "q": self.q,
            "decay_time": self.decay_time,
            "log_decrement": self.log_decrement if self.zeta < 1 else None,
            "strength": self.strength,
            "doubts": [str(doubt) for doubt in self.doubts],
            "flags": [doubt.name for doubt in self.doubts],
            "verdict": self.verdict,
            "band": list(self.band),
            "shape": self.shape.tolist(),
            "complex_shape": _pairs(self.complex_shape),
            "backbone": self.backbone and self.backbone.to_dict(),
        }


@dataclass(frozen=True)
class Tone:
    """A steady sinusoid, with its `amplitude` in the channel where it is strongest.

    `frequency_error` is the standard error of its logarithm. `zeta_bound` is the most damping that it could have if
    it were a free swing, at 97.5% confidence.
    """

    frequency: float
    amplitude: float
    frequency_error: float = 0.0
    zeta_bound: float = 0.0

    def interval(self, name: str = "frequency", level: float = 0.95) -> tuple[float, float]:
        """The interval of the frequency."""
        one_of("name", name, ("frequency",))
        return _interval(self.frequency, self.frequency_error, math.inf, level)

    def to_dict(self) -> dict[str, Any]:
        return {
            "frequency": self.frequency,
            "frequency_interval": _bounded(self.interval()),
            "amplitude": self.amplitude,
            "zeta_bound": self.zeta_bound,
        }


@dataclass(frozen=True, eq=False)
class TimeFit:
    """The `measured` samples of the `channel` at this position, in the stretch that was fitted, and the `fitted` ones.

    Samples far denser than the motion needs are thinned, and a very long stretch is cut short.
    """

    times: Floats
    measured: Floats
    fitted: Floats
    channel: int


@dataclass(frozen=True, eq=False)
class Harmonic:
    """A peak whose phase is locked to `order` times its `parent` mode's, plus `partner_order` times a `partner`'s."""

    frequency: float
    strength: float
    parent: Mode
    order: int
    partner: Mode | None = None
    partner_order: int = 0

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"parent": self.parent.frequency, "partner": self.partner and self.partner.frequency}


@dataclass(frozen=True, eq=False)
class FrequencyResponse:
    """The complex `response[frequency, channel]` per unit of the channel named `force`, and its `coherence`.

    It covers the frequencies where the force has energy, and is averaged over so many `hits`; 0 for a shaker.
    """

    frequency: Floats
    response: Complexes
    coherence: Floats
    force: str
    hits: int

    def curves(self, channel: int) -> Floats:
        """Rows of even frequencies, the response's size and its coherence, with NaN where the force has no energy.

        Args:
            channel: The response's position.
        """
        step = np.diff(self.frequency).min(initial=math.inf)
        places = np.round((self.frequency - self.frequency[:1]) / step).astype(int)
        rows = np.full((3, places.max(initial=-1) + 1), np.nan)
        rows[0] = np.interp(np.arange(rows.shape[1]), places, self.frequency) if places.size else ()
        rows[1:, places] = np.abs(self.response[:, channel]), self.coherence[:, channel]
        return rows

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "frequency": self.frequency.tolist(),
            "response": _pairs(self.response),
            "coherence": self.coherence.tolist(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Identification(Printed):
    """The `modes` of `record`, which holds the responses and the window analysed, within `band`.

    `kind` is "ambient", "decay" or "forced". `decays` lists the start and stop of each free decay that was fitted,
    and a forced test has an `frf`. Peaks that are no modes, or not surely, are in `tones`, `harmonics` and
    `uncertain`. `steady` is the tone that is the record's dominant motion, if one is. `time_fit` sets the fit of a
    decay or of that tone beside the samples. `notes` say what was done.
    """

    kind: str
    modes: tuple[Mode, ...]
    uncertain: tuple[Mode, ...]
    harmonics: tuple[Harmonic, ...]
    tones: tuple[Tone, ...]
    notes: tuple[str, ...]
    record: Record
    band: tuple[float, float] | None
    decays: tuple[tuple[float, float], ...]
    spectrum: Curve
    frf: FrequencyResponse | None
    steady: Tone | None = None
    time_fit: TimeFit | None = None

    @property
    def steady_sentence(self) -> str:
        """What is known of the `steady` oscillation; empty without one."""
        if not (tone := self.steady):
            return ""
        value, interval = with_interval(tone.frequency, tone.interval())
        return (
            f"A steady oscillation at {value} {self.record.frequency_unit} ({interval}); "
            f"if it is free, its damping is under {100 * tone.zeta_bound:.2g}%."
        )

    @property
    def strongest(self) -> Mode | None:
        return max(self.modes, key=lambda mode: mode.strength, default=None)

    @property
    def main_channel(self) -> int:
        """The position of the channel that the modes move most."""
        motions = [np.abs(mode.complex_shape) * 10 ** (mode.strength / 20) for mode in self.modes]
        return int(np.sum(motions, axis=0).argmax()) if motions else self.record.strongest_channel()

    @property
    def shown_band(self) -> tuple[float, float]:
        """The frequencies to plot: the band with as much again on each side, or else a little past the highest mode."""
        end = self.record.sample_rate / 2
        if self.band:
            low, high = self.band
            return max(2 * low - high, 0.0), min(2 * high - low, end)
        if not self.modes:
            return 0.0, end
        lowest, highest = self.modes[0].frequency, self.modes[-1].frequency
        near = [1.1 * tone.frequency for tone in self.tones if tone.frequency < 2 * highest]
        return 0.0, min(end, max(4 * lowest, 1.4 * highest, *near))

    def table(self) -> Table:
        record, count, unit = self.record, len(self.modes), self.record.frequency_unit
        title = (
            f"{count or 'No'} mode{'s' * (count != 1)} in {KINDS[self.kind]}: "
            f"{record.samples} samples at {record.sample_rate:.6g} {unit}"
        )
        rows = [(str(number), *mode.cells()) for number, mode in enumerate(self.modes, 1)]
        holders = {doubt: [str(i) for i, each in enumerate(self.modes, 1) if doubt in each.doubts] for doubt in Doubt}
        shared = {doubt: numbers for doubt, numbers in holders.items() if len(numbers) > 1}
        notes = []
        for number, mode in enumerate(self.modes, 1):
            remarks = [remark for remark in mode.remarks() if remark not in shared]
            if own := [f"{each.frequency:.5g}" for each in self.harmonics if each.parent is mode]:
                remarks.append(f"Its harmonics and sum tones: {', '.join(own)} {unit}.")
            notes += [f"Mode {number}: {' '.join(remarks)}"] if remarks else []
        notes += [f"Modes {', '.join(numbers)}: {doubt}" for doubt, numbers in shared.items()]
        strongest = sorted(self.uncertain, key=lambda mode: -mode.strength)[:_LISTED]
        notes += [
            f"Uncertain, {mode.frequency:.5g} {unit} at {round(mode.strength)} dB: {mode.doubts[0]}"
            for mode in self.uncertain
            if mode in strongest
        ]
        if weaker := len(self.uncertain) - len(strongest):
            notes.append(f"Uncertain and weaker still: {weaker} more.")
        if tones := [f"{tone.frequency:.5g}" for tone in self.tones if tone is not self.steady]:
            notes.append(f"Tones, not modes: {', '.join(tones)} {unit}.")
        title = f"{self.steady_sentence}\n{title}".lstrip()
        return Table(title, [("mode", *_header(unit))] * bool(rows) + rows, notes=[*notes, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON's types. An interval's unbounded end is None, and a complex number is a pair."""
        record = self.record
        return {
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "sample_rate": record.sample_rate,
            "samples": record.samples,
            "time_unit": record.time_unit,
            "window": [record.start, record.start + record.duration],
            "band": list(self.band) if self.band else None,
            "channels": list(record.names),
            "quantity": record.quantity,
            "decays": [list(decay) for decay in self.decays],
            "modes": [mode.to_dict() for mode in self.modes],
            "uncertain": [mode.to_dict() for mode in self.uncertain],
            "harmonics": [harmonic.to_dict() for harmonic in self.harmonics],
            "tones": [tone.to_dict() for tone in self.tones],
            "steady": self.steady and self.steady.to_dict(),
            "notes": list(self.notes),
            "frf": self.frf and self.frf.to_dict(),
        }


def mac(first: ArrayLike | Mode | Identification, second: ArrayLike | Mode | Identification) -> Any:
    """The modal assurance criterion: 1 for shapes that are alike but for a factor, and 0 for orthogonal ones.

    The result is a number, or for identifications an array with a row for each mode of `first` and a column for each
    of `second`.

    Args:
        first: A real or complex shape, a `Mode` or an `Identification`.
        second: Another, on the same channels.
    """
    left, right = _shapes(first), _shapes(second)
    if left.shape[-1] != right.shape[-1]:
        raise ValueError(f"the shapes have {left.shape[-1]} and {right.shape[-1]} entries; give the same channels")
    result = np.minimum(np.abs(left.conj() @ right.T) ** 2, 1.0)
    return result if result.ndim else float(result)


def _shapes(given: ArrayLike | Mode | Identification) -> Complexes:
    if isinstance(given, Identification):
        return np.array([_shapes(mode) for mode in given.modes], complex).reshape(-1, given.record.channels)
    shape = np.asarray(given.complex_shape if isinstance(given, Mode) else given, complex)
    if shape.ndim != 1 or not np.isfinite(shape).all() or not shape.any():
        raise ValueError(f"{given!r} is no mode shape; give one finite number a channel, not all of them 0")
    shape = shape / np.abs(shape).max()
    return shape / np.linalg.norm(shape)


def _interval(value: float, error: float, freedom: float, level: float) -> tuple[float, float]:
    reach = float(special.stdtrit(freedom, (1 + confidence(level)) / 2)) * error
    return (value * math.exp(-reach), value * math.exp(reach)) if reach < 100 else (0.0, math.inf)


def _bounded(interval: tuple[float, float]) -> list[float | None]:
    return [end if math.isfinite(end) else None for end in interval]


def _pairs(values: Complexes) -> list[Any]:
    return np.stack([values.real, values.imag], axis=-1).tolist()


def _axis(value: float, log_reach: float) -> Floats:
    return np.linspace(value * math.exp(-log_reach), value * math.exp(log_reach), _SURFACE_POINTS)


def _header(unit: str) -> tuple[str, ...]:
    return f"frequency ({unit})", "95% interval", "zeta", "95% interval", "Q", "strength (dB)"
