"""Writes files into a folder, replacing only what an earlier run wrote and nobody has changed since."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

MANIFEST = "figures.sha256"
_HEADER = "# Written by sdof-dashboard figures, which replaces a file only while it has its checksum here."


def write_own(folder: Path, files: Mapping[str, str]) -> None:
    """Raises `ValueError`, and writes nothing, if any of the names is taken by someone else's file."""
    contents = {name: text.encode() for name, text in files.items()}
    lines = [_HEADER, *(_entry(name, content) for name, content in contents.items())]
    contents[MANIFEST] = "".join(f"{line}\n" for line in lines).encode()
    written = _read_manifest(folder / MANIFEST)
    if taken := [name for name in contents if _is_foreign(folder / name, written)]:
        raise ValueError(
            f"{str(folder)!r} holds {', '.join(taken)}, which this command did not write or which changed since; "
            "move what you want to keep, or choose another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        # A new file, so that a hard link to the old one keeps its contents.
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(content)


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _read_manifest(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
    return lines if lines[:1] == [_HEADER] else []


def _is_foreign(path: Path, written: list[str]) -> bool:
    if path.is_symlink() or not path.is_file():
        return path.is_symlink() or path.exists()
    return not written if path.name == MANIFEST else _entry(path.name, path.read_bytes()) not in written
