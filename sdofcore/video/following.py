"""The compiled loops that follow one thing from frame to frame.

Each starts at a seed frame and runs both ways. Places are (x, y) in reduced pixels, and NaN where the thing is lost.
`gains` undo each frame's change of brightness, and `drift` is how far the camera has moved the background there.
The thing is sought where it is `expected`, if that is known, and otherwise where its speed would take it.
"""

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.compiled import inlined, kernel

_PATIENCE = 45  # frames for which a lost thing is still sought
_NEAR, _FAR = 4, 36  # pixels searched around the expected place: first, and if that fails
_CAP = 3  # contrasts: the most that one pixel can count against a place
_GOOD, _LOST = 0.45, 0.85  # mismatches, as shares of the template's contrast


@inlined
def _cut(picture: np.ndarray, left: int, top: int, side: int, gain: float, out: np.ndarray) -> None:
    """A square of a picture, row after row, with the picture's edge repeated beyond it."""
    height, width = picture.shape
    factor = np.float32(gain)
    for j in range(side):
        row, target = picture[min(max(top + j, 0), height - 1)], out[j * side : (j + 1) * side]
        if left >= 0 and left + side <= width:
            part = row[left : left + side]
            for i in range(side):
                target[i] = factor * np.float32(part[i])
        else:
            for i in range(side):
                target[i] = factor * np.float32(row[min(max(left + i, 0), width - 1)])


@inlined
def _vertex(before: float, at: float, after: float) -> float:
    """Where a V through three costs has its tip."""
    rise = max(before, after) - at
    return min(max(0.5 * (before - after) / rise, -0.5), 0.5) if rise > 0 else 0.0


@kernel
def _best_match(
    seen: np.ndarray,
    novelty: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
    contrast: float,
    side: int,
    reach: int,
    costs: np.ndarray,
) -> tuple[float, float, float]:
    """The column and row in a cut square at which the template fits best, and its mismatch there.

    `starts` are the template's pixels in the square, when it is at the top left. `costs` is room to work in.
    """
    span, cap = 2 * reach + 1, np.float32(_CAP * contrast)
    # One run over all the places, and the gaps between their rows, is faster than many short runs.
    total = costs[: (span - 1) * side + span]
    total[:] = 0
    for k in range(values.size):
        shown, novel, value = seen[starts[k] :], novelty[starts[k] :], values[k]
        for m in range(total.size):
            total[m] += min(abs(shown[m] - value), cap) - novel[m]
    least, column, row = np.inf, reach, reach
    toll = 0.3 * contrast * values.size / _FAR**2  # of two like places, the nearer is meant
    for b in range(span):
        for a in range(span):
            cost = total[b * side + a] + toll * ((a - reach) ** 2 + (b - reach) ** 2)
            if cost < least:
                least, column, row = cost, a, b
    if not (0 < column < span - 1 and 0 < row < span - 1):
        return float(column), float(row), np.inf
    at, mismatch = row * side + column, 0.0
    for k in range(values.size):
        mismatch += float(min(abs(seen[at + starts[k]] - values[k]), cap))
    across = _vertex(total[at - 1], total[at], total[at + 1])
    down = _vertex(total[at - side], total[at], total[at + side])
    return column + across, row + down, mismatch / (values.size * contrast)


@kernel
def _polished(
    seen: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
    steering: Floats,
    side: int,
    reach: int,
    column: float,
    row: float,
) -> tuple[float, float]:
    """A match after a few Gauss-Newton steps, unless they lead it astray."""
    x, y = column, row
    for _ in range(4):
        if min(x, y) < 0 or max(x, y) >= 2 * reach:
            break
        at, p, q, across, down = int(y) * side + int(x), x % 1, y % 1, 0.0, 0.0
        for k in range(values.size):
            m, n = at + starts[k], at + starts[k] + side
            upper, lower = seen[m] + p * (seen[m + 1] - seen[m]), seen[n] + p * (seen[n + 1] - seen[n])
            error = upper + q * (lower - upper) - values[k]
            across, down = across + steering[0, k] * error, down + steering[1, k] * error
        x, y = x - across, y - down
        if abs(across) + abs(down) < 0.02:
            break
    return (x, y) if abs(x - column) + abs(y - row) < 2 else (column, row)


