"""What stands still in a clip, how the camera moves, and ways to follow what does not stand still."""

from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from sdofcore._numerics.arrays import Complexes, Floats, Mask
from sdofcore.video.clip import Pixels
from sdofcore.video.following import follow_blob, follow_template
from sdofcore.video.sampling import aligned, cell_shades, slices

Seed = tuple[int, complex]  # a frame, and a place in it as x + iy

_SAMPLES = 25  # frames that make the background
_NOISE = 10  # grey levels by which the background may change
_TEMPLATE_PIXELS = 160
_CELL = 4  # pixels to a side of a cell in the maps that seeds come from
_STILL = 0.12  # pixels by which a fixed corner seems to move
_SLICE = 64  # pixels to either side of a thin object in which it is sought
_NO_BACKGROUND, _NO_STEERING, _UNKNOWN = np.empty((0, 0), np.uint8), np.empty((0, 0)), np.empty(0, complex)


class Scene:
    """Places are complex, x + iy. A place `p` of the `background` lies at `turn * p + shift` in each frame.

    `corners` are the paths of those corners that move, and `camera` is the turn and shift on which they agree.
    """

    def __init__(self, frames: Pixels) -> None:
        self.frames, count = frames, len(frames)
        self.gains = _gains(frames)
        self.turn, self.shift = np.ones(count, complex), np.zeros(count, complex)
        # Steps of the golden ratio keep in time with no oscillation.
        self.sampled = np.unique((np.arange(_SAMPLES) * 0.618034 % 1 * count).astype(int))
        is_lit = frames[self.sampled].max(axis=0) > 4
        self._extent = [(lit.argmax(), lit.size - 1 - lit[::-1].argmax()) for lit in (is_lit.any(1), is_lit.any(0))]
        corners = [(count // 2, place) for place in _corners(frames[count // 2]) if not self.at_edge(np.array(place))]
        # A look at a few frames spares following the corners that never move, and so all of them on a tripod.
        glance = np.r_[count // 2, self.sampled]
        moving = [seed for seed in corners if not np.std(self.patch(seed, 7, far=4, among=glance)) < _STILL]
        self.corners = [self.patch(seed, 7, far=12) for seed in moving]
        self.camera = _camera(self.corners) if len(moving) > 0.6 * len(corners) else None
        self._samples = self._aligned(self.sampled)
        self.background = _median(self._samples)
        if self.camera:
            samples = aligned(frames, self.sampled, self.gains, *self.camera)
            background = _median(samples)
            # Before a plain wall, the only corners are the object's own.
            if _unrest(samples, background) < 0.9 * _unrest(self._samples, self.background):
                (self.turn, self.shift), self._samples, self.background = self.camera, samples, background
        # A pixel's play either way keeps sharp edges from counting as motion.
        self._darkest = _nearby(np.minimum, self.background).astype(np.float32) - _NOISE
        self._lightest = _nearby(np.maximum, self.background).astype(np.float32) + _NOISE

    def at_edge(self, places: Complexes) -> Mask:
        """Whether each is near the picture's edge, which lies inside any black bars."""
        (top, bottom), (left, right) = self._extent
        return np.min([places.real - left, right - places.real, places.imag - top, bottom - places.imag], axis=0) < 8

    def _aligned(self, indices: np.ndarray) -> Pixels:
        return aligned(self.frames, indices, self.gains, self.turn, self.shift)

    def _foreground(self, pictures: Pixels) -> np.ndarray:
        return np.maximum(np.maximum(pictures - self._lightest, self._darkest - pictures), 0)

    def _drift(self, seed: Seed) -> Floats:
        frame, place = seed
        home = (place - self.shift[frame]) / self.turn[frame]
        return (self.turn * home + self.shift - home).view(float).reshape(-1, 2)

    def moving_things(self) -> Iterator[Seed]:
        """Where the sampled frames differ from the background and the shade comes and goes, likeliest first."""
        maps = np.array([_cells(np.sqrt(self._foreground(each))) for each in self._samples])
        maps = ndimage.uniform_filter(maps, (1, 3, 3), mode="constant").clip(0)
        # A person is larger than a bob, so size counts for little.
        maps, weights = maps / (maps + 1), 0.05 + self._recurrence()
        # A frame in which much else moves makes a poor template.
        purity = np.sum(maps * weights, axis=(1, 2)) / (maps.sum(axis=(1, 2)) + 1)
        maps = maps * weights * (purity / (purity.max() + 1e-9))[:, None, None]
        found = [(height, k, place) for k, each in enumerate(maps) for height, place in _peaks(each, 3, 6)]
        for height, k, place in sorted(found, key=lambda each: -each[0]):
            if height > 0.004:
                frame = self.sampled[k]
                yield frame, self.turn[frame] * _from_cell(place) + self.shift[frame]

    def _recurrence(self) -> Floats:
        """For each cell, the share of its spectrum that rises again after falling. A hand that passes once has none."""
        rows, columns = (size // _CELL for size in self.frames.shape[1:])
        count = len(self.frames)
        indices = np.arange(0, count, -(-count // 200))
        shades = cell_shades(self.frames, indices, self.gains, self.turn, self.shift, rows, columns, _CELL)
        power = np.abs(fft.rfft(shades - shades.mean(axis=0), axis=0)[1:]) ** 2
        power = power[:, :-1] + power[:, 1:]
        power = power[:, :, :-1] + power[:, :, 1:]
        floor = np.minimum.accumulate(power[:-1] + power[1:]) + indices.size
        share = np.maximum(power[1:] - 2 * floor, 0).sum(axis=0) / (power.sum(axis=0) + 8 * indices.size**2)
        return ndimage.uniform_filter(np.pad(share, (0, 1), "edge"), 3).astype(float)

    def trembling_things(self) -> Iterator[Seed]:
        """Where the pixels' spectra have the tallest peaks, which shows a motion of less than a pixel."""
        indices = np.arange(len(self.frames))[:: max(len(self.frames) // 600, 1)][:192]
        pictures = self._aligned(indices)
        rows = []
        for top in range(0, pictures.shape[1] - _CELL + 1, _CELL):
            power = (
                np.abs(fft.rfft(np.diff(pictures[:, top : top + _CELL].astype(np.float32), axis=0), axis=0)[3:]) ** 2
            )
            power = _cells(power)[:, 0]
            rows.append(np.max(power / (ndimage.uniform_filter1d(power, 15, axis=0) + indices.size / 4), axis=0))
        frame = indices[indices.size // 2]
        for _, place in _peaks(ndimage.uniform_filter(np.array(rows), 2), 6, 3):
            yield frame, self.turn[frame] * _from_cell(place) + self.shift[frame]

    def patch(
        self, seed: Seed, half: int, far: int = 36, among: np.ndarray | None = None, expected: Complexes = _UNKNOWN
    ) -> Complexes:
        """Follow a square of the picture, which suits a large object or a small motion; perhaps `among` some frames."""
        frame, place = seed
        picture, x, y = self._around(frame, place, half + 1)
        down, across = np.array(np.gradient(picture))[:, 1:-1, 1:-1].reshape(2, -1)
        # Edges say where the patch is.
        chosen = np.sort(np.argsort(-np.hypot(across, down), kind="stable")[: min(_TEMPLATE_PIXELS, across.size // 2)])
        values, slopes = picture[1:-1, 1:-1].ravel()[chosen], np.array([across[chosen], down[chosen]])
        # What a change of brightness or contrast could explain must not move it.
        light = np.linalg.qr(np.c_[np.ones(values.size), values])[0]
        slopes -= slopes @ light @ light.T
        normal = slopes @ slopes.T
        steering = np.linalg.solve(normal + (0.01 * np.trace(normal) + 1e-6) * np.eye(2), slopes)
        offsets = np.c_[chosen % (2 * half + 1), chosen // (2 * half + 1)] - half
        contrast = np.mean(np.abs(values - values.mean())) + 2
        return self._follow(
            (frame, complex(x, y)), _NO_BACKGROUND, offsets, values, steering, contrast, far, among, expected
        )

    def ways_to_follow(self, seed: Seed, expected: Complexes = _UNKNOWN) -> Iterator[Complexes]:
        """The places of the thing at a seed: as a patch, by its own pixels, by its centroid, and across a line."""
        far = 12 if expected.size else 36
        yield self.patch(seed, 10, far, expected=expected)
        frame, place = seed
        home = (place - self.shift[frame]) / self.turn[frame]
        (picture,) = self._aligned(np.array([frame]))
        rows, columns = np.indices(picture.shape, np.float32, sparse=True)
        distance = np.hypot(columns - float(home.real), rows - float(home.imag))
        excess = self._foreground(picture) * (distance < 24)
        if not (tallest := np.max(excess, where=distance < 8, initial=0)):
            return
        labels, _ = ndimage.label(excess > 0.2 * tallest, np.ones((3, 3)))
        own = labels == labels.flat[np.argmax((excess > 0.2 * tallest) * excess / (2 + distance))]
        # The foreground's play took a pixel off wherever the background has edges.
        difference = picture - self.background.astype(np.float32)
        own |= _nearby(np.maximum, own) & (np.abs(difference) > _NOISE + 0.4 * tallest)
        y, x = np.nonzero(own)
        centre = complex(round(x.mean()), round(y.mean()))
        arms = x + 1j * y - centre
        chosen = np.random.default_rng(0).permutation(x.size)[:_TEMPLATE_PIXELS]
        y, x, offsets = y[chosen], x[chosen], np.c_[arms.real, arms.imag][chosen]
        seed = frame, self.turn[frame] * centre + self.shift[frame]
        contrast = np.abs(difference[y, x]).mean()
        yield self._follow(seed, self.background, offsets, picture[y, x], _NO_STEERING, contrast, far, None, expected)
        if abs(np.mean(arms**2)) > 0.75 * np.var(arms):
            yield self._crossing(centre, 1j * np.exp(0.5j * np.angle(np.mean(arms**2))), np.median(difference[y, x]))
            if np.std(arms) > 9:  # it has no ends in sight, so its centroid would wander along it
                return
        start, radius = np.array([seed[1].real, seed[1].imag]), float(2 * np.std(arms) + 4)
        drift, shades = self._drift(seed), (self._darkest, self._lightest)
        yield follow_blob(self.frames, self.gains, drift, expected, *shades, int(frame), start, radius).view(complex)[
            :, 0
        ]

    def _crossing(self, centre: complex, direction: complex, contrast: float) -> Complexes:
        """Where a ruler or a string crosses a fixed line. A patch would slide along it, or lose it in its blur."""
        centres = (self.turn * centre + self.shift).view(float).reshape(-1, 2)
        shades = slices(self.frames, centres, np.array([direction.real, direction.imag]), _SLICE)
        shades *= (np.sign(contrast) * self.gains[:, None]).astype(np.float32)
        # The object only ever raises these, so a low quantile is the background even where the object comes to rest.
        ranked = np.sort(shades[:: -(-len(shades) // 300)], axis=0)
        behind, own = ranked[len(ranked) // 8], ranked[-1 - len(ranked) // 100, _SLICE - 12 : _SLICE + 13].max()
        cover = (shades - behind) / np.maximum(own - behind, 0.5 * abs(contrast) + 1)
        cover = np.maximum(cover - np.median(cover[:, ::4], axis=1, keepdims=True) - 0.08, 0)
        peak = ndimage.gaussian_filter1d(cover, 2.5, mode="constant").argmax(axis=1)
        along = np.arange(-_SLICE, _SLICE + 1)
        cover *= np.abs(along - along[peak, None]) <= 12
        mass = cover.sum(axis=1)
        offsets = cover @ along / np.where(mass > 0.25 * np.median(mass), mass, np.nan)
        return self.turn * (centre + direction * offsets) + self.shift

    def _around(self, frame: int, place: complex, half: int) -> tuple[Floats, int, int]:
        height, width = self.frames.shape[1:]
        x, y = int(np.clip(round(place.real), 0, width - 1)), int(np.clip(round(place.imag), 0, height - 1))
        steps = np.arange(-half, half + 1)
        square = self.frames[frame][np.ix_(np.clip(y + steps, 0, height - 1), np.clip(x + steps, 0, width - 1))]
        return square * self.gains[frame], x, y

    def _follow(
        self,
        seed: Seed,
        behind: Pixels,
        offsets: np.ndarray,
        values: Floats,
        steering: Floats,
        contrast: float,
        far: int,
        among: np.ndarray | None,
        expected: Complexes,
    ) -> Complexes:
        start = np.array([seed[1].real, seed[1].imag])
        template = np.ascontiguousarray(offsets, np.int64), values.astype(np.float32), np.ascontiguousarray(steering)
        order = np.arange(len(self.frames)) if among is None else among
        first = int(np.argmax(order == seed[0]))
        places = follow_template(
            self.frames,
            order,
            self.gains,
            self._drift(seed),
            expected,
            behind,
            first,
            start,
            *template,
            float(contrast),
            far,
        )
        return places.view(complex)[:, 0]


def _gains(frames: Pixels) -> Floats:
    """What brings each frame to the brightness of the middle one. A median, which an object does not move."""
    stride = max(int(np.sqrt(frames[0].size / 300)), 1)
    grid = frames[:, stride // 2 :: stride, stride // 2 :: stride].reshape(len(frames), -1)
    middle = grid[len(grid) // 2]
    lit = (middle > 24) & (middle < 240)
    if not lit.any():
        return np.ones(len(frames))
    ratios = np.median(middle[lit] / np.maximum(grid[:, lit], 1, dtype=np.float32), axis=1)
    return np.clip(ratios, 0.4, 2.5).astype(float)


def _corners(picture: Pixels) -> list[complex]:
    """Up to 16 places, spread over the picture, whose patches have edges both ways (Shi and Tomasi's measure)."""
    down, across = np.array(np.gradient(picture.astype(np.float32)))
    xx, yy, xy = (ndimage.uniform_filter(_cells(each), 3) for each in (across * across, down * down, across * down))
    weaker = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    weaker[:3] = weaker[-3:] = weaker[:, :3] = weaker[:, -3:] = 0
    peaks = _peaks(weaker, 16, max(round(np.sqrt(weaker.size) / 7), 2))
    return [_from_cell(place) for height, place in peaks if height > 2]


def _camera(corners: list[Complexes]) -> tuple[Complexes, Complexes] | None:
    """The turn and shift of most corners, by reweighted least squares. None if they disagree or hardly move."""
    kept = [each for each in corners if np.isfinite(each[len(each) // 2]) and np.isfinite(each).mean() > 0.5]
    if len(kept) < 3:
        return None
    tracks = np.array(kept)
    home, seen = tracks[:, tracks.shape[1] // 2, None], np.isfinite(tracks)
    known = np.flatnonzero(seen.sum(axis=0) >= 3)
    tracks, seen, count = tracks[:, known], seen[:, known], tracks.shape[1]
    moves = np.ma.masked_invalid(tracks - home)
    shift = np.ma.median(moves.real, axis=0).filled(0) + 1j * np.ma.median(moves.imag, axis=0).filled(0)
    turn, tracks = np.ones(known.size, complex), np.nan_to_num(tracks)
    for _ in range(5):
        misses = np.abs(tracks - turn * home - shift) ** 2
        usual = np.sum(np.minimum(misses, 25) * seen, axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True)
        weights = seen / (misses + usual + np.median(usual) + 1e-3) ** 2
        weights /= weights.sum(axis=0)
        centre, moved = np.sum(weights * home, axis=0), np.sum(weights * tracks, axis=0)
        arms = home - centre
        # Corners that lie close together say little about a turn.
        turn = (np.sum(weights * arms.conj() * (tracks - moved), axis=0) + 9) / (
            np.sum(weights * abs(arms) ** 2, axis=0) + 9
        )
        shift = moved - turn * centre
    if np.median(misses[seen]) > 4 or np.std(turn * home + shift, axis=1).max() < 0.1:
        return None
    return np.interp(np.arange(count), known, turn).astype(complex), np.interp(np.arange(count), known, shift)


def _median(pictures: Pixels) -> Pixels:
    """Found one bit at a time, which is ten times as fast as sorting."""
    median = np.zeros(pictures.shape[1:], np.uint8)
    for bit in 1 << np.arange(8, dtype=np.uint8)[::-1]:
        median += bit * ((pictures >= median + bit).sum(axis=0, dtype=np.uint8) > len(pictures) // 2)
    return median


def _unrest(pictures: Pixels, background: Pixels) -> float:
    return float(np.minimum(np.maximum(pictures, background) - np.minimum(pictures, background), 30).mean())


def _nearby(extreme: np.ufunc, picture: np.ndarray) -> np.ndarray:
    """The extreme of each pixel and its eight neighbours."""
    padded = np.pad(picture, 1, "edge")
    rows = extreme(extreme(padded[:-2], padded[1:-1]), padded[2:])
    return extreme(extreme(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def _cells(pictures: np.ndarray) -> np.ndarray:
    """The mean of each cell, over the last two axes."""
    height, width = (size - size % _CELL for size in pictures.shape[-2:])
    rows = sum(pictures[..., k:height:_CELL, :width] for k in range(_CELL))
    return np.asarray(sum(np.asarray(rows)[..., k::_CELL] for k in range(_CELL))) / _CELL**2


def _from_cell(place: complex) -> complex:
    return _CELL * place + (_CELL - 1) * (0.5 + 0.5j)


def _peaks(heights: np.ndarray, count: int, apart: int) -> list[tuple[float, complex]]:
    heights, peaks = heights.copy(), []
    for _ in range(count):
        y, x = divmod(int(heights.argmax()), heights.shape[1])
        peaks.append((float(heights[y, x]), complex(x, y)))
        heights[max(y - apart, 0) : y + apart + 1, max(x - apart, 0) : x + apart + 1] = 0
    return peaks
