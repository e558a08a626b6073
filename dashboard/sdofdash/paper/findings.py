"""A run of the paper as plots and words, for the page and the files alike."""

from collections.abc import Callable, Iterable

from sdofcore import PaperRun
from sdofdash.paper.captions import captions
from sdofdash.paper.claims import summary
from sdofdash.paper.figures import DURATION_COLOURS, NOISE_COLOURS, plots
from sdofdash.study.drawing import serialise
from sdofdash.study.findings import Findings

# The colours of the legends whose labels `describe` gives.
LEGENDS = {"duration": DURATION_COLOURS, "noise": NOISE_COLOURS}


def describe(run: PaperRun, seed: int, progress: Callable[[float], None] | None = None) -> Findings:
    claims = captions(run)
    texts = {"summary": summary(run, seed, [claim for caption in claims.values() for claim in caption])}
    texts |= _keys("duration", (f"{duration:g} s" for duration in run.by_duration))
    texts |= _keys("noise", (f"{noise:.0%}" for noise in run.by_noise))
    lists = {f"claims{number}": [claim.cells() for claim in caption] for number, caption in claims.items()}
    return Findings(serialise(plots(run), progress), texts, lists)


def _keys(legend: str, labels: Iterable[str]) -> dict[str, str]:
    return {f"{legend}{index}": label for index, label in enumerate(labels)}
