"""From the cells of a text file or a sheet to a block of columns."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from sdofcore._numerics.arrays import Mask, runs
from sdofcore.readers.contents import Block, Column, FileError, counted, listed, quoted
from sdofcore.readers.labels import names_sources
from sdofcore.readers.limits import check_numbers
from sdofcore.readers.roles import is_clock
from sdofcore.readers.table.cells import BLANK, MISSING, NUMBER, STAMP, TEXT, Row, kind_of, numbers
from sdofcore.readers.table.dates import seconds_from_stamps
from sdofcore.readers.table.header import column_labels, rate_above
from sdofcore.readers.table.layout import ASIDE, Layout

_MAX_SOURCES = 100
_SUMMARY = re.compile(r"(?i)mean|av(?:era)?g|m[ai][xn]|sum|total|st\w*d|rms|mittel|gain|offset|scale|.*[:=]")


def table_block(above: list[Row], layout: Layout, frames: Iterable[pd.DataFrame], title: str = "") -> Block:
    """`frames` hold the data in order, with a column for each of the layout's and line numbers as the index."""
    labels = column_labels(above, layout.used, len(layout.kinds), layout.numbered, layout.first_rises)
    numeric = [j for j, kind in enumerate(layout.kinds) if kind in (NUMBER, BLANK)]
    stamped = [j for j, kind in enumerate(layout.kinds) if kind == STAMP]
    worded = [j for j, kind in enumerate(layout.kinds) if kind == TEXT]
    sources: dict[int, dict[str, int]] = {j: {} for j in worded if names_sources(labels[j][0])}
    pieces: dict[int, list] = {j: [] for j in [*numeric, *stamped, *sources]}
    empty_rows, worded_rows, unread, count = [], [], _Unread(), 0
    for frame in frames:
        count += len(frame) * (layout.kinds.count(NUMBER) + len(stamped))
        check_numbers(count)
        values = {j: numbers(frame[j], layout.decimals[j], layout.units[j]) for j in numeric}
        kept, empty, has_words = _classify_rows(frame, values, layout, labels, unread)
        empty_rows.append(empty[kept])
        worded_rows.append(has_words[kept])
        values |= {j: _coded(frame[j], known) for j, known in sources.items()}
        for j in pieces:
            pieces[j].append(values[j][kept] if j in values else frame[j][kept])

    if not count:
        raise FileError("the file has no complete row of numbers; save the samples with one row each")
    empty, has_words = np.concatenate(empty_rows), np.concatenate(worded_rows)
    if has_words.any():
        # A word after the last number, such as END, stands in for no sample.
        empty |= np.logical_and.accumulate((empty | has_words)[::-1])[::-1]
    columns = {j: Column(labels[j][0], np.concatenate(pieces.pop(j)), layout.units[j] or labels[j][1]) for j in numeric}
    rows: Mask | slice = slice(None)
    notes: list[str] = []
    if empty.any():
        # A time or a counter shows by itself where samples were lost.
        is_timed = stamped or any(is_clock(column, leads=j == 0 < len(numeric) - 1) for j, column in columns.items())
        rows, notes = (~empty, []) if is_timed else _without_spacing(empty)
        columns = {j: replace(column, values=column.values[rows]) for j, column in columns.items()}
    for j, known in sources.items():
        if 1 < len(known) <= _MAX_SOURCES:
            columns[j] = Column(labels[j][0], np.concatenate(pieces.pop(j))[rows], categories=tuple(known))
    stamps = {j: pd.concat(pieces.pop(j))[rows] for j in stamped}
    columns |= {j: Column(labels[j][0], seconds, dated=True) for j, seconds in _seconds(stamps).items()}
    if texts := [labels[j][0] or f"column {j + 1}" for j in worded if j not in columns]:
        notes.append(f"Left out as text: {listed(texts)}.")
    notes += unread.notes(count)
    heading = " ".join(cell for row in above[:20] for cell in row)[:1000]
    rate = rate_above(above + layout.settings)
    return Block([columns[j] for j in sorted(columns)], rate, title, notes, heading=heading)


def _coded(cells: pd.Series, known: dict[str, int]) -> np.ndarray:
    """Each word's place among the `known` ones, which it adds to until they are too many to be names of sensors."""
    if len(known) > _MAX_SOURCES:
        return np.full(len(cells), np.nan)
    codes, words = pd.factorize(cells)
    return np.array([*(known.setdefault(str(word).strip(), len(known)) for word in words), np.nan])[codes]


