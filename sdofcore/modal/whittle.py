"""Whittle's likelihood for poles on a band of several channels, after S.-K. Au's Bayesian FFT method.

In x = ω², the cross-spectrum of any linear structure under white forces is a sum of partial fractions:

    E(x) = Σ [φ gᴴ / (x − x_j) + its conjugate transpose] + N₀ + N₁·log ω,   x_j = −s_j²

φ is a mode's complex shape. g is free, so modes may share a force, and displacement, velocity and acceleration all
have this form. N holds the noise and what far modes add.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self, cast

import numpy as np
from scipy import linalg, special

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore.modal import thresholds
from sdofcore.modal.bins import Bins, burstiness
from sdofcore.modal.candidates import subspace_poles
from sdofcore.modal.search import MOST_TOGETHER, Pole, penalty

_FEWEST_EACH_SIDE, _MOST_HELD, _MOST_RANK, _MOST_STEPS = 24, 5, 3, 16
# A band spans at most this factor either side, or the background's two terms could not follow it.
_WIDEST = 5.0
# A pole that gains this many penalties needs no exact measure of it.
_DECISIVE = 6

# Each pole's log ω_d and log ζω, its φ and its g; and N₀ and N₁.
_State = tuple[Floats, Complexes, Complexes, Complexes]


class Band:
    """The usable bins within `reach` half-widths of `poles`, in groups over which the spectrum changes little.

    `spectra[group]` is the mean cross-spectrum of the few combinations of channels, `weights`, that show them best.
    """

    def __init__(self, bins: Bins, poles: Sequence[Pole], held: Sequence[Pole], reach: float) -> None:
        self.bins, step = bins, bins.step
        widest = math.log(_WIDEST) * min(reach / thresholds.LADDER[2], 1) ** 0.5
        widest /= math.sqrt(len(poles))
        factors = [math.exp(min(reach * pole.zeta, widest)) for pole in poles]
        least = _FEWEST_EACH_SIDE * step * reach / thresholds.SEARCH_REACH
        low = min(
            min(p.centre / f, max(p.centre - least, p.centre / _WIDEST)) for p, f in zip(poles, factors, strict=True)
        )
        high = max(max(p.centre * f, p.centre + least) for p, f in zip(poles, factors, strict=True))
        middle = (poles[0].centre + poles[-1].centre) / 2
        near = [each for each in held if max(low - each.centre, each.centre - high) < (high - low) / 4 + 3 * each.width]
        # The next pole on each side shapes the background from much further away.
        for side in (-1, 1):
            beyond = [each for each in held if 0 < side * (each.centre - middle) < 1.5 * (high - low)]
            if beyond and not any(each in near for each in beyond):
                near.append(min(beyond, key=lambda each: abs(each.centre - middle)))
        near.sort(key=lambda each: abs(each.centre - middle))
        self.held = near[:_MOST_HELD]
        for pole in near[_MOST_HELD:]:
            if pole.centre > max(each.centre for each in poles):
                high = min(high, pole.centre - 3 * pole.width)
            elif pole.centre < min(each.centre for each in poles):
                low = max(low, pole.centre + 3 * pole.width)
        first = max(math.ceil(low / step), 0)
        self.index = first + np.flatnonzero(bins.usable[first : max(math.floor(high / step) + 1, 0)])
        self.poles = poles

    def prepare(self) -> Self:
        bins, index, step = self.bins, self.index, self.bins.step
        self.span = ((index[0] - 0.5) * step, (index[-1] + 0.5) * step)
        whole = index[-1] - index[0] + 1 == index.size
        self.channels = bins.transform[:, index[0] : index[-1] + 1] if whole else bins.transform[:, index]
        self.directions, self.patterns = self._directions()
        self.weights = self.directions[:, : min(len(self.poles), _MOST_RANK)]
        self.series = self.weights.conj().T @ self.channels
        self.starts = self._group_starts()
        self.counts = np.diff(self.starts, append=index.size).astype(float)
        products = self.series[:, None] * self.series.conj()
        self.spectra = np.moveaxis(np.add.reduceat(products, self.starts, axis=2) / self.counts, 2, 0)
        self.edges = np.array([index[self.starts] - 0.5, index[self.starts + self.counts.astype(int) - 1] + 0.5]) * step
        self.centres = self.edges.mean(axis=0)
        self.slope = np.log(self.centres / math.sqrt(self.span[0] * self.span[1]))
        self.blur = bins.blur(self.edges / step)
        tops = (self.weights.conj().T @ bins.transform[:, bins.around(pole.centre, pole.width)] for pole in self.held)
        self.held_levels = np.array([np.vdot(top, top).real / (2 * max(top.shape[1], 1)) + 1e-12 for top in tops])
        return self

    def _directions(self) -> tuple[Complexes, Complexes]:
        """Combinations of the channels by how far the peaks stand above the flanks, and the shape that each sees."""
        count = len(self.channels)
        if count == 1:
            scale = np.linalg.norm(self.channels) / math.sqrt(self.index.size) + 1e-150
            return np.full((1, 1), 1 / scale, complex), np.full((1, 1), scale, complex)
        stride = self.index.size // max(600, 20 * count) + 1
        sample, omega = self.channels[:, ::stride], self.index[::stride].astype(float) * self.bins.step
        profiles = [pole.profile(omega, self.bins.step) for pole in self.poles]
        away = 1 / (np.sum(profiles, axis=0) + thresholds.CANCELLATION)
        flanks = (sample * away) @ sample.conj().T / away.sum()
        flanks += np.diag((thresholds.NULLING + 4 * count / omega.size) * np.diag(flanks).real + 1e-150)
        peaks = [(sample * profile**2) @ sample.conj().T for profile in profiles]
        levels = np.diag(flanks).real
        total = sum(peak / (np.sum(np.diag(peak).real / levels) + 1e-150) for peak in peaks)
        vectors = linalg.eigh(total, flanks, check_finite=False)[1][:, ::-1][:, :MOST_TOGETHER]
        return vectors, flanks @ vectors

    def _group_starts(self) -> np.ndarray:
        """Groups are finest at each pole, and grow with the distance from the nearest."""
        index, step = self.index, self.bins.step
        probes = [np.linspace(index[0], index[-1] + 1, 33)]
        places = np.array([(pole.centre / step, max(pole.width / step, 1)) for pole in (*self.poles, *self.held)])
        probes.append((places[:, :1] + places[:, 1:] * np.sinh(np.linspace(-7, 7, 29))).ravel())
        points = np.unique(np.clip(np.concatenate(probes), index[0], index[-1] + 1))
        sizes = np.hypot(places[:, 1:] * 0.4, 0.25 * (points - places[:, :1])).min(axis=0)
        sizes = np.minimum(sizes, np.minimum(points / 8, index.size / 16))
        density = 1 / np.maximum(sizes, 1)
        passed = np.append(0, np.cumsum(np.diff(points) * (density[1:] + density[:-1]) / 2))
        cuts = np.searchsorted(index, np.interp(np.arange(passed[-1]), passed, points) - 1e-6)
        starts = np.union1d(cuts, 1 + np.flatnonzero(np.diff(index) > 1))
        return starts[starts < index.size]

    def spread(self, series: Complexes) -> Complexes:
        """`series` on every bin from the band's first to its last, with zeros in the unusable ones."""
        spread = np.zeros((*series.shape[:-1], self.index[-1] - self.index[0] + 1), complex)
        spread[..., self.index - self.index[0]] = series
        return spread

    def seen_shape(self, pole: Pole) -> Complexes:
        """A pole's shape in the band's combinations: its own if it has one, or else the peak's."""
        if self.weights.shape[1] == 1:
            return np.ones(1, complex)
        if pole.shape.size:
            shape = self.weights.conj().T @ pole.shape
            return shape / (np.linalg.norm(shape) + 1e-150)
        profile = self.counts * pole.profile(self.centres, self.bins.step) ** 2
        return np.linalg.eigh(np.tensordot(profile, self.spectra, 1))[1][:, -1]


