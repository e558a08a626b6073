"""Modes fitted one band at a time, each with its neighbours and a smooth background for all that lies further off.

With D = 1 - r² + 2iζr, a mode adds (a + ibr) / D to a complex response, and (a + b(1 - r²)) / |D|² to a squared
amplitude or a power, whether that is of displacement, velocity or acceleration. Both are linear in a and b, so only
the poles are searched (variable projection), with weights that follow the noise (iteratively reweighted least squares).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, ndimage

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.progress import Progress
from sdofcore.curves.descent import Solution, descend, serial_widening
from sdofcore.curves.single import NOISE_KNEES

# A band reaches so many half-widths, and at least so many points, to each side of its peak.
_REACH, _LEAST_POINTS = 7, 10
_MOST_NEIGHBOURS = 4
# The points that a band needs for each term of its background's polynomial.
_POINTS_FOR_TERMS = (0, 14, 20, 100, 200)
# A pole must lower the misfit by so many variances of the noise, and by more where few points tell that.
_SIGNIFICANCE = 25.0
# A second pole within one peak must leave no more than this share of the misfit.
_SPLIT_SHARE = 0.25
# A misfit under this share of the peak is not worth a second pole, or a doubt.
NEGLIGIBLE_MISFIT = 0.03


@dataclass(frozen=True, eq=False)
class Resonance:
    """A pole fitted on the `points` of its band. `covariance` is that of the logarithms of its two numbers.

    `fitted[point, channel]` is complex, or a squared amplitude. `height` is the mode's own amplitude at resonance in
    each channel, and `misfit` the root mean square of the residuals that follow one another, as a share of the curve.
    """

    frequency: float
    zeta: float
    covariance: Floats
    freedom: float
    points: slice
    fitted: np.ndarray
    residual: Floats
    height: Complexes
    misfit: float


def fit_several(frequency: Floats, values: np.ndarray, starts: Floats, progress: Progress) -> list[Resonance]:
    """`values[point, channel]` are complex with the phase as a lead, or else squared amplitudes."""
    poles = np.log(starts)
    peaks: list[Resonance] = []
    for i in range(len(poles)):
        progress(i / len(poles))
        found: list[Resonance] = []
        for attempt in range(4):
            points, members = _neighbourhood(frequency, poles, i)
            latest = _fit_peak(frequency, values, points, poles[members])
            if found and not latest:
                break
            found = latest
            # The half-power width may mislead, and with it the choice of band.
            if not found and attempt < 2 and starts[i, 1] < 0.1 / 3**attempt:
                poles[i, 1] += math.log(3)
                continue
            if len(found) != 1:
                poles[i] = np.log(starts[i])
                break
            is_settled = abs(math.log(found[0].zeta) - poles[i, 1]) < 0.4
            poles[i] = np.log([found[0].frequency, found[0].zeta])
            if is_settled:
                break
        for peak in found:
            if not any(abs(peak.frequency / other.frequency - 1) < min(peak.zeta, other.zeta) / 2 for other in peaks):
                peaks.append(peak)
    return sorted(peaks, key=lambda peak: peak.frequency)


def _neighbourhood(frequency: Floats, poles: Floats, i: int) -> tuple[slice, np.ndarray]:
    """A pole's band, and the poles that it takes in, with that one first."""
    centres, zetas = np.exp(poles.T)
    reach, gaps = _REACH * zetas * centres, np.abs(centres - centres[i])
    own = _points(frequency, centres[i], reach[i])
    is_near = gaps < 1.3 * np.abs(frequency[own][[0, -1]] - centres[i]).max() + reach / 3
    nearest = np.argsort(gaps + (np.arange(len(poles)) != i))[: 1 + _MOST_NEIGHBOURS]
    members = nearest[is_near[nearest]]
    spans = [own, *(_points(frequency, centres[j], min(reach[j] / 2, 2 * reach[i])) for j in members[1:])]
    return slice(min(span.start for span in spans), max(span.stop for span in spans)), members


def _points(frequency: Floats, centre: float, reach: float) -> slice:
    first, middle, last = frequency.searchsorted([max(centre - reach, centre / 4), centre, centre + reach])
    return slice(max(min(first, middle - _LEAST_POINTS), 0), min(max(last, middle + _LEAST_POINTS), frequency.size))


