"""The live numbers that a lesson can quote. This runs in the thread pool."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdofcore import KernelFit, KernelSum, Oscillator, SegmentFits
from sdofdash.pages.explore.analysis import Analysis, fit_whole, focus_on
from sdofdash.pages.explore.groups import Beliefs
from sdofdash.pages.explore.scene import Point, Scene
from sdofdash.pages.explore.settings import of_record
from sdofdash.pages.explore.sources import built_in_sources
from sdofdash.pages.lessons.lesson import Lesson
from sdofdash.parameters import Snapshot
from sdofdash.wording import figures, plural

UNKNOWN = "–"
MOST_RECORDS = 200
# Every record is fitted again when a slider moves, so long ones get a shorter tally.
MOST_SAMPLES = 1_200_000


class Trial(NamedTuple):
    """One record's estimate of ζ, and its interval."""

    zeta: float
    low: float
    high: float


# A class draws the same hundred records at once, and each new record would otherwise refit all the earlier ones.
@lru_cache(maxsize=16 * MOST_RECORDS)
def _trial(settings: Snapshot) -> Trial:
    _, fit = fit_whole(built_in_sources()[settings.source].experiment(settings))
    return Trial(fit.zeta, *fit.interval("zeta"))


def run_trials(settings: Snapshot, count: int, samples: int) -> tuple[Trial, ...]:
    """The latest of `count` records of `samples` each, whose seeds lead up to that of `settings`."""
    kept = min(count, MOST_RECORDS, max(MOST_SAMPLES // samples, 2))
    seeds = range(settings.seed - kept + 1, settings.seed + 1)
    return tuple(_trial(of_record(settings).replace(seed=seed)) for seed in seeds)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the views show. A number that it cannot give, such as an error with no truth, is NaN."""

    analysis: Analysis
    trials: tuple[Trial, ...] = ()
    guess: Point | None = None
    selection: tuple[int, ...] = ()
    beliefs: Beliefs | None = None

    @property
    def fit(self) -> KernelFit | KernelSum:
        return self.analysis.fit

    @property
    def system(self) -> Oscillator:
        return self.analysis.system

    @property
    def segments(self) -> SegmentFits | None:
        return self.analysis.segments

    @property
    def truth(self) -> Oscillator | None:
        return self.analysis.experiment.truth

    def error(self, zeta: float) -> float:
        return zeta / self.truth.zeta - 1 if self.truth else np.nan

    def margin(self, name: str) -> float:
        low, high = self.analysis.intervals[name]
        return (high - low) / 2 / getattr(self.system, name)

    def excess(self, point: Point | None) -> float:
        """How far the pooled NLML at a point lies above the fit's."""
        if point is None or isinstance(self.fit, KernelSum):
            return np.nan
        return max(focus_on(self.analysis, None).try_guess(*point)[1] - self.fit.nlml, 0)

    def mean_zeta(self, content: str | None = None) -> float:
        if not self.segments:
            return np.nan
        zeta = self.segments.zeta
        return _mean(zeta if content is None else zeta[self.segments.content == content])

    def selected_share(self, content: str) -> float:
        return _mean(self.segments.content[list(self.selection)] == content) if self.segments else np.nan


def gather(lesson: Lesson, scene: Scene) -> Evidence:
    """What a `scene` shows. Only a `lesson` that has the tally pays for fitting its records."""
    request = scene.request
    trials: tuple[Trial, ...] = ()
    if "tally" in lesson.views:
        trials = run_trials(request.settings, lesson.records_drawn(request.settings), scene.analysis.record.samples)
    beliefs = scene.group if isinstance(scene.group, Beliefs) else None
    return Evidence(scene.analysis, trials, request.guess, request.selection, beliefs)


def _mean(values: NDArray[np.float64]) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan


@dataclass(frozen=True)
class Fact:
    label: str
    pattern: str  # formats the value; it may name the record's `time` and `omega` units
    measure: Callable[[Evidence], float]
    digits: int = 0  # significant figures, in place of the pattern's own format


FACTS = {
    "omega_n": Fact("Estimate of ωₙ", "{} {omega}", lambda e: e.system.omega_n, 4),
    "zeta": Fact("Estimate of ζ", "{}", lambda e: e.system.zeta, 3),
    "true_omega_n": Fact("True ωₙ", "{:g} {omega}", lambda e: e.truth.omega_n if e.truth else np.nan),
    "true_zeta": Fact("True ζ", "{:g}", lambda e: e.truth.zeta if e.truth else np.nan),
    "zeta_error": Fact("Error in ζ", "{:+.1%}", lambda e: e.error(e.system.zeta)),
    "omega_n_margin": Fact("95% margin on ωₙ", "±{:.1%}", lambda e: e.margin("omega_n")),
    "zeta_margin": Fact("95% margin on ζ", "±{:.1%}", lambda e: e.margin("zeta")),
    "duration": Fact("Record", "{:g} {time}", lambda e: e.analysis.record.duration),
    "period": Fact("Period", "{} {time}", lambda e: e.system.period, 2),
    "decay_time": Fact("Decay time", "{} {time}", lambda e: 1 / (e.system.zeta * e.system.omega_n), 2),
    "decay_cycles": Fact("Cycles to decay", "{:.1f}", lambda e: 1 / (2 * np.pi * e.system.zeta)),
    "mean_zeta": Fact("Mean of the segments’ ζ", "{}", lambda e: e.mean_zeta(), 3),
    "mean_zeta_error": Fact("Error of that mean", "{:+.1%}", lambda e: e.error(e.mean_zeta())),
    "resonant_zeta": Fact("Mean ζ, resonant", "{}", lambda e: e.mean_zeta("resonant"), 3),
    "high_zeta": Fact("Mean ζ, high-frequency", "{}", lambda e: e.mean_zeta("high"), 3),
    "selected_resonant": Fact("Resonant, of those selected", "{:.0%}", lambda e: e.selected_share("resonant")),
    "selected_high": Fact("High-frequency, of those selected", "{:.0%}", lambda e: e.selected_share("high")),
    "guess_excess": Fact("The guess’s NLML, above the best", "{:,.2f}", lambda e: e.excess(e.guess)),
    "truth_excess": Fact(
        "The truth’s NLML, above the best",
        "{:,.2f}",
        lambda e: e.excess((e.truth.omega_n, e.truth.zeta) if e.truth else None),
    ),
    "posterior_zeta": Fact("ζ, with the prior", "{}", lambda e: e.beliefs.informed.zeta if e.beliefs else np.nan, 3),
    "records": Fact("Records", "{:.0f}", lambda e: len(e.trials) or np.nan),
    "caught": Fact(
        "Intervals that hold the truth",
        "{:.0f}",
        lambda e: sum(low <= e.truth.zeta <= high for _, low, high in e.trials) if e.trials and e.truth else np.nan,
    ),
    "lowest_zeta": Fact("Lowest ζ", "{}", lambda e: min((trial.zeta for trial in e.trials), default=np.nan), 3),
    "highest_zeta": Fact("Highest ζ", "{}", lambda e: max((trial.zeta for trial in e.trials), default=np.nan), 3),
}


def write_facts(evidence: Evidence) -> dict[str, str]:
    """Every fact of the `evidence` as text, by its name."""
    record = evidence.analysis.record
    units = {"time": plural(record.time_unit), "omega": record.omega_unit}
    texts = {}
    for name, fact in FACTS.items():
        value = fact.measure(evidence)
        text = fact.pattern.format(figures(value, fact.digits) if fact.digits else value, **units)
        texts[name] = text.replace("-", "−") if np.isfinite(value) else UNKNOWN
    return texts
