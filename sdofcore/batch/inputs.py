"""Which files a batch reads."""

# Unlike pathlib's tests, those of os.path do not raise in a folder that may not be searched.
# ruff: noqa: PTH112, PTH114

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sdofcore.readers.contents import counted
from sdofcore.readers.formats import FILE_SUFFIXES
from sdofcore.video.container import VIDEO_SUFFIXES

RECORD_SUFFIXES = (*FILE_SUFFIXES, *VIDEO_SUFFIXES)
LEDGER_SUFFIX = ".resume"
Tell = Callable[[str], None]


def find_files(paths: Sequence[Path], outputs: Sequence[Path], tell: Tell) -> list[Path]:
    """The files named, and those in the folders named that have a record's suffix. One may be there twice."""
    paths = [match for path in paths for match in _expanded(path)]
    own = {os.path.realpath(path) for path in outputs}
    files: list[Path] = []
    others: list[Path] = []
    empty = []
    for path in paths:
        count = len(files)
        for file in _walk(path, frozenset()) if os.path.isdir(path) else [path]:
            if not (_is_hidden(file) or _is_output(file) or os.path.realpath(file) in own):
                # A folder is among them only if it cannot be listed, which deserves an error row.
                wanted = file is path or file.suffix.lower() in RECORD_SUFFIXES or os.path.isdir(file)
                (files if wanted else others).append(file)
        if len(files) == count and (path.is_dir() or _is_hidden(path)):
            empty.append(path)
    if not files:
        raise ValueError(
            f"there are no records in {', '.join(repr(str(path)) for path in paths[:3])}; "
            f"give files other than hidden ones and the output, or folders with files in {' '.join(RECORD_SUFFIXES)}"
        )
    for path in empty:
        tell(f"there are no records in {str(path)!r}" if path.is_dir() else f"passed over the hidden {str(path)!r}")
    if others:
        tell(f"passed over {counted(len(others), 'file')} without a record's suffix, such as {str(others[0])!r}")
    # A file is known by its own name rather than a link's.
    return sorted(files, key=lambda file: (os.path.islink(file), sort_key(str(file))))


def _expanded(path: Path) -> list[Path]:
    """The path itself if it exists, or else what it matches as a pattern, which Windows' shells leave to us."""
    if os.path.lexists(path):
        return [path]
    # Only * and ? are wild, as on Windows, where brackets are common in names.
    if matches := glob.glob(str(path).replace("[", "[[]"), recursive=True):  # noqa: PTH207 - it may be absolute
        return [Path(match) for match in sorted(matches)]
    raise ValueError(f"there is no file or folder {str(path)!r}; check the path")


def sort_key(name: str) -> bytes:
    """Orders names folder by folder, and numbers by value: run2 comes before run10."""
    padded = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), name.lower()).replace(os.sep, "\1")
    return os.fsencode(padded) + b"\0" + os.fsencode(name)


def stamp(path: Path) -> str:
    """Changes whenever the file does. The time of its last change of status cannot be set back, as the other can."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return  # a link that leads back up
    try:
        with os.scandir(folder) as entries:
            children = sorted(folder / entry.name for entry in entries)
    except OSError:
        yield folder
        return
    for child in children:
        if not os.path.isdir(child):
            yield child
        elif not _is_hidden(child):
            yield from _walk(child, above | {real})


def _is_hidden(path: Path) -> bool:
    """Excel's lock files begin with "~$", and macOS leaves a folder of stubs in its zip files."""
    return path.name.startswith((".", "~$", "__MACOSX"))


def _is_output(path: Path) -> bool:
    """Any batch's table or ledger."""
    return path.suffix.startswith(LEDGER_SUFFIX) or os.path.lexists(f"{path}{LEDGER_SUFFIX}")
