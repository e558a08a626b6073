"""What the names and units of columns mean."""

import re
import unicodedata
from functools import lru_cache

# Most languages spell a second much alike.
_SECOND = r"se[ckg](?:s|[ou]n[dt]\w*)?"
_SECONDS = {
    1e-9: rf"ns|nanos|n(?:ano)?{_SECOND}",
    1e-6: rf"us|micros|(?:u|mi[ck]ros?){_SECOND}|мкс",
    1e-3: rf"ms|mill?is|m(?:ill?is?)?{_SECOND}|мс|毫秒",
    1.0: rf"s|{_SECOND}|sn|saniye|detik|с|сек(?:унд\w*)?|秒",
    60.0: r"mins?|minut\w*",
    3600.0: r"h|hrs?|hours?|stunden?|horas?",
    86400.0: r"d|days?",
}

_LENGTH = r"(?:[numcd]?m|microns?|met(?:er|re)s?|in|inch|inches|mils?|ft|m?rad|deg|degrees?|°)"
_UNITS = {
    "acceleration": rf"{_LENGTH}(?:/s(?:ec)?(?:2|/s(?:ec)?|s)|s-2)|[mu]?g|gn|g'?s|m?gal",
    "velocity": rf"{_LENGTH}(?:/s(?:ec)?|s-1)|ips|dps|kine",
    # Nm is a torque once the letter case is gone.
    "displacement": rf"(?!nm){_LENGTH}",
    "force": r"[km]?n|newtons?|lbf?|lbs|kgf|kips?",
}
_OTHER_UNITS = r"m?v|volts?|k?hz|pa|°c|degc|ut|db|rpm|counts|м?в|гц"
# Those of frequency responses and power spectra, such as g/N and (m/s²)².
_SPECTRAL_UNIT = r"\(?(?:m?g|m?m(?:/s\^?2?)?|m?v|n)\)?(?:/n|/lbf|\^?2/hz)|\(.+\)\^?2"
_WORDS = {
    "acceleration": r"acc[xyz]?|ac+el\w*|beschl\w*|a ?[xyz]|gf[xyz]|g force|\w*ускорени\w|\w*加速度\w*",
    "velocity": r"vel[xyz]?|veloc\w*|gyr\w*|geschw\w*|vitesse|v[xyz]|\w*скорость|速度",
    "displacement": r"disp[lxyz]?|displacement|deflection|position|posic(?:ion|ao)|posizione"
    r"|weg|auslenkung|deplacement|desplazamiento"
    r"|\w*перемещение|смещение|変位|位移",
    "force": r"(?<!g )force|kraft|fuerza|forza|forca|load|hammer|excitation|forcing|forzante|сила",
}
_TIME = (
    r"\w*time(?:stamps?|s)?|stamp|ts|tout|tspan|tvec|elapsed|epoch|date|clock|millis|micros|seconds|secs?|year"
    r"|\w*zeit\w*|datum|temps|tiempo|tempo|tijd|tid|aika|czas|cas|zaman|waktu|время|時間|時刻|时间"
)
RUN = r"run|trial|test|data ?set|experiment|exp|take|repeat|lauf|messung|versuch|essai|ensayo"
_CHANNEL = r"ch|chan|channels?|sensors?|signals?|axis|ai|inputs?|outputs?|response|node|point|dof|x|y|z"
# A seismometer's channel, such as HNZ or HN2.
_SEED_CODE = r"[behs][hln](?:[enz]| [123])"
_CYRILLIC_UNITS = str.maketrans("мскн", "mskn")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def narrow(text: str) -> str:
    """With the full-width digits and brackets of Chinese and Japanese keyboards as ASCII. NFKC would lose a ² too."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


@lru_cache(maxsize=1024)
def folded(text: str) -> str:
    """Lower case, without accents or superscripts."""
    letters = unicodedata.normalize("NFKD", text).casefold().replace("μ", "u").replace("−", "-")
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip()


def words(name: str) -> list[str]:
    """The words and numbers of a name, however they are joined: 'accelX_1' has three."""
    return re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)))


@lru_cache(maxsize=1024)
def has_word(name: str, pattern: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", " ".join(words(name))) is not None


def is_time_name(name: str) -> bool:
    return has_word(name, _TIME)


@lru_cache(maxsize=1024)
def seconds_in(unit: str) -> float | None:
    # NetCDF's units go on to name their origin.
    plain = folded(unit).partition(" since ")[0].rstrip(".")
    return next((seconds for seconds, pattern in _SECONDS.items() if re.fullmatch(pattern, plain)), None)


@lru_cache(maxsize=1024)
def quantity_of_unit(unit: str) -> str | None:
    if unit == "nm":
        return "displacement"
    plain = re.sub(r"[\s^*·.(){}]", "", folded(unit)).replace("см", "cm").translate(_CYRILLIC_UNITS)
    return next((quantity for quantity, pattern in _UNITS.items() if re.fullmatch(pattern, plain)), None)


def quantity_of(name: str, unit: str) -> str | None:
    """The unit decides, except that an excitation is a force whatever sensor measured it."""
    named = next((quantity for quantity, pattern in _WORDS.items() if has_word(name, pattern)), None)
    return "force" if has_word(name, "excitation|hammer") else quantity_of_unit(unit) or named


def is_unit(text: str) -> bool:
    is_other = re.fullmatch(f"{_OTHER_UNITS}|{_SPECTRAL_UNIT}", folded(text))
    return bool(seconds_in(text) or quantity_of_unit(text) or is_other)


def bare_unit(text: str) -> str:
    return re.sub(r"^[(\[{<](.*)[)\]}>]$", r"\1", text.strip()).strip()


def split_label(label: str) -> tuple[str, str]:
    """The name and the unit in 'a (m/s2)', 'a [g]', 't / s', 't in ms' or 'time_ms'."""
    # No real label is longer, and the patterns below are quadratic.
    label = " ".join(narrow(label).split())[:200]
    # Neither a setting after a name, as in 'a CH=2', nor a sensor's range, as in 'X (100g)', belongs to the label.
    label = re.sub(r"(?<=\S)(?: \w+=\S+)+$", "", label)
    label = re.sub(r"(?<=[(\[])(?:±|\+/?-)? ?(?:[2-9]|[1-9]\d+) ?[gG](?=[)\]])", "g", label)
    for bracket in reversed(list(re.finditer(r"\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\)", label))):
        unit = (bracket[1] or bracket[2] or "").strip().removeprefix("in ")
        name = f"{label[: bracket.start()].rstrip(' _,')} {label[bracket.end() :].strip()}".strip()
        is_axis = re.fullmatch(r"[xyzXYZ]|[\d:, ]+", unit)
        if is_unit(unit) or (bracket.end() == len(label) and name and not is_axis):
            return name, unit
    if is_unit(label) and "/" in label:
        return "", label
    for joint in re.finditer(r" in |\s*[/,:]\s*|[_ ]", label):
        name, unit = label[: joint.start()], label[joint.end() :]
        spelled = re.sub(r"(?<=m)(?:_per_|_|p)s", "/s", unit).replace("ms2", "m/s2")
        # After a mere space or underscore, most single letters name a direction or a sensor.
        is_letter = joint[0] in "_ " and len(unit) == 1 and unit not in "sgm" and quantity_of(name, "") != "force"
        if name and is_unit(spelled) and not is_letter and unit not in ("in", "min"):
            return name, spelled
    return label, ""


def is_time_label(label: str) -> bool:
    name, unit = split_label(label)
    return is_time_name(name) or name.lower() == "t" or seconds_in(unit) is not None


def names_sources(name: str) -> bool:
    """Whether a column of words under this name says which sensor or run each row comes from."""
    return not name or has_word(name, f"sensor|channel|axis|device|node|type|source|{RUN}")


def is_channel_name(name: str) -> bool:
    """Whether a file or a structure of this name is one channel of a recording, and not one of several runs."""
    return not run_label(name) and (has_word(name, f"{_CHANNEL}|{_SEED_CODE}") or quantity_of(name, "") is not None)


def run_label(name: str) -> str:
    """The 'Run #2' in 'Angle Run #2', by which a name shows that it belongs to one of several recordings."""
    match = re.search(rf"(?i)(?<![a-z])(?:(?:{RUN})[ _#]*\d+|latest(?=:))", name)
    return match[0] if match else ""