def _fit_peak(frequency: Floats, values: np.ndarray, points: slice, poles: Floats) -> list[Resonance]:
    """The first of the `poles`; two if its peak hides another, and none if the band does as well without it."""
    band = _Band(frequency[points], values[points])
    if band.freedom(len(poles)) < 3:
        return []
    found, own = band.fit(poles.ravel()), [0]
    centre, zeta = np.exp(found.parameters[:2])
    if zeta < 1 and band.misfit_share(found) > NEGLIGIBLE_MISFIT and band.freedom(len(poles) + 1) >= 8:
        misses = np.sum(np.abs(band.values - band.model(found.parameters)) ** 2, axis=1)
        worst = band.frequency[ndimage.uniform_filter1d(misses, 3).argmax()]
        starts = [(centre * math.exp(-zeta / 2), centre * math.exp(zeta / 2)), (centre, worst * (1 + zeta / 10))]
        split = min(
            (descend(band.misfit, np.r_[np.log([a, zeta / 2, b, zeta / 2]), found.parameters[2:]]) for a, b in starts),
            key=lambda each: each.cost,
        )
        (first, second), (one, other) = split.parameters[:4].reshape(2, 2).T
        # Two poles at one frequency only mend the shape of a peak that is not quite an oscillator's.
        are_apart = abs(first - second) > math.exp(max(one, other)) and abs(one - other) < math.log(5)
        if are_apart and split.cost < _SPLIT_SHARE * found.cost:
            found, own = band.fit(split.parameters), [0, 1]
    peaks = [band.peak(found, i, points) for i in own]
    known = np.exp(poles[1:])
    return [
        peak
        for peak in peaks
        if peak and abs(math.log(peak.frequency) - poles[0, 0]) < 3 * _REACH * max(peak.zeta, math.exp(poles[0, 1]))
        if not (np.abs(peak.frequency / known[:, 0] - 1) < known[:, 1] / 2).any()
    ]


