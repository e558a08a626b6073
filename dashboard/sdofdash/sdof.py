"""The `sdof` command: the library's command line, with the dashboard's plots for its report."""

from sdofcore import Identification, cli


def _render_report(identification: Identification, title: str) -> str:
    # Imported late, since only --report needs Bokeh.
    from sdofdash.report import render_report

    return render_report(identification, title)


def main() -> int:
    return cli.main(render_report=_render_report)
