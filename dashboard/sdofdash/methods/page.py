"""The Methods page: a comparison on many records of one system, and a tab for each estimator that fits a model."""

from collections.abc import Mapping, Sequence
from functools import partial

from sdofcore import Oscillator, compare_methods
from sdofdash.controls import Control
from sdofdash.equations import typeset
from sdofdash.links import read_choice
from sdofdash.methods import wording
from sdofdash.methods.figures import plots
from sdofdash.methods.problems import EXPERIMENTS
from sdofdash.models.catalogue import ESTIMATORS
from sdofdash.models.findings import solve
from sdofdash.shell import SYSTEM_KEYS
from sdofdash.sources import Simulation
from sdofdash.study.drawing import serialise
from sdofdash.study.findings import Findings
from sdofdash.study.page import StudyPage, Values
from sdofdash.work.progress import Progress

TABS = {"comparison": "Comparison"} | {key: estimator.label for key, estimator in ESTIMATORS.items()}
SLIDERS = (
    *(control for control in Simulation.controls if control.key in SYSTEM_KEYS),
    Control("duration", "Record length", 1, 500, 20, step=1, unit="s"),
    Control("records", "Records", 10, 500, 50, step=5, whole=True),
)


class MethodsPage(StudyPage):
    def __init__(self, query: Mapping[str, str], complaints: Sequence[str] = ()) -> None:
        method, unknown = read_choice(query, "method", TABS)
        complaints = [*complaints, *unknown]
        if method not in ESTIMATORS:
            super().__init__("methods", SLIDERS, compute, query, complaints, tabs=TABS, method=method)
            return
        estimator, experiment = ESTIMATORS[method], EXPERIMENTS[method]
        super().__init__(
            "methods",
            experiment.sliders,
            partial(run_experiment, method),
            query,
            complaints,
            tab={"method": method},
            styles=["fitted"],
            tabs=TABS,
            method=method,
            estimator=estimator,
            experiment=experiment.about,
            # In parts, so that a narrow screen can break the line between them.
            objective=[typeset(part, block=True) for part in estimator.objective.split(r", \quad")],
        )


def run_experiment(method: str, values: Values, progress: Progress) -> Findings:
    progress.begin("Simulating the record")
    return solve(method, EXPERIMENTS[method].build(values), progress)


def compute(values: Values, progress: Progress) -> Findings:
    progress.begin(f"Fitting {values['records']} records")
    comparison = compare_methods(
        Oscillator(values["omega_n"], values["zeta"]),
        duration=values["duration"],
        noise=values["noise"],
        records=values["records"],
        rng=values["seed"],
        progress=progress.report,
    )
    progress.begin("Drawing the plots")
    drawn = serialise(plots(comparison), progress.report)
    return Findings(drawn, wording.headline(comparison), {"methods": wording.rows(comparison)})
