"""What each model of a record hands on: peaks that may be modes, and tones."""

from dataclasses import dataclass, field

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.results import Curve, FrequencyResponse, Mode, TimeFit, Tone
from sdofcore.modal.search import Span


@dataclass(eq=False)
class Peak:
    """A possible mode, and its part of the spectrum summed over the channels.

    `energy` is its sum of squares, in units of the largest channel's scale. Any `objections` keep it out of the modes.
    `locked` lists the peaks of which it is a harmonic, with their orders.
    """

    mode: Mode
    energy: float
    summed: Curve
    objections: list[Doubt]
    locked: list[tuple["Peak", int]] = field(default_factory=list)

    @property
    def is_mode(self) -> bool:
        return not (self.objections or self.locked)


@dataclass(frozen=True, eq=False)
class Findings:
    """`power` is the summed spectral density at each multiple of `step`, from 0."""

    kind: str
    peaks: list[Peak]
    tones: list[Tone]
    notes: list[str]
    power: Floats
    step: float
    decays: tuple[Span, ...] = ()
    frf: FrequencyResponse | None = None
    steady: Tone | None = None
    time_fit: TimeFit | None = None

    @property
    def has_modes(self) -> bool:
        return any(peak.is_mode for peak in self.peaks)


def unit_shape(shape: Complexes, scales: Floats) -> Complexes:
    """A shape of channels that were divided by `scales`, in their own units and with its largest entry 1."""
    shape = shape * (scales / scales.max())
    return shape / shape[np.abs(shape).argmax()] if shape.any() else np.ones(shape.size, complex)


def density_unit(scales: Floats, sample_rate: float) -> float:
    """What turns the power of values in units of the largest scale into a one-sided density that a float can hold."""
    return 2 * min(max(float(scales.max()), 1e-140), 1e140) ** 2 / sample_rate


def decays_note(spans: list[Span], unit: str) -> str:
    listed = ", ".join(f"{start:.4g} to {stop:.4g}" for start, stop in spans[:6]) + ", …" * (len(spans) > 6)
    return f"Fitted as {len(spans)} free decay{'s' * (len(spans) > 1)}: {listed} {unit}."
