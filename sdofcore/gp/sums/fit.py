"""Several oscillators, a slow background and noise, fitted together to a record at even or uneven times."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sdofcore._numerics.checks import confidence, one_of, whole
from sdofcore.formatting import Printed, Table, to_figures, with_interval
from sdofcore.gp.adequacy import residual_problems
from sdofcore.gp.intervals import allowed_rise, reach_of_rise
from sdofcore.gp.routes.kalman import BACKGROUND_ZETA
from sdofcore.gp.sums.samples import searchable
from sdofcore.gp.sums.scan import scan
from sdofcore.gp.sums.scoring import (
    MEAN,
    NOISE,
    Optimum,
    components,
    descend,
    has_background,
    mode_count,
    search_bounds,
    standardised,
)
from sdofcore.gp.sums.search import MOST_MODES, SAMPLES_PER_MODE, Found, best_sum
from sdofcore.oscillator import Oscillator
from sdofcore.record import AnyRecord, UnevenRecord

# White residuals score this high somewhere in about one scan in a thousand.
_RINGING_SCORE = 4.8


@dataclass(frozen=True)
class KernelMode(Oscillator):
    """One oscillator of a fit. `aliases` are other frequencies at which it fits as well, or better.

    `strength` is its variance in dB, 0 for the fit's strongest. `doubts` are its aliases and the fit's problems.
    """

    aliases: tuple[float, ...] = ()
    strength: float = 0.0
    doubts: tuple[str, ...] = field(default=(), repr=False)
    _found: Any = field(default=None, repr=False, compare=False)
    _index: int = field(default=0, repr=False, compare=False)
    _spans: dict[tuple[int, float], tuple[float, float]] = field(default_factory=dict, repr=False, compare=False)

    @property
    def q(self) -> float:
        return 1 / (2 * self.zeta)

    @property
    def decay_time(self) -> float:
        """The time in which a free swing, or past critical damping its slower part, falls by the factor e."""
        return (1 / self.zeta if self.zeta < 1 else self.zeta + math.sqrt(self.zeta**2 - 1)) / self.omega_n

    @property
    def log_decrement(self) -> float:
        return math.tau * self.zeta / math.sqrt(1 - self.zeta**2) if self.zeta < 1 else math.inf

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The profile likelihood interval, with everything else refitted. It spans any alias in the range searched.

        An end that the data do not fix is 0 or infinity.

        Args:
            name: "omega_n", "frequency" or "zeta".
            level: The probability, such as 0.95.
        """
        key = int(one_of("name", name, ("omega_n", "frequency", "zeta")) == "zeta"), confidence(level)
        if key not in self._spans:
            self._spans[key] = _profile_interval(self._found, self._index, *key)
        low, high = self._spans[key]
        return (low / math.tau, high / math.tau) if name == "frequency" else (low, high)


@dataclass(frozen=True)
class Background:
    """Slow wandering, with the kernel σ_f² exp(−|τ| / time_scale)."""

    sigma_f: float
    time_scale: float