class _Band:
    """A stretch of the curve, and the weights of its points."""

    def __init__(self, frequency: Floats, values: np.ndarray) -> None:
        self.frequency, self.is_complex = frequency, np.iscomplexobj(values)
        self.scale = np.abs(values).max() or 1.0
        self.values = values / self.scale
        self.weights = np.ones(frequency.size)
        axis = frequency if self.is_complex else frequency**2
        terms = sum(frequency.size >= least for least in _POINTS_FOR_TERMS)
        background = np.vander((axis - axis.mean()) / (np.ptp(axis) or 1.0), terms)
        self.background = np.hstack([background, 1j * background]) if self.is_complex else background

    def freedom(self, poles: int) -> int:
        """Of one channel, since the channels' noises may be one."""
        return self.frequency.size * (1 + self.is_complex) - 4 * poles - self.background.shape[1]

    def fit(self, start: Floats) -> Solution:
        size = ndimage.uniform_filter1d(self._size(self.values), 3)
        # Weights that followed a raw spectrum's every line would favour the low ones, and let a pole fit one high one.
        smooth = ndimage.uniform_filter1d(size, 1 + size.size // 20)
        self.weights = self._weights(smooth, NOISE_KNEES[2 - self.is_complex])
        found = descend(self.misfit, start)
        for _ in range(3):
            model = self.model(found.parameters)
            # The model may touch zero between two modes, where the data do not.
            expected = np.maximum(self._size(model), size / 3)
            misses = np.sum(np.abs(self.values - model) ** 2, axis=1)
            # Where the shape is not quite the model's, the skirts must not decide the peak's place and width.
            knees = NOISE_KNEES[:2] if self.misfit_share(found) > NEGLIGIBLE_MISFIT / 3 else NOISE_KNEES
            laws = [self._weights(expected, knee) for knee in knees]
            self.weights = max(laws, key=lambda w: 2 * np.log(w).mean() - math.log(misses @ w**2 + 1e-300))
            found = descend(self.misfit, found.parameters)
        return found

    def misfit(self, parameters: Floats) -> tuple[Floats, Floats]:
        """With Kaufman's slopes, which are those of the model less what the linear terms can take up."""
        basis, slopes = self._basis(parameters)
        span, coefficients, target = self._solve(basis)
        changes = [self._real(slope @ coefficients[i - i % 2 :][:2]) for i, slope in enumerate(slopes)]
        left = [(each - span @ (span.T @ each)).ravel() for each in (target, *changes)]
        return left[0], np.array(left[1:]).reshape(parameters.size, target.size).T

    def model(self, parameters: Floats) -> np.ndarray:
        basis = self._basis(parameters)[0]
        return basis @ self._solve(basis)[1]

    def misfit_share(self, found: Solution) -> float:
        misses = self.values - self.model(found.parameters)
        if serial_widening(misses * self.weights[:, None], min(3, 1 + len(misses) // 30)) == 1:
            return 0.0
        lasting = max(np.sum(misses[2:] * misses[:-2].conj()).real, 0.0)
        return math.sqrt(lasting / np.sum(np.abs(self.values) ** 2)) / (2 - self.is_complex)

    def peak(self, found: Solution, i: int, points: slice) -> Resonance | None:
        own, lines = slice(2 * i, 2 * i + 2), self.frequency.size
        centre, zeta = np.exp(found.parameters[own])
        freedom, unit = self.freedom(found.parameters.size // 2), found.covariance()
        variance = max(found.cost, 1e-18) / freedom / self.values.shape[1]
        residual = found.residual.reshape(1 + self.is_complex, lines, -1).swapaxes(0, 1).reshape(lines, -1)
        widening = serial_widening(residual)
        without = self.misfit(np.delete(found.parameters, own))[0]
        least = _SIGNIFICANCE * (1 + 20 / freedom) * widening * self.values.shape[1]
        is_needed = without @ without - found.cost > least * variance
        if not (is_needed and self.frequency[0] < centre < self.frequency[-1] and zeta < 1):
            return None
        # The sandwich estimate holds where the noise is uneven, or shared among channels; the usual one on few points.
        scores = (found.slopes * found.residual[:, None]).reshape(1 + self.is_complex, lines, -1, unit.shape[0])
        scores = scores.sum(axis=(0, 2)) @ unit
        sandwich = scores.T @ scores * lines * (1 + self.is_complex) / freedom
        growth = np.sqrt(np.maximum(sandwich.diagonal() / unit.diagonal(), variance))
        covariance = (unit * np.outer(growth, growth))[own, own] * widening

        basis = self._basis(found.parameters)[0]
        coefficients = self._solve(basis)[1] * self.scale
        first, second = coefficients[own]
        height = (first + 1j * second) / (2j * zeta) if self.is_complex else np.sqrt(np.abs(first)) / (2 * zeta) + 0j
        if not self.is_complex and first[0] <= 0:
            return None  # a trough
        strongest = residual[:, np.abs(height).argmax()] / math.sqrt(variance)
        fitted, share = basis @ coefficients, self.misfit_share(found)
        return Resonance(centre, zeta, covariance, freedom, points, fitted, strongest, height, share)

    def _size(self, values: np.ndarray) -> Floats:
        return np.sqrt(np.mean(np.abs(values) ** (1 + self.is_complex), axis=1))

    def _weights(self, size: Floats, knee: float) -> Floats:
        weights = 1 / np.hypot(size / size.max(), knee)
        # The error of a square is the amplitude's times twice the amplitude.
        return weights if self.is_complex else weights / np.hypot(size / size.max(), 1e-3)

    def _basis(self, parameters: Floats) -> tuple[np.ndarray, list[np.ndarray]]:
        """Two columns for each pole before the background's, and their slopes by each parameter."""
        columns, slopes = [], []
        for centre, zeta in np.exp(parameters.reshape(-1, 2)):
            r = self.frequency[:, None] / centre
            if self.is_complex:
                divisor, top = 1 - r**2 + 2j * zeta * r, np.hstack([r**0, 1j * r])
                changes = 2 * r**2 - 2j * zeta * r, 2j * zeta * r
            else:
                loss, top = 4 * (zeta * r) ** 2, np.hstack([r**0, 1 - r**2])
                divisor, changes = (1 - r**2) ** 2 + loss, (4 * r**2 * (1 - r**2) - 2 * loss, 2 * loss)
            columns.append(top / divisor)
            # The numerator's own change lies within the span of the two columns.
            slopes += [-columns[-1] * change / divisor for change in changes]
        return np.hstack([*columns, self.background]), slopes

    def _real(self, values: np.ndarray) -> Floats:
        weighted = values * self.weights[:, None]
        return np.vstack([weighted.real, weighted.imag]) if self.is_complex else weighted

    def _solve(self, basis: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """An orthonormal basis of the weighted columns, the coefficients, and the weighted values."""
        columns, target = self._real(basis), self._real(self.values)
        norms = np.linalg.norm(columns, axis=0) + 1e-300
        left, sizes, right = linalg.svd(columns / norms, full_matrices=False, check_finite=False)
        kept = sizes > 1e-10
        return left[:, kept], right[kept].T @ (left[:, kept].T @ target / sizes[kept, None]) / norms[:, None], target
