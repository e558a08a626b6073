"""What each of Explore's folded groups shows. A folded group computes nothing."""

import math
from dataclasses import dataclass

import numpy as np

from sdofcore import Posterior, Record, identify, posterior, predict, to_figures, with_interval
from sdofdash.pages.explore.analysis import PARAMETERS, Analysis
from sdofdash.pages.explore.settings import Faults
from sdofdash.pages.explore.sources import Experiment
from sdofdash.pages.explore.wording import describe_system
from sdofdash.pages.page import Page
from sdofdash.parameters import Snapshot
from sdofdash.plots.bayes import DRAW_COLOURS, band_picture, beliefs_picture
from sdofdash.plots.view import Picture, Span
from sdofdash.tasks.limits import explain
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task
from sdofdash.wording import ZETA_LABEL, counted, omega_label

FRAMED = 0.998  # the share of the prior and of the posterior that the axes hold
SHOWN_CYCLES = 6
FEWEST_SAMPLES, MOST_SAMPLES = 24, 400
CURVE_POINTS = 500
GAP = (0.33, 0.67)  # of the window
MOST_LISTED_MODES = 3
EFFECTS = {
    "random_times": "At random times no two frequencies give the same samples, so there are no aliases.",
    "tone": "A tone is a spike in the spectrum, for which the kernel has no term.",
    "force_memory": "A force with memory is not white: it tilts the spectrum.",
    "cubic": "The spring stiffens in large swings, so the peak really does rise and spread.",
    "accelerometer": "The kernel takes this acceleration for a displacement; the mode search is told what it is.",
    "anti_alias": "The filter removes the spectrum's tail, which the kernel expects to find.",
    "missing": "The likelihood skips missing samples, so they cost precision and add no bias.",
}
# For one kernel, and for two.
FINDINGS = {
    "fails": ("The kernel no longer fits.", "Two kernels fail the check."),
    "lost": ("The kernel finds no best fit.", "Two kernels find no best fit."),
    "alias": ("The kernel fits, but at an alias.", "Two kernels fit, but at an alias."),
    "passes": ("The kernel passes its check.", "Two kernels pass the check."),
}
INVITATION = "It assumes one linear mode, a white force and an unfiltered displacement. Break one of these."


@dataclass(frozen=True, eq=False)
class Group:
    pictures: dict[str, Picture]


@dataclass(frozen=True, eq=False)
class Beliefs(Group):
    """The visitor's prior, what the data say alone, and the two together. The texts are by parameter."""

    alone: Posterior
    informed: Posterior
    estimates: dict[str, str]
    sways: dict[str, str]


@dataclass(frozen=True, eq=False)
class Verdict(Group):
    """Whether the kernel still fits, and what each fault does."""

    holds: bool
    sentence: str
    truth: str
    effects: str


def compose_group(analysis: Analysis, settings: Snapshot, previous: Group | None) -> Group | None:
    """The group that the `settings` unfold for an `analysis`. `previous` is one of the same record, to spare work."""
    match settings.view:
        case "bayes":
            return _beliefs(analysis, settings, previous.alone if isinstance(previous, Beliefs) else None)
        case "process":
            return _process(analysis, settings)
        case "break":
            return _verdict(analysis, settings)
    return None


def _beliefs(analysis: Analysis, settings: Snapshot, alone: Posterior | None) -> Beliefs:
    from scipy import stats  # late, as it would add half a second to every start

    experiment, truth = analysis.experiment, analysis.experiment.truth
    record, duration = experiment.uneven or experiment.record, None if experiment.uneven else experiment.pooled_duration
    priors = {name: stats.lognorm(settings.prior_width, scale=settings[f"prior_{name}"]) for name in PARAMETERS}
    informed = posterior(record, prior=priors, segment_duration=duration)
    if alone is None:
        # The library's vague prior stops at Nyquist, but the visitor's may lie beyond.
        limit = experiment.omega_limit
        is_open = experiment.uneven or limit > np.pi * experiment.sample_rate
        vague = {"omega_n": stats.loguniform(1, limit)} if is_open else None
        alone = posterior(record, prior=vague, segment_duration=duration)
    group = Beliefs({}, alone, informed, {}, {})
    for name, label in zip(PARAMETERS, (omega_label(analysis.record), ZETA_LABEL), strict=True):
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
        group.estimates[name] = "{}, 95% credible: {}".format(*with_interval(getattr(informed, name), credible))
        group.sways[name] = _sway(name, informed, alone, priors[name].interval(0.95))
    return group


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


