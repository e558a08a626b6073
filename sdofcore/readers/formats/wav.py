"""WAV files, as shares of full scale. SciPy reads the regular ones, and FFmpeg the streamed and the compressed."""

import io
import re
import struct
import warnings
from dataclasses import dataclass
from typing import BinaryIO

from scipy.io import wavfile

from sdofcore.readers.contents import Block, Column, FileError, Rate
from sdofcore.readers.formats import Source
from sdofcore.readers.limits import check_columns, check_samples, size_of

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
# A recorder that streams cannot know the length, and writes zero or a number near 2 or 4 GB.
_UNKNOWN_SIZE = 0x7FFF0000
_MAX_CHUNKS = 1000


@dataclass(frozen=True)
class _Header:
    encoding: int
    channels: int
    block_align: int
    bits: int
    riff_bytes: int
    data_start: int
    data_bytes: int


def read(source: Source) -> list[Block]:
    file, size = source.file, size_of(source.file)
    header = _header(file)
    present = size - header.data_start
    if not present:
        raise FileError("the WAV file is empty but for its header; record or export it again")
    if present < header.data_bytes < _UNKNOWN_SIZE:
        whole = header.data_start + header.data_bytes
        raise FileError(f"the file is truncated, with {size:,} of its {whole:,} bytes; copy or export it again")
    file.seek(header.data_start + header.data_bytes + header.data_bytes % 2)
    # Whatever follows the samples should be another chunk or a tag. If it is not, their stated size was never updated.
    rest = file.read(8)
    is_streamed = header.data_bytes > present or (len(rest) == 8 and not re.match(rb"[\w ]{4}|ID3|TAG|\0{8}", rest))
    is_streamed |= header.data_bytes == 0
    width = -(-header.bits // 8)
    check_columns(header.channels)
    check_samples((present if is_streamed else header.data_bytes) / max(width, 1) * 0.75)

    is_plain = header.encoding in (_PCM, _FLOAT)
    # 24 bits are often kept in 32.
    is_aligned = header.block_align in (header.channels * width, header.channels * 4 * (width == 3))
    if is_plain and is_aligned and not is_streamed and header.data_start <= header.riff_bytes <= size:
        return [_regular(file)]
    from sdofcore.readers.formats.sound import decoded_sound

    block = decoded_sound(file, "wav", source.progress, ignore_length=str(int(is_streamed)))[0]
    if is_plain and not is_aligned:
        block.notes.append("The WAV header's block alignment contradicts its channels and bits, which were trusted.")
    return [block]


def _header(file: BinaryIO) -> _Header:
    start = file.read(12)
    order = ">" if start.startswith(b"RIFX") else "<"
    (riff_bytes,) = struct.unpack(f"{order}I", start[4:8])
    long_data_bytes, layout = None, b""
    for _ in range(_MAX_CHUNKS):
        name, length = struct.unpack(f"{order}4sI", file.read(8))
        if name == b"data":
            break
        body = file.read(min(length, 40))
        if name == b"ds64":
            riff_bytes, long_data_bytes = struct.unpack_from("<QQ", body)
        layout = body if name == b"fmt " else layout
        file.seek(length + length % 2 - len(body), io.SEEK_CUR)
    encoding, channels, _, _, block_align, bits = struct.unpack_from(f"{order}HHIIHH", layout)
    if encoding == _EXTENSIBLE:
        (encoding,) = struct.unpack_from(f"{order}I", layout, 24)
    return _Header(encoding, channels, block_align, bits, riff_bytes, file.tell(), long_data_bytes or length)


def _regular(file: BinaryIO) -> Block:
    file.seek(0)
    with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
        rate, samples = wavfile.read(file)
    # SciPy puts 24 bits at the top of 32, and only 8-bit samples are unsigned.
    scale = 1.0 if samples.dtype.kind == "f" else 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        samples = (samples ^ 0x80).view("i1")
    columns = [Column("", channel, scale=scale) for channel in samples.reshape(len(samples), -1).T]
    return Block(columns, Rate(rate) if rate else None, tabular=False)
