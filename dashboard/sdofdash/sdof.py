"""The `sdof` command: the library's command line, with the dashboard's plots for its report."""

import logging
import warnings

from sdofcore import Identification, cli


def _render_report(identification: Identification, title: str) -> str:
    # Imported late, since only --report needs Bokeh.
    from sdofdash.report import render_report

    return render_report(identification, title)


def main() -> int:
    # Standard error is kept for one line. What matters in these libraries' remarks is in the record's notes.
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", module="openpyxl")
    return cli.main(render_report=_render_report)
