"""One oscillator at uneven times, behind the interface that the surfaces and the posterior use."""

import math
from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import finite, pair
from sdofcore._numerics.segments import Segments
from sdofcore.gp.coordinates import MOST_NOISE, from_points
from sdofcore.gp.likelihood import Likelihood, prepare, profiled_nlml
from sdofcore.gp.newton import Minimum
from sdofcore.gp.sums.samples import one_piece, searchable
from sdofcore.gp.sums.scoring import MEAN, NOISE, search_bounds
from sdofcore.gp.sums.search import Found, best_oscillator
from sdofcore.record import AnyRecord, UnevenRecord

_NUDGE, _MOST_ROUNDS = 0.02, 30


class UnevenLikelihood(Likelihood):
    """θ is ω over `rate`, that of the shortest steps, since they set how little noise the samples can show."""

    def __init__(self, found: Found, mean: float | None) -> None:
        self.found, self.data = found, found.samples
        data, x = found.samples, found.best.x
        self.velocity, self.samples = data.velocity, data.count
        self.rate = max(1 / float(np.quantile(data.steps[data.steps > 0], 0.01)), data.omega_range[1] / math.pi)
        self.length = round(data.duration * self.rate) + 1
        self.mean = x[MEAN] if mean is None else (finite("mean", mean) - data.centre) / data.scale
        self.segments = Segments(
            data.values[None], data.values[:0], data.centre + data.scale * self.mean, data.scale, False
        )

    @cached_property
    def optima(self) -> list[Minimum]:  # type: ignore[override]
        optima = []
        for each in (self.found.best, *self.found.aliases[0]):
            omega, zeta, variance = np.exp(each.x[2:])
            if omega <= self.data.omega_range[1] * (1 + 1e-9):
                point = np.array([[omega / self.rate, zeta, each.x[NOISE] / variance]])
                x = from_points(point, self.velocity, self.bounds())
                optima.append(Minimum(x[0], each.value, each.information[2:, 2:], each.converged, x))
        return optima

    def bounds(self) -> Floats:
        ends = search_bounds(self.data, self.found.best.x)[:, 2:] - [math.log(self.rate), 0, 0]
        ends[:, 2] = 0, MOST_NOISE
        return ends

    def _terms(self, points: Floats, variances: Floats) -> Floats:
        theta, zeta, ratio = points.T
        mean = np.full(len(points), self.mean)
        return self.data.terms(np.column_stack([mean, ratio * variances, theta * self.rate, zeta, variances]))

    def profiled(self, points: Floats) -> tuple[Floats, Floats]:
        if self.data.has_errors:
            return self._amplitude_refitted(points)
        energy, log_det = self._terms(points, np.ones(len(points)))
        return profiled_nlml(energy, log_det, self.samples), np.sqrt(energy / self.samples)

    def _amplitude_refitted(self, points: Floats) -> tuple[Floats, Floats]:
        """Errors leave σ_f no closed form. Each step fits a/σ_f² + b·log σ_f, the NLML's shape without them."""
        x = self.found.best.x
        logs = np.log((x[NOISE] + math.exp(x[4])) / (1 + points[:, 2]))
        values, active, longest = np.full(len(points), np.inf), np.arange(len(points)), np.full(len(points), 4.0)
        last = np.zeros(len(points))
        for _ in range(_MOST_ROUNDS):
            trials = np.exp(logs[active, None] + [-_NUDGE, 0, _NUDGE]).ravel()
            below, here, above = self.data.nlml(self._terms(points[active].repeat(3, axis=0), trials)).reshape(-1, 3).T
            slope = (above - below) / (2 * math.sinh(_NUDGE))
            curvature = np.abs(above + below - 2 * here) / _NUDGE**2 + 1e-9
            longest[active] /= np.where(slope * last[active] > 0, 2, 1)
            step = -np.log(np.maximum(1 + slope / curvature, 1e-9))
            last[active] = step = step.clip(-longest[active], longest[active])
            is_near = np.abs(slope * step) < 0.02
            values[active] = np.minimum(values[active], here + np.where(is_near, slope * step / 2, 0))
            logs[active] += step
            if not (active := active[~is_near]).size:
                break
        return values, np.exp(logs / 2)


_latest: WeakKeyDictionary[UnevenRecord, tuple[tuple[float, float] | None, Found]] = WeakKeyDictionary()


def search_once(record: UnevenRecord, segment_duration: float | None, band: Sequence[float] | None) -> Found:
    """A living record's latest search is kept, so that a fit and its surfaces share it."""
    one_piece(record, segment_duration)
    ends, latest = None if band is None else pair("band", band), _latest.get(record)
    if latest is None or latest[0] != ends:
        latest = _latest[record] = ends, best_oscillator(searchable(record, ends))
    return latest[1]


def prepare_any(
    record: AnyRecord, segment_duration: float | None, mean: float | None = None, band: Sequence[float] | None = None
) -> tuple[Likelihood, float]:
    """Either kind of record's likelihood, and the rate that turns its θ into ω. Only an uneven one takes a `band`."""
    if isinstance(record, UnevenRecord):
        likelihood = UnevenLikelihood(search_once(record, segment_duration, band), mean)
        return likelihood, likelihood.rate
    return prepare(record, segment_duration, mean), record.sample_rate
