"""`track_video`: the motion of whatever oscillates in a video."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw
from scipy.interpolate import CubicSpline

from sdofcore._numerics.arrays import Complexes, Floats, Mask, runs
from sdofcore._numerics.checks import finite, positive
from sdofcore._numerics.progress import Progress, silent, stage
from sdofcore.readers.contents import FileError
from sdofcore.record import Record
from sdofcore.video.clip import FEWEST_FRAMES, Clip, Pixels, read_clip
from sdofcore.video.container import File, NoOscillationError
from sdofcore.video.sampling import changes
from sdofcore.video.scene import Scene, Seed
from sdofcore.video.search import Path, Search
from sdofcore.video.swing import displacement, free_stretch

PATH_COLOUR = "#33BBEE"
# How far a measured swing may be out of proportion: as a share, and in reduced pixels. Both are from rendered scenes.
_LENS, _PIXEL_BIAS = 0.015, 0.4
_TAP = "tap the object"


@dataclass(frozen=True, eq=False, repr=False)
class VideoTrack:
    """A point followed through a video. Places are in pixels of the upright picture, from its top left corner.

    Attributes:
        record: Its displacement along its own path, evenly spaced, for `identify`.
        times: Of each frame that is no repeat, on the record's clock.
        clip_times: The same on the clip's own clock, which differs in slow motion.
        positions: Its x and y in those frames, or NaN where it was lost.
        displacements: Its displacement in those frames, less any motion of the camera.
        size: The picture's width and height.
        picture: One frame, reduced and grey, as [row, column].
        picture_time: That frame's time on the clip's clock.
    """

    record: Record
    times: Floats
    clip_times: Floats
    positions: Floats
    displacements: Floats
    size: tuple[int, int]
    picture: Pixels
    picture_time: float

    def plot(self) -> Any:
        """One frame with the path on it, as a HoloViews overlay."""
        return import_module("sdofcore.plotting.video").path(self)

    def to_frame(self) -> Any:
        """Each frame's time, position and displacement, as a pandas DataFrame."""
        return import_module("sdofcore.plotting.video").table(self)

    def png(self) -> bytes:
        """One frame with the path on it, 640 pixels along its longer side."""
        scale = 1280 / max(self.size)  # drawn at twice the size, for smooth lines
        image = (
            Image.fromarray(self.picture)
            .resize((round(self.size[0] * scale), round(self.size[1] * scale)))
            .convert("RGB")
        )
        pen, places = ImageDraw.Draw(image), self.positions * scale
        for start, stop in runs(np.isfinite(places[:, 0])):
            pen.line(places[start:stop].ravel().tolist(), PATH_COLOUR, 3)
        x, y = places[self.clip_times.searchsorted(self.picture_time)]
        for colour, reach, width in (("black", 22, 10), (PATH_COLOUR, 20, 6)):
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), outline=colour, width=width)
        image.reduce(2).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def __repr__(self) -> str:
        return f"VideoTrack({self.times.size} frames of {self.size[0]} by {self.size[1]} pixels)"


def track_video(
    path: File,
    *,
    point: Sequence[float] | None = None,
    frame_rate: float | None = None,
    progress: Progress | None = None,
) -> VideoTrack:
    """Find what oscillates in a video's picture, and follow it to a fraction of a pixel.

    Corners of the background give the camera's motion. Whatever differs from the background is followed by its own
    pixels, by its centroid and as a patch, and the path that a damped cosine describes best is kept.

    Args:
        path: A file's path, or an open binary file, which stays open.
        point: Follow the object at (x, y) in the first frame, or at (x, y, time) on the clip's clock. These are
            pixels of the upright picture, from its top left corner.
        frame_rate: The frames a second at which slow motion was filmed. By default the frames' stamps give the time.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.

    Raises:
        NoOscillationError: Nothing oscillates, or the object was lost too soon.
        ValueError: The file is damaged, too short or past a limit.
    """
    rate = None if frame_rate is None else positive("frame_rate", frame_rate)
    if point is not None:
        point = [finite("point", each) for each in point]
        if len(point) not in (2, 3):
            raise ValueError(f"point has {len(point)} numbers; give x and y, and perhaps a time")
    report = progress or silent
    report(0.0)
    clip = read_clip(path, stage(report, 0.0, 0.7))
    slowing = 1.0 if rate is None else rate * _usual_step(clip.times)
    count, clip = clip.times.size, _without_repeats(clip)
    tapped = None if point is None else _seed(clip, *point)
    search = Search(Scene(clip.frames), clip.times, stage(report, 0.75, 1.0))
    if not (best := search.at(tapped) if tapped else search.anywhere()):
        raise _refusal(clip, search, is_tapped=bool(tapped))
    track = _track(clip, best, next(search.others(best), None), slowing, count - clip.times.size)
    report(1.0)
    return track


