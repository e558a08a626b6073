"""The oscillator's kernel beside a squared exponential, on observations that the visitor adds, drags and removes."""

import math
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import param

from sdofcore import Oscillator, Record, Regression, compare_kernels, simulate
from sdofdash.components import Plot
from sdofdash.pages.lessons.benches.bench import Bench, Display, Part, Reading
from sdofdash.parameters import Settings, Snapshot
from sdofdash.plots.benches import Array, MatrixView, RegressionView, curve
from sdofdash.plots.view import Picture, compact

TRUTH = Oscillator(6.3, 0.03)
DURATION, RATE, REACH, SEED = 6.0, 50, 3.0, 0
CORNERS = ((0, -REACH), (DURATION, REACH))
ROUNDING = 0.006  # just over what `as_text` can move a dot by
GAP = (2.2, 3.8)
NOISE_SD, HAND_SD = 0.1, 0.15  # of a measured dot, and of a drawn one
OMEGAS = (0.5, 14.0)  # below the first alias of the evenly spaced observations
MOST_POINTS, FEWEST_FOR_A_SHAPE = 40, 8
NUDGES = {"ArrowUp": (0, 0.2), "ArrowDown": (0, -0.2), "Shift+ArrowLeft": (-0.1, 0), "Shift+ArrowRight": (0.1, 0)}
KEYS = "Left and right choose a dot. Up, down and Shift with an arrow move it. Enter adds one; Delete removes it."
RIVALS = {"physical": "NLML, oscillator", "smooth": "NLML, smooth"}


def hidden_motion() -> Record:
    return simulate(TRUTH, duration=DURATION + 1 / RATE, sample_rate=RATE, rng=SEED)


def as_text(times: Any, values: Any) -> str:
    return "_".join(f"{time:.2f}_{value:.2f}" for time, value in zip(times, values, strict=True))


def points_of(text: str) -> Array:
    """A row of time and value for each observation, brought within the plots."""
    numbers = np.array(text.split("_") if text else [], dtype=float).reshape(-1, 2)
    return np.clip(numbers, *CORNERS)


def _observed(*indices: int) -> str:
    motion = hidden_motion()
    return as_text(motion.times[list(indices)], motion.values[list(indices)])


BOTH_SIDES = (*range(10, 111, 10), *range(190, 291, 10))
_HILL = np.linspace(0.5, 5.5, 14)
_NUMBER = r"-?\d\.\d\d"


class KernelSettings(Settings):
    points = param.String(
        "",
        regex=rf"({_NUMBER}_{_NUMBER}(_{_NUMBER}_{_NUMBER}){{0,{MOST_POINTS - 1}}})?$",
        doc=f"up to {MOST_POINTS} times and values, as in 0.20_-1.50_0.40_0.75",
    )
    chosen = param.Integer(-1, doc="The observation that the keys move, if any.")


@lru_cache(maxsize=256)
def rivals_of(text: str, is_drawn: bool) -> tuple[float, Regression, Regression]:
    """The level of rest, and both kernels' fits about it. A drawing rests where it begins and ends."""
    points = points_of(text)
    times, values = points[points[:, 0].argsort(kind="stable")].T
    rest = float(values[[0, -1]].mean()) if is_drawn and values.size else 0.0
    return rest, *compare_kernels(times, values - rest, noise_sd=HAND_SD if is_drawn else NOISE_SD, omega_n=OMEGAS)


def _guessed(settings: Snapshot) -> Any:
    """Which dots lie in the gap."""
    times = points_of(settings.points)[:, 0]
    return (GAP[0] < times) & (times < GAP[1])


def _measured(settings: Snapshot) -> str:
    return as_text(*points_of(settings.points)[~_guessed(settings)].T)


def _favours_smooth(settings: Snapshot) -> bool:
    _, physical, smooth = rivals_of(settings.points, True)
    return smooth.values.size >= FEWEST_FOR_A_SHAPE and round(smooth.nlml, 1) < round(physical.nlml, 1)


def _has_stripes(settings: Snapshot) -> bool:
    _, physical, smooth = rivals_of(settings.points, False)
    return physical.covariance.min(initial=0) < -0.5 and round(physical.nlml, 1) < round(smooth.nlml, 1)


BOTH_KERNELS = ("physical", "smooth", "physical_matrix", "smooth_matrix")
ACROSS: Part = Part(
    views=("physical", "smooth"),
    numbers=(),
    preset={"points": _observed(*BOTH_SIDES)},
    action={"points": _observed(*BOTH_SIDES, 150)},
    is_done=lambda settings: _guessed(settings).any(),
    holds=lambda settings: _measured(settings) == ACROSS.preset["points"],
)
BELIEFS = Part(
    views=BOTH_KERNELS,
    numbers=tuple(RIVALS),
    preset=ACROSS.preset,
    action={"points": _observed(*BOTH_SIDES[:-3])},
    is_done=lambda settings: len(points_of(settings.points)) <= len(BOTH_SIDES) - 3,
    holds=_has_stripes,
)
_DRAWING = {"points": as_text(_HILL, np.interp(_HILL, (1, 2.6, 3.4, 5), (0, 2, 2, 0)))}
DRAWN = Part(BOTH_KERNELS, tuple(RIVALS), _DRAWING, _favours_smooth, holds=_favours_smooth)


