"""Films of pendulums, springs and rulers whose frequency and damping are known. Nothing here uses sdofcore."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

KINDS = ("pendulum", "spring", "ruler")
WIDTH, HEIGHT, MARGIN = 320, 240, 24  # the stage's own units, whatever the film's size


@dataclass(frozen=True)
class Shot:
    """Lengths are in 320ths of the picture's width, and times in seconds."""

    kind: str = "pendulum"  # or "nothing", for the room alone
    frequency: float = 1.1
    zeta: float = 0.02
    amplitude: float = 50
    radius: float = 9
    seconds: float = 6
    rate: int = 30
    clutter: int = 25  # shapes in the background
    shake: float = 0  # the camera's standard deviation
    exposure: float = 0  # as a share of the time between frames
    repeats: float = 0  # the share of frames that show the one before again
    drops: float = 0  # the share that are missing
    flicker: float = 0
    held: float = 0  # how long a hand holds the object first
    passer: bool = False  # whether somebody walks by behind it
    noise: float = 2
    crf: int = 23
    seed: int = 0

    def displacement(self, time: float) -> float:
        since, omega = np.maximum(time - self.held, 0), 2 * np.pi * self.frequency
        damped = omega * np.sqrt(1 - self.zeta**2)
        wave = np.cos(damped * since) + self.zeta * omega / damped * np.sin(damped * since)
        return self.amplitude * np.exp(-self.zeta * omega * since) * wave

    def place(self, time: float) -> complex:
        """Of the bob, the mass or the ruler's tip, as x + iy."""
        moved = self.displacement(time)
        if self.kind == "spring":
            return 170 + 130j + 1j * moved
        return 250 + 120j + 1j * moved if self.kind == "ruler" else 160 + 10j + 170j * np.exp(-1j * moved / 170)


def random_shot(seed: int, kind: str | None = None) -> Shot:
    rng = np.random.default_rng(seed)
    kind = kind or KINDS[seed % 3]
    frequency = rng.uniform(*{"spring": (0.9, 2.5), "ruler": (2, 5)}.get(kind, (0.6, 1.4)))
    seconds = rng.uniform(7, 10)

    def sometimes(chance: float, low: float, high: float) -> float:
        return rng.uniform(low, high) * (rng.random() < chance)

    return Shot(
        kind,
        frequency,
        zeta=np.exp(rng.uniform(np.log(0.5), np.log(4))) / (2 * np.pi * frequency * seconds),
        amplitude=rng.uniform(*{"spring": (15, 55), "ruler": (6, 30)}.get(kind, (25, 85))),
        radius=rng.uniform(5, 14),
        seconds=seconds,
        rate=int(rng.choice([25, 30, 30, 60] if kind != "ruler" else [30, 60])),
        clutter=int(rng.integers(5, 70)),
        shake=sometimes(0.5, 0.5, 3),
        exposure=rng.uniform(0.1, 0.8),
        repeats=sometimes(0.3, 0.05, 0.3),
        drops=sometimes(0.2, 0.02, 0.1),
        flicker=sometimes(0.3, 0.02, 0.08),
        held=sometimes(0.3, 0.5, 1.5),
        passer=rng.random() < 0.15,
        noise=rng.uniform(1, 4),
        crf=int(rng.integers(20, 31)),
        seed=seed,
    )