class _Unread:
    """Counts the cells and the rows that hold words where numbers belong."""

    def __init__(self) -> None:
        self.cells = self.rows = 0
        self.example = ""

    def notes(self, total: int) -> list[str]:
        if self.cells > max(0.2 * total, 5):
            raise FileError(f"{self.cells:,} cells are no numbers, such as {self.example}; save one table a file")
        notes = [f"Skipped {counted(self.rows, 'row')} of text among the data."] if self.rows else []
        if self.cells:
            notes.append(f"Could not read {counted(self.cells, 'cell')}, such as {self.example}.")
        return notes


def _classify_rows(
    frame: pd.DataFrame, values: dict[int, np.ndarray], layout: Layout, labels: list[tuple[str, str]], unread: _Unread
) -> tuple[Mask | slice, Mask, Mask]:
    """Which rows are no remark or repeated header, which are empty, and which hold a word and no number."""
    numeric = [j for j in values if layout.kinds[j] == NUMBER]
    if numeric and not any(np.isnan(values[j]).any() for j in numeric):
        return slice(None), np.zeros(len(frame), bool), np.zeros(len(frame), bool)
    # Under a time, the time base can tell whether a row with a word for its time has a place among the samples.
    is_timed = 0 in numeric and Column("", values[0]).rises
    kept, empty = np.ones(len(frame), bool), np.ones(len(frame), bool)
    remarks, worded = np.zeros((2, len(frame)), bool)
    has_number = np.zeros(len(frame), bool)
    for column in values.values():
        has_number |= ~np.isnan(column)
    for j in (j for j in frame.columns if layout.kinds[j] != ASIDE):
        written = frame[j].notna().to_numpy()
        if layout.kinds[j] == STAMP and not has_number.all():
            has_number[~has_number] = [kind_of(str(cell)) == STAMP for cell in frame[j][~has_number]]
        empty &= ~written
        if j not in values and has_number.all():
            continue
        for i in np.flatnonzero(written & (np.isnan(values[j]) if j in values else ~has_number)):
            cell = str(frame[j].iat[i])
            if kind_of(cell) in (MISSING, BLANK):
                continue
            # In a single column, one word stands in for a sample, unless it is the header again.
            is_remark = len(layout.kinds) > 1 or " " in cell.strip() or cell == "#" or labels[j][0] == cell
            # A row such as 'Mean, 0.3, 0.1' has numbers, but is no sample.
            is_label = j == 0 and j in numeric and len(numeric) > 1 and cell[0].isalpha()
            is_label = is_label and not ((is_timed or cell.upper() in ("ERR", "OVF")) and not _SUMMARY.match(cell))
            if (is_remark and not has_number[i]) or is_label:
                kept[i] = False
                remarks[i] |= cell != "#"
            elif j in numeric and kept[i]:
                worded[i] = not has_number[i]
                unread.cells += 1
                unread.example = unread.example or f"{quoted(cell)} on line {frame.index[i]:,}"
    unread.rows += int(np.count_nonzero(remarks))
    return kept, empty, worded


def _without_spacing(empty: Mask) -> tuple[Mask, list[str]]:
    """The rows that are samples. An empty one is a missing sample, unless it is part of a pattern, as spacing is."""
    starts, stops = runs(empty).T
    inside = (starts > 0) & (stops < len(empty))
    lengths, between = stops - starts, starts[1:] - stops[:-1]
    is_regular = bool(inside.sum() > 2 and np.mean(between == np.median(between)) > 0.9)
    spacing = int(np.median(lengths)) if is_regular else 0
    is_double_spaced = is_regular and np.median(between) == 1
    # In double-spaced text, each missing sample brings its own spacing.
    lost = inside * (lengths - spacing).clip(0) // (1 + spacing if is_double_spaced else 1)
    rows = ~empty
    rows[empty] = np.flatnonzero(empty) < np.repeat(starts + lost, lengths)
    if is_regular and not is_double_spaced:
        return rows, ["Skipped the empty rows that come at regular intervals; write NaN for a missing sample."]
    return rows, []


def _seconds(stamps: dict[int, pd.Series]) -> dict[int, np.ndarray]:
    """Each column of stamps in seconds, with a column of dates joined to the times of day beside it."""
    with_clock = {j: cells for j, cells in stamps.items() if cells.iloc[:100].astype(str).str.contains(":").any()}
    dates = [cells for j, cells in stamps.items() if j not in with_clock]
    if dates and len(with_clock) == 1:
        ((j, clock),) = with_clock.items()
        return {
            j: seconds_from_stamps(dates[0].astype("string").str.strip() + " " + clock.astype("string").str.strip())
        }
    return {j: seconds_from_stamps(cells) for j, cells in stamps.items()}
