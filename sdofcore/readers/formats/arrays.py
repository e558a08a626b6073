"""Named arrays, as MAT, HDF5, NumPy and JSON files hold them, as blocks."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from sdofcore.readers.contents import (
    SHORTEST_RECORD,
    Block,
    Column,
    FileError,
    Rate,
    dated_column,
    listed,
    quoted,
    spectrum_error,
)
from sdofcore.readers.labels import folded, has_word, is_channel_name, is_unit, quantity_of, split_label, words
from sdofcore.readers.limits import check_columns
from sdofcore.readers.roles import is_clock
from sdofcore.readers.timebase.stated import stated_rate

# A variable's name after those of the structures or groups around it. An attribute's path continues its array's.
Path = tuple[str, ...]
Variables = dict[Path, np.ndarray]

_NAME_LISTS = r"names|labels|channels|columns|headers?|colheaders|items"
_UNIT_LISTS = r"units?|eu"


@dataclass(frozen=True, eq=False)
class _Array:
    path: Path
    columns: list[Column]

    @property
    def clock(self) -> Column | None:
        first = self.columns[0]
        is_real = first.values.dtype.kind != "c"
        return first if is_real and is_clock(first, leads=len(self.columns) > 1) and first.rises else None


def array_blocks(variables: Variables, tables: list[Block] | None = None, *, spectra: bool = False) -> list[Block]:
    """A block for each set of arrays that were sampled together, after the `tables`. `spectra` may be complex."""
    variables = _with_fields_apart(variables)
    texts = {path: _texts(array) for path, array in variables.items() if array.dtype.kind in "OSUT" and array.size}
    numeric = {path: array.squeeze() for path, array in variables.items() if array.dtype.kind in "fiucMm"}
    series = {path: array for path, array in numeric.items() if array.size > 1 and path[:-1] not in numeric} or {
        path: array for path, array in numeric.items() if array.size > 1
    }
    unusable = {path: a for path, a in series.items() if a.ndim > 2 or (a.dtype.kind == "c" and not spectra)}
    leaves = Counter(path[-1:] for path in series)
    by_length = defaultdict(list)
    for path, array in series.items():
        if path not in unusable:
            label = ".".join(path[-1:] if leaves[path[-1:]] == 1 else path)
            by_length[max(array.shape)].append(_Array(path, _described(path, _columns(label, array), texts)))
    _join_clocks_off_by_one(by_length)
    if not spectra:
        _check_usable(unusable, by_length, tables or [])

    rates = _stated_rates(numeric, texts)
    notes = [f"Left out as complex or not flat: {listed(map('.'.join, unusable))}."] if unusable else []
    scalars = {path[-1]: float(a) for path, a in numeric.items() if path and a.ndim == 0 and a.dtype.kind in "fiu"}
    possible = " or ".join(f"{quoted(name)} = {value:g}" for name, value in scalars.items() if _is_frequency(name))
    blocks = []
    for length, arrays in by_length.items():
        # An attribute of an array of another length says nothing about these.
        usable = {
            path: rate
            for path, rate in rates.items()
            if length in np.shape(series.get(path[:-1], ())) or path[:-1] not in series
        }
        for title, members in _recordings(arrays).items():
            by_rate: dict[Rate | None, list[Column]] = defaultdict(list)
            for member in members:
                by_rate[_nearest_rate(member.path, usable)] += member.columns
            check_columns(sum(map(len, by_rate.values())))
            blocks += [
                Block(columns, rate, title, list(notes), possible_rate=possible) for rate, columns in by_rate.items()
            ]
    return (tables or []) + blocks


def _join_clocks_off_by_one(by_length: dict[int, list[_Array]]) -> None:
    """A time such as 0:dt:T often has one value more or fewer than its signals. The last is then dropped."""
    for length in [
        length for length, arrays in by_length.items() if all(each.clock and len(each.columns) == 1 for each in arrays)
    ]:
        near = (other for other in (length - 1, length + 1) if other in by_length and other > SHORTEST_RECORD)
        if other := next((each for each in near if not any(array.clock for array in by_length[each])), None):
            rows, arrays = min(length, other), [*by_length.pop(length), *by_length.pop(other)]
            by_length[rows] = [
                _Array(each.path, [replace(column, values=column.values[:rows]) for column in each.columns])
                for each in arrays
            ]


def _is_frequency(name: str) -> bool:
    return has_word(name, r"^f$|fre[qk]\w*|hz")


def _with_fields_apart(variables: Variables) -> Variables:
    flat: Variables = {}
    for path, array in variables.items():
        fields = array.dtype.names
        flat |= {(*path, field): array[field] for field in fields} if fields else {path: array}
    return flat


def _texts(array: np.ndarray) -> list[str]:
    return [
        (text.decode(errors="replace") if isinstance(text, bytes) else str(text)).strip() for text in array.flat[:2001]
    ]


def _columns(label: str, array: np.ndarray) -> list[Column]:
    name, unit = split_label(label)
    if array.dtype.kind in "Mm":
        return [dated_column(name, array.ravel()[: max(array.shape)])]
    if array.ndim == 1:
        return [Column(name, array, unit)]
    # A record has more samples than channels.
    channels = array.T if array.shape[0] >= array.shape[1] else array
    check_columns(len(channels))
    quantity = quantity_of(name, unit)
    columns = [Column(f"{name} {i + 1}" if name else "", values, unit) for i, values in enumerate(channels)]
    # An array named for what it measures may still have the time in its first column.
    first = Column("", channels[0])
    if quantity and np.isrealobj(array) and is_clock(first, leads=True) and np.ptp(first.steps) < first.steps.mean():
        columns[0] = first
    return columns


def _described(path: Path, columns: list[Column], texts: dict[Path, list[str]]) -> list[Column]:
    """The columns with the names and units that the array's attributes, or lists beside it, give them."""
    for scope in dict.fromkeys([path[:-1], path]):
        for key, entries in texts.items():
            if key[:-1] != scope or not key:
                continue
            if len(entries) == 1 < len(columns) and "," in entries[0]:
                entries = [entry.strip() for entry in entries[0].split(",")]
            if has_word(key[-1], _UNIT_LISTS) and not has_word(key[-1], "x|time"):
                # One unit beside several arrays is not that of their time.
                is_shared = len(entries) == 1 and "," not in entries[0] and (scope == path or is_unit(entries[0]))
                if len(entries) == len(columns) > 1 or is_shared:
                    units = entries * len(columns)
                    columns = [
                        column
                        if scope != path and is_shared and is_clock(column, False)
                        else replace(column, unit=unit)
                        for column, unit in zip(columns, units, strict=False)
                    ]
            elif has_word(key[-1], _NAME_LISTS) and len(entries) == len(columns) > 1:
                labels = zip(columns, map(split_label, entries), strict=True)
                columns = [replace(column, name=name, unit=unit or column.unit) for column, (name, unit) in labels]
    return columns


