"""Universal files: the time histories, or the functions of frequency, among their data sets 58 and 58b.

The fields have fixed places, and are cut out here: pyuff opens files by name only, and fails on D exponents.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from sdofcore.readers.contents import Block, Column, FileError, listed, quoted, spectrum_error
from sdofcore.readers.formats import Source
from sdofcore.readers.labels import seconds_in, split_label
from sdofcore.readers.limits import check_columns, check_samples
from sdofcore.readers.timebase.stated import rate_of_interval

_HEADER = re.compile(rb" {4}-1 *\r?\n {4}58(?:b.*| *\r?)\n(?:.*\n){11}", re.IGNORECASE)
_END = re.compile(rb"\n {4}-1 *(?:\r?\n|\Z)")
# The format's codes for function types, for kinds of data and for directions.
_GENERAL, _TIME_RESPONSE, _TIME, _FREQUENCY = 0, 1, 17, 18
_QUANTITIES = {8: "displacement", 9: "force", 11: "velocity", 12: "acceleration", 13: "force"}
_VALUE_BYTES = {2: 4, 4: 8, 5: 4, 6: 8}
_COMPLEX = (5, 6)
# The functions of frequency that show resonances, the most telling first.
_SPECTRA = {4: "FRF", 5: "transmissibility", 9: "PSD", 10: "PSD", 2: "auto spectrum", 12: "spectrum", _GENERAL: ""}
_DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")


@dataclass(frozen=True)
class _DataSet:
    """`byte_order` is empty where the values are text; they begin at `offset` in the file."""

    offset: int
    byte_order: str
    name: str
    function: int
    node: int
    direction: int
    value_type: int
    count: int
    is_even: bool
    start: float
    step: float
    abscissa: int
    abscissa_unit: str
    quantity: str | None
    unit: str

    @property
    def is_along_time(self) -> bool:
        if self.abscissa_unit:
            return seconds_in(self.abscissa_unit) is not None or self.abscissa == _TIME
        return self.abscissa in (0, 1, _TIME)

    @property
    def place(self) -> str:
        return f"{self.node}{_DIRECTIONS[abs(self.direction)]}" if self.node or self.direction else ""


def read(source: Source) -> list[Block]:
    data = source.file.read()
    sets = [_data_set(match) for match in _HEADER.finditer(data)]
    if not sets:
        raise FileError("the universal file has no whole data set 58; export the time histories as UFF 58")
    if source.spectra:
        return _spectra(data, sets)
    real = [s for s in sets if s.function in (_GENERAL, _TIME_RESPONSE) and s.value_type in (2, 4)]
    if not (histories := [s for s in real if s.is_along_time and s.abscissa_unit.lower() not in ("hz", "rpm")]):
        if real and real[0].abscissa != _FREQUENCY and real[0].abscissa_unit.lower() != "hz":
            axis = quoted(real[0].abscissa_unit) if real[0].abscissa_unit else f"data type {real[0].abscissa}"
            raise FileError(f"the file is no time history, as its abscissa is {axis}; export the samples against time")
        raise spectrum_error(f"its function type is {sets[0].function}, where a real time response is 1")
    check_samples(sum(s.count for s in histories))
    check_columns(len(histories))

    together: dict[tuple[float, float, int, int], list[_DataSet]] = defaultdict(list)
    blocks, repeats = [], Counter[tuple]()
    for s in histories:
        if s.is_even:
            # The same sensor at the same place again begins another run.
            sensor = (s.step, s.start, s.count, s.name, s.place, s.quantity) if s.direction else (s,)
            repeats[sensor] += 1
            together[s.step * (seconds_in(s.abscissa_unit) or 1), s.start, s.count, repeats[sensor]].append(s)
        else:
            times, values = _values(data, s)
            block = _block([s], [values])
            blocks.append(replace(block, columns=[Column("Time", times, s.abscissa_unit or "s"), *block.columns]))
    for (step, _, _, run), members in together.items():
        block = _block(members, [_values(data, s)[1] for s in members])
        title = f"run {run}" if max(repeats.values()) > 1 else ""
        blocks.append(replace(block, rate=rate_of_interval(step), title=title, tabular=False))
    return blocks


def _spectra(data: bytes, sets: list[_DataSet]) -> list[Block]:
    """A block for each kind of function and each axis, with the frequency first."""
    wanted = [s for kind in _SPECTRA for s in sets if s.function == kind and not (kind == _GENERAL and s.is_along_time)]
    check_samples(sum(s.count for s in wanted))
    together: dict[tuple, list[tuple[_DataSet, np.ndarray, np.ndarray]]] = defaultdict(list)
    for s in wanted:
        axis, values = _values(data, s)
        together[s.function, s.start, s.step, s.count, axis.tobytes()].append((s, axis, values))
    blocks = []
    for members in together.values():
        check_columns(len(members))
        first, axis, _ = members[0]
        axis = first.start + first.step * np.arange(first.count) if first.is_even else axis
        block = _block([s for s, _, _ in members], [values for _, _, values in members])
        columns = [Column("Frequency", axis, first.abscissa_unit or "Hz"), *block.columns]
        blocks.append(replace(block, columns=columns, title=_SPECTRA[first.function], tabular=False))
    return blocks


def _data_set(match: re.Match[bytes]) -> _DataSet:
    _, kind, name, *_, place, layout, abscissa, ordinate, _, _ = match[0].decode(errors="replace").split("\n")[:-1]

    def label(text: str) -> str:
        return "" if text.strip().upper() == "NONE" else text.strip()

    def number(text: str) -> float:
        return float(text.strip().upper().replace("D", "E") or 0)

    direction = int(number(place[51:55]))
    return _DataSet(
        offset=match.end(),
        byte_order="" if kind[6:7].lower() != "b" else "<" if number(kind[7:13]) == 1 else ">",
        name=label(name) or label(place[30:41]) or label(ordinate[25:46]),
        function=int(number(place[:5])),
        node=int(number(place[41:51])),
        direction=direction if abs(direction) < len(_DIRECTIONS) else 0,
        value_type=int(number(layout[:10])),
        count=int(number(layout[10:20])),
        is_even=bool(number(layout[20:30])),
        start=number(layout[30:43]),
        step=number(layout[43:56]),
        abscissa=int(number(abscissa[:10])),
        abscissa_unit=label(abscissa[46:67]),
        quantity=_QUANTITIES.get(int(number(ordinate[:10]))),
        unit=label(ordinate[46:67]),
    )


def _values(data: bytes, s: _DataSet) -> tuple[np.ndarray, np.ndarray]:
    """The abscissae, which are empty where the steps are even, and the values."""
    width = 1 + (not s.is_even) + (s.value_type in _COMPLEX)
    if s.byte_order:
        kind = np.dtype(f"{s.byte_order}f{_VALUE_BYTES[s.value_type]}")
        numbers = np.frombuffer(data, kind, min(s.count * width, (len(data) - s.offset) // kind.itemsize), s.offset)
    else:
        end = _END.search(data, s.offset - 1)
        body = data[s.offset : end.start()] if end else b""
        # A minus sign may fill the only space between two numbers.
        body = body.upper().replace(b"D", b"E").replace(b"-", b" -").replace(b"E -", b"E-")
        numbers = np.fromstring(body, sep=" ") if body.strip() else np.empty(0)
    if len(numbers) < s.count * width:
        raise FileError(f"the file is truncated within a data set of {s.count:,} samples; copy or export it again")
    rows = numbers[: s.count * width].reshape(-1, width)
    values = rows[:, -2] + 1j * rows[:, -1] if s.value_type in _COMPLEX else rows[:, -1]
    return np.empty(0) if s.is_even else rows[:, 0], values


def _block(sets: list[_DataSet], samples: list[np.ndarray]) -> Block:
    """Channels along the positive axes, so that their signs give a true mode shape."""
    names, columns = Counter(s.name for s in sets), []
    for s, values in zip(sets, samples, strict=True):
        bare, named_unit = split_label(s.name)
        name = bare if named_unit == s.unit else s.name
        if not name or names[s.name] > 1:
            name = f"{name} {s.place}".strip()
        columns.append(Column(name, -values if s.direction < 0 else values, s.unit, s.quantity))
    turned = [column.name for s, column in zip(sets, columns, strict=True) if s.direction < 0]
    return Block(columns, notes=[f"Reversed, as measured along a negative axis: {listed(turned)}."] if turned else [])
