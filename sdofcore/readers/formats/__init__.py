"""Which reader a file needs, judged by its first bytes before its name."""

import importlib
import io
import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO

from sdofcore._numerics.progress import Progress
from sdofcore.readers.contents import Block, FileError
from sdofcore.readers.formats.foreign import refuse_foreign
from sdofcore.readers.limits import Allowance, check_bytes, size_of


@dataclass(frozen=True)
class Source:
    """An open file, with what its reader may need besides. With `spectra`, functions of frequency are wanted."""

    file: BinaryIO
    name: str
    progress: Progress
    allowance: Allowance
    spectra: bool = False


@dataclass(frozen=True)
class Format:
    """`module` has a function `read(source)`. It is imported when it is needed, with its format's library."""

    title: str
    module: str
    signature: bytes
    suffixes: tuple[str, ...] = ()


# By the names of FFmpeg's demuxers.
SOUND_CONTAINERS = {
    "flac": rb"fLaC",
    "ogg": rb"OggS\0",
    "mp3": rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mov": rb"\0\0[\s\S]{2}ftyp(?!hei|mif1|avif)",
    "matroska": rb"\x1a\x45\xdf\xa3[\s\S]{0,40}(?:webm|matroska)",
    "aiff": rb"FORM[\s\S]{4}AIF[FC]",
    "caf": rb"caff\0",
    "w64": rb"riff\x2e\x91",
}
_BOM = rb"(?:\xef\xbb\xbf)?\s*"
# MAT 4 has no signature, but begins with a type, two sizes, a flag and the length of a name, in either byte order.
_MAT_4 = rb"[\0-\x34]\0\0\0.{8}[\0\1]\0\0\0[\2-\x40]\0\0\0[A-Za-z]"
_MAT_4 += rb"|\0\0[\3\4].{9}\0\0\0[\0\1]\0\0\0[\2-\x40][A-Za-z]"
_MAT_5 = rb"MATLAB \d\.\d MAT-file|.{124}(?:\0[\1\2]IM|[\1\2]\0MI)"
_HDF5 = Format("HDF5", "hdf5", rb"\x89HDF\r\n", (".h5", ".hdf5"))
_BINARY = [
    Format("zip", "archive", rb"PK\x03\x04|PK\x05\x06", (".zip", ".xlsx", ".npz", ".labx")),
    Format("gzip", "gz", rb"\x1f\x8b\x08", (".gz",)),
    Format("Excel", "xls", rb"\xd0\xcf\x11\xe0", (".xls",)),
    Format("NumPy", "npy", rb"\x93NUMPY", (".npy",)),
    Format("MAT", "mat", rb"(?s)" + _MAT_5 + b"|" + _MAT_4, (".mat",)),
    _HDF5,
    Format("WAV", "wav", rb"(?s)(?:RIFF|RIFX|RF64).{4}WAVE", (".wav",)),
    Format("sound", "sound", b"|".join(SOUND_CONTAINERS.values()), (".flac", ".ogg", ".mp3", ".m4a", ".aif", ".aiff")),
    Format("TDMS", "tdms", rb"TDSm", (".tdms",)),
    Format("miniSEED", "mseed", rb"(?s)MS\x03|[\d \0]{6}[DRQM][ \0][ -~\0]{12}(?:[\7\x08]|.[\7\x08])", (".mseed",)),
]
_UFF = Format("universal", "uff", _BOM + rb" {4}-1 *\r?\n +\d+(?:b .*| *)\r?\n.*[A-Za-z]", (".uff", ".unv"))
_TEXT = Format("text", "text", b"", (".csv", ".tsv", ".txt", ".dat", ".asc", ".at2", ".vt2", ".dt2"))
_FORMATS = [
    *_BINARY,
    Format("LVM", "lvm", _BOM + rb"LabVIEW Measurement", (".lvm",)),
    Format("CASSY Lab", "cassy", rb"CL\d\r?\n|" + _BOM + rb"<\?xml[^>]*>\s*<cassylab", (".lab",)),
    _UFF,
    # No suffix: in a folder of records, JSON files are mostly settings and results.
    Format(
        "JSON", "json", _BOM + rb'(?:\[\s*)?\{\s*"|' + _BOM + rb"\[\s*\[?\s*-?\d[\d.eE+-]*\s*,[^\]]*(?:\]\s*,|\]\s*$|$)"
    ),
]
FILE_SUFFIXES = tuple(suffix for kind in (_TEXT, *_FORMATS) for suffix in kind.suffixes)


def read_blocks(source: Source) -> list[Block]:
    file = source.file
    if isinstance(file, io.TextIOBase) or not file.seekable():
        raise FileError("the input is a pipe or was opened as text; give a saved file, or one opened as binary")
    size = size_of(file)
    if size == 0:
        raise FileError("the file is empty; save or export the record again")
    check_bytes(size)
    kind = _format_of(file, PurePath(source.name).suffix.lower())
    file.seek(0)
    read = importlib.import_module(f"{__name__}.{kind.module}").read
    try:
        return [block for block in read(source) if block.columns]
    except (FileError, MemoryError):
        raise
    except Exception as error:
        # The format libraries raise every kind of exception on a damaged file.
        if kind is _TEXT:
            raise FileError("the text does not form a table; save one column a channel and one row a sample") from error
        raise FileError(f"the {kind.title} file is truncated or damaged; copy or export it again") from error


def _format_of(file: BinaryIO, suffix: str) -> Format:
    file.seek(0)
    head = file.read(1024)
    if found := next((kind for kind in _BINARY if re.match(kind.signature, head)), None):
        return found
    # An HDF5 file may begin with a block of its user's own, whose size is a power of two.
    for power in range(9, size_of(file).bit_length()):
        file.seek(2**power)
        if re.match(_HDF5.signature, file.read(8)):
            return _HDF5
    if found := next((kind for kind in _FORMATS if re.match(kind.signature, head)), None):
        return found
    is_binary = re.search(rb"\0\0\0|[\1-\x08].*[\1-\x08]", head.rstrip(b"\0"), re.DOTALL) is not None
    is_binary &= not head.startswith((b"\xff\xfe", b"\xfe\xff"))
    refuse_foreign(head, suffix if is_binary else "")
    if is_binary and any(suffix in kind.suffixes for kind in _BINARY):
        raise FileError(f"the file is named {suffix} but does not begin as one; export it again, or as CSV")
    return _UFF if suffix in _UFF.suffixes else _TEXT
