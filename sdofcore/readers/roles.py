"""Which of a block's columns is the time, which are signals, and which are neither."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from sdofcore.readers.contents import Block, Column, FileError, Rate, joined, quoted
from sdofcore.readers.derived import derived_columns
from sdofcore.readers.labels import folded, has_word, is_time_name, quantity_of, seconds_in, words
from sdofcore.readers.spectra import is_frequency_axis, sign_of_spectrum, transforms
from sdofcore.readers.timebase.stated import stated_rate

_COUNTER = r"(?:sample|row|frame|packet|scan|line|point)?(?:s|index|idx|id|no|nr|num|number|count|counter|seq|n|i)?"
_HOUSEKEEPING = r"temp|temperature?|battery|humidity|latitude|longitude|status|flags?|marker|label|accuracy|trigger"
# What a tracker says of the spot that it follows.
_HOUSEKEEPING += r"|conf|confidence|likelihood|visibility|score|quality|area|circularity|radius|radio|fps"
_COMMAND = r"set ?point|soll\w*|commanded|command|cmd|demand|desired|consigne"
_INPUT = r"input\w*|[uv] ?in|drive|stimulus|eingang\w*|entrada"
_OUTPUT = r"output\w*|[uv]?out|response|ausgang\w*|sal?ida"
ERROR_WORDS = r"err|errors?|unc|uncertainty|sigma|std|stdev|sd"
_TIME_STEP = r"time (?:diff\w*|delta|step|interval)|delta ?t(?:ime)?|^dt$"
_SECOND_TIME, _RATE, _STEPS = "another time column", "the sample rate", "the milliseconds between rows"


@dataclass(frozen=True, eq=False)
class Roles:
    """`spare` pairs each column that is no signal with the reason; `counter` numbers the samples.

    `spectrum` is the evidence that the block is one, if it is.
    """

    block: Block
    time: Column | None
    counter: Column | None
    signals: list[Column]
    spare: list[tuple[Column, str]]
    spectrum: str

    @property
    def other_times(self) -> list[Column]:
        return [column for column, reason in self.spare if reason == _SECOND_TIME]


def assign_roles(block: Block) -> Roles:
    numeric = [column for column in block.columns if not column.categories]
    filled = [column for column in numeric if column.head.size]
    spare = [(column, "empty") for column in numeric if column.name and not column.head.size]
    counters, times = _counters_and_times(filled) if block.tabular else ([], [])
    if len(filled) == 1 and times and not (times[0].dated or times[0].rises):
        # A setting named "Time" can stand right above an oscilloscope's only column.
        filled, times = [replace(filled[0], name="", unit="")], []
    time = max(times, key=_merit_as_time, default=None) if len(times) > 1 else next(iter(times), None)
    spare += [(column, "a counter") for column in counters]
    spare += [(column, _SECOND_TIME) for column in times if column is not time]

    is_false = time is not None and time.steps.any() and not (time.rises or time.runs_one_way)
    if time and is_false and any(_rises_evenly(column) and not _is_whole(column) for column in filled):
        raise FileError(
            f"the column {quoted(time.name)} does not rise as a time would, while another does, "
            "as if the names were shifted; put each name above its own column"
        )
    clocks = {*counters, *times}
    rest = [column for column in filled if column not in clocks]
    reasons = _reasons(rest) if len(rest) > 1 else [""] * len(rest)
    if all(reasons):
        # With nothing better beside them, these columns are what the user means.
        reasons = [""] * len(rest)
    spare += [(column, reason) for column, reason in zip(rest, reasons, strict=True) if reason]
    signals = [column for column, reason in zip(rest, reasons, strict=True) if not reason]
    # Some loggers repeat their settings in every row.
    settings = (column for column, reason in spare if reason in ("constant", _RATE))
    rates = (stated_rate(column.name, float(np.median(column.head)), column.unit) for column in settings)
    paces = (Rate(1000 / column.head[1:].mean()) for column, reason in spare if reason == _STEPS)
    block = replace(block, rate=block.rate or next(filter(None, [*rates, *paces]), None))
    # A record of a sweep has a rising frequency too, but beside a real time column.
    is_timed = time is not None and (time.dated or _is_named_time(time, leads=True))
    spectrum = sign_of_spectrum(block, filled, time) if block.tabular and not is_timed else ""
    return Roles(block, time, next(iter(counters), None), _labelled(signals, block.title), spare, spectrum)


def spare_notes(roles: Roles) -> list[str]:
    spare = [f"{quoted(column.name or 'unnamed')} ({reason})" for column, reason in roles.spare]
    return [f"Left out: {joined(list(dict.fromkeys(spare)))}."] if spare else []


def on_same_clock(first: Roles, second: Roles) -> bool:
    if (first.block.rows, first.block.rate) != (second.block.rows, second.block.rate):
        return False
    if first.time and second.time:
        return np.array_equal(first.time.values, second.time.values, equal_nan=True)
    return first.time is second.time


def with_steps_summed(block: Block) -> Block:
    """Some apps give each row's time since the last in place of a time column."""
    steps = next((c for c in block.columns if has_word(c.name, _TIME_STEP) and seconds_in(c.unit)), None)
    if steps is None or steps.runs_one_way or not steps.survey.is_finite or steps.survey.low < 0:
        return block
    if any(is_clock(column, leads=i == 0) for i, column in enumerate(block.columns) if column is not steps):
        return block
    time = Column("Time", np.cumsum(steps.values, dtype=float) - steps.values[0], steps.unit)
    return replace(block, columns=[time, *(column for column in block.columns if column is not steps)])


