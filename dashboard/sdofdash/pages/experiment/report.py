"""A series' two plots, and its report: one page that needs no server."""

from collections.abc import Collection
from dataclasses import replace

from sdofcore.plotting import series
from sdofcore.series import SeriesFit
from sdofdash.plots.modal import view_of
from sdofdash.plots.view import Picture, specify
from sdofdash.report.standalone import standalone_page
from sdofdash.tasks.progress import Progress


def sentence(remark: str) -> str:
    """A `remark` of the library's, with a capital and a full stop."""
    return remark[:1].upper() + remark[1:].removesuffix(".") + "."


def pictures_of(fit: SeriesFit, marked: Collection[int] = ()) -> dict[str, Picture]:
    """The law's plot stands above the residuals', and shares their horizontal axis."""
    return {"law": replace(series.law(fit, marked), x_label=""), "residuals": series.residuals(fit, marked)}


def render_series_report(fit: SeriesFit, progress: Progress | None = None) -> str:
    specifications = {}
    for name, picture in pictures_of(fit).items():
        view = view_of(picture, name == "law")()
        view.show(picture)
        specifications[name] = specify(view.figure)
    styles = ("data", "report", "experiment")
    return standalone_page("experiment_report.html", styles, fit=fit, sentence=sentence, specifications=specifications)
