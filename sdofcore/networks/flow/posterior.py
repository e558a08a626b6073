"""The posterior of frequency, damping and noise from a conditional normalising flow.

A flow answers whatever it is shown, so records are screened by the kernel fit and not by the flow.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sdofcore._numerics.arrays import Floats, runs
from sdofcore._numerics.checks import one_of, whole
from sdofcore._numerics.segments import segment_length
from sdofcore.errors import RefusalError
from sdofcore.formatting import Printed, Table, estimate_rows, to_figures
from sdofcore.gp.fit import KernelFit, fit_kernel
from sdofcore.gp.likelihood import prepare
from sdofcore.gp.posterior import FromQuantiles
from sdofcore.gp.prediction import predict
from sdofcore.networks.flow.prior import LENGTHS, THETAS, ZETAS
from sdofcore.networks.flow.sampling import ConditionedFlow, effective_size
from sdofcore.networks.flow.summary import summarise
from sdofcore.oscillator import Oscillator
from sdofcore.record import Record
from sdofcore.simulation import Seed
from sdofcore.surface import Surface

_FEWEST_DRAWS = 200
_POOR_SHARE, _LEAST_SHARE = 0.3, 0.05
# Samples further away than this many decay times have no say in the state.
_MEMORY = 30
_NODES, _NOISE_NODES = 36, 16
# Short of the prior's end, which would otherwise cut the noise's interval.
_MOST_NOISE = 0.55
# A record whose θ may be under the first is thinned towards the second.
_OVERSAMPLED, _THINNED = 1.1 * THETAS[0], 0.4


@dataclass(frozen=True, eq=False, repr=False)
class FlowPosterior(Printed, FromQuantiles):
    """`omega_n`, `frequency`, `zeta` and `noise` (a share of the variance) are the posterior medians.

    `effective_share` is the share of the draws that reweighting leaves in effect: 1 if the flow were exact, and
    NaN if they were not reweighted. `pieces` is how many the record was pooled over.
    """

    reweighted: bool
    effective_share: float
    pieces: int
    _flow: ConditionedFlow
    _x: Floats
    _weights: Floats
    _fit: KernelFit

    @property
    def record(self) -> Record:
        return self._fit.record

    @property
    def noise(self) -> float:
        return self._quantile("noise", 0.5)

    def draws(self, count: int, rng: Seed = None) -> dict[str, Floats]:
        """Joint draws of "omega_n", "frequency", "zeta" and "noise".

        Args:
            count: How many to draw.
            rng: A seed or a NumPy generator.
        """
        return self._named(self._fresh(count, np.random.default_rng(rng)))

    def log_density(self, omega_n: ArrayLike, zeta: ArrayLike, noise: ArrayLike) -> Floats:
        """The log of the flow's density, before the weights, by change of variables. Arrays broadcast.

        Args:
            omega_n: Natural frequencies, in radians per unit time.
            zeta: Damping ratios.
            noise: The noise's shares of the variance.
        """
        omega_n, zeta, noise = np.broadcast_arrays(*(np.asarray(each, dtype=float) for each in (omega_n, zeta, noise)))
        for name, values, top in (("omega_n", omega_n, math.inf), ("zeta", zeta, math.inf), ("noise", noise, 1)):
            if (wrong := values[~((values > 0) & (values < top))]).size:
                raise ValueError(f"{name}={wrong[0]} is out of range; give numbers above 0 and below {top}")
        theta = omega_n * self._flow.stride / self.record.sample_rate
        x = np.log(np.stack([zeta, theta, noise / (1 - noise)], axis=-1))
        stretch = np.log(omega_n) + np.log(zeta) + np.log(noise) + np.log1p(-noise)
        return self._flow.log_density(x.reshape(-1, 3)).reshape(theta.shape) - stretch

    @property
    def surface(self) -> Surface:
        """−log of the flow's density around the draws, before weights, summed over the noise."""

        def around(name: str, count: int) -> Floats:
            low, high = self.interval(name, 0.99)
            margin = (high / low) ** 0.4
            return np.geomspace(low / margin, high * margin, count)

        omega_n, zeta, noise = around("omega_n", _NODES), around("zeta", _NODES), around("noise", _NOISE_NODES)
        noise = noise[noise < 1]
        logs = self.log_density(omega_n[:, None, None], zeta[:, None], noise)
        values = -special.logsumexp(logs, axis=-1, b=np.gradient(noise))
        return Surface(omega_n, zeta, values, None, None, self.record.omega_unit)

    def states(self, times: ArrayLike, count: int, rng: Seed = None) -> Floats:
        """Draws of the signal without its noise, one a row, each under its own draw of the parameters.

        Args:
            times: When to draw it, in any order.
            count: How many to draw.
            rng: A seed or a NumPy generator.
        """
        generator, likelihood = np.random.default_rng(rng), self._flow.likelihood
        points = self._flow.points(self._fresh(count, generator))
        variances = likelihood.terms(points)[0] / generator.chisquare(likelihood.samples, len(points))
        slowest = float((points[:, 0] * np.minimum(points[:, 1], 0.5 / points[:, 1])).min())
        record = _near(self.record, np.asarray(times, dtype=float), _MEMORY / slowest)
        rows = []
        for (theta, zeta, ratio), sigma_f in zip(points, likelihood.segments.scale * np.sqrt(variances), strict=True):
            system = Oscillator(theta * record.sample_rate, zeta, sigma_f)
            drawn = replace(self._fit, system=system, noise=ratio / (1 + ratio))
            rows.append(predict(record, drawn, times).draws(1, generator)[0])
        return np.array(rows)

    def table(self) -> Table:
        record = self.record
        units = {"omega_n": record.omega_unit, "frequency": record.frequency_unit, "zeta": "", "noise": "of variance"}
        rows = estimate_rows(self, units)
        if self.reweighted:
            note = f"Reweighted by the exact likelihood, with {self.effective_share:.0%} of the draws in effect."
        elif self.pieces > 1 or self._flow.stride > 1:
            note = "Not reweighted: the intervals are those of one piece of the record, so wider than they need be."
        else:
            note = "Not reweighted: the intervals are the flow's approximation."
        title = f"Flow posterior from {record.samples} samples"
        return Table(title, [("", "median", "95% interval", "unit"), *rows], notes=[note])

    def _named(self, x: Floats) -> dict[str, Floats]:
        theta, zeta, ratio = self._flow.points(x).T
        omega_n = theta * self.record.sample_rate
        return {"omega_n": omega_n, "frequency": omega_n / math.tau, "zeta": zeta, "noise": ratio / (1 + ratio)}

    def _quantile(self, name: str, share: float) -> float:
        named = self._named(self._x)
        order = (values := named[one_of("name", name, tuple(named))]).argsort()
        weights = self._weights[order]
        return float(np.interp(share, weights.cumsum() - weights / 2, values[order]))

    def _fresh(self, count: int, generator: np.random.Generator) -> Floats:
        """Chosen by weight from several times as many, so that few repeat."""
        count = whole("count", count)
        x, weights = self._flow.draw(max(4 * count, 1000), generator, self.reweighted)
        return x[generator.choice(len(x), count, p=weights) if self.reweighted else slice(count)]


