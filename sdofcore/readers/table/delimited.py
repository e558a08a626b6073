"""CSV and other delimited text, parsed by pandas once its dialect and layout are known."""

import io
import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from sdofcore.readers import limits
from sdofcore.readers.contents import Block, FileError, quoted
from sdofcore.readers.labels import is_time_name, seconds_in, split_label
from sdofcore.readers.table.cells import NUMBER, STAMP, TEXT, Row, kind_of, numbers
from sdofcore.readers.table.dialect import SPACES, find_separator, header_cells, split, split_lines
from sdofcore.readers.table.header import is_keyed
from sdofcore.readers.table.layout import ASIDE, COMMENT, Layout, find_layout
from sdofcore.readers.table.rows import table_block


def delimited_block(
    lines: list[str], chunks_from: Callable[[int], Iterator[str]], size: int, count_lines: Callable[[], int]
) -> Block:
    """The table that begins with `lines`, in a file of `size` bytes. `chunks_from` gives its text from a line on."""
    separator = find_separator(lines)
    layout = find_layout(split_lines(lines, separator))
    above = _rows_above(lines[: layout.first], separator, layout)
    _check_header(above, lines[layout.first], separator)
    # Counting lines is far quicker than reading them, so too long a file is refused at once.
    channels = max(layout.kinds.count(NUMBER) - (STAMP not in layout.kinds), 1)
    samples_a_line = channels * sum(bool(line.strip()) for line in lines) / len(lines)
    if samples_a_line * size / (1 + sum(map(len, lines)) / len(lines)) > limits.MAX_FILE_SAMPLES / 2:
        limits.check_samples(count_lines() * samples_a_line)

    notes: list[str] = []
    block = table_block(above, layout, _frames(chunks_from(layout.first), separator, layout, notes))
    block.notes.extend(notes)
    return block


def _rows_above(lines: list[str], separator: str, layout: Layout) -> list[Row]:
    width = len(layout.used)
    if separator == SPACES and layout.kinds[:2] == [STAMP, STAMP]:
        # The space in a time stamp divides it, while its header is one word.
        rows = [header_cells(line, separator, width - 1) for line in lines]
        return [row[:1] + row if len(row) == width - 1 else row for row in rows]
    rows = [header_cells(line, separator, width) for line in lines]
    return [
        _crowded(line, row, width) if separator == SPACES and sum(map(bool, row)) > width and not is_keyed(row) else row
        for line, row in zip(lines, rows, strict=True)
    ]


def _crowded(line: str, words: Row, width: int) -> Row:
    """Between spaces, a name of two words would shift all that follow it, so only the time's can be trusted."""
    name, unit = split_label(words[0])
    if is_time_name(name) or name.lower() == "t":
        time = words[0] if seconds_in(unit) else f"{words[0]} ({words[1]})" if seconds_in(words[1]) else ""
        if time and all(kind_of(word) == TEXT for word in words):
            return [time, *(f"channel {j}" for j in range(1, width))]
    # The line is kept whole, for its settings.
    return [line]


def _check_header(above: list[Row], line: str, separator: str) -> None:
    """Refuse a table whose header shows that its cells are not one a channel."""
    names = next((row for row in reversed(above) if any(row)), [])
    cells = split(line, separator)
    is_whole = all(re.fullmatch(r"\s*[+-]?\d+(?:[eE][+-]?\d+)?\s*", cell) for cell in cells)
    is_header = len(names) > 1 and all(kind_of(name) == TEXT for name in names)
    if separator == "," and is_whole and is_header and len(cells) > len(names):
        raise FileError(
            f"the row {quoted(line)} has {len(cells)} cells under {len(names)} names, as if commas also marked "
            "decimals; save it with semicolons between the cells, or with decimal points"
        )


