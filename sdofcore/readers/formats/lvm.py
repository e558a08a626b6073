"""LabVIEW measurement files."""

import datetime
import re
from typing import Any

import lvm_read
import numpy as np

from sdofcore.readers.contents import Block, Column, FileError, counted, spectrum_error
from sdofcore.readers.formats import Source
from sdofcore.readers.formats.text import decoded
from sdofcore.readers.labels import has_word
from sdofcore.readers.limits import check_numbers
from sdofcore.readers.timebase.stated import rate_of_interval

Segment = dict[str, Any]


def read(source: Source) -> list[Block]:
    with decoded(source.file) as stream:
        text = stream.read().lstrip()
    separator = match[1] if (match := re.search(r"^Separator(.)", text, re.MULTILINE)) else "\t"
    check_numbers(text.count(separator))
    # Only `read_lines` is safe: `lvm_read.read` unpickles a file that it finds beside this one.
    contents = lvm_read.read_lines(_lines(text, separator), separator)
    segments = [contents[i] for i in range(contents["Segments"]) if len(contents[i].get("data", ()))]
    if not segments:
        raise FileError("the LVM file has a header but no samples, so it is empty or truncated; export it again")
    if not source.spectra and any(has_word(name, r"freq\w*") for name in segments[0].get("X_Dimension", [])):
        raise spectrum_error("its X_Dimension is frequency")

    # A long acquisition repeats its header before each batch of rows.
    runs: list[list[Segment]] = []
    latest: dict[tuple, list[Segment]] = {}
    for segment in segments:
        channels = tuple(segment["Channel names"]), str(segment.get("Delta_X"))
        if channels not in latest or not _follows(latest[channels][-1], segment):
            runs.append([])
            latest[channels] = runs[-1]
        latest[channels].append(segment)
    if len(runs) == len(latest):
        return [block for run in runs for block in _blocks(run)]
    return [block.part(f"part {i}", block.columns) for i, run in enumerate(runs, 1) for block in _blocks(run)]


def _follows(last: Segment, segment: Segment) -> bool:
    """Whether a segment begins where the last one ended, as far as their headers tell."""
    step = _setting(last, "Delta_X", 0, 0.0)
    duration = len(last["data"]) * step
    starts = [_start(s) for s in (last, segment)]
    on_clock = starts[1] - starts[0]
    on_axis = _setting(segment, "X0", 0, 0.0) - _setting(last, "X0", 0, 0.0)
    # Writers advance the time of day, X0 or both, and some give whole seconds.
    leaps = [on_clock, on_clock + on_axis] if abs(on_clock) > 0 else [on_axis] if abs(on_axis) > 0 else []
    slack = 1.0 if abs(on_clock) > 0 and not any(start % 1 for start in starts) else 2 * step + 0.01 * duration
    return not (leaps and step > 0) or any(abs(leap - duration) <= slack for leap in leaps)


def _start(segment: Segment) -> float:
    """Seconds since the year 1, or NaN."""
    fields = re.findall(r"\d+(?:\.\d+)?", f"{_setting(segment, 'Date', 0, '')} {_setting(segment, 'Time', 0, '')}")
    try:
        year, month, day, hour, minute, second = map(float, fields)
        return datetime.date(int(year), int(month), int(day)).toordinal() * 86400 + 3600 * hour + 60 * minute + second
    except ValueError:
        return np.nan


def _lines(text: str, separator: str) -> list[str]:
    """The lines with a blank one before each segment and nowhere else, which is how lvm_read finds segments."""
    lines = []
    for line in text.split("\n"):
        if line.startswith(f"Channels{separator}"):
            lines.append("\n")
        if line.strip(f"{separator} "):
            line = line.strip(" ")
            # Old files use a decimal comma without declaring it.
            lines.append(line if separator == "," else line.replace(",", "."))
    return lines


def _blocks(run: list[Segment]) -> list[Block]:
    first = run[0]
    width = max(segment["data"].shape[1] for segment in run)
    data = np.concatenate(
        [np.pad(s["data"], ((0, 0), (0, width - s["data"].shape[1])), constant_values=np.nan) for s in run]
    )
    notes = [f"Joined {counted(len(run), 'segment')} in the order of the file."] if len(run) > 1 else []
    names = [name.strip() for name in first["Channel names"][:width]]
    # With an X column for each channel, the header leaves a cell empty above all but the first of them.
    offset = int(names[0] == "X_Value")
    together: dict[tuple[float, int], list[Column]] = {}
    time = None
    for j, name in enumerate(names):
        if name == "X_Value":
            time = Column("Time", data[:, j], "s")
        elif name != "Comment" and (known := np.flatnonzero(np.isfinite(data[:, j]))).size:
            step = _setting(first, "Delta_X", j - offset, 0.0)
            # A slower channel ends early.
            rows = len(data) if len(set(filter(np.isfinite, first.get("Delta_X", [])))) < 2 else known[-1] + 1
            is_timed = time is not None and np.isfinite(time.values).any()
            # In joined segments, the X column may start afresh with each.
            is_timed = is_timed and not (time and len(run) > 1 and step > 0 and (np.diff(time.values) < 0).any())
            lead = [Column("Time", time.values[:rows], "s")] if time and is_timed else []
            column = Column(name, data[:rows, j], _setting(first, "Y_Unit_Label", j - offset, ""))
            together.setdefault((step if step > 0 else 0.0, rows), lead).append(column)
    return [Block(columns, rate_of_interval(step), notes=list(notes)) for (step, _), columns in together.items()]


def _setting(segment: Segment, key: str, channel: int, default: Any) -> Any:
    values = segment.get(key, [])
    return values[channel] if channel < len(values) else default
