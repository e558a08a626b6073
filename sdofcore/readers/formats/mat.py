"""MATLAB files: up to version 7 with SciPy, 7.3 with h5py, and those with tables or other objects with mat-io."""

import io
import os
import struct
import tempfile
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path as FilePath
from typing import Any, BinaryIO

import numpy as np
import scipy.io

from sdofcore.readers import limits
from sdofcore.readers.contents import Block
from sdofcore.readers.formats import Source
from sdofcore.readers.formats.arrays import Path, Variables, array_blocks
from sdofcore.readers.limits import check_numbers, size_of

_HEADER_BYTES = 128
_COMPRESSED = 15
_MAX_DEPTH = 30


def read(source: Source) -> list[Block]:
    file = source.file
    header = file.read(_HEADER_BYTES)
    has_objects, unpacked = False, size_of(file)
    if header[-4:] in (b"\x00\x02IM", b"\x02\x00MI"):
        from sdofcore.readers.formats import hdf5

        if not (has_objects := hdf5.has_matlab_objects(file, source.allowance)):
            return hdf5.read(source)
    elif 0 not in header[:4]:
        unpacked = _unpacked_size(file, "<" if header.endswith(b"IM") else ">")
        source.allowance.spend(unpacked)
        # The header gives the place where objects keep their contents, if there are any.
        has_objects = bool(header[116:124].strip(b" \0"))
    if has_objects:
        contents = _with_objects(file)
    else:
        file.seek(0)
        # A value takes at least a byte, so a small file need not be listed.
        if unpacked > limits.MAX_FILE_SAMPLES:
            _check_shapes(scipy.io.whosmat(file))
        contents = scipy.io.loadmat(file)
    variables: Variables = {}
    tables: list[Block] = []
    _collect((), {name: value for name, value in contents.items() if not name.startswith("__")}, variables, tables)
    check_numbers(sum(array.size for array in variables.values()) + sum(t.rows * len(t.columns) for t in tables))
    return array_blocks(variables, tables, spectra=source.spectra)


def _unpacked_size(file: BinaryIO, byte_order: str) -> int:
    """The sum of the sizes that the variables state, which SciPy does not report for structures."""
    total = 0
    while len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{byte_order}II", tag)
        start = file.read(min(size, 512))
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(start, 8)
        total += struct.unpack(f"{byte_order}II", tag)[1]
        file.seek(size - len(start), io.SEEK_CUR)
    return total


def _with_objects(file: BinaryIO) -> dict[str, Any]:
    import pandas as pd

    # mat-io warns of every display format that it ignores.
    with warnings.catch_warnings(action="ignore"), _path_of(file) as path:
        # Its import sets this option for the whole program, under which pandas 2 needs PyArrow.
        with pd.option_context("future.infer_string", True):
            import matio
        _check_shapes(matio.whosmat(path).values())
        return matio.load_from_mat(path, add_table_attrs=True)


def _check_shapes(variables: Iterable[Sequence[Any]]) -> None:
    """Each of the `variables` ends with its shape and its class."""
    check_numbers(sum(np.prod(shape, dtype=float) for *_, shape, kind in variables if kind != "sparse"))


@contextmanager
def _path_of(file: BinaryIO) -> Iterator[str]:
    """mat-io opens files by name only. One that has none is copied to a private folder for the while."""
    file.seek(0)
    if isinstance(file, io.BufferedReader) and isinstance(file.name, str) and _is_at(file, file.name):
        yield file.name
    else:
        with tempfile.TemporaryDirectory() as folder:
            (path := FilePath(folder, "record.mat")).write_bytes(file.read())
            yield str(path)


def _is_at(file: BinaryIO, name: str) -> bool:
    """Whether the name is the file's own path, and not just what an upload was called."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), FilePath(name).stat())
    except OSError:
        return False


def _collect(path: Path, value: Any, variables: Variables, tables: list[Block]) -> None:
    """Gather the arrays and tables within structures, cells and objects."""
    parts: dict[Path, Any] = {}
    if hasattr(value, "properties"):
        value = value.properties
    if isinstance(value, dict):
        parts = {(*path, str(name)): field for name, field in value.items()}
    elif hasattr(value, "columns"):
        from sdofcore.readers.formats.frames import frame_block

        units = value.attrs.get("VariableUnits") or value.attrs.get("varUnits") or ()
        if len(value) and (table := frame_block(value, ".".join(path), units)).columns:
            tables.append(table)
    elif not isinstance(value, np.ndarray):
        return
    elif value.dtype.names or value.dtype == object:
        cells = value.ravel(order="F")
        if value.dtype == object and all(isinstance(cell, np.ndarray) and cell.dtype.kind == "U" for cell in cells):
            variables[path] = np.array(["".join(cell.flat) for cell in cells])
            return
        for i, cell in enumerate(cells, 1):
            own = path if value.size == 1 else (*path[:-1], f"{path[-1]} {i}")
            parts |= {(*own, name): cell[name] for name in value.dtype.names} if value.dtype.names else {own: cell}
    else:
        variables[path] = np.asarray(value)
    for own, part in parts.items():
        if len(own) < _MAX_DEPTH:
            _collect(own, part, variables, tables)
