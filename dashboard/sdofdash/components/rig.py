"""The physical thing: a mass that hangs from a spring and a damper."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import param
from numpy.typing import ArrayLike
from param.parameterized import no_instance_params

from sdofdash.components.base import Component
from sdofdash.plots.view import Span, compact
from sdofdash.templates import script, stylesheet


@dataclass(frozen=True, eq=False)
class Motion:
    """Samples for a `Rig` to play, as plain data, so that they can be prepared off the event loop."""

    values: ArrayLike  # positive upwards; the mass waits at a NaN
    sample_rate: float
    reach: float  # the distance from `centre` at which the drawing's travel ends
    start: float = 0.0  # the first sample's time
    centre: float = 0.0
    speed: float = 1.0  # the record's time that passes in a second
    force: ArrayLike | None = None  # at the same times, from −1 to 1, which an arrow shows
    repeats: bool = True


@dataclass(frozen=True, eq=False)
class Sound:
    """Samples for a `Rig` to sound in a loop."""

    values: ArrayLike  # in standard deviations
    sample_rate: float  # in Hz, as they are to be played
    caption: str


@no_instance_params
class Rig(Component):
    """Plays a `Motion` in the browser, at no cost to the server. The visitor can pause it."""

    mass = param.Magnitude(0.5, doc="How heavy the mass looks.")
    stiffness = param.Magnitude(0.5, doc="How stiff the spring looks.")
    damping = param.Magnitude(0.5, doc="How heavy the damper looks.")
    labels = param.List(["mass", "spring", "damper"], item_type=str)
    caption = param.String(doc="Beside the Pause button.")
    cursors = param.List(item_type=str, doc="The slots of the plots against time that mark the moment on show.")
    draggable = param.Boolean(doc="Whether the visitor can pull the mass, by hand or with the arrow keys.")
    motion = param.Parameter(doc="Set it with `play`.")
    audible = param.Boolean(doc="Whether it has a Listen button.")
    sound = param.Parameter(doc="Set it with `voice`.")

    listening = param.Boolean(doc="Whether the visitor has Listen switched on, and so needs a sound.")
    released = param.Number(doc="Where the mass was let go, from −1 to 1 of the reach. It waits there for a restart.")

    _esm, _importmap = script("rig")
    _stylesheets: ClassVar = [stylesheet("figure", "rig")]
    _rename: ClassVar = {"released": None, "listening": None}

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_both", "margin": 0} | params)
        self._playing: Motion | None = None
        self._take = 0

    def play(self, motion: Motion | None, *, restart: bool = False) -> None:
        """Play a `motion` on from the sample that the last one had reached, or `restart`. None is a mass at rest."""
        if motion is self._playing and not restart:
            return
        self._playing = motion
        self._take += restart
        self.motion = motion and {
            **{name: float(getattr(motion, name)) for name in ("sample_rate", "reach", "start", "centre", "speed")},
            "values": np.asarray(motion.values, dtype=float),  # double, as the motion can be tiny beside its offset
            "force": None if motion.force is None else compact(motion.force),
            "repeats": motion.repeats,
            "take": self._take,
        }

    def voice(self, sound: Sound | None) -> None:
        """Put a `sound` in place of the last one."""
        self.sound = sound and {**vars(sound), "values": compact(sound.values)}

    def _hear(self, message: dict[str, Any]) -> None:
        if "listening" in message:
            self.listening = bool(message["listening"])
        elif self.draggable and math.isfinite(share := float(message["released"])):
            self.released = min(max(share, -1.0), 1.0)


def look(value: float, bounds: Span) -> float:
    """Where a positive `value` lies between its slider's `bounds`, from 0 to 1, for the looks of a `Rig`."""
    return float(np.interp(math.log(value), np.log(bounds), (0, 1)))
