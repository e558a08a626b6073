"""The `sdof` command: the library's command line, with the dashboard's plots for its reports."""

import logging
import warnings
from typing import Any

from sdofcore import cli


def _render_report(found: Any, title: str, **details: Any) -> str:
    # Imported late, since only --report needs Bokeh.
    from sdofcore.series import SeriesFit
    from sdofdash.pages.experiment.report import render_series_report
    from sdofdash.report.batch import render_batch_report
    from sdofdash.report.modes import render_report

    if isinstance(found, SeriesFit):
        return render_series_report(found)
    return render_batch_report(found, title) if isinstance(found, list) else render_report(found, title, **details)


def main() -> int:
    # Standard error is kept for our own words. What matters in these libraries' remarks is in the record's notes.
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", module="openpyxl")
    return cli.main(render_report=_render_report)
