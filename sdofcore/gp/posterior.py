"""The posterior of frequency and damping, with the noise and the amplitude integrated out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import confidence, one_of, whole
from sdofcore.formatting import Printed, Table, estimate_rows
from sdofcore.gp.posterior_grid import Patch, Prior, find_patches, refine
from sdofcore.gp.sums.likelihood import prepare_any
from sdofcore.record import AnyRecord
from sdofcore.simulation import Seed
from sdofcore.surface import Surface

_PARAMETERS = ("omega_n", "zeta")


class FromQuantiles:
    """Gives a posterior its estimates and intervals from its `_quantile`."""

    def _quantile(self, name: str, share: float) -> float:
        raise NotImplementedError

    @property
    def omega_n(self) -> float:
        return self._quantile("omega_n", 0.5)

    @property
    def frequency(self) -> float:
        return self._quantile("frequency", 0.5)

    @property
    def zeta(self) -> float:
        return self._quantile("zeta", 0.5)

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The central credible interval.

        Args:
            name: Any parameter that has a median here.
            level: The probability, such as 0.95.
        """
        tail = (1 - confidence(level)) / 2
        return self._quantile(name, tail), self._quantile(name, 1 - tail)


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Printed, FromQuantiles):
    """`omega_n`, `frequency` and `zeta` are the posterior medians."""

    _patches: tuple[Patch, ...]
    record: AnyRecord
    segment_duration: float | None = None

    @cached_property
    def _cells(self) -> tuple[list[Floats], Floats]:
        """The edges of one fine grid in the logarithms, and each cell's mass."""
        top = max(patch.log_density.max() for patch in self._patches)
        refined = [refine(patch, top) for patch in self._patches]
        every_zeta = np.unique(np.concatenate([edges[1] for edges, _ in refined]))
        zeta = np.union1d(every_zeta[:: max(len(refined) // 2, 1)], every_zeta[-1])
        omega, masses = np.empty(0), []
        for edges, mass in refined:
            below = np.pad(mass.cumsum(axis=1), ((0, 0), (1, 0)))
            mass = np.maximum(np.diff([np.interp(zeta, edges[1], row) for row in below]), 0)
            if omega.size and (gap := edges[0][0] - omega[-1]) > 1e-9:
                # Narrow empty cells beside each patch, so that a curve through the cells' centres falls to 0 there.
                margin = np.arange(1, 5) * min(gap / 10, omega[-1] - omega[-2], edges[0][1] - edges[0][0])
                omega = np.concatenate([omega, omega[-1] + margin, edges[0][0] - margin[::-1], edges[0][:1]])
                masses.append(np.zeros((2 * margin.size + 1, zeta.size - 1)))
            omega = np.concatenate([omega, edges[0][bool(omega.size) :]])
            masses.append(mass)
        return [omega, zeta], np.vstack(masses) / sum(mass.sum() for mass in masses)

    def _margin(self, name: str) -> tuple[Floats, Floats]:
        """The edges of one parameter's cells, in its own units, and their masses."""
        axis = int(one_of("name", name, ("omega_n", "frequency", "zeta")) == "zeta")
        edges, mass = self._cells
        return np.exp(edges[axis]) / (math.tau if name == "frequency" else 1), mass.sum(axis=1 - axis)

    def _quantile(self, name: str, share: float) -> float:
        edges, mass = self._margin(name)
        return float(np.interp(share, np.append(0, mass.cumsum()), edges))

    def marginal(self, name: str) -> tuple[Floats, Floats]:
        """Values of one parameter, and its posterior density at them.

        Args:
            name: "omega_n", "frequency" or "zeta".
        """
        edges, mass = self._margin(name)
        return (edges[1:] + edges[:-1]) / 2, mass / np.diff(edges)

    def draws(self, count: int, rng: Seed = None) -> dict[str, Floats]:
        """Joint draws of "omega_n", "frequency" and "zeta".

        Args:
            count: How many to draw.
            rng: A seed or a NumPy generator.
        """
        generator, (edges, mass) = np.random.default_rng(rng), self._cells
        cells = np.unravel_index(generator.choice(mass.size, whole("count", count), p=mass.ravel()), mass.shape)
        omega_n, zeta = (np.exp(generator.uniform(ends[i], ends[i + 1])) for ends, i in zip(edges, cells, strict=True))
        return {"omega_n": omega_n, "frequency": omega_n / math.tau, "zeta": zeta}

    @cached_property
    def surface(self) -> Surface:
        """−log of the density of (ω, ζ), up to a constant; `threshold(0.95)` bounds the 95% credible region."""
        edges, mass = self._cells
        omega_n, zeta = (np.exp(ends) for ends in edges)
        values = -np.log(mass / np.outer(np.diff(omega_n), np.diff(zeta)) + 1e-300)
        omega_n, zeta = ((ends[1:] + ends[:-1]) / 2 for ends in (omega_n, zeta))
        fine = Surface(omega_n, zeta, values, None, None, self.record.omega_unit)
        inflation = fine.credible_threshold() / fine.threshold()
        return replace(fine, omega_n=omega_n[2::4], zeta=zeta[2::4], nlml=values[2::4, 2::4], inflation=inflation)

    def table(self) -> Table:
        units = {"omega_n": self.record.omega_unit, "frequency": self.record.frequency_unit, "zeta": ""}
        rows = estimate_rows(self, units)
        return Table(f"Posterior from {self.record.samples} samples", [("", "median", "95% interval", "unit"), *rows])


def posterior(
    record: AnyRecord, *, prior: Mapping[str, Any] | None = None, segment_duration: float | None = None
) -> Posterior:
    """The posterior of frequency and damping, with the amplitude and the noise integrated out.

    σ_f has the prior 1/σ_f. The noise's prior gives 15% to no noise, and spreads the rest evenly over the square root
    of its share. Each Nyquist zone that the prior reaches gets its own grid, so a prior can pick an alias. On half a
    million samples or more, in many segments, some of the segments rule out nodes far from the peak, and a spline
    through every third node is used near it if that is good to 1% of the density. An uneven record's own errors
    leave σ_f no closed form, so there it is maximised out.

    Args:
        record: One channel of ambient displacement or velocity.
        prior: Maps "omega_n" and "zeta" to frozen `scipy.stats` distributions. One left out is log-uniform: ω up to
            Nyquist, or to the end of an uneven record's search, and ζ up to 10.
        segment_duration: The length of the segments, which count as independent. By default there is one.
    """
    likelihood, rate = prepare_any(record, segment_duration, band=_band_of(prior))
    shift = np.array([math.log(rate), 0.0])
    given = {one_of("prior", name, _PARAMETERS): each for name, each in (prior or {}).items()}
    limits = np.minimum(likelihood.bounds()[:, :2], [np.inf, math.log(10)]) + shift
    priors = [_read_prior(name, given.get(name), *ends) for name, ends in zip(_PARAMETERS, limits.T, strict=True)]
    is_open = "omega_n" in given and given["omega_n"].support()[1] == math.inf
    return Posterior(find_patches(likelihood, priors, shift, is_open), record, segment_duration)


def _band_of(prior: Mapping[str, Any] | None) -> tuple[float, float] | None:
    """The frequencies that hold the prior's mass, within which an uneven record is searched."""
    if not prior or prior.get("omega_n") is None:
        return None
    nodes = _read_prior("omega_n", prior["omega_n"], -200.0, 0.0).nodes
    return math.exp(nodes[0]) / math.tau, math.exp(nodes[-1]) / math.tau


def _read_prior(name: str, distribution: Any, low: float, high: float) -> Prior:
    if distribution is None:
        return Prior(np.zeros_like, np.empty(0), low, high)
    try:
        ends, at_zero = distribution.support(), float(distribution.cdf(0))
        quantiles = distribution.ppf(at_zero + (1 - at_zero) * np.array([1e-6, 0.01, 0.2, 0.5, 0.8, 0.99, 1 - 1e-6]))
        distribution.logpdf(quantiles)
    except (AttributeError, TypeError):
        raise ValueError(
            f"the prior for {name} is {distribution!r}; give a frozen distribution, such as scipy.stats.uniform(1, 9)"
        ) from None
    if not at_zero < 1 - 1e-9:
        raise ValueError(
            f"the prior for {name} has no mass above 0; give one with valid parameters and positive values"
        )
    nodes = np.log(np.maximum(quantiles, math.exp(low - 10)))
    # Just inside the support, where the density is finite. An open end stops where prior and data both do.
    low = math.log(ends[0]) + 1e-9 if ends[0] > 0 else min(low, nodes[0])
    high = math.log(ends[1]) - 1e-9 if ends[1] < math.inf else max(high, nodes[-1])
    return Prior(lambda x: np.maximum(distribution.logpdf(np.exp(x)), -1e300) + x, nodes, low, high)
