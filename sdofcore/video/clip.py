"""A video as small upright pictures: grey ones to track in, and coloured ones to show."""

import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import positive
from sdofcore._numerics.progress import Progress, silent
from sdofcore.readers.contents import FileError, counted
from sdofcore.video.container import File, open_video

Pixels = NDArray[np.uint8]

FEWEST_FRAMES = 32
FRAME_BYTES = 200_000_000  # all the reduced frames together
_AREA = 320 * 240
_SMALLEST_SIDE = 24


class TooFewFramesError(FileError):
    """The picture is a still, or nearly."""


@dataclass(frozen=True, eq=False)
class Clip:
    """`frames` is [frame, row, column], and `size` the upright width and height before reducing."""

    frames: Pixels
    times: Floats
    size: tuple[int, int]
    is_cut_short: bool = False

    @property
    def scale(self) -> Floats:
        """Full pixels to a reduced one, across and down."""
        return np.divide(self.size, self.frames.shape[:0:-1])


@dataclass(frozen=True, eq=False)
class Preview:
    """A video as JPEG `pictures` at `times` on its own clock. `size` is its full width and height, upright."""

    pictures: tuple[bytes, ...]
    times: Floats
    size: tuple[int, int]


class _Reducer:
    """Turns every frame as the first says that it should be shown."""

    def __init__(self, first: Any) -> None:
        self._turns = round(first.rotation / 90) % 4
        self.size = (first.height, first.width) if self._turns % 2 else (first.width, first.height)
        self._scaler = VideoReformatter()

    def shape(self, area: float) -> tuple[int, int]:
        """Rows and columns, upright, of at most that many pixels."""
        width, height = self.size
        share = min(math.sqrt(area / (width * height)), 1)
        return max(int(height * share), 1), max(int(width * share), 1)

    def __call__(self, frame: Any, shape: tuple[int, ...], form: str) -> Pixels:
        height, width = shape[::-1] if self._turns % 2 else shape
        reduced = self._scaler.reformat(frame, width, height, form, interpolation="AREA")
        return np.rot90(reduced.to_ndarray(), self._turns)


def read_clip(path: File, progress: Progress) -> Clip:
    """The longer the clip, the smaller its frames, so that they never take more than `FRAME_BYTES`."""
    store = np.empty(FRAME_BYTES, np.uint8)  # the system supplies only the pages that are written
    times: list[float] = []
    with open_video(path) as footage:
        for time, frame in footage.frames(progress):
            if not times:
                reduce = _Reducer(frame)
                # A slight reduction would blur fine detail and save little.
                area = 1.2 * _AREA if math.prod(reduce.size) <= 1.2 * _AREA else _AREA
                frames = _laid_out(store, reduce.shape(min(area, FRAME_BYTES / (1.02 * footage.expected + 2))))
            elif len(times) == len(frames):  # the header gave no count, or too low a one
                larger, frames = frames, _laid_out(store, reduce.shape(frames[0].size / 2))
                for i, picture in enumerate(larger):
                    frames[i] = np.asarray(Image.fromarray(picture).resize(frames.shape[:0:-1], Image.Resampling.BOX))
            frames[len(times)] = reduce(frame, frames.shape[1:], "gray")
            times.append(time)
    if len(times) < FEWEST_FRAMES:
        if footage.is_cut_short:
            raise FileError("the video is truncated or damaged near its start; copy or export it again")
        raise TooFewFramesError(f"the video has only {counted(len(times), 'frame')}; film at least {FEWEST_FRAMES}")
    if min(frames.shape[1:]) < _SMALLEST_SIDE:
        raise FileError(f"the video's frames, {reduce.size[0]} by {reduce.size[1]} pixels, are too small or narrow")
    return Clip(frames[: len(times)], np.array(times), reduce.size, footage.is_cut_short)


def _laid_out(store: Pixels, shape: tuple[int, int]) -> Pixels:
    return store[: store.size - store.size % math.prod(shape)].reshape(-1, *shape)


def preview_video(path: File, *, width: int = 480, count: int = 600, progress: Progress | None = None) -> Preview:
    """A video of any codec as small upright pictures, which any browser can show.

    Args:
        path: A file's path, or an open binary file, which stays open.
        width: The most pixels along a picture's longer side.
        count: The most pictures. A clip with more frames is thinned evenly.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.
    """
    longest, most = positive("width", width), max(positive("count", count), 1)
    kept: list[tuple[float, bytes]] = []
    with open_video(path) as footage:
        stride = max(math.ceil(footage.expected / most), 1)
        for i, (time, frame) in enumerate(footage.frames(progress or silent)):
            if i == 0:
                reduce = _Reducer(frame)
                shape = reduce.shape(longest**2 * min(reduce.size) / max(reduce.size))
            if i % stride == 0:
                Image.fromarray(reduce(frame, shape, "rgb24")).save(picture := io.BytesIO(), "JPEG", quality=60)
                kept.append((time, picture.getvalue()))
            if len(kept) > most:
                kept, stride = kept[::2], 2 * stride
    return Preview(tuple(picture for _, picture in kept), np.array([time for time, _ in kept]), reduce.size)
