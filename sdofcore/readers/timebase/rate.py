"""The sample rate, from the caller, a time column or the file's settings, in that order."""

import math
import re
from dataclasses import replace

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.readers.contents import Column, MissingRateError, Samples, quoted
from sdofcore.readers.labels import seconds_in, words
from sdofcore.readers.roles import Roles
from sdofcore.readers.timebase.grid import StampError, on_even_grid

# Later than this, a time counts from midnight, a boot or 1970, which means nothing to the user.
_LATEST_ORIGIN = 1000.0
# Seconds from 1970 to the years 2001 and 2096.
_EPOCH = (1e9, 4e9)
_YEARS = r"(?:decimal )?year|(?:t|time|date|zeit) (?:in )?(?:a|yrs?|years?|jahre?)"
_SINGLE_ROUNDING = 2.0**-25
# The seconds of a long session in a laboratory, and more rows than anyone writes down by hand.
_SESSION, _FEW_ROWS = 10_000, 400
_PREFIXES = {1.0: "", 1e-3: "milli", 1e-4: "tenths of milli", 1e-6: "micro", 1e-9: "nano"}
# Names whose unit is fixed by the program that writes them, with the steps that they can have in it. Xsens counts
# microseconds in its wearable sensors and tenths of a millisecond in its others.
_KNOWN_CLOCKS = [("sampletimefine", 1200, 1e6, 1e-6), ("sampletimefine", 5, 1200, 1e-4), ("relativetime", 1, 500, 1e-3)]


def timed(roles: Roles, values: Floats, sample_rate: float | None) -> tuple[Samples, str]:
    """The evenly spaced samples, and the unit of time."""
    time, block = roles.time, roles.block
    stated = sample_rate or (block.rate.hertz if block.rate else None)
    if stated and not (time and sample_rate):
        stated /= block.rows_per_sample
    doubts = [block.rate.note] if block.rate and block.rate.note and not sample_rate else []
    clock = time or roles.counter
    if time is None and stated is None:
        unless = f", unless {block.possible_rate} is one" if block.possible_rate else ""
        raise MissingRateError(
            f"the file has no time column and states no sample rate{unless}; give the sample rate in Hz"
        )
    if clock is None:
        assert stated is not None
        return Samples(values, stated, notes=doubts), "s"

    try:
        samples = on_even_grid(_unwrapped(clock, is_counter=time is None), values, bool(sample_rate or not time))
    except StampError as error:
        if stated is None or (time and sample_rate is None):
            raise MissingRateError(
                f"{error}; mend the file, or give the sample rate to take the rows as they stand"
            ) from None
        return Samples(values, stated, notes=[*doubts, f"The rows are taken as they stand, though {error}."]), "s"

    if time and sample_rate is None and counts_years(time):
        return samples, "year"
    seconds = seconds_in_column(time) if time else None
    if time and seconds is None and sample_rate is None:
        seconds = _inferred_seconds(time, roles, samples, stated)
    own = samples.sample_rate / seconds if seconds else None
    # Dividing by a power of ten must not spoil a round rate.
    rate = sample_rate or (float(f"{own:.14g}") if own else stated)
    assert rate is not None
    if own is None:
        rate = stated or rate
        samples.notes.extend(doubts)
    elif stated and abs(stated / own - 1) > 0.01:
        samples.notes.append(f"The time column gives {own:.6g} Hz, not {stated:.6g} Hz; {rate:.6g} Hz is used.")
    elif stated and clock.values.dtype == np.float32 and abs(stated / own - 1) < block.rows * _SINGLE_ROUNDING:
        # Times that were added up in single precision drift by a rounding error at each step.
        rate = stated
    keeps_origin = seconds == 1 and not clock.dated and abs(samples.start) < _LATEST_ORIGIN
    start = round(samples.start, 12) + 0.0 if keeps_origin and own and abs(rate / own - 1) < 0.01 else 0.0
    return replace(samples, sample_rate=rate, start=start), "s"


def _unwrapped(clock: Column, is_counter: bool) -> Floats:
    """The stamps, running on where a counter of samples comes round, or a timer of 8, 16 or 32 bits overflows."""
    stamps = np.asarray(clock.values, dtype=float)
    if is_counter and np.count_nonzero(np.diff(stamps) == -np.ptp(clock.extremes)) > 1 and np.isfinite(stamps).all():
        return np.unwrap(stamps, period=np.ptp(clock.extremes) + 1)
    if (clock.head % 1 == 0).all() and clock.extremes[0] >= 0 and clock.steps.size:
        for period in (2**8, 2**16, 2**32):
            if 0 < period - clock.extremes[1] <= 3 * np.median(clock.steps) and np.isfinite(stamps).all():
                return np.unwrap(stamps, period=period)
    return stamps


