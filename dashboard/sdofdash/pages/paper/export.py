"""The six figures as one HTML file, which needs no server and requests nothing, with their numbers as CSV."""

import csv
import hashlib
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sdofcore import PaperRun, SegmentTrials, Surface, Trials, reproduce_paper
from sdofdash.pages.paper.page import KERNEL, describe
from sdofdash.report.standalone import standalone_page

PAGE = "figures.html"
SEGMENTS_SHOWN = 6  # in Figure 4


def write_figures(folder: Path, *, segments: int, seed: int, progress: Callable[[float], None] | None = None) -> Path:
    """Write a run of so many `segments` from a `seed` into `folder`, and return its page's path.

    `progress` is told the share of the experiments done.
    """
    run = reproduce_paper(segments=segments, rng=seed, progress=progress)
    page = standalone_page("paper_file.html", ("study", "paper"), findings=describe(run, seed), kernel=KERNEL)
    write_own(folder, {PAGE: page, **csv_files(run)})
    return folder / PAGE


MANIFEST = "figures.sha256"
_HEADER = "# Written by sdof-dashboard figures, which replaces a file only while it has its checksum here."


def write_own(folder: Path, files: Mapping[str, str]) -> None:
    """Raises `ValueError`, and writes nothing, if any of the names is taken by someone else's file."""
    contents = {name: text.encode() for name, text in files.items()}
    lines = [_HEADER, *(_entry(name, content) for name, content in contents.items())]
    contents[MANIFEST] = "".join(f"{line}\n" for line in lines).encode()
    written = _read_manifest(folder / MANIFEST)
    if taken := [name for name in contents if _is_foreign(folder / name, written)]:
        raise ValueError(
            f"{str(folder)!r} holds {', '.join(taken)}, which this command did not write or which changed since; "
            "move what you want to keep, or choose another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        # A new file, so that a hard link to the old one keeps its contents.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(content)


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _read_manifest(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
    return lines if lines[:1] == [_HEADER] else []


def _is_foreign(path: Path, written: list[str]) -> bool:
    if path.is_symlink() or not path.is_file():
        return path.is_symlink() or path.exists()
    return not written if path.name == MANIFEST else _entry(path.name, path.read_bytes()) not in written


Row = dict[str, Any]
STATISTICS = ("truth", "mean", "median", "deviation", "bound", "skewness", "bias", "rms_error", "failures")


def csv_files(run: PaperRun) -> dict[str, str]:
    """Each file's text, by its name."""
    land, base = run.surfaces, run.baseline
    groups = {content: base.labelled(content) for content in sorted(set(base.fits.content))}
    tables = {
        "figure1_whole_range": _surface(land.whole),
        "figure1_peak": _surface(land.peak),
        "figure1_descents": (
            {"descent": number, "step": step, "omega_n": omega_n, "zeta": zeta, "nlml": nlml}
            for number, path in enumerate(land.descents, 1)
            for step, (omega_n, zeta, nlml) in enumerate(zip(path.omega_n, path.zeta, path.nlml, strict=True))
        ),
        "figure2_estimates": _estimates("segment_duration", run.by_duration),
        "figure2_summary": _summary("segment_duration", run.by_duration),
        "figure3_estimates": _estimates("segment_duration", {base.segment_duration: base}),
        "figure4_signal": _signal(base),
        "figure4_estimates": _estimates("content", groups),
        "figure4_summary": _summary("content", groups),
        "figure5_estimates": _estimates("true_zeta", run.pooled_by_damping),
        "figure5_summary": _summary("true_zeta", run.pooled_by_damping),
        "figure6_estimates": _estimates("noise", run.by_noise),
        "figure6_summary": _summary("noise", run.by_noise),
        "figure6_pooled_estimates": _estimates("noise", run.pooled_by_noise),
        "figure6_pooled_summary": _summary("noise", run.pooled_by_noise),
    }
    return {f"{name}.csv": _text(rows) for name, rows in tables.items()}


def _surface(surface: Surface) -> Iterator[Row]:
    for (i, j), likelihood in np.ndenumerate(surface.likelihood):
        place = {"omega_n": surface.omega_n[i], "zeta": surface.zeta[j]}
        yield place | {"nlml": surface.nlml[i, j], "likelihood": likelihood}


def _estimates(column: str, studies: Mapping[Any, Trials]) -> Iterator[Row]:
    for key, trials in studies.items():
        for omega_n, zeta in zip(trials.omega_n.values, trials.zeta.values, strict=True):
            yield {column: key, "omega_n": omega_n, "zeta": zeta}


def _summary(column: str, studies: Mapping[Any, Trials]) -> Iterator[Row]:
    for key, trials in studies.items():
        for name, part in (("omega_n", trials.omega_n), ("zeta", trials.zeta)):
            yield {column: key, "parameter": name} | {statistic: getattr(part, statistic) for statistic in STATISTICS}


def _signal(trials: SegmentTrials) -> Iterator[Row]:
    fits = trials.fits
    for start, content in zip(fits.start[:SEGMENTS_SHOWN], fits.content, strict=False):
        piece = trials.record.window(start, start + fits.duration)
        for time, value in zip(piece.times, piece.values, strict=True):
            yield {"time": time, "displacement": value, "content": content}


def _text(rows: Iterable[Row]) -> str:
    table, text = list(rows), io.StringIO()
    writer = csv.DictWriter(text, table[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()
