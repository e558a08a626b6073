"""An identification as one HTML file, which needs no server and requests nothing from any host."""

from collections.abc import Callable, Mapping
from typing import Any

from bokeh.core.types import ID
from bokeh.embed import json_item

from sdofcore import Identification
from sdofdash import summary
from sdofdash.plots.fitted import with_modes
from sdofdash.plots.modal import mode_pictures, mode_views, record_pictures, record_views
from sdofdash.plots.view import Picture, View
from sdofdash.standalone import standalone_page


def render_report(
    identification: Identification,
    title: str,
    *,
    progress: Callable[[float], None] | None = None,
) -> str:
    """The table, the notes and every mode's plots.

    `progress` is told the share done, and may raise to cancel.
    """
    record = identification.record
    pictures = record_pictures(identification, record, identification.band)
    pictures["spectrum"] = with_modes(pictures["spectrum"], identification, None)
    plots = _serialised(record_views(), pictures, "")
    views = mode_views()  # figures are slow to build, so each mode is shown in the same ones in turn
    if record.channels == 1:
        del views["shape"]
    for index, mode in enumerate(identification.modes):
        if progress:
            progress(index / len(identification.modes))
        plots += _serialised(views, mode_pictures(mode, record), f"-{index + 1}")

    return standalone_page(
        "report.html",
        ("shell", "data"),
        title=title,
        band=identification.band,
        texts=summary.overview(identification) | summary.extent(record),
        modes=summary.mode_rows(identification),
        headings=[summary.mode_heading(identification, index) for index in range(len(identification.modes))],
        channels=summary.channel_rows(record, record),
        notes=summary.note_rows(identification),
        plots=plots,
    )


def _serialised(views: Mapping[str, View], pictures: Mapping[str, Picture], suffix: str) -> list[Any]:
    for name, view in views.items():
        view.show(pictures[name])
    return [json_item(view.figure, ID(f"plot-{name}{suffix}")) for name, view in views.items()]
