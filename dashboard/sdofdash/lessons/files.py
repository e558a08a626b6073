"""Reads the lessons' files. docs/teaching.md describes their format."""

import re
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable

from markupsafe import Markup

from sdofdash.controls import quote
from sdofdash.lessons.header import read_header
from sdofdash.lessons.lesson import Choice, Lesson, LessonError
from sdofdash.lessons.prose import render

FOLDER = files("sdofassets") / "lessons"
SECTIONS = ("Setting", "Predict", "Do", "Reveal")
HEADING = re.compile(r"#+\s+(.*?)\s*")
CHOICE = re.compile(r"[-*]\s+\[([ xX])\]\s+(\S.*)")


@dataclass(frozen=True)
class Section:
    heading_line: int
    lines: list[str]

    def render(self, count: int | None = None) -> Markup:
        text = "\n".join(self.lines[:count])
        if not text.strip():
            raise LessonError(self.heading_line, "this heading needs some text below it")
        return render(text, self.heading_line + 1)


def read_lessons(folder: Traversable = FOLDER) -> tuple[dict[str, Lesson], list[str]]:
    """The sound lessons by name, in their order, and a sentence for each file that is not sound."""
    lessons, problems = [], []
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        # Editors and file managers leave hidden files beside the real ones.
        if file.name.endswith(".md") and not file.name.startswith("."):
            try:
                lessons.append(parse_lesson(file.name.removesuffix(".md"), _decode(file.read_bytes())))
            except LessonError as error:
                problems.append(f"{file.name}, line {error.line}: {error}.")
            except OSError as error:
                problems.append(f"{file.name} cannot be read: {error.strerror}.")
    return {lesson.name: lesson for lesson in sorted(lessons, key=lambda lesson: lesson.order)}, problems


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise LessonError(content.count(b"\n", 0, error.start) + 1, "save the file as UTF-8") from None


def parse_lesson(name: str, text: str) -> Lesson:
    """Raises `LessonError` at the first mistake."""
    lines = re.split(r"\r\n|\r|\n", text.rstrip())
    header_length = next((index for index, line in enumerate(lines) if HEADING.fullmatch(line)), len(lines))
    header = read_header(lines[:header_length])
    setting, predict, do, reveal = _sections(lines, header_length)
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


def _sections(lines: list[str], start: int) -> list[Section]:
    sections: list[Section] = []
    for number, line in enumerate(lines[start:], start=start + 1):
        if not (heading := HEADING.fullmatch(line)):
            sections[-1].lines.append(line)
        elif len(sections) == len(SECTIONS):
            raise LessonError(number, f"no heading may follow “## {SECTIONS[-1]}”")
        elif heading[1].lower() != SECTIONS[len(sections)].lower():
            raise LessonError(number, f"this heading must be “## {SECTIONS[len(sections)]}”, not {quote(line)}")
        else:
            sections.append(Section(number, []))
    if len(sections) < len(SECTIONS):
        raise LessonError(len(lines), f"the file ends without “## {SECTIONS[len(sections)]}”")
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
