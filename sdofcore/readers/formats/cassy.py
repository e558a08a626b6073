"""CASSY Lab's files. A .lab lists its quantities, their samples and any spectra; a .labx is XML, often zipped."""

import io
import re
from typing import IO
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from sdofcore.readers.contents import Block, Column, FileError
from sdofcore.readers.formats import Source
from sdofcore.readers.limits import check_columns, check_numbers

# A name, a symbol and a unit, each on its line, and then the settings of its axis.
_QUANTITY = re.compile(r"^((?![-\d.E ]+$).+)\n((?![-\d.E ]+$).+)\n(.*)\n((?:\S+ ){6,}\S+)$", re.MULTILINE)
# The numbers of columns and rows stand above a table, whose cells end in tabs.
_TABLE = re.compile(r"^(\d+) (\d+)\n(?=\S*\t)", re.MULTILINE)
_SPECTRUM = re.compile(r"^10 4 .*\n.*\n\Z", re.MULTILINE)
_MAX_RUNS = 100


def read(source: Source) -> list[Block]:
    if not (data := source.file.read()).startswith(b"CL"):
        return read_xml(io.BytesIO(data))
    text = data.decode("cp1252", errors="replace").replace("\r\n", "\n")
    if not (table := _TABLE.search(text)):
        raise FileError("the CASSY Lab file holds settings but no samples; save it again after measuring")
    width, rows = int(table[1]), int(table[2])
    check_columns(width)
    check_numbers(width * rows)
    cells = io.StringIO(text[table.end() :])
    frame = pd.read_csv(cells, sep="\t", header=None, usecols=range(1, width), nrows=rows, na_values="NAN", dtype=float)
    values = frame.to_numpy()
    notes = [f"The file is truncated: it has {len(values):,} of its {rows:,} rows."] if len(values) < rows else []

    # The list always begins with the index, the time and the frequency. The table has the first two.
    labels = []
    for quantity in list(_QUANTITY.finditer(text, 0, table.start()))[3:]:
        name, symbol, unit, axis = quantity.groups()
        if _SPECTRUM.search(text[max(quantity.start() - 300, 0) : quantity.start()]):
            notes.append(f"Left out the spectrum {symbol!r}.")
        else:
            # A unit's prefix is only for show: the numbers are stored without it.
            labels.append((f"{name} {symbol}", unit if axis.split()[6] == "0" else unit[1:]))
    if len(labels) != width - 2:
        labels = [("", "")] * (width - 2)
    columns = zip([("Time", "s"), *labels], values.T, strict=True)
    block = Block([Column(name, samples, unit) for (name, unit), samples in columns], notes=notes)

    # Measurements that were appended follow each other, each from its own start of time.
    timed = np.flatnonzero(np.isfinite(values[:, 0]))
    runs = np.split(timed, np.flatnonzero(np.diff(values[timed, 0]) < 0) + 1)
    if not 1 < len(runs) <= _MAX_RUNS:
        return [block]
    return [block.part(f"run {number}", block.columns, run) for number, run in enumerate(runs, 1)]


def read_xml(file: IO[bytes]) -> list[Block]:
    """Each quantity has a channel for every run. Spectra are known by having another length than the time."""
    runs: dict[int, list[Column]] = {}
    for quantity in ElementTree.parse(file).iterfind("allchannels/channels"):
        for number, channel in enumerate(quantity.iterfind("channel"), 1):
            values = np.array([value.text or "nan" for value in channel.iterfind("values/value")], float)
            name = f"{channel.findtext('quantity')} {channel.findtext('symbol')}"
            runs.setdefault(number, []).append(Column(name, values, channel.findtext("unit", "")))
    blocks = []
    for number, (_, time, _, *rest) in (run for run in runs.items() if len(run[1]) > 3):
        check_numbers(time.values.size * len(rest))
        signals = [column for column in rest if column.values.size == time.values.size]
        notes = [f"Left out {each.name!r}, which is not on the clock." for each in rest if each not in signals]
        blocks.append(
            Block([Column("Time", time.values, "s"), *signals], title=f"run {number}" * (len(runs) > 1), notes=notes)
        )
    return blocks
