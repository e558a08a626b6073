"""Choosing what to draw: the samples that keep every peak, and contour lines with a clear place for each label."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from sdofcore._numerics.arrays import Floats

Columns = dict[str, Any]


def extreme_indices(values: NDArray[np.float64], limit: int) -> NDArray[np.intp]:
    """About `limit` rising indices that keep each stretch's minimum and maximum, so no peak is lost."""
    if values.size <= limit:
        return np.arange(values.size)
    width = -(-2 * values.size // limit)
    stretches = np.pad(values, (0, -values.size % width), mode="edge").reshape(-1, width)
    # A stretch with nothing but missing samples yields one of them, which draws as a gap.
    missing = np.isnan(stretches)
    lowest = np.where(missing, np.inf, stretches).argmin(axis=1)
    highest = np.where(missing, -np.inf, stretches).argmax(axis=1)
    offsets = width * np.arange(len(stretches))
    return np.unique(np.concatenate([offsets + lowest, offsets + highest]))


def robust_span(values: NDArray[np.float64], include: Iterable[float]) -> tuple[float, float]:
    """A range for positive estimates that holds `include` and all values but the far outliers."""
    points = [point for point in include if np.isfinite(point)]
    if values.size:
        lower, upper = np.quantile(values, [0.25, 0.75])
        reach = 3.5 * (upper - lower)
        near = values[(values >= lower - reach) & (values <= upper + reach)]
        points += [near.min(), near.max()]
    low, high = min(points), max(points)
    margin = 0.07 * (high - low) or 0.1 * high
    return max(low - margin, 0.0), high + margin


def trace_contours(
    x: Floats, y: Floats, heights: Floats, levels: Mapping[str, float], avoid: tuple[float, float]
) -> tuple[Columns, Columns]:
    """The lines of `heights[i_x, j_y]` as one path broken by NaN, and their labels, kept off `avoid`."""
    generator = contour_generator(x, y, heights.T, line_type="ChunkCombinedNan")
    origin, size = np.array([x[0], y[0]]), np.array([x[-1] - x[0], y[-1] - y[0]])
    gap = np.full((1, 2), np.nan)
    pieces = [gap]
    taken = [(np.array(avoid) - origin) / size]
    labels: Columns = {"x": [], "y": [], "text": []}
    for text, level in levels.items():
        line = generator.lines(level)[0][0]
        if line is None:
            continue
        pieces += [np.asarray(line), gap]
        place = _clearest((pieces[-2] - origin) / size, np.array(taken))
        if place is not None:
            taken.append(place)
            label_x, label_y = origin + place * size
            labels["x"].append(float(label_x))
            labels["y"].append(float(label_y))
            labels["text"].append(text)
    path = np.concatenate(pieces, dtype=np.float32)
    return {"x": path[:, 0], "y": path[:, 1]}, labels


def _clearest(points: Floats, taken: Floats) -> Floats | None:
    """The point of the unit square with most room from the edges and from those taken, if any has enough."""
    points = points[~np.isnan(points[:, 0])]
    from_edges = np.minimum(points, 1 - points).min(axis=1)
    from_taken = np.linalg.norm(points[:, None] - taken, axis=2).min(axis=1)
    room = np.minimum(1.5 * from_edges, from_taken)
    return points[room.argmax()] if room.max() > 0.11 else None
