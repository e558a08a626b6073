"""An identification without its samples: all that `modal.html` says of it, on the page and in the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sdofcore import Harmonic, Identification, Mode, Record, Tone, to_figures, to_precision, with_interval
from sdofdash.report.verdict import amplitude_verdict, band_verdict, frequency_change
from sdofdash.wording import counted, figures, in_page_words, plural

MAX_LISTED_TONES = 8
PARAMETERS = ("frequency", "omega_n", "zeta")


@dataclass(frozen=True, eq=False)
class ModeSummary:
    estimates: dict[str, tuple[float, float, float]]  # by parameter, each with the ends of its interval
    band: tuple[float, float]
    strength: float
    doubts: tuple[str, ...]
    verdict: str | None  # the visitor's
    mark: float  # the frequency that names it in a verdict
    q: float
    period: float
    decay_time: float
    log_decrement: float
    amplitude: tuple[str, ...]  # for a ring-down, sentences on what the amplitude does to it
    varies: bool  # whether that is anything at all
    small_amplitude: tuple[float, float, float] | None  # its frequency with an interval, if that is surely another
    widening: str  # a sentence on the estimates from other bands
    motion: NDArray[np.float64]  # [frame, channel]

    @property
    def frequency(self) -> float:
        return self.estimates["frequency"][0]

    def texts(self, name: str, scale: float = 1.0) -> tuple[str, str]:
        """The estimate of the parameter `name` and its interval, both times `scale`."""
        value, low, high = (scale * number for number in self.estimates[name])
        return with_interval(value, (low, high))

    @property
    def regime(self) -> str:
        """Empty for a mode that surely swings."""
        zeta, low, high = self.estimates["zeta"]
        if zeta < 0.9 or high < 1:
            return ""
        return "overdamped" if low > 1 else "about critically damped"

    @property
    def band_text(self) -> str:
        low, high = self.band
        return " to ".join(to_precision(end, (high - low) / 10) for end in self.band)


@dataclass(frozen=True)
class Channel:
    """One that was fitted is described as it was fitted, with any correction."""

    name: str
    unit: str
    quantity: str | None
    missing: int
    is_fitted: bool


@dataclass(frozen=True)
class Summary:
    kind: str
    decays: int
    modes: tuple[ModeSummary, ...]
    uncertain: tuple[ModeSummary, ...]
    harmonics: tuple[tuple[float, float, str], ...]  # each one's frequency and strength, and what it is made of
    hits: int
    force: int | None  # the number of its column, if one was fitted to
    names: tuple[str, ...]  # of the fitted channels
    window: tuple[float, float]
    steady: Tone | None
    has_time_fit: bool
    tones: tuple[float, ...]  # their frequencies, the strongest first
    notes: tuple[str, ...]
    band: tuple[float, float] | None
    channels: tuple[Channel, ...]
    drawn: str  # the name of the channel in the signal's plot, if several were fitted
    samples: int
    sample_rate: float
    time_unit: str
    frequency_unit: str
    omega_unit: str

    @property
    def origin(self) -> str:
        if self.kind == "forced":
            return counted(self.hits, "hammer hit") if self.hits else "a forced test"
        return counted(self.decays, "free decay") if self.kind == "decay" else "ambient vibration"

    @property
    def doubts(self) -> dict[str, list[int]]:
        """The numbers of the modes that have each doubt."""
        held = dict.fromkeys(doubt for mode in self.modes for doubt in mode.doubts)
        return {doubt: [n for n, mode in enumerate(self.modes, 1) if doubt in mode.doubts] for doubt in held}

    @property
    def unshared(self) -> list[str]:
        return [doubt for doubt, numbers in self.doubts.items() if len(numbers) == 1]

    @property
    def strongest(self) -> int | None:
        """Its index among the modes."""
        return next(iter(self.by_strength), None)

    @property
    def by_strength(self) -> list[int]:
        return sorted(range(len(self.modes)), key=lambda index: -self.modes[index].strength)

    @property
    def unnamed_force(self) -> int | None:
        """The force's number, if only its pulses show it to be one."""
        return self.force if self.force and self.channels[self.force - 1].quantity != "force" else None

    @property
    def others(self) -> str:
        """A count of the peaks that are not among the modes."""
        rejected = sum(mode.verdict == "rejected" for mode in self.uncertain)
        counts = [
            f"{rejected} rejected",
            f"{len(self.uncertain) - rejected} uncertain",
            counted(len(self.harmonics), "harmonic"),
        ]
        return ", ".join(count for count in counts if not count.startswith("0"))

    def duration(self, value: float, digits: int) -> str:
        """A time to so many significant `digits`, with its unit."""
        if self.time_unit == "s" and value < 0.1:
            return f"{figures(1000 * value, digits)} ms"
        return f"{figures(value, digits)} {plural(self.time_unit)}"

    @property
    def extent(self) -> str:
        duration = to_figures(self.samples / self.sample_rate, 5)
        return f"{self.samples:,} samples, {duration} {plural(self.time_unit)}"

    @property
    def rate_unit(self) -> str:
        return "Hz" if self.time_unit == "s" else f"a {self.time_unit}"

    @property
    def listed_tones(self) -> str:
        """The strongest, by rising frequency."""
        listed = ", ".join(to_figures(frequency, 5) for frequency in sorted(self.tones[:MAX_LISTED_TONES]))
        rest = len(self.tones) - MAX_LISTED_TONES
        return f"{listed} {self.frequency_unit}" + (f" and {rest} weaker" if rest > 0 else "")


