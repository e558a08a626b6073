"""Which poles a record holds. One search adds, splits and drops them, whatever the model of a band."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, Self, TypeVar

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.progress import Progress
from sdofcore.modal import thresholds
from sdofcore.modal.backbone import Law, linear
from sdofcore.modal.results import mac

# These bound the work on any record.
MOST_POLES, MOST_TOGETHER = 80, 4
_REFITS = 4

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Pole:
    """s = −ζω + iω_d per sample, with its complex `shape` across the channels, which a candidate lacks.

    A ring-down's pole may follow an amplitude `law`, and its frequency then moves `sweep` either side of s.
    """

    s: complex
    shape: Complexes = field(default_factory=lambda: np.empty(0, complex))
    law: Law | None = None
    sweep: float = 0.0

    @cached_property
    def centre(self) -> float:
        return self.s.imag

    @cached_property
    def width(self) -> float:
        return abs(self.s.real)

    @cached_property
    def zeta(self) -> float:
        return self.width / abs(self.s)

    @cached_property
    def parameters(self) -> Floats:
        """Those of its law, which for a fixed pole is the linear one."""
        return self.law.parameters if self.law else linear(self.s)

    def shapeless(self) -> "Pole":
        return Pole(self.s, law=self.law, sweep=self.sweep)

    def apart(self, other: "Pole", resolution: float) -> float:
        """The distance between two poles in their summed half-widths, none being less than `resolution`."""
        gap = abs(self.centre - other.centre) - self.sweep - other.sweep
        return gap / (max(self.width, resolution) + max(other.width, resolution))

    def on_scale_of(self, other: "Pole", resolution: float, slack: float = 1.0) -> bool:
        narrow, broad = sorted(max(each.width + each.sweep, resolution) for each in (self, other))
        return broad < slack * thresholds.OTHER_SCALE * narrow

    def profile(self, omega: Floats, least_width: float) -> Floats:
        """Its peak's Lorentzian, of height 1."""
        return 1 / (1 + ((omega - self.centre) / max(self.width, least_width)) ** 2)

    def repeats(self, other: "Pole", resolution: float) -> bool:
        """Whether both describe one peak."""
        if self.apart(other, resolution) >= thresholds.RESOLVED or not self.on_scale_of(other, resolution):
            return False
        return not (self.shape.any() and other.shape.any()) or mac(self.shape, other.shape) > thresholds.SAME_SHAPE


class Fit(Protocol):
    """`poles` fitted on one band, beside others that are held."""

    poles: list[Pole]

    def without(self, index: int) -> Self:
        """The best fit of the same data that lacks one pole."""

    def margin(self, index: int, poorer: Self) -> float:
        """The log likelihood that a pole gains over `poorer`, less its penalty."""

    def holds(self, pole: Pole) -> bool:
        """Whether the pole lies within the band."""

    def proposals(self) -> Iterator[list[Pole]]:
        """Sets of more poles that might explain what these leave."""


AnyFit = TypeVar("AnyFit", bound=Fit, covariant=True)


class Model(Protocol[AnyFit]):
    @property
    def resolution(self) -> float:
        """The least half-width that the record can show."""

    def fit(self, poles: Sequence[Pole], held: Sequence[Pole]) -> AnyFit | None:
        """None if the band has too few bins."""


def penalty(places: float, channels: int) -> float:
    """The gain that noise exceeds with the chance FALSE_ALARM, given so many places and channels to imitate a pole."""
    return math.log(max(places, 1.0) / thresholds.FALSE_ALARM) + 1.5 * channels


