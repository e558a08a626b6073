"""The Methods page: a comparison on many records of one system, and a tab for each estimator that fits a model."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from markupsafe import Markup

from sdofdash.equations import typeset
from sdofdash.pages.methods.comparison import SYMBOLS, ComparisonSettings, compare
from sdofdash.pages.methods.models import MODELS, OBJECTIVES, FittedModel, solve
from sdofdash.pages.methods.problems import EXPERIMENTS
from sdofdash.pages.study import Study, StudyPage
from sdofdash.parameters import Snapshot, read_option
from sdofdash.tasks.progress import Progress

# By their value of the `method` URL key.
TABS = {"comparison": "Comparison"} | {key: method.label for key, method in MODELS.items()}
NETWORKS = ("neural-field", "hybrid", "flow")  # which share the Advanced tab


class MethodsPage(StudyPage):
    """Each tab keeps its own settings and findings."""

    key = "methods"
    styles = ("study", "fitted", "methods")

    def __init__(self) -> None:
        super().__init__()
        self._studies: dict[str, Study] = {}
        self._choose("comparison")
        self.begin()

    def open(self, query: Mapping[str, str]) -> list[str]:
        tab, complaints = read_option(query, "method", TABS)
        self._choose(tab)
        return complaints if query.keys() <= {"method"} else complaints + super().open(query)

    def link(self) -> dict[str, str]:
        return ({"method": self.study.name} if self.study.name in MODELS else {}) | super().link()

    def context(self) -> dict[str, Any]:
        tab = self.study.name
        variables = super().context() | {"tabs": TABS, "networks": NETWORKS, "tab": tab}
        variables |= {"symbols": SYMBOLS, "model": MODELS.get(tab)}
        if tab in MODELS:
            variables |= {"objective": _objective(tab), "meanings": OBJECTIVES[tab][1], "about": EXPERIMENTS[tab].about}
        return variables

    def _choose(self, tab: str) -> None:
        if tab not in self._studies:
            if tab in MODELS:
                settings = EXPERIMENTS[tab]()
                self._studies[tab] = Study(tab, settings, partial(_run_experiment, tab), settings.advice)
            else:
                self._studies[tab] = Study(tab, ComparisonSettings(), compare)
            self.follow(self._studies[tab].settings)
        self.study = self._studies[tab]


@cache
def _objective(method: str) -> list[Markup]:
    """In parts, so that a narrow screen can break the line between them."""
    return [Markup(typeset(part, block=True)) for part in OBJECTIVES[method][0].split(r", \quad")]


def _run_experiment(method: str, settings: Snapshot, progress: Progress) -> FittedModel:
    progress.begin("Simulating the record")
    return solve(method, EXPERIMENTS[method](**settings).problem(), progress)
