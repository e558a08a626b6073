"""Decaying sinusoids fitted by least squares on a band of a stretch's Fourier transform.

n samples of zᵗ transform to (1 − zⁿ)/(1 − z·e^{−iω}) exactly, so a band is fitted without leakage, filtering or
any model of what lies outside it. A pole s per sample has z = eˢ. With a measured force, each pole has a second such
term, multiplied by the force's transform. Poles are searched, and the rest is solved for (variable projection).
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
from scipy import fft

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.least_squares import DampedSteps
from sdofcore.modal import backbone, thresholds
from sdofcore.modal.backbone import OMEGA, TERMS, VISCOUS, Law, Linearised
from sdofcore.modal.preprocess import NOISE_FLOOR
from sdofcore.modal.search import Pole, Span, penalty, resonates

REACH = 1.5 * thresholds.SEARCH_REACH
# After this many decay times a pole has under a millionth of its energy left, so no more samples are transformed.
_LIFE = 7
_SHORTEST, _MOST_HELD, _MOST_STEPS, _TRIAL_STEPS = 128, 8, 20, 8
_MOST_BINS, _FEW_LINES, _MOST_LAWS = 400, 5, 3
_LINEAR = (VISCOUS, OMEGA)
_BENDS = np.setdiff1d(range(TERMS), _LINEAR)


class Stretch:
    """`values[channel]` that ring down, or that respond to `force`. It is the model that the search uses.

    Only frequencies within `limits`, in radians a sample, are fitted.
    """

    def __init__(self, values: Floats, limits: Span, force: Floats | None = None) -> None:
        self.values, self.limits, self.force = values, limits, force
        samples = values.shape[1]
        self.lengths = [fft.prev_fast_len(samples, real=True) if samples > 4096 else samples]
        while self.lengths[-1] >= 2 * _SHORTEST:
            self.lengths.append(fft.prev_fast_len(self.lengths[-1] // 2, real=True))
        self.resolution = math.pi / self.lengths[0]
        self.energy = float(np.einsum("ij,ij", values, values))
        self.lines: np.ndarray | None = None
        self._transforms: dict[int, Complexes] = {}

    def keep_to(self, lines: np.ndarray) -> None:
        """Fit only these bins of the whole length, which then resolve no more than their spacing."""
        self.lines, self.resolution = lines, self.resolution * float(np.median(np.diff(lines)))

    def transform(self, length: int) -> Complexes:
        """Of the first so many samples of each channel, and last of the force."""
        if length not in self._transforms:
            rows = self.values[:, :length] if self.force is None else np.vstack([self.values, self.force])[:, :length]
            self._transforms[length] = fft.rfft(rows, norm="ortho")
        return self._transforms[length]

    def band(
        self, poles: Sequence[Pole], reach: float = REACH, whole: bool = False, brief: bool = False
    ) -> "Band | None":
        """The bins within `reach` half-widths, of no more samples than the poles ring for unless `whole`.

        If `brief`, a wide band takes fewer samples still, which bounds the work on poles of very different widths.
        """
        length = self.lengths[0]
        if self.force is None and not whole:
            life = _LIFE / max(min(pole.width for pole in poles), 1e-300)
            length = min((each for each in self.lengths if each >= life), default=length)
        if self.force is None and brief:
            margin = max(1.5 * pole.sweep + reach * pole.width for pole in poles)
            wide = max(pole.centre for pole in poles) - min(pole.centre for pole in poles) + 2 * margin
            most = min(length, math.tau * 2 * _MOST_BINS * max(reach / REACH, 1) / wide)
            length = max((each for each in self.lengths if each <= most), default=self.lengths[-1])
        step = math.tau / length
        margins = [1.5 * pole.sweep + reach * max(pole.width, 1.5 * step, 3 * self.resolution) for pole in poles]
        low = max(min(pole.centre - margin for pole, margin in zip(poles, margins, strict=True)), self.limits[0])
        high = min(max(pole.centre + margin for pole, margin in zip(poles, margins, strict=True)), self.limits[1])
        index = np.arange(max(math.ceil(low / step + 0.5), 1), min(math.floor(high / step + 0.5), (length + 1) // 2))
        index = index if self.lines is None else np.intersect1d(index, self.lines)
        return Band(self, length, index) if index.size >= 3 * len(poles) + 5 else None

    def fit(self, poles: Sequence[Pole], held: Sequence[Pole]) -> "RingFit | None":
        band = self.band(poles, brief=True)
        if band and self.force is not None and band.index.size > _MOST_BINS:
            # A force's record cannot be cut short, so the search takes only the best driven of every few bins.
            every = max(min(band.index.size // _MOST_BINS, int(min(pole.width for pole in poles) / band.step / 2)), 1)
            strength = np.abs(band.inputs[1, : band.index.size // every * every]).reshape(-1, every)
            band = Band(self, band.length, band.index[strength.argmax(axis=1) + every * np.arange(len(strength))])
        return RingFit(band, poles, held).bent_where_misfit() if band else None

    def plain_fit(self, pole: Pole) -> "RingFit | None":
        """One fixed pole, on all the samples."""
        band = self.band([pole], whole=True)
        fit = RingFit(band, [pole], []) if band else None
        return fit if fit and fit.holds(fit.poles[0]) else None


class Band:
    """The bins `index` of a stretch's first `length` samples, and the transforms of models on them."""

    def __init__(self, stretch: Stretch, length: int, index: np.ndarray) -> None:
        self.stretch, self.length, self.index, self.step = stretch, length, index, math.tau / length
        self.omega = index * self.step
        self.span = (float(self.omega[0]) - self.step / 2, float(self.omega[-1]) + self.step / 2)
        rows = stretch.transform(length)[:, index]
        self.data = rows[: len(stretch.values)].T
        self.inputs = np.ones((1, index.size), complex)
        if stretch.force is not None:
            self.inputs = np.array([self.inputs[0], rows[-1] / (np.abs(rows[-1]).max() + 1e-300)])
        self._delay = np.exp(-1j * self.omega)

    def baseline(self) -> Complexes:
        """What far modes and the knock itself add to the band, a straight line; and what a drift adds."""
        slope = np.linspace(-1, 1, self.index.size)
        lines = (self.inputs[:, None] * [slope**0, 1j * slope**0, slope, 1j * slope]).reshape(-1, slope.size)
        return np.vstack([lines, 1 / (self._delay - 1)])

    def columns(self, parameters: Floats) -> Complexes:
        """The transforms of a pole's cosine and sine, for each input."""
        if parameters[_BENDS].any():
            times = self.times(parameters[OMEGA])
            amplitude, phase = backbone.course(parameters, times)
            up = self.transformed(amplitude, phase, parameters[OMEGA])
            # The image at negative frequency is far away, so only the swing's two ends make it.
            ends = backbone.pole_at(parameters, np.maximum(amplitude[[0, -1]], 0.01)).conj()
            ends = np.minimum(ends.real, -1e-12) + 1j * ends.imag
            last = amplitude[-1] * np.exp(-1j * phase[-1] + ends[1] * (self.length - times[-1]))
            down = 1 / (1 - np.exp(ends[0]) * self._delay) - last / (1 - np.exp(ends[1]) * self._delay)
        else:
            s = self._both(parameters)
            up, down = np.expm1(s * self.length) / (np.exp(s) * self._delay - 1)
        return self._pairs(up, down)

    def derivatives(self, parameters: Floats, terms: backbone.Terms) -> Complexes:
        """Of `columns`, by each of the terms in turn."""
        if terms == _LINEAR:
            s = self._both(parameters)
            turned, whole = np.exp(s) * self._delay, np.exp(s * self.length)
            up, down = (self.length * whole - (whole - 1) * turned / (turned - 1)) / (turned - 1)
            return np.vstack([self._pairs(-up, -down), self._pairs(1j * up, -1j * down)])
        # The image is left out: it slows the descent a little, and does not move its end.
        changes, phase = backbone.sensitivities(parameters, terms, self.times(parameters[OMEGA]))
        return np.vstack([self._pairs(up, 0.0) for up in self.transformed(changes, phase, parameters[OMEGA])])

    def _both(self, parameters: Floats) -> Complexes:
        """A fixed pole and its image. Never undamped, which gives 0/0 on a bin; nor growing past what floats hold."""
        fall = max(parameters[VISCOUS] * self.length, -20.0)
        s = complex(-(fall if abs(fall) > 1e-5 else 1e-5) / self.length, parameters[OMEGA])
        return np.array([[s], [s.conjugate()]])

    def _pairs(self, up: Complexes, down: Complexes | float) -> Complexes:
        pair = np.array([up + down, 1j * (down - up)]) / (2 * math.sqrt(self.length))
        return pair if len(self.inputs) == 1 else (self.inputs[:, None] * pair).reshape(-1, up.size)

    def times(self, omega: float) -> Floats:
        """The middles of enough equal steps to carry a swing near `omega` to every bin of the band."""
        farthest = max(omega - self.omega[0], self.omega[-1] - omega) / self.step
        count = min(2 ** math.ceil(math.log2(4 * farthest + 32)), self.length)
        return (np.arange(count) + 0.5) * (self.length / count) - 0.5

    def transformed(self, amplitude: Floats | Complexes, phase: Floats, omega: float) -> Complexes:
        """Σ amplitude·e^{i·phase}·e^{−iωt} on the band, by the midpoint rule on `times(omega)`."""
        count, carrier = phase.shape[-1], round(omega / self.step)
        first, offsets = self.length / count / 2 - 0.5, self.index - carrier
        turns = phase - carrier * self.step * (first + np.arange(count) * (self.length / count))
        sums = fft.fft(amplitude * np.exp(1j * turns))[..., offsets % count]
        return sums * np.exp(-1j * offsets * self.step * first) * (self.length / count)

    def swing(self, bins: Complexes) -> tuple[Complexes, float, float]:
        """Bins as a demodulated signal in time, with its step and its carrier."""
        fade = np.minimum(np.arange(1, bins.size + 1) * 6 / bins.size, 1)
        middle = bins.size // 2
        padded = np.roll(np.pad(bins * np.minimum(fade, fade[::-1]), (0, bins.size)), -middle)
        return fft.ifft(padded, norm="ortho"), self.length / padded.size, float(self.omega[middle])


