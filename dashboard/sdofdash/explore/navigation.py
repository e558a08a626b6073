"""Moving about in a scene: the signal's window, the guess, and the keys that do what the mouse does."""

from sdofdash.explore.scene import Scene
from sdofdash.explore.state import ExploreState
from sdofdash.plots.axes import clamp_window
from sdofdash.plots.view import Picture, Span

ZOOM_FACTORS = {"in": 1 / 3, "out": 3.0}
ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowDown": (0, -1), "ArrowUp": (0, 1)}
MOST_REVEALED = 40  # segments; any more are too thin to see which are lit
GUESS_STEP = 1 / 40  # of an axis


def _narrowest(scene: Scene) -> float:
    return 8 / scene.analysis.record.sample_rate


def _window(state: ExploreState, scene: Scene) -> Span:
    return clamp_window(state.window or scene.pictures["signal"].x_range, scene.analysis.extent)


def _centre_window(state: ExploreState, scene: Scene, centre: float, width: float) -> None:
    half = max(width, _narrowest(scene)) / 2
    state.window = clamp_window((float(centre - half), float(centre + half)), scene.analysis.extent)


def pan(state: ExploreState, scene: Scene, window: Span) -> None:
    """Follow the browser's own pan or zoom, short of zooming in between the samples."""
    if window[1] - window[0] < _narrowest(scene):
        _centre_window(state, scene, sum(window) / 2, 0)
    else:
        state.window = window


def zoom(state: ExploreState, scene: Scene, how: str) -> None:
    """Zoom "in", "out", to the "whole" record, or back to its first "cycles"."""
    if how in ZOOM_FACTORS:
        start, end = _window(state, scene)
        _centre_window(state, scene, (start + end) / 2, (end - start) * ZOOM_FACTORS[how])
    else:
        state.window = scene.analysis.extent if how == "whole" else None


def reveal_selection(state: ExploreState, scene: Scene) -> None:
    """Bring the first selected segments into the signal's window, unless each already shows there."""
    if not state.selection:
        return
    duration, origin = scene.analysis.segments.duration, scene.analysis.record.start
    first, last = origin + state.selection[0] * duration, origin + (state.selection[-1] + 1) * duration
    start, end = _window(state, scene)
    if first + duration <= start or last - duration >= end:
        shown = min(last - first, MOST_REVEALED * duration)
        needed = shown if len(state.selection) > 1 else 0
        _centre_window(state, scene, first + shown / 2, max(end - start, needed))


def place_guess(state: ExploreState, surface: Picture, omega_n: float, zeta: float) -> None:
    """Bokeh reports taps on the axes too; those place nothing."""
    (left, right), (bottom, top) = surface.x_range, surface.y_range
    if left < omega_n <= right and bottom < zeta <= top:
        state.guess = (float(omega_n), float(zeta))


def press(state: ExploreState, scene: Scene, *, view: str, key: str) -> None:
    on_surface = view in ("nlml", "likelihood")
    if key == "Escape":
        state.param.update({"guess": None} if on_surface else {"selection": ()})
    elif key in ARROWS and on_surface:
        _nudge_guess(state, scene, scene.pictures[view], *ARROWS[key])
    elif key in ARROWS:
        state.step_selection(sum(ARROWS[key]))
        reveal_selection(state, scene)


def _nudge_guess(state: ExploreState, scene: Scene, surface: Picture, across: int, up: int) -> None:
    (left, right), (bottom, top) = surface.x_range, surface.y_range
    best = scene.backdrop.focus.system
    omega_n, zeta = state.guess or (best.omega_n, best.zeta)
    if not (left <= omega_n <= right and bottom <= zeta <= top):
        omega_n, zeta = best.omega_n, best.zeta
    omega_n += across * GUESS_STEP * (right - left)
    place_guess(state, surface, omega_n, zeta + up * GUESS_STEP * (top - bottom))
