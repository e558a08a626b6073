"""A visitor's file. It is held in memory by their page alone, and never written to disk."""

import io
from dataclasses import dataclass, field

from sdofcore import MAX_FILE_BYTES, Record, read_record

CHUNK_BYTES = 2 * 2**20
LIMIT = f"{MAX_FILE_BYTES // 10**6} MB"


class _NamedBytes(io.BytesIO):
    name: str


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes = field(repr=False)

    def read(self, sample_rate: float | None) -> Record:
        file = _NamedBytes(self.content)
        file.name = self.name
        return read_record(file, sample_rate=sample_rate)


class Transfer:
    """A file on its way from the browser. `serial` is that of the action which offered it."""

    def __init__(self, name: str, size: int, serial: int) -> None:
        if size > MAX_FILE_BYTES:
            raise ValueError(
                f"{name} is {size / 10**6:,.1f} MB, and the limit is {LIMIT}. Save a shorter stretch or fewer channels."
            )
        self.name, self.size, self.serial = name, size, serial
        self._received = io.BytesIO()

    @property
    def complete(self) -> bool:
        return self._received.tell() >= self.size

    @property
    def fraction(self) -> float:
        return self._received.tell() / max(self.size, 1)

    def next_chunk(self) -> tuple[int, int]:
        start = self._received.tell()
        return start, min(start + CHUNK_BYTES, self.size)

    def add(self, chunk: bytes | None) -> None:
        start, stop = self.next_chunk()
        if chunk is None or len(chunk) != stop - start:
            raise ValueError(f"The browser could not read {self.name}. Is it a folder, or has it been moved?")
        self._received.write(chunk)

    def upload(self) -> Upload:
        return Upload(self.name, self._received.getvalue())