def counts_years(time: Column) -> bool:
    return bool(re.fullmatch(_YEARS, " ".join(words(f"{time.name} {time.unit}"))))


def seconds_in_column(time: Column) -> float | None:
    if time.dated:
        return 1.0
    for label in (time.unit, *words(time.name)):
        if seconds := seconds_in(label):
            return seconds
    typical, step = np.median(time.head), np.median(np.abs(time.steps))
    # A count since 1970 shows its unit by its size. Microseconds since a boot would pass for it, but in steps of hours.
    return next((s for s in (1e-3, 1e-6, 1e-9, 1.0) if _EPOCH[0] < typical * s < _EPOCH[1] and step * s <= 1), None)


def _inferred_seconds(time: Column, roles: Roles, samples: Samples, stated: float | None) -> float | None:
    """The unit of a time column that names none, from the rest of the file; None leaves it to the stated rate."""
    step, called = 1 / samples.sample_rate, f" {quoted(time.name)}" if time.name else ""
    if stated and (seconds := _power_of_ten(1 / (stated * step))):
        return seconds
    for other in roles.other_times:
        unit = seconds_in_column(other) if other.rises else None
        # A coarse clock tells the time only in the rows at which it advances.
        rows = np.flatnonzero(other.steps > 0) + 1
        if unit and len(rows) > 1 and len(other.head) == len(time.head) and (span := np.ptp(time.head[rows])):
            ratio = unit * np.ptp(other.head[rows]) / span
            if seconds := _power_of_ten(ratio):
                return seconds
    name = "".join(words(time.name))
    seconds = next((unit for known, low, high, unit in _KNOWN_CLOCKS if known == name and low <= step < high), None)
    # Spreadsheets and MATLAB count days, from 1900 and from the year 0.
    could_be_days = step < 1e-4 and (3e4 < samples.start < 6e4 or 7e5 < samples.start < 8e5)
    # In 'time (source1)' the brackets say whose time it is.
    has_unit = time.unit and not re.fullmatch(r"[^\W\d]{2,} ?#?\d+", time.unit)
    if not (seconds or could_be_days or has_unit):
        seconds = 1.0 if step < 0.99 else _likely_seconds(time, step, len(samples.values))
    # No clock has run for longer than since 1970, but the digits of a date and a time run together are as large.
    if seconds and samples.start * seconds <= _EPOCH[1] and not (stated and step >= 0.99):
        samples.notes.append(f"The time column{called} has no unit and was read as {_PREFIXES[seconds]}seconds.")
        return seconds
    if stated:
        return None
    raise MissingRateError(
        f"the time column{called} steps by {step:.4g} in no known unit; "
        "head it with one, as in 'time (ms)', or give the sample rate in Hz"
    )


def _likely_seconds(time: Column, step: float, rows: int) -> float | None:
    """The unit of a time that steps by 1 or more, where only one is believable.

    A logger counts whole ticks at 11 to 700 Hz, and in a unit 1000 times as long its record would outlast a session.
    Steps from 100 to 1000 are as common in microseconds as in milliseconds.
    A stopwatch gives a few fractions at nearly even steps, which as milliseconds would be over in moments.
    """
    if (time.head % 1).any():
        scatter = np.percentile(np.abs(time.steps / np.median(time.steps) - 1), 75)
        return 1.0 if time.name and rows < min(_FEW_ROWS, _SESSION / 2 / step) and 0.005 < scatter < 0.1 else None
    # Steps of whole minutes are those of a slow logger that counts seconds.
    if rows < _FEW_ROWS or np.median(time.steps) % 60 == 0:
        return None
    units = (unit for unit in (1e-3, 1e-6, 1e-9) if 1 / 700 < step * unit < 1 / 11)
    return next((unit for unit in units if 1000 * unit * step * rows > _SESSION), None)


def _power_of_ten(seconds: float) -> float | None:
    """The unit from nanoseconds to seconds that is within a tenth of this one."""
    nearest = 10.0 ** round(math.log10(seconds)) if 0.9e-9 < seconds < 1.1 else math.inf
    return nearest if abs(seconds / nearest - 1) < 0.1 else None
