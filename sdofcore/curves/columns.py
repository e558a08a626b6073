"""What the columns of a table against frequency are for."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore.readers.contents import Block, Column, listed
from sdofcore.readers.labels import folded, has_word, is_time_name, quantity_of, seconds_in, words

_ANGULAR = r"omega|ω\w?|^w\b|angular fre\w*|kreisfre\w*|pulsa[tzc]\w*"
_FREQUENCY = rf"\w*fre[qck]u?\w*|^f(?: ?(?:\d|d|dr|drive|in|exc|gen))?$|^nu$|^ν$|частота|周波数|频率|{_ANGULAR}"
_PERIOD = r"period\w*|período"
_ERROR = r"err|\w*err(?:or\w*|eur|o)?|unc\w*|std\w*|sd|sigma\w*|σ\w*|\w*fehler|unsicherheit|in[cs]ert\w*|погрешность"
_PHASE = r"phase\w*|\w*fase\w*|sfas\w*|dephasage|d?phi|ph|δ?[φϕ]|lag|arg|фаза|相位\w*|位相\w*"
_REAL, _IMAGINARY = r"re|real\w*", r"im|imag\w*"
_RATIO = r"gain|ratio|transfer\w*|transmiss\w*|frf|^h|guadagno|ganancia|verstarkung"
_OUTPUT = r"amp\w*|mag\w*|abs|modul\w*|\w?out\w*|response|psd|ausgang\w*|uscita|sortie|salida"
_INPUT = (
    r"input|[vuia] ?in(?:pp)?|^in|^[vu] ?(?:[eigs]|gen)$|^u 0$|source|supply|driv\w*|generator\w*|excitation|force"
    r"|eingang\w*|erreger\w*|ingresso|entrada|entree"
)
_ASIDE = r"coh\w*|index|^n[or]?$|messpunkt|trial|run|temp|temperature|fit\w*|theor\w*|model|residuals?"
_SECOND_BEST = r"target|set|nominal|min|max"
_PREFIXES = {"": 1.0, "n": 1e-9, "u": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3}


@dataclass(frozen=True)
class Roles:
    """The `responses` are one real column or any number of complex ones. `others` might have been chosen instead."""

    frequency: Column
    responses: list[Column]
    phase: Column | None
    drive: Column | None
    errors: dict[Column, Column]
    others: list[Column]


def assign_roles(block: Block, channel: list[str | int], force: str | int | None) -> Roles:
    columns = _with_complex([_relabelled(c) for c in block.columns if not c.categories and np.isfinite(c.values).any()])
    errors = _errors(columns)
    columns = [column for column in columns if column not in errors.values() and not _is_error(column)]
    axes = frequency_columns(columns) or [c for c in columns if has_word(c.name, _PERIOD)][:1]
    is_sampled = block.rate and not has_word(block.heading, r"spectr\w*|frf|psd")
    if not axes and (is_sampled or not columns or is_time(columns[0])):
        raise ValueError("the file has no column of frequencies; head one 'Frequency (Hz)', or read it as a recording")
    axes = axes or columns[:1]
    rest = [c for c in columns if c not in axes and not has_word(c.name, _ASIDE)]
    phases = [c for c in rest if np.isrealobj(c.values) and _is_phase(c)]
    signals = [c for c in rest if c not in phases and not is_time(c) and not _is_frequency(c)]
    if not signals:
        raise ValueError("the file has no column of amplitudes beside the frequencies; save one")

    drive = None if force is None else _named(signals, force)
    if not (free := [column for column in signals if column is not drive]):
        raise ValueError("no column is left beside the input; save the response too")
    responses = [_named(signals, key) for key in channel] or [c for c in free if np.iscomplexobj(c.values)]
    responses = responses or [max(free, key=_merit)]
    main = responses[0]
    if len(responses) > 1 and any(np.isrealobj(column.values) for column in responses):
        raise ValueError("curves of amplitude are fitted one at a time; name one channel")
    if drive is None and np.isrealobj(main.values) and not _is_ratio(main):
        # The drive is meant to be steady, so a column that varies more than the response is none, whatever its name.
        drives = [c for c in free if has_word(c.name, _INPUT) and _contrast(c) < _contrast(main)]
        drive = next(iter(drives), None)

    place = columns.index(main)
    if not main.name and (unnamed := [c for c in columns[place + 1 :] if not c.name]):
        if _could_be_error(unnamed[0], main):
            errors[main] = unnamed.pop(0)
        phases += [column for column in unnamed if np.ptp(column.extremes) > 1 and not _has_peak(column)][:1]
    # Runs may stand side by side, each with its own frequencies first.
    frequency = max(axes, key=lambda c: (not has_word(c.name, _SECOND_BEST), _nearness(columns.index(c), place)))
    is_shared = len(axes) == 1 or len(phases) == 1 == len(signals)
    phases = [c for c in phases if is_shared or columns.index(c) > columns.index(frequency)]
    phase = min(phases, key=lambda c: (has_word(c.name, _SECOND_BEST), columns.index(c) < place), default=None)
    others = [c for c in signals if c not in (*responses, drive, phase, *errors.values())]
    return Roles(frequency, responses, phase if np.isrealobj(main.values) else None, drive, errors, others)


def frequency_columns(columns: list[Column]) -> list[Column]:
    """Those that are headed as frequencies, and vary."""
    real = [column for column in columns if np.isrealobj(column.values) and len(column.values)]
    return [column for column in real if _is_frequency(column) and column.extremes[0] < column.extremes[1]]


def is_time(column: Column) -> bool:
    return column.dated or column.name == "t" or is_time_name(column.name) or seconds_in(column.unit) is not None


def hertz(column: Column) -> tuple[Floats, list[str]]:
    """The frequencies in Hz, and a note if their unit had to be assumed."""
    label, values = f"{column.name} {column.unit}", column.values.astype(float)
    if has_word(column.name, _PERIOD) and not _is_frequency(column):
        with np.errstate(divide="ignore"):
            return 1 / (values * (seconds_in(column.unit) or 1.0)), []
    if match := re.search(r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[KMG]))(?:([kKmMGк]) ?)?(?i:hz|гц)", label):
        is_milli = match[0] == "mHz"
        return values * (
            1e-3 if is_milli else {"": 1, "k": 1e3, "к": 1e3, "m": 1e6, "g": 1e9}[(match[1] or "").lower()]
        ), []
    if has_word(label, "rpm|cpm|min"):
        return values / 60, []
    if has_word(label, f"k?rads?|{_ANGULAR}"):
        return values * (1e3 if has_word(label, "krads?") else 1) / math.tau, ["The frequencies were read as angular."]
    is_plain = folded(column.unit) in ("1/s", "s-1", "s^-1")
    return values, [] if is_plain else ["The frequencies have no known unit, and were taken to be in Hz."]


def radians(column: Column, frequency: Floats) -> Floats:
    """A phase may also be written as a delay, or in turns of π."""
    if seconds := seconds_in(column.unit):
        return math.tau * frequency * seconds * column.values
    label = f"{column.name} {column.unit}"
    if has_word(label, "π|pi"):
        return math.pi * column.values
    is_degrees = "°" in label or has_word(label, r"deg\w*|grad\w*") or np.abs(column.extremes).max() > 7
    return np.radians(column.values) if is_degrees and not has_word(label, r"rad|radian\w*") else 1.0 * column.values


def is_decibels(column: Column) -> bool:
    return re.search(r"(?<![a-z])db(?:[a-z]{0,2}|spl)\b|decibel", folded(f"{column.name} {column.unit}")) is not None


def is_power(column: Column, heading: str) -> bool:
    unit = re.sub(r"[\s^*]", "", folded(column.unit))
    if re.search(r"sqrt|√|rthz|hz\W*(?:0?\.5|1/2)", unit) or has_word(column.name, r"asd|linear|amp\w*|mag\w*"):
        return False
    is_square = re.fullmatch(r"(?:[a-z]+|\(.*\))2|.*/hz|[mu]?w", unit) and quantity_of("", column.unit) is None
    if heading == "auto spectrum":
        return bool(is_square or not unit)
    density = r"psd|pxx|\w*power|leistung\w*|spectral density"
    return bool(is_square) or has_word(column.name, density) or has_word(heading, "psd|power spectr\\w*")


def factor_between(unit: str, target: str) -> float:
    """What turns a number in `unit` into one in `target`, where the two differ by a prefix, as µV and V do."""
    unit, target = folded(unit), folded(target)
    for own, scale in _PREFIXES.items():
        for other, other_scale in _PREFIXES.items():
            if unit.startswith(own) and unit[len(own) :] and target == other + unit[len(own) :]:
                return scale / other_scale
    return 1.0


def _relabelled(column: Column) -> Column:
    """The readers know the units of motion and time, so they miss a µV and take a 'min' or a '(Real)' for a unit."""
    if column.unit.lower() == "min" and not has_word(column.name, f"{_FREQUENCY}|{_PERIOD}|time"):
        return replace(column, name=f"{column.name} min", unit="")
    if has_word(column.unit, f"{_REAL}|{_IMAGINARY}|phase|mag|magnitude|{_ERROR}"):
        return replace(column, name=f"{column.name} {column.unit}", unit="")
    if not column.unit and (match := re.fullmatch(r"(?i)(.+?)(?: ?/ ?| in |_)([nuµm] ?[VAW]|%)", column.name)):
        return replace(column, name=match[1], unit=match[2].replace(" ", ""))
    return column


def _with_complex(columns: list[Column]) -> list[Column]:
    """Each real part joined to its imaginary part. A lock-in's X and Y are such parts, as their signs show."""
    real, imaginary = ([c for c in columns if has_word(c.name, part)] for part in (_REAL, _IMAGINARY))
    x, y = ([c for c in columns if folded(c.name) == part] for part in "xy")
    if not real and x and y and x[0].unit == y[0].unit and min(x[0].extremes + y[0].extremes) < 0:
        real, imaginary = ([], []) if is_decibels(x[0]) or not frequency_columns(columns) else (x, y)
    joined = {
        first: replace(
            first,
            name="X + iY" if first in x else _without(first.name, _REAL) or "response",
            values=first.values + 1j * second.values,
        )
        for first, second in zip(real, imaginary, strict=False)
    }
    return [joined.get(column, column) for column in columns if not (joined and column in imaginary)]


