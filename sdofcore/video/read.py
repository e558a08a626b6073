"""`read_video`: a video's picture if something in it oscillates, and otherwise its sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdofcore._numerics.progress import Progress, silent, stage
from sdofcore.errors import RefusalError
from sdofcore.modal.identify import identify
from sdofcore.readers.choice import Channels
from sdofcore.readers.contents import FileError
from sdofcore.readers.read import read_record
from sdofcore.record import Record, amended
from sdofcore.video.clip import TooFewFramesError
from sdofcore.video.container import File, NoOscillationError, open_video
from sdofcore.video.track import VideoTrack, track_video

_ROOM_ZETA = 0.03  # the peaks in a room's noise are broader than this, or doubtful


@dataclass(frozen=True, eq=False)
class Video:
    """The `record` to fit. `track` is what it was made from, or None if it is the sound."""

    record: Record
    track: VideoTrack | None
    has_sound: bool


def read_video(
    path: File,
    *,
    channel: Channels = None,
    point: Sequence[float] | None = None,
    frame_rate: float | None = None,
    quantity: str | None = None,
    progress: Progress | None = None,
) -> Video:
    """A video's picture if something in it oscillates, and otherwise its sound. The record's first note says which.

    Args:
        path: A file's path, or an open binary file, which stays open.
        channel: "picture", "sound", or channels of the sound as `read_record` takes them.
        point: The object to follow, as `track_video` takes it. It chooses the picture.
        frame_rate: The frames a second at which slow motion was filmed. It chooses the picture too.
        quantity: What the sound measures. The picture gives a displacement.
        progress: Called with the share done, from 0 to 1. It may raise to cancel.

    Raises:
        NoOscillationError: Nothing in the picture oscillates, and any sound is only a room's noise.
        ValueError: The file is damaged, too short or past a limit.
    """
    report = progress or silent
    with open_video(path) as footage:
        has_sound = footage.has_sound
    only = channel[0] if isinstance(channel, list | tuple) and len(channel) == 1 else channel
    name = only.strip().lower() if isinstance(only, str) else None
    if channel is not None and name != "picture":
        if not has_sound:
            raise ValueError(f"the video has no sound, and so no channel {only!r}; choose 'picture'")
        sound = read_record(path, channel=None if name == "sound" else channel, quantity=quantity, progress=report)
        unused = "" if frame_rate is None else " The frame rate does not apply to it."
        return Video(
            amended(sound, f"Used the video's sound; the channel 'picture' is its motion.{unused}"), None, True
        )

    may_listen = has_sound and channel is None and point is None and frame_rate is None
    try:
        track = track_video(path, point=point, frame_rate=frame_rate, progress=stage(report, 0.0, 0.9))
    except (NoOscillationError, TooFewFramesError) as error:
        if not may_listen:
            raise
        cause, _, advice = str(error).partition("; ")
        if not (ringing := _ringing_sound(path, quantity, stage(report, 0.9, 1.0))):
            if isinstance(error, TooFewFramesError):
                raise
            raise NoOscillationError(
                f"{cause}, and nothing rings in the sound", f"choose the channel 'sound' to fit its noise, {advice}"
            ) from None
        return Video(amended(ringing, f"Used the video's sound, since {cause}."), None, True)
    report(1.0)
    other = "; the channel 'sound' is its sound" if has_sound else ""
    return Video(amended(track.record, f"Used the video's picture{other}."), track, has_sound)


def _ringing_sound(path: File, quantity: str | None, progress: Progress) -> Record | None:
    """The sound, unless it is a room's noise, whose many faint peaks would pass for the modes of what was filmed."""
    try:
        sound = read_record(path, quantity=quantity, progress=stage(progress, 0.0, 0.3))
        if not np.ptp(sound.values, axis=0).any():
            return None
        found = identify(sound, progress=stage(progress, 0.3, 1.0))
    except (FileError, RefusalError):
        return None
    is_struck = found.kind == "decay" and found.modes
    is_clear = any(mode.zeta < _ROOM_ZETA and not mode.doubts for mode in found.modes)
    return sound if is_struck or is_clear or found.steady else None