def flow_posterior(record: Record, *, rng: Seed = None, reweight: bool = True, count: int = 2000) -> FlowPosterior:
    """The posterior of one oscillator, from a trained conditional normalising flow.

    A long record is pooled over pieces and an oversampled one is thinned. One that is not a single oscillator, or is
    outside the training range, is refused.

    Args:
        record: One channel of ambient displacement or velocity.
        rng: A seed or a NumPy generator.
        reweight: Whether to correct the draws by importance sampling with the exact likelihood.
        count: How many draws the estimates come from.
    """
    if (count := whole("count", count)) < _FEWEST_DRAWS:
        raise ValueError(f"count={count} is too few draws for an interval; give at least {_FEWEST_DRAWS}")
    fit, stride = screen(record)
    generator, likelihood = np.random.default_rng(rng), prepare(record, None)
    pieces = cut_pieces(likelihood.segments.rows[0, ::stride])
    flow = ConditionedFlow(summarise(pieces, likelihood.velocity), likelihood, stride)
    # Weighed even when the weights are not wanted, since they show where the flow has gone astray.
    x, weights = flow.draw(count, generator, reweight=True)
    exact = flow
    if pieces.shape[1] < record.samples or effective_size(weights) < _POOR_SHARE * count:
        exact = flow.narrowed(generator)
        x, weights = exact.draw(count, generator, reweight=True)
    if (share := effective_size(weights) / count) < _LEAST_SHARE:
        raise RefusalError(
            f"the flow misses this record's posterior, with {share:.1%} of its draws in effect", instead=["posterior"]
        )
    if reweight:
        return FlowPosterior(True, share, len(pieces), exact, x, weights, fit)
    centre = weights @ x
    x, weights = flow.draw(count, generator, reweight=False)
    low, high = np.quantile(x, [0.025, 0.975], axis=0)
    if ((centre < low) | (centre > high))[:2].any():
        raise ValueError("the flow alone misses this record's posterior; leave reweight=True")
    return FlowPosterior(False, math.nan, len(pieces), flow, x, weights, fit)