def _without(name: str, pattern: str) -> str:
    return " ".join(word for word in words(name) if not re.fullmatch(pattern, word))


def _errors(columns: list[Column]) -> dict[Column, Column]:
    """Each column's errors: those named after it, as 'dA' and 'A error' are, or else just 'error' beside it."""
    found: dict[Column, Column] = {}
    measured = [column for column in columns if not _is_error(column)]
    for place, column in enumerate(columns):
        nearest = sorted(measured, key=lambda c: _nearness(columns.index(c), place), reverse=True)
        if _is_error(column):
            own = set(_without(column.name, _ERROR).split())
            named = [c for c in nearest if own and own <= set(words(c.name))]
            owners = sorted(named, key=lambda c: set(words(c.name)) != own) or nearest[:1]
        else:
            stem = re.fullmatch(r"(?:delta|[δdus]) ?(.+)", " ".join(words(column.name)))
            owners = [c for c in nearest if stem and " ".join(words(c.name)) == stem[1]]
        if owners:
            found.setdefault(owners[0], column)
    return found


def _is_error(column: Column) -> bool:
    return has_word(column.name, _ERROR) or re.match(r"±|\+/?-", column.name) is not None


def _is_frequency(column: Column) -> bool:
    label = f"{column.name} {column.unit}"
    if has_word(column.name, f"{_ERROR}|response|sampl\\w*") or re.search(
        r"/\W*(?:sqrt|√|rt)?\W*hz", folded(column.unit)
    ):
        return False
    if has_word(column.unit, "[kmg]?hz|к?гц|rpm|cpm") or re.search(
        r"(?i)(?:^|[ _]|/ ?[kmg])[kmg]?hz$|^rpm", column.name
    ):
        return True
    is_rate = not column.unit or has_word(label, "k?rads?|s|sec|min") or quantity_of("", column.unit) is None
    return has_word(column.name, _FREQUENCY) and is_rate and not has_word(column.unit, "m?[vw]")


