"""The numbers behind each figure, as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sdofcore import PaperRun, SegmentTrials, Surface, Trials
from sdofdash.paper.figures import first_segments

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
        yield {
            "omega_n": surface.omega_n[i],
            "zeta": surface.zeta[j],
            "nlml": surface.nlml[i, j],
            "likelihood": likelihood,
        }


def _estimates(column: str, studies: Mapping[Any, Trials]) -> Iterator[Row]:
    for key, trials in studies.items():
        for omega_n, zeta in zip(trials.omega_n.values, trials.zeta.values, strict=True):
            yield {column: key, "omega_n": omega_n, "zeta": zeta}


def _summary(column: str, studies: Mapping[Any, Trials]) -> Iterator[Row]:
    for key, trials in studies.items():
        for name, part in (("omega_n", trials.omega_n), ("zeta", trials.zeta)):
            yield {column: key, "parameter": name} | {statistic: getattr(part, statistic) for statistic in STATISTICS}


def _signal(trials: SegmentTrials) -> Iterator[Row]:
    for piece, content in first_segments(trials):
        for time, value in zip(piece.times, piece.values, strict=True):
            yield {"time": time, "displacement": value, "content": content}


def _text(rows: Iterable[Row]) -> str:
    table, text = list(rows), io.StringIO()
    writer = csv.DictWriter(text, table[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()
