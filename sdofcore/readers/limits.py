"""How much a file may hold."""

import io
from typing import BinaryIO

from sdofcore.readers.contents import FileError

MAX_FILE_BYTES = 1_000_000_000
MAX_FILE_SAMPLES = 50_000_000
MAX_FILE_COLUMNS = 2_000
# Time stamps are no samples, so a reader that cannot yet tell them apart allows one for each.
_MAX_NUMBERS = 2 * MAX_FILE_SAMPLES


def size_of(file: BinaryIO) -> int:
    position = file.tell()
    size = file.seek(0, io.SEEK_END)
    file.seek(position)
    return size


def check_bytes(size: int, what: str = "the file is") -> None:
    if size > MAX_FILE_BYTES:
        raise FileError(
            f"{what} {size / 1e6:,.0f} MB, over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB; save a shorter part"
        )


def check_samples(count: float) -> None:
    if count > MAX_FILE_SAMPLES:
        raise FileError(
            f"the file holds over {MAX_FILE_SAMPLES:,} samples, which is the limit for all its channels together; "
            "save a shorter part or fewer channels"
        )


def check_numbers(count: float) -> None:
    """Refuse samples and time stamps that must come to more than the limit, before they are loaded."""
    if count > _MAX_NUMBERS:
        check_samples(count)


def check_columns(count: int) -> None:
    if count > MAX_FILE_COLUMNS:
        raise FileError(
            f"the file has {count:,} columns, over the limit of {MAX_FILE_COLUMNS:,}; "
            "save one column a channel and one row a sample"
        )
