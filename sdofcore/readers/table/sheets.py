"""The sheets of a workbook as blocks."""

import datetime
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import pandas as pd

from sdofcore.readers.contents import Block, FileError
from sdofcore.readers.table.ending import FOOTER_LINES
from sdofcore.readers.table.header import rate_above
from sdofcore.readers.table.layout import Layout, find_layout
from sdofcore.readers.table.rows import table_block

Cells = Sequence[Any]

_HEAD_ROWS = 1000
_CHUNK_ROWS = 20_000


def sheet_blocks(sheets: Iterable[tuple[str, Iterator[Cells]]]) -> list[Block]:
    """A block for each sheet that holds a table of numbers."""
    blocks = []
    for title, rows in sheets:
        head = list(itertools.islice(rows, _HEAD_ROWS))
        try:
            layout = find_layout([[_text(cell) for cell in row] for row in head])
        except FileError:
            # Workbooks keep notes and settings on sheets of their own.
            continue
        above = [[_heading(cell) for cell in row] for row in head[: layout.first]]
        last: deque[Cells] = deque(maxlen=FOOTER_LINES)
        frames = _frames(itertools.chain(head[layout.first :], rows), layout, last)
        block = table_block(above, layout, frames, title)
        footer = [[_heading(cell) for cell in row] for row in last if row and isinstance(row[0], str)]
        blocks.append(replace(block, rate=block.rate or rate_above(footer)))
    if not blocks:
        raise FileError("no sheet holds a table of numbers; put each channel in a column and each sample in a row")
    return blocks


def _heading(cell: Any) -> str:
    """A number above the data, such as a sensor's position, is spelled as the sheet shows it."""
    return f"{cell:.15g}" if isinstance(cell, float) else _text(cell)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        # Written as 1234e-3, a true number has no say in which decimal mark the numbers kept as text use.
        sign, digits, exponent = Decimal(repr(cell)).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}" if cell % 1 > 0 else f"{cell:.0f}"
    if isinstance(cell, datetime.timedelta):
        return f"{cell.days} days {(datetime.datetime.min + cell % datetime.timedelta(1)).time()}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return "" if cell is None else str(cell)


def _frames(rows: Iterator[Cells], layout: Layout, last: deque[Cells]) -> Iterator[pd.DataFrame]:
    """The `last` rows are kept, as they may be a footer."""
    width, line = len(layout.kinds), layout.first + 1
    while chunk := [row[:width] for row in itertools.islice(rows, _CHUNK_ROWS)]:
        last.extend(chunk)
        frame = pd.DataFrame(chunk, range(line, line + len(chunk)), dtype=object).reindex(columns=range(width))
        for j in range(width):
            cells = frame[j].dropna()
            if set(map(type, cells)) <= {int, float}:
                frame[j] = frame[j].astype(float)
            else:
                frame[j] = pd.Series([_text(cell) or None for cell in cells], cells.index, dtype=object)
        line += len(chunk)
        yield frame
