"""The Methods page: every estimator on many records of one system."""

from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl

import panel as pn

from sdofcore import Oscillator, compare_methods
from sdofdash.controls import Control
from sdofdash.methods import wording
from sdofdash.methods.figures import plots
from sdofdash.sources import Simulation
from sdofdash.study.drawing import serialise
from sdofdash.study.page import Findings, StudyPage, Values
from sdofdash.worker import Progress

SYSTEM_KEYS = ("omega_n", "zeta", "noise", "seed")
SLIDERS = (
    *(control for control in Simulation.controls if control.key in SYSTEM_KEYS),
    Control("duration", "Record length", 1, 500, 20, step=1, unit="s"),
    Control("records", "Records", 10, 500, 50, step=5, whole=True),
)


class MethodsPage(StudyPage):
    def __init__(self, query: Mapping[str, str], complaints: Sequence[str] = ()) -> None:
        referrer = pn.state.headers.get("Referer", "")
        super().__init__("methods", SLIDERS, compute, with_current_system(query, str(referrer)), complaints)


def with_current_system(query: Mapping[str, str], referrer: str) -> Mapping[str, str]:
    """A bare link takes the system from the address that the visitor came from, which holds Explore's settings."""
    previous = dict(parse_qsl(referrer.partition("?")[2]))
    if set(query) != {"page"} or previous.get("page") not in ("explore", "methods"):
        return query
    return {**query, **{key: previous[key] for key in SYSTEM_KEYS if key in previous}}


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
