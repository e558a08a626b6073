"""A record's result as one HTML file, which needs no server and requests nothing from any host."""

from base64 import b64encode
from collections.abc import Callable
from typing import TYPE_CHECKING

from sdofcore import Identification
from sdofdash.plots.modal import UPPER, mode_pictures, record_pictures, singular_pictures, still
from sdofdash.report.standalone import standalone_page
from sdofdash.report.summary import Result, summarise

if TYPE_CHECKING:
    from sdofcore import VideoTrack

MOST_EXAMINED = 8  # each takes a page


def render_report(
    found: Result, title: str, *, track: "VideoTrack | None" = None, progress: Callable[[float], None] | None = None
) -> str:
    """What was `found` in the file `title`: one page to hand in, and then the table and the modes' plots.

    A video's `track` adds a frame with the path on it. `progress` is told the share done, and may raise to cancel.
    """
    summary, evidence = summarise(found, found.record), {}
    pictures = record_pictures(found, found.record)
    if isinstance(found, Identification):
        examined = sorted(summary.by_strength[:MOST_EXAMINED])
        for done, index in enumerate(examined):
            if progress:
                progress(done / len(examined))
            evidence[index] = mode_pictures(found, found.modes[index])
        pictures |= singular_pictures(found)
    variables = {"summary": summary, "pictures": pictures, "evidence": evidence, "still": still, "upper": UPPER}
    variables["frame"] = track and b64encode(track.png()).decode()
    return standalone_page("report.html", ("data", "report"), title=title, **variables)
