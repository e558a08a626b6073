"""Which modes an ambient record holds. A pole is kept only if it beats every simpler account of its band."""

import math
from contextlib import suppress

import numpy as np

from sdofcore.modal.bands import Band, Pole, TooFewBinsError
from sdofcore.modal.bins import Bins
from sdofcore.modal.peaks import find_peaks
from sdofcore.modal.summaries import Progress
from sdofcore.modal.tones import Line
from sdofcore.modal.whittle import BandFit, Slope

MOST_MODES = 60
_REACH = 9.0
_ROUNDS = 4
# Past this there is no peak, only a corner, which a filter makes as well.
_MOST_ZETA = 0.55
_STEEPEST = 10.0
_THIN_ZETA = 0.001
_SPLIT_GAIN, _SPLIT_HINT = 10.0, 6.5


class Search:
    """After `run`: the `poles`, all tones in `lines`, and in `rivals` each pole that two others nearly replaced.

    `hums` are the bins of twice the mains frequencies, whose odd harmonics may show without their fundamental.
    """

    def __init__(self, bins: Bins, slope: Slope, lines: list[Line], hums: list[float], progress: Progress) -> None:
        self.bins, self.slope, self.progress = bins, slope, progress
        self.poles: list[Pole] = []
        self.lines, self._hums = list(lines), hums
        self.rivals: list[tuple[Pole, list[Pole]]] = []
        self._channels = len(bins.transform)

    def run(self) -> None:
        suspects = self._suspects()
        for i, suspect in enumerate(suspects):
            self.progress(0.5 * i / len(suspects))
            self._consider(suspect)
        examined: list[Pole] = []
        for round_ in range(_ROUNDS + 1):
            self._refit_all()
            fresh = [pole for pole in self.poles if not any(_alike(pole, old) for old in examined)]
            if not fresh or round_ == _ROUNDS:
                break
            for i, pole in enumerate(fresh):
                self.progress(1 - 0.5**round_ * (0.5 - 0.25 * i / len(fresh)))
                with suppress(TooFewBinsError):
                    self._look_around(pole)
            examined += fresh
        with suppress(TooFewBinsError):
            self._sort_out_machines()

    def _suspects(self) -> list[Pole]:
        """Peaks of each channel and of their sum, narrowest first, so that a cluster is not taken for one mode."""
        bins = self.bins
        terms, even = bins.usable / bins.dispersion, bins.even_weights()
        total = bins.power(even)
        peaks = find_peaks(total, terms * math.sqrt(self._channels))
        if self._channels > 1:
            for weights in np.diag(even):
                peaks += find_peaks(bins.power(weights), terms)
        # A heavily damped mode peaks only as a velocity.
        squares = np.arange(1.0, bins.count + 1) ** 2
        for tilt in {0: [1], 4: [-1]}.get(self.slope[0], [1, -1] * (self.slope[1] > 2)):
            peaks += [peak for peak in find_peaks(total * squares**tilt, terms) if peak.width > 0.1 * peak.centre]
        suspects: list[Pole] = []
        for peak in sorted(peaks, key=lambda peak: (peak.width, -peak.score)):
            pole = Pole(peak.centre, min(0.7 * peak.width / peak.centre, 0.4))
            if not any(_alike(pole, other) for other in suspects[-200:]):
                suspects.append(pole)
        return suspects

    def _consider(self, suspect: Pole, direction: int = 0) -> None:
        covered = any(abs(suspect.centre - pole.centre) < max(pole.width, suspect.width) for pole in self.poles)
        if (covered and not direction) or len(self.poles) >= MOST_MODES:
            return
        with suppress(TooFewBinsError):
            fit = self._settle(suspect, self.poles, direction)
            if fit and (direction or self._distinct(fit.poles[0], self.poles)) and self._is_mode(fit):
                self.poles.append(fit.poles[0])

    def _settle(self, pole: Pole, others: list[Pole], direction: int = 0) -> BandFit | None:
        """Fit a pole, moving and resizing its band until the two agree."""
        for _ in range(5):
            band = Band(self.bins, pole, _REACH, others, direction)
            fit = BandFit(band, [pole], band.neighbours, self.slope)
            found = fit.poles[0]
            if not band.low < found.centre < band.high:
                return None
            if _alike(found, pole) or max(found.width, pole.width) < 1:
                # On a narrow band, one ripple of a broad peak can pass for a mode, and the rest for background.
                wider = Band(self.bins, found, 4 * _REACH, others, direction)
                check = BandFit(wider, [Pole(found.centre, min(3 * found.zeta, 0.4))], wider.neighbours, self.slope)
                broader = check.poles[0]
                if broader.zeta > 1.4 * found.zeta and found.apart(broader) < 1 and check.misfit[1] > 0.01:
                    fit = check
                return fit if fit.poles[0].zeta < _MOST_ZETA else None
            if pole.zeta >= _MOST_ZETA <= found.zeta:
                return None
            pole = Pole(found.centre, min(max(found.zeta, 0.3 / found.centre), 4 * pole.zeta, _MOST_ZETA))
        return None

    def _is_mode(self, fit: BandFit) -> bool:
        """Whether the first pole is needed, and is neither a tone nor a filter's work. A tone is noted and dropped."""
        band, pole = fit.band, fit.poles[0]
        rest = [*fit.poles[1:], *fit.held]
        # Noise has more chances to imitate a narrow peak than a broad one, and one more with each channel.
        needed = math.log(self.bins.count / max(pole.width, 1.0)) + 6.5 + 0.8 * (self._channels - 1)

        def gain(edge: tuple[float, float] | None) -> float:
            return (BandFit(band, [], rest, self.slope, edge).value - fit.value) / fit.dispersion

        if gain(None) < needed:
            return False
        if self._is_tone(fit):
            self._drop_tone(fit)
            return False
        if _lacks_skirts(fit) or abs(fit.slope - 2) > _STEEPEST:
            return False
        width = max(pole.zeta, 1 / pole.centre)
        over_edge = min(gain((pole.centre * math.exp(side * width), side * 2 / width)) for side in (-1, 1))
        # Few bins cannot tell a broad peak from an edge; then the oscillator wins if it fits as physics says.
        natural = -1 < fit.slope < 5 and abs(fit.slope - self.slope[0]) < self.slope[1] and fit.misfit[1] > 0.005
        return over_edge > (-1.0 if natural and not rest else 0.6 * needed)

    def _is_tone(self, fit: BandFit) -> bool:
        band, pole = fit.band, fit.poles[0]
        ring_downs = math.tau * pole.width
        if ring_downs < (20 if pole.zeta < _THIN_ZETA else 1.5):
            return True
        # A tone that wanders in frequency keeps its amplitude, while a mode's comes and goes.
        near = np.abs(band.index - pole.centre) < max(4 * pole.width, 8)
        if near.sum() < 8:
            return True
        envelope = band.in_time(band.series, near)
        taper = self.bins.taper
        at = np.minimum(np.arange(envelope.size) * self.bins.size // envelope.size, taper.size - 1)
        steady = envelope[taper[at] > 0.95 * taper[at].max()]
        return steady.var() / steady.mean() ** 2 < 0.08 + 0.25 * ring_downs / (ring_downs + 30)

    def _sort_out_machines(self) -> None:
        """Call a pole a tone if it is a hair-thin harmonic of one, or only fills the space between several."""
        mains = [
            line.centre / 2 for line in self.lines if any(abs(line.centre / hum - 1) < 0.005 for hum in self._hums)
        ]
        bases = np.array([*mains, *(line.centre for line in self.lines)])
        for pole in list(self.poles):
            orders, tolerance = np.round(pole.centre / bases), 1.5 * pole.width + 1 + 5e-4 * pole.centre
            harmonic = ((orders <= 40) & (np.abs(orders * bases - pole.centre) < tolerance)).any()
            among = sum(abs(line.centre - pole.centre) < 3 * pole.width for line in self.lines)
            if (harmonic and pole.zeta < _THIN_ZETA) or (among >= 3 and pole.zeta < 10 * _THIN_ZETA):
                self.poles.remove(pole)
                band = Band(self.bins, pole, _REACH, self.poles)
                self._drop_tone(BandFit(band, [pole], band.neighbours, self.slope))

    def _drop_tone(self, fit: BandFit) -> None:
        band, pole, bins = fit.band, fit.poles[0], self.bins
        own = fit.terms(fit.x)[0][0]
        spoilt = np.repeat((own > fit.model / 3) & (band.power > 2 * (fit.model - own)), band.counts.astype(int))
        spoilt |= np.abs(band.index - pole.centre) < 2 + 2 * pole.width
        if not spoilt.any():
            return
        first, last = band.index[spoilt][[0, -1]]
        # Skirts that reach into bins already dropped belong to a tone already listed.
        if bins.usable[max(round(pole.centre) - 2, 0) : round(pole.centre) + 3].all():
            self.lines.append(
                Line(pole.centre, 2 * np.sqrt((np.abs(band.channels[:, spoilt]) ** 2).sum(axis=1) / bins.size))
            )
        bins.usable[first : last + 1] = False

    @staticmethod
    def _distinct(pole: Pole, others: list[Pole]) -> bool:
        """Two overlapping poles of like width only describe one peak's imperfect shape."""
        return all(pole.apart(other) > 0.7 or not 1 / 8 < pole.width / other.width < 8 for other in others)

    def _refit_all(self) -> None:
        """Refit each pole among its neighbours, the broadest first, and drop any that they have made needless."""
        for pole in sorted(self.poles, key=lambda pole: -pole.zeta):
            self.poles.remove(pole)
            with suppress(TooFewBinsError):
                fit = self._settle(pole, self.poles)
                if fit and self._is_mode(fit):
                    self.poles.append(fit.poles[0])

    def _look_around(self, pole: Pole) -> None:
        """Seek what a mode hides: a weak one on its skirts, a second inside its peak, another shape."""
        others = [other for other in self.poles if other is not pole]
        band = Band(self.bins, pole, 2 * _REACH, others)
        fit = BandFit(band, [pole], band.neighbours, self.slope)
        ratio, terms = np.zeros((2, band.high - band.low + 1))
        ratio[band.index - band.low] = np.abs(band.series) ** 2 / np.repeat(fit.model, band.counts.astype(int))
        terms[band.index - band.low] = 1 / fit.dispersion
        self._split(pole, others)
        for peak in sorted(find_peaks(ratio, terms), key=lambda peak: -peak.score)[:3]:
            self._consider(Pole(band.low + peak.centre, 0.7 * peak.width / (band.low + peak.centre)))
        if self._channels > 1:
            self._consider(pole, direction=1)

    def _split(self, pole: Pole, others: list[Pole]) -> None:
        band = Band(self.bins, pole, 6.0, others)
        single = BandFit(band, [pole], band.neighbours, self.slope)
        pairs = [
            BandFit(
                band,
                [Pole(pole.centre * math.exp(step * pole.zeta), share * pole.zeta) for step in steps],
                band.neighbours,
                self.slope,
            )
            for steps, share in (((-0.7, 0.7), 0.5), ((0.0, 2.5), 0.8), ((0.0, -2.5), 0.8))
        ]
        for pair in sorted(pairs, key=lambda pair: pair.value):
            first, second = pair.poles
            inside = all(band.low < each.centre < band.high and each.zeta < _MOST_ZETA for each in pair.poles)
            if inside and self._distinct(first, [second, *others]) and self._distinct(second, others):
                gain = (single.value - pair.value) / pair.dispersion
                if gain > _SPLIT_GAIN:
                    self.poles = [*others, first, second]
                elif gain > _SPLIT_HINT:
                    self.rivals.append((pole, pair.poles))
                return


def _alike(pole: Pole, other: Pole) -> bool:
    return abs(pole.centre - other.centre) < max(other.width, 0.5) and 0.7 < pole.zeta / other.zeta < 1.4


def _lacks_skirts(fit: BandFit) -> bool:
    """Whether the spectrum falls away on both sides far faster than a resonance can, as band-passed noise does."""
    band, pole = fit.band, fit.poles[0]
    distance = np.log(band.centres / pole.centre) / pole.zeta
    sides = [(side * distance > 2.5) & (side * distance < 9) for side in (-1, 1)]
    ratio = band.power / fit.model
    return all(side.any() and np.average(ratio[side], weights=band.counts[side]) < 0.3 for side in sides)
