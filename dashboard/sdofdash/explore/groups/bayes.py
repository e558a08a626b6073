"""The Bayes group: the visitor's prior, what the data say alone, and the two together."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import stats

from sdofcore import Posterior, posterior
from sdofdash.explore.analysis import PARAMETERS, Analysis
from sdofdash.explore.groups import Group
from sdofdash.plots.beliefs import beliefs_picture
from sdofdash.plots.view import Span
from sdofdash.sources import Settings
from sdofdash.units import ZETA_LABEL, omega_label, with_interval

FRAMED = 0.998  # the share of the prior and of the posterior that the axes hold

# Kept for as long as its record is on show, since moving the prior does not change it.
_ALONE: WeakKeyDictionary[Analysis, Posterior] = WeakKeyDictionary()


def compose(analysis: Analysis, settings: Settings) -> Group:
    record, truth, duration = analysis.record, analysis.experiment.truth, analysis.experiment.pooled_duration
    priors = {
        name: stats.lognorm(settings.prior_width, scale=getattr(settings, f"prior_{name}")) for name in PARAMETERS
    }
    informed = posterior(record, prior=priors, segment_duration=duration)
    alone = _data_alone(analysis)
    group = Group()
    for name, label in zip(PARAMETERS, (omega_label(record), ZETA_LABEL), strict=True):
        true_value = getattr(truth, name) if truth else None
        ends = [*priors[name].interval(FRAMED), *informed.interval(name, FRAMED), *alone.interval(name, 0.98)]
        span = _frame([*ends, true_value] if true_value else ends)
        first, last = priors[name].interval(1 - 1e-6)
        values = np.geomspace(first, last, 200)
        curves = {
            "prior": (values, priors[name].pdf(values)),
            "likelihood": alone.marginal(name),
            "posterior": informed.marginal(name),
        }
        credible = informed.interval(name)
        group.pictures[f"{name}_beliefs"] = beliefs_picture(curves, credible, span, label, truth=true_value)
        median, interval = with_interval(getattr(informed, name), credible)
        group.texts[f"{name}_posterior"] = f"{median}, 95% credible: {interval}"
        group.texts[f"{name}_sway"] = _sway(name, informed, alone, priors[name].interval(0.95))
    return group


def _data_alone(analysis: Analysis) -> Posterior:
    if analysis not in _ALONE:
        record, limit = analysis.record, analysis.experiment.omega_limit
        # The library's vague prior stops at Nyquist, but the visitor's may lie beyond.
        vague = {"omega_n": stats.loguniform(1, limit)} if limit > np.pi * record.sample_rate else None
        _ALONE[analysis] = posterior(record, prior=vague, segment_duration=analysis.experiment.pooled_duration)
    return _ALONE[analysis]


def _frame(points: list[float]) -> Span:
    low, high = min(points), max(points)
    return max(low - 0.05 * (high - low), 0), high + 0.05 * (high - low)


def _sway(name: str, informed: Posterior, alone: Posterior, believed: Span) -> str:
    median, (low, high) = getattr(informed, name), alone.interval(name)
    held, supported = believed[0] <= median <= believed[1], low <= median <= high
    if held and supported:
        return "The posterior suits both your prior and the data."
    if held:
        return "Your prior prevails: the data alone point elsewhere."
    if supported:
        return "The data have overruled your prior."
    return "A compromise: the data pull one way and your prior the other."
