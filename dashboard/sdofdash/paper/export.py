"""The six figures as one HTML file, which needs no server and requests nothing, with their numbers as CSV."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from bokeh.resources import Resources

from sdofcore import reproduce_paper
from sdofdash.assets import TEMPLATES, read_asset
from sdofdash.paper.findings import LEGENDS, describe
from sdofdash.paper.folder import write_own
from sdofdash.paper.tables import csv_files

PAGE = "figures.html"


def write_figures(folder: Path, *, segments: int, seed: int, progress: Callable[[float], None] | None = None) -> Path:
    """Returns the page's path."""
    run = reproduce_paper(segments=segments, rng=seed, progress=progress)
    findings = describe(run, seed)
    page = TEMPLATES.get_template("paper_file.html").render(
        texts=findings.texts,
        lists=findings.lists,
        plots=findings.plots,
        legends=LEGENDS,
        version=version("sdofcore"),
        style="".join(read_asset(f"{name}.css") for name in ("shell", "study", "paper")),
        scripts=Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw,
    )
    write_own(folder, {PAGE: page, **csv_files(run)})
    return folder / PAGE
