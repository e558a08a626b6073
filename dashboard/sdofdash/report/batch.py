"""A batch's modes, over time or file by file, as one HTML file."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from sdofcore import to_precision
from sdofdash.plots.history import COLOURS, Timeline, history_figure, timeline
from sdofdash.plots.view import specify
from sdofdash.report.standalone import standalone_page
from sdofdash.wording import counted

MAX_LISTED = 20
_MAX_FILES = 200
_WORDS = ("file", "error", "frequency_unit", "doubts", "kind", "notes")


def render_batch_report(rows: Sequence[Mapping[str, Any]], title: str) -> str:
    """`rows` are the table's, in its order, each with the `track` that follows its mode from window to window.

    Unless they say that the files are `related`, each file's main mode is listed by itself.
    """
    numeric = [name for name in rows[0] if name not in _WORDS]
    table = pd.DataFrame(rows).astype(dict.fromkeys(numeric, float))
    line = timeline(table)
    windows = line.rows.drop_duplicates("x")
    files = table["file"].unique()
    noun = "file" if len(windows) == len(files) > 1 else "window"

    modes = line.rows.dropna(subset="track")
    related = rows[0]["related"]
    if related:
        tracks = _main_tracks(modes, len(windows))
        modes = modes.assign(rank=modes["track"].map({track: rank for rank, track in enumerate(tracks)}))
        summaries = [_summary(track, int(rank), noun, len(windows)) for rank, track in modes.groupby("rank")]
        views = [(summary["name"], summary["facts"], modes[modes["rank"] == i]) for i, summary in enumerate(summaries)]
    else:
        tracks = _main_track_of_each_file(modes)
        modes = modes.assign(rank=modes["track"].map(dict.fromkeys(tracks, 0)))
        summaries = [
            _summary(track, 0, noun, len(windows)) | {"file": PurePath(track["file"].iloc[0]).name}
            for _, track in modes[modes["track"].isin(tracks[:_MAX_FILES])].groupby("track")
        ]
        views = []
    others = int(modes["rank"].isna().sum())
    if len(tracks) > 1 or others:
        views[:0] = [("All modes", "", group) for _, group in modes.groupby("frequency_unit")]

    steady = line.rows[line.rows["kind"] == "steady"]
    noted = table[table["notes"] != ""].groupby("notes", sort=False)["file"].unique()
    failed = windows[windows["error"] != ""]
    extent = counted(len(files), "file")
    return standalone_page(
        "batch_report.html",
        ("data", "batch_report"),
        title=title,
        noun=noun,
        extent=extent if noun == "file" else f"{counted(len(windows), 'window')} of {extent}",
        ends=list(dict.fromkeys([files[0], files[-1]])),
        tracks=summaries,
        others=others,
        related=related,
        unlisted=len(tracks) - len(summaries),
        fitted=modes["x"].nunique(),
        without=len(windows) - len(failed) - modes["x"].nunique(),
        failed=len(failed),
        lists=[
            ("Errors", len(failed), failed.head(MAX_LISTED)[["where", "error"]].to_numpy().tolist()),
            ("Steady oscillations", len(steady), [_steady(row) for _, row in steady.head(MAX_LISTED).iterrows()]),
            ("Notes", len(noted), [(_named(names), notes) for notes, names in noted.head(MAX_LISTED).items()]),
        ],
        views=[{"name": name, "facts": facts, "plots": _plots(group, line)} for name, facts, group in views],
    )


def _main_tracks(modes: pd.DataFrame, windows: int) -> list[float]:
    """The tracks seen most often, by rising frequency. One seen in under a fiftieth of the windows is a stray."""
    seen = modes.groupby("track")["frequency"].agg(["size", "median"])
    return list(seen[seen["size"] >= windows / 50].nlargest(len(COLOURS), "size").sort_values("median").index)


def _main_track_of_each_file(modes: pd.DataFrame) -> list[float]:
    """The track with the most energy over the file's windows."""
    energy = (10 ** (modes["strength"].fillna(0) / 10)).groupby([modes["file"], modes["track"]], sort=False).sum()
    return [track for _, track in energy.groupby("file", sort=False).idxmax()]


def _steady(row: pd.Series) -> tuple[str, str]:
    frequency = to_precision(row["frequency"], row["frequency_high"] - row["frequency_low"])
    bound = f"{100 * row['zeta_high']:.2g}%"
    return row["where"], f"{frequency} {row['frequency_unit']}; if it is free, its damping is under {bound}."


def _named(files: Sequence[str]) -> str:
    return PurePath(files[0]).name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _summary(track: pd.DataFrame, rank: int, noun: str, windows: int) -> dict[str, str]:
    unit = track["frequency_unit"].iloc[0]
    summary = {"number": str(rank + 1), "colour": COLOURS[rank], "unit": unit, "seen": f"{len(track):,}"}
    for name, scale in (("frequency", 1), ("zeta", 100)):
        width = scale * (track[f"{name}_high"] - track[f"{name}_low"]).median()
        low, middle, high = (to_precision(scale * value, width) for value in track[name].quantile([0, 0.5, 1]))
        summary |= {name: middle, f"{name}_range": f"{low} to {high}" if len(track) > 1 else ""}
    return summary | {
        "name": f"Mode near {summary['frequency']} {unit}",
        "facts": f"found in {len(track):,} of {counted(windows, noun)}",
    }


def _plots(modes: pd.DataFrame, line: Timeline) -> dict[str, str]:
    return {name: specify(history_figure(modes, name, line)) for name in ("frequency", "zeta")}