@dataclass(frozen=True, eq=False)
class _Solution:
    """`basis[term]` is orthonormal over the real and imaginary parts of the bins."""

    parameters: Floats
    columns: list[Complexes]
    basis: Floats
    amplitudes: Floats
    residual: Floats
    energy: float


class RingFit:
    """Levenberg–Marquardt on the poles. Each channel is weighted by its own misfit, so `residual` is about 1 a bin."""

    def __init__(self, band: Band, poles: Sequence[Pole], held: Sequence[Pole], steps: int = _MOST_STEPS) -> None:
        self.band, width = band, band.span[1] - band.span[0]
        middle = sum(band.span) / 2
        near = [pole for pole in held if abs(pole.centre - middle) < 1.5 * width + 3 * pole.width + pole.sweep]
        self.held = sorted(near, key=lambda pole: abs(pole.centre - middle))[: min(_MOST_HELD, band.index.size // 6)]
        fixed = np.vstack([band.baseline(), *(band.columns(pole.parameters) for pole in self.held)])
        # Twice, since these rows are nearly dependent, and one pass leaves them slightly skew.
        self._fixed = _orthonormal(_orthonormal(fixed.view(float))[0])[0]
        self.weights = 1 / (np.quantile(np.abs(band.data), 0.25, axis=0) + NOISE_FLOOR)
        self._run(poles, steps)

    def _run(self, poles: Sequence[Pole], steps: int = _MOST_STEPS) -> None:
        self._terms = [pole.law.terms if pole.law else _LINEAR for pole in poles]
        parameters = np.array([pole.parameters for pole in poles]).reshape(-1, TERMS)
        self._weigh(self.weights)
        self._best = self._solve(parameters)
        spent = len(self._fixed) + len(self._best.basis) + sum(map(len, self._terms))
        self.freedom = max(2 * self.band.index.size - spent, 2)
        descent = DampedSteps(factor=8, least=1e-9, least_retry=0.01, attempts=6)
        for number in range(steps if poles else 0):
            if number in (1, 3):
                self._reweigh()
            normal, gradient = self._normal_equations(self._terms)
            scale = np.sqrt(np.abs(np.diag(normal))) + 1e-150
            normal, attempt = normal / np.outer(scale, scale), partial(self._attempt, scale)
            if not (taken := descent.take(normal, gradient / scale, self._best.energy, attempt)):
                break
            gained, self._best = 1 - taken[0] / self._best.energy, taken[1]
            if (gained * self.freedom < 0.05 or gained < 1e-4) and number:
                break
        self._reweigh()
        self.poles = [self._pole(i, pole) for i, pole in enumerate(poles)]

    def _attempt(self, scale: Floats, step: Floats) -> tuple[float, _Solution]:
        trial = self._solve(self._moved(step / scale))
        return trial.energy, trial

    def _weigh(self, weights: Floats) -> None:
        self.weights = weights
        data = np.ascontiguousarray((self.band.data * weights).T).view(float)
        self._data = data - data @ self._fixed.T @ self._fixed

    def _reweigh(self) -> None:
        level = np.sqrt(2 * (self._best.residual**2).sum(axis=1) / self.freedom) / self.weights
        self._weigh(1 / np.maximum(level, NOISE_FLOOR))
        self._best = self._solve(self._best.parameters, self._best.columns)

    def _solve(self, parameters: Floats, columns: list[Complexes] | None = None) -> _Solution:
        columns = columns or [self.band.columns(row) for row in parameters]
        design = np.vstack([np.empty((0, self.band.index.size), complex), *columns]).view(float)
        basis, mixing = _orthonormal(design - design @ self._fixed.T @ self._fixed)
        along = self._data @ basis.T
        residual = self._data - along @ basis
        return _Solution(parameters, columns, basis, along @ mixing, residual, float(np.vdot(residual, residual)))

    def _normal_equations(self, terms: Sequence[backbone.Terms]) -> tuple[Floats, Floats]:
        """Kaufman's approximation, without ever forming a derivative for each channel."""
        best, size = self._best, 2 * len(self.band.inputs)
        owners = [size * i + k for i, own in enumerate(terms) for _ in own for k in range(size)]
        jacobian = np.vstack([self.band.derivatives(*each) for each in zip(best.parameters, terms, strict=True)])
        jacobian, bases = jacobian.view(float), np.vstack([self._fixed, best.basis])
        jacobian -= jacobian @ bases.T @ bases
        amplitudes, count = best.amplitudes[:, owners], len(owners) // size
        normal = ((jacobian @ jacobian.T) * (amplitudes.T @ amplitudes)).reshape(count, size, count, size)
        gradient = np.einsum("cp,cp->p", amplitudes, best.residual @ jacobian.T).reshape(count, size)
        return normal.sum(axis=(1, 3)), gradient.sum(axis=1)

    def _moved(self, step: Floats) -> Floats:
        parameters = self._best.parameters.copy()
        for row, terms in zip(parameters, self._terms, strict=True):
            move, step = step[: len(terms)], step[len(terms) :]
            if terms == _LINEAR:
                # A pole that leaps by more than its own width leaves the valley that the step was computed in.
                move = move / max(np.abs(move).max() / max(abs(row[VISCOUS]), self.band.step / 2), 1)
            row[list(terms)] += move
            if terms != _LINEAR:
                row[:3] = np.maximum(row[:3], 0)
        return parameters

    def _pole(self, index: int, before: Pole) -> Pole:
        row, terms = self._best.parameters[index], self._terms[index]
        shape = self.amplitudes(index)[-1]
        if terms == _LINEAR:
            # A candidate's sweep keeps the band wide until a law has been tried.
            sweep = 0.0 if before.shape.size else before.sweep
            return Pole(complex(-row[VISCOUS] or -1e-300, row[OMEGA]), shape, sweep=sweep)
        times = np.linspace(0, self.band.stretch.lengths[0], 200)
        # The amplitude at which the swing sinks into the noise of its own band.
        noise = math.sqrt(self.band.index.size / self.band.length) * 2 / (np.linalg.norm(shape * self.weights) + 1e-150)
        law = Law(row, terms, min(max(backbone.envelope(row, times)[-1], noise, 0.03), 0.995))
        return Pole(complex(min(law.middle.real, -1e-300), law.middle.imag), shape, law, law.sweep)

    def amplitudes(self, index: int) -> Complexes:
        """A pole's complex amplitude in each channel, for each input."""
        size = 2 * len(self.band.inputs)
        own = self._best.amplitudes[:, size * index : size * (index + 1)] / self.weights[:, None]
        return (own[:, ::2] - 1j * own[:, 1::2]).T

    @property
    def residual(self) -> Complexes:
        """[channel, bin], weighted."""
        return self._best.residual.view(complex)

    def own(self, index: int) -> Complexes:
        """A pole's part of the model, [channel, bin], weighted."""
        size = 2 * len(self.band.inputs)
        return self._best.amplitudes[:, size * index : size * (index + 1)] @ self._best.columns[index]

    def energy(self, index: int, scales: Floats | float = 1.0) -> float:
        """A pole's share of the stretch's `energy`, or what that is with the channels multiplied by `scales`."""
        return self._energy(self.own(index), scales)

    def _energy(self, bins: Complexes, scales: Floats | float = 1.0) -> float:
        return 2 * float((scales / self.weights) ** 2 @ np.sum(np.abs(bins) ** 2, axis=1))

    def falls(self, index: int) -> bool:
        """Whether a pole's decay is significant, however slight."""
        rate = -self.poles[index].s.real
        doubt = thresholds.SIGNIFICANT * math.sqrt(abs(self.covariance(index)[0, 0]))
        return rate > doubt and rate * self.band.length > thresholds.LEAST_FALL

    def _along(self, index: int) -> tuple[Complexes, Complexes]:
        """A pole's part of the model and the residual, in the combination of channels that its shape makes."""
        shape = self.poles[index].shape * self.weights
        dual = shape.conj() / (np.linalg.norm(shape) + 1e-150)
        return dual @ self.own(index), dual @ self.residual

    def is_in_reverberation(self) -> bool:
        """Whether the first pole fails to tower over a residual that comes and goes, and so is no steady noise."""
        own, residual = self._along(0)
        quarters = [part.mean() for part in np.array_split(np.abs(fft.ifft(residual)) ** 2, 4)]
        uneven = max(quarters) > thresholds.UNEVEN * min(quarters)
        return bool(uneven and np.abs(own).max() ** 2 < thresholds.REVERBERATION * self.near(0)[2])

    def _core(self, index: int) -> np.ndarray:
        pole = self.poles[index]
        return np.abs(self.band.omega - pole.centre) < 2 * pole.width + pole.sweep + 1.6 * self.band.step

    def _powers(self, index: int) -> tuple[Floats, Floats]:
        """Those of `_along`, the residual's as it would be had no part of it been fitted away."""
        own, left = np.abs(self._along(index)) ** 2
        return own, left * (2 * left.size / self.freedom)

    def near(self, index: int) -> tuple[float, float, float, int]:
        """Along a pole's shape: its peak's energy, the residual's there, the usual residual a bin, and its bins."""
        (own, left), core = self._powers(index), self._core(index)
        usual = min(float(np.median(left)) / math.log(2), float(left.mean()))
        return float(own[core].sum()), float(left[core].sum()), usual + 1e-12, max(int(core.sum()), 1)

    def is_poor(self, index: int, times: float = thresholds.ABOVE_NOISE) -> bool:
        """Whether a pole's peak is left with a misfit that is not slight, and is so many `times` the noise."""
        own, left, usual, count = self.near(index)
        return left - usual * count > thresholds.MODEL_ERROR**2 * own and left > times * usual * count

    def left_by(self, index: int, rival: Complexes) -> float:
        """The energy left in a pole's peak if the transform `rival` takes its place."""
        bins = np.add(*self._along(index))
        basis = _orthonormal(np.vstack([self._fixed, np.array([rival, 1j * rival]).view(float)]))[0]
        left = bins - (bins.view(float) @ basis.T @ basis).view(complex)
        return float(np.sum(np.abs(left[self._core(index)]) ** 2))

    def _level(self, index: int) -> float:
        return max(float(self._powers(index)[1].mean()), 1e-12)

    def noise(self, index: int) -> float:
        """The noise power that a pole competes with: more than the band's where its own peak is fitted badly."""
        _, left, usual, count = self.near(index)
        if self.band.stretch.lines is None:
            return self._level(index) + 2 * max(left / count - usual * (1 + 3 / math.sqrt(count)), 0.0)
        if count > _FEW_LINES:
            # A periodic force's distortion gathers on the lines of the peak, and does not average out.
            return self._level(index) + 4 * left / count
        # The fit passes through so few lines, so the peak is trusted no better than its skirts.
        own, misfit = self._powers(index)
        return self._level(index) + float(own.max() * np.mean(misfit / (own + 1e-300)))

    def _believed(self) -> Floats:
        """1 over each bin's variance, where no model is believed to better than MODEL_ERROR of itself."""
        modelled = sum((self.own(i) for i in range(len(self.poles))), np.zeros(self.residual.shape))
        level = np.median(np.abs(self.residual) ** 2, axis=1, keepdims=True) / math.log(2)
        level = np.clip(level * 2 * self.band.index.size / self.freedom, 1e-12, None)
        return 1 / (level + np.abs(thresholds.MODEL_ERROR * modelled) ** 2)

    def _is_improvable(self) -> bool:
        """Whether a richer model could earn its penalty, by explaining more than a trifle of the whole record."""
        excess = float(np.sum(self._believed() * np.abs(self.residual) ** 2)) - self.freedom * len(self.weights) / 2
        trifle = thresholds.NEGLIGIBLE_ENERGY * self.band.stretch.energy
        return excess > penalty(1, 0) and self._energy(self.residual) > trifle

    def _refitted(self, poles: Sequence[Pole], steps: int = _MOST_STEPS) -> Self:
        other = copy.copy(self)
        other._run(poles, steps)
        return other

    def _with(self, index: int, pole: Pole) -> Self:
        return self._refitted([*self.poles[:index], pole, *self.poles[index + 1 :]])

    def linearised(self, index: int) -> Linearised:
        """Least squares in every term of one pole's law, the other poles being free to follow."""
        terms = [tuple(range(TERMS)) if i == index else each for i, each in enumerate(self._terms)]
        normal, gradient = self._normal_equations(terms)
        own = np.zeros(gradient.size, bool)
        own[sum(map(len, terms[:index])) :][:TERMS] = True
        follow = np.linalg.lstsq(normal[~own][:, ~own], normal[~own][:, own], rcond=1e-12)[0].T
        normal, gradient = normal[own][:, own] - follow @ normal[~own][:, own], gradient[own] - follow @ gradient[~own]
        # Channels share much of their misfit, so they count as one.
        level, parameters = self._level(index), self._best.parameters[index]
        return Linearised(
            parameters, normal, gradient, self.freedom * level / 2, self.freedom, self.noise(index) / level
        )

    def bent(self, index: int) -> Self:
        """With the amplitude law that the data support for one pole, if it holds enough of a free motion to have one.

        A weak pole's law would mostly follow the echoes around it, at great cost.
        """
        fit, pole, stretch = self, self.poles[index], self.band.stretch
        weak = self.energy(index) <= thresholds.LAW_SHARE * stretch.energy
        # One fixed pole holds little of a wide swing that sweeps over many bins.
        sweeps = weak and len(self.poles) == 1 and self._energy(self.residual) > thresholds.MOST * stretch.energy
        if stretch.force is not None or not resonates(self, pole) or (weak and not sweeps):
            return self
        if not pole.law and self.is_poor(index, times=1) and (guess := self._guess(index)):
            # The frequency may have drifted by whole cycles, which no small step from a fixed pole can follow.
            trial = self._with(index, replace(pole, law=guess))
            fit = trial if np.log(trial.weights / self.weights).sum() > 0 else self
        for _ in range(_MOST_LAWS):
            problem, pole = fit.linearised(index), fit.poles[index]
            if (terms := problem.supported()) == fit._terms[index]:
                break
            law = Law(problem.solve(terms)[0], terms, 1.0)
            trial = fit._with(index, replace(pole, law=law) if terms != _LINEAR else Pole(law.middle, pole.shape))
            # The linearised choice may be wrong, so the new law may lose no more than its dropped terms had to earn.
            dropped = max(len(fit._terms[index]) - len(terms), 0)
            if fit.freedom * np.log(fit.weights / trial.weights).mean() > thresholds.LAW_GAIN * dropped:
                break
            fit = trial
        found = fit.poles[index].law
        return self if sweeps and not (found and found.lowest < 1 - thresholds.DEEP_FALL) else fit

    def _guess(self, index: int) -> Law | None:
        own, residual = self._along(index)
        parameters = backbone.first_guess(*self.band.swing(own + residual), float(np.quantile(np.abs(residual), 0.1)))
        if parameters is None or not np.isfinite(parameters).all():
            return None
        parameters[:3] += 1e-6 / self.band.length
        return Law(parameters, tuple(range(TERMS - 1)), 1.0)

    def bent_where_misfit(self) -> Self:
        """One swing is one mode, so its amplitude law is tried before any second pole."""
        main = max(range(len(self.poles)), key=self.energy)
        # A law mends even what would buy no second pole, if that is more than the channels' noise.
        least = max(thresholds.NEGLIGIBLE_ENERGY * self.energy(main), 2 * thresholds.ABOVE_NOISE * self.residual.size)
        fit = self.bent(main) if self._energy(self.residual) > least or self._is_improvable() else self
        fit.poles = [pole if pole.law else replace(pole, sweep=0.0) for pole in fit.poles]
        return fit

    def without(self, index: int) -> Self:
        poorer = self._refitted([pole for i, pole in enumerate(self.poles) if i != index], _TRIAL_STEPS)
        # Only a weaker pole can be standing in for the strongest one's law.
        return poorer if index == max(range(len(self.poles)), key=self.energy) else poorer.bent_where_misfit()

    def margin(self, index: int, poorer: Self) -> float:
        lost = np.abs(poorer.residual * (self.weights / poorer.weights)[:, None]) ** 2 - np.abs(self.residual) ** 2
        gain, bins = max(float(np.sum(self._believed() * lost)), 0.0), self.freedom * len(self.weights) / 2
        loudest = np.abs(self.band.data).sum(axis=0).argmax()
        if self.weights[loudest] < thresholds.SPOILED * poorer.weights[loudest]:
            # What suits the faint channels at the loudest one's cost is their own distortion, as in a swing's height.
            gain = 0.0
        places = math.pi / max(self.poles[index].width, self.band.step)
        # The noise's level is itself estimated, as in an F test.
        return bins * math.log1p(gain / bins) - penalty(places, len(self.weights) * len(self.band.inputs))

    def holds(self, pole: Pole) -> bool:
        return self.band.span[0] < pole.centre < self.band.span[1]

    def proposals(self) -> Iterator[list[Pole]]:
        if not self._is_improvable():
            return
        band, left = self.band, np.sum(self._believed() * np.abs(self.residual) ** 2, axis=0)
        strongest = max(self.poles, key=lambda pole: float(np.linalg.norm(pole.shape * self.weights)))
        top = float(band.omega[np.convolve(left, [0.5, 1, 0.5], "same").argmax()])
        fresh = Pole(complex(-max(strongest.width, band.step / 8), top))
        # Beats pull a single pole to between the two, and leave their misfit on both sides of it.
        broadest = max(self.poles, key=lambda pole: pole.width + pole.sweep)
        shift = max(broadest.width, broadest.sweep, band.step / 2)
        halves = [Pole(complex(-broadest.width / 2, broadest.centre + side * shift)) for side in (-1, 1)]
        starts = [[*(pole for pole in self.poles if pole is not broadest), *halves]]
        starts += [[*self.poles, fresh]] * (not any(fresh.repeats(pole, band.step / 2) for pole in self.poles))
        for poles in reversed(starts):
            # Most fail, and a few steps on this band show it at a fraction of a full trial's cost.
            trial = self._refitted(poles, _TRIAL_STEPS)
            alike = any(one.repeats(other, band.stretch.resolution) for one, other in combinations(trial.poles, 2))
            if not alike and all(map(self.holds, trial.poles)) and trial.margin(-1, self) > 0:
                yield trial.poles

    def covariance(self, index: int) -> Floats:
        """Of a pole's real and imaginary parts, at the middle amplitude if it follows a law."""
        first, terms, law = sum(map(len, self._terms[:index])), self._terms[index], self.poles[index].law
        normal = self._normal_equations(self._terms)[0]
        scale = np.sqrt(np.abs(np.diag(normal))) + 1e-100
        inverse = np.linalg.inv(normal / np.outer(scale, scale) + 1e-13 * np.eye(scale.size)) / np.outer(scale, scale)
        own, middle = slice(first, first + len(terms)), (1 + law.lowest) / 2 if law else 1.0
        jacobian = np.array([backbone.pole_at(row, np.array(middle)) for row in np.eye(TERMS)[list(terms)]])
        parts = np.array([jacobian.real, jacobian.imag])
        return parts @ inverse[own, own] @ parts.T * self.noise(index) / 2


def _orthonormal(rows: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis of the rows, and the matrix that makes it from them. Dependent rows add nothing."""
    gram = rows @ rows.T
    scale = np.sqrt(gram.diagonal()) + 1e-150
    values, vectors = np.linalg.eigh(gram / scale / scale[:, None])
    kept = values > 1e-8
    mixing = (vectors[:, kept] / np.sqrt(values[kept])).T / scale
    return mixing @ rows, mixing
