"""Printing that is safe on any terminal."""

import sys
import unicodedata
from typing import TextIO


def show(text: str, stream: TextIO) -> None:
    """Print text that may quote a file, with nothing that a terminal would obey or could not encode."""
    plain = "".join(" " if letter != "\n" and unicodedata.category(letter)[0] == "C" else letter for letter in text)
    encoding = stream.encoding or "utf-8"
    spelled = {"ζ": "zeta", "ω": "omega", "±": "+/-", "–": "-", "−": "-", "²": "2", "µ": "u", "μ": "u", "×": "x"}
    lacking = {ord(letter): word for letter, word in spelled.items() if not letter.encode(encoding, "ignore")}
    print(plain.translate(lacking).encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def tell(message: str) -> None:
    """One line on standard error."""
    show(f"sdof: {' '.join(message.splitlines())}", sys.stderr)
