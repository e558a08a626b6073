"""One estimate from each segment, with the label that the paper's Figure 4 gives its frequency content."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.fourier import hann, power, power_from_lags, row_chunks
from sdofcore._numerics.segments import MIN_SEGMENT_SAMPLES, Segments, segment_length
from sdofcore._numerics.simd import LANES
from sdofcore._numerics.threads import parallel_map, slices, together
from sdofcore.formatting import Printed, Table, to_figures
from sdofcore.gp.band.likelihood import prepare_band
from sdofcore.gp.band.segments import fit_band_segments
from sdofcore.gp.coordinates import at_boundary, from_points, search_bounds, to_points
from sdofcore.gp.likelihood import prepare, profiled_nlml
from sdofcore.gp.optimum import CLEAR_GAIN, noise_level, optimal_point, optimum, peak_starts
from sdofcore.gp.row_fits import CONVERGED, NLML, RESULT_FIELDS, fit_rows
from sdofcore.oscillator import Oscillator
from sdofcore.record import Record
from sdofcore.spectra import noisy_covariance

_SAMPLES_IN_A_PART = 1 << 15
_RESONANT_BELOW, _HIGH_ABOVE = 0.8, 1.2


@dataclass(frozen=True, eq=False, repr=False)
class SegmentFits(Printed):
    """Arrays with one entry for each whole segment.

    `converged` is false for a fit that failed or is `at_boundary`; a segment that is constant, or has too few
    samples, has NaN estimates. `high_frequency_share` is the share of a segment's Hann-windowed energy above the
    frequency `cutoff`. Its `content` is "resonant" under 0.8 times the pooled fit's `expected_share`, "high"
    over 1.2 times, and otherwise "mixed". With a `band`, the shares are of the energy within it.
    """

    start: Floats
    omega_n: Floats
    zeta: Floats
    sigma_f: Floats
    noise: Floats
    nlml: Floats
    converged: NDArray[np.bool_]
    at_boundary: NDArray[np.bool_]
    high_frequency_share: Floats
    expected_share: Floats
    content: NDArray[np.str_]
    duration: float
    cutoff: float
    time_unit: str
    band: tuple[float, float] | None = None

    @property
    def frequency(self) -> Floats:
        return self.omega_n / math.tau

    def __len__(self) -> int:
        return len(self.start)

    def table(self) -> Table:
        rows = [("content", "segments", f"median omega_n (rad/{self.time_unit})", "median zeta")]
        groups = {name: self.content == name for name in ("resonant", "mixed", "high")} | {"all": True}
        for name, members in groups.items():
            if (chosen := members & self.converged).any():
                omega_n, zeta = np.median(self.omega_n[chosen]), np.median(self.zeta[chosen])
                rows.append((name, str(chosen.sum()), to_figures(omega_n, 5), to_figures(zeta, 3)))
        failed = int((~self.converged).sum())
        notes = [f"Left out: {failed} that failed or ended at a boundary."] if failed else []
        return Table(f"Fits to {len(self)} segments of {self.duration:g} {self.time_unit}", rows, notes=notes)


def fit_segments(record: Record, *, segment_duration: float, band: Sequence[float] | None = None) -> SegmentFits:
    """Fit each whole segment on its own, about the record's one mean, and label its frequency content.

    The mean of these estimates is biased on short segments; `fit_kernel` pools them without that bias.

    The labels compare the energy above a cut-off of 1.5 times the natural frequency. Near Nyquist it falls to halfway
    between the two, and it never passes 0.9 of Nyquist. On a band it lies 3.16 half-widths, and at least 1.5 bins,
    above the peak, but at most halfway to the band's top.

    Args:
        record: One channel of ambient vibration, as for `fit_kernel`.
        segment_duration: The length of each segment.
        band: A range (low, high) of frequency to fit alone. A segment must resolve ten frequencies in it.
    """
    length, rate = segment_length(record, segment_duration), record.sample_rate
    if band is None:
        columns, cutoff = _fit_whole_spectrum(record, segment_duration)
    else:
        columns, cutoff = fit_band_segments(prepare_band(record, band), record, length)
    return SegmentFits(
        start=record.start + np.arange(record.samples // length) * length / rate,
        content=labels(columns["high_frequency_share"], columns["expected_share"]),
        duration=length / rate,
        cutoff=cutoff * rate,
        time_unit=record.time_unit,
        band=None if band is None else (float(band[0]), min(float(band[1]), rate / 2)),
        **columns,
    )


def _fit_whole_spectrum(record: Record, segment_duration: float) -> tuple[dict[str, np.ndarray], float]:
    """The columns of `SegmentFits` that depend on the fits, and the labels' cut-off in cycles a sample."""
    likelihood = prepare(record, segment_duration)
    segments, velocity = likelihood.segments, likelihood.velocity
    rows, length = segments.rows, segments.length
    pooled = optimal_point(likelihood)
    cutoff = cutoff_for(pooled[0] / math.tau)
    covariance = noisy_covariance(Oscillator(*pooled[:2]), np.arange(length), pooled[2], record.quantity)
    # With less than a unit of log likelihood a segment over white noise, the pooled fit is a poor guide to each.
    is_faint = likelihood.white_nlml - optimum(likelihood).value < len(rows)
    (results, samples), (share, expected) = together(
        lambda: _fit_usable(rows, pooled, velocity, is_faint), lambda: high_shares(segments, cutoff, covariance)
    )
    x, (energy, converged, nlml) = results[:, :3], results[:, 3:].T
    theta, zeta, ratio = to_points(np.ascontiguousarray(x), velocity).T
    boundary = at_boundary(x, search_bounds(length, length))
    columns = {
        "omega_n": theta * record.sample_rate,
        "zeta": zeta,
        "sigma_f": np.sqrt(energy / np.maximum(samples, 1)) * segments.scale,
        "noise": ratio / (1 + ratio),
        "nlml": nlml + samples * math.log(segments.scale),
        "converged": (converged == 1) & ~boundary,
        "at_boundary": boundary,
        "high_frequency_share": share,
        "expected_share": expected,
    }
    return columns, cutoff


