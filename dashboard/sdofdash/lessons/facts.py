"""The live numbers that a lesson can quote. This runs in the thread pool."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sdofcore import KernelFit, Oscillator, SegmentFits
from sdofdash.explore.analysis import Analysis, focus_on
from sdofdash.explore.state import Point
from sdofdash.lessons.lesson import Lesson
from sdofdash.lessons.tally import Trial, run_trials
from sdofdash.sources import Settings
from sdofdash.units import plural

UNKNOWN = "–"


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the views show. A number that it cannot give, such as an error with no truth, is NaN."""

    analysis: Analysis
    trials: tuple[Trial, ...] = ()
    guess: Point | None = None
    selection: tuple[int, ...] = ()

    @property
    def fit(self) -> KernelFit:
        return self.analysis.fit

    @property
    def segments(self) -> SegmentFits:
        return self.analysis.segments

    @property
    def truth(self) -> Oscillator | None:
        return self.analysis.experiment.truth

    def error(self, zeta: float) -> float:
        return zeta / self.truth.zeta - 1 if self.truth else np.nan

    def margin(self, name: str) -> float:
        low, high = self.analysis.intervals[name]
        return (high - low) / 2 / getattr(self.fit, name)

    def excess(self, point: Point | None) -> float:
        """How far the pooled NLML at a point lies above the fit's."""
        if point is None:
            return np.nan
        return max(focus_on(self.analysis, None).try_guess(*point)[1] - self.fit.nlml, 0)

    def mean_zeta(self, content: str | None = None) -> float:
        zeta = self.segments.zeta
        return _mean(zeta if content is None else zeta[self.segments.content == content])

    def selected_share(self, content: str) -> float:
        return _mean(self.segments.content[list(self.selection)] == content)


def gather(lesson: Lesson, settings: Settings, analysis: Analysis) -> Evidence:
    """Only a lesson that shows the tally pays for fitting its records."""
    if "tally" not in lesson.views:
        return Evidence(analysis)
    return Evidence(analysis, run_trials(settings, lesson.records_drawn(settings), analysis.record.samples))


def _mean(values: NDArray[np.float64]) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan


@dataclass(frozen=True)
class Fact:
    label: str
    pattern: str  # formats the value; it may name the record's `time` and `omega` units
    measure: Callable[[Evidence], float]


FACTS = {
    "omega_n": Fact("Estimate of ωₙ", "{:.4g} {omega}", lambda e: e.fit.omega_n),
    "zeta": Fact("Estimate of ζ", "{:#.3g}", lambda e: e.fit.zeta),
    "true_omega_n": Fact("True ωₙ", "{:g} {omega}", lambda e: e.truth.omega_n if e.truth else np.nan),
    "true_zeta": Fact("True ζ", "{:g}", lambda e: e.truth.zeta if e.truth else np.nan),
    "zeta_error": Fact("Error in ζ", "{:+.1%}", lambda e: e.error(e.fit.zeta)),
    "omega_n_margin": Fact("95% margin on ωₙ", "±{:.1%}", lambda e: e.margin("omega_n")),
    "zeta_margin": Fact("95% margin on ζ", "±{:.1%}", lambda e: e.margin("zeta")),
    "duration": Fact("Record", "{:g} {time}", lambda e: e.analysis.record.duration),
    "period": Fact("Period", "{:.2g} {time}", lambda e: e.fit.system.period),
    "decay_time": Fact("Decay time", "{:.2g} {time}", lambda e: 1 / (e.fit.zeta * e.fit.omega_n)),
    "decay_cycles": Fact("Cycles to decay", "{:.1f}", lambda e: 1 / (2 * np.pi * e.fit.zeta)),
    "mean_zeta": Fact("Mean of the segments’ ζ", "{:#.3g}", lambda e: e.mean_zeta()),
    "mean_zeta_error": Fact("Error of that mean", "{:+.1%}", lambda e: e.error(e.mean_zeta())),
    "resonant_zeta": Fact("Mean ζ, resonant", "{:#.3g}", lambda e: e.mean_zeta("resonant")),
    "high_zeta": Fact("Mean ζ, high-frequency", "{:#.3g}", lambda e: e.mean_zeta("high")),
    "selected_resonant": Fact("Resonant, of those selected", "{:.0%}", lambda e: e.selected_share("resonant")),
    "selected_high": Fact("High-frequency, of those selected", "{:.0%}", lambda e: e.selected_share("high")),
    "guess_excess": Fact("Your NLML, above the best", "{:,.2f}", lambda e: e.excess(e.guess)),
    "truth_excess": Fact(
        "The truth’s NLML, above the best",
        "{:,.2f}",
        lambda e: e.excess((e.truth.omega_n, e.truth.zeta) if e.truth else None),
    ),
    "records": Fact("Records", "{:.0f}", lambda e: len(e.trials) or np.nan),
    "caught": Fact(
        "Intervals that hold the truth",
        "{:.0f}",
        lambda e: sum(trial.caught for trial in e.trials) if e.trials and e.truth else np.nan,
    ),
    "lowest_zeta": Fact("Lowest ζ", "{:#.3g}", lambda e: min((trial.zeta for trial in e.trials), default=np.nan)),
    "highest_zeta": Fact("Highest ζ", "{:#.3g}", lambda e: max((trial.zeta for trial in e.trials), default=np.nan)),
}


def write_facts(evidence: Evidence) -> dict[str, str]:
    record = evidence.analysis.record
    units = {"time": plural(record.time_unit), "omega": record.omega_unit}
    texts = {}
    for name, fact in FACTS.items():
        value = fact.measure(evidence)
        text = fact.pattern.format(value, **units) if np.isfinite(value) else UNKNOWN
        texts[name] = text.replace("-", "−", 1) if text.startswith("-") else text
    return texts


def slot_name(fact: str, *, before: bool) -> str:
    """The `data-text` name of a number in a lesson's text."""
    return f"before_{fact}" if before else f"quoted_{fact}"