def summarise(found: Identification, as_read: Record, marks: Mapping[float, float] | None = None) -> Summary:
    """What was `found` in some or all of the record `as_read`. `marks` has the judged modes', by their frequencies."""
    record, force = found.record, found.frf and found.frf.force
    tones = sorted(found.tones, key=lambda tone: -tone.amplitude)
    return Summary(
        kind=found.kind,
        decays=len(found.decays),
        modes=tuple(_mode(mode, marks or {}) for mode in found.modes),
        uncertain=tuple(_mode(mode, marks or {}) for mode in found.uncertain),
        harmonics=tuple((each.frequency, each.strength, _parents(each)) for each in found.harmonics),
        hits=found.frf.hits if found.frf else 0,
        force=as_read.names.index(force) + 1 if force in as_read.names else None,
        names=record.names,
        window=(record.start, record.start + record.duration),
        tones=tuple(tone.frequency for tone in tones if tone != found.steady),
        steady=found.steady,
        has_time_fit=found.time_fit is not None,
        notes=tuple(map(in_page_words, found.notes)),
        band=found.band,
        channels=tuple(_channel(as_read, index, found.record) for index in range(as_read.channels)),
        drawn=record.names[found.main_channel] if record.channels > 1 else "",
        samples=as_read.samples,
        sample_rate=as_read.sample_rate,
        time_unit=as_read.time_unit,
        frequency_unit=as_read.frequency_unit,
        omega_unit=as_read.omega_unit,
    )


def _mode(mode: Mode, marks: Mapping[float, float]) -> ModeSummary:
    backbone = mode.backbone
    small = (backbone.small_amplitude_frequency, *backbone.interval()) if backbone else None
    shared = ("band", "strength", "doubts", "verdict", "q", "period", "decay_time", "log_decrement")
    return ModeSummary(
        estimates={name: (getattr(mode, name), *mode.interval(name)) for name in PARAMETERS},
        mark=marks.get(mode.frequency, float(f"{mode.frequency:.7g}")),
        amplitude=amplitude_verdict(mode),
        varies=bool(backbone and backbone.varies),
        small_amplitude=small if frequency_change(mode) else None,
        widening=band_verdict(mode),
        motion=mode.motion(),
        **{name: getattr(mode, name) for name in shared},
    )


def _parents(harmonic: Harmonic) -> str:
    terms = ((harmonic.order, harmonic.parent), (harmonic.partner_order, harmonic.partner))
    parts = [f"{order} × {to_figures(mode.frequency, 5)}" for order, mode in terms if mode]
    return " + ".join(parts).replace("+ -", "− ")


def _channel(as_read: Record, index: int, fitted: Record) -> Channel:
    name, missing = as_read.names[index], np.isnan(as_read.values.reshape(as_read.samples, -1)[:, index]).sum()
    record = fitted if name in fitted.names else as_read
    place = record.names.index(name)
    return Channel(name, record.units[place], record.quantities[place], int(missing), record is fitted)
