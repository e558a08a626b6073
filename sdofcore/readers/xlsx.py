"""Excel workbooks since 2007."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, BinaryIO

import openpyxl

from sdofcore.readers.contents import Block
from sdofcore.readers.limits import MAX_FILE_COLUMNS
from sdofcore.readers.sheets import Cells, sheet_blocks


def read(file: BinaryIO) -> list[Block]:
    # Rows are streamed: faster libraries fill the rectangle out to the furthest cell, however large.
    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
        return sheet_blocks((sheet.title, _rows(sheet)) for sheet in workbook.worksheets)


def _rows(sheet: Any) -> Iterator[Cells]:
    # Some programs state a wrong size, at which the reading would stop.
    sheet.reset_dimensions()
    width = 0
    for row in sheet.iter_rows(values_only=True):
        cells = tuple(row[:MAX_FILE_COLUMNS])
        width = max(width, len(cells))
        yield cells + (None,) * (width - len(cells))