@kernel
def follow_template(
    frames: np.ndarray,
    order: np.ndarray,
    gains: Floats,
    drift: Floats,
    expected: Complexes,
    background: np.ndarray,
    seed: int,
    start: Floats,
    offsets: np.ndarray,
    values: np.ndarray,
    steering: Floats,
    contrast: float,
    far: int,
) -> Floats:
    """Follow the pixels at `offsets` from `start`, which have `values` in the seed frame, through frames in `order`.

    The template never changes, so errors do not add up. With a `background`, a place gains by differing from that,
    so clutter that looks like the object does not hold it. `steering`, if it is not empty, turns the differences
    from `values` into a Gauss-Newton step, as in the method of Lucas and Kanade.
    """
    count, (_, height, width) = order.size, frames.shape
    places = np.full((count, 2), np.nan)
    half = 0
    for k in range(values.size):
        half = max(half, abs(offsets[k, 0]), abs(offsets[k, 1]))
    room = (2 * (half + far) + 1) ** 2
    seen, behind, costs = np.empty(room, np.float32), np.zeros(room, np.float32), np.empty(room, np.float32)
    cap = np.float32(_CAP * contrast)
    for step in (1, -1):
        x, y, u, v, missed = start[0], start[1], 0.0, 0.0, 0
        struggle = 0.0
        for number in range(seed, count if step > 0 else -1, step):
            i, reach = order[number], _NEAR
            if expected.size and np.isfinite(expected[i].real):
                u, v, struggle = expected[i].real - x, expected[i].imag - y, 0.0
            while True:
                side = 2 * (half + reach) + 1
                left, top = int(np.rint(x + u)) - half - reach, int(np.rint(y + v)) - half - reach
                _cut(frames[i], left, top, side, gains[i], seen)
                if background.size:
                    _cut(
                        background, left - int(np.rint(drift[i, 0])), top - int(np.rint(drift[i, 1])), side, 1.0, behind
                    )
                    for k in range(side * side):
                        behind[k] = np.float32(0.5) * min(abs(seen[k] - behind[k]), cap)
                starts = (offsets[:, 1] + half) * side + offsets[:, 0] + half
                column, row, mismatch = _best_match(seen, behind, starts, values, contrast, side, reach, costs)
                new_x, new_y = left + half + column, top + half + row
                if mismatch < (_GOOD if reach == _NEAR else _LOST) or reach >= far:
                    break
                reach = min(3 * reach, far)
            # What needs the widest search in most frames is not being followed, and would take most of the time.
            struggle = max(struggle + (1 if reach == _FAR or mismatch >= _LOST else -1), 0)
            if struggle > _PATIENCE:
                break
            if mismatch >= _LOST or not (0 <= new_x < width and 0 <= new_y < height):
                u, v, missed = 0.7 * u, 0.7 * v, missed + 1
                x, y = x + u, y + v
                continue
            if steering.size:
                column, row = _polished(seen, starts, values, steering, side, reach, column, row)
                new_x, new_y = left + half + column, top + half + row
            u, v = (0.0, 0.0) if missed else (new_x - x, new_y - y)
            x, y, missed = new_x, new_y, 0
            places[number, 0], places[number, 1] = x, y
    return places


@kernel
def follow_blob(
    frames: np.ndarray,
    gains: Floats,
    drift: Floats,
    expected: Complexes,
    darkest: np.ndarray,
    lightest: np.ndarray,
    seed: int,
    start: Floats,
    radius: float,
) -> Floats:
    """Follow the centroid of whatever lies outside the background's range of shades, however it turns or blurs."""
    count, height, width = frames.shape
    places = np.full((count, 2), np.nan)
    usual = 0.0
    for step in (1, -1):
        x, y, u, v, missed = start[0], start[1], 0.0, 0.0, 0
        for i in range(seed, count if step > 0 else -1, step):
            if expected.size and np.isfinite(expected[i].real):
                u, v, missed = expected[i].real - x, expected[i].imag - y, 0
            right, down = int(np.rint(drift[i, 0])), int(np.rint(drift[i, 1]))
            new_x, new_y, reach, mass, gain = x + u, y + v, radius, 0.0, np.float32(gains[i])
            for turn in range(6):
                mass = moment_x = moment_y = 0.0
                stride = 1 + int(reach / 24)
                first, last = max(int(new_x - reach), 0, right), min(int(new_x + reach) + 1, width, width + right)
                for b in range(
                    max(int(new_y - reach), 0, down), min(int(new_y + reach) + 1, height, height + down), stride
                ):
                    row = frames[i, b, first:last]
                    low, high = darkest[b - down, first - right :], lightest[b - down, first - right :]
                    weight = moment = 0
                    for a in range(last - first):
                        shade = gain * np.float32(row[a])
                        excess = int(max(shade - high[a], low[a] - shade, np.float32(0)))
                        weight, moment = weight + excess, moment + excess * a
                    mass += stride * weight
                    moment_x, moment_y = moment_x + stride * (moment + first * weight), moment_y + stride * weight * b
                if mass <= 0.1 * usual:
                    if turn or expected.size:
                        break
                    reach = radius + _FAR
                    continue
                moved = abs(moment_x / mass - new_x) + abs(moment_y / mass - new_y)
                new_x, new_y = moment_x / mass, moment_y / mass
                if moved < 0.5 and reach == radius:
                    break
                reach = radius
            usual = usual or mass
            if mass <= 0.1 * usual:
                u, v, missed = 0.7 * u, 0.7 * v, missed + 1
                x, y = x + u, y + v
                if missed > _PATIENCE:
                    break
                continue
            u, v = (0.0, 0.0) if missed or i == seed else (new_x - x, new_y - y)
            x, y, missed = new_x, new_y, 0
            places[i, 0], places[i, 1] = x, y
    return places