def _check_usable(unusable: Variables, by_length: dict[int, list[_Array]], tables: list[Block]) -> None:
    """Refuse a file whose real content is complex or has too many dimensions, whatever small arrays lie beside it."""
    signals = [length for length, arrays in by_length.items() if not all(c.rises for a in arrays for c in a.columns)]
    longest = max([*signals, *(table.rows for table in tables)], default=0)
    for path, array in unusable.items():
        if longest < min(max(array.shape), SHORTEST_RECORD):
            name = quoted(".".join(path)) if path else "its array"
            if array.dtype.kind == "c":
                raise spectrum_error(f"{name} is complex")
            raise FileError(f"{name} has shape {array.shape}; save it with one row a sample and one column a channel")
    if not by_length and not tables:
        raise FileError("the file holds no array of numbers; save the samples as a plain numeric array")


def _stated_rates(numeric: Variables, texts: dict[Path, list[str]]) -> dict[Path, Rate]:
    settings = {p: (float(a), "") for p, a in numeric.items() if p and a.ndim == 0 and a.dtype.kind in "fiu"}
    for path, entries in texts.items():
        if path and len(entries) == 1 and (match := re.fullmatch(r"(\d*\.?\d+(?:[eE][+-]?\d+)?) ?(\S*)", entries[0])):
            settings[path] = float(match[1]), match[2]
    rates = {
        path: rate for path, setting in settings.items() if (rate := stated_rate(_split_setting(path[-1])[0], *setting))
    }
    for path in rates:
        is_axis = len(path) > 1 and has_word(path[-1], "increment|delta")
        if is_axis and any(key[: len(path) - 1] == path[:-1] and folded(t[0]) == "hz" for key, t in texts.items()):
            raise spectrum_error(f"{quoted('.'.join(path[:-1]))} is in Hz")
    return rates