def _frames(chunks: Iterator[str], separator: str, layout: Layout, notes: list[str]) -> Iterator[pd.DataFrame]:
    width, line = len(layout.kinds), layout.first + 1
    decimal = layout.decimals[layout.kinds.index(NUMBER) if NUMBER in layout.kinds else 0]
    as_text = [
        j for j, kind in enumerate(layout.kinds) if kind in (STAMP, TEXT, ASIDE) or layout.decimals[j] != decimal
    ]
    # One column more than the table has shows the rows that are too long.
    header = separator.join(map(str, range(width + 1)))
    dialect = {"sep": r"\s+" if separator == SPACES else separator, "decimal": decimal, "skip_blank_lines": False}
    is_plain = not as_text and set(layout.kinds) == {NUMBER}
    for chunk in chunks:
        if not chunk.endswith("\n"):
            chunk = _without_cut_line(chunk, separator, notes)
        if is_plain and (frame := _plain_frame(chunk, width, dialect)) is not None:
            yield frame
            line += len(frame)
            continue
        is_plain = False
        if any(mark in chunk for mark in "#%/!"):
            chunk = re.sub(rf"\n{COMMENT}.*", "\n#", "\n" + chunk)[1:]
        if width == 1:
            # pandas writes a missing sample as "" where an empty line would be lost.
            chunk = chunk.replace('""', "NaN")
        _check_quotes(chunk, line, layout)
        frame = pd.read_csv(
            io.BytesIO(f"{header}\n{chunk}".encode()),
            usecols=range(width + 1),
            index_col=False,
            dtype={str(j): object for j in as_text},
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            low_memory=False,
            **dialect,
        )
        frame.columns, frame.index = pd.RangeIndex(width + 1), pd.RangeIndex(line, line + len(frame))
        _check_widths(frame, separator, layout)
        line += len(frame)
        yield frame.iloc[:, :width]


def _check_quotes(chunk: str, line: int, layout: Layout) -> None:
    """A stray quotation mark would swallow the rows after it. Only a column of text may run over lines."""
    if '"' in chunk and (not {TEXT, ASIDE} & set(layout.kinds) or chunk.count('"') % 2):
        for number, text in enumerate(chunk.split("\n"), line):
            if text.count('"') % 2 and re.search(r'(?:^|[,;\t| ])"[^"]*$', text):
                raise FileError(f"line {number:,} opens a quotation mark and does not close it; mend or delete it")


def _plain_frame(chunk: str, width: int, dialect: dict[str, object]) -> pd.DataFrame | None:
    """The rows if every cell is a number, which pandas parses much faster than it does a table with flaws."""
    try:
        frame = pd.read_csv(io.BytesIO(chunk.encode()), header=None, na_filter=False, low_memory=False, **dialect)
    except ValueError:
        return None
    return frame if frame.shape[1] == width and all(dtype.kind in "fi" for dtype in frame.dtypes) else None


def _without_cut_line(chunk: str, separator: str, notes: list[str]) -> str:
    """Drop a last line that stops short of the cells or the exponents that the lines before it have."""
    *before, last = chunk.rsplit("\n", 21)[-21:]

    def shape(line: str) -> tuple[int, int]:
        cells = [cell for cell in split(line[:100_000], separator) if cell]
        return len(cells), len(re.findall(r"\d[eE][+-]?\d", line))

    if len(before) > 2 and re.match(r"\W*\d", last) and shape(last) < min(map(shape, before)):
        notes.append(f"The file is truncated: its last line, {quoted(last)}, is incomplete and was left out.")
        return chunk.removesuffix(last)
    return chunk


def _check_widths(frame: pd.DataFrame, separator: str, layout: Layout) -> None:
    """Refuse rows whose numbers cannot be matched to columns."""
    width = len(layout.kinds)
    faulty = frame.index[np.isfinite(numbers(frame[width], "."))]
    if separator == SPACES and width > 1 and layout.kinds[-1] == NUMBER:
        # Between spaces an empty cell leaves no trace, and the later ones move up.
        faulty = faulty.union(frame.index[frame[width - 1].isna() & frame[1].notna()])
    for line in faulty:
        if kind_of(str(frame.at[line, 0])) == layout.kinds[0] != TEXT:
            raise FileError(
                f"line {line:,} does not have the {width} cells of the other rows; mend or delete it, "
                "and write NaN for a missing value"
            )
