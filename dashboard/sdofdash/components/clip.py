"""A video as pictures that any browser can show, with the point that was followed."""

from typing import Any, ClassVar

import numpy as np
import param
from param.parameterized import no_instance_params

from sdofcore import Preview, VideoTrack
from sdofdash.components.base import Component
from sdofdash.templates import script, stylesheet


@no_instance_params
class Clip(Component):
    """Plays in the browser, at no cost to the server."""

    pictures = param.Parameter(doc="From `pictures_of`, or None.")
    track = param.Parameter(doc="From `points_of`, or None.")
    cursors = param.List(item_type=str, doc="The slots of the plots against time that mark the moment on show.")
    tap = param.Parameter(doc="The x and y that were tapped last, in the video's pixels, and that picture's time.")

    _esm, _importmap = script("clip")
    _stylesheets: ClassVar = [stylesheet("figure")]
    _rename: ClassVar = {"tap": None}

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_both", margin=0, **params)

    def _hear(self, message: dict[str, Any]) -> None:
        self.tap = message["tap"]


def pictures_of(preview: Preview) -> dict[str, Any]:
    starts = np.cumsum([0, *map(len, preview.pictures)]).astype(np.int32)
    content = np.frombuffer(b"".join(preview.pictures), np.uint8)
    return {"size": list(preview.size), "times": np.asarray(preview.times, float), "starts": starts, "bytes": content}


def points_of(track: VideoTrack) -> dict[str, Any]:
    x, y = track.positions.T.astype(np.float32, order="C")
    return {"clip_times": track.clip_times, "times": track.times, "x": x, "y": y, "values": track.displacements}
