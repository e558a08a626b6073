"""Grids that close in on the mass of a posterior of frequency and damping."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from sdofcore._numerics.arrays import Floats, Mask
from sdofcore.gp.coordinates import from_points, search_scales, to_points
from sdofcore.gp.dependence import estimate_inflation
from sdofcore.gp.likelihood import Likelihood
from sdofcore.gp.newton import Minimum, minimise
from sdofcore.gp.noise_profile import with_noise_integrated, with_noise_refitted
from sdofcore.gp.optimum import optima
from sdofcore.gp.sums.likelihood import UnevenLikelihood

_NODES, _FEWEST_NODES, _FINER = 31, 11, 8
_NODES_ACROSS, _MOST_GRIDS = 17, 12
# A fall in log density past which a region holds no mass worth a node.
_NEGLIGIBLE = 11.0
# A grid resolves a peak if it has several nodes within this fall, which is three standard deviations.
_RESOLVED = 4.5
_MOST_ZONES, _LEAST_SHARE = 48, 1e-4
# A long record's pilot has about this many samples. It rules out a node that it finds this much less likely.
_PILOT_SAMPLES, _LEAST_THINNING, _RULED_OUT = 1 << 16, 8, 3 * _NEGLIGIBLE
_SPLINE_ERROR = 0.01


class Patch(NamedTuple):
    """The log density of (log ω, log ζ) on a grid, up to a constant that all patches share.

    A grid that follows a ridge has each row's lowest and highest log ζ in `ends`, and its second axis runs from 0 to 1.
    """

    axes: list[Floats]
    log_density: Floats
    ends: Floats | None = None


class Prior(NamedTuple):
    """One parameter's prior on its logarithm: the log density, nodes that span its bulk, and its support's ends."""

    log_density: Callable[[Floats], Floats]
    nodes: Floats
    low: float
    high: float


def find_patches(likelihood: Likelihood, priors: list[Prior], shift: Floats, is_open: bool) -> tuple[Patch, ...]:
    """One for each Nyquist zone with any mass. `shift` turns (log θ, log ζ) into the `priors`' coordinates."""
    density = _Density(likelihood, priors, shift)
    peaks = _peaks_by_alias(density) if isinstance(likelihood, UnevenLikelihood) else _peaks_by_zone(density, is_open)
    # Laplace's estimate of each zone's mass is rough, and decides only how many nodes the zone gets, if any.
    masses = np.array([np.log(_widths(found[0])).sum() - found[0].value for found in peaks.values()])
    patches = [
        density.patch(zone, found, max(round(_NODES * share**0.35), _FEWEST_NODES))
        for (zone, found), share in zip(peaks.items(), np.exp(masses - masses.max()), strict=True)
        if share > _LEAST_SHARE
    ]
    return tuple(patches)


