"""The likelihood at each (θ, ζ) with the noise maximised, or integrated, out."""

import math

import numpy as np
from scipy import special

from sdofcore._numerics.arrays import Floats, interpolation_weights
from sdofcore.gp.coordinates import MOST_NOISE, from_points, to_points
from sdofcore.gp.likelihood import Likelihood

_NUDGE = 4e-3
_MOST_ROUNDS = 12
_COARSE_STEP, _MOST_EXCESS = 5, 0.01
# The prior chance of no noise. Without it, clean records of heavy damping are read as a little noisy.
_CLEAN = 0.15
_NEAR = np.linspace(-4.5, 4.5, 10)
_ANYWHERE = np.linspace(0.0, 0.999, 14)


def with_noise_refitted(likelihood: Likelihood, points: Floats) -> tuple[Floats, Floats]:
    """The lowest NLML over the noise, sought from each point's own, and the σ_f that goes with it."""
    return _refit(likelihood, points)[:2]


def best_noise(likelihood: Likelihood, points: Floats) -> tuple[Floats, Floats]:
    """The noise ratio at which each point is most likely, and the σ_f that goes with it."""
    _, sigma_f, x, _ = _refit(likelihood, points)
    return to_points(x, likelihood.velocity)[:, 2], sigma_f


def grid_with_noise_refitted(likelihood: Likelihood, grid: Floats) -> tuple[Floats, Floats]:
    """The same on a grid of points with shape (θ, ζ, 3), as flat arrays.

    The best noise varies slowly along a fine grid. So it is sought on a coarse one and interpolated, and sought again
    only in cells where that may be off by enough to raise the NLML.
    """
    is_sorted = (np.diff(grid[:, 0, 0]) > 0).all() and (np.diff(grid[0, :, 1]) > 0).all()
    if min(grid.shape[:2]) <= 3 * _COARSE_STEP or not is_sorted:
        return with_noise_refitted(likelihood, grid.reshape(-1, 3))
    axes = np.log(grid[:, 0, 0]), np.log(grid[0, :, 1])
    nodes = [np.linspace(0, axis.size - 1, axis.size // _COARSE_STEP + 2).round().astype(int) for axis in axes]
    _, _, x, widths = _refit(likelihood, grid[np.ix_(*nodes)].reshape(-1, 3))
    best, widths = (values.reshape(len(nodes[0]), -1) for values in (x[:, 2], widths))
    errors = np.zeros(best.shape)
    for k, (axis, chosen) in enumerate(zip(axes, nodes, strict=True)):
        # Linear interpolation is off by about a quarter of what it would be without the nearest node.
        places, values = axis[chosen, None], best.swapaxes(0, k)
        share = (places[1:-1] - places[:-2]) / (places[2:] - places[:-2])
        missed = np.abs(values[1:-1] - (1 - share) * values[:-2] - share * values[2:]) / 4
        errors += np.pad(missed, ((1, 1), (0, 0)), mode="edge").swapaxes(0, k)
    rows, columns = (interpolation_weights(axis, axis[chosen]) for axis, chosen in zip(axes, nodes, strict=True))
    noise, error = (np.einsum("ai,aj->ij", rows, values @ columns).ravel() for values in (best, errors / widths))
    points = to_points(np.column_stack([np.log(grid[..., :2]).reshape(-1, 2), noise]), likelihood.velocity)
    results, doubtful = np.empty((2, len(points))), error**2 / 2 > _MOST_EXCESS
    if not doubtful.all():
        results[:, ~doubtful] = likelihood.profiled(points[~doubtful])
    if doubtful.any():
        results[:, doubtful] = with_noise_refitted(likelihood, points[doubtful])
    return results[0], results[1]


def with_noise_integrated(likelihood: Likelihood, points: Floats) -> Floats:
    """−log of the likelihood averaged over the noise: either none, or uniform in the square root of its share.

    σ_f needs no integral: under the prior 1/σ_f, it only adds a constant to the profiled NLML.
    """
    lowest, _, x, widths = _refit(likelihood, points)
    nodes = np.repeat(x[:, None], _NEAR.size, axis=1)
    # Where the peak is cut off at no noise, the nodes are spread over what is left of it.
    first = np.maximum(x[:, 2] + _NEAR[0] * widths, 0.0)
    nodes[..., 2] = np.linspace(first, np.minimum(x[:, 2] + _NEAR[-1] * widths, MOST_NOISE), _NEAR.size).T
    near = to_points(nodes.reshape(-1, 3), likelihood.velocity).reshape(nodes.shape)
    values = likelihood.profiled(near.reshape(-1, 3))[0].reshape(len(x), -1)
    integral = _integrate(near[..., 2], values)

    # Weak data leave likelihood beyond those nodes, so there the prior's whole range is added.
    weak = (values[:, -1] < lowest + 6) | ((first > 0) & (values[:, 0] < lowest + 6)) | (widths > 0.5)
    if weak.any():
        far = np.repeat(points[weak, None], _ANYWHERE.size, axis=1)
        far[..., 2] = _ANYWHERE**2 / (1 - _ANYWHERE**2)
        more = likelihood.profiled(far.reshape(-1, 3))[0].reshape(len(far), -1)
        integral[weak] = _integrate(np.hstack([near[weak, :, 2], far[..., 2]]), np.hstack([values[weak], more]))
    clean = likelihood.profiled(points * [1, 1, 0])[0]
    return -np.logaddexp(math.log(_CLEAN) - clean, math.log1p(-_CLEAN) - integral)


def _integrate(ratios: Floats, values: Floats) -> Floats:
    order = ratios.argsort(axis=1)
    ratios, values = np.take_along_axis(ratios, order, 1), np.take_along_axis(values, order, 1)
    gaps = np.maximum(np.diff(np.sqrt(ratios / (1 + ratios)), axis=1), 1e-300)
    # Exact where the NLML is linear between nodes, so a wide gap to a far node adds nothing false.
    mean = special.exprel(-np.abs(np.diff(values, axis=1)))
    return -special.logsumexp(np.log(gaps) + np.log(mean) - np.minimum(values[:, 1:], values[:, :-1]), axis=1)


def _refit(likelihood: Likelihood, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Newton's method on each point's noise coordinate: the NLML, σ_f, the coordinates, and the peak's width."""

    def profiled(x: Floats) -> tuple[Floats, Floats]:
        return likelihood.profiled(to_points(x, likelihood.velocity))

    x = from_points(points, likelihood.velocity, np.array([[-np.inf] * 3, [np.inf] * 3]))
    values, sigma_f = profiled(x)
    active, longest, widths = np.arange(len(x)), np.ones(len(x)), np.empty(len(x))
    for _ in range(_MOST_ROUNDS):
        trials = x[active]
        near, far = (profiled(trials + np.array([0, 0, k * _NUDGE]))[0] - values[active] for k in (1, 2))
        slope, curvature = (4 * near - far) / (2 * _NUDGE), np.abs(far - 2 * near) / _NUDGE**2 + 1e-9
        # Against the boundary, the slope sets the width more than the curvature does.
        widths[active] = np.minimum(1 / (np.sqrt(curvature) + np.maximum(slope, 0) * (trials[:, 2] == 0) / 2), 1.0)
        step = np.clip(-slope / curvature, np.maximum(-longest[active], -trials[:, 2]), longest[active])
        step = np.minimum(step, np.maximum(MOST_NOISE - trials[:, 2], 0))
        trials[:, 2] += step
        promised = -step * (slope + curvature * step / 2)
        worth = promised > 1e-3
        active, trials, step, promised = active[worth], trials[worth], step[worth], promised[worth]
        if not active.size:
            break
        tried, tried_sigma_f = profiled(trials)
        gain = values[active] - tried
        better = active[gain > 0]
        x[better], values[better], sigma_f[better] = trials[gain > 0], tried[gain > 0], tried_sigma_f[gain > 0]
        longest[active[gain <= 0]] /= 3
        longest[active[(gain > promised / 2) & (np.abs(step) >= 1)]] *= 2
        # A short step that gains what its parabola promised has reached the bottom.
        active = active[(np.abs(gain - promised) > 0.02) | (np.abs(step) > 0.2)]
        if not active.size:
            break
    return values, sigma_f, x, widths