def search(model: Model[AnyFit], candidates: Sequence[Pole], progress: Progress) -> list[AnyFit]:
    """One fit for each group of neighbouring poles. `candidates` come strongest first, and may be many too many."""
    waiting, found, resolution = list(candidates[:MOST_POLES]), list[AnyFit](), model.resolution
    total = len(waiting)
    while waiting and sum(len(fit.poles) for fit in found) < MOST_POLES:
        progress(1 - len(waiting) / total)
        seed = waiting.pop(0)
        joined = [fit for fit in found if any(_neighbours(seed, pole, resolution) for pole in fit.poles)]
        if sum(len(fit.poles) for fit in joined) >= MOST_TOGETHER:
            joined = []
        group = [pole for fit in joined for pole in fit.poles]
        known = len(group)
        close = [pole for pole in waiting if _neighbours(seed, pole, resolution)][: MOST_TOGETHER - known - 1]
        waiting = [pole for pole in waiting if pole not in close]
        settled = [pole for fit in found if fit not in joined for pole in fit.poles]
        fit = grow(model, [*group, seed, *close], settled, waiting)
        if fit and len(fit.poles) >= known:
            found = [*(each for each in found if each not in joined), fit]
            waiting = [each for each in waiting if not any(each.repeats(pole, resolution) for pole in fit.poles)]
    return found


def grow(model: Model[AnyFit], group: list[Pole], settled: list[Pole], waiting: list[Pole]) -> AnyFit | None:
    """Fit a group, and add poles for as long as every one earns its place."""
    fit = _pruned(model, group, settled, waiting)
    while fit and (size := len(fit.poles)) < MOST_TOGETHER:
        trials = (_pruned(model, poles, settled, waiting, size + 1) for poles in fit.proposals())
        if not (richer := next(filter(None, trials), None)):
            break
        fit = richer
    return fit


def _neighbours(pole: Pole, other: Pole, resolution: float) -> bool:
    # A candidate's width is only a guess, so scales must differ by more before two are kept apart.
    return pole.apart(other, resolution) < thresholds.NEIGHBOURLY and pole.on_scale_of(other, resolution, slack=3)


def _pruned(
    model: Model[AnyFit], poles: list[Pole], settled: list[Pole], waiting: list[Pole], fewest: int = 1
) -> AnyFit | None:
    """Drop the least useful pole until all that remain are distinct and earn their penalty, or too few remain."""
    # A very broad candidate is seldom a pole, and holding it would only bend the background.
    resolution, waiting = model.resolution, [each for each in waiting if each.zeta < thresholds.BROAD]

    def unclaimed(candidates: list[Pole], by: list[Pole]) -> list[Pole]:
        return [each for each in candidates if not any(each.repeats(pole, resolution) for pole in by)]

    while len(poles) >= fewest:
        held = unclaimed(waiting, poles)
        if not (fit := _settle(model, poles, settled + held)):
            return None
        if len(rest := unclaimed(held, fit.poles)) < len(held) and all(resonates(fit, pole) for pole in fit.poles):
            # A pole has moved onto a candidate, which would take part of its peak.
            poles, waiting = fit.poles, rest
            continue
        poorer = [fit.without(i) for i in range(len(fit.poles))]
        margins = [fit.margin(i, each) for i, each in enumerate(poorer)]
        unfit = [
            i
            for i, pole in enumerate(fit.poles)
            if margins[i] < 0
            or not resonates(fit, pole)
            or any(pole.repeats(other, resolution) for other in fit.poles if other is not pole)
            # On top of a held pole, its shape is only what that one leaves.
            or not unclaimed([pole.shapeless()], settled)
        ]
        if not unfit:
            return fit
        poles = poorer[min(unfit, key=margins.__getitem__)].poles
    return None


def resonates(fit: Fit, pole: Pole) -> bool:
    return fit.holds(pole) and pole.zeta < thresholds.MOST_ZETA


def _settle(model: Model[AnyFit], poles: list[Pole], held: list[Pole]) -> AnyFit | None:
    """The band follows from the poles and the poles from the band, so repeat until they agree."""
    fit = None
    for _ in range(_REFITS):
        if not all(0 < pole.centre < math.pi for pole in poles) or not (again := model.fit(poles, held)):
            break
        fit = again
        before, after = (
            max(max(pole.width + pole.sweep / 2, 2 * model.resolution) for pole in each) for each in (poles, fit.poles)
        )
        if 0.5 < after / before < 1.5 or not all(resonates(fit, pole) for pole in fit.poles):
            break
        poles = fit.poles
    return fit
