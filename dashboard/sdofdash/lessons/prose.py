"""A lesson's Markdown as HTML, with equations as MathML and slots for live numbers."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from sdofdash.equations import typeset
from sdofdash.lessons.facts import FACTS, slot_name
from sdofdash.lessons.lesson import LessonError

SLOT = re.compile(r"\{(before\.)?([\w.]+)\}")


def _text_with_slots(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    def slot(match: re.Match[str]) -> str:
        return f'<b class="live" data-text="{slot_name(match[2], before=bool(match[1]))}"></b>'

    return SLOT.sub(slot, html.escape(tokens[index].content))


def _markdown() -> MarkdownIt:
    # Without images, a lesson cannot make the page ask another host for anything.
    markdown = MarkdownIt("commonmark", {"html": False}).disable("image")
    dollarmath_plugin(markdown, allow_labels=False, renderer=lambda tex, how: typeset(tex, block=how["display_mode"]))
    markdown.add_render_rule("text", _text_with_slots)
    return markdown


MARKDOWN = _markdown()


def render(text: str, first_line: int, *, inline: bool = False) -> Markup:
    """Raises `LessonError` with the line of the file, in which `text` starts at `first_line`."""
    tokens = MARKDOWN.parseInline(text) if inline else MARKDOWN.parse(text)
    for line, token in _leaves(tokens):
        try:
            _check(token)
        except ValueError as error:
            raise LessonError(first_line + line, str(error)) from None
    markup = MARKDOWN.renderer.render(tokens, MARKDOWN.options, {})
    # Browsers break a line after any equation, so its punctuation moves into the span that forbids that.
    return Markup(re.sub(r"</math></span>([,.;:?!)]+)", r"</math>\1</span>", markup))


def _leaves(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    for block in tokens:
        line = block.map[0] if block.map else 0
        for token in block.children or [block]:
            yield line, token
            line += token.type in ("softbreak", "hardbreak") or token.content.count("\n")


def _check(token: Token) -> None:
    if token.type.startswith("math"):
        typeset(token.content)
    elif token.type == "text":
        for match in SLOT.finditer(token.content):
            if match[2] not in FACTS:
                raise ValueError(f"{match[0]} is not a live number; there are {', '.join(FACTS)}")
