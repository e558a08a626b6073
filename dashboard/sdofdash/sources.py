"""Where records come from, and which controls each source offers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np

from sdofcore import MIN_SEGMENT_SAMPLES, Oscillator, Record, simulate
from sdofdash.assets import read_asset
from sdofdash.controls import Control
from sdofdash.units import plural

# What keeps a slider's step short where the library has no fast path: with gaps, and when it steps in time.
MOST_GAPPED_SAMPLES = 12_800
LONGEST_STEPPED_SECONDS = 1000


@dataclass(frozen=True)
class Settings:
    """Everything that decides the record, its fits and the open group. Each field is a URL key.

    The defaults are the paper's experiment.
    """

    source: str = "simulation"
    omega_n: float = 316.2
    zeta: float = 0.158
    noise: float = 0.0
    segments: int = 1000
    segment_duration: float = 0.5
    seed: int = 1

    second_mode: float = 0.0
    second_omega_n: float = 700.0
    tone: float = 0.0
    tone_frequency: float = 120.0
    force_memory: float = 0.0
    cubic: float = 0.0
    accelerometer: int = 0
    anti_alias: int = 0
    missing: float = 0.0
    sample_rate: float = 512.0

    prior_omega_n: float = 280.0
    prior_zeta: float = 0.08
    prior_width: float = 0.1
    view: str = "none"

    @property
    def fitted_segments(self) -> int:
        """`segments`, or fewer if a fault makes the record slow to simulate or to fit."""
        longest = self.segments * self.segment_duration
        if self.missing:
            longest = min(longest, MOST_GAPPED_SAMPLES / self.sample_rate)
        if self.force_memory or self.cubic or self.accelerometer or self.anti_alias:
            longest = min(longest, LONGEST_STEPPED_SECONDS)
        return round(longest / self.segment_duration)

    def of_record(self) -> "Settings":
        """These settings without those that leave the record and its fits as they are."""
        defaults: dict[str, Any] = {control.key: control.default for control in PRIOR}
        return replace(self, view=Settings.view, **defaults)


SEED = Control("seed", "Seed", 0, 2**32 - 1, Settings.seed, step=1, whole=True)
PRIOR = (
    Control("prior_omega_n", "Prior ωₙ", 20, 1256, Settings.prior_omega_n, step=1, unit="rad/s"),
    Control("prior_zeta", "Prior ζ", 0.005, 0.95, Settings.prior_zeta, step=0.001),
    Control("prior_width", "Prior width", 0.01, 1, Settings.prior_width, step=0.01, unit="%", scale=100),
)
FAULTS = (
    Control("second_mode", "Second mode", 0, 1, Settings.second_mode, step=0.01, unit="%", scale=100),
    Control("second_omega_n", "Second ωₙ", 20, 1256, Settings.second_omega_n, step=1, unit="rad/s"),
    Control("tone", "Tone", 0, 2, Settings.tone, step=0.02),
    Control("tone_frequency", "Tone frequency", 5, 250, Settings.tone_frequency, step=1, unit="Hz"),
    Control("force_memory", "Force memory", 0, 0.02, Settings.force_memory, step=0.0002, unit="ms", scale=1000),
    Control("cubic", "Cubic stiffness", 0, 1, Settings.cubic, step=0.01),
    Control("missing", "Missing samples", 0, 0.5, Settings.missing, step=0.01, unit="%", scale=100),
    Control("sample_rate", "Sampling rate", 32, 512, Settings.sample_rate, step=2, unit="Hz"),
    Control("accelerometer", "Accelerometer", 0, 1, Settings.accelerometer, step=1, whole=True),
    Control("anti_alias", "Anti-alias filter", 0, 1, Settings.anti_alias, step=1, whole=True),
)
ANTI_ALIAS_CUTOFF = 0.4  # of the sampling rate


@dataclass(frozen=True)
class Experiment:
    """A record, how to cut it, and the truth behind it where that is known."""

    record: Record
    segment_duration: float
    pooled_duration: float | None  # None fits the record in one piece
    omega_limit: float  # the upper end of the whole-range surface
    truth: Oscillator | None = None
    true_noise: float | None = None
    quantity: str | None = None  # what was really measured, if the kernel is not told


class Source(Protocol):
    label: str
    about: str
    random: bool
    controls: tuple[Control, ...]
    groups: Mapping[str, tuple[Control, ...]]  # the folded groups' controls, by their value of `view`

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        """The settings with these values, and with any that depend on them brought into line."""

    def experiment(self, settings: Settings) -> Experiment: ...


class Simulation:
    """The paper's experiment: an oscillator driven by white noise."""

    label = "Simulated oscillator"
    about = ""
    random = True
    omega_limit = 1256.0
    controls: tuple[Control, ...] = (
        Control("omega_n", "Frequency ωₙ", 20, omega_limit, Settings.omega_n, step=1, unit="rad/s"),
        Control("zeta", "Damping ratio ζ", 0.005, 0.95, Settings.zeta, step=0.001),
        Control("noise", "Noise", 0, 0.5, Settings.noise, step=0.01, unit="%", scale=100),
        Control("segments", "Segments", 1, 2000, Settings.segments, step=1, whole=True),
        Control("segment_duration", "Duration", 1 / 16, 4, Settings.segment_duration, step=1 / 16, unit="s"),
    )

    def __init__(self) -> None:
        self.groups: Mapping[str, tuple[Control, ...]] = {"bayes": PRIOR, "process": (), "break": FAULTS}

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        changed = replace(settings, **values)
        shortest = MIN_SEGMENT_SAMPLES / changed.sample_rate
        return replace(changed, segment_duration=max(changed.segment_duration, shortest))

    def experiment(self, settings: Settings) -> Experiment:
        truth, rate = Oscillator(settings.omega_n, settings.zeta), settings.sample_rate
        # Whole samples, or the rounding would add up to more or fewer segments than were asked for.
        duration = round(settings.segment_duration * rate) / rate
        second = (settings.second_omega_n, settings.zeta, settings.second_mode)
        record = simulate(
            truth,
            duration=settings.fitted_segments * duration,
            sample_rate=rate,
            noise=settings.noise,
            quantity="acceleration" if settings.accelerometer else "displacement",
            rng=settings.seed,
            second_mode=Oscillator(*second) if settings.second_mode else None,
            tone=(settings.tone_frequency, settings.tone) if settings.tone else None,
            force_memory=settings.force_memory,
            cubic=settings.cubic,
            anti_alias=ANTI_ALIAS_CUTOFF * rate if settings.anti_alias else None,
            missing=settings.missing,
        )
        quantity = record.quantity
        if settings.accelerometer:  # the kernel refuses an acceleration that it is told of
            record = Record(record.values, rate, name="reading")
        limit = max(self.omega_limit, 1.04 * truth.omega_n)  # keeps the truth's mark in sight
        return Experiment(record, duration, duration, limit, truth, settings.noise, quantity)


class Measurement:
    """A fixed record. It is fitted in one piece, and its segments' number and duration decide each other."""

    random = False

    def __init__(self, record: Record, *, label: str, about: str, segments: int) -> None:
        self.record, self.label, self.about = record, label, about
        self.groups: Mapping[str, tuple[Control, ...]] = {"process": ()}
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


def all_controls(source: Source) -> tuple[Control, ...]:
    return (*source.controls, *(control for group in source.groups.values() for control in group))


def is_changed(settings: Settings, controls: tuple[Control, ...]) -> bool:
    return any(getattr(settings, control.key) != control.default for control in controls)


def default_settings(name: str, source: Source) -> Settings:
    return source.change(Settings(source=name), {control.key: control.default for control in source.controls})
