"""The compiled loops that take differences, lines, cells and steadied copies from a clip's frames."""

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.compiled import kernel


@kernel
def changes(frames: np.ndarray) -> Floats:
    """How much each frame differs from the one before it, beyond what compression alone would do."""
    flat = frames.reshape(len(frames), -1)
    out = np.zeros(len(frames))
    for i in range(1, len(frames)):
        now, before, total = flat[i], flat[i - 1], 0
        for k in range(now.size):
            excess = max(abs(int(now[k]) - int(before[k])) - 3, 0)
            total += excess * excess
        out[i] = np.sqrt(total)
    return out


@kernel
def slices(frames: np.ndarray, centres: Floats, direction: Floats, reach: int) -> np.ndarray:
    """The shades along a line through each frame's centre, as [frame, place], averaged over five pixels across it."""
    count, height, width = frames.shape
    out = np.zeros((count, 2 * reach + 1), np.float32)
    for i in range(count):
        picture = frames[i]
        for k in range(2 * reach + 1):
            for aside in range(-2, 3, 2):
                x = min(max(centres[i, 0] + (k - reach) * direction[0] - aside * direction[1], 0.0), width - 1.001)
                y = min(max(centres[i, 1] + (k - reach) * direction[1] + aside * direction[0], 0.0), height - 1.001)
                a, b = int(x), int(y)
                upper = (a + 1 - x) * picture[b, a] + (x - a) * picture[b, a + 1]
                lower = (a + 1 - x) * picture[b + 1, a] + (x - a) * picture[b + 1, a + 1]
                out[i, k] += (upper + (y - b) * (lower - upper)) / 3
    return out


@kernel
def cell_shades(
    frames: np.ndarray,
    indices: np.ndarray,
    gains: Floats,
    turn: Complexes,
    shift: Complexes,
    rows: int,
    columns: int,
    cell: int,
) -> np.ndarray:
    """The mean shade of each square cell of the background in some frames, to the nearest pixel."""
    _, height, width = frames.shape
    out = np.empty((indices.size, rows, columns), np.float32)
    for k, i in enumerate(indices):
        flat, factor = frames[i].ravel(), gains[i] / cell**2
        for row in range(rows):
            for column in range(columns):
                corner = turn[i] * complex(cell * column, cell * row) + shift[i]
                first = min(max(int(corner.imag + 0.5), 0), height - cell) * width
                first += min(max(int(corner.real + 0.5), 0), width - cell)
                total = 0
                for b in range(cell):
                    for a in range(cell):
                        total += flat[np.uint64(first + b * width + a)]
                out[k, row, column] = factor * total
    return out


@kernel
def aligned(frames: np.ndarray, indices: np.ndarray, gains: Floats, turn: Complexes, shift: Complexes) -> np.ndarray:
    """Some frames as a steady camera in steady light would have taken them, to the nearest pixel."""
    _, height, width = frames.shape
    out, shades = np.empty((indices.size, height, width), np.uint8), np.empty(256, np.uint8)
    for k, i in enumerate(indices):
        for shade in range(256):
            shades[shade] = min(int(shade * gains[i] + 0.5), 255)
        for row in range(height):
            # A camera turns so little that a short run of pixels stays level.
            for first in range(0, width, 32):
                middle = turn[i] * complex(first + 16, row) + shift[i]
                source, left = frames[i, min(max(int(middle.imag + 0.5), 0), height - 1)], round(middle.real) - 16
                target = out[k, row, first : first + 32]
                for column in range(target.size):
                    target[column] = shades[source[np.uint64(min(max(left + column, 0), width - 1))]]
    return out
