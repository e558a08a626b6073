"""The modes of a hammer or shaker test, from the response per unit of the measured force."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from sdofcore._numerics import fourier
from sdofcore._numerics.arrays import Complexes, Floats, Mask, runs
from sdofcore._numerics.fourier import hann
from sdofcore._numerics.progress import Progress, stage
from sdofcore.modal import thresholds
from sdofcore.modal.candidates import ringing_peaks
from sdofcore.modal.findings import Findings
from sdofcore.modal.preprocess import Cleaned
from sdofcore.modal.results import FrequencyResponse
from sdofcore.modal.ring_peaks import describe, summed_power
from sdofcore.modal.ringing import Stretch
from sdofcore.modal.search import Span, search
from sdofcore.record import Record

_BLOCK, _MOST_POINTS, _SHAKER_SEGMENTS, _MOST_RIVALS, _FEWEST_LINES = 24, 2**15, 3, 16, 10


def is_pulse(values: Floats) -> bool:
    """Whether a channel is a few brief pushes, all one way, as a hammer's force is."""
    sample = values[:: values.size // 10_000 + 1]
    middle = np.nanmedian(sample)
    # Most channels are loud most of the time, which a sample shows at once.
    reach = max(np.fmax.reduce(values) - middle, middle - np.fmin.reduce(values))
    if np.mean(np.abs(sample - middle) > thresholds.PULSE_HEIGHT * reach) > 3 * thresholds.PULSE_SHARE:
        return False
    centred = np.nan_to_num(values - middle)
    centred /= np.abs(centred).max() or 1.0
    loud = np.abs(centred) > thresholds.PULSE_HEIGHT
    if not 0 < np.count_nonzero(loud) < thresholds.PULSE_SHARE * values.size:
        return False
    # An amplifier's undershoot adds a long, low tail, which the differences leave out.
    edges = loud[1:] | loud[:-1]
    brief = any(
        each[mask] @ each[mask] > thresholds.PULSE_ENERGY * (each @ each)
        for each, mask in ((centred, loud), (np.diff(centred), edges))
    )
    return bool(brief and abs(centred[loud].sum()) > thresholds.ONE_WAY * np.abs(centred[loud]).sum())


def unnamed_force(columns: Floats) -> int | None:
    """The only row of a hammer's pulses, or else one whose spectrum is level where it drives another's peaks."""
    if pulses := [i for i, column in enumerate(columns) if is_pulse(column)]:
        return pulses[0] if len(pulses) == 1 else None
    if len(columns) > _MOST_RIVALS or columns.shape[1] < 16 * _BLOCK:
        return None
    rows = np.nan_to_num(columns - np.nanmean(columns, axis=1, keepdims=True))
    rows /= np.abs(rows).max(axis=1, keepdims=True)
    transform = fft.rfft(rows[:, : fft.prev_fast_len(rows.shape[1], real=True)].astype(np.float32))
    power = np.add.reduceat(np.abs(transform) ** 2, np.arange(0, transform.shape[1], _BLOCK), axis=1).astype(float)
    breadths = power.sum(axis=1) ** 2 / np.sum(power**2, axis=1)
    response = int(breadths.argmin())
    first, last = np.searchsorted(np.cumsum(power[response]), power[response].sum() * np.array([0.05, 0.95]))
    around = power[:, first // 2 : last + last // 4 + 2]
    coherences = {}
    for i in np.flatnonzero(breadths > 2 * breadths[response]).tolist():
        # A shaker acts all the time, as a controller's kicks do not.
        sustained = np.mean(rows[i] ** 4) < thresholds.KURTOSIS * np.mean(rows[i] ** 2) ** 2
        if sustained and around[i].max() < thresholds.FLAT * np.median(around[i]):
            pair = transform[[response, i]].astype(complex)
            coherences[i] = _coherence(pair, _excited(pair[1]))
    best = max(coherences, key=coherences.__getitem__, default=None)
    return best if best is not None and coherences[best] > thresholds.COHERENT else None


def is_narrow(force: Floats) -> bool:
    """Whether a force is nearly all at one frequency, as a spring's own pull or a steady drive is."""
    power = fourier.power(np.nan_to_num(force - np.nanmean(force)) * hann(force.size))
    top = int(power.argmax())
    reach = 2 + top // 16
    return bool(top > 2 and power[top - reach : top + reach + 1].sum() > thresholds.ONE_FREQUENCY * power.sum())


def fit_forced(
    record: Record, cleaned: Cleaned, force: Record, limits: Span, insist: bool, progress: Progress
) -> Findings | None:
    """None unless the force drives the response, or the caller `insist`s."""
    given = force.values.ravel()
    pushes = np.nan_to_num(given - np.nanmedian(given[:: given.size // 10_000 + 1])) * cleaned.seen
    scale = float(np.abs(pushes).max()) or 1.0
    # A gap breaks the link between force and response, so the longest unbroken run is used.
    start, stop = max(runs(cleaned.seen), key=lambda run: run[1] - run[0])
    stretch = Stretch(cleaned.values[:, start:stop], limits, pushes[start:stop] / scale)
    transform, rate = stretch.transform(length := stretch.lengths[0]), record.sample_rate
    hits = _hits(used := pushes[start : start + length])
    if hits.size:
        # What lies between a hammer's pulses is noise and its amplifier's undershoot, which drive nothing.
        pulses = ndimage.binary_dilation(np.abs(used) > thresholds.PULSE_HEIGHT * scale, iterations=_BLOCK)
        excited = _excited(fft.rfft(used * pulses))
    else:
        excited = _excited(transform[-1])
    if not insist and not (
        _rings_after(stretch.values, hits) if hits.size else _coherence(transform, excited) > thresholds.DRIVEN
    ):
        return None
    spacing = int(np.diff(hits).min(initial=length))
    # The response to one impulse rings down, so its lines are found as a decay's are.
    power = np.abs(transform[-1]) ** 2
    floor = thresholds.EXCITED / 10 * power[1:].max() + 0.03 * ndimage.uniform_filter1d(power, _BLOCK)
    ratio = transform[:-1] * transform[-1].conj() / (power + floor + 1e-300)
    if not hits.size and (lines := _lines(used)).size:
        # Between a periodic force's lines lie only noise and the structure's distortion.
        stretch.keep_to(lines)
        places = np.arange(power.size)
        excited = (lines[0] <= places) & (places <= lines[-1])
        ratio = np.array([np.interp(places, lines, row[lines]) for row in ratio])
    impulse = fft.irfft(ratio, length)
    lengths = [min(spacing, length), *(each for each in stretch.lengths if each < 0.7 * spacing)]

    def driven(omega: float) -> bool:
        return bool(excited[min(round(omega * length / math.tau), excited.size - 1)])

    seeds = [pole for pole in ringing_peaks(impulse, lengths, limits) if driven(pole.centre)]
    fits = search(stretch, seeds, stage(progress, 0.1, 0.7))
    span = (record.start + start / rate, record.start + (start + length) / rate)
    found, tones = describe(record, fits, [stretch], [span], cleaned.scales, stage(progress, 0.7, 1.0))
    peaks = [peak for peak, (fit, index) in found.items() if driven(fit.poles[index].centre)]
    frequency, response, coherence = _frequency_response(np.vstack([stretch.values, pushes[start:stop] / scale]), hits)
    kept = excited[np.minimum(np.round(frequency * length).astype(int), excited.size - 1)]
    kept &= (frequency * math.tau > limits[0]) & (frequency * math.tau <= limits[1])
    name = force.names[0]
    frf = FrequencyResponse(
        frequency[kept] * rate, response[kept] * (cleaned.scales / scale), coherence[kept], name, hits.size
    )
    reach = np.flatnonzero(excited)[[0, -1]] * rate / length
    how = f"{hits.size} hit{'s' * (hits.size > 1)} of the force" if hits.size else "the force"
    note = f"Fitted to {how} {name!r}, which has energy from {reach[0]:.4g} to {reach[1]:.4g} {record.frequency_unit}."
    power, step = summed_power(stretch, cleaned.scales, rate)
    # Hits comb the spectrum, with teeth one over their spacing apart.
    power = np.abs(ndimage.uniform_filter1d(power, max(round(length / spacing), 1)))
    return Findings("forced", peaks, tones, [note], power, step, frf=frf)


def _hits(force: Floats) -> np.ndarray:
    """Where each of a hammer's hits begins; none for any other force. A bounce belongs to its hit."""
    if not is_pulse(force):
        return np.empty(0, int)
    starts = runs(np.abs(force) > thresholds.PULSE_HEIGHT * np.abs(force).max())[:, 0]
    gaps = np.diff(starts, append=force.size)
    return starts[np.append(True, gaps[:-1] > thresholds.BOUNCE * gaps.max())]


def _lines(force: Floats) -> np.ndarray:
    """The bins of a periodic force's lines; none for any other force."""
    power = fourier.power(force * hann(force.size))
    tops = np.flatnonzero(
        (power == ndimage.maximum_filter1d(power, 3)) & (power > thresholds.EXCITED * power[1:].max())
    )
    tops = tops[tops > 0]
    if tops.size < _FEWEST_LINES:
        return tops[:0]
    midway = power[(tops[:-1] + tops[1:]) // 2] / np.minimum(power[tops[:-1]], power[tops[1:]])
    return tops if np.quantile(midway, 0.75) < thresholds.BETWEEN_LINES else tops[:0]


def _excited(force: Complexes) -> Mask:
    """The bins where the force has energy, judged over twelfths of an octave."""
    edges = np.unique(np.append(np.geomspace(_BLOCK / 4, force.size, 12 * force.size.bit_length()).astype(int), 1))
    level = np.add.reduceat(np.abs(force) ** 2, edges[:-1]) / np.diff(edges)
    # The median keeps one line in the force from setting the scale.
    enough = level > thresholds.EXCITED * ndimage.median_filter(level, 5, mode="nearest").max()
    return np.append(False, np.repeat(enough, np.diff(edges)))[np.minimum(np.arange(force.size), edges[-1] - 1)]


def _rings_after(responses: Floats, hits: np.ndarray) -> bool:
    """Whether the motion is far larger just after the hits than just before them."""
    reach = max(int(np.diff(hits, append=responses.shape[1]).max()) // 16, 2)
    if hits[-1] < _BLOCK:
        # There is no time before it, so its end must serve.
        return bool(responses[:, : 2 * reach].var() > 2 * responses[:, -2 * reach :].var())
    sides = [(responses[:, max(at - reach, 0) : at], responses[:, at : at + reach]) for at in hits[hits >= _BLOCK]]
    return any(after.var(axis=1).sum() > thresholds.SUDDEN_RISE * before.var(axis=1).sum() for before, after in sides)


def _coherence(transform: Complexes, excited: Mask) -> float:
    """The share of the response that is coherent with the force, which is the last row.

    The force is predicted from the response, since near a pole that takes only a line in frequency, however sharp
    the peak.
    """
    count = transform.shape[1] // _BLOCK * _BLOCK
    if not count:
        return 0.0
    # A drift is neither driven nor a vibration.
    blocks = np.where(np.arange(count) > 2, transform[:, :count], 0).reshape(len(transform), -1, _BLOCK)
    energies = np.sum(np.abs(blocks[:-1]) ** 2, axis=2)
    loud = np.argsort(-energies.sum(axis=0))[:2000]
    response, force = blocks[energies[:, loud].argmax(axis=0), loud], blocks[-1, loud]
    basis = np.linalg.qr(response[:, :, None] * np.vander(np.linspace(-1, 1, _BLOCK), 3))[0]
    coherence = np.sum(np.abs(force.conj()[:, None] @ basis)[:, 0] ** 2, axis=1) / (
        np.sum(np.abs(force) ** 2, axis=1) + 1e-300
    )
    weights = energies[:, loud].sum(axis=0)
    return float(
        np.average(coherence * excited[:count].reshape(-1, _BLOCK)[loud].any(axis=1), weights=weights + 1e-300)
    )


def _frequency_response(rows: Floats, hits: np.ndarray) -> tuple[Floats, Complexes, Floats]:
    """In cycles a sample: the H₁ estimate, over the hits or over Welch's segments, and its coherence.

    The last of the rows is the force.
    """
    samples = rows.shape[1]
    if hits.size:
        length = int(np.diff(hits, append=max(samples, hits[-1] + np.diff(hits).min(initial=0))).min())
        starts = np.maximum(hits - max(length // 200, 4), 0)
        length = min(length, 2 * _MOST_POINTS)
        segments = np.stack(
            [np.pad(rows[:, at : at + length], ((0, 0), (0, max(at + length - samples, 0)))) for at in starts], axis=1
        )
    else:
        length = min(samples // _SHAKER_SEGMENTS, 2 * _MOST_POINTS)
        padded = np.pad(rows, ((0, 0), (length // 2, length // 2)))
        segments = sliding_window_view(padded, length, axis=1)[:, :: max(length // 2, 1)] * np.sqrt(hann(length))
    spectra = fft.rfft(segments)
    cross, powers = (spectra[:-1] * spectra[-1].conj()).sum(axis=1), (np.abs(spectra) ** 2).sum(axis=1) + 1e-300
    coherence = np.abs(cross) ** 2 / (powers[:-1] * powers[-1] + 1e-300)
    if hits.size == 1:
        # One hit is always coherent with itself, so the noise is read from the quiet end instead.
        tail = segments[:-1, 0, -max(length // 8, 2) :]
        noise = np.abs(fft.rfft(tail * hann(tail.shape[1]), length)) ** 2 * (length / (0.375 * tail.shape[1]))
        coherence = powers[:-1] / (powers[:-1] + ndimage.uniform_filter1d(noise, _BLOCK))
    return fft.rfftfreq(length), (cross / powers[-1]).T, np.clip(coherence.T, 0, 1)
