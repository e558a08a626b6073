"""Whittle's likelihood for poles on a band of several channels, after S.-K. Au's Bayesian FFT method.

In x = ω², the cross-spectrum of any linear structure under white forces is a sum of partial fractions:

    E(x) = Σ [φ gᴴ / (x − x_j) + its conjugate transpose] + N₀ + N₁·log ω,   x_j = −s_j²

φ is a mode's complex shape. g is free, so modes may share a force, and displacement, velocity and acceleration all
have this form. N holds the noise and what far modes add.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, ndimage, special

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.least_squares import DampedSteps
from sdofcore.modal import thresholds
from sdofcore.modal.bins import Bins, burstiness
from sdofcore.modal.search import Pole, penalty

_FEWEST_EACH_SIDE, _FEWEST_AVERAGED, _MOST_HELD, _MOST_RANK, _MOST_STEPS = 24, 6, 5, 3, 16
# A band spans at most this factor either side, or the background's two terms could not follow it.
_WIDEST = 5.0
# A pole that gains this many penalties needs no exact measure of it.
_DECISIVE = 6
# A step that gains less than this has moved the fit by under a standard error, and the next would by far less.
_SETTLED = 0.5

# Bins count equally as flanks below this share of a peak's height; and a fit is shown down to this share of its floor.
_FLANK_LEVEL, _LEAST_SHOWN = 0.03, 0.03
# Where the groups' sizes are worked out: across the band, and in half-widths from each pole.
_ACROSS, _AROUND = np.linspace(0, 1, 33), np.sinh(np.linspace(-7, 7, 29))
_PARTS = np.array([1, 1j])


class Band:
    """The usable bins within `reach` half-widths of `poles`, in groups over which the spectrum changes little.

    `spectra[group]` is the mean cross-spectrum of the few combinations of channels, `weights`, that show them best.
    """

    def __init__(self, bins: Bins, poles: Sequence[Pole], held: Sequence[Pole], reach: float) -> None:
        self.bins, self.poles, step = bins, poles, bins.step
        widest = math.log(_WIDEST) * math.sqrt(min(reach / thresholds.LADDER[2], 1) / len(poles))
        least, low, high = _FEWEST_EACH_SIDE * step * reach / thresholds.SEARCH_REACH, math.inf, 0.0
        for pole in poles:
            factor = math.exp(min(reach * pole.zeta, widest))
            low = min(low, pole.centre / factor, max(pole.centre - least, pole.centre / _WIDEST))
            high = max(high, pole.centre * factor, pole.centre + least)
        middle = (poles[0].centre + poles[-1].centre) / 2
        near = [each for each in held if max(low - each.centre, each.centre - high) < (high - low) / 4 + 3 * each.width]
        # The next pole on each side shapes the background from much further away.
        for side in (-1, 1):
            beyond = [each for each in held if 0 < side * (each.centre - middle) < 1.5 * (high - low)]
            if beyond and not any(each in near for each in beyond):
                near.append(min(beyond, key=lambda each: abs(each.centre - middle)))
        self.held = sorted(near, key=lambda each: abs(each.centre - middle))[:_MOST_HELD]
        first = max(math.ceil(low / step), 0)
        self.index = first + np.flatnonzero(bins.usable[first : max(math.floor(high / step) + 1, 0)])

    def prepare(self) -> Self:
        bins, index, step = self.bins, self.index, self.bins.step
        first, stop = int(index[0]), int(index[-1]) + 1
        self.span = ((first - 0.5) * step, (stop - 0.5) * step)
        self.channels = bins.transform[:, slice(first, stop) if stop - first == index.size else index]
        directions, patterns = self._directions()
        rank = min(len(self.poles), _MOST_RANK)
        self.weights, self.patterns, self._spare = directions[:, :rank], patterns[:, :rank], directions[:, rank:]
        self.series = self.weights.conj().T @ self.channels
        cuts = self._cuts(first, stop)
        self.starts, self.counts = cuts[:-1], (cuts[1:] - cuts[:-1]).astype(float)
        products = self.series[:, None] * self.series.conj()
        self.spectra = (np.add.reduceat(products, self.starts, axis=2) / self.counts).transpose(2, 0, 1)
        edges = np.array([index[self.starts] - 0.5, index[cuts[1:] - 1] + 0.5])
        self.squared_edges, self.blur = (edges * step) ** 2, bins.blur(edges)
        self.centres = (edges[0] + edges[1]) * (step / 2)
        self.slope = np.log(self.centres / math.sqrt(self.span[0] * self.span[1]))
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
        profiles, adjoint = np.array([pole.profile(omega, self.bins.step) for pole in self.poles]), sample.conj().T
        away = 1 / (profiles.sum(axis=0) + _FLANK_LEVEL)
        flanks = (sample * (away / away.sum())) @ adjoint
        levels = flanks.diagonal().real + 1e-150
        flanks += np.diag((thresholds.NULLING + 4 * count / omega.size) * levels)
        heights = profiles**2 @ (np.abs(adjoint) ** 2 @ (1 / levels)) + 1e-150
        vectors = linalg.lapack.zhegv((sample * (1 / heights @ profiles**2)) @ adjoint, flanks)[1][:, ::-1]
        return vectors, flanks @ vectors

    def unseen_peak(self, width: float) -> Pole | None:
        """A peak of about this half-width in the best combination that is not fitted, unless it is a held pole's."""
        power = np.abs(self._spare[:, :1].conj().T @ self.channels).sum(axis=0) ** 2
        level = ndimage.uniform_filter1d(power, max(round(2 * width / self.bins.step), _FEWEST_AVERAGED))
        peak = Pole(complex(-width, self.index[level.argmax()] * self.bins.step))
        known = any(peak.repeats(other, self.bins.resolution) for other in self.held)
        return peak if level.max() > thresholds.CLEARANCE * np.median(level) and not known else None

    def _cuts(self, first: int, stop: int) -> np.ndarray:
        """Where in `index` the groups meet. They are finest at each pole, and none spans an unusable bin."""
        index, step = self.index, self.bins.step
        places = np.array([(pole.centre / step, max(pole.width / step, 1)) for pole in (*self.poles, *self.held)])
        centres, widths = places[:, :1], places[:, 1:]
        points = np.append(first + (stop - first) * _ACROSS, centres + widths * _AROUND)
        points = np.sort(points[(points >= first) & (points <= stop)])
        sizes = np.hypot(0.4 * widths, 0.25 * (points - centres)).min(axis=0)
        density = 1 / np.maximum(np.minimum(sizes, np.minimum(points / 8, index.size / 16)), 1)
        passed = np.zeros(points.size)
        passed[1:] = ((points[1:] - points[:-1]) * (density[1:] + density[:-1]) / 2).cumsum()
        meet = np.ones(index.size + 1, bool)
        meet[1:-1] = index[1:] - index[:-1] > 1
        meet[index.searchsorted(np.interp(np.arange(passed[-1]), passed, points) - 1e-6)] = True
        return meet.nonzero()[0]

    def fractions(self, logs: Floats) -> tuple[Complexes, Complexes]:
        """For each pole's log ω_d and log ζω: 1/(x − x_j) averaged over each group and scaled to peak at i, and its
        derivatives by those two."""
        parts = np.exp(logs) * _PARTS
        roots = parts[:, :1] + parts[:, 1:]
        squares, (starts, stops) = roots * roots, self.squared_edges
        low, high = starts - squares, stops - squares
        values = np.log(high / low) * (squares.imag / (stops - starts))
        slopes = ((2 * roots * squares.imag) / (low * high))[:, None] * parts[:, :, None] + values[:, None]
        return (values, slopes) if self.blur is None else (values @ self.blur, slopes @ self.blur)

    def spread(self, series: Complexes) -> Complexes:
        """`series` on every bin from the band's first to its last, with zeros in the unusable ones."""
        spread = np.zeros((*series.shape[:-1], self.index[-1] - self.index[0] + 1), complex)
        spread[..., self.index - self.index[0]] = series
        return spread

    def seen_shape(self, pole: Pole) -> Complexes:
        """The shape of a pole's peak, in the band's combinations."""
        profile = self.counts * pole.profile(self.centres, self.bins.step) ** 2
        return np.linalg.eigh(np.tensordot(profile, self.spectra, 1))[1][:, -1]


