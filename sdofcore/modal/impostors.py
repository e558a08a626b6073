"""Peaks that fit as modes and are not: tones that wander, leakage, and band-passed noise."""

import numpy as np

from sdofcore.modal.bands import Band, Pole
from sdofcore.modal.cleaning import DITHER
from sdofcore.modal.tones import Line
from sdofcore.modal.whittle import BandFit

# Few structures are damped less than this, and a mains line looks it.
_THIN_ZETA = 0.001


def is_tone(fit: BandFit) -> bool:
    """Whether the pole is too narrow for the record to resolve, or too steady for a random force."""
    band, pole = fit.band, fit.poles[0]
    if pole.ring_downs < (20 if pole.zeta < _THIN_ZETA else 1.5):
        return True
    # A tone that wanders in frequency keeps its amplitude, while a mode's comes and goes.
    least = 0.08 + 0.25 * pole.ring_downs / (pole.ring_downs + 30)
    return any(_unsteadiness(band, pole.centre, reach * max(pole.width, 2)) < least for reach in (4, 9))


def belongs_to_tones(band: Band, pole: Pole, lines: list[Line], hums: list[float]) -> bool:
    """Whether a narrow pole is a harmonic of a tone, the faint skirts of one, or the space between several."""
    if pole.zeta > 10 * _THIN_ZETA:
        return False
    mains = [line.centre / 2 for line in lines if any(abs(line.centre / hum - 1) < 0.005 for hum in hums)]
    bases = np.array([*mains, *(line.centre for line in lines)])
    orders, tolerance = np.round(pole.centre / bases), 1.5 * pole.width + 1 + 5e-4 * pole.centre
    harmonic = ((orders <= 40) & (np.abs(orders * bases - pole.centre) < tolerance)).any()
    variance = 2 * (band.power @ band.counts) / band.bins.size
    skirts = any(
        abs(line.centre - pole.centre) < pole.width / 2 and abs(band.weights @ line.amplitudes) ** 2 / 2 > 20 * variance
        for line in lines
    )
    among = sum(abs(line.centre - pole.centre) < 3 * pole.width for line in lines)
    return bool(harmonic and pole.zeta < _THIN_ZETA) or skirts or among >= 3


def _unsteadiness(band: Band, centre: float, reach: float) -> float:
    """The variance of the power within `reach` bins over its squared mean: 0 for a tone, 1 for Gaussian vibration."""
    near = np.abs(band.index - centre) < reach
    if near.sum() < 8:
        return 0.0
    envelope, taper = band.in_time(band.series, near), band.bins.taper
    weights = taper[np.minimum(np.arange(envelope.size) * band.bins.size // envelope.size, taper.size - 1)]
    steady = envelope[weights >= 0.95 * weights.max()]
    return float(steady.var() / steady.mean() ** 2)


def is_leakage(fit: BandFit) -> bool:
    """Whether a peak in an otherwise empty part of the spectrum comes from the record's faded ends, or the dither."""
    band, pole = fit.band, fit.poles[0]
    if fit.terms(fit.x)[0][0].max() < 1000 * DITHER**2 * (band.weights @ band.weights):
        return True
    near = band.series[np.abs(band.index - pole.centre) < max(2 * pole.width, 4)]
    # A Hann window, applied across the bins, silences the ends; it keeps 3/8 of the power of anything steady.
    return near.size > 4 and bool(np.mean(np.abs(np.diff(near, 2) / 4) ** 2) < 0.01 * np.mean(np.abs(near) ** 2))


def lacks_skirts(fit: BandFit) -> bool:
    """Whether the spectrum falls away on both sides far faster than a resonance can, as band-passed noise does."""
    band, pole = fit.band, fit.poles[0]
    distance = np.log(band.centres / pole.centre) / pole.zeta
    sides = [(side * distance > 2.5) & (side * distance < 9) for side in (-1, 1)]
    ratio = band.power / fit.model
    return all(side.any() and np.average(ratio[side], weights=band.counts[side]) < 0.3 for side in sides)
