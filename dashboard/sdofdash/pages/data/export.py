"""The files that the page offers for download."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from sdofcore import Identification, Mode, VideoTrack
from sdofdash.pages.data.examples import Example
from sdofdash.pages.data.upload import Upload
from sdofdash.report.modes import render_report
from sdofdash.report.summary import Result
from sdofdash.tasks.progress import Progress
from sdofdash.wording import as_text

PARAMETERS = ("frequency", "omega_n", "zeta")
ENDS = ("", "_low", "_high")
DERIVED = ("strength", "q", "period", "decay_time", "log_decrement")
SMALL_AMPLITUDE = tuple(f"small_amplitude_frequency{end}" for end in ENDS)


def export(
    found: Result, track: VideoTrack | None, source: Example | Upload, form: str, progress: Progress
) -> tuple[str, str]:
    """The name and text of the result as "csv", "json" or "html", or of a video's "track"."""
    stem = source.key if isinstance(source, Example) else re.sub(r"[^\w-]+", "_", PurePath(source.name).stem)[:80]
    match form:
        case "csv":
            # The byte-order mark makes spreadsheets read names and units as UTF-8.
            return f"{stem}-modes.csv", "\ufeff" + modes_csv(found, source.name)
        case "json":
            return f"{stem}-modes.json", json.dumps(found.to_dict(), indent=2, allow_nan=False)
        case "track" if track:
            return f"{stem}-track.csv", track.to_frame().to_csv()
        case _:
            progress.begin("Drawing the report")
            return f"{stem}-report.html", render_report(found, source.name, track=track, progress=progress.report)


def modes_csv(found: Result, name: str) -> str:
    """A row for each mode, then for each tone, then for each mode that the visitor rejected."""
    shapes = [as_text(f"shape {channel}") for channel in found.record.names]
    estimates = [parameter + end for parameter in PARAMETERS for end in ENDS]
    columns = ["file", "kind", "number", *estimates, "band_low", "band_high", "amplitude", "time_unit", *shapes]
    columns += [*DERIVED, *SMALL_AMPLITUDE, "law", "doubts"]
    shared = {"file": as_text(name), "time_unit": as_text(found.record.time_unit)}

    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()

    def write_modes(kind: str, modes: Iterable[Any]) -> None:
        for number, mode in enumerate(modes, 1):
            values = [value for each in PARAMETERS for value in (getattr(mode, each), *mode.interval(each))]
            values += [getattr(mode, each) for each in DERIVED]
            row: dict[str, Any] = dict(zip([*estimates, *DERIVED], map(float, values), strict=True))
            if isinstance(mode, Mode):
                row |= zip(["band_low", "band_high", *shapes], map(float, [*mode.band, *mode.shape]), strict=True)
            if isinstance(mode, Mode) and (backbone := mode.backbone):
                small = map(float, (backbone.small_amplitude_frequency, *backbone.interval()))
                row |= dict(zip(SMALL_AMPLITUDE, small, strict=True)) | {"law": " ".join(backbone.law)}
            writer.writerow({**shared, "kind": kind, "number": number, "doubts": " ".join(mode.doubts), **row})

    write_modes("mode", found.modes)
    if not isinstance(found, Identification):
        return text.getvalue()
    for number, tone in enumerate(found.tones, 1):
        row = {"frequency": float(tone.frequency), "amplitude": float(tone.amplitude)}
        if tone == found.steady:
            low, high = tone.interval()
            row |= {"frequency_low": low, "frequency_high": high, "zeta_high": float(tone.zeta_bound)}
        writer.writerow({**shared, "kind": "tone", "number": number, **row})
    write_modes("rejected", (mode for mode in found.uncertain if mode.verdict == "rejected"))
    return text.getvalue()
