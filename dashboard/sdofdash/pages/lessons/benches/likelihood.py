"""A likelihood from nothing: one sample's bell, the product of many, its negative logarithm, and then the surface."""

import math
from dataclasses import replace
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np
import param

from sdofcore import Oscillator, Record, Regression, Surface, nlml, regress, simulate
from sdofdash.components import Plot
from sdofdash.pages.explore.gestures import ARROWS, GUESS_STEP
from sdofdash.pages.lessons.benches.bench import Bench, Display, Part, Reading
from sdofdash.parameters import Quantity, Settings, Snapshot
from sdofdash.plots.benches import Array, BellsView, TracedView, bell_layers, curve
from sdofdash.plots.surface import GuessableSurfaceView, Plane, contoured_picture
from sdofdash.plots.view import Picture, estimate_mark, guess_mark, truth_marks, with_marks
from sdofdash.wording import figures

TRUTH = Oscillator(6.3, 0.06)
RATE, SEED = 6, 5
SAMPLES, MOST_SAMPLES, SINGLED = 16, 400, 6  # the first part is about that last one
OMEGAS, ZETAS = (4.0, 10.0), (0.01, 0.27)
OMEGA_LABEL = "guess of ωₙ (rad/s)"
BELL_SCALE = 0.55 / RATE  # the time that a height of 1 takes up
RISES = (1, 3, 10, 30)
NEARLY_BEST = 0.85  # of the best likelihood


class LikelihoodSettings(Settings):
    omega_n = Quantity(4.8, bounds=OMEGAS, step=0.05, label="Guess of ωₙ", unit="rad/s")
    zeta = Quantity(TRUTH.zeta, bounds=ZETAS, step=0.005, label="Guess of ζ")
    samples = param.Integer(SAMPLES, bounds=(SAMPLES, MOST_SAMPLES), step=8, label="Samples")
    lowest = param.Number(None, bounds=OMEGAS)
    highest = param.Number(None, bounds=OMEGAS)


def record_of(samples: int) -> Record:
    return simulate(TRUTH, duration=samples / RATE, sample_rate=RATE, rng=SEED)


def judged(omega_n: float, zeta: float = TRUTH.zeta, samples: int = SAMPLES) -> Regression:
    """The first `samples` under a guess. Its amplitude is the true one, so that only the guess moves the bells."""
    record = record_of(samples)
    return regress(record.times, record.values, Oscillator(omega_n, zeta))


def last_height(omega_n: float) -> float:
    found = judged(omega_n, samples=SINGLED)
    return float(found.forecasts.density(found.values)[-1])


@cache
def along_omega() -> tuple[Array, Array, Array]:
    """Guesses of ωₙ, with the likelihood and the NLML of each."""
    omegas = np.linspace(*OMEGAS, 241)
    found = [judged(omega_n) for omega_n in omegas]
    return omegas, np.array([each.likelihood for each in found]), np.array([each.nlml for each in found])


@lru_cache(maxsize=64)
def surface_of(samples: int) -> Surface:
    record, omegas, zetas = record_of(samples), np.linspace(*OMEGAS, 61), np.linspace(*ZETAS, 53)
    scores = np.array([[nlml(record, Oscillator(omega_n, zeta)) for zeta in zetas] for omega_n in omegas])
    return Surface(omegas, zetas, scores, None, 0.0, record.omega_unit)


def lowest_point(surface: Surface) -> tuple[float, float]:
    i, j = np.unravel_index(surface.nlml.argmin(), surface.nlml.shape)
    return float(surface.omega_n[i]), float(surface.zeta[j])


def _has_found_the_floor(settings: Snapshot) -> bool:
    return judged(settings.omega_n, settings.zeta).nlml < surface_of(SAMPLES).nlml.min() + RISES[0]


def _has_crossed(settings: Snapshot) -> bool:
    return settings.lowest < TRUTH.omega_n - 1 and settings.highest > TRUTH.omega_n + 1


SWEEP = {"omega_n": 6.3, "lowest": OMEGAS[0], "highest": OMEGAS[1]}
ONE = Part(
    views=("bells",),
    numbers=("height",),
    controls=("omega_n",),
    preset={"omega_n": 5.5},
    action={"omega_n": 7.1},
    is_done=lambda settings: last_height(settings.omega_n) > NEARLY_BEST * last_height(7.1),
)
PRODUCT = Part(("bells", "product"), ("likelihood",), SWEEP, _has_crossed, controls=("omega_n",))
LOGARITHM = Part(("product", "score"), ("likelihood", "nlml"), SWEEP, _has_crossed, controls=("omega_n",))
SURFACE = Part(
    views=("bells", "surface"),
    numbers=("nlml",),
    controls=("omega_n", "zeta"),
    preset={"omega_n": 9, "zeta": 0.15},
    action={"omega_n": 6.3, "zeta": 0.05},
    is_done=_has_found_the_floor,
)
MORE = Part(
    views=("surface",),
    numbers=("best_omega_n", "best_zeta"),
    controls=("samples",),
    action={"samples": MOST_SAMPLES},
    is_done=lambda settings: settings.samples >= 0.75 * MOST_SAMPLES,
    holds=lambda settings: settings.samples >= MOST_SAMPLES / 4,
)