def _fit_usable(rows: Floats, pooled: Floats, velocity: bool, is_faint: bool) -> tuple[Floats, Floats]:
    """Each row's result from `fit_rows`, or NaN if it cannot be fitted, and its number of samples."""
    samples, energy, varies = _survey(rows)
    usable = np.flatnonzero((samples >= MIN_SEGMENT_SAMPLES) & varies)
    results = np.full((len(rows), RESULT_FIELDS), np.nan)
    if usable.size:
        white = profiled_nlml(energy[usable], 0.0, samples[usable])
        results[usable] = _best_fits(rows, usable, white, pooled, velocity, is_faint)
    return results, samples


def _survey(rows: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each row's number of measured samples, their sum of squares, and whether they differ."""
    samples, energy = np.full(len(rows), float(rows.shape[1])), np.einsum("it,it->i", rows, rows)
    if (gapped := np.isnan(energy)).any():
        samples[gapped] -= np.isnan(rows[gapped]).sum(axis=1)
        energy[gapped] = np.nansum(rows[gapped] ** 2, axis=1)
    # Nearly every row shows that it varies in its first two samples.
    varies = np.abs(rows[:, 0] - rows[:, min(1, rows.shape[1] - 1)]) > 0
    varies[~varies] = np.fmax.reduce(rows[~varies], axis=1) > np.fmin.reduce(rows[~varies], axis=1)
    return samples, energy, varies


def _best_fits(
    rows: Floats, usable: NDArray[np.int64], white: Floats, pooled: Floats, velocity: bool, is_faint: bool
) -> Floats:
    """Start each row from the pooled fit, and again from its own periodogram where that could hide a better one."""
    length = rows.shape[1]
    bounds = search_bounds(length, length)

    def improve(chosen: NDArray[np.int64], best: Floats, starts_of: Callable[[NDArray[np.int64]], Floats]) -> Floats:
        parts = slices(len(chosen), max(_SAMPLES_IN_A_PART // length, 4 * LANES))
        parallel_map(
            lambda part: fit_rows(rows, chosen[part], starts_of(chosen[part]), velocity, bounds, best[part]), parts
        )
        return best

    def own_starts(chosen: NDArray[np.int64]) -> Floats:
        starts = np.concatenate([_own_starts(chunk) for chunk in row_chunks(rows[chosen])], axis=1)
        return from_points(starts.reshape(-1, 3), velocity, bounds)

    start, unfitted = from_points(pooled[None], velocity, bounds), np.full((len(usable), RESULT_FIELDS), np.nan)
    unfitted[:, NLML] = np.inf
    if is_faint:
        # A segment's strongest line then usually wins. With that first, the slow descent from `start` can stop early.
        return improve(
            usable,
            unfitted,
            lambda chosen: np.insert(own_starts(chosen), len(chosen), start.repeat(len(chosen), axis=0), axis=0),
        )
    best = improve(usable, unfitted, lambda chosen: start.repeat(len(chosen), axis=0))
    moved = np.abs(best[:, 0] - math.log(pooled[0])) > 2 * pooled[1] + 4 / (pooled[0] * length)
    doubtful = ~((white - best[:, NLML] > CLEAR_GAIN) & (best[:, CONVERGED] == 1) & ~moved)
    best[doubtful] = improve(usable[doubtful], best[doubtful], own_starts)
    return best


def _own_starts(rows: Floats) -> Floats:
    """For each row: lines on its strongest peaks, a resonance on its strongest band, and two broad responses."""
    size = 4 * rows.shape[1]
    # Single precision is quicker, and ample for a start.
    spectrum = power(np.where(np.isnan(rows), 0, rows).astype(np.float32), size).astype(float)
    lines = peak_starts(spectrum, size, 1, 1)
    narrow = peak_starts(spectrum, size, 4, 2)
    wide = peak_starts(spectrum, size, size // 16, 1)
    wide[..., 2] = noise_level(spectrum)
    broad = np.broadcast_to(np.array([[[1.0, 0.7, 0.0]], [[2.8, 0.5, 0.0]]]), (2, len(rows), 3))
    return np.concatenate([lines, narrow, wide, broad])


def cutoff_for(frequency: float) -> float:
    """1.5 times the natural frequency, lowered near Nyquist to leave a band above it; in cycles a sample."""
    return min(1.5 * frequency, (frequency + 0.5) / 2, 0.45)


def high_shares(segments: Segments, cutoff: float, covariance: Floats) -> tuple[Floats, Floats]:
    """Each segment's share of its Hann-windowed energy above `cutoff`, and the share that `covariance` expects."""
    rows, length = segments.rows, segments.length
    frequency, window = fft.rfftfreq(length), hann(length)
    # Every bin but the two ends stands for a negative frequency too.
    counts = np.where((frequency > 0) & (frequency < 0.5), 2.0, 1.0)
    first_high = int(np.searchsorted(frequency, cutoff, side="right"))

    def share(spectra: Floats) -> Floats:
        high = np.einsum("ik,k->i", spectra[:, first_high:], counts[first_high:])
        total = high + np.einsum("ik,k->i", spectra[:, :first_high], counts[:first_high])
        return np.divide(high, total, out=np.full(len(total), np.nan), where=total > 0)

    def expected(tapers: Floats) -> Floats:
        return share(power_from_lags(covariance * fft.irfft(power(tapers, 2 * length))[:, :length]))

    if segments.has_gaps:
        # A gap's edges add high frequencies, so each segment has an expectation of its own.
        expected_share = np.concatenate(
            parallel_map(lambda chunk: expected(~np.isnan(chunk) * window), row_chunks(rows))
        )
    else:
        expected_share = expected(window[None]).repeat(len(rows))
    return share(segments.spectra), expected_share


def labels(share: Floats, expected: Floats) -> NDArray[np.str_]:
    return np.select(
        [share < _RESONANT_BELOW * expected, share > _HIGH_ABOVE * expected], ["resonant", "high"], "mixed"
    )
