"""A result without its samples: all that `modal.html` says of it, on the page and in the report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sdofcore import CurveFit, Harmonic, Identification, Mode, Record, Tone, to_figures, to_precision, with_interval
from sdofdash.report.verdict import amplitude_verdict, band_verdict, frequency_change
from sdofdash.wording import counted, figures, in_page_words, plural

if TYPE_CHECKING:  # since importing these loads the compiler
    from sdofcore import KernelMode, KernelSum

Result: TypeAlias = "Identification | KernelSum"
MAX_LISTED_TONES = 8
PARAMETERS = ("frequency", "omega_n", "zeta")


@dataclass(frozen=True, eq=False)
class ModeSummary:
    estimates: dict[str, tuple[float, float, float]]  # by parameter, each with the ends of its interval
    strength: float
    doubts: tuple[str, ...]
    q: float
    period: float
    decay_time: float
    log_decrement: float
    # A mode of a sum of kernels has none of these.
    band: tuple[float, float] = (0, 0)
    verdict: str | None = None  # the visitor's
    mark: float | None = None  # the frequency that names it in a verdict
    amplitude: tuple[str, ...] = ()  # for a ring-down, sentences on what the amplitude does to it
    varies: bool = False  # whether that is anything at all
    small_amplitude: tuple[float, float, float] | None = None  # its frequency and interval, if that is surely another
    widening: str = ""  # a sentence on the estimates from other bands
    motion: NDArray[np.float64] | None = None  # [frame, channel]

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
    kind: str  # an identification's, or "uneven"
    extent: str
    modes: tuple[ModeSummary, ...]
    names: tuple[str, ...]  # of the fitted channels
    notes: tuple[str, ...]
    time_unit: str
    frequency_unit: str
    omega_unit: str
    uncertain: tuple[ModeSummary, ...] = ()
    band: tuple[float, float] | None = None
    window: tuple[float, float] | None = None
    drawn: str = ""  # the name of the channel in the signal's plot, if several were fitted
    is_power: bool = False  # of a curve
    # Only a record at even times has these.
    sample_rate: float | None = None
    channels: tuple[Channel, ...] = ()
    decays: int = 0
    harmonics: tuple[tuple[float, float, str], ...] = ()  # each one's frequency and strength, and what it is made of
    hits: int = 0
    force: int | None = None  # the number of its column, if one was fitted to
    steady: Tone | None = None
    has_time_fit: bool = False
    tones: tuple[float, ...] = ()  # their frequencies, the strongest first

    @property
    def origin(self) -> str:
        if self.kind == "curve":
            return "a spectrum" if self.is_power else "a curve against frequency"
        if self.kind == "uneven":
            return "samples at uneven times"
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
    def rate_unit(self) -> str:
        return "Hz" if self.time_unit == "s" else f"a {self.time_unit}"

    @property
    def listed_tones(self) -> str:
        """The strongest, by rising frequency."""
        listed = ", ".join(to_figures(frequency, 5) for frequency in sorted(self.tones[:MAX_LISTED_TONES]))
        rest = len(self.tones) - MAX_LISTED_TONES
        return f"{listed} {self.frequency_unit}" + (f" and {rest} weaker" if rest > 0 else "")


def summarise(found: Result, as_read: Any, marks: Mapping[float, float] | None = None) -> Summary:
    """What was `found` in some or all of the record `as_read`. `marks` has the judged modes', by their frequencies."""
    record, marks = found.record, marks or {}
    doubts = {doubt for mode in found.modes for doubt in mode.doubts}
    shared: dict[str, Any] = {
        "modes": tuple(_mode(mode, marks) for mode in found.modes),
        "names": record.names,
        "notes": tuple(in_page_words(note) for note in found.notes if note not in doubts),
        "time_unit": record.time_unit,
        "frequency_unit": record.frequency_unit,
        "omega_unit": f"rad/{record.time_unit}",
    }
    if isinstance(found, Identification):
        shared |= {"uncertain": tuple(_mode(mode, marks) for mode in found.uncertain), "band": found.band}
        shared["drawn"] = record.names[found.main_channel] if record.channels > 1 else ""
    if isinstance(found, CurveFit):
        low, high = (to_figures(end, 5) for end in as_read.frequency[[0, -1]])
        return Summary("curve", f"{as_read.points:,} points, {low} to {high} Hz", is_power=as_read.power, **shared)
    record = found.record
    extent = f"{as_read.samples:,} samples, {to_figures(as_read.duration, 5)} {plural(record.time_unit)}"
    shared["window"] = (record.start, record.start + record.duration)
    if not isinstance(found, Identification):
        return Summary("uneven", extent, band=found.searched, **shared)
    force, tones = found.frf and found.frf.force, sorted(found.tones, key=lambda tone: -tone.amplitude)
    return Summary(
        found.kind,
        extent,
        decays=len(found.decays),
        harmonics=tuple((each.frequency, each.strength, _parents(each)) for each in found.harmonics),
        hits=found.frf.hits if found.frf else 0,
        force=as_read.names.index(force) + 1 if force in as_read.names else None,
        tones=tuple(tone.frequency for tone in tones if tone != found.steady),
        steady=found.steady,
        has_time_fit=found.time_fit is not None,
        channels=tuple(_channel(as_read, index, found.record) for index in range(as_read.channels)),
        sample_rate=as_read.sample_rate,
        **shared,
    )


def _mode(mode: "Mode | KernelMode", marks: Mapping[float, float]) -> ModeSummary:
    shared = ("strength", "doubts", "q", "period", "decay_time", "log_decrement")
    estimates = {name: (getattr(mode, name), *mode.interval(name)) for name in PARAMETERS}
    summary = ModeSummary(estimates, **{name: getattr(mode, name) for name in shared})
    if not isinstance(mode, Mode):
        return summary
    backbone = mode.backbone
    small = (backbone.small_amplitude_frequency, *backbone.interval()) if backbone else None
    return replace(
        summary,
        band=mode.band,
        verdict=mode.verdict,
        mark=marks.get(mode.frequency, float(f"{mode.frequency:.7g}")),
        amplitude=amplitude_verdict(mode),
        varies=bool(backbone and backbone.varies),
        small_amplitude=small if frequency_change(mode) else None,
        widening=band_verdict(mode),
        motion=mode.motion(),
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
