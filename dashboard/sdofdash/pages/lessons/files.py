"""Reads the lessons' files. docs/teaching.md describes their format."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import param
from markupsafe import Markup

from sdofdash.pages.explore.settings import GROUPS, ExploreSettings
from sdofdash.pages.explore.sources import HIGHEST_OMEGA
from sdofdash.pages.lessons.benches import BENCHES
from sdofdash.pages.lessons.facts import FACTS, MOST_RECORDS
from sdofdash.pages.lessons.lesson import (
    BELIEFS,
    PATHS,
    VIEWS,
    Action,
    BenchLesson,
    Choice,
    Lesson,
    LessonError,
    PartText,
    changed,
)
from sdofdash.pages.lessons.prose import render
from sdofdash.parameters import Settings, Snapshot, parse
from sdofdash.wording import quote

FOLDER = files("sdofassets") / "lessons"
SECTIONS = ("Setting", "Predict", "Do", "Reveal")
PART_SECTIONS = (None, "Do", "Reveal")  # the first is the part's own title
HEADING = re.compile(r"#+\s+(.*?)\s*")
CHOICE = re.compile(r"[-*]\s+\[([ xX])\]\s+(\S.*)")


@dataclass(frozen=True)
class Section:
    title: str
    heading_line: int
    lines: list[str]

    def render(self, count: int | None = None) -> Markup:
        text = "\n".join(self.lines[:count])
        if not text.strip():
            raise LessonError(self.heading_line, "this heading needs some text below it")
        return render(text, self.heading_line + 1)


def read_lessons(folder: Traversable = FOLDER) -> tuple[dict[str, Lesson | BenchLesson], list[str]]:
    """The sound lessons by name, in their order, and a sentence for each file that is not sound."""
    lessons: list[Lesson | BenchLesson] = []
    problems = []
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        stem, _, suffix = file.name.rpartition(".")
        if file.name.startswith("."):  # editors and file managers leave hidden files beside the real ones
            continue
        if suffix.lower() in ("txt", "markdown"):
            problems.append(f"{file.name} is not read: a lesson's name must end in .md.")
        elif suffix.lower() == "md" and stem in (lesson.name for lesson in lessons):
            problems.append(f"{file.name} is not read: another lesson is called {stem}.")
        elif suffix.lower() == "md":
            try:
                lessons.append(parse_lesson(stem, _decode(file.read_bytes())))
            except LessonError as error:
                problems.append(f"{file.name}, line {error.line}: {error}.")
            except OSError as error:
                problems.append(f"{file.name} cannot be read: {error.strerror}.")
    lessons.sort(key=lambda lesson: (list(PATHS).index(lesson.path), lesson.order))
    return {lesson.name: lesson for lesson in lessons}, problems


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise LessonError(content.count(b"\n", 0, error.start) + 1, "save the file as UTF-8") from None


# Every visitor reads every file, but only an edited one needs typesetting again.
@lru_cache(maxsize=256)
def parse_lesson(name: str, text: str) -> Lesson | BenchLesson:
    """Raises `LessonError` at the first mistake."""
    lines = re.split(r"\r\n|\r|\n", text.rstrip())
    header_length = next((index for index, line in enumerate(lines) if HEADING.fullmatch(line)), len(lines))
    header = read_header(lines[:header_length])
    if "bench" in header:
        sections = _sections(lines, header_length, PART_SECTIONS * len(BENCHES[header["bench"]].parts))
        parts = [sections[first : first + len(PART_SECTIONS)] for first in range(0, len(sections), len(PART_SECTIONS))]
        texts = tuple(PartText(part[0].title, *(section.render() for section in part)) for part in parts)
        return BenchLesson(name=name, **header, parts=texts)
    setting, predict, do, reveal = _sections(lines, header_length, SECTIONS)
    first_choice = next((index for index, line in enumerate(predict.lines) if CHOICE.fullmatch(line)), None)
    return Lesson(
        name=name,
        **header,
        setting=setting.render(),
        question=predict.render(first_choice),
        choices=_choices(predict, first_choice),
        instruction=do.render(),
        reveal=reveal.render(),
    )


def _sections(lines: list[str], start: int, titles: Sequence[str | None]) -> list[Section]:
    """Any heading will do where one of the `titles` is None."""
    sections: list[Section] = []
    for number, line in enumerate(lines[start:], start=start + 1):
        if not (heading := HEADING.fullmatch(line)):
            sections[-1].lines.append(line)
        elif len(sections) == len(titles):
            raise LessonError(number, f"no heading may follow “## {titles[-1]}”")
        elif (title := titles[len(sections)]) and heading[1].lower() != title.lower():
            raise LessonError(number, f"this heading must be “## {title}”, not {quote(line)}")
        else:
            sections.append(Section(heading[1], number, []))
    if len(sections) < len(titles):
        raise LessonError(len(lines), f"the file ends without “## {titles[len(sections)] or '…'}”")
    return sections


def _choices(predict: Section, first: int | None) -> tuple[Choice, ...]:
    choices = []
    if first is not None:
        for number, line in enumerate(predict.lines[first:], start=predict.heading_line + 1 + first):
            if choice := CHOICE.fullmatch(line):
                choices.append(Choice(render(choice[2], number, inline=True), right=choice[1] != " "))
            elif line.strip():
                raise LessonError(number, "each choice takes one line, as “- [ ] text”, and they end the section")
    if len(choices) < 2 or sum(choice.right for choice in choices) != 1:
        raise LessonError(predict.heading_line, "give two or more choices as “- [ ] text”, and mark one as “- [x]”")
    return tuple(choices)


REQUIRED = ("title", "action", "views")
OPTIONAL = ("summary", "path", "order", "preset", "controls", "numbers", "bench")


class _Numbers(Settings):
    """The header's numbers that are not Explore's settings."""

    order = param.Number(0, bounds=(0, 10**6))
    records = param.Integer(2, bounds=(2, MOST_RECORDS))
    most_damped = param.Integer(1, bounds=(1, 2000))


def read_header(lines: list[str]) -> dict[str, Any]:
    """The header's fields of a `Lesson` or a `BenchLesson`. It starts on the file's first line."""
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
    for key in REQUIRED[:1] if "bench" in entries else REQUIRED:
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

    fields: dict[str, Any] = {"title": entries["title"][1], "summary": entries.get("summary", (1, ""))[1]}
    with entry("path") as text:
        fields["path"] = text or "advanced"
        _check_names([fields["path"]], PATHS, "path")
    with entry("order") as text:
        fields["order"] = parse(_Numbers.param.order, text) if text else math.inf
    if "bench" in entries:
        with entry("bench") as text:
            _check_names([text], BENCHES, "bench")
            if unused := entries.keys() - {*fields, "bench"}:
                raise ValueError(f"a bench has its own apparatus, so leave out “{min(unused)}:”")
        return fields | {"bench": text}
    with entry("preset") as text:
        fields["preset"] = _preset(text)
    with entry("action") as text:
        fields["action"] = _action(text, fields["preset"])
    with entry("views") as text:
        fields["views"] = _names(text, (*VIEWS, *BELIEFS), "view")
        if set(BELIEFS) & set(fields["views"]) and fields["preset"].view != "bayes":
            raise ValueError("a view of beliefs needs view=bayes in the preset")
    with entry("controls") as text:
        named = _names(text, ExploreSettings(**fields["preset"]).adjustable, "control")
        fields["controls"] = tuple(dict.fromkeys([*fields["action"].changes, *named]))
        fields["opens_group"] = fields["preset"].view != "none" and not named
    with entry("numbers") as text:
        fields["numbers"] = _names(text, FACTS, "live number")
    return _with_action_in_sight(fields)


def _with_action_in_sight(fields: dict[str, Any]) -> dict[str, Any]:
    """Unfold the group, or add the view, without which a visitor could not do the action by hand."""
    action, preset, views = fields["action"], fields["preset"], fields["views"]
    if preset.view == "none":
        group = next((group for group, names in GROUPS.items() if action.changes.keys() & set(names)), "none")
        preset = preset.replace(view=group)
    if action.guess and not {"nlml", "likelihood"} & set(views):
        views += ("nlml",)
    if action.most_damped and "estimates" not in views:
        views += ("estimates",)
    return fields | {"preset": preset, "views": views}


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


def _preset(text: str) -> Snapshot:
    pairs, store = _pairs(text), ExploreSettings()
    pairs.pop("page", None)
    _check_names([source := pairs.get("source", store.source)], store.sources, "source")
    store.source = source
    _check_names(pairs, [*store.adjustable, "seed", "source", "view"], "setting")
    _check_names([pairs.get("view", "none")], ["none", *store.groups], "group")
    # A link's bad value falls back to its default, but a teacher needs to be told.
    for key, value in pairs.items():
        parse(store.param[key], value)
    store.read_link(pairs)
    return store.snapshot()


def _action(text: str, preset: Snapshot) -> Action:
    pairs, store = _pairs(text), ExploreSettings(**preset)
    _check_names(pairs, [*store.adjustable, "guess", "most_damped", *(() if store.record else ["records"])], "action")
    action = Action(
        changes={key: parse(store.param[key], value) for key, value in pairs.items() if key in store.adjustable},
        guess=read_guess(pairs["guess"]) if "guess" in pairs else None,
        **{key: parse(_Numbers.param[key], pairs[key]) for key in ("records", "most_damped") if key in pairs},
    )
    if len(action.changes) == len(pairs) and changed(preset, action.changes) == preset:
        raise ValueError("the action leaves the preset as it is")
    return action


class _Guess(Settings):
    omega_n = param.Number(1, bounds=(1e-6, 2 * HIGHEST_OMEGA), label="the guess's omega_n")
    zeta = param.Number(1, bounds=(1e-9, 3), label="the guess's zeta, after a comma,")


def read_guess(text: str) -> tuple[float, float]:
    """The ωₙ and ζ in a `text` such as "600,0.6"."""
    omega_n, _, zeta = text.partition(",")
    return parse(_Guess.param.omega_n, omega_n, typed=True), parse(_Guess.param.zeta, zeta, typed=True)
