"""miniSEED 2 and 3, as seismometers record them, in counts."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pymseed

from sdofcore.readers.contents import Block, Column, FileError, Rate
from sdofcore.readers.formats import Source
from sdofcore.readers.limits import check_samples
from sdofcore.readers.timebase.align import Trace, aligned_blocks

# The second letter of a channel's code names its instrument.
_QUANTITIES = {"N": "acceleration", "H": "velocity", "L": "velocity", "P": "velocity"}


def read(source: Source) -> list[Block]:
    data = source.file.read()
    with pymseed.MS3TraceList.from_buffer(data) as headers:
        check_samples(sum(segment.samplecnt for channel in headers for segment in channel))
    with pymseed.MS3TraceList.from_buffer(data, unpack_data=True) as channels:
        traces = [trace for channel in channels for trace in _traces(channel)]
    if not traces:
        raise FileError("the miniSEED file holds no samples, so it is a log or truncated; export a waveform")
    blocks = aligned_blocks(traces)
    if rest := _cut_bytes(data):
        for block in blocks:
            block.notes.append(f"The file is truncated: its last record, of {rest:,} bytes, was left out.")
    return blocks


def _cut_bytes(data: bytes) -> int:
    """What is left after the last whole record."""
    whole = 0
    with suppress(pymseed.MiniSEEDError):
        for record in pymseed.MS3Record.from_buffer(data):
            whole += record.reclen
    return len(data[whole:].rstrip(b"\0"))


def _traces(channel: Any) -> list[Trace]:
    """One trace with NaN in its gaps, or several where the rate changes or the gaps grow to a third of the whole."""
    # miniSEED 3 allows any name beside the four codes of network, station, location and channel.
    is_coded = re.fullmatch(r"FDSN:(?:[^_]*_){5}[^_]*", channel.sourceid)
    codes = pymseed.sourceid2nslc(channel.sourceid) if is_coded else [channel.sourceid]
    quantity = _QUANTITIES.get(codes[3][1:2]) if is_coded else None
    runs: list[list[Any]] = []
    room = sum(segment.numsamples for segment in channel) / 2
    for segment in channel:
        if segment.samprate > 0 and segment.numsamples and segment.sampletype != "t":
            last = runs[-1][-1] if runs else None
            gap = (segment.starttime_seconds - last.endtime_seconds) * segment.samprate if last else 0
            if last and last.samprate == segment.samprate and gap < room:
                room -= max(gap, 0)
                runs[-1].append(segment)
            else:
                runs.append([segment])
    traces = []
    for run in runs:
        rate, start = run[0].samprate, run[0].starttime_seconds
        places = [round((segment.starttime_seconds - start) * rate) for segment in run]
        values = np.full(max(place + s.numsamples for place, s in zip(places, run, strict=True)), np.nan)
        for place, segment in zip(places, run, strict=True):
            values[place : place + segment.numsamples] = segment.np_datasamples
        column = Column(".".join(codes), values, "counts", quantity)
        traces.append(Trace(column, Rate(rate), start))
    return traces
