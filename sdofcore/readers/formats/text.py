"""Text files: a table, a log with labels in every line, or one signal wrapped along the lines."""

import io
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import BinaryIO, TextIO

import chardet

from sdofcore.readers.contents import Block, FileError, spectrum_error
from sdofcore.readers.formats import Source
from sdofcore.readers.limits import check_columns, size_of
from sdofcore.readers.table.delimited import delimited_block
from sdofcore.readers.table.ending import Ending
from sdofcore.readers.table.logs import is_log, log_blocks
from sdofcore.readers.table.wrapped import find_wrapping, wrapped_block

# A header has too few letters to tell more code pages apart, and these keep the µ and ² of units.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932", "gb18030")
# Windows-1251 would win over 1252 on a lone ², so it stands only where there is a Cyrillic word, мм or мс.
_CYRILLIC = rb"[\xc0-\xff]{3}|\xec[\xec\xf1]"
_COLOUR = r"\x1b\[[\d;]*m"
# A program prints a row as (1, 2), [1, 2], {1, 2} or b'1,2\r\n'. But (1,2) is a spreadsheet's negative number.
_PRINTED = re.compile(r"""(?m)^(?:\((?=.*, )|[\[{]|b')([-+.,\deE \t]+)(?:[)\]}],?|(?:\\r)?(?:\\n)?')$""")
_HEAD_CHARACTERS = 1 << 20
_HEAD_LINES = 2000
_CHUNK_CHARACTERS = 1 << 20
_MAX_LINE = 100_000


@contextmanager
def decoded(file: BinaryIO) -> Iterator[TextIO]:
    """The file as text with plain newlines; the file itself stays open."""
    # The numbers would drown the header's few letters.
    head = re.sub(rb"[-+.,;:|\d\s]{20,}|" + _COLOUR.encode(), b"\n", file.read(1 << 16))
    candidates = (*_ENCODINGS, "cp1251") if re.search(_CYRILLIC, head) else _ENCODINGS
    encoding = chardet.detect(head, include_encodings=candidates)["encoding"]
    if encoding is None:
        raise FileError("the file is not text, nor of another kind that can be read; export the samples as CSV")
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace")
    try:
        yield text
    finally:
        text.detach()


def read(source: Source) -> list[Block]:
    file = source.file

    @cache
    def count_lines() -> int:
        position = file.tell()
        file.seek(0)
        count = sum(piece.count(b"\n") or piece.count(b"\r") for piece in iter(lambda: file.read(1 << 20), b""))
        file.seek(position)
        return count

    with decoded(file) as text:
        ending = Ending()
        head = ending.without_spectrum(_chunk(text, _HEAD_CHARACTERS).lstrip("\ufeff"))
        if not head.strip():
            raise FileError("the file is empty but for blank lines; save or export the record again")
        *lines, rest = head.split("\n", _HEAD_LINES)
        lines = lines if len(lines) > 2 else [*lines, rest]
        if len(longest := max(lines, key=len)) > _MAX_LINE:
            check_columns(len(re.findall(r"[\s,;]+", longest)))
            raise FileError("the file has a line too long for a table; save one row a sample")

        def chunks_from(line: int) -> Iterator[str]:
            return itertools.chain([head.split("\n", line)[-1]], ending.watch(_later_chunks(text, source)))

        if all(re.search(r"\d[+-][\d.]+(?:e[+-]\d+)?[ij]\b", line) for line in lines[-3:]):
            raise spectrum_error("its numbers are complex")
        if is_log(lines):
            return log_blocks(lines, chunks_from(0), count_lines())
        if wrapping := find_wrapping(lines, count_lines):
            return [ending.completed(wrapped_block(lines, wrapping, chunks_from(wrapping.first), count_lines()))]
        return [ending.completed(delimited_block(lines, chunks_from, size_of(file), count_lines))]


def _chunk(text: TextIO, size: int) -> str:
    """Whole lines, without a terminal's colours, or the zeros and the end-of-file mark that loggers pad them with."""
    chunk = text.read(size) + text.readline(size)
    chunk = _PRINTED.sub(r"\1", chunk) if _PRINTED.search(chunk[:5000]) or _PRINTED.search(chunk[-5000:]) else chunk
    chunk = re.sub(_COLOUR, "", chunk) if "\x1b" in chunk else chunk
    return chunk.replace("\0", "").replace("\x1a", "") if "\0" in chunk or "\x1a" in chunk else chunk


def _later_chunks(text: TextIO, source: Source) -> Iterator[str]:
    size = size_of(source.file)
    while chunk := _chunk(text, _CHUNK_CHARACTERS):
        yield chunk
        source.progress(source.file.tell() / size)