class _Terms(NamedTuple):
    """E = Σ value·φ·gᴴ + its conjugate transpose, over the free poles, the held ones and the background.

    The background has one term along each axis, whose value is 1 + i·log ω. After the groups, `values` has a column
    for each prior. What that makes of the same sum is the prior's strain, a matrix which should be small.
    """

    logs: Floats
    shapes: Complexes
    references: Complexes
    values: Complexes
    slopes: Complexes


class _State(NamedTuple):
    """The `model` that the terms make, what whitens it, and the whitened misfit followed by minus the strains."""

    terms: _Terms
    model: Complexes
    whiten: Complexes
    misfit: Complexes


class BandFit:
    """Fisher scoring of the poles, their shapes and the linear terms. `cost` is the NLML above a perfect fit's.

    A `tolerant` fit believes no group to better than MODEL_ERROR, however many bins it has. A `plain` one takes the
    forces as independent and the background as level, which sharpens the damping where that is so.
    """

    def __init__(self, band: Band, poles: Sequence[Pole], tolerant: bool = True, plain: bool = False) -> None:
        self.band, self.rank, self._plain = band, band.weights.shape[1], plain
        self.counts = band.counts / (1 + tolerant * thresholds.MODEL_ERROR**2 * band.counts)
        level, self._eye = band.spectra.trace(0, 1, 2).real / self.rank, np.eye(self.rank)
        within = (*poles, *filter(self.holds, band.held))
        profiles = np.array([pole.profile(band.centres, band.bins.step) for pole in within])
        skirts = (profiles**2 * band.counts @ level) / (profiles**3 @ band.counts) @ profiles
        self._notch = thresholds.NOTCH_DEPTH * skirts + 1e-12
        # Added to the data and the model alike, so that no direction is trusted to cancel further than real ones do,
        # and no anti-resonance to be as deep as the model makes it.
        floor = thresholds.CANCELLATION * (self.rank > 1) * level + (1e-12 if plain else self._notch)
        self._floor = floor[:, None, None] * self._eye
        self._data = band.spectra + self._floor
        self._least = float(self.counts @ np.linalg.slogdet(self._data)[1])
        self._run(poles)

    def _run(self, poles: Sequence[Pole], rival: float = math.inf) -> None:
        """It gives up when, at its present pace, it is far from ever costing as little as a `rival`."""
        self._free, self._poorer, self._dispersions = len(poles), dict[int, Self](), dict[int, float]()
        self.cost, state = self._evaluate(self._start(poles))
        assert state
        self._at, descent = state, DampedSteps(1e-3, factor=8, least=1e-6, least_retry=0.02, attempts=4)
        for _ in range(_MOST_STEPS):
            self._normal, score, self._scale = self._scoring(self._at)
            if not (taken := descent.take(self._normal, score, self.cost, self._attempt)) or not taken[1]:
                break
            gained, self.cost, self._at = self.cost - taken[0], taken[0], taken[1]
            # A step that was cut short gains little too, however far there is to go.
            small = max(_SETTLED, 5e-3 * self.cost)
            settled = gained < small and _promise(self._normal, score) < 4 * small
            if settled or gained < (self.cost - rival) / _MOST_STEPS:
                break
        self._terms = self._at.terms
        shapes = self._terms.shapes @ self.band.patterns.T
        found = zip(np.exp(self._terms.logs).tolist(), shapes, strict=False)
        self.poles = [Pole(complex(-width, centre), shape) for (centre, width), shape in found]

    def _start(self, poles: Sequence[Pole]) -> _Terms:
        """Independent modes over a low, level background, which is sure to be positive."""
        band, every, free, groups = self.band, [*poles, *self.band.held], len(poles), self.counts.size
        logs = np.log([(pole.centre, max(pole.width, band.bins.step / 20)) for pole in every]).reshape(-1, 2)
        shapes = np.ones((len(every) + 1, 1), complex)
        if self.rank > 1:
            shapes = np.array([*map(band.seen_shape, every), *self._eye], complex)
        fractions, slopes = band.fractions(logs)
        along = np.einsum("pa,gab,pb->pg", shapes.conj(), band.spectra, shapes).real
        near = band.counts * fractions.imag**2
        heights = np.vecdot(near, along[: len(every)]) / (np.vecdot(near, np.abs(fractions.imag)) + 1e-300)
        heights[free:] = np.minimum(heights[free:], 2 * band.held_levels)
        noise = np.sort(along[len(every) :])[:, groups // (4 if every else 2)] + 1e-12
        values = np.zeros((len(shapes), groups + free + 2 * len(band.held) + 2), complex)
        values[: len(every), :groups] = fractions
        values[len(every) :, :groups] = 1 if self._plain else 1 + 1j * band.slope
        # The strains are how lopsided each free peak is, both parts of each held one, and how far below 0 the
        # background is at the band's ends. Without them, one term can cancel another and mimic any shape.
        for i, pole in enumerate(poles):
            # Even alone, a velocity's peak is lopsided by 2ζ, and an acceleration's by 4ζ.
            usual = thresholds.PRIOR_SLACK / 2 + 3 * pole.zeta if self._plain else thresholds.LOPSIDED
            values[i, groups + i] = 1 / (usual * heights[i] + 1e-150)
        for i, level in enumerate(band.held_levels):
            values[free + i, groups + free + 2 * i :][:2] = _PARTS / (2 * level)
        values[len(every) :, -2:] = values[-1, [0, groups - 1]] / self._notch[[0, -1]]
        references = np.concatenate([0.4j * heights, noise / 2])[:, None] * shapes
        return _Terms(logs[:free], shapes, references, values, slopes[:free])

    def _evaluate(self, terms: _Terms) -> tuple[float, _State | None]:
        groups, rank = self.counts.size, self.rank
        residues = (terms.shapes[:, :, None] * terms.references.conj()[:, None]).reshape(-1, rank * rank)
        half = (terms.values.T @ residues).reshape(-1, rank, rank)
        misfit = -half - half.conj().swapaxes(1, 2)
        model, strains = self._floor - misfit[:groups], misfit[groups:]
        if (whiten := _whitener(model)) is None:
            return math.inf, None
        misfit[:groups] = whiten @ self._data @ whiten.conj().swapaxes(1, 2) - self._eye
        strains[-2:] = np.maximum(strains[-2:].real * self._eye, 0)
        each = misfit[:groups].diagonal(0, 1, 2).real - 2 * np.log(whiten.diagonal(0, 1, 2).real)
        cost = (self.counts @ each).sum() - self._least + np.vdot(strains, strains).real / 2
        if self._free > 1:
            cost += rank * np.log1p(self._shared(misfit)).sum()
        return float(cost), _State(terms, model, whiten, misfit)

    def _shared(self, misfit: Complexes) -> Floats:
        """The square of each free peak's odd part, which only a shared force makes, over a tighter prior's.

        That prior is Student's: it holds the part near 0, which sharpens close modes' shapes, unless the data insist.
        """
        return (np.abs(misfit[self.counts.size :][: self._free] / thresholds.PRIOR_SLACK) ** 2).sum(axis=(1, 2))

    def _scoring(self, state: _State) -> tuple[Floats, Floats, Floats]:
        """Fisher's information and the score, by log ω_d and log ζω, then φ and g, each over its scale; and those."""
        _, shapes, references, values, slopes = state.terms
        groups, free, rank, columns = self.counts.size, self._free, self.rank, values.shape[1]
        axes = np.empty((rank, rank, columns), complex)
        axes[..., :groups], axes[..., groups:] = state.whiten.T, self._eye[:, :, None]
        left = (shapes @ axes.reshape(rank, -1)).reshape(-1, rank, columns)
        right = (references[:free] @ axes.reshape(rank, -1)).reshape(-1, rank, columns).conj()
        # Each derivative of the whitened model is a·bᴴ plus its conjugate transpose.
        vectors = values[:, None] * left
        if rank > 1:
            vectors = np.concatenate([(values[:free, None] * right).conj(), vectors])
        half = np.zeros((2 * free + 2 * rank * len(vectors), rank, rank, columns), complex)
        peaks = (left[:free, :, None] * right[:, None])[:, None, ..., :groups]
        half[: 2 * free, ..., :groups] = (slopes[:, :, None, None] * peaks).reshape(-1, rank, rank, groups)
        turned = (axes[:, None] * _PARTS[:, None, None]).conj().reshape(-1, 1, rank, columns)
        half[2 * free :] = (vectors[:, None, :, None] * turned).reshape(-1, rank, rank, columns)
        # The real and imaginary parts of a Hermitian matrix are orthogonal, so their sum keeps all of it.
        half *= 1 - 1j
        rows, misfit = half.real - half.imag.swapaxes(1, 2), (state.misfit.real + state.misfit.imag).transpose(1, 2, 0)
        weights = np.ones(misfit.shape)
        weights[..., :groups], weights[..., -2:] = self.counts, misfit[..., -2:] > 0
        if free > 1:
            weights[..., groups:][..., :free] += 2 * rank / thresholds.PRIOR_SLACK**2 / (1 + self._shared(state.misfit))
        weighted = (rows * weights).reshape(len(rows), -1)
        normal = weighted @ rows.reshape(len(rows), -1).T
        scale = np.sqrt(normal.diagonal()) + 1e-150
        return normal / scale / scale[:, None], weighted @ misfit.ravel() / scale, scale

    def _attempt(self, step: Floats) -> tuple[float, _State | None]:
        """The step, or a part of it where the whole would sink the model too near 0."""
        at, free, least, step = self._at.terms, self._free, self.band.bins.step, step / self._scale
        # A pole that leaps by more than its own width leaves the valley that the step was computed in.
        moves = zip(step[: 2 * free].reshape(-1, 2).tolist(), np.exp(at.logs).tolist(), strict=True)
        step /= max([1, *(max(abs(a) * centre / max(width, least), abs(b)) for (a, b), (centre, width) in moves)])
        for part in (step, 0.4 * step):
            logs, shapes, _, values, slopes = at
            vectors = part[2 * free :].view(complex).reshape(-1, self.rank)
            if self.rank > 1:
                shapes = np.concatenate([shapes[:free] + vectors[:free], shapes[free:]])
            if free:
                logs, values = np.maximum(logs + part[: 2 * free].reshape(-1, 2), math.log(least / 20)), values.copy()
                values[:free, : self.counts.size], slopes = self.band.fractions(logs)
            trial = self._evaluate(_Terms(logs, shapes, at.references + vectors[-len(shapes) :], values, slopes))
            if trial[0] < self.cost:
                break
        return trial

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
        """One more pole of another shape; or the broadest split in two, where a misfit is left."""
        if not all(map(self.is_clear, range(self._free))):
            return
        *rest, broadest = sorted(self.poles, key=lambda pole: pole.width)
        if fresh := self.band.unseen_peak(broadest.width):
            yield [*self.poles, fresh]
        usual = max(self.rank**2 * np.sum(self.counts / self.band.counts) - 0.7 * self._scale.size, 3) / 2
        # What a bursty force leaves would earn no pole.
        if self.cost - usual > penalty(1, 1) / 2 * max(self.dispersion(0) - 1, 1):
            halves = [complex(-0.6, side) * broadest.width + 1j * broadest.centre for side in (-0.7, 0.7)]
            yield [*rest, *map(Pole, halves)]

    @cached_property
    def covariance(self) -> Floats:
        """Of each pole's log ω_d and log ζω, if all bins were independent."""
        inverse, own = np.linalg.inv(self._normal + 1e-9 * np.eye(self._scale.size)), slice(2 * self._free)
        return inverse[own, own] / np.outer(self._scale[own], self._scale[own])

    def _dual(self, index: int) -> Complexes:
        """The combination that passes one pole whole."""
        shape = self._terms.shapes[index]
        return shape / (np.vdot(shape, shape) + 1e-300)

    def along(self, index: int) -> tuple[Complexes, Floats, Floats, Floats]:
        """In that combination: the bins, and for each group the measured and fitted power and every pole's own peak."""
        dual, at = self._dual(index), self._terms
        measured, fitted, floor = (
            np.einsum("a,gab,b->g", dual.conj(), each, dual).real
            for each in (self.band.spectra, self._at.model, self._floor)
        )
        measured, fitted = measured + 1e-12, np.maximum(fitted - floor, floor * _LEAST_SHOWN)
        heights = -2 * ((at.shapes @ dual.conj()) * (at.references.conj() @ dual)).imag
        peaks = heights[:, None] * at.values.imag
        return dual.conj() @ self.band.series, measured, fitted, peaks[: -self.rank, : fitted.size]

    def is_clear(self, index: int) -> bool:
        """Whether a pole stands clear of the valleys on its two sides, and makes a good part of that peak itself."""
        pole, fitted = self.poles[index], self.along(index)[2]
        distance = np.abs(self.band.centres - pole.centre)
        # A lopsided peak's top lies up to a half-width or two from its pole.
        core = np.flatnonzero(distance <= max(2 * pole.width, distance.min()))
        top = core[fitted[core].argmax()]
        deeper, shallower = sorted([fitted[: top + 1].min(), fitted[top:].min()])
        own = 2 * abs(np.vdot(self._terms.references[index], self._dual(index)))
        valleys = max(math.sqrt(deeper * shallower), shallower * thresholds.CORNER / thresholds.CLEARANCE)
        return bool(thresholds.CLEARANCE * valleys < fitted[top] < thresholds.CLEARANCE * own)

    def gain_if_general(self) -> float:
        """What a plain fit would gain as a general one, by the score test."""
        values, misfit, groups = self._terms.values.copy(), self._at.misfit.copy(), self.counts.size
        values[-self.rank :, :groups] += 1j * self.band.slope
        values[: self._free, groups:] *= thresholds.PRIOR_SLACK
        misfit[groups:][: self._free] *= thresholds.PRIOR_SLACK
        return _promise(*self._scoring(self._at._replace(terms=self._terms._replace(values=values), misfit=misfit))[:2])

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
        measured, fitted = (
            np.einsum("a,gab,b->g", dual.conj(), each, dual).real for each in (self._data, self._at.model)
        )
        starts = np.arange(blocks := min(measured.size, 14)) * measured.size // blocks
        counts = np.add.reduceat(self.band.counts, starts)
        ratio = np.add.reduceat(self.band.counts * measured / fitted, starts) / counts
        statistic = float(np.sum(deviance_residual(ratio, counts) ** 2)) / dispersion
        freedom = max(starts.size - 2 * self._free - 3, 3)
        return statistic / freedom, float(special.chdtrc(freedom, statistic))

    def shape(self, index: int) -> Complexes:
        """The pole's shape in every channel: its residue in their cross-spectra with the fitted combinations."""
        band, at = self.band, self._terms
        if len(band.channels) == self.rank:
            return band.patterns @ at.shapes[index]
        sums = np.add.reduceat(band.channels[:, None] * band.series.conj(), band.starts, axis=2)
        values, background = at.values[: -self.rank, : band.counts.size, None], at.values[-1, : band.counts.size, None]
        terms = [
            values * at.references[: -self.rank, None].conj(),
            values.conj() * at.shapes[: -self.rank, None].conj(),
        ]
        terms += [part * self._eye[:, None] for part in (background.real + 0j, 1j * background.imag)]
        level = self._at.model.trace(0, 1, 2).real
        # The other channels' own noise does not fall with the peak, so the flanks count for less.
        weights = np.sqrt(band.counts / (level * (level + level.max() / 10)))
        design = (np.concatenate(terms) * weights[:, None]).reshape(-1, weights.size * self.rank).T
        targets = (sums * (weights / band.counts)).transpose(2, 1, 0).reshape(len(design), -1)
        scale = np.linalg.norm(design, axis=0) + 1e-150
        return np.linalg.lstsq(design / scale, targets, rcond=1e-3)[0][index] / scale[index]


def _promise(normal: Floats, score: Floats) -> float:
    """What a whole step would gain, if the cost were quadratic."""
    return float(score @ np.linalg.solve(normal + 1e-6 * np.eye(score.size), score)) / 2


def _whitener(model: Complexes) -> np.ndarray | None:
    """The inverse of each group's Cholesky factor; None unless all are positive."""
    if model.shape[1] == 1:
        return model.real**-0.5 if model.real.min() > 0 else None
    try:
        return np.linalg.inv(np.linalg.cholesky(model))
    except np.linalg.LinAlgError:
        return None


def deviance_residual(ratio: Floats, counts: Floats | float) -> Floats:
    """About N(0, 1) for the mean of `counts` unit exponential variables."""
    return np.sign(ratio - 1) * np.sqrt(2 * counts * np.maximum(ratio - 1 - np.log(ratio + 1e-300), 0.0))
