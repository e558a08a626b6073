"""Opening a video file, within limits, and decoding its frames."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from sdofcore._numerics.progress import Progress
from sdofcore.errors import RefusalError
from sdofcore.readers.contents import FileError
from sdofcore.readers.formats import SOUND_CONTAINERS
from sdofcore.readers.limits import LimitError, size_of
from sdofcore.readers.read import opened

File = str | os.PathLike[str] | BinaryIO

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".webm", ".mkv", ".3gp")
MAX_VIDEO_SECONDS = 1800
MAX_VIDEO_FRAMES = 100_000
MAX_VIDEO_PIXELS = 8192 * 4320

# By the names of FFmpeg's demuxers. An old QuickTime file has no `ftyp`.
_CONTAINERS = {
    "mov": SOUND_CONTAINERS["mov"] + rb"|\0[\s\S]{3}(?:moov|wide)",
    "matroska": SOUND_CONTAINERS["matroska"],
    "avi": rb"RIFF[\s\S]{4}AVI ",
}
_DAMAGED = "the video is truncated or damaged; copy or export it again"


class NoOscillationError(RefusalError):
    """Nothing that could be followed in a video oscillates. Pointing at the object may help."""


def is_video(path: File) -> bool:
    """Whether a file's header shows a moving picture. A damaged file counts if it is named as a video.

    Args:
        path: A file's path, or an open binary file, which stays open.
    """
    with opened(path) as file:
        if not file.seekable() or not _demuxer(file):
            return False
        try:
            with open_video(file):
                return True
        except LimitError:
            return True
        except FileError as error:
            return str(error) == _DAMAGED and str(getattr(file, "name", "")).lower().endswith(VIDEO_SUFFIXES)


def _demuxer(file: BinaryIO) -> str | None:
    file.seek(0)
    head = file.read(64)
    file.seek(0)
    signatures = _CONTAINERS.items() if isinstance(head, bytes) else ()
    return next((name for name, signature in signatures if re.match(signature, head)), None)


class Footage:
    """The moving picture of an open file. `expected` is the header's count of frames, or 0."""

    def __init__(self, file: BinaryIO, container: Any) -> None:
        import av

        self._file, self._container = file, container
        # A song's cover is stored as a video of one frame.
        streams = [
            each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams:
            raise FileError("the file holds no moving picture; give a video")
        self._stream = stream = streams[0]
        self.has_sound = bool(container.streams.audio)
        self.is_cut_short = False
        seconds = float(stream.duration * stream.time_base) if stream.duration else (container.duration or 0) / 1e6
        self.expected: int = stream.frames or round(seconds * min(float(stream.average_rate or 30), 240))
        # FFmpeg shortens a truncated AVI's length to fit the file, and so hides the loss.
        self._is_avi = container.format.name == "avi"
        self._seconds = float(stream.frames * stream.time_base) if self._is_avi else seconds
        if stream.codec_context:
            _check(seconds, stream.frames, stream.width, stream.height)

    def frames(self, progress: Progress) -> Iterator[tuple[float, Any]]:
        """Each frame with its own time stamp, from 0. Damage ends the clip, and sets `is_cut_short`."""
        import av

        stream, size = self._stream, size_of(self._file)
        if not stream.codec_context:
            raise FileError("the video is compressed in a way that cannot be read here; save it as MP4 with H.264")
        stream.codec_context.options = {"max_pixels": str(2 * MAX_VIDEO_PIXELS)}  # before the decoder makes room
        step = 1 / float(stream.guessed_rate or 30)
        first, time, count, share = None, -step, 0, 0.0
        decoded = self._container.decode(stream)
        while True:
            try:
                frame = next(decoded, None)
            except av.FFmpegError:
                frame, self.is_cut_short = None, True
            if frame is None:
                break
            count += 1
            ticks = frame.dts if self._is_avi else frame.pts  # AVI stamps only the order of decoding
            stamp = None if ticks is None else float(ticks * stream.time_base)
            first = stamp if first is None else first
            before, time = time, time + step if stamp is None or first is None else stamp - first
            _check(time, count, frame.width, frame.height)
            if count % 16 == 0:
                share = max(share, min(self._file.tell() / size, count / self.expected if self.expected else 1))
                progress(share)
            if time > before:
                yield time, frame
            else:
                time = before
        self.is_cut_short |= count < 0.9 * self.expected and time + step < 0.9 * self._seconds - 0.5
        if not count:
            raise FileError(_DAMAGED)


@contextmanager
def open_video(path: File) -> Iterator[Footage]:
    with opened(path) as file:
        if not file.seekable() or not (demuxer := _demuxer(file)):
            raise FileError("the file is not a video that can be read here; give one in MP4, MOV, WebM, MKV or AVI")
        import av  # most files are no videos, and are spared this

        # Left to guess the format, FFmpeg would also accept playlists, which name other files and addresses to open.
        options = {"protocol_whitelist": "none", "max_pixels": str(2 * MAX_VIDEO_PIXELS)}
        try:
            container = av.open(file, "r", format=demuxer, options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError):
            raise FileError(_DAMAGED) from None
        try:
            yield Footage(file, container)
        finally:
            container.close()
            file.seek(0)


def _check(seconds: float, frames: int, width: int, height: int) -> None:
    if width * height > MAX_VIDEO_PIXELS:
        raise LimitError(
            f"the video's frames are {width} by {height} pixels, over the limit of 8192 by 4320; save it smaller"
        )
    if seconds > MAX_VIDEO_SECONDS:
        raise LimitError(f"the video is longer than the limit of {MAX_VIDEO_SECONDS // 60} minutes; trim it")
    if frames > MAX_VIDEO_FRAMES:
        raise LimitError(f"the video has more frames than the limit of {MAX_VIDEO_FRAMES:,}; trim it")
