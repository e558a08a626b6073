"""Covariance-driven stochastic subspace identification, with its stabilisation diagram read automatically."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import whole
from sdofcore.classical.common import ClassicalFit, band_in_cycles, centred, lagged_products, memory
from sdofcore.classical.half_power import strongest_peak
from sdofcore.errors import RefusalError
from sdofcore.record import Record

_HIGHEST_ORDER = 20
_MOST_ROWS = 120
_MOST_SAMPLES_A_CYCLE = 60


def ssi(
    record: Record, *, band: Sequence[float] | None = None, block_rows: int | None = None, order: int | None = None
) -> ClassicalFit:
    """Covariance-driven stochastic subspace identification: the modes that hold still as the model's order rises.

    Args:
        record: Ambient vibration, of which all channels are used.
        band: A range (low, high) of frequency to search; by default all.
        block_rows: The Hankel matrix's block rows. By default they span half of the strongest peak's decay time.
        order: One model order to take all the modes of, with no test of their stability.
    """
    block_rows = None if block_rows is None else whole("block_rows", block_rows)
    order = None if order is None else whole("order", order)
    values, seen = map(np.array, zip(*(centred(record.channel(i)) for i in range(record.channels)), strict=True))
    limits = band_in_cycles(record, band)
    loudest = values[values.var(axis=1).argmax()]
    try:
        peak, peak_zeta, _ = strongest_peak(loudest, limits)
    except ValueError:
        if band is not None:
            raise
        # Heavy damping leaves no peak, but the record's memory is then about a quarter of a cycle.
        peak, peak_zeta = 1 / (4 * memory(loudest) + 2), 1.0
    # Far oversampled, the rows would span too little of a cycle.
    factor = 1 if block_rows else math.ceil(1 / (peak * _MOST_SAMPLES_A_CYCLE))
    if factor > 1:
        values, seen = (scipy.signal.resample_poly(each, 1, factor, axis=1) for each in (values, seen))
    rows = block_rows or _rows_for(peak * factor, peak_zeta, *values.shape)
    highest = (rows - 1) * len(values)
    if not 3 <= rows <= min(values.shape[1] // 4, 5000 // len(values)) or (order or 2) > highest:
        raise ValueError(
            f"block_rows={rows} and order={order} do not suit {values.shape[1]} samples; keep the rows from 3 to a "
            "quarter of the samples, and the order below the rows times the channels"
        )

    observability = _observability(values, seen, rows)
    orders = [order] if order else range(2, min(_HIGHEST_ORDER, highest) + 1, 2)
    poles = [_poles(observability[:, :each], len(values)) / [factor, 1] for each in orders]
    modes = [mode for mode in _stable(poles) if limits[0] <= mode[0] <= limits[1]]
    if len(modes) > 1 and not order:
        # Scatter in the covariances holds still from order to order too, but not from one half-record to the other.
        for half in np.array_split(np.arange(values.shape[1]), 2):
            own = _observability(values[:, half], seen[:, half], rows)
            again = _poles(own[:, : orders[-1]], len(values)) / [factor, 1]
            modes = [mode for mode in modes if _recurs(mode, again) or abs(mode[0] - peak) < peak * peak_zeta]
    if not modes:
        advice = "" if band is None else "widen the band"
        raise RefusalError("no pole in the band holds still as the model order rises", advice, ["identify"])
    listed = tuple(sorted((float(cycles * record.sample_rate), float(zeta)) for cycles, zeta in modes))
    strongest = min(listed, key=lambda mode: abs(mode[0] - peak * record.sample_rate))
    return ClassicalFit("Stochastic subspace identification", *strongest, listed, record.frequency_unit)


def _rows_for(peak: float, zeta: float, channels: int, samples: int) -> int:
    # Spare rows make room for other modes, but under heavy damping they hold nothing but scatter.
    spare = (1 / peak, 12 / channels) if zeta < 0.25 else ()
    wanted = max(0.5 / (zeta * math.tau * peak), 3, *spare)
    return int(min(wanted, _MOST_ROWS, max(600 // channels, 4), samples // 8))


def _observability(values: Floats, seen: Floats, rows: int) -> Floats:
    """From the SVD of the block Hankel matrix of covariances at lags 1 to 2·rows − 1."""
    covariances = np.array(
        [
            lagged_products(earlier, values, 2 * rows) / np.maximum(lagged_products(present, seen, 2 * rows), 1)
            for earlier, present in zip(values, seen, strict=True)
        ]
    )
    hankel = covariances[:, :, 1 + np.add.outer(np.arange(rows), np.arange(rows))].transpose(2, 1, 3, 0)
    left, singular, _ = np.linalg.svd(hankel.reshape(rows * len(values), -1))
    return left * np.sqrt(singular)


def _poles(observability: Floats, channels: int) -> Floats:
    """Each stable, oscillating pole's frequency in cycles a sample, and its damping."""
    roots = np.linalg.eigvals(np.linalg.lstsq(observability[:-channels], observability[channels:])[0])
    poles = np.log(roots[(roots.imag > 0) & (np.abs(roots) < 1)].astype(complex))
    return np.column_stack([np.abs(poles) / math.tau, -poles.real / np.abs(poles)])


def _recurs(mode: Floats, poles: Floats) -> bool:
    near = np.abs(poles[:, 0] / mode[0] - 1) < max(mode[1], 0.005) / 2
    return bool((near & (np.abs(np.log(poles[:, 1] / mode[1])) < 0.7)).any())


def _stable(diagram: list[Floats]) -> list[Floats]:
    """Poles that recur at most higher orders. Each is reported from its lowest ones, which noise disturbs least."""
    if len(diagram) == 1:
        return list(diagram[0])
    modes: list[Floats] = []
    for i, poles in enumerate(diagram[: max(len(diagram) - 2, 1)]):
        for frequency, zeta in poles:
            tolerance = max(zeta, 0.005) * frequency
            if any(abs(frequency - mode[0]) < 2 * mode[0] * mode[1] + 0.005 * frequency for mode in modes):
                continue
            matches = [
                later[(np.abs(later[:, 0] - frequency) < tolerance / 2) & (np.abs(later[:, 1] / zeta - 1) < 0.3)][:1]
                for later in diagram[i:]
            ]
            if len(recurring := np.concatenate(matches)) >= max(2, 0.3 * len(diagram)) + (i > 0) * 0.3 * len(diagram):
                modes.append(np.median(recurring[:3], axis=0))
    if not modes and len(diagram[0]):
        # Extra orders can split a lone mode among them; the lowest order still holds it.
        return list(diagram[0])
    return modes
