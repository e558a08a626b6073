"""An identification as one HTML file, which needs no server and requests nothing from any host."""

from collections.abc import Callable

from sdofcore import Identification
from sdofdash.plots.modal import UPPER, mode_pictures, record_pictures, singular_pictures, still
from sdofdash.report.standalone import standalone_page
from sdofdash.report.summary import summarise

MOST_EXAMINED = 8  # each takes a page


def render_report(found: Identification, title: str, *, progress: Callable[[float], None] | None = None) -> str:
    """What was `found` in the file `title`: one page to hand in, and then the table and the modes' plots.

    `progress` is told the share done, and may raise to cancel.
    """
    summary, evidence = summarise(found, found.record), {}
    examined = sorted(summary.by_strength[:MOST_EXAMINED])
    for done, index in enumerate(examined):
        if progress:
            progress(done / len(examined))
        evidence[index] = mode_pictures(found, found.modes[index])
    pictures = record_pictures(found, found.record) | singular_pictures(found)
    variables = {"summary": summary, "pictures": pictures, "evidence": evidence, "still": still, "upper": UPPER}
    return standalone_page("report.html", ("data", "report"), title=title, **variables)