def _near(record: Record, times: Floats, reach: float) -> Record:
    """The part of the record within `reach` measured samples of `times`, which spares smoothing a long one whole."""
    if not times.size or not np.isfinite(times).all():
        return record
    values = record.values.ravel()
    present = np.flatnonzero(~np.isnan(values))
    ends = present.searchsorted((np.array([times.min(), times.max()]) - record.start) * record.sample_rate)
    first, last = present[np.clip(ends + math.ceil(reach) * np.array([-1, 1]), 0, present.size - 1)]
    start = record.start + first / record.sample_rate
    return Record(values[first : last + 1], record.sample_rate, quantity=record.quantity, start=start)


def screen(record: Record) -> tuple[KernelFit, int]:
    """The kernel fit and the stride at which the flow reads the record; ValueError if it cannot be answered."""
    segment_length(record, None)
    longest = int(np.diff(runs(~np.isnan(record.values.ravel()))).max(initial=0))
    if longest < LENGTHS[0]:
        raise RefusalError(
            f"the record has {longest} samples in a row, and the flow is trained on {LENGTHS[0]} or more",
            "give a longer one",
            ["posterior"],
        )
    fit = fit_kernel(record)
    if fit.problems:
        raise RefusalError(
            f"the flow takes one oscillator under a steady random force. {' '.join(fit.problems).rstrip('.')}",
            instead=["identify"],
        )
    theta = fit.omega_n / record.sample_rate
    oversampled = fit.interval("omega_n")[0] / record.sample_rate < _OVERSAMPLED
    stride = min(math.ceil(_THINNED / theta), longest // LENGTHS[0]) if oversampled else 1
    hertz = record.sample_rate / stride / math.tau
    _check_inside(fit, "frequency", THETAS[0] * hertz, THETAS[1] * hertz, f" {record.frequency_unit}")
    _check_inside(fit, "zeta", *ZETAS, "")
    if fit.noise > _MOST_NOISE:
        raise RefusalError(
            f"noise is {fit.noise:.0%} of the variance, outside the flow's range of up to {_MOST_NOISE:.0%}",
            instead=["posterior"],
        )
    return fit, stride


def cut_pieces(values: Floats) -> Floats:
    """Equal pieces without gaps, one a row, as long as the training allows."""
    stretches = runs(~np.isnan(values))
    longest = int(np.diff(stretches).max())
    length = longest // math.ceil(longest / LENGTHS[1])
    starts = [start for first, end in stretches for start in range(first, end - length + 1, length)]
    return values[np.add.outer(starts, np.arange(length))]


def _check_inside(fit: KernelFit, name: str, lowest: float, highest: float, unit: str) -> None:
    """The whole interval must be in range: one cut short by the prior would look surer than the data are."""
    low, high = fit.interval(name)
    if low < lowest or high > highest:
        raise RefusalError(
            f"{name} may be from {to_figures(low)} to {to_figures(high)}{unit}, which reaches outside the flow's "
            f"range of {to_figures(lowest)} to {to_figures(highest)}{unit} for this record",
            instead=["posterior"],
        )