def _split_setting(name: str) -> tuple[str, set[str]]:
    """A name such as fs2 or dt_acc as the setting, and the words of the arrays that it is meant for."""
    first, *rest = words(name) or [""]
    is_unit_only = len(rest) == 1 and is_unit(rest[0])
    return (first, set(rest)) if first in ("fs", "dt") and not is_unit_only else (name, set())


def _shared(first: Path, second: Path) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _nearest_rate(path: Path, rates: dict[Path, Rate]) -> Rate | None:
    """The rate kept nearest to the array; None where the nearest disagree."""
    own = set(words(" ".join(path)))
    meant = {key: rate for key, rate in rates.items() if _split_setting(key[-1])[1] <= own}
    rates = {key: rate for key, rate in meant.items() if _split_setting(key[-1])[1]} or meant
    nearest = max((_shared(path, key) for key in rates), default=0)
    found = [rate for key, rate in rates.items() if _shared(path, key) == nearest]
    return found[0] if found and all(abs(rate.hertz / found[0].hertz - 1) < 1e-6 for rate in found) else None


def _recordings(arrays: list[_Array]) -> dict[str, list[_Array]]:
    """Arrays of one length, by the experiment that they belong to. Its title is empty if there is only one."""
    clocks = [array for array in arrays if array.clock]
    parents = list(dict.fromkeys(array.path[:-1] for array in arrays))
    leaves = Counter(array.path[-1:] for array in arrays)
    are_channels = len(parents) > 1 and all(is_channel_name(parent[-1]) for parent in parents if parent)
    owners: list[Path]
    are_channels = are_channels or (len(clocks) > 1 and all(is_channel_name(".".join(c.path[-1:])) for c in clocks))
    if len(clocks) > 1 and not (are_channels and _agree(clocks)):
        owners = [max(clocks, key=lambda clock: _kinship(array, clock)).path for array in arrays]
    elif max(leaves.values()) > 1 and not are_channels:
        owners = [array.path[:-1] for array in arrays]
    else:
        return {"": arrays}
    groups: dict[Path, list[_Array]] = defaultdict(list)
    for owner, array in zip(owners, arrays, strict=True):
        groups[owner].append(array)
    # A time with no signal of its own serves the others: it is the same time in another unit, or their only one.
    idle = [group for group in groups.values() if all(a.clock and len(a.columns) == 1 for a in group)]
    if len(groups) - len(idle) < 2:
        return {"": arrays}
    shared = [array for group in idle for array in group] if len(clocks) == 1 else []
    used = {owner: shared + group for owner, group in groups.items() if group not in idle}
    titles = [".".join(owner[:-1] if len(clocks) > 1 else owner) for owner in used]
    if len(set(titles)) < len(titles):
        titles = [".".join(owner) for owner in used]
    return {
        title: [_within(title, array) for array in group] for title, group in zip(titles, used.values(), strict=True)
    }


def _agree(clocks: list[_Array]) -> bool:
    return all(np.array_equal(clock.columns[0].values, clocks[0].columns[0].values) for clock in clocks[1:])


def _kinship(array: _Array, clock: _Array) -> tuple[bool, int, int]:
    """A time belongs to the arrays in its own structure, and then to those named like it, as x2 is like t2."""
    own, others = (words("".join(path[-1:])) for path in (array.path, clock.path))
    alike = len(set(own) & set(others)) - len(set(others[1:]) - set(own))
    return array is clock, _shared(array.path, clock.path), alike


def _within(title: str, array: _Array) -> _Array:
    return _Array(array.path, [replace(c, name=c.name.removeprefix(f"{title}.")) for c in array.columns])