def _process(analysis: Analysis, settings: Snapshot) -> Group:
    """The fitted process before any data, given noisy samples, and across a gap."""
    fit, record, rate = analysis.fit, analysis.record, analysis.experiment.sample_rate
    count = np.clip(SHOWN_CYCLES * analysis.system.period * rate, FEWEST_SAMPLES, MOST_SAMPLES)
    window = record.window(record.start, record.start + min(round(count) / rate, record.duration))
    times = np.linspace(window.times[0], window.times[-1], CURVE_POINTS)
    place = np.linspace(0, 1, window.samples)
    in_gap = (place > GAP[0]) & (place < GAP[1])
    given, withheld = np.where(in_gap, np.nan, window.values), np.where(in_gap, window.values, np.nan)
    gapped = Record(given, window.sample_rate, quantity=window.quantity, time_unit=window.time_unit, start=window.start)

    denoised, filled = predict(window, fit, times), predict(gapped, fit, times)
    # So far from the samples that they say nothing, the conditioned process is the prior.
    decay = min(mode.omega_n * min(mode.zeta, 1 / (2 * mode.zeta)) for mode in analysis.modes)
    prior = predict(window, fit, times + window.duration + 20 / decay)
    prior_draws = prior.draws(len(DRAW_COLOURS), rng=settings.seed)

    reach = 1.05 * np.nanmax(np.abs(np.concatenate([*prior_draws, *prior.band(), window.values]) - fit.mean))
    y_range = (fit.mean - reach, fit.mean + reach)
    pictures = {
        "prior_draws": band_picture(window, times, prior.band(), y_range, draws=prior_draws),
        "denoised": band_picture(window, times, denoised.band(), y_range, mean=denoised.mean, given=window.values),
        "gap": band_picture(window, times, filled.band(), y_range, mean=filled.mean, given=given, withheld=withheld),
    }
    return Group(pictures)


def _verdict(analysis: Analysis, settings: Snapshot) -> Verdict:
    fit, nyquist = analysis.fit, math.pi * settings.sample_rate
    truth = describe_system(settings.omega_n, settings.zeta)
    if settings.second_mode:
        truth += f" · {describe_system(settings.second_omega_n, settings.zeta)}"
    if settings.tone:
        truth += f" · tone at {settings.tone_frequency:g} Hz"

    is_above = settings.omega_n > nyquist
    aliased = is_above and not settings.random_times
    notes = [effect for key, effect in EFFECTS.items() if settings[key]]
    if settings.second_mode and not settings.two_kernels:
        notes.insert(0, "The kernel has one peak to spend on two modes.")
    if aliased:
        notes.insert(0, f"ωₙ lies above Nyquist, {nyquist:.0f} rad/s, and the fit looks only below it.")
        if not (settings.anti_alias or settings.two_kernels):
            notes.insert(1, "On the NLML surface, each optimum but the truth's is an alias.")
    elif is_above:
        notes.insert(0, f"ωₙ lies above Nyquist, {nyquist:.0f} rad/s.")
    elif settings.sample_rate != Faults.sample_rate or settings.random_times:
        notes.append(f"Nyquist is at {nyquist:.0f} rad/s. Lower the rate or raise ωₙ, until it lies above.")
    if analysis.record.duration < (settings.segments - 0.5) * analysis.experiment.segment_duration:
        samples = (analysis.experiment.uneven or analysis.record).samples
        length = counted(len(analysis.segments.start), "segment") if analysis.segments else counted(samples, "sample")
        notes.append(f"To stay quick, the record stops after {length}.")

    if settings.two_kernels and settings.second_mode and not settings.random_times:
        aliased |= settings.second_omega_n > nyquist
    outcome = "fails" if not fit.adequate else "lost" if not fit.converged else "alias" if aliased else "passes"
    effects = " ".join(notes) or ("" if settings.two_kernels else INVITATION)
    return Verdict({}, outcome == "passes", FINDINGS[outcome][settings.two_kernels], truth, effects)


@dataclass(frozen=True, eq=False)
class IdentifyTask:
    """`identify`'s answer for an experiment. It takes many times a scene's time, so it follows on its own."""

    experiment: Experiment

    def __call__(self, progress: Progress) -> str:
        if self.experiment.uneven:
            return "needs evenly spaced samples"
        record = self.experiment.record
        told = Record(record.values, record.sample_rate, quantity=self.experiment.quantity)
        found = identify(told, progress=progress.report)
        parts = [describe_system(mode.omega_n, mode.zeta) for mode in found.modes] or ["no resonance stands out"]
        parts += [f"tone at {to_figures(tone.frequency, 4)} Hz" for tone in found.tones]
        more = [f"{len(parts) - MOST_LISTED_MODES} more"] if len(parts) > MOST_LISTED_MODES else []
        return " · ".join(parts[:MOST_LISTED_MODES] + more)


class ModeSearch(Task):
    """Keeps `identify`'s `answer` in step with the record on show, while the assumptions' group is open."""

    def __init__(self, page: Page) -> None:
        super().__init__(page, self._take)
        self.answer = ""
        self._searched: Analysis | None = None

    def follow(self, analysis: Analysis | None, is_wanted: bool) -> None:
        """There is no `analysis` while the one on show is out of date."""
        if analysis is None:
            if self.job:
                self.cancel()
                self._searched = None
        elif analysis is not self._searched:
            self.answer, self._searched = "", analysis if is_wanted else None
            if is_wanted:
                self.start(IdentifyTask(analysis.experiment))

    def _take(self, job: IdentifyTask, outcome: str | Exception) -> None:
        self.answer = outcome if isinstance(outcome, str) else f"no answer: {explain(outcome)}"
