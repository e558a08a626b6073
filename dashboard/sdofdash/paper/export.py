"""The six figures as one HTML file, which needs no server and requests nothing, with their numbers as CSV."""

from collections.abc import Callable
from pathlib import Path

from sdofcore import reproduce_paper
from sdofdash.paper.findings import LEGENDS, describe
from sdofdash.paper.folder import write_own
from sdofdash.paper.tables import csv_files
from sdofdash.standalone import standalone_page

PAGE = "figures.html"


def write_figures(folder: Path, *, segments: int, seed: int, progress: Callable[[float], None] | None = None) -> Path:
    """Returns the page's path."""
    run = reproduce_paper(segments=segments, rng=seed, progress=progress)
    findings = describe(run, seed)
    fields = {"texts": findings.texts, "lists": findings.lists, "legends": LEGENDS}
    page = standalone_page("paper_file.html", ("shell", "study", "paper"), plots=findings.plots, **fields)
    write_own(folder, {PAGE: page, **csv_files(run)})
    return folder / PAGE
