"""Compressed sound, and the sound of a video, as shares of full scale."""

import re
from typing import BinaryIO

import av
import numpy as np

from sdofcore._numerics.progress import Progress
from sdofcore.readers.contents import Block, Column, FileError, Rate
from sdofcore.readers.formats import SOUND_CONTAINERS, Source
from sdofcore.readers.limits import check_samples, size_of

_LOSSLESS = ("pcm", "flac", "alac")


def read(source: Source) -> list[Block]:
    file = source.file
    head = file.read(64)
    if head.startswith(b"ID3"):
        # A tag may stand before any kind of sound. Its size is in four bytes of seven bits.
        file.seek(10 + sum(byte << 7 * (3 - i) for i, byte in enumerate(head[6:10])))
        head = file.read(64)
    demuxer = next((name for name, signature in SOUND_CONTAINERS.items() if re.match(signature, head)), "mp3")
    return decoded_sound(file, demuxer, source.progress)


def decoded_sound(file: BinaryIO, demuxer: str, progress: Progress, **options: str) -> list[Block]:
    """A block for each track that can be decoded."""
    size = size_of(file)
    file.seek(0)
    # Left to guess the format, FFmpeg would also accept playlists, which name other files and addresses to open.
    options["protocol_whitelist"] = "none"
    with av.open(file, "r", format=demuxer, options=options, metadata_errors="replace") as container:
        if not container.streams.audio:
            raise FileError("the file is a video with no sound; follow the motion in it with read_video, or `sdof fit`")
        numbered = enumerate(container.streams.audio, 1)
        tracks = {stream.index: _Track(stream, number) for number, stream in numbered if stream.codec_context}
        if not tracks:
            raise FileError("the sound is compressed in a way that cannot be read here; save it as WAV")
        streams = [track.stream for track in tracks.values()]
        if demuxer != "wav":
            # Some formats only estimate their length.
            lengths = (float((s.duration or 0) * (s.time_base or 0)) * s.rate * s.channels for s in streams)
            check_samples(0.9 * sum(lengths))
        count = furthest = 0
        for i, packet in enumerate(container.demux(streams), 1):
            count += tracks[packet.stream.index].decode(packet)
            check_samples(count)
            if i % 500 == 0:
                furthest = max(furthest, file.tell())
                progress(furthest / size)
        if not count:
            raise FileError("the sound file is empty but for its header; record or export it again")
        return [track.block(is_alone=len(tracks) == 1) for track in tracks.values() if track.pieces]


class _Track:
    def __init__(self, stream: av.AudioStream, number: int) -> None:
        self.stream, self._number = stream, number
        self.pieces: list[np.ndarray] = []
        self._converter, self._rate = av.AudioResampler("dbl"), 0

    def decode(self, packet: av.Packet) -> int:
        """Keep the packet's samples, and count them."""
        try:
            frames = self.stream.decode(packet)
        except av.InvalidDataError:
            # Recorders and downloads pad a file with zeros.
            if any(bytes(packet)):
                raise
            return 0
        for frame in frames:
            self._rate, channels = frame.sample_rate, len(frame.layout.channels)
            self.pieces += [part.to_ndarray().reshape(-1, channels) for part in self._converter.resample(frame)]
        return sum(frame.samples * len(frame.layout.channels) for frame in frames)

    def block(self, is_alone: bool) -> Block:
        is_lossless = self.stream.codec_context.name.startswith(_LOSSLESS)
        notes = [] if is_lossless else ["The sound was compressed with loss, which can distort its faint partials."]
        columns = [Column("", channel) for channel in np.concatenate(self.pieces).T]
        return Block(columns, Rate(self._rate), "" if is_alone else f"track {self._number}", notes, tabular=False)
