"""The block and the channels that the user means."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sdofcore.readers.contents import SHORTEST_RECORD, Column, listed, quoted, spectrum_error
from sdofcore.readers.labels import folded, has_word, split_label, words
from sdofcore.readers.roles import Roles, on_same_clock, spare_notes
from sdofcore.readers.spectra import is_peaks
from sdofcore.sensors import ACCELEROMETER, GYROSCOPE, highest_peak, is_on_a_string, sensor_of

Key = str | int
Channels = Key | Sequence[Key] | None

# Phones save these beside the acceleration itself.
_SIDE_SENSORS = r"gravity|uncalibrated|magnet\w*|orientation|compass|location|barometer|pressure|light"
_ONLY_THE_PULL = (
    "The acceleration peaks at twice the gyroscope's frequency, as a string's pull does, so it is left out."
)


def choose(blocks: list[Roles], channel: Channels) -> tuple[Roles, list[Column], list[str]]:
    """The chosen block, its chosen channels, and notes on what was left out."""
    spectra = [roles for roles in blocks if roles.spectrum]
    blocks = _ranked([roles for roles in blocks if roles.signals and not roles.spectrum])
    if spectra and (not blocks or blocks[0].block.rows < min(spectra[0].block.rows, SHORTEST_RECORD)):
        raise spectrum_error(spectra[0].spectrum)
    if not blocks:
        raise ValueError("the file has no signal, only times, counters or text; save the measured values too")
    if channel is None:
        stored = [name for roles in spectra for name in _full_names(roles, True)]
        notes = [f"Left out as a spectrum: {listed(stored)}."] if stored else []
        if swing := _swing(blocks):
            return swing, swing.signals, [*_left_out(_with_first(swing, blocks)), *notes, _ONLY_THE_PULL]
        return blocks[0], blocks[0].signals, _left_out(blocks) + notes

    keys = [channel] if isinstance(channel, str) or not np.iterable(channel) else list(channel)
    if not keys:
        raise ValueError("the list of channels is empty; name at least one, or give none to read them all")
    for exact in (True, False):
        for roles in blocks:
            found = [column for key in keys if (column := _find(roles, key, exact))]
            if len(found) == len(keys):
                return roles, list(dict.fromkeys(found)), []
    names = listed(name for roles in blocks for name in _full_names(roles, len(blocks) > 1))
    for key in keys:
        if not any(_find(roles, key, exact=False) for roles in blocks):
            raise ValueError(f"there is no channel {key!r}; choose from {names}")
    # Parts that might have been separate recordings are joined if the user asks for it and their clocks agree.
    homes = [next((roles, column) for roles in blocks if (column := _find(roles, key, exact=False))) for key in keys]
    if all(on_same_clock(homes[0][0], roles) and (roles.time or roles.block.tabular) for roles, _ in homes):
        named = [replace(column, name=f"{roles.block.title}/{column.name}".lstrip("/")) for roles, column in homes]
        return homes[0][0], named, []
    raise ValueError(f"the channels {listed(keys)} were not sampled together; read them one at a time")


def with_force(blocks: list[Roles], chosen: Roles, columns: list[Column], key: Key) -> list[Column]:
    """The chosen columns but for the force, and then the force."""
    force = _find(chosen, key, exact=True) or _find(chosen, key, exact=False)
    if force is None:
        home, (force,), _ = choose(blocks, key)
        if not on_same_clock(chosen, home):
            raise ValueError(f"the force {key!r} was not sampled with the response; name one that was as the channel")
    if not (responses := [column for column in columns if column.values is not force.values]):
        raise ValueError("no channel is left beside the force; name the response as the channel")
    return [*responses, replace(force, quantity="force")]


def _ranked(blocks: list[Roles]) -> list[Roles]:
    """The best first and the rest in the file's order. Of parts alike in kind and nearly in length, the first wins."""
    if len(blocks) < 2:
        return blocks
    merits = [_merit(roles) for roles in blocks]
    peers = [roles for roles, merit in zip(blocks, merits, strict=True) if merit == max(merits)]
    longest = max(roles.block.rows for roles in peers)
    return _with_first(next(roles for roles in peers if roles.block.rows >= 0.9 * longest), blocks)


