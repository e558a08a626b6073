"""Where Explore's records come from: the simulated oscillator, or a measured record."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, cast

import numpy as np

from sdofcore import MIN_SEGMENT_SAMPLES, Oscillator, Record, UnevenRecord, simulate
from sdofdash.parameters import Snapshot
from sdofdash.templates import read_asset

HIGHEST_OMEGA = 1256.0
ANTI_ALIAS_CUTOFF = 0.4  # of the sampling rate
# What keeps a slider's step short where the library has no fast path: with gaps, when it simulates step by step, and
# when it fits a tone, whose filter never settles.
MOST_GAPPED_SAMPLES = 12_800
LONGEST_SLOW_SECONDS = 1000
SLOW_FAULTS = ("force_memory", "cubic", "accelerometer", "anti_alias", "tone")
# Likewise for the fits that run a filter over every sample: at random times, and of two kernels.
MOST_RANDOM_SAMPLES, MOST_SUMMED_SAMPLES = 800, 2048
CLOCK_RATE = 1024.0  # random times are among its ticks, so that the record still has a spectrum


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
    band: tuple[float, float] | None = None  # all that is fitted, if not the whole spectrum
    kernels: int = 1
    # At random times, `record` has gaps at all other ticks of the `motion`, and `uneven` has its samples alone.
    motion: Record | None = None
    uneven: UnevenRecord | None = None
    random_rate: float | None = None

    @property
    def sample_rate(self) -> float:
        return self.random_rate or self.record.sample_rate


@dataclass(frozen=True, eq=False)
class Source:
    """A measured `record`, at first cut into `segments`; or without one, the simulated oscillator."""

    label: str
    about: str = ""
    record: Record | None = None
    segments: int = 20
    truth: Oscillator | None = None  # of a mystery's record
    band: tuple[float, float] | None = None  # of one of the record's modes
    shortest: int = MIN_SEGMENT_SAMPLES  # samples that a segment needs
    kind: str = "ambient"  # of record, as `identify` names it

    @cached_property
    def _unlabelled(self) -> Record:
        """On the whole spectrum, the kernel refuses an acceleration that it is told of."""
        record = cast(Record, self.record)
        if record.quantity != "acceleration":
            return record
        labels: dict[str, Any] = {"name": record.names, "unit": record.units, "time_unit": record.time_unit}
        return Record(record.values, record.sample_rate, start=record.start, **labels)

    def samples(self, settings: Snapshot) -> float:
        seconds = fitted_segments(settings) * settings.segment_duration
        return self.record.samples if self.record else seconds * settings.sample_rate

    def experiment(self, settings: Snapshot) -> Experiment:
        """What Explore's `settings` make of this source."""
        if self.record is None:
            return simulated_experiment(settings)
        duration, nyquist = settings.segment_duration, np.pi * self.record.sample_rate
        if self.truth:
            return Experiment(self.record, duration, duration, HIGHEST_OMEGA, self.truth, 0.0)
        if self.band and not settings.whole_spectrum:
            return Experiment(self.record, duration, None, nyquist, band=self.band)
        return Experiment(self._unlabelled if self.band else self.record, duration, None, nyquist)


def fitted_segments(settings: Snapshot) -> int:
    """The `settings`' number of segments, or fewer if a fault makes the record slow to simulate or to fit.

    There are none at random times or for two kernels, which fit the record in one piece.
    """
    longest = settings.segments * settings.segment_duration
    if settings.source == "simulation":
        if settings.random_times or settings.two_kernels:
            return 0
        if settings.missing:
            longest = min(longest, MOST_GAPPED_SAMPLES / settings.sample_rate)
        if any(settings[name] for name in SLOW_FAULTS):
            longest = min(longest, LONGEST_SLOW_SECONDS)
    return round(longest / settings.segment_duration)


def simulated_experiment(settings: Snapshot) -> Experiment:
    """The paper's experiment, an oscillator driven by white noise, with any faults that the `settings` ask for."""
    truth, rate = Oscillator(settings.omega_n, settings.zeta), settings.sample_rate
    # Whole samples, or the rounding would add up to more or fewer segments than were asked for.
    duration = round(settings.segment_duration * rate) / rate
    second = (settings.second_omega_n, settings.zeta, settings.second_mode)
    most = MOST_RANDOM_SAMPLES if settings.random_times else MOST_SUMMED_SAMPLES
    record = simulate(
        truth,
        duration=fitted_segments(settings) * duration or min(settings.segments * duration, most / rate),
        sample_rate=CLOCK_RATE if settings.random_times else rate,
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
        record = Record(record.values, record.sample_rate, name="reading")
    limit = max(HIGHEST_OMEGA, 1.04 * truth.omega_n)  # keeps the truth's mark in sight
    duration, kernels = min(duration, record.duration), 2 if settings.two_kernels else 1
    experiment = Experiment(record, duration, duration, limit, truth, settings.noise, quantity, kernels=kernels)
    return _at_random_times(experiment, rate, settings.seed) if settings.random_times else experiment


def _at_random_times(experiment: Experiment, rate: float, seed: int) -> Experiment:
    motion = experiment.record
    labels: dict[str, Any] = {"quantity": motion.quantity, "name": motion.names}
    is_kept = np.random.default_rng([seed, 1]).permutation(motion.samples) < round(rate * motion.duration)
    values = np.where(is_kept, motion.values, np.nan)
    record, uneven = Record(values, CLOCK_RATE, **labels), UnevenRecord(motion.times, values, **labels)
    return replace(experiment, record=record, motion=motion, uneven=uneven, random_rate=rate)


SUNSPOTS_LABEL = "Sunspots, 1700–2008"
SUNSPOTS_ABOUT = (
    "Yearly sunspot numbers, the series that Yule modelled in 1927 as a randomly disturbed "
    "pendulum. Public-domain data from the US National Geophysical Data Center."
)


def read_sunspots() -> Record:
    rows = [line for line in read_asset("data/sunspots.csv").splitlines() if not line.startswith("#")]
    years, numbers = np.loadtxt(rows, delimiter=",", skiprows=1, unpack=True)
    return Record(numbers, 1.0, name="sunspots", unit="number", time_unit="year", start=float(years[0]))


@cache
def built_in_sources() -> dict[str, Source]:
    """The sources that every visitor has, by their value of the `source` URL key."""
    return {
        "simulation": Source("Simulated oscillator"),
        "sunspots": Source(SUNSPOTS_LABEL, SUNSPOTS_ABOUT, read_sunspots(), segments=7),
    }


UNDRAWN = Source("Mystery system")  # holds its place until a visitor chooses it
MYSTERY_OMEGAS, MYSTERY_ZETAS = (150, 750), (0.03, 0.3)
MYSTERY_SECONDS = 8  # a longer record would allow margins too fine for any eye


def draw_mystery() -> Source:
    """A new one, from the operating system's entropy: no seed exists that a link could give away."""
    rng = np.random.default_rng()
    omega_n, zeta = (np.exp(rng.uniform(*np.log(ends))) for ends in (MYSTERY_OMEGAS, MYSTERY_ZETAS))
    truth = Oscillator(round(omega_n, 1), round(zeta, 4))
    record = simulate(truth, duration=MYSTERY_SECONDS, rng=rng)
    return Source(UNDRAWN.label, record=record, segments=2 * MYSTERY_SECONDS, truth=truth)
