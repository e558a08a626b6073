"""The value that varies along a series: its unit, and how it is read from a file's name or a typed text."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from sdofcore.readers.contents import quoted
from sdofcore.readers.labels import RUN

# Each quantity's units, with their sizes in the first.
_UNITS: dict[str, dict[str, float]] = {
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3, "in": 0.0254, "ft": 0.3048},
    "mass": {"kg": 1, "g": 1e-3, "mg": 1e-6, "lb": 0.45359237},
    "resistance": {"Ω": 1, "kΩ": 1e3},
    "current": {"A": 1, "mA": 1e-3},
    "voltage": {"V": 1, "mV": 1e-3},
    "capacitance": {"F": 1, "μF": 1e-6, "nF": 1e-9, "pF": 1e-12},
    "inductance": {"H": 1, "mH": 1e-3, "μH": 1e-6},
    "volume": {"l": 1, "ml": 1e-3},
    "force": {"N": 1, "kN": 1e3},
    "angle": {"°": 1},
    "temperature": {"°C": 1},
    "speed": {"rpm": 1},
    "share": {"%": 1},
    "frequency": {"Hz": 1, "kHz": 1e3},
    "time": {"s": 1, "ms": 1e-3},
}
_QUANTITIES = {unit: quantity for quantity, units in _UNITS.items() for unit in units}
_WORDS = {
    "m": "meter meters metre metres",
    "in": "inch inches",
    "g": "gr gm gram grams",
    "lb": "lbs",
    "Ω": "ohm ohms",
    "kΩ": "kohm kohms",
    "μF": "uf",
    "μH": "uh",
    "°": "deg degree degrees",
    "°C": "degc",
}
_SPELLINGS = {unit.lower(): unit for unit in _QUANTITIES} | {
    word: unit for unit, words in _WORDS.items() for word in words.split()
}
_LABEL = r"l|len|length|lange|laenge|longueur|longitud|lunghezza|m|mass|masse|masa|massa|r|resistance|current"
_COUNTER = rf"{RUN}|rep|no|group|student|prova|prueba"
_DATE = re.compile(r"(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d(?:[-_ T]+\d\d[-_.:]?\d\d(?:[-_.:]?\d\d)?)?")
_NUMBER = re.compile(r"(\d+(?:(?:[.,]|point|p)\d+)?)(?=([ _-]?)(°?[^\W\d_]+|[°%]|))")
_SPLIT_DECIMAL = re.compile(r"(?<![^\W_]|[.,])(\d+)_(\d+)(?=[^\W\d_])")

Value = tuple[float, str]


def spelled(unit: str) -> str:
    """A known unit's symbol, however it was written. Any other is kept as it is."""
    unit = unicodedata.normalize("NFKC", unit).strip()
    # A capital M before another letter may mean mega.
    return unit if re.fullmatch(r"M(?:Ω|[Oo]hms?|Hz)", unit) else _SPELLINGS.get(unit.lower(), unit)


def quantity_of(unit: str) -> str:
    return _QUANTITIES.get(unit, "value")


def units_of(quantity: str) -> tuple[str, ...]:
    """The units that are known for a `quantity` such as "length", the SI unit first."""
    return tuple(_UNITS.get(quantity, ()))


def convert(number: float, unit: str, wanted: str) -> float:
    """A `number` of `unit`s in the `wanted` unit. If either is empty, the number stays as it is."""
    if unit == wanted or not (unit and wanted):
        return number
    sizes = _UNITS.get(quantity_of(unit), {})
    if wanted not in sizes:
        raise ValueError(f"a value in {unit} cannot be given in {wanted}")
    return float(f"{number * sizes[unit] / sizes[wanted]:.13g}")


def read_value(text: str) -> Value:
    """The number and the unit, which may be empty, in a `text` such as "49,5 cm"."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    match = re.fullmatch(
        r"([-+]?(?:\d{1,30}(?:[.,]\d{0,30})?|[.,]\d{1,30})(?:[eE][-+]?\d\d?)?) *([^\d\s.,]{0,12})", plain
    )
    if not match:
        raise ValueError(f"{quoted(text)} is not a number; write one such as 49.5, with or without its unit")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits := match[1]):
        raise ValueError(f"{quoted(text)} could be {digits.replace(',', '')} or {digits.replace(',', '.')}; write one")
    return float(digits.replace(",", ".")), spelled(match[2])


@lru_cache(maxsize=64)  # a page asks again after every edit
def values_in(names: tuple[str, ...]) -> tuple[Value | None, ...]:
    """Each path's value: of the numbers that differ among them, the one that is most like a measurement."""
    stems = [_DATE.sub(" ", re.sub(r"\.[A-Za-z]\w{0,4}$", "", unicodedata.normalize("NFKC", name))) for name in names]
    found = [_numbers(stem) for stem in _with_decimal_points(stems)]

    def merit(place: tuple[str, int]) -> tuple[bool, bool, bool, int]:
        values = [each[place] for each in found if place in each]
        numbers = sorted({number for number, _ in values})
        has_unit, is_labelled = bool(values[0][1]), bool(re.fullmatch(rf"{_LABEL}|.*=", place[0]))
        # Whole numbers with few gaps, or of many digits, are a camera's or a logger's own.
        is_serial = all(n.is_integer() for n in numbers) and (
            numbers[-1] - numbers[0] < 2 * len(numbers) or numbers[0] > 999
        )
        differs = len(set(values)) > 1
        is_value = has_unit or is_labelled or (differs and not is_serial)
        # A number that is the same in all counts only if it is a length or a mass, as in repeats of one pendulum.
        is_value &= differs or place[0] in ("length", "mass")
        return is_value, differs, has_unit or is_labelled, len(values)

    best = max(dict.fromkeys(place for each in found for place in each), key=merit, default=None)
    return tuple(each.get(best) if best and merit(best)[0] else None for each in found)


def _numbers(stem: str) -> dict[tuple[str, int], Value]:
    """By their places: a unit's quantity or else the word before, and how many such come later in the name."""
    numbers: dict[tuple[str, int], Value] = {}
    seen: Counter[str] = Counter()
    for match in reversed(list(_NUMBER.finditer(stem[-500:]))):
        before = re.search(r"([^\W\d_]*)[ _#-]*(=?) *$", stem[-500:][: match.start()][-30:])
        word = "".join(before.groups()).lower() if before else ""
        unit = spelled(match[3])
        # One letter that stands apart, or a small one other than these, more often tells trials apart.
        is_letter = len(match[3]) == 1 and match[3] not in "mg°%Ω" and (bool(match[2]) or match[3].islower())
        unit = unit if unit in _QUANTITIES and not is_letter else ""
        if unit or not re.fullmatch(_COUNTER, word):
            kind = quantity_of(unit) if unit else word
            numbers[kind, seen[kind]] = float(re.sub(r",|point|p", ".", match[1])), unit
            seen[kind] += 1
    return numbers


def _with_decimal_points(stems: list[str]) -> list[str]:
    """In 0_3A the underscore is a point, but in 1_20cm beside 2_30cm it follows a count."""
    pairs = [pair for stem in stems for pair in _SPLIT_DECIMAL.findall(stem)]
    wholes, fractions = [whole for whole, _ in pairs], [fraction for _, fraction in pairs]
    has_zero = "0" in wholes or any(fraction[0] == "0" for fraction in fractions)
    is_count = len(set(wholes)) == len(wholes) > 2 and all(
        fraction[0] != "0" and fraction[1:] for fraction in fractions
    )
    return [_SPLIT_DECIMAL.sub(r"\1.\2", stem) for stem in stems] if has_zero and not is_count else stems
