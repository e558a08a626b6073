"""The `key: value` lines at the top of a lesson's file."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sdofdash.controls import Control, quote
from sdofdash.lessons.facts import FACTS
from sdofdash.lessons.lesson import VIEWS, Action, LessonError
from sdofdash.lessons.tally import MOST_RECORDS
from sdofdash.links import read_link
from sdofdash.sources import SEED, Settings, all_controls, built_in_sources

REQUIRED = ("title", "action", "views")
OPTIONAL = ("order", "preset", "numbers")
RECORDS = Control("records", "Records", 2, MOST_RECORDS, 2, step=1, whole=True)
MOST_DAMPED = Control("most_damped", "Segments", 1, 2000, 1, step=1, whole=True)


def read_header(lines: list[str]) -> dict[str, Any]:
    """The header's fields of a `Lesson`. It starts on the file's first line."""
    entries: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        key, colon, value = (part.strip() for part in line.partition(":"))
        if not colon or key not in (*REQUIRED, *OPTIONAL):
            keys = ", ".join(f"{key}:" for key in (*REQUIRED, *OPTIONAL))
            raise LessonError(number, f"a line above the first heading must start with one of {keys}")
        if key in entries:
            raise LessonError(number, f"{key} is already given on line {entries[key][0]}")
        entries[key] = number, value
    for key in REQUIRED:
        number, value = entries.get(key, (1, ""))
        if not value:
            raise LessonError(number, f"the lesson needs its {key}, as “{key}: …”")

    @contextmanager
    def entry(key: str) -> Iterator[str]:
        number, value = entries.get(key, (1, ""))
        try:
            yield value
        except ValueError as error:
            raise LessonError(number, str(error).rstrip(".")) from None

    fields: dict[str, Any] = {"title": entries["title"][1]}
    with entry("order") as text:
        fields["order"] = Control("order", "Order", 0, 1e6, 0, step=1).parse(text) if text else math.inf
    with entry("preset") as text:
        fields["preset"] = _preset(text)
    with entry("action") as text:
        fields["action"] = _action(text, fields["preset"])
    with entry("views") as text:
        fields["views"] = _names(text, VIEWS, "view")
    with entry("numbers") as text:
        fields["numbers"] = _names(text, FACTS, "live number")
    return fields


def _names(text: str, known: Collection[str], kind: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(text.replace(",", " ").split()))
    _check_names(names, known, kind)
    return names


def _check_names(names: Collection[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{quote(name)} is not a known {kind}; there are {', '.join(known)}")


def _pairs(text: str) -> dict[str, str]:
    """Reads `a=1 b=2`, and a link pasted from the address bar."""
    pairs = {}
    for word in text.rpartition("?")[2].replace("&", " ").split():
        key, _, value = word.partition("=")
        if not key or not value:
            raise ValueError(f"write each setting as key=value with no spaces, not {quote(word)}")
        pairs[key] = value
    return pairs


def _preset(text: str) -> Settings:
    pairs, sources = _pairs(text), built_in_sources()
    pairs.pop("page", None)
    _check_names([name := pairs.get("source", Settings.source)], sources, "source")
    source = sources[name]
    controls = {control.key: control for control in (*all_controls(source), SEED)}
    _check_names(pairs, [*controls, "source", "view"], "setting")
    _check_names([pairs.get("view", Settings.view)], [Settings.view, *source.groups], "group")
    # A link's bad value falls back to its default, but a teacher needs to be told.
    for key in pairs.keys() & controls:
        controls[key].parse(pairs[key])
    return read_link(pairs)[0]


def _action(text: str, preset: Settings) -> Action:
    pairs, source = _pairs(text), built_in_sources()[preset.source]
    controls = {control.key: control for control in all_controls(source)}
    _check_names(pairs, [*controls, "guess", "most_damped", *["records"] * source.random], "action")
    action = Action(
        changes={key: controls[key].parse(value) for key, value in pairs.items() if key in controls},
        records=int(RECORDS.parse(pairs["records"])) if "records" in pairs else 0,
        guess=_guess(pairs["guess"]) if "guess" in pairs else None,
        most_damped=int(MOST_DAMPED.parse(pairs["most_damped"])) if "most_damped" in pairs else 0,
    )
    if len(action.changes) == len(pairs) and source.change(preset, action.changes) == preset:
        raise ValueError("the action leaves the preset as it is")
    return action


def _guess(text: str) -> tuple[float, float]:
    omega_n, _, zeta = text.partition(",")
    return (
        Control("the guess's omega_n", "", 1e-3, 1256, 1, step=1).parse(omega_n),
        Control("the guess's zeta, after a comma,", "", 1e-3, 1, 1, step=1).parse(zeta),
    )
