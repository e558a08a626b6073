"""From files to trials. A zip is either a folder of recordings or, as phones export them, a single one."""

import zipfile
from pathlib import Path, PurePosixPath

from sdofcore.batch.inputs import RECORD_SUFFIXES, sort_key
from sdofcore.batch.jobs import failure, find_modes, prepare, read_source
from sdofcore.batch.rows import Row
from sdofcore.batch.settings import Settings
from sdofcore.readers.labels import is_channel_name
from sdofcore.readers.limits import check_bytes
from sdofcore.series.experiment import Experiment
from sdofcore.series.table import read_table
from sdofcore.series.trials import Trial, readings_of
from sdofcore.series.values import values_in


def recordings_in(path: Path, name: str) -> list[str]:
    """The members of the file at `path` that are recordings of their own; none unless its `name` is a zip's."""
    if not name.lower().endswith(".zip"):
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            members = [PurePosixPath(member.filename) for member in archive.infolist() if member.file_size]
    except (OSError, zipfile.BadZipFile):
        return []  # reading it as one recording will say what is wrong
    shown = [each for each in members if not any(part.startswith((".", "~$", "__MACOSX")) for part in each.parts)]
    names = tuple(str(each) for each in shown if each.suffix.lower() in RECORD_SUFFIXES)
    is_export = any(each.parts[0].lower() in ("meta", "metadata.csv") for each in shown)
    is_export |= all(is_channel_name(each.stem) for each in shown) and not any(values_in(names))
    return [] if is_export or len(names) < 2 else sorted(names, key=sort_key)


def content_of(path: Path, member: str) -> Path | bytes:
    """A zip's `member`, or with none the file itself."""
    if not member:
        return path
    with zipfile.ZipFile(path) as archive:
        check_bytes(archive.getinfo(member).file_size)
        try:
            return archive.read(member)
        except (RuntimeError, zipfile.BadZipFile):
            raise ValueError("the zip file is locked, damaged or packed by a rare method; unpack it first") from None


def measure(path: Path, name: str, member: str = "", settings: Settings | None = None) -> Trial | Experiment:
    """The trial called `name` of the file at `path`, or of a zip's `member`; or what it holds, if it is a table.

    It is read with a batch's `settings`.
    """
    settings = settings or Settings()
    try:
        prepare()
        content = content_of(path, member)
        return read_table(content) or Trial(
            name, readings_of(find_modes(read_source(content, name, settings), settings))
        )
    except Exception as error:
        # Whatever one file does, the others are still wanted.
        return Trial(name, error=failure(Row(name), error).rows[0].error)