class BandFit:
    """Fisher scoring of the poles, their shapes and the linear terms. `cost` is the NLML above a perfect fit's.

    A `tolerant` fit believes no group to better than MODEL_ERROR, however many bins it has. A `plain` one takes the
    forces as independent and the background as level, which sharpens the damping where that is so.
    """

    def __init__(self, band: Band, poles: Sequence[Pole], tolerant: bool = True, plain: bool = False) -> None:
        self.band, self.rank, self._plain = band, band.weights.shape[1], plain
        self.counts = band.counts / (1 + tolerant * thresholds.MODEL_ERROR**2 * band.counts)
        # Added to the data and the model alike, so that no direction is trusted to cancel further than real ones do.
        level = np.trace(band.spectra, axis1=1, axis2=2).real / self.rank
        within = (*poles, *filter(self.holds, band.held))
        profiles = np.array([pole.profile(band.centres, band.bins.step) for pole in within])
        # Nor is an anti-resonance trusted to be as deep as the model makes it.
        skirts = (profiles**2 * band.counts @ level) / (profiles**3 @ band.counts) @ profiles
        floor = (
            thresholds.CANCELLATION * (self.rank > 1) * level + thresholds.NOTCH_DEPTH * (not plain) * skirts + 1e-12
        )
        self._floor = floor[:, None, None] * np.eye(self.rank)
        self._data = band.spectra + self._floor
        self._least = float(self.counts @ (np.linalg.slogdet(self._data)[1] + self.rank))
        self._background = np.array([np.ones(band.slope.size), band.slope / np.abs(band.slope).max() * (not plain)])
        self._background_prior = self._background[:, [0, -1]] / (thresholds.NOTCH_DEPTH * skirts[[0, -1]] + 1e-12)
        self._edges, self._last = band.edges**2, cast(Any, (None, None))
        self._run(poles)

    def _run(self, poles: Sequence[Pole], rival: float = math.inf) -> None:
        """It gives up when, at its present pace, it is far from ever costing as little as a `rival`."""
        band, every = self.band, [*poles, *self.band.held]
        self._free, self._poorer, self._dispersions = len(poles), dict[int, Self](), dict[int, float]()
        logs = np.log([(pole.centre, max(pole.width, band.bins.step / 20)) for pole in every]).reshape(-1, 2)
        shapes = np.array([band.seen_shape(pole) for pole in every], complex).reshape(-1, self.rank)
        self._state = self._start(logs, shapes)
        self.cost, self.model = self._evaluate(self._state)
        damping, held = 1e-6, bool(poles)
        for _ in range(_MOST_STEPS):
            self._normal, gradient = self._scoring(self._state, self.model)
            scale = np.sqrt(self._normal.diagonal()) + 1e-150
            normal, promise = self._normal / scale / scale[:, None], 0.0
            # The first steps find the heights, without which the poles' own steps would be wild.
            extra = np.where(np.arange(scale.size) < 2 * self._free, 1e6 * held, 0)
            for attempt in range(8):
                if attempt % 2 == 0:
                    step = np.linalg.solve(normal + np.diag(damping + extra), gradient / scale) / scale
                    promise = promise or float(step @ gradient)
                trial = self._moved(step * 0.4 ** (attempt % 2 + attempt // 4))
                cost, model = self._evaluate(trial)
                if cost < self.cost:
                    break
                damping = max(damping, 1e-3) * 4
            else:
                break
            gained, self._state, self.cost, self.model = self.cost - cost, trial, cost, model
            damping = max(damping / 5, 1e-6)
            if not held and (promise < 0.1 or gained < max(5e-3 * self.cost, (self.cost - rival) / _MOST_STEPS)):
                break
            held = held and gained > self.cost
        found = np.exp(self._state[0][: self._free])
        shapes = self._state[1] @ band.patterns[:, : self.rank].T
        self.poles = [
            Pole(complex(-width, centre), shape) for (centre, width), shape in zip(found, shapes, strict=False)
        ]

    def _start(self, logs: Floats, shapes: Complexes) -> _State:
        """Independent modes over a low, level background, which is sure to be positive."""
        band = self.band
        peaks = np.abs(self._fractions(logs)[0].imag)
        along = np.einsum("pa,gab,pb->pg", shapes.conj(), band.spectra, shapes).real
        near = band.counts * peaks**2 * (along > 0)
        heights = (near * along).sum(axis=1) / ((near * peaks).sum(axis=1) + 1e-300)
        heights[self._free :] = np.minimum(heights[self._free :], 2 * band.held_levels)
        noise = np.zeros((2, self.rank, self.rank), complex)
        diagonal = np.sort(np.diagonal(band.spectra, axis1=1, axis2=2).real, axis=0)
        noise[0] = np.diag(diagonal[len(diagonal) // (4 if len(logs) else 2)] + 1e-12)
        # Even alone, a velocity's peak is lopsided by 2ζ, and an acceleration's by 4ζ.
        alone = thresholds.PRIOR_SLACK / 2 + 3 * np.exp(logs[:, 1] - logs[:, 0])
        self._lopsided = 2 / ((alone if self._plain else thresholds.LOPSIDED) * heights + 1e-150)[: self._free]
        return logs, shapes, 0.4j * heights[:, None] * shapes, noise

    def _fractions(self, logs: Floats) -> tuple[Complexes, Complexes]:
        """1/(x − x_j) averaged over each group and scaled to peak at i, and its derivative by ω_d + iζω."""
        # Each step asks for those of the state that it has just accepted.
        if self._last[0] is not logs:
            parts = np.exp(logs)
            roots = parts[:, :1] + 1j * parts[:, 1:]
            squares = roots**2
            low, high = self._edges[0] - squares, self._edges[1] - squares
            values = np.log(high / low) * (squares.imag / (self._edges[1] - self._edges[0]))
            derivatives, blur = 2 * roots * squares.imag / (low * high), self.band.blur
            self._last = logs, ((values, derivatives) if blur is None else (values @ blur, derivatives @ blur))
        return self._last[1]

    def _evaluate(self, state: _State) -> tuple[float, Complexes]:
        logs, shapes, references, noise = state
        residues = (shapes[:, :, None] * references.conj()[:, None]).reshape(len(logs), self.rank**2)
        half = (self._fractions(logs)[0].T @ residues).reshape(-1, self.rank, self.rank)
        model = half + half.conj().swapaxes(1, 2) + self._floor
        model += (self._background.T @ noise.reshape(2, -1)).reshape(model.shape)
        strain = self._strain(state)
        least = self._least - float(strain @ strain) / 2
        if self._free > 1:
            least -= self.rank * float(np.log1p(np.sum(np.abs(self._shared(state)[0]) ** 2, axis=1)).sum())
        if self.rank == 1:
            level = model[:, 0, 0].real
            if not level.min() > 0:
                return math.inf, model
            return float(self.counts @ (np.log(level) + self._data[:, 0, 0].real / level)) - least, model
        try:
            root = np.linalg.cholesky(model)
        except np.linalg.LinAlgError:
            return math.inf, model
        terms = 2 * np.log(np.diagonal(root, axis1=1, axis2=2).real).sum(axis=1)
        terms += np.trace(np.linalg.solve(model, self._data), axis1=1, axis2=2).real
        return float(self.counts @ terms) - least, model

    def _strain(self, state: _State) -> Floats:
        """In deviations of their priors: how lopsided each free peak is, how large each held one, and how far below 0
        the background is at the band's ends. Without these, one term can cancel another and mimic any shape."""
        _, shapes, references, noise = state
        free = self._free
        lopsided = np.vecdot(shapes[:free], references[:free]).real * self._lopsided
        sunken = np.minimum(noise.trace(0, 1, 2).real @ self._background_prior, 0)
        return np.concatenate(
            [lopsided, (references[free:] / self.band.held_levels[:, None]).view(float).ravel(), sunken]
        )

    def _shared(self, state: _State) -> tuple[Complexes, Complexes]:
        """The part of each free g that lies across its φ, which only a shared force makes; and its projector.

        Its prior is Student's: it holds the part near 0, which sharpens close modes' shapes, unless the data insist.
        """
        shapes, references = state[1][: self._free], state[2][: self._free]
        norms = np.linalg.norm(shapes, axis=1)[:, None, None] + 1e-150
        across = norms * np.eye(self.rank) - shapes[:, :, None] * shapes.conj()[:, None] / norms
        across *= self._lopsided[:, None, None] / thresholds.PRIOR_SLACK
        odd = np.sum(shapes.conj() * references, axis=1).real * self._lopsided / thresholds.PRIOR_SLACK
        return np.column_stack([np.einsum("pab,pb->pa", across, references), odd]), across

    def _shared_rows(self, state: _State, by_lopsided: Floats) -> tuple[Floats, Floats]:
        """That prior as least squares about the present state: the residuals and their Jacobian."""
        free, rank, (parts, across) = self._free, self.rank, self._shared(state)
        weights = np.sqrt(2 * rank / (1 + np.sum(np.abs(parts) ** 2, axis=1)))
        size = by_lopsided.shape[1]
        jacobian = np.zeros((free, rank + 1, size), complex)
        jacobian[:, rank] = by_lopsided * weights[:, None] / thresholds.PRIOR_SLACK
        for i, (shape, reference) in enumerate(zip(state[1][: free * (rank > 1)], state[2], strict=False)):
            by_reference = (weights[i] * across[i][:, :, None] * [1, 1j]).reshape(rank, -1)
            first = 2 * free + 2 * rank * i
            jacobian[i, :rank, first : first + 2 * rank] = (
                -by_reference * np.vdot(shape, reference) / np.vdot(shape, shape)
            )
            jacobian[i, :rank, first + 2 * rank * free :][:, : 2 * rank] = by_reference
        residuals, rows = (weights[:, None] * parts).ravel(), jacobian.reshape(-1, size)
        return np.concatenate([residuals.real, residuals.imag]), np.vstack([rows.real, rows.imag])

    def _strain_jacobian(self, state: _State, strain: Floats, size: int) -> Floats:
        _, shapes, references, noise = state
        free, jacobian, first = self._free, np.zeros((strain.size, size)), 2 * self._free
        for block in (references, shapes)[self.rank == 1 :]:
            rows = np.ascontiguousarray(block[:free]).view(float) * self._lopsided[:, None]
            jacobian[np.arange(free)[:, None], first + np.arange(rows.size).reshape(rows.shape)] = rows
            first += rows.size
        held = np.arange(2 * references[free:].size)
        jacobian[free + held, first + held] = np.repeat(1 / self.band.held_levels, 2 * self.rank)
        by_noise = (self._background_prior * (strain[-2:] < 0)).T[:, :, None] * np.eye(self.rank).ravel()
        jacobian[-2:, -noise.size :] = by_noise.reshape(2, -1)
        return jacobian

    def _scoring(self, state: _State, model: Complexes) -> tuple[Floats, Floats]:
        """Fisher's information and the score. The order is: log ω_d and log ζω, then φ, g and N."""
        logs, shapes, references, _ = state
        rank, free, groups = self.rank, self._free, len(model)
        whiten = model.real**-0.5 if rank == 1 else np.linalg.inv(np.linalg.cholesky(model))
        values, derivatives = self._fractions(logs)
        # Each derivative of the whitened model is a·bᴴ plus its conjugate transpose.
        axes = whiten.swapaxes(1, 2) * self.counts[:, None, None] ** 0.25
        left, right = shapes @ axes, references @ axes
        parts = np.exp(logs[:free]) * [1, 1j]
        moved = derivatives[:free].T[:, :, None] * parts + (values[:free].T[:, :, None])
        blocks = [(moved[..., None] * left[:, :free, None])[..., None] * right[:, :free, None, None].conj()]
        if rank > 1:
            by_shape = axes[:, None, :, :, None] * (values.T[:, :, None] * right.conj())[:, :free, None, None]
            blocks.append(by_shape[:, :, :, None] * np.array([1, 1j])[:, None, None])
        by_reference = (values.T[:, :, None] * left)[:, :, None, :, None] * axes.conj()[:, None, :, None]
        blocks.append(by_reference[:, :, :, None] * np.array([1, -1j])[:, None, None])
        outer = axes[:, :, None, :, None] * axes.conj()[:, None, :, None] * ((1 + 1j) / 2)
        blocks.append(self._background.T[:, :, None, None, None, None] * outer[:, None])
        half = np.concatenate([block.reshape(groups, -1, rank, rank) for block in blocks], axis=1)
        # The real and imaginary parts of a Hermitian matrix are orthogonal, so their sum keeps all of it.
        jacobian = np.empty((half.shape[1], groups, rank, rank))
        np.add(half.real + half.imag, (half.real - half.imag).swapaxes(2, 3), out=jacobian.swapaxes(0, 1))
        misfit = whiten @ self._data @ whiten.conj().swapaxes(1, 2) - np.eye(rank)
        root = np.sqrt(self.counts)[:, None, None]
        rows = jacobian.reshape(len(jacobian), -1)
        strain = self._strain(state)
        prior = self._strain_jacobian(state, strain, len(rows))
        if free > 1:
            more, by_shared = self._shared_rows(state, prior[:free])
            strain, prior = np.append(strain, more), np.vstack([prior, by_shared])
        return rows @ rows.T + prior.T @ prior, rows @ ((misfit.real + misfit.imag) * root).ravel() - strain @ prior

    def _moved(self, step: Floats) -> _State:
        logs, shapes, references = self._state[0].copy(), self._state[1].copy(), self._state[2].copy()
        noise = self._state[3]
        free, rank, bins = self._free, self.rank, self.band.bins
        moves = step[: 2 * free].reshape(-1, 2)
        widths = np.maximum(np.exp(logs[:free, 1]), bins.step) / np.exp(logs[:free, 0])
        step = step / max(np.abs(moves[:, 1]).max(initial=1.0), np.abs(moves[:, 0] / widths).max(initial=1.0))
        logs[:free] += step[: 2 * free].reshape(-1, 2)
        logs[:free, 1] = np.maximum(logs[:free, 1], math.log(bins.step / 20))
        rest = step[2 * free :]
        if rank > 1:
            shapes[:free] += rest[: 2 * free * rank].view(complex).reshape(-1, rank)
            rest = rest[2 * free * rank :]
        references += rest[: 2 * references.size].view(complex).reshape(-1, rank)
        half = rest[2 * references.size :].reshape(noise.shape) * ((1 + 1j) / 2)
        return logs, shapes, references, noise + half + half.conj().swapaxes(1, 2)

    def without(self, index: int) -> Self:
        if index not in self._poorer:
            self._poorer[index] = poorer = copy.copy(self)
            rest = [pole for i, pole in enumerate(self.poles) if i != index]
            poorer._run(rest, self.cost + _DECISIVE * self.penalty(index))
        return self._poorer[index]

    def penalty(self, index: int) -> float:
        return penalty(math.pi / max(self.poles[index].width, self.band.bins.step), len(self.band.channels))

    def margin(self, index: int, poorer: Self) -> float:
        gain, needed = poorer.cost - self.cost, self.penalty(index)
        if gain < needed:
            return gain - needed
        # Bursts and the model's error both discount a group's bins, and the cost has allowed for one of them.
        allowed = float(np.median(self.band.counts / self.counts))
        return gain * allowed / (allowed + self.dispersion(index) - 1) - needed

    def holds(self, pole: Pole) -> bool:
        return self.band.span[0] < pole.centre < self.band.span[1]

    def proposals(self) -> Iterator[list[Pole]]:
        if not all(self.is_clear(index) for index in range(len(self.poles))):
            return
        # What a bursty force leaves would earn no pole.
        excess = (self.cost - self.freedom / 2) / max(self.dispersion(0) - 1, 1)
        band, resolution = self.band, self.band.bins.resolution
        series = band.spread(band.directions.conj().T @ band.channels)
        found = [
            replace(pole, shape=band.patterns @ pole.shape)
            for pole in subspace_poles(series, band.span)
            if not any(pole.shapeless().repeats(other, resolution) for other in band.held)
        ]
        if len(found) > len(self.poles):
            yield found
        # Two peaks in one channel's spectrum show sooner as a misfit than as a second state.
        if excess > penalty(1, 1) / 2:
            *rest, broadest = sorted(self.poles, key=lambda pole: pole.width)
            halves = [complex(-0.6, side) * broadest.width + 1j * broadest.centre for side in (-0.7, 0.7)]
            yield [*rest, *(replace(broadest, s=s) for s in halves)]

    @property
    def freedom(self) -> float:
        """Twice the cost that a right model leaves."""
        return max(float(self.rank**2 * np.sum(self.counts / self.band.counts) - len(self._normal) * 0.7), 3.0)

    @cached_property
    def covariance(self) -> Floats:
        """Of each pole's log ω_d and log ζω, if all bins were independent."""
        scale = np.sqrt(np.diag(self._normal)) + 1e-150
        inverse = np.linalg.inv(self._normal / np.outer(scale, scale) + 1e-9 * np.eye(scale.size))
        own = slice(2 * self._free)
        return inverse[own, own] / np.outer(scale[own], scale[own])

    def _dual(self, index: int) -> Complexes:
        """The combination that passes one pole whole, and as little of the other free ones as is safe."""
        shapes = self._state[1][: self._free]
        if self.rank == 1:
            return shapes[index]
        others = np.delete(shapes, index, axis=0)
        others = others / (np.linalg.norm(others, axis=1, keepdims=True) + 1e-150)
        dual = np.linalg.solve(
            others.T @ others.conj() + 3 * thresholds.CANCELLATION * np.eye(self.rank), shapes[index]
        )
        return dual / (np.vdot(shapes[index], dual) + 1e-300)

    def along(self, index: int) -> tuple[Complexes, Floats, Floats, Floats]:
        """In that combination: the bins, and for each group the measured and fitted power and every pole's own peak."""
        dual, (logs, shapes, references, _) = self._dual(index), self._state
        measured, fitted, floor = (
            np.einsum("a,gab,b->g", dual.conj(), each, dual).real
            for each in (self.band.spectra, self.model, self._floor)
        )
        measured, fitted = measured + 1e-12, np.maximum(fitted - floor, floor * thresholds.CANCELLATION)
        heights = -2 * ((shapes @ dual.conj()) * (references.conj() @ dual)).imag
        return dual.conj() @ self.band.series, measured, fitted, heights[:, None] * self._fractions(logs)[0].imag

    def is_clear(self, index: int) -> bool:
        """Whether a pole stands clear of the valleys on its two sides, and makes a good part of that peak itself."""
        pole, fitted = self.poles[index], self.along(index)[2]
        distance = np.abs(self.band.centres - pole.centre)
        # A lopsided peak's top lies up to a half-width or two from its pole.
        core = np.flatnonzero(distance <= max(2 * pole.width, distance.min()))
        top = core[fitted[core].argmax()]
        deeper, shallower = sorted([fitted[: top + 1].min(), fitted[top:].min()])
        own = 2 * abs(np.vdot(self._state[2][index], self._dual(index)))
        valleys = max(math.sqrt(deeper * shallower), shallower * thresholds.CORNER / thresholds.CLEARANCE)
        return bool(thresholds.CLEARANCE * valleys < fitted[top] < thresholds.CLEARANCE * own)

    def gain_if_general(self) -> float:
        """What a plain fit would gain as a general one, by the score test."""
        general = copy.copy(self)
        general._background = np.array([self._background[0], self.band.slope])
        general._lopsided = self._lopsided * thresholds.PRIOR_SLACK
        normal, score = general._scoring(self._state, self.model)
        scale = np.sqrt(np.diag(normal)) + 1e-150
        return (
            float(
                score
                / scale
                @ np.linalg.solve(normal / np.outer(scale, scale) + 1e-6 * np.eye(scale.size), score / scale)
            )
            / 2
        )

    def dispersion(self, index: int) -> float:
        """How many bins count as one for this pole: more than 1 where the force comes in bursts."""
        if index not in self._dispersions:
            band, pole = self.band, self.poles[index]
            series, _, fitted, _ = self.along(index)
            force = band.spread(series / np.sqrt(np.repeat(fitted, band.counts.astype(int))))
            self._dispersions[index] = max(burstiness(force, pole.width / band.bins.step), band.bins.dispersion)
        return self._dispersions[index]

    def misfit(self, index: int, dispersion: float) -> tuple[float, float]:
        """χ² per degree of freedom over a dozen blocks of the band, and the chance of one as large."""
        dual = self._dual(index)
        measured, fitted = (np.einsum("a,gab,b->g", dual.conj(), each, dual).real for each in (self._data, self.model))
        starts = _block_starts(measured.size)
        counts = np.add.reduceat(self.band.counts, starts)
        ratio = np.add.reduceat(self.band.counts * measured / fitted, starts) / counts
        statistic = float(np.sum(deviance_residual(ratio, counts) ** 2)) / dispersion
        freedom = max(starts.size - 2 * self._free - 3, 3)
        return statistic / freedom, float(special.chdtrc(freedom, statistic))

    def shape(self, index: int) -> Complexes:
        """The pole's shape in every channel: its residue in their cross-spectra with the fitted combinations."""
        band, (logs, shapes, references, _) = self.band, self._state
        if len(band.channels) == self.rank:
            return band.patterns @ shapes[index]
        sums = np.add.reduceat(band.channels[:, None] * band.series.conj(), band.starts, axis=2)
        values = self._fractions(logs)[0]
        terms = [values[:, :, None] * references.conj()[:, None], values.conj()[:, :, None] * shapes.conj()[:, None]]
        terms.append((self._background[:, None, :, None] * np.eye(self.rank)[:, None]).reshape(-1, *terms[0].shape[1:]))
        level = np.trace(self.model, axis1=1, axis2=2).real
        # The other channels' own noise does not fall with the peak, so the flanks count for less.
        weights = np.sqrt(band.counts / (level * (level + level.max() / 10)))
        design = (np.concatenate(terms) * weights[:, None]).reshape(-1, weights.size * self.rank).T
        targets = (sums * (weights / band.counts)).transpose(2, 1, 0).reshape(len(design), -1)
        scale = np.linalg.norm(design, axis=0) + 1e-150
        return np.linalg.lstsq(design / scale, targets, rcond=1e-3)[0][index] / scale[index]


@cache
def _block_starts(groups: int) -> np.ndarray:
    return np.unique(np.linspace(0, groups, 14, endpoint=False).astype(int))


def deviance_residual(ratio: Floats, counts: Floats | float) -> Floats:
    """About N(0, 1) for the mean of `counts` unit exponential variables."""
    return np.sign(ratio - 1) * np.sqrt(2 * counts * np.maximum(ratio - 1 - np.log(ratio + 1e-300), 0.0))
