"""NumPy's NPY and NPZ files."""

import math
import zipfile
from typing import IO

import numpy as np

from sdofcore.readers.contents import Block, FileError, listed
from sdofcore.readers.formats import Source
from sdofcore.readers.formats.arrays import Variables, array_blocks
from sdofcore.readers.limits import check_bytes, check_numbers


def read(source: Source) -> list[Block]:
    array = _array(source.file, 0)
    if array is None:
        raise FileError("the file holds pickled objects, which could run code; save a plain numeric array")
    return array_blocks({(): array})


def read_archive(archive: zipfile.ZipFile, spectra: bool) -> list[Block]:
    arrays: Variables = {}
    pickled = []
    for member in archive.namelist():
        with archive.open(member) as file:
            array = _array(file, sum(array.size for array in arrays.values()))
        if array is None:
            pickled.append(member)
        else:
            arrays[(member.removesuffix(".npy"),)] = array
    if pickled and all(array.size < 2 for array in arrays.values()):
        raise FileError(f"{listed(pickled)} holds pickled objects, which could run code; save plain numeric arrays")
    blocks = array_blocks(arrays, spectra=spectra)
    if pickled:
        for block in blocks:
            block.notes.append(f"Left out as pickled: {listed(pickled)}.")
    return blocks


def _array(file: IO[bytes], loaded: int) -> np.ndarray | None:
    """The array, once its header shows that it fits the limits; None if it is pickled."""
    formats = np.lib.format
    read_header = formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return None
    check_numbers(loaded + math.prod(shape))
    check_bytes(math.prod(shape) * dtype.itemsize, "the array is")
    file.seek(0)
    return formats.read_array(file, allow_pickle=False)
