"""A visitor's file. It waits in a private temporary file, which goes when their page lets go of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from sdofcore import (
    Record,
    Response,
    SpectrumError,
    UnevenRecord,
    Video,
    holds_response,
    is_video,
    read_as_sampled,
    read_record,
    read_response,
    read_video,
)
from sdofdash.components import Offer
from sdofdash.parameters import Snapshot
from sdofdash.tasks.limits import LIMITS, MB
from sdofdash.tasks.spool import Spool

Reading = Record | UnevenRecord | Response | Video

# Small enough that receiving one does not hold up anybody's slider.
CHUNK_BYTES = 2**20


def upload_limit() -> str:
    return f"{LIMITS.upload_bytes // MB} MB"


@dataclass(frozen=True)
class Upload:
    name: str
    spool: Spool
    key: int = 0  # its serial among the files that the browser holds

    def open(self) -> BinaryIO:
        file = self.spool.path.open("rb")
        file.raw.name = self.name  # type: ignore[attr-defined]  # the reader goes by it, and quotes it
        return file

    def read(self, choices: Snapshot, progress: Callable[[float], None]) -> Reading:
        """As the kind that the `choices` name, or else as the file's header and times suggest."""
        is_free = not (choices.kind or choices.rate)
        with self.open() as file:
            if is_video(file):
                chosen = {"channel": choices.column, "point": choices.point, "frame_rate": choices.rate}
                return read_video(file, progress=progress, **chosen)
            if choices.kind != "curve" and not (is_free and holds_response(file)):
                # Only the kernel can be fitted at uneven times, and it takes the vibration for ambient.
                read = read_as_sampled if choices.kind in (None, "ambient") else read_record
                try:
                    return read(file, sample_rate=choices.rate, channel=choices.column, progress=progress)
                except SpectrumError:
                    if not is_free:
                        raise
            return read_response(file, channel=choices.column, progress=progress)


class Transfer:
    """A file on its way from the browser."""

    def __init__(self, offer: Offer) -> None:
        name, size = offer.name, offer.size
        if not 0 <= size <= LIMITS.upload_bytes:
            raise ValueError(
                f"{name} is {size / MB:,.1f} MB, and the limit is {upload_limit()}. "
                "Save a shorter stretch or fewer channels."
            )
        self.upload = Upload(name, Spool.create(), offer.serial)
        self.upload.spool.claim(size)
        self._size, self._received = size, 0

    @property
    def complete(self) -> bool:
        return self._received >= self._size

    @property
    def fraction(self) -> float:
        return self._received / max(self._size, 1)

    def next_chunk(self) -> tuple[int, int]:
        return self._received, min(self._received + CHUNK_BYTES, self._size)

    def add(self, chunk: bytes | None) -> None:
        start, stop = self.next_chunk()
        if not chunk or len(chunk) > stop - start:
            raise ValueError(f"The browser could not read {self.upload.name}. Is it a folder, or has it been moved?")
        with self.upload.spool.writing("ab") as file:
            file.write(chunk)
        self._received += len(chunk)