class _Density:
    """Prior times likelihood. Each Nyquist zone holds its own alias of every optimum, and so gets its own grid.

    A zone is (low, high) in log θ.
    """

    def __init__(self, likelihood: Likelihood, priors: list[Prior], shift: Floats) -> None:
        self.likelihood, self.priors, self.shift = likelihood, priors, shift
        # Linked segments count for less than independent ones would.
        self.inflation = max(estimate_inflation(likelihood, axis) for axis in (0, 1))
        thinning = min(likelihood.samples // _PILOT_SAMPLES, len(likelihood.segments.rows) // _LEAST_THINNING)
        self.pilot = likelihood.thinned(thinning) if thinning >= _LEAST_THINNING else None

    def peaks(self, number: int, zone: tuple[float, float], rivals: list[Minimum] | None = None) -> list[Minimum]:
        """Where a descent leads from each optimum's alias in this zone, the `number`th from 0; the best first."""
        likelihood, priors, bounds = self.likelihood, self.priors, self.likelihood.bounds()
        bounds[:, 0], bounds[:, 1] = zone, (priors[1].low, priors[1].high)
        rivals = rivals or optima(likelihood)[:3]
        points = to_points(np.array([rival.x for rival in rivals]), likelihood.velocity)
        if number:
            theta, zeta = points[:, 0], np.minimum(points[:, 1], 1)
            decay, turn = theta * np.minimum(points[:, 1], 1 / points[:, 1]), theta * np.sqrt(1 - zeta**2)
            alias = np.hypot(decay, math.tau * math.ceil(number / 2) + (-1) ** number * turn)
            points[:, 0], points[:, 1] = alias, decay / alias

        def objective(x: Floats) -> Floats:
            inside = x.clip(*bounds)
            prior = sum(each.log_density(inside[:, i] + self.shift[i]) for i, each in enumerate(priors))
            return likelihood.profiled(to_points(x, likelihood.velocity))[0] / self.inflation - np.maximum(prior, -1e30)

        scales = partial(search_scales, length=likelihood.length)
        found = [minimise(objective, x, bounds, scales, 0.02) for x in from_points(points, likelihood.velocity, bounds)]
        return sorted(found, key=lambda peak: peak.value)

    def patch(self, zone: tuple[float, float], peaks: list[Minimum], count: int) -> Patch:
        """A grid that starts on the prior's bulk and the `peaks`, and closes in on the zone's mass."""
        priors = [self.priors[0]._replace(low=zone[0] + self.shift[0], high=zone[1] + self.shift[0]), self.priors[1]]
        ratio = to_points(peaks[0].x[None], self.likelihood.velocity)[0, 2]
        axes = [_first_nodes(peaks, i, self.shift[i], prior) for i, prior in enumerate(priors)]
        for _ in range(_MOST_GRIDS):
            values = self._on_grid(axes, ratio, exact=False)
            values = np.maximum(values - values.max(), -700.0)
            axes, resolved = map(
                list, zip(*(_closer(axes[i], values.max(axis=1 - i), priors[i], count) for i in (0, 1)), strict=True)
            )
            if all(resolved):
                break
        rows = values[values.max(axis=1) > -_NEGLIGIBLE]
        if (rows > rows.max(axis=1, keepdims=True) - _RESOLVED).sum(axis=1).max() <= count // 3:
            return self._along_ridge(axes, ratio, priors, count)
        return Patch(axes, self._on_grid(axes, ratio, exact=True))

    def _along_ridge(self, axes: list[Floats], ratio: float, priors: list[Prior], count: int) -> Patch:
        """For a ridge that slips between a grid's nodes, as past critical damping, where the data fix only ω/ζ well."""
        omega, across, limits = axes[0], np.linspace(0, 1, _NODES_ACROSS), (priors[1].low, priors[1].high)
        ends = np.tile(axes[1][[0, -1]], (omega.size, 1))
        is_resolved = False
        for turn in range(_MOST_GRIDS):
            for _ in range(_MOST_GRIDS):
                zeta = ends[:, :1] + np.diff(ends) * across
                points, prior = self._nodes(omega, zeta, ratio)
                nlml = with_noise_refitted(self.likelihood, points.reshape(-1, 3))[0].reshape(prior.shape)
                values = prior - nlml / self.inflation
                ends, resolved = _row_ends(zeta, values, limits)
                if resolved.all():
                    break
            if is_resolved or turn == _MOST_GRIDS - 1:
                break
            ridge = values.max(axis=1)
            closer, is_resolved = _closer(omega, np.maximum(ridge - ridge.max(), -700.0), priors[0], count)
            omega, ends = closer, np.column_stack([np.interp(closer, omega, each) for each in ends.T])
        points, prior = self._nodes(omega, ends[:, :1] + np.diff(ends) * across, ratio)
        nlml = with_noise_integrated(self.likelihood, points.reshape(-1, 3)).reshape(prior.shape)
        return Patch([omega, across], prior - nlml / self.inflation, ends)

    def _nodes(self, omega: Floats, zeta: Floats, ratio: float) -> tuple[Floats, Floats]:
        """The points, a row for each log ω and with the log ζ of that row or of all; and their log priors."""
        points = np.stack(np.broadcast_arrays(np.exp(omega - self.shift[0])[:, None], np.exp(zeta), ratio), axis=-1)
        return points, self.priors[0].log_density(omega)[:, None] + self.priors[1].log_density(zeta)

    def _on_grid(self, axes: list[Floats], ratio: float, exact: bool) -> Floats:
        points, prior = self._nodes(axes[0], axes[1], ratio)

        def log_likelihood(nodes: Mask) -> Floats:
            if exact:
                return -with_noise_integrated(self.likelihood, points[nodes]) / self.inflation
            return -self._screened(points[nodes], prior[nodes]) / self.inflation

        if (
            self.pilot
            and min(prior.shape) == _NODES
            and (values := _by_spline(log_likelihood, axes, prior)) is not None
        ):
            return values
        return prior + log_likelihood(np.ones(prior.shape, bool)).reshape(prior.shape)

    def _screened(self, points: Floats, prior: Floats) -> Floats:
        """The NLML at its best noise, but only an estimate of it at nodes that the pilot rules out.

        Nodes far from the peak cost a pass over the record each. The pilot's evidence against a node must outweigh the
        prior's by itself, since the other segments can be expected to add to it, but not by how much.
        """
        if self.pilot is None:
            return with_noise_refitted(self.likelihood, points)[0]
        rough, scale = with_noise_refitted(self.pilot, points)[0], self.likelihood.samples / self.pilot.samples
        best = (prior - scale * rough / self.inflation).argmax()
        excess, nlml = rough - rough[best], np.empty(len(points))
        ruled_out = excess / self.inflation > np.maximum(prior - prior[best], 0) + _RULED_OUT
        nlml[~ruled_out] = with_noise_refitted(self.likelihood, points[~ruled_out])[0]
        nlml[ruled_out] = nlml[best] + scale * excess[ruled_out]
        return nlml


def _by_spline(log_likelihood: Callable[[Mask], Floats], axes: list[Floats], prior: Floats) -> Floats | None:
    """The log density from every third node, or None if that misses a node that is checked in each cell.

    Near its peak, a long record's log likelihood is almost quadratic.
    """
    known, values = np.zeros(prior.shape, bool), np.zeros(prior.shape)
    known[::3, ::3] = known[1::3, 1::3] = True
    values[known] = log_likelihood(known)
    spline = scipy.interpolate.RectBivariateSpline(axes[0][::3], axes[1][::3], values[::3, ::3])(*axes)
    depth = (prior + values)[known].max() - (prior + values)[known]
    return prior + spline if (np.abs(spline - values)[known] <= _SPLINE_ERROR * (1 + depth)).all() else None


def _peaks_by_zone(density: _Density, is_open: bool) -> dict[tuple[float, float], list[Minimum]]:
    """In the zones that the prior reaches; and if it `is_open` above, in further ones while the data outweigh it."""
    prior, shift = density.priors[0], density.shift[0]
    low, high = prior.low - shift, prior.high - shift
    first, last = (int(math.exp(min(end, 40)) / math.pi) for end in (low + 1e-7, high - 1e-7))
    if last - first >= _MOST_ZONES:
        first = max(first, int(math.exp(np.median(prior.nodes) - shift) / math.pi) - _MOST_ZONES // 2)
    peaks: dict[tuple[float, float], list[Minimum]] = {}
    for number in range(first, first + _MOST_ZONES):
        # Odd and even zones mirror the spectrum in turn, so it takes two poor ones to end the search.
        values = [found[0].value for found in peaks.values()]
        if number > last and (not is_open or min(values[-2:]) > min(values) + _NEGLIGIBLE):
            break
        start, stop = max(low, math.log(math.pi * number) if number else low), math.log(math.pi * (number + 1))
        zone = start, stop if is_open else min(stop, high)
        peaks[zone] = density.peaks(number, zone)
    return peaks


def _peaks_by_alias(density: _Density) -> dict[tuple[float, float], list[Minimum]]:
    """Uneven times have no Nyquist zones, so each optimum that the search kept gets the frequencies nearest to it."""
    prior, shift = density.priors[0], density.shift[0]
    rivals = sorted(optima(density.likelihood), key=lambda rival: rival.x[0])
    places = np.array([rival.x[0] for rival in rivals])
    edges = [prior.low - shift, *(places[1:] + places[:-1]) / 2, prior.high - shift]
    return {zone: density.peaks(0, zone, [rival]) for zone, rival in zip(pairwise(edges), rivals, strict=True)}


def refine(patch: Patch, top: float) -> tuple[list[Floats], Floats]:
    """The edges of a finer grid, and each cell's mass for a density of 1 at the log density `top`."""
    edges = [
        np.interp(np.arange((axis.size - 1) * _FINER + 1) / _FINER, np.arange(axis.size), axis) for axis in patch.axes
    ]
    values = np.maximum(patch.log_density - top, -700.0)
    for i, (axis, fine) in enumerate(zip(patch.axes, edges, strict=True)):
        values = scipy.interpolate.pchip_interpolate(axis, values, (fine[1:] + fine[:-1]) / 2, axis=i)
    mass = np.exp(values) * np.outer(*map(np.diff, edges))
    if patch.ends is None:
        return edges, mass
    ends = scipy.interpolate.pchip_interpolate(patch.axes[0], patch.ends, (edges[0][1:] + edges[0][:-1]) / 2)
    zeta, own = np.linspace(ends.min(), ends.max(), edges[0].size), ends[:, :1] + np.diff(ends) * edges[1]
    below = np.pad((mass * np.diff(ends)).cumsum(axis=1), ((0, 0), (1, 0)))
    return [edges[0], zeta], np.diff([np.interp(zeta, *row) for row in zip(own, below, strict=True)])


def _widths(peak: Minimum) -> Floats:
    return 1 / np.sqrt(np.maximum(peak.hessian.diagonal()[:2], 1.0))


def _first_nodes(peaks: list[Minimum], axis: int, shift: float, prior: Prior) -> Floats:
    nodes = [prior.nodes]
    for peak in peaks:
        nodes.append(peak.x[axis] + shift + _widths(peak)[axis] * np.array([-12, -5, -2, 0, 2, 5, 12]))
    return np.unique(np.clip(np.concatenate(nodes), prior.low, prior.high).round(12))


def _closer(nodes: Floats, ridge: Floats, prior: Prior, count: int) -> tuple[Floats, bool]:
    """New nodes over where the density's `ridge` is not negligible, and whether the old ones had resolved it."""
    kept = np.flatnonzero(ridge > -_NEGLIGIBLE)
    span = max(nodes[-1] - nodes[0], 1e-3)
    low = nodes[kept[0] - 1] if kept[0] else max(nodes[0] - span, prior.low)
    high = nodes[kept[-1] + 1] if kept[-1] < nodes.size - 1 else min(nodes[-1] + span, prior.high)
    contained = low >= nodes[0] - 1e-9 and high <= nodes[-1] + 1e-9
    # Half the nodes go evenly and half by height, so that a sharp peak on a plateau gets its share.
    edges = np.union1d([low, high], nodes[(nodes > low) & (nodes < high)])
    height = np.exp(np.interp(edges, nodes, ridge) / 3)
    mass = np.append(0, np.cumsum(np.diff(edges) * (height[1:] + height[:-1])))
    share = (mass / mass[-1] + (edges - low) / (high - low)) / 2
    return np.interp(np.linspace(0, 1, count), share, edges), bool(
        contained and np.count_nonzero(ridge > -_RESOLVED) >= 4
    )


def _row_ends(nodes: Floats, values: Floats, limits: tuple[float, float]) -> tuple[Floats, Mask]:
    """For rows of even nodes: new ends around each row's mass, and whether its nodes had resolved that."""
    values, step = values - values.max(axis=1, keepdims=True), nodes[:, 1:2] - nodes[:, :1]
    weights = scipy.special.softmax(values, axis=1)
    centre = (weights * nodes).sum(axis=1, keepdims=True)
    deviation = np.sqrt((weights * (nodes - centre) ** 2).sum(axis=1, keepdims=True))
    # From the moments, so that the ends run smoothly from row to row.
    ends = centre + np.maximum(6 * deviation, step) * [-1, 1]
    spills = (values[:, [0, -1]] > -_RESOLVED) & (np.abs(nodes[:, [0, -1]] - limits) > 1e-9)
    ends = np.where(spills, nodes[:, [0, -1]] + step * _NODES_ACROSS * [-1, 1], ends)
    return ends.clip(*limits), ~spills.any(axis=1) & (deviation > 0.7 * step)[:, 0]