@dataclass(frozen=True, repr=False)
class KernelSum(Printed):
    """The `modes` by rising frequency, a `background` or None, and `noise` as a share of the variance of them all.

    `nlml` is that of the values less `mean`. `searched` is the range of frequency in which modes were sought.
    `problems` says in plain words where the model does not describe the data.
    """

    modes: tuple[KernelMode, ...]
    background: Background | None
    mean: float
    noise: float
    noise_sd: float
    nlml: float
    converged: bool
    problems: tuple[str, ...]
    searched: tuple[float, float]
    record: AnyRecord = field(compare=False)

    @property
    def adequate(self) -> bool:
        return not self.problems

    @property
    def strongest(self) -> KernelMode | None:
        return max(self.modes, key=lambda mode: mode.sigma_f, default=None)

    @property
    def notes(self) -> tuple[str, ...]:
        """The range searched, each mode's aliases, and the record's own notes."""
        unit = self.record.frequency_unit
        notes = [f"Frequencies up to {to_figures(self.searched[1])} {unit} were searched."]
        notes += [_alias_sentence(mode.frequency, mode.aliases, unit) for mode in self.modes if mode.aliases]
        if self.record.quantity == "acceleration":
            notes.append("An acceleration is fitted with the velocity's kernel, which suits only light damping.")
        return *notes, *self.record.notes

    def table(self) -> Table:
        record, count = self.record, len(self.modes)
        header = ("mode", f"frequency ({record.frequency_unit})", "95% interval", "zeta", "95% interval", "sigma_f")
        rows = [
            (
                str(number),
                *with_interval(mode.frequency, mode.interval("frequency")),
                *with_interval(mode.zeta, mode.interval("zeta")),
                to_figures(mode.sigma_f, 4),
            )
            for number, mode in enumerate(self.modes, 1)
        ]
        notes = [f"Noise: {to_figures(round(100 * self.noise, 4))}% of the variance."]
        if self.background:
            size, time = to_figures(self.background.sigma_f), to_figures(self.background.time_scale)
            notes.append(f"Background: sigma_f {size}, with a time scale of {time} {record.time_unit}.")
        times = " at uneven times" if isinstance(record, UnevenRecord) else ""
        title = f"{count or 'No'} mode{'' if count == 1 else 's'} in a sum of kernels: {record.samples} samples{times}"
        return Table(title, [header, *rows] if rows else [], warnings_of(self), [*notes, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON's types, under an `Identification`'s keys where it has the same things."""
        record = self.record
        modes = [
            {name: getattr(mode, name) for name in ("frequency", "zeta", "sigma_f", "q", "decay_time", "strength")}
            | {
                f"{name}_interval": [end if math.isfinite(end) else None for end in mode.interval(name)]
                for name in ("frequency", "zeta")
            }
            | {"aliases": list(mode.aliases), "doubts": list(mode.doubts)}
            for mode in self.modes
        ]
        return {
            "version": 1,
            "kind": "uneven" if isinstance(record, UnevenRecord) else "ambient",
            "sample_rate": None if isinstance(record, UnevenRecord) else record.sample_rate,
            "samples": record.samples,
            "time_unit": record.time_unit,
            "window": [record.start, record.start + record.duration],
            "channels": list(record.names),
            "quantity": record.quantity,
            "modes": modes,
            "background": self.background and vars(self.background).copy(),
            **{name: getattr(self, name) for name in ("mean", "noise", "nlml", "converged", "adequate")},
            **{name: list(getattr(self, name)) for name in ("searched", "problems", "notes")},
        }


def fit_kernel_sum(record: AnyRecord, *, count: int | None = None, band: Sequence[float] | None = None) -> KernelSum:
    """Minimise the exact NLML of a sum of oscillators, a background and noise. It needs no first guess.

    Args:
        record: One channel of ambient displacement or velocity, at even or uneven times.
        count: How many modes to fit, up to 12. By default a mode is added while it gains more than chance would.
        band: The range (low, high) in which to seek natural frequencies. By default it ends at the Nyquist frequency
            of any grid that the times lie on, and else at about 25 times their rate.
    """
    samples = searchable(record, band)
    if count is not None:
        most = min(MOST_MODES, samples.count // SAMPLES_PER_MODE)
        if count != 0 and whole("count", count) > most:
            raise ValueError(f"count={count} is too many modes for {samples.count} samples; give at most {most}")
        count = int(count)
    seeks_aliases = isinstance(record, UnevenRecord) or samples.omega_range[1] > math.pi * record.sample_rate
    return describe(best_sum(samples, count, seeks_aliases), record)


def describe(found: Found, record: AnyRecord) -> KernelSum:
    samples, x = found.samples, found.best.x
    rows, scale = np.exp(components(x)).tolist(), samples.scale
    modes, problems = [], _problems(found)
    for index, (omega, zeta, variance) in enumerate(rows[: mode_count(x)]):
        aliases = tuple(math.exp(components(alias.x)[index, 0]) / math.tau for alias in found.aliases[index])
        strength = 10 * math.log10(variance / max(row[2] for row in rows[: mode_count(x)]))
        doubts = (_alias_sentence(omega / math.tau, aliases, record.frequency_unit), *problems) if aliases else problems
        modes.append(KernelMode(omega, zeta, scale * math.sqrt(variance), aliases, strength, doubts, found, index))
    background = None
    if has_background(x):
        background = Background(scale * math.sqrt(rows[-1][2]), 2 * BACKGROUND_ZETA / rows[-1][0])
    frequencies = slice(2, 2 + 3 * len(modes), 3)
    at_an_end = (np.abs(search_bounds(samples, x) - x)[:, frequencies] < 1e-6).any()
    return KernelSum(
        modes=tuple(modes),
        background=background,
        mean=float(samples.centre + scale * x[MEAN]),
        noise=float(x[NOISE] / (x[NOISE] + sum(row[2] for row in rows))),
        noise_sd=scale * math.sqrt(x[NOISE]),
        nlml=found.best.value + samples.unscaling,
        converged=found.best.converged and not at_an_end,
        problems=problems,
        searched=(samples.omega_range[0] / math.tau, samples.omega_range[1] / math.tau),
        record=record,
    )


def _alias_sentence(frequency: float, aliases: Sequence[float], unit: str) -> str:
    others = " or ".join(to_figures(alias, 5) for alias in aliases)
    return (
        f"An alias fits about as well, or better: at these times, {to_figures(frequency, 5)} {unit} could be "
        f"{others} {unit}. A band can choose between them."
    )


def warnings_of(fit: Any) -> list[str]:
    warnings = [f"Not adequate. {' '.join(fit.problems)}"] if fit.problems else []
    if not fit.converged:
        warnings.append("Not converged: the search failed or ended at a boundary.")
    return warnings


def _problems(found: Found) -> tuple[str, ...]:
    """Under the right model the innovations are white in their own order, and also ring at no frequency in time."""
    if found.weak == (True,):
        return ("The record cannot be told from noise, so no oscillation stands out.",)
    residuals = standardised(found.samples, found.best.x)[0]
    rings = max(peak.score for peak in scan(found.samples, residuals)) > _RINGING_SCORE
    model = "one oscillator" if found.best.x.size == 5 and len(found.weak) == 1 else "this sum"
    weak = [f"Mode {index + 1} gains no more than chance would." for index, is_weak in enumerate(found.weak) if is_weak]
    return *weak, *residual_problems(residuals[None], 1.0, rings=rings, model=model)


def _profile_interval(found: Found, index: int, axis: int, level: float) -> tuple[float, float]:
    if found.weak[index]:
        return 0.0, math.inf
    samples, best, place = found.samples, found.best, 2 + 3 * index
    rise = allowed_rise(samples.count, best.x.size, math.exp(best.x[place]) * samples.duration / math.tau, level)
    highest = math.log(samples.omega_range[1])
    rivals = [each for each in found.aliases[index] if each.x[place] <= highest and each.value - best.value < 2 * rise]
    ends = [_profile_end(found, each, place + axis, rise, side) for each in (best, *rivals) for side in (-1, 1)]
    return math.exp(min(ends)), math.exp(max(ends))


def _profile_end(found: Found, best: Optimum, place: int, rise: float, side: int) -> float:
    held = np.arange(best.x.size) == place
    held[MEAN] = not found.fits_mean
    # The others follow the held coordinate along this line, as far as the NLML is quadratic.
    sizes = np.sqrt(best.information.diagonal() + 1e-9)
    correlations = best.information / sizes / sizes[:, None] + 1e-6 * np.eye(sizes.size)
    covariances = np.linalg.solve(correlations, np.eye(sizes.size)[place]) / sizes / sizes[place]
    along = covariances / covariances[place]
    along[NOISE], inside = 0.0, best.x

    def rise_at(distance: float) -> float:
        nonlocal inside
        target = best.x[place] + side * distance
        start = inside + (along * (target - inside[place])).clip(-0.5, 0.5)
        start[place] = target
        refitted = descend(found.samples, start, held, tolerance=2e-3, most_steps=30)
        if refitted.value - best.value < rise:
            inside = refitted.x
        return refitted.value - best.value

    room = abs(search_bounds(found.samples, best.x)[int(side > 0), place] - best.x[place])
    return best.x[place] + side * reach_of_rise(rise_at, rise, 1 / covariances[place], room)