def with_time_joined(block: Block) -> Block:
    """Some loggers give the hours, minutes, seconds and their fractions a column each."""
    units = {c: unit for c in block.columns if not c.categories and (unit := seconds_in(c.name))}
    if len(set(units.values())) < max(len(units), 2) or any(c.dated for c in block.columns):
        return block
    # A height h and a distance s are no whole numbers.
    if not all(_is_whole(column) or unit == min(units.values()) for column, unit in units.items()):
        return block
    time = Column("Time", np.sum([unit * c.values.astype(float) for c, unit in units.items()], axis=0), dated=True)
    return replace(block, columns=[time, *(c for c in block.columns if c not in units)]) if time.rises else block


def is_clock(column: Column, leads: bool) -> bool:
    """Whether a column holds times, by its label or, where it `leads` a table, by its even rise."""
    if column.dated or _is_named_time(column, leads):
        return True
    return leads and not column.unit and not quantity_of(column.name, "") and _keeps_running(column)


def _keeps_running(column: Column) -> bool:
    """A step response goes one way too, but then it settles."""
    last_third = column.head[2 * len(column.head) // 3 :]
    return column.runs_one_way and (len(column.head) < 30 or np.ptp(last_third) > 0.1 * np.median(np.abs(column.steps)))


def _counters_and_times(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    counters: list[Column] = []
    times: list[Column] = []
    is_paired = len(columns) % 2 == 0 and all(
        first.rises and first.runs_one_way and not second.runs_one_way
        for first, second in zip(columns[::2], columns[1::2], strict=True)
    )
    for position, column in enumerate(columns):
        if is_frequency_axis(column) and not _is_named_time(column, leads=False):
            continue
        steps = column.steps
        # Where each signal has its own time, every other column leads a table.
        leads = position % 2 == 0 if is_paired else position == len(counters) and len(columns) > position + 1
        by_ones = np.count_nonzero(steps == 1) > 0.7 * steps.size and np.all(steps % 1 == 0)
        if by_ones and len(columns) > 1 and not (column.dated or _is_named_time(column, leads)):
            counters.append(column)
        elif is_clock(column, leads):
            times.append(column)
    if not times and len(columns) > 1:
        # With no names to go by, the time may stand anywhere.
        times = [c for c in columns if not c.name and c not in counters and _rises_evenly(c)][:1]
    if named := next((time for time in times if time.dated or _is_named_time(time, leads=False)), None):
        times = [time for time in times if _is_named_time(time, leads=True) or time.dated or keeps_pace(time, named)]
    return counters, times


def keeps_pace(column: Column, time: Column) -> bool:
    """Whether it rises in proportion to the time, as a second clock does."""
    rows = min(len(column.head), len(time.head))
    own, others = (np.abs(values - values[0]) for values in (column.head[:rows], time.head[:rows]))
    return bool(np.abs(own * others.max() - others * own.max()).max() <= 0.15 * own.max() * others.max())


def _rises_evenly(column: Column) -> bool:
    if len(column.head) <= 30 or not (column.steps > 0).all():
        return False
    return bool(np.ptp(np.percentile(column.steps, [25, 75])) <= 0.5 * np.median(column.steps))


def _is_named_time(column: Column, leads: bool) -> bool:
    if quantity_of("", column.unit):
        return False
    if seconds_in(column.unit) or re.fullmatch(r"tt?(?: \d+)?", " ".join(words(column.name))):
        return column.rises or is_time_name(column.name) or (leads and not re.search(r"\d", column.name))
    if is_time_name(column.name):
        # A signal may well be called 'time series' or 'time_data'.
        return column.rises or (leads and not quantity_of(column.name, "")) or len(words(column.name)) == 1
    return words(column.name)[:1] == ["t"] and column.rises


def _merit_as_time(column: Column) -> tuple[bool, float, bool, bool]:
    distinct = round(float(np.mean(column.steps != 0)), 1) if column.steps.size else 0.0
    has_unit = any(map(seconds_in, [column.unit, *words(column.name)]))
    is_filled = np.isfinite(column.values).mean() > 0.3
    return column.rises and is_filled, distinct, has_unit, column.dated


def _reasons(columns: list[Column]) -> list[str]:
    """Why each column is no signal; empty for one that is."""
    primed = {f"{column.name}'" for column in columns}
    known = dict.fromkeys(transforms(columns), "a spectrum")
    known |= dict.fromkeys(filter(is_frequency_axis, columns), "a frequency axis")
    # A primed name may be a derivative too, but that changes sign.
    bars = (c for c in columns if (c.name in primed or has_word(c.name, ERROR_WORDS)) and c.extremes[0] >= 0)
    known |= dict.fromkeys(bars, "an error bar")
    known |= dict.fromkeys(derived_columns([c for c in columns if c not in known]), "derived from the others")
    if steps := [column for column in columns if _is_time_step(column)]:
        known |= dict.fromkeys(steps if not all(map(_is_whole, columns)) else [], _STEPS)
    # After each step of its input a system moves freely, which tells more than the few lines of a square wave do.
    steps = [column for column in _inputs(columns) if not _is_constant(column) and _is_stepped(column)]
    known |= dict.fromkeys(steps + [column for column in columns if has_word(column.name, _COMMAND)], "a command")
    return ["constant" if _is_constant(c) else known.get(c) or _why_no_signal(c) for c in columns]


def _inputs(columns: list[Column]) -> list[Column]:
    """Those named as inputs, if another is named as a response. Otherwise they are only a recorder's sockets."""
    moving = [c for c in columns if quantity_of(c.name, c.unit) not in (None, "force") or has_word(c.name, _OUTPUT)]
    return [column for column in columns if moving and column not in moving and has_word(column.name, _INPUT)]


def _is_stepped(column: Column) -> bool:
    """Whether it leaps across its range and then rests there, unlike a pulse."""
    moves, is_high = np.abs(column.steps) / np.ptp(column.extremes), column.head > np.mean(column.extremes)
    stays = 0.03 < is_high.mean() < 0.97 or is_high[0] != is_high[-1]
    return bool(stays and np.percentile(moves, 90) < 0.05 and moves.max() > 0.4)


def _is_constant(column: Column) -> bool:
    return not column.steps.any() and column.extremes[0] == column.extremes[1]


def _is_time_step(column: Column) -> bool:
    """Milliseconds since the row before: none for the first, and then nearly always the same few."""
    if column.name or column.head[0] != 0 or len(column.head) < 30:
        return False
    low, high = np.percentile(column.head, [5, 95])
    return bool(0 < low <= high <= min(1.5 * low, 100)) and _is_whole(column)


def _why_no_signal(column: Column) -> str:
    if stated_rate(column.name, 1.0, column.unit) and np.ptp(column.head) < 0.2 * np.median(column.head):
        return _RATE
    if quantity_of(column.name, column.unit):
        return ""
    if has_word(column.name, _HOUSEKEEPING) or folded(column.unit) in ("°c", "°f", "degc") or seconds_in(column.unit):
        return "no vibration"
    if len(column.values) > 16 and column.head[0] in (0, 1) and column.extremes == (0, 1) and _is_whole(column):
        return "a flag"
    if column.name and re.fullmatch(f"{_COUNTER}|ms|us|ns", "".join(words(column.name))) and column.rises:
        return "a counter"
    if len(column.head) > 16 and column.rises and np.ptp(column.steps) < 1e-3 * column.steps.mean():
        return "a ramp"
    return ""


def _is_whole(column: Column) -> bool:
    return not np.nansum(column.values % 1)


def _labelled(signals: list[Column], title: str) -> list[Column]:
    """The signals with their quantities, and with names that tell them apart."""
    names = [column.name or f"channel {i + 1}" for i, column in enumerate(signals)]
    totals, seen = Counter(names), Counter[str]()
    labelled, inputs = [], _inputs(signals)
    for name, column in zip(names, signals, strict=True):
        seen[name] += 1
        # A hammer or shaker test calls its input F, whatever unit the recorder was left on.
        is_input = folded(name) == "f" and len(signals) > 1 and not {"e", "g"} & set(map(folded, names))
        quantity = "force" if is_input or column in inputs else column.quantity or quantity_of(name, column.unit)
        if not quantity and not column.unit and folded(name) in ("x", "y", "z"):
            # Bare axes measure what their sheet, table or file in an archive is named for.
            quantity = quantity_of(title.split("/")[-1], "")
        labelled.append(replace(column, name=name if totals[name] == 1 else f"{name} {seen[name]}", quantity=quantity))
    return labelled
