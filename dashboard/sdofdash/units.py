"""Units and numbers as the page writes them."""

import math

from sdofcore import Record


def plural(time_unit: str) -> str:
    """Words take an s ("years"); symbols do not ("s", "ms", "min")."""
    return f"{time_unit}s" if time_unit in {"second", "minute", "hour", "day", "week", "month", "year"} else time_unit


def value_label(record: Record) -> str:
    return f"{shorten(record.names[0], 14)}\n({shorten(record.units[0], 12) or 'arb. unit'})"


def squared_unit(record: Record) -> str:
    unit = shorten(record.units[0], 12) if len(set(record.units)) == 1 and record.units[0] else "unit"
    return f"{unit}²" if unit.isalpha() else f"({unit})²"


def density_unit(record: Record) -> str:
    per_frequency = "/Hz" if record.frequency_unit == "Hz" else f"·{record.time_unit}"
    return squared_unit(record) + per_frequency


def omega_label(record: Record) -> str:
    return f"ωₙ ({record.omega_unit})"


def frequency_label(record: Record) -> str:
    return f"frequency ({record.frequency_unit})"


def time_label(record: Record) -> str:
    return f"time ({plural(record.time_unit)})"


ZETA_LABEL = "ζ (ratio)"
DAMPING_LABEL = "damping ζ (%)"


def to_precision(value: float, width: float) -> str:
    """Write `value` with the decimals that an interval this wide supports, and at least two figures."""
    if math.isinf(value):
        return "∞"
    if value == 0 or not 0 < width < math.inf:
        return f"{value:.3g}"
    decimals = 1 - math.floor(math.log10(min(width, abs(value))))
    if 1e-6 <= abs(value) < 1e9:
        return f"{value:.{max(decimals, 0)}f}"
    # The end of a loose interval would otherwise run to dozens of zeros.
    return f"{value:.{decimals + math.floor(math.log10(abs(value)))}e}"


def with_interval(value: float, interval: tuple[float, float]) -> tuple[str, str]:
    """An estimate, and its interval as "low to high", each to the interval's precision."""
    low, high = interval
    estimate, start, end = (to_precision(number, high - low) for number in (value, low, high))
    return estimate, f"{start} to {end}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
