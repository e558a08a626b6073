"""The process conditioned on a record, at any times and under any model, in linear time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore._numerics.checks import confidence, finite, noise_ratio, whole
from sdofcore._numerics.threads import parallel_map
from sdofcore.errors import RefusalError
from sdofcore.formatting import Printed, Table, to_figures
from sdofcore.gp.fit import KernelFit
from sdofcore.gp.likelihood import oscillators_of
from sdofcore.gp.noise_profile import best_noise
from sdofcore.gp.optimum import optimal_point
from sdofcore.gp.routes.kalman import BACKGROUND_ZETA
from sdofcore.gp.sums.fit import KernelSum
from sdofcore.gp.sums.likelihood import prepare_any
from sdofcore.gp.sums.samples import check_repeats, one_piece, read_samples, searchable, takes_velocity
from sdofcore.gp.sums.scoring import MEAN, NOISE, background_row, descend, to_points
from sdofcore.gp.sums.smoother import Timeline
from sdofcore.oscillator import Oscillator
from sdofcore.record import AnyRecord, UnevenRecord, checked_times
from sdofcore.simulation import Seed

_POSTERIOR_DRAWS = 32
# The sizes of known modes are fitted on this many samples around the times asked for.
_SIZING_SAMPLES = 8192
_TONE_ZETA = 1e-6


@dataclass(frozen=True, eq=False)
class _Sums:
    """Equally likely sums, as the filter's points for the values less `centre` and over `scale`."""

    points: Floats
    modes: int
    velocity: bool
    centre: float
    scale: float


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Printed):
    """The `mean` and standard deviation `sd` of the signal without its noise, or of one mode's motion, at `times`."""

    times: Floats
    mean: Floats
    sd: Floats
    record: AnyRecord
    _timeline: Timeline
    _sums: _Sums
    _wanted: Mask
    _means: Floats

    def band(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper edges of the pointwise credible band.

        Args:
            level: The probability, such as 0.95.
        """
        reach = special.ndtri((1 + confidence(level)) / 2) * self.sd
        return self.mean - reach, self.mean + reach

    def draws(self, count: int, rng: Seed = None) -> Floats:
        """Whole signals that could lie behind the record, one a row.

        Args:
            count: How many to draw.
            rng: A seed or a NumPy generator.
        """
        generator, sums = np.random.default_rng(rng), self._sums
        chosen = generator.integers(len(sums.points), size=whole("count", count))
        errors = [self._timeline.error(sums.points[i], self._wanted, generator) for i in chosen]
        return self._means[chosen] + sums.scale * np.array(errors)

    def table(self) -> Table:
        rows = [
            (name, to_figures(values.min(), 5), to_figures(values.max(), 5))
            for name, values in (("times", self.times), ("mean", self.mean), ("sd", self.sd))
        ]
        return Table(f"Prediction at {self.times.size} times", [("", "lowest", "highest"), *rows])


def predict(
    record: AnyRecord, fit: Any, times: ArrayLike, *, mode: int | None = None, noise: float = 0.0, mean: float = 0.0
) -> Prediction:
    """The signal without its noise, by a Kalman smoother.

    Args:
        record: One channel of samples to condition on, all as one piece.
        fit: The model, from this record or another. A kernel fit, a sum, an `Oscillator` or a list of them is taken
            as known. A posterior adds the doubt in its parameters. An `Identification`, a `Mode` or any other estimate
            gives frequencies and dampings, whose sizes are fitted to this record with a background and noise.
        times: When to predict, in any order.
        mode: The position, from 0, of one mode whose own motion is wanted, without the mean and the others.
        noise: For oscillators, which have none of their own: the noise's share of the variance.
        mean: For oscillators, likewise: the level about which they move.
    """
    one_piece(record, None)
    asked = checked_times(times)
    sums = _read_model(record, fit, asked, noise, mean)
    wanted = np.ones(sums.points.shape[1] // 3, bool)
    if mode is not None:
        if not isinstance(mode, int | np.integer) or not -sums.modes <= mode < sums.modes:
            raise ValueError(f"mode={mode!r} is not among the model's {sums.modes}; give a position from 0")
        wanted = np.arange(wanted.size) == mode % sums.modes
    samples = read_samples(record, sums.velocity, sums.centre, sums.scale)
    if isinstance(record, UnevenRecord):
        line = Timeline.merging(samples, record.times, asked, 1.0)
    else:
        places, rate = np.flatnonzero(~np.isnan(record.values.ravel())), record.sample_rate
        line = Timeline.merging(samples, places.astype(float), (asked - record.start) * rate, rate)
    means, variances = np.stack(parallel_map(lambda point: line.smooth(point, wanted), list(sums.points)), axis=1)
    deviation = sums.scale * np.sqrt(np.maximum(variances, 0).mean(axis=0) + means.var(axis=0))
    means = sums.scale * means if mode is not None else sums.centre + sums.scale * (means + sums.points[:, :1])
    return Prediction(asked, means.mean(axis=0), deviation, record, line, sums, wanted, means)


def _read_model(record: AnyRecord, model: Any, asked: Floats, noise: float, mean: float) -> _Sums:
    if isinstance(model, KernelFit):
        if model.band and not isinstance(model.record, UnevenRecord):
            raise RefusalError("a fit to a band does not describe the samples themselves", "fit the whole spectrum")
        return _known(record, [model.system], model.system.sigma_f * math.sqrt(noise_ratio(model.noise)), model.mean)
    if isinstance(model, KernelSum):
        slow = model.background
        extra = [Oscillator(2 * BACKGROUND_ZETA / slow.time_scale, BACKGROUND_ZETA, slow.sigma_f)] if slow else []
        return replace(_known(record, [*model.modes, *extra], model.noise_sd, model.mean), modes=len(model.modes))
    listed = list(model) if isinstance(model, list | tuple) else [model]
    if hasattr(model, "draws") and hasattr(model, "zeta"):
        return _drawn(record, model)
    if hasattr(model, "tones"):
        tones = [(math.tau * tone.frequency, _TONE_ZETA) for tone in model.tones]
        poles = [(mode.omega_n, mode.zeta) for mode in model.modes]
        return replace(_sized(record, poles + tones, asked), modes=len(poles))
    if all(hasattr(each, "zeta") for each in listed) and not all(isinstance(each, Oscillator) for each in listed):
        return _sized(record, [(each.omega_n, each.zeta) for each in listed], asked)
    systems, ratio = oscillators_of(model), noise_ratio(noise)
    check_repeats(record, ratio)
    noise_sd = math.sqrt(ratio) * math.hypot(*(system.sigma_f for system in systems))
    return _known(record, systems, noise_sd, finite("mean", mean))


def _known(record: AnyRecord, systems: Sequence[Oscillator], noise_sd: float, mean: float) -> _Sums:
    scale = math.hypot(noise_sd, *(system.sigma_f for system in systems))
    rows = np.ravel([(system.omega_n, system.zeta, (system.sigma_f / scale) ** 2) for system in systems])
    point = np.array([[0.0, (noise_sd / scale) ** 2, *rows]])
    return _Sums(point, len(systems), takes_velocity(record), mean, scale)


def _drawn(record: AnyRecord, posterior: Any) -> _Sums:
    """The same draws each time, and each with the noise and the size that suit it best."""
    draws = posterior.draws(_POSTERIOR_DRAWS, 0)
    likelihood, rate = prepare_any(posterior.record, getattr(posterior, "segment_duration", None))
    starts = np.column_stack(np.broadcast_arrays(draws["omega_n"] / rate, draws["zeta"], optimal_point(likelihood)[2]))
    ratios, sigma_f = best_noise(likelihood, starts)
    points = np.column_stack([0 * ratios, ratios * sigma_f**2, draws["omega_n"], draws["zeta"], sigma_f**2])
    return _Sums(points, 1, takes_velocity(record), likelihood.segments.mean, likelihood.segments.scale)


def _sized(record: AnyRecord, poles: Sequence[tuple[float, float]], asked: Floats) -> _Sums:
    """An acceleration has no kernel. Near the resonances, the velocity's with a free size stands in for it."""
    samples = searchable(record, None, record.quantity in ("velocity", "acceleration"))
    middle = int(record.times[~np.isnan(record.values.ravel())].searchsorted(np.median(asked)))
    near = samples.part(max(min(middle - _SIZING_SAMPLES // 2, samples.count - _SIZING_SAMPLES), 0), _SIZING_SAMPLES)
    rows = [np.log([omega, zeta, 0.8 / len(poles)]) for omega, zeta in poles]
    start = np.concatenate([[0.0, 0.1], *rows, background_row(near.duration / 100, 0.1)])
    held = np.arange(start.size) % 3 != 1
    held[[MEAN, NOISE, -3]] = False
    return _Sums(to_points(descend(near, start, held, 0.05).x), len(poles), near.velocity, near.centre, near.scale)
