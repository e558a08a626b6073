"""What a worker does, here or on a cluster."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import sdofcore
from sdofcore.batch.rows import Row
from sdofcore.batch.settings import Settings
from sdofcore.batch.windows import window_edges
from sdofcore.readers.contents import MissingRateError
from sdofcore.record import Record


@dataclass(frozen=True)
class Outcome:
    """The rows of one window or file. They are `lasting` unless another try might do better."""

    rows: list[Row]
    lasting: bool = True


def failure(blank: Row, error: Exception) -> Outcome:
    """`blank` says which file and window failed."""
    match error:
        case MissingRateError():
            cause = f"{error} (--rate HZ)"
        case ValueError() | ChildProcessError():
            cause = str(error)
        case OSError():
            cause = f"cannot open it: {error.strerror}"
        case MemoryError():
            cause = "there is not enough memory; use fewer --workers, --every or one --channel"
        case _:
            cause = f"the fit failed with {type(error).__name__}: {error}"
    return Outcome([blank._replace(error=cause)], lasting=isinstance(error, ValueError))


def attempt(blank: Row, job: Callable[..., Outcome | Record], *arguments: Any) -> Outcome | Record:
    try:
        prepare()
        return job(blank, *arguments)
    except Exception as error:
        # Whatever one file does, the others are still wanted.
        return failure(blank, error)


def read_file(blank: Row, source: Path | bytes, settings: Settings) -> Outcome | Record:
    """The file's rows, or its record if that has several windows for the workers to share."""
    record = read_source(source, blank.file, settings)
    start, *inner, end = window_edges(record, settings.every, settings.band)
    if inner:
        return record
    return attempt(Row(blank.file, start, end, frequency_unit=record.frequency_unit), fit_window, record, settings)


def read_source(source: Path | bytes, name: str, settings: Settings) -> Record:
    with source.open("rb") if isinstance(source, Path) else _named(source, name) as file:
        if settings.force is None and sdofcore.is_video(file):
            return sdofcore.read_video(
                file, frame_rate=settings.rate, channel=settings.channel, quantity=settings.quantity
            ).record
        return sdofcore.read_record(
            file, sample_rate=settings.rate, channel=settings.channel, quantity=settings.quantity, force=settings.force
        )


def find_modes(record: Record, settings: Settings) -> "sdofcore.Identification":
    """Of a record from `read_source`, whose last channel is the force if one was named."""
    force = None if settings.force is None else record.channels - 1
    return sdofcore.identify(record, band=settings.band, force=force, kind=settings.kind)


def fit_window(blank: Row, record: Record, settings: Settings) -> Outcome:
    result = find_modes(record, settings)
    blank, rows = blank._replace(kind=result.kind, notes=" ".join(result.notes)), []
    if tone := result.steady:
        bound = float(tone.zeta_bound)
        rows.append(blank._replace(kind="steady", zeta_low=0.0, zeta_high=bound, **_estimate(tone, "frequency")))
    for number, mode in enumerate(result.modes, 1):
        estimates = _estimate(mode, "frequency") | _estimate(mode, "zeta")
        if mode.backbone:
            estimates |= _estimate(mode.backbone, "small_amplitude_frequency")
        rows.append(blank._replace(mode=number, strength=mode.strength, doubts=" ".join(mode.doubts), **estimates))
    return Outcome(rows or [blank])


def _estimate(result: Any, name: str) -> dict[str, Any]:
    low, high = result.interval(name)
    return {name: float(getattr(result, name)), f"{name}_low": float(low), f"{name}_high": float(high)}


def _named(content: bytes, name: str) -> io.BytesIO:
    file = io.BytesIO(content)
    file.name = name
    return file


@cache
def prepare() -> None:
    """Load the numerics, which only a worker needs, and keep them to one thread.

    The workers already fill the cores, and a sum's last digits depend on how many threads share it.
    """
    import_module("scipy.linalg")  # SciPy has its own BLAS, which can be limited only once it is loaded
    import_module("sdofcore.modal.identify")
    threadpool_limits(1)