class LikelihoodBench(Bench):
    store = LikelihoodSettings
    views: ClassVar = {
        "bells": (BellsView, "The samples, each with the bell curve that the guess predicts for it"),
        "product": (TracedView, "The likelihood against the guess of ωₙ"),
        "score": (TracedView, "The NLML against the guess of ωₙ"),
        "surface": (GuessableSurfaceView, "The NLML of every guess of ωₙ and ζ"),
    }
    parts = (ONE, PRODUCT, LOGARITHM, SURFACE, MORE)
    traced = "omega_n"

    def connect(self, name: str, plot: Plot) -> None:
        if name == "surface":
            plot.keys = "Arrow keys move the guess."
            plot.param.watch(lambda event: self._guess(*event.new), "tap", onlychanged=False)
            plot.param.watch(lambda event: self._nudge(*ARROWS.get(event.new, (0, 0))), "key", onlychanged=False)

    def _nudge(self, across: int, up: int) -> None:
        omega_n, zeta = GUESS_STEP * np.ptp([OMEGAS, ZETAS], axis=1) * (across, up)
        self._guess(self.settings.omega_n + omega_n, self.settings.zeta + zeta)

    def _guess(self, omega_n: float, zeta: float) -> None:
        if self.part is SURFACE and math.isfinite(omega_n + zeta):
            inside = float(np.clip(omega_n, *OMEGAS)), float(np.clip(zeta, *ZETAS))
            self.settings.param.update(omega_n=round(inside[0], 2), zeta=round(inside[1], 3))

    @staticmethod
    def compose(part: Part, settings: Snapshot, is_done: bool) -> Display:
        if part is ONE:
            return _one_sample(settings)
        if part is MORE:
            return _more_samples(settings.samples)
        found = judged(settings.omega_n, settings.zeta)
        pictures = {"bells": _bells(found, BELL_SCALE)}
        if part is SURFACE:
            pictures["surface"] = with_marks(
                _surface(SAMPLES), [guess_mark(Oscillator(settings.omega_n, settings.zeta))]
            )
        else:
            pictures |= _curves(settings, found)
        readings = {
            "likelihood": Reading("Likelihood", _tiny(found.likelihood)),
            "nlml": Reading("NLML", f"{found.nlml:.1f}"),
        }
        return Display({name: pictures[name] for name in part.views}, readings)


def _tiny(value: float) -> str:
    """With its zeros written out, since how many there are is the point."""
    return np.format_float_positional(value, 2, fractional=False) if value >= 1e-10 else "0.0000000000…"


def _bells(found: Regression, scale: float, first: int = 0) -> Picture:
    layers = bell_layers(found.forecasts, found.values, scale, first)
    return Picture(layers, (-0.3 / RATE, found.times[-1] + 2 * scale), (-3.6, 3.6), "time (s)", "position (cm)")


def _one_sample(settings: Snapshot) -> Display:
    found = judged(settings.omega_n, samples=SINGLED)
    picture = _bells(found, 2.2 * BELL_SCALE, SINGLED - 1)
    path = judged(settings.omega_n, samples=SINGLED - 1).predict(np.linspace(0, found.times[-1], 150))
    picture.layers["path"] = curve(path.times, path.mean)
    height = Reading("Height of the bell at the sample", f"{last_height(settings.omega_n):.2f}")
    return Display({"bells": replace(picture, y_range=(-2.2, 2.8))}, {"height": height})


def _curves(settings: Snapshot, found: Regression) -> dict[str, Picture]:
    omegas, likelihoods, scores = along_omega()
    tried = (settings.lowest - 1e-9 <= omegas) & (omegas <= settings.highest + 1e-9)

    def traced(values: Array, now: float, span: tuple[float, float], label: str) -> Picture:
        layers = {"traced": curve(omegas[tried], values[tried]), "now": curve([settings.omega_n], [now])}
        return Picture(layers, (OMEGAS[0] - 0.1, OMEGAS[1] + 0.1), span, OMEGA_LABEL, label)

    top = likelihoods.max()
    return {
        "product": traced(likelihoods, found.likelihood, (-0.06 * top, 1.1 * top), "likelihood"),
        "score": traced(scores, found.nlml, (0, 1.06 * scores.max()), "NLML"),
    }


@lru_cache(maxsize=64)
def _surface(samples: int) -> Picture:
    surface = surface_of(samples)
    rise, plane = surface.nlml - surface.nlml.min(), Plane(surface.omega_n, surface.zeta, OMEGA_LABEL, "guess of ζ")
    # One scale of shades for any number of samples, so that the bright valley is seen to narrow.
    brightness = 1 - np.log1p(rise) / np.log1p(2 * RISES[-1])
    return contoured_picture(plane, brightness, rise, {f"+{level}": level for level in RISES})


def _more_samples(samples: int) -> Display:
    omega_n, zeta = lowest_point(surface_of(samples))
    picture = with_marks(_surface(samples), [*truth_marks(TRUTH), estimate_mark(omega_n, zeta)])
    readings = {
        "best_omega_n": Reading(f"Best ωₙ (truly {TRUTH.omega_n:g})", f"{figures(omega_n, 2)} rad/s"),
        "best_zeta": Reading(f"Best ζ (truly {TRUTH.zeta:g})", f"{zeta:.2f}"),
    }
    return Display({"surface": picture}, readings)