class KernelsBench(Bench):
    store = KernelSettings
    views: ClassVar = {
        "physical": (RegressionView, "The oscillator's kernel through the observations"),
        "smooth": (RegressionView, "The squared-exponential kernel through the observations"),
        "physical_matrix": (MatrixView, "The observations' covariance under the oscillator's kernel"),
        "smooth_matrix": (MatrixView, "The observations' covariance under the squared-exponential kernel"),
    }
    parts = (ACROSS, BELIEFS, DRAWN)
    linked = ("points",)

    def connect(self, name: str, plot: Plot) -> None:
        if name in RIVALS:
            plot.keys = KEYS
            plot.param.watch(lambda event: self._move(*event.new), "edit", onlychanged=False)
            plot.param.watch(lambda event: self._press(event.new), "key", onlychanged=False)

    def _move(self, start: Any, end: Any) -> None:
        """A dot goes by its place, since its index changes with edits that the browser may not yet have drawn."""
        if start is None:
            self._edit(None, end)
            return
        distances = np.abs(points_of(self.settings.points) - np.clip(start, *CORNERS)).max(axis=1)
        if distances.min(initial=math.inf) < ROUNDING:
            self._edit(int(distances.argmin()), end)

    def _edit(self, index: int | None, point: Any, *, choose: bool = False) -> None:
        """Move the observation at `index` to a `point`. With no index it is a new one, and with no point it goes."""
        points = points_of(self.settings.points).tolist()
        with self.page.acting():
            if index is None and len(points) == MOST_POINTS:
                raise ValueError(f"There is room for {MOST_POINTS} dots. Click one to remove it.")
            index = len(points) if index is None else index
            if 0 <= index <= len(points) < MOST_POINTS + (index < len(points)) and all(map(math.isfinite, point or ())):
                points[index : index + 1] = [np.clip(point, *CORNERS)] if point else []
                chosen = min(index, len(points) - 1) if choose else -1
                self.settings.param.update(points=as_text(*np.reshape(points, (-1, 2)).T), chosen=chosen)

    def _press(self, key: str) -> None:
        points, chosen = points_of(self.settings.points), self.settings.chosen
        order = points[:, 0].argsort(kind="stable").tolist()
        if key == "Enter":
            ends = np.r_[0, points[order, 0], DURATION]
            widest = np.diff(ends).argmax()
            self._edit(None, (ends[widest : widest + 2].mean(), 0.0), choose=True)
        elif key == "Escape" or not order:
            self.settings.chosen = -1
        elif chosen not in order:
            self.settings.chosen = order[-1 if key == "ArrowLeft" else 0]
        elif key in ("ArrowLeft", "ArrowRight"):
            self.settings.chosen = order[(order.index(chosen) + (1 if key == "ArrowRight" else -1)) % len(order)]
        elif key in NUDGES:
            self._edit(chosen, tuple(points[chosen] + NUDGES[key]), choose=True)
        elif key in ("Delete", "Backspace"):
            self._edit(chosen, None, choose=True)

    @staticmethod
    def compose(part: Part, settings: Snapshot, is_done: bool) -> Display:
        points, motion = points_of(settings.points), hidden_motion()
        shared = {"points": curve(*points.T), "chosen": curve(*points[np.arange(len(points)) == settings.chosen].T)}
        if part is ACROSS:  # where a dot in the gap is a guess, and no measurement
            shared["guesses"] = curve(*points[_guessed(settings)].T)
            if is_done:
                shared["truth"] = curve(motion.times, motion.values)
        rest, *rivals = rivals_of(_measured(settings) if part is ACROSS else settings.points, part is DRAWN)
        pictures, readings = {}, {}
        for (name, label), found, other in zip(RIVALS.items(), rivals, rivals[::-1], strict=True):
            bells = found.predict(motion.times)
            low, high = compact(np.add(rest, bells.band()))
            band = {"x": compact(bells.times), "low": low, "high": high}
            layers = {"band": band, "mean": curve(bells.times, rest + bells.mean)}
            pictures[name] = Picture(layers | shared, (0, DURATION), (-REACH, REACH), "time (s)", "displacement")
            pictures[f"{name}_matrix"] = _matrix(found.covariance)
            is_better = round(found.nlml, 1) < round(other.nlml, 1)
            readings[name] = Reading(label, f"{found.nlml:.1f}{' ✓' if is_better else ''}".replace("-", "−"))
        return Display(pictures, readings)


def _matrix(covariance: Array) -> Picture:
    size = len(covariance)
    layers = {"cells": {"image": [compact(covariance)], "size": [size]}} if size else {}
    return Picture(layers, (0.5, max(size, 1) + 0.5), (max(size, 1) + 0.5, 0.5), "dot, in order of time", "dot")