def _with_first(best: Roles, blocks: list[Roles]) -> list[Roles]:
    return [best, *(roles for roles in blocks if roles is not best)]


def _swing(blocks: list[Roles]) -> Roles | None:
    """The gyroscope's part, if it is kept apart from the acceleration and shows that the phone hung on a string."""
    turning = [roles for roles in blocks if _axes(roles, GYROSCOPE)]
    if not turning or turning[0] is blocks[0] or not _axes(blocks[0], ACCELEROMETER):
        return None
    gyroscope = _ranked(turning)[0]
    pull, turn = highest_peak(_axes(blocks[0], ACCELEROMETER)), highest_peak(_axes(gyroscope, GYROSCOPE))
    return gyroscope if is_on_a_string(pull, turn) else None


def _axes(roles: Roles, sensor: str) -> list[np.ndarray]:
    signals = roles.signals if roles.block.rows >= SHORTEST_RECORD else []
    return [c.values for c in signals if sensor_of(c.quantity, c.unit, f"{roles.block.title}/{c.name}") == sensor]


def _merit(roles: Roles) -> tuple[bool, ...]:
    """Prefer a real record to a list of settings or a constant, acceleration to other motion, and that to the rest."""
    quantities = {column.quantity for column in roles.signals}
    is_long, is_main = roles.block.rows >= SHORTEST_RECORD, not has_word(roles.block.title, _SIDE_SENSORS)
    is_timed = bool(roles.time or roles.block.rate)
    # The magnitude of an FFT that was padded with zeros is longer than its signal.
    is_main = is_main and not all(map(is_peaks, roles.signals))
    moves = any(column.survey.low < column.survey.high for column in roles.signals)
    return is_long, is_main, moves, "acceleration" in quantities, bool(quantities - {None, "force"}), is_timed


def _full_names(roles: Roles, titled: bool) -> list[str]:
    prefix = f"{roles.block.title}/" if titled and roles.block.title else ""
    return [prefix + column.name for column in roles.signals]


def _left_out(blocks: list[Roles]) -> list[str]:
    notes = spare_notes(blocks[0])
    others = [roles for roles in blocks[1:] if roles.block.rows >= min(SHORTEST_RECORD, blocks[0].block.rows)]
    if names := [name for roles in others for name in _full_names(roles, True)]:
        read = f"Read {quoted(blocks[0].block.title)}. " if blocks[0].block.title else ""
        notes.append(f"{read}The file also holds {listed(names)}; name one as the channel to read it instead.")
    return notes


def _find(roles: Roles, key: Key, exact: bool) -> Column | None:
    signals = roles.signals
    if not isinstance(key, str):
        return signals[key] if isinstance(key, int | np.integer) and -len(signals) <= key < len(signals) else None
    if roles.block.title and folded(key).startswith(folded(roles.block.title) + "/"):
        key = key[len(roles.block.title) + 1 :]
    named = signals + [column for column, reason in roles.spare if reason != "empty"]
    for matches in _ways_to_match(key)[: 1 if exact else None]:
        # A column that was left out is found by its whole name only.
        pool = [column for column in named if column in signals or words(column.name) == words(split_label(key)[0])]
        found = [column for column in pool if matches(column)]
        if len(found) > 1:
            raise ValueError(f"the channel {key!r} could be {listed(c.name for c in found)}; give its whole name")
        if found:
            return found[0]
    return signals[int(key) - 1] if not exact and key.isdecimal() and 0 < int(key) <= len(signals) else None


def _ways_to_match(key: str) -> list[Callable[[Column], bool]]:
    """Tests of a column against a typed name, the strictest first."""
    parts = words(split_label(key)[0])
    ways: list[Callable[[Column], bool]] = [lambda column: column.name == key]
    if parts and not key.isdecimal():
        ways += [
            lambda column: words(f"{column.name} {column.unit}") == words(key),
            lambda column: "".join(words(column.name)) == "".join(parts),
            lambda column: set(parts) <= set(words(column.name)),
            lambda column: parts in (["x"], ["y"], ["z"]) and folded(column.name).endswith(parts[0]),
        ]
    return ways
