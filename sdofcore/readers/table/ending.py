"""What follows a table's samples in a text file: their spectrum, or a footer that states their rate."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sdofcore.readers.contents import Block, quoted
from sdofcore.readers.table.header import rate_above

FOOTER_LINES = 30
_ROW = r'[ \t"]*[-+.]*\d.*\n'
_SPECTRUM = re.compile(
    rf"(?i)\n[^\w\n]*((?:fft|psd|spe[ck]trum|frequen\w*|freq\b|f\W*k?hz\b)(?!.*\btime).*)\n(?:.*\n){{0,3}}(?:{_ROW}){{8}}"
)
_SAMPLES = re.compile(rf"^(?:{_ROW}){{32}}", re.MULTILINE)


class Ending:
    """Watches the text on its way to the parser."""

    def __init__(self) -> None:
        self._last, self._spectrum, self._has_begun = "", "", False

    def without_spectrum(self, chunk: str) -> str:
        """The next piece of the text, as far as the heading of a spectrum below the samples."""
        if self._spectrum:
            return ""
        start, self._has_begun = 0 if self._has_begun else None, True
        # Looking for a letter is far quicker than for a pattern, and most pieces hold only numbers.
        if any(letter in chunk for letter in "fFpP"):
            if start is None and (samples := _SAMPLES.search(chunk)):
                start = samples.end() - 1
            if start is not None and (heading := _SPECTRUM.search(chunk, start)):
                chunk, self._spectrum = chunk[: heading.start() + 1], heading[1]
        self._last = chunk or self._last
        return chunk

    def watch(self, chunks: Iterable[str]) -> Iterator[str]:
        for chunk in chunks:
            if kept := self.without_spectrum(chunk):
                yield kept
            if self._spectrum:
                return

    def completed(self, block: Block) -> Block:
        """The block with what was found below it, once all the text has passed."""
        footer = [[line] for line in self._last.rsplit("\n", FOOTER_LINES)[1:] if not re.match(_ROW, line + "\n")]
        notes = [f"Left out the spectrum below the samples, headed {quoted(self._spectrum)}."] if self._spectrum else []
        return replace(block, rate=block.rate or rate_above(footer), notes=block.notes + notes)