def _is_phase(column: Column) -> bool:
    if has_word(column.name, r"amp\w*"):
        return False
    is_delay = seconds_in(column.unit) is not None and has_word(column.name, r"delay|shift|[δd] ?t|delta t")
    return is_delay or has_word(column.name, _PHASE)


def _is_ratio(column: Column) -> bool:
    return (
        has_word(column.name, _RATIO) or re.search(r"\w ?/ ?[VUAI]\w", column.name) is not None or is_decibels(column)
    )


def _has_peak(column: Column) -> bool:
    values = column.head
    if is_decibels(column):
        return bool(values.max() > values.min() + 2)
    return bool(values.min() > -0.25 * values.max() and values.max() > 1.2 * max(np.sort(values[[0, -1]])[-1], 0))


def _contrast(column: Column) -> float:
    low, high = np.abs(column.head).min(), np.abs(column.head).max()
    return 1 - low / high if high else 1.0


def _merit(column: Column) -> tuple[bool, ...]:
    is_input = has_word(column.name, _INPUT) and not _is_ratio(column)
    is_output = has_word(column.name, _OUTPUT) or quantity_of(column.name, column.unit) is not None
    varies = _contrast(column) > 0.3 or is_decibels(column)
    return (
        varies,
        not is_input,
        _has_peak(column),
        _is_ratio(column),
        is_output,
        not has_word(column.name, _SECOND_BEST),
    )


def _could_be_error(column: Column, of: Column) -> bool:
    return column.extremes[0] >= 0 and bool(np.median(column.head) < 0.25 * np.median(of.head))


def _nearness(place: int, target: int) -> tuple[bool, int]:
    return place < target, -abs(place - target)


def _named(columns: list[Column], key: str | int) -> Column:
    if isinstance(key, str):
        found = [c for c in columns if c.name == key] or [
            c for c in columns if words(key) in (words(c.name), words(f"{c.name} {c.unit}"))
        ]
        if found:
            return found[0]
    place = key if not isinstance(key, str) else int(key) - 1 if key.isdecimal() else -1
    if 0 <= place < len(columns):
        return columns[place]
    names = listed(column.name or i for i, column in enumerate(columns, 1))
    raise ValueError(f"there is no channel {key!r}; choose from {names}")