def _room(shot: Shot, rng: np.random.Generator, zoom: float) -> Image.Image:
    size = np.array([WIDTH, HEIGHT]) + 2 * MARGIN
    wall = Image.fromarray(rng.integers(130, 200, (4, 5), np.uint8)).resize(tuple(2 * size), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(wall)
    for _ in range(shot.clutter):
        corner, shade = rng.uniform(-20, 2 * size), int(rng.integers(60, 230))
        box = [*corner, *(corner + rng.uniform(8, 110, 2))]
        (pen.rectangle, pen.ellipse, lambda box, shade: pen.line(box, shade, 4))[rng.integers(3)](box, shade)
    return wall.filter(ImageFilter.GaussianBlur(1)).resize(tuple((zoom * size).round().astype(int)))


def _strokes(shot: Shot, time: float) -> list[tuple[complex, complex, float]]:
    """The object, as straight strokes with round ends: from, to and half the width."""
    place = shot.place(time)
    if shot.kind == "pendulum":
        return [(160 + 10j, place, 0.4), (place, place, shot.radius)]
    if shot.kind == "spring":
        coil = np.linspace(170, place - 1j * shot.radius, 11) + 5 * (-1) ** np.arange(11)
        return [*zip(coil[:-1], coil[1:], [0.6] * 10, strict=True), (place - 4j, place + 4j, shot.radius)]
    along = np.linspace(0, 1, 7)
    beam = 50 + 120j + 200 * along + 1j * shot.displacement(time) * along**2 * (3 - along) / 2
    return [(a, b, shot.radius / 4) for a, b in pairwise(beam)] if shot.kind == "ruler" else []


def _cover(strokes: list, shape: tuple[int, int], view, zoom: float) -> np.ndarray:
    """The share of each pixel that the strokes hide."""
    cover = np.zeros(shape, np.float32)
    for start, end, half in strokes:
        a, b, reach = view(start), view(end), half * zoom + 1
        left, right = np.clip([min(a.real, b.real) - reach, max(a.real, b.real) + reach + 1], 0, shape[1]).astype(int)
        top, bottom = np.clip([min(a.imag, b.imag) - reach, max(a.imag, b.imag) + reach + 1], 0, shape[0]).astype(int)
        arm = np.arange(left, right) + 0.5 + 1j * (np.arange(top, bottom)[:, None] + 0.5) - a
        distance = np.abs(arm - (b - a) * (np.clip((arm / (b - a)).real, 0, 1) if a != b else 0))
        part = cover[top:bottom, left:right]
        np.maximum(part, np.clip(half * zoom + 0.5 - distance, 0, 1), out=part)
    return cover


def pictures(shot: Shot, size: tuple[int, int]):
    """Each frame's number and grey picture."""
    rng, zoom = np.random.default_rng([shot.seed, 1]), size[0] / WIDTH
    room, count = _room(shot, rng, zoom), round(shot.seconds * shot.rate)
    shade = rng.uniform(10, 60) if rng.random() < 0.75 else rng.uniform(235, 255)
    # A hand's unsteadiness falls with frequency, and turns the camera as well as shifting it.
    hertz = np.fft.rfftfreq(2 * count, 1 / shot.rate)
    wobble = np.fft.irfft(np.fft.rfft(rng.normal(size=(3, 2 * count))) / (0.3 + hertz) ** 1.5)[:, :count]
    wobble = shot.shake * (wobble - wobble.mean(axis=1, keepdims=True)) / (wobble.std(axis=1, keepdims=True) + 1e-12)
    grain = rng.normal(0, shot.noise, 2 * size[0] * size[1]).astype(np.float32)
    beat, picture, middle = rng.uniform(2, 10), None, complex(WIDTH, HEIGHT) / 2
    for i in range(count):
        if i and rng.random() < shot.drops:
            continue
        if picture is None or rng.random() >= shot.repeats:
            time, turn = i / shot.rate, np.exp(0.002j * wobble[2, i])

            def view(place: complex, turn=turn, shift=complex(*wobble[:2, i])) -> complex:
                return zoom * ((place - middle) * turn + shift) + complex(*size) / 2

            back, origin = 1 / turn, -view(complex(-MARGIN, -MARGIN)) / turn
            matrix = (back.real, -back.imag, origin.real, back.imag, back.real, origin.imag)
            light = np.array(
                room.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR), np.float32
            )
            if shot.passer:
                x = 130 * (time - 0.4 * shot.seconds) - 40
                light += (95 - light) * _cover([(x + 70j, x + 260j, 26)], light.shape, view, zoom)
            instants = time + shot.exposure / shot.rate * (np.linspace(-0.4, 0.4, 5) if shot.exposure else np.zeros(1))
            cover = sum(_cover(_strokes(shot, each), light.shape, view, zoom) for each in instants) / instants.size
            light += (shade - light) * cover
            if shot.held and time < shot.held + 1:
                palm = shot.place(0) + 14 + 8j + (300 + 150j) * max(time - shot.held, 0)
                light += (185 - light) * _cover([(palm, palm + 200 + 120j, 15)], light.shape, view, zoom)
            light *= 1 + shot.flicker * np.sin(2 * np.pi * beat * time)
            light += grain[rng.integers(light.size) :][: light.size].reshape(light.shape)
            picture = light.clip(0, 255).round().astype(np.uint8)
        yield i, picture


def film(shot: Shot, path: Path, size=(WIDTH, HEIGHT), codec="libx264", rotation=0, sound=None) -> Path:
    """With a `rotation`, the frames are stored on their side. `sound` is samples at 16 kHz."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, shot.rate)
        stream.options = {"crf": str(shot.crf), "preset": "veryfast", "x265-params": "log-level=none"}
        stream.width, stream.height = size[::-1] if rotation % 180 else size
        if codec == "mpeg4":
            stream.bit_rate = 2_000_000
        if rotation:
            stream.set_display_rotation(rotation)
        if sound is not None:
            track = container.add_stream("aac", 16_000, layout="mono")
            samples = av.AudioFrame.from_ndarray(np.float32([sound]), "fltp", "mono")
            samples.sample_rate = 16_000
            container.mux([*track.encode(samples), *track.encode()])
        for i, picture in pictures(shot, size):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(picture, -rotation // 90)), "gray")
            frame.pts, frame.time_base = i, Fraction(1, shot.rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