def compile_video() -> None:
    """Compile what `track_video` needs, which otherwise delays its first call after installing by some seconds."""
    frames = np.zeros((FEWEST_FRAMES, 32, 32), np.uint8)
    frames[0, 14:18, 8:24] = 255  # a short bar is followed in every way
    changes(frames)
    scene = Scene(frames)
    list(scene.ways_to_follow(next(scene.moving_things())))


def _usual_step(times: Floats) -> float:
    """The mean of the steps that skip no frame. A median alone would keep the stamps' rounding."""
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="lower")
    return float(steps[np.abs(steps - usual) < 0.4 * usual].mean())


def _without_repeats(clip: Clip) -> Clip:
    """A repeat changes far less than frames on both sides of it do. It would make a staircase of the motion."""
    change = changes(clip.frames)
    tallest = sliding_window_view(np.pad(change, 6, "reflect"), 6).max(axis=1)
    is_new = change >= 0.1 * np.minimum(tallest[: change.size], tallest[7:])
    is_new[0] = True
    if is_new.all() or is_new.sum() < FEWEST_FRAMES:
        return clip
    kept = np.flatnonzero(is_new)
    for to, source in enumerate(kept):  # in place, since a copy would double the memory
        clip.frames[to] = clip.frames[source]
    return Clip(clip.frames[: kept.size], clip.times[kept], clip.size, clip.is_cut_short)


def _seed(clip: Clip, x: float, y: float, time: float = 0.0) -> Seed:
    width, height = clip.size
    if not (0 <= x <= width and 0 <= y <= height):
        raise ValueError(f"the point ({x:g}, {y:g}) is outside the picture; give one within {width} by {height} pixels")
    if not 0 <= time <= clip.times[-1] + 1:
        raise ValueError(f"the point's time, {time:g} s, is outside the clip; give one from 0 to {clip.times[-1]:.1f}")
    return int(clip.times.searchsorted(time + 1e-3, "right")) - 1, complex(*(np.array([x, y]) / clip.scale - 0.5))


def _positions(clip: Clip, places: Complexes) -> Floats:
    return (np.c_[places.real, places.imag] + 0.5) * clip.scale


def _loss(clip: Clip, places: Complexes) -> str:
    """Where a path ends, if it does so before the clip."""
    seen = np.flatnonzero(np.isfinite(places))
    if not seen.size or clip.times[seen[-1]] > 0.95 * clip.times[-1]:
        return ""
    x, y = _positions(clip, places)[seen[-1]]
    return f"lost at {clip.times[seen[-1]]:.1f} s, near ({x:.0f}, {y:.0f})"


def _refusal(clip: Clip, search: Search, is_tapped: bool) -> ValueError:
    if clip.is_cut_short:
        return FileError(
            f"the video is truncated or damaged after {clip.times[-1]:.1f} s, and nothing oscillates before that; "
            "copy or export it again"
        )
    likeliest = search.followed[:3]  # the ways of following the first thing
    loss = _loss(clip, max(likeliest, key=lambda places: np.isfinite(places).sum())) if likeliest else ""
    if is_tapped and loss:
        return NoOscillationError(f"the object was {loss}", "tap a part of it that stands out from the background")
    if is_tapped:
        return NoOscillationError(
            "what is at that point does not oscillate for three swings or more", "film for longer, or tap elsewhere"
        )
    lost = f" (something that moved was {loss})" if loss else ""
    return NoOscillationError(
        f"nothing in the picture oscillates for three swings or more{lost}", f"film for longer, or {_TAP}"
    )


