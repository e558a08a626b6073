"""The record on show as motion and as sound."""

import math

import numpy as np

from sdofcore import Record, to_figures
from sdofdash.components import Motion, Rig, Sound, look
from sdofdash.pages.explore.scene import Scene
from sdofdash.pages.explore.settings import System
from sdofdash.plots.view import Span
from sdofdash.wording import counted, plural

MOST_MOVING_SAMPLES = 2048
SLOWEST_SWING = 0.4  # cycles a second
USUAL_OCTAVES = 3  # which take the paper's 50 Hz to 400
HEARD = (110, 2000)  # Hz, on a laptop's speakers
SOUND_SECONDS = 4
MOST_HEARD_SAMPLES = 2**17
NOMINAL_FREQUENCY = 50.0  # stands in for a mystery's, wherever that would set a speed or a pitch


class Player:
    def __init__(self) -> None:
        self.rig = Rig(cursors=["signal"], audible=True)
        self._played_for: object = None

    def play(self, scene: Scene, is_hidden: bool) -> None:
        """Move the mass as the `scene`'s record does. If its system `is_hidden`, give nothing of that away."""
        analysis, window, rig = scene.analysis, scene.pictures["signal"].x_range, self.rig
        if (state := (analysis, window, is_hidden, rig.listening)) == self._played_for:
            return
        self._played_for = state
        record, system = analysis.experiment.motion or analysis.record, analysis.experiment.truth or analysis.system
        frequency = NOMINAL_FREQUENCY if is_hidden else system.frequency
        rig.play(moving := motion(record, window, frequency))
        rig.voice(sound(record, window, frequency) if rig.listening else None)
        is_known = not is_hidden and record.time_unit == "s"
        rig.param.update(
            stiffness=look(system.omega_n, System.param.omega_n.bounds) if is_known else 0.5,
            damping=0.5 if is_hidden else look(system.zeta, System.param.zeta.bounds),
            labels=["mass", "?", "?"] if is_hidden else ["mass", "spring", "damper"],
            caption=describe_speed(moving.speed, record.time_unit),
        )


def motion(record: Record, window: Span, frequency: float) -> Motion:
    """The samples within `window`, at a speed at which the eye can follow a `frequency`."""
    first = _first_sample(record, window)
    count = min(math.floor((window[1] - record.start) * record.sample_rate) + 1 - first, MOST_MOVING_SAMPLES)
    values = record.values[first : first + count]
    seen = values[np.isfinite(values)]
    centre = float(seen.mean()) if seen.size else 0.0
    reach = float(np.abs(seen - centre).max(initial=0)) or 1.0
    # It changes only by decades, so that a stiffer spring is seen to swing faster.
    speed = 0.2 * 10.0 ** math.ceil(math.log10(5 * SLOWEST_SWING / frequency))
    return Motion(values, record.sample_rate, reach, record.start + first / record.sample_rate, centre, speed)


def describe_speed(speed: float, time_unit: str) -> str:
    if time_unit != "s":
        return f"{to_figures(speed)} {plural(time_unit)} a second"
    return f"{to_figures(1 / speed)}× slower" if speed < 1 else f"{to_figures(speed)}× faster"


def sound(record: Record, window: Span, frequency: float) -> Sound:
    """The record from the start of `window`, shifted by whole octaves if its `frequency` needs it to be heard."""
    lowest, highest = (math.log2(pitch / frequency) for pitch in HEARD)
    # A shift that followed the frequency would hide the very change of pitch that a slider makes.
    usual = 0 if record.sample_rate > 2 * HEARD[1] else USUAL_OCTAVES
    octaves = min(max(usual, math.ceil(lowest)), math.floor(highest))
    rate = record.sample_rate * 2.0**octaves
    count = min(round(SOUND_SECONDS * rate), MOST_HEARD_SAMPLES, record.samples)
    first = min(_first_sample(record, window), record.samples - count)
    values = record.values[first : first + count]
    seen = values[np.isfinite(values)]
    level = np.nan_to_num(values - seen.mean()) / (seen.std() or 1) if seen.size else np.zeros(count)
    shift = f"{counted(abs(octaves), 'octave')} {'up' if octaves > 0 else 'down'}"
    caption = "sped up" if record.time_unit != "s" else shift if octaves else "at its own pitch"
    return Sound(level, rate, caption)


def _first_sample(record: Record, window: Span) -> int:
    return min(max(math.ceil((window[0] - record.start) * record.sample_rate), 0), record.samples - 1)
