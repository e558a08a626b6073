"""HDF5 files, with those that are built on it: NetCDF-4, and MATLAB's since 7.3."""

from dataclasses import replace
from typing import Any, BinaryIO

import h5py
import numpy as np

from sdofcore.readers.contents import SHORTEST_RECORD, Block, FileError, listed
from sdofcore.readers.formats import Source
from sdofcore.readers.formats.arrays import Path, Variables, array_blocks
from sdofcore.readers.limits import Allowance, LimitError, check_numbers

_MAX_ITEMS = 20_000
_MAX_DEPTH = 30
_ELSEWHERE = "the file keeps its samples in other files; save them in one"
_PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value")


def read(source: Source) -> list[Block]:
    """Every array and attribute is loaded, once their sizes are known to fit the limits."""
    attributes: Variables = {}
    elsewhere: list[Path] = []
    with h5py.File(source.file, "r") as contents:
        datasets = _datasets(contents, source.allowance, attributes, elsewhere)
        arrays = {path: _unpacked(_loaded(dataset), path, attributes) for path, dataset in datasets.items()}
    if not elsewhere:
        return array_blocks(arrays | attributes, spectra=source.spectra)
    if all(array.size < SHORTEST_RECORD for array in arrays.values()):
        raise FileError(_ELSEWHERE)
    note = f"Left out, being kept in other files: {listed(map('/'.join, elsewhere))}."
    return [replace(block, notes=[*block.notes, note]) for block in array_blocks(arrays | attributes)]


def _unpacked(array: np.ndarray, path: Path, attributes: Variables) -> np.ndarray:
    """By NetCDF's conventions: a fill value is a missing sample, and integers may stand for scaled values."""
    own = {name: attributes[*path, name] for name in _PACKING if (*path, name) in attributes}
    settings = {name: value.item() for name, value in own.items() if value.dtype.kind in "fiu"}
    if not settings or array.dtype.kind not in "fiu":
        return array
    is_missing = np.isin(array, [settings.get(name, np.nan) for name in ("_FillValue", "missing_value")])
    scaled = array.astype(float) * settings.get("scale_factor", 1) + settings.get("add_offset", 0)
    return np.where(is_missing, np.nan, scaled)


def has_matlab_objects(file: BinaryIO, allowance: Allowance) -> bool:
    """Whether MATLAB stored tables, strings or dates here. If so, the whole file is known to fit the limits."""
    with h5py.File(file, "r") as contents:
        if "#subsystem#" in contents:
            elsewhere: list[Path] = []
            _datasets(contents, allowance, {}, elsewhere, hidden=("#refs#",))
            if elsewhere:
                # The library that reads such a file would follow the links.
                raise FileError(_ELSEWHERE)
        return "#subsystem#" in contents


def _datasets(
    contents: h5py.File,
    allowance: Allowance,
    attributes: Variables,
    elsewhere: list[Path],
    hidden: tuple[str, ...] = ("#refs#", "#subsystem#"),
) -> dict[Path, h5py.Dataset]:
    datasets: dict[Path, h5py.Dataset] = {}
    pending: list[tuple[Path, Any]] = [((), contents)]
    numbers = 0
    # The list grows as it is walked, and links or references may lead in a circle.
    for path, item in pending:
        if len(pending) > _MAX_ITEMS or len(path) > _MAX_DEPTH:
            raise LimitError(f"the file has over {_MAX_ITEMS:,} arrays, or nests them too deep; save only the record")
        attributes |= _attributes(path, item)
        if isinstance(item, h5py.Group):
            links = {name: item.get(name, getlink=True) for name in item if name not in hidden}
            elsewhere += [(*path, name) for name, link in links.items() if isinstance(link, h5py.ExternalLink)]
            if "MATLAB_sparse" not in item.attrs:
                pending += [((*path, name), item[name]) for name in links if isinstance(links[name], h5py.HardLink)]
        elif isinstance(item, h5py.Dataset) and item.size and not item.attrs.get("MATLAB_empty"):
            if item.external or item.is_virtual:
                elsewhere.append(path)
                continue
            numbers += item.size * len(item.dtype.names or [0])
            check_numbers(numbers)
            allowance.spend(item.nbytes)
            if h5py.check_ref_dtype(item.dtype) is h5py.Reference:
                pending += _cells(contents, path, item)
            else:
                datasets[path] = item
    return datasets


def _cells(contents: h5py.File, path: Path, item: h5py.Dataset) -> list[tuple[Path, Any]]:
    """What the references of a cell array, or of one field in an array of structures, point to."""
    *parents, name = path
    is_field = bool(parents) and "MATLAB_class" not in item.attrs
    return [
        ((*parents[:-1], f"{parents[-1]} {i}", name) if is_field else (*parents, f"{name} {i}"), contents[reference])
        for i, reference in enumerate(np.ravel(item[()])[: _MAX_ITEMS + 1], 1)
        if reference
    ]


def _attributes(path: Path, item: Any) -> Variables:
    """Settings and names. Longer lists of numbers are calibrations and the like, and no samples."""
    found = {}
    for name in item.attrs:
        kind = item.attrs.get_id(name).dtype
        if not name.startswith("MATLAB_") and (h5py.check_string_dtype(kind) or kind.kind in "fiu"):
            value = np.asarray(item.attrs[name])
            if value.size == 1 or value.dtype.kind not in "fiu":
                found[*path, name] = value
    return found


def _loaded(dataset: h5py.Dataset) -> np.ndarray:
    kind = np.bytes_(dataset.attrs.get("MATLAB_class", "double"))
    if dataset.dtype.kind == "O" and not h5py.check_string_dtype(dataset.dtype):
        return np.empty(0)
    settings = dataset.id.get_create_plist()
    if not all(h5py.h5z.filter_avail(settings.get_filter(i)[0]) for i in range(settings.get_nfilters())):
        raise FileError("the HDF5 file is compressed by a plug-in, such as Blosc; save it with gzip or no compression")
    array = np.asarray(dataset[()])
    # MATLAB stores text and logicals as integers.
    if kind == b"char" and array.size < 10_000:
        return np.array(["".join(map(chr, row)) for row in np.atleast_2d(array).T])
    if kind not in (b"double", b"single") and b"int" not in kind:
        return np.empty(0)
    return array["real"] + 1j * array["imag"] if array.dtype.names == ("real", "imag") else array
