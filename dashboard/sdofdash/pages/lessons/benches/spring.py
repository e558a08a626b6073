"""A mass, a spring and a damper: released, shaken by a sine, and shaken at random."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np
import param

from sdofcore import Oscillator, free_response, frequency_response, oscillator_of, simulate_forced, sine_response
from sdofdash.components import Motion, Rig, look
from sdofdash.pages.lessons.benches.bench import Bench, Composing, Display, Part, Reading
from sdofdash.pages.page import Page
from sdofdash.parameters import Quantity, Settings, Snapshot
from sdofdash.plots.benches import Array, MotionView, TracedView, curve
from sdofdash.plots.view import Columns, Picture
from sdofdash.wording import figures

REACH = 10.0  # cm
SMALLEST_PULL = 0.5  # cm; less is a click
SHAKES = (0.2, 3.0)  # Hz
STRETCH = 1.8  # cm, that the sine force would give if it were held
GUSTS = 1.6  # N, the random force's standard deviation
RATE, RANDOM_RATE, SAMPLES_A_SHAKE = 100, 40, 48
SINE_SECONDS, RANDOM_SECONDS = 6, 10
NEARLY_CRITICAL = 0.05
STILL_RINGING = 0.35  # ζ, at which the pace has slowed by 6%


class SpringSettings(Settings):
    mass = Quantity(1.0, bounds=(0.5, 4), step=0.05, label="Mass m", unit="kg")
    stiffness = Quantity(40.0, bounds=(10, 160), step=1, label="Spring k", unit="N/m")
    damping = Quantity(0.5, bounds=(0.2, 40), step=0.05, label="Damper c", unit="N·s/m")
    shake = Quantity(0.3, bounds=SHAKES, step=0.01, label="Shaking", unit="Hz")
    lowest = param.Number(None, bounds=SHAKES)
    highest = param.Number(None, bounds=SHAKES)
    pull = param.Number(-8.0, bounds=(-REACH, REACH), doc="Where the mass was let go, in cm above its rest.")
    last_pull = param.Number(0.0, bounds=(-REACH, REACH))
    releases = param.Integer(0, doc="So that the same pull again is a change.")


def system_of(settings: Snapshot) -> Oscillator:
    return oscillator_of(mass=settings.mass, stiffness=settings.stiffness, damping=settings.damping)


def _has_two_pulls(settings: Snapshot) -> bool:
    return min(abs(settings.pull), abs(settings.last_pull), abs(settings.pull - settings.last_pull)) >= SMALLEST_PULL


RELEASE = Part(
    views=("rig", "motion"),
    numbers=("period", "frequency"),
    preset={"pull": 0},
    action={"last_pull": -9.0, "pull": -4.0},
    is_done=_has_two_pulls,
)
PACE = Part(
    views=("rig", "motion"),
    numbers=("frequency", "omega_n"),
    controls=("mass", "stiffness"),
    action={"mass": 4.0, "stiffness": 40.0},
    is_done=lambda settings: settings.mass >= 3.6,
    holds=lambda settings: math.isclose(system_of(settings).frequency, 0.5, abs_tol=0.035),
)
DAMPER = Part(
    views=("rig", "motion"),
    numbers=("zeta", "kept"),
    controls=("damping",),
    action={"damping": 2.0},
    is_done=lambda settings: settings.damping >= 1.8,
    holds=lambda settings: 0.05 < system_of(settings).zeta < STILL_RINGING,
)
CRITICAL = Part(
    views=("rig", "motion"),
    numbers=("zeta", "regime"),
    controls=("damping",),
    preset={"damping": 4},
    action={"damping": 40.0},
    is_done=lambda settings: system_of(settings).zeta >= 2,
)
SINE = Part(
    views=("rig", "motion", "resonance"),
    numbers=("frequency", "gain"),
    controls=("shake",),
    preset={"damping": 1.25},
    action={"shake": 1.0, "lowest": SHAKES[0], "highest": SHAKES[1]},
    is_done=lambda settings: settings.highest >= 1.5,
)
RANDOM = Part(
    views=("rig", "force", "motion"),
    numbers=("frequency", "zeta"),
    controls=("stiffness", "damping"),
    preset={"damping": 1.25},
    action={"stiffness": 160.0},
    is_done=lambda settings: settings.stiffness >= 140,
    holds=lambda settings: system_of(settings).zeta < STILL_RINGING,
)


class SpringBench(Bench):
    store = SpringSettings
    views: ClassVar = {
        "motion": (MotionView, "The mass's position against time"),
        "force": (MotionView, "The random force against time"),
        "resonance": (TracedView, "The size of the swing against the frequency of the shaking"),
    }
    parts = (RELEASE, PACE, DAMPER, CRITICAL, SINE, RANDOM)
    traced = "shake"
    linked = ("pull", "last_pull")

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.rig = Rig(cursors=["motion"])
        self.rig.param.watch(self._let_go, "released", onlychanged=False)

    def _let_go(self, event: param.parameterized.Event) -> None:
        settings = self.settings
        with self.page.changing():
            pull = round(REACH * event.new, 2)
            settings.param.update(pull=pull, last_pull=settings.pull, releases=settings.releases + 1)

    def perform(self) -> None:
        super().perform()
        self.settings.releases += 1

    def show(self, job: Composing, display: Display) -> None:
        is_first, is_free = self.display is None, job.part not in (SINE, RANDOM)
        super().show(job, display)
        looks = {
            name: look(job.settings[name], self.store.param[name].bounds) for name in ("mass", "stiffness", "damping")
        }
        self.rig.param.update(
            looks, draggable=is_free, caption="Drag the mass" if is_free else "The arrow is the force"
        )
        self.rig.play(display.motion, restart=is_free or is_first)

    @staticmethod
    def compose(part: Part, settings: Snapshot, is_done: bool) -> Display:
        move = _shaken if part is SINE else _buffeted if part is RANDOM else _released
        display = move(part, settings)
        before = move(part, _on_preset(part, settings)).readings
        for name, reading in display.readings.items():
            if reading != before[name] and name not in ("regime", "gain"):
                display.readings[name] = reading._replace(was=before[name].text)
        return display


def _on_preset(part: Part, settings: Snapshot) -> Snapshot:
    return settings.replace(**{key: part.preset.get(key, SpringSettings.param[key].default) for key in part.controls})


def _readings(system: Oscillator) -> dict[str, Reading]:
    is_critical = abs(system.zeta - 1) <= NEARLY_CRITICAL
    return {
        "period": Reading("One swing takes", f"{system.period:.1f} s"),
        "frequency": Reading("Natural frequency", f"{figures(system.frequency, 2)} Hz"),
        "omega_n": Reading("ωₙ = √(k/m)", f"{figures(system.omega_n, 2)} rad/s"),
        "zeta": Reading("Damping ratio ζ", figures(system.zeta, 2)),
        "regime": Reading("It is", "critical" if is_critical else "underdamped" if system.zeta < 1 else "overdamped"),
    }


def _against_time(layers: dict[str, Columns], duration: float, reach: float, label: str = "position (cm)") -> Picture:
    return Picture(layers | {"rest": {"y": [0]}}, (0, duration), (-1.12 * reach, 1.12 * reach), "time (s)", label)


def _released(part: Part, settings: Snapshot) -> Display:
    duration = 3 if part is CRITICAL else 8
    system, times = system_of(settings), np.arange(duration * RATE + 1) / RATE
    shape, readings = free_response(system, times), _readings(system)
    returns = 1 + np.flatnonzero((shape[1:-1] > shape[:-2]) & (shape[1:-1] >= shape[2:]))
    readings["kept"] = Reading("Each swing keeps", f"{shape[returns[0]] if returns.size else 0:.0%}")
    if not settings.pull:
        unknown = {name: reading._replace(text="–") for name, reading in readings.items()}
        return Display({"motion": _against_time({}, duration, REACH)}, unknown)

    layers = {"motion": curve(times, settings.pull * shape)}
    if part is RELEASE:
        ghost = settings.last_pull * shape
    elif part is CRITICAL:
        ghost = settings.pull * free_response(replace(system, zeta=1), times)
    else:
        ghost = settings.pull * free_response(system_of(_on_preset(part, settings)), times)
    if ghost.any() and not np.array_equal(ghost, settings.pull * shape):
        layers["ghost"] = curve(times, ghost)
    if part in (RELEASE, PACE) and returns.size > 1:
        layers |= _bracket(times[returns[:2]], settings.pull * shape[returns[:2]])
    motion = Motion(settings.pull * shape, RATE, REACH, repeats=False)
    return Display({"motion": _against_time(layers, duration, REACH)}, readings, motion)


def _bracket(times: Array, positions: Array) -> dict[str, Columns]:
    """Joins two neighbouring peaks, on their outer side."""
    level = math.copysign(REACH, positions[0])
    return {
        "bracket": curve(times.repeat(2), [positions[0], level, level, positions[1]]),
        "label": {"x": [times[1]], "y": [level], "text": ["one swing"]},
    }


def _shaken(part: Part, settings: Snapshot) -> Display:
    system, shake = system_of(settings), settings.shake
    # With the same number of samples in every cycle, the mass keeps its phase while the slider moves.
    rate = SAMPLES_A_SHAKE * shake
    times = np.arange(math.ceil(SINE_SECONDS * rate) + 1) / rate
    force, position = sine_response(system, shake, times)
    cycles = slice(SAMPLES_A_SHAKE * math.floor(SINE_SECONDS * shake) + 1)
    layers = {"force": curve(times, STRETCH * force), "motion": curve(times, STRETCH * position)}

    tried, gain = np.linspace(settings.lowest, settings.highest, 300), float(abs(frequency_response(system, shake)))
    traced = {"traced": curve(tried, np.abs(frequency_response(system, tried))), "now": curve([shake], [gain])}
    pictures = {
        "motion": _against_time(layers, SINE_SECONDS, REACH),
        "resonance": Picture(traced, (0, 1.02 * SHAKES[1]), (0, 5.6), "shaking (Hz)", "magnification"),
    }
    readings = _readings(system) | {"gain": Reading("Magnification", f"{figures(gain, 2)} ×")}
    return Display(pictures, readings, Motion(STRETCH * position[cycles], rate, REACH, force=0.6 * force[cycles]))


def _buffeted(part: Part, settings: Snapshot) -> Display:
    system = system_of(settings)
    record = simulate_forced(system, duration=RANDOM_SECONDS, sample_rate=RANDOM_RATE, rng=1)
    position, force = 100 * GUSTS / settings.stiffness * record.values[:, 0], GUSTS * record.values[:, 1]
    reach, strongest = max(REACH / 2, np.abs(position).max()), np.abs(force).max()
    pictures = {
        "force": _against_time({"force": curve(record.times, force)}, RANDOM_SECONDS, strongest, "force (N)"),
        "motion": _against_time({"motion": curve(record.times, position)}, RANDOM_SECONDS, reach),
    }
    return Display(pictures, _readings(system), Motion(position, RANDOM_RATE, reach, force=force / strongest))
