"""Where records come from, and which controls each source offers."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np

from sdofcore import MIN_SEGMENT_SAMPLES, Oscillator, Record, simulate
from sdofdash.assets import read_asset
from sdofdash.controls import Control
from sdofdash.units import plural


@dataclass(frozen=True)
class Settings:
    """Everything that decides the record and its fits. Each field is a URL key.

    The defaults are the paper's experiment.
    """

    source: str = "simulation"
    omega_n: float = 316.2
    zeta: float = 0.158
    noise: float = 0.0
    segments: int = 1000
    segment_duration: float = 0.5
    seed: int = 1


SEED = Control("seed", "Seed", 0, 2**32 - 1, Settings.seed, step=1, whole=True)


@dataclass(frozen=True)
class Experiment:
    """A record, how to cut it, and the truth behind it where that is known."""

    record: Record
    segment_duration: float
    pooled_duration: float | None  # None fits the record in one piece
    omega_limit: float  # the upper end of the whole-range surface
    truth: Oscillator | None = None
    true_noise: float | None = None


class Source(Protocol):
    label: str
    about: str
    random: bool
    controls: tuple[Control, ...]

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        """The settings with these values, and with any that depend on them brought into line."""

    def experiment(self, settings: Settings) -> Experiment: ...


class Simulation:
    """The paper's experiment: an oscillator driven by white noise."""

    label = "Simulated oscillator"
    about = ""
    random = True
    sample_rate = 512.0
    omega_limit = 1256.0
    controls: tuple[Control, ...] = (
        Control("omega_n", "Frequency ωₙ", 20, omega_limit, Settings.omega_n, step=1, unit="rad/s"),
        Control("zeta", "Damping ratio ζ", 0.005, 0.95, Settings.zeta, step=0.001),
        Control("noise", "Noise", 0, 0.5, Settings.noise, step=0.01, unit="%", scale=100),
        Control("segments", "Segments", 1, 2000, Settings.segments, step=1, whole=True),
        Control("segment_duration", "Duration", 1 / 16, 4, Settings.segment_duration, step=1 / 16, unit="s"),
    )

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        return replace(settings, **values)

    def experiment(self, settings: Settings) -> Experiment:
        truth = Oscillator(settings.omega_n, settings.zeta)
        # Whole samples, or the rounding would add up to more or fewer segments than were asked for.
        duration = round(settings.segment_duration * self.sample_rate) / self.sample_rate
        record = simulate(
            truth,
            duration=settings.segments * duration,
            sample_rate=self.sample_rate,
            noise=settings.noise,
            rng=settings.seed,
        )
        limit = max(self.omega_limit, 1.04 * truth.omega_n)  # keeps the truth's mark in sight
        return Experiment(record, duration, duration, limit, truth, settings.noise)


class Measurement:
    """A fixed record. It is fitted in one piece, and its segments' number and duration decide each other."""

    random = False

    def __init__(self, record: Record, *, label: str, about: str, segments: int) -> None:
        self.record, self.label, self.about = record, label, about
        step = 1 / record.sample_rate
        shortest, default = MIN_SEGMENT_SAMPLES * step, self._duration(segments)
        unit = plural(record.time_unit)
        self.controls: tuple[Control, ...] = (
            Control("segments", "Segments", 1, self._count(shortest), segments, step=1, whole=True),
            Control("segment_duration", "Duration", shortest, record.duration, default, step=step, unit=unit),
        )

    def _duration(self, segments: int) -> float:
        return (self.record.samples // segments) / self.record.sample_rate

    def _count(self, duration: float) -> int:
        return self.record.samples // round(duration * self.record.sample_rate)

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        if "segments" in values and "segment_duration" not in values:
            values = {**values, "segment_duration": self._duration(values["segments"])}
        changed = replace(settings, **values)
        return replace(changed, segments=self._count(changed.segment_duration))

    def experiment(self, settings: Settings) -> Experiment:
        nyquist = np.pi * self.record.sample_rate
        return Experiment(self.record, settings.segment_duration, None, nyquist)


SUNSPOTS_LABEL = "Sunspots, 1700–2008"
SUNSPOTS_ABOUT = (
    "Yearly sunspot numbers, the series that Yule modelled in 1927 as a randomly disturbed "
    "pendulum. Public-domain data from the US National Geophysical Data Center."
)


def read_sunspots() -> Record:
    rows = [line for line in read_asset("sunspots.csv").splitlines() if not line.startswith("#")]
    years, numbers = np.loadtxt(rows, delimiter=",", skiprows=1, unpack=True)
    return Record(numbers, 1.0, name="sunspots", unit="number", time_unit="year", start=float(years[0]))


@cache
def built_in_sources() -> dict[str, Source]:
    """The sources every visitor has, by their value of the `source` URL key."""
    sunspots = Measurement(read_sunspots(), label=SUNSPOTS_LABEL, about=SUNSPOTS_ABOUT, segments=7)
    return {"simulation": Simulation(), "sunspots": sunspots}


def default_settings(name: str, source: Source) -> Settings:
    return source.change(Settings(source=name), {control.key: control.default for control in source.controls})
