"""Writing the page that `--report` asks for, over nothing but an untouched earlier one."""

import argparse
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sdofcore.batch.atomic import replace

# Makes a page from a title and what a command found: an `Identification`, or a batch's rows.
# A video's result also comes with the keyword `track`.
Renderer = Callable[..., str]


def check_page(options: argparse.Namespace) -> None:
    """Refuse before the fitting, which may take a while."""
    path: Path = options.report
    if options.render_report is None:
        raise ValueError("--report needs a renderer; run the sdof command, or pass render_report")
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--report {str(path)!r} is no web page; choose a name that ends in .html")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {str(path.parent)!r} for the report; create it first")
    if path.exists() and not (path.is_file() and _is_replaceable(path.read_bytes(), options.command)):
        raise ValueError(
            f"{str(path)!r} was not written by sdof {options.command}, or has been changed since; "
            "move it, or give --report another name"
        )


def write_page(options: argparse.Namespace, found: Any, title: str, **details: Any) -> None:
    page = options.render_report(found, title, **details).encode(errors="replace")
    check_page(options)  # again, since the name may have been taken meanwhile
    replace(options.report.resolve(), [page, _seal(page, options.command)])


def _seal(page: bytes, command: str) -> bytes:
    """A last line by which a later run knows the page for its own."""
    return f"\n<!-- sdof {command} {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_replaceable(content: bytes, command: str) -> bool:
    page = content[: -len(_seal(b"", command))]
    return not content or content == page + _seal(page, command)
