"""The flow conditioned on one record: its draws, its density, and their weights under the exact likelihood."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from sdofcore.checks import Floats
from sdofcore.gp.likelihood import Likelihood
from sdofcore.models.flow_network import log_base, shipped_weights, transform
from sdofcore.models.flow_prior import in_range, log_prior

_LOGISTIC_DEVIATION = math.pi / math.sqrt(3)
_ROUNDS, _ROUND_DRAWS = 20, 1000
_SETTLED_SHARE, _TEMPERED_SHARE = 0.6, 0.15


@dataclass(frozen=True, eq=False)
class ConditionedFlow:
    """A density of x = (log ζ, log θ, log r), with θ taken over `stride` samples.

    `shift` and `spread` are one more layer, an affine one at the base, with which `narrowed` pools a long record.
    """

    summary: Floats
    likelihood: Likelihood
    stride: int
    shift: Floats = field(default_factory=lambda: np.zeros(3))
    spread: Floats = field(default_factory=lambda: np.eye(3))

    def log_density(self, x: Floats) -> Floats:
        base, log_slope = transform(shipped_weights(), self.summary[None], x, to_base=True)
        return self._log_base(base) + log_slope

    def draw(self, count: int, generator: np.random.Generator, reweight: bool) -> tuple[Floats, Floats]:
        """Points in the prior's range, and weights that sum to 1."""
        _, x, log_density = self._propose(count, generator)
        return x, _normalised(self._log_weights(x, log_density) if reweight else np.zeros(len(x)))

    def narrowed(self, generator: np.random.Generator) -> "ConditionedFlow":
        """The flow with its last layer matched to the mean and covariance of its own reweighted draws."""
        flow = self
        for _ in range(_ROUNDS):
            base, x, log_density = flow._propose(_ROUND_DRAWS, generator)
            log_weights = flow._log_weights(x, log_density)
            settled = effective_size(_normalised(log_weights)) > _SETTLED_SHARE * len(x)
            # Weights that fall on a few draws are flattened, so that the layer closes in by steps.
            while effective_size(weights := _normalised(log_weights)) < _TEMPERED_SHARE * len(x):
                log_weights *= 0.7
            spread = np.linalg.cholesky(np.cov(base.T, aweights=weights)) / _LOGISTIC_DEVIATION
            flow = replace(flow, shift=weights @ base, spread=spread)
            if settled:
                break
        return flow

    def points(self, x: Floats) -> Floats:
        """As the likelihood takes them: (θ over one sample, ζ, r)."""
        return np.ascontiguousarray(np.exp(x[:, [1, 0, 2]]) / [self.stride, 1, 1])

    def _propose(self, count: int, generator: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        base = self.shift + generator.logistic(size=(count, 3)) @ self.spread.T
        x, log_slope = transform(shipped_weights(), self.summary[None], base, to_base=False)
        kept = in_range(x)
        if kept.mean() < 0.25:
            raise ValueError(f"{1 - kept.mean():.0%} of the flow's draws are outside its range; use posterior")
        return base[kept], x[kept], (self._log_base(base) + log_slope)[kept]

    def _log_base(self, base: Floats) -> Floats:
        return log_base((base - self.shift) @ np.linalg.inv(self.spread).T) - np.log(np.diag(self.spread)).sum()

    def _log_weights(self, x: Floats, log_density: Floats) -> Floats:
        # Integrating σ_f out under a log-uniform prior gives the profiled likelihood, up to a constant.
        nlml = self.likelihood.profiled(self.points(x))[0]
        return log_prior(x, self.likelihood.velocity) - nlml - log_density


def effective_size(weights: Floats) -> float:
    """How many equally weighted draws these are worth."""
    return float(1 / (weights @ weights))


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()
