"""Bytes as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

import chardet

from sdofcore.readers.contents import FileError

# A header has too few letters to tell more code pages apart, and these keep the µ and ² of units.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932", "gb18030")


@contextmanager
def decoded(file: BinaryIO) -> Iterator[TextIO]:
    """The file as text with plain newlines; the file itself stays open."""
    encoding = chardet.detect(file.read(1 << 16), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise FileError("the file is not text, nor of another kind that can be read; export the samples as CSV")
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace")
    try:
        yield text
    finally:
        text.detach()