def _true_times(times: Floats, path: Path) -> Floats:
    """A film that was padded to a higher frame rate has even times under uneven stamps. The motion shows if it was."""
    even = np.convolve(np.pad(times, 12, "reflect", reflect_type="odd"), np.full(25, 1 / 25), "valid")
    seen = np.isfinite(path.motion)
    motion = (path.motion[seen] / path.swing.direction).real

    def roughness(moments: Floats) -> float:
        """How far every other sample lies from a curve through the rest."""
        return float(np.abs(CubicSpline(moments[::2], motion[::2])(moments[1:-1:2]) - motion[1:-1:2]).mean())

    return even if np.all(np.diff(even) > 0) and roughness(even[seen]) < 0.8 * roughness(times[seen]) else times


def _track(clip: Clip, path: Path, other: Path | None, slowing: float, repeats: int) -> VideoTrack:
    seen, (across, down) = np.flatnonzero(np.isfinite(path.motion)), clip.scale
    motion, frequency = path.motion[seen].real * across + 1j * path.motion[seen].imag * down, path.swing.frequency
    times = _true_times(clip.times, path)
    free = free_stretch(times[seen], (motion / path.swing.direction).real, frequency)
    moves, used = np.full(times.size, np.nan), seen[free]
    moves[seen] = displacement(motion, path.swing.direction, free)
    times, frequency = times / slowing, frequency * slowing
    step = _usual_step(times)
    grid, values = _evenly(times[used], moves[used], step, 0.3 / frequency)
    positions, shown = _positions(clip, path.places), used[np.abs(moves[used]).argmax()]
    notes = [
        f"Followed the object near ({positions[shown, 0]:.0f}, {positions[shown, 1]:.0f}) in the picture. "
        f"Motion faster than {0.5 / step:.3g} Hz, half the frame rate, would show as a lower frequency."
    ]
    if other:
        x, y = _positions(clip, other.places[np.isfinite(other.places)])[0]
        notes.append(f"Something near ({x:.0f}, {y:.0f}) oscillates too, at {other.swing.frequency * slowing:.3g} Hz.")
    if loss := _loss(clip, path.places):
        notes.append(f"The object was {loss}. To follow it further, {_TAP}.")
    if used.size < 0.95 * seen.size:
        notes.append(f"Kept {grid[0]:.2f} to {grid[-1]:.2f} s, in which it swings freely.")
    if path.motion is not path.places:
        notes.append("The motion is measured against the background, which moves in the picture.")
    if repeats > 0.05 * times.size:
        notes.append(f"Left out {repeats} frames that repeat the one before.")
    if clip.is_cut_short:
        notes.append(f"The video is truncated or damaged after {clip.times[-1]:.1f} s, and was read up to there.")
    distortion = min(math.hypot(_LENS, _PIXEL_BIAS / path.swing.amplitude), 0.1)
    record = Record(
        values,
        1 / step,
        quantity="displacement",
        name="picture",
        unit="px",
        start=grid[0],
        notes=notes,
        distortion=distortion,
    )
    return VideoTrack(
        record, times, clip.times, positions, moves, clip.size, clip.frames[shown].copy(), float(clip.times[shown])
    )


def _evenly(times: Floats, values: Floats, step: float, longest_gap: float) -> tuple[Floats, Floats]:
    """Samples at a steady rate. A gap too long to bridge is left missing."""
    grid = times[0] + step * np.arange(int((times[-1] - times[0]) / step + 1.01))
    after = np.clip(times.searchsorted(grid), 1, times.size - 1)
    is_near: Mask = np.minimum(grid - times[after - 1], times[after] - grid) < 0.3 * step
    is_bridged = times[after] - times[after - 1] <= max(longest_gap, 1.5 * step)
    return grid, np.where(is_near | is_bridged, CubicSpline(times, values)(grid), np.nan)
