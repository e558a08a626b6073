"""The Paper page: the six figures for a seed and a size."""

from collections.abc import Mapping, Sequence

from sdofcore import reproduce_paper
from sdofdash.controls import Control
from sdofdash.paper.findings import LEGENDS, describe
from sdofdash.study.findings import Findings
from sdofdash.study.page import StudyPage, Values
from sdofdash.work.progress import Progress

SEGMENTS = Control("segments", "Segments", 20, 2000, 1000, step=10, whole=True)


class PaperPage(StudyPage):
    def __init__(self, query: Mapping[str, str], complaints: Sequence[str] = ()) -> None:
        super().__init__("paper", [SEGMENTS], compute, query, complaints, legends=LEGENDS)


def compute(values: Values, progress: Progress) -> Findings:
    progress.begin("Running the experiments")
    run = reproduce_paper(segments=values["segments"], rng=values["seed"], progress=progress.report)
    progress.begin("Drawing the figures")
    return describe(run, values["seed"], progress.report)
