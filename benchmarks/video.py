"""Videos: accuracy on rendered scenes, and time and memory beside decoding alone. Rendering takes some minutes."""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np
from common import Report, fastest
from video_scenes import Shot, film, random_shot

import sdofcore as sd

SHOT = Shot(frequency=1.0, zeta=0.01, seconds=10, shake=1, exposure=0.4, noise=3, crf=22)
PEAK = """import sys, sdofcore as sd
sd.identify(sd.read_video(sys.argv[1]).record)
print(*[line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line])"""


def filmed(shot: Shot, path: Path, size: tuple[int, int] = (320, 240)) -> Path:
    return path if path.exists() else film(shot, path, size)


def fit(path: Path) -> sd.Identification:
    return sd.identify(sd.read_video(path).record)


def accuracy(report: Report, folder: Path, seed: int) -> None:
    scores = np.zeros((100, 3), bool)
    for score, shot in zip(scores, map(random_shot, range(seed, seed + 100)), strict=True):
        try:
            modes = fit(filmed(shot, folder / f"{shot.seed}.mp4")).modes
        except sd.NoOscillationError:
            modes = ()
        if modes:
            mode = max(modes, key=lambda each: each.strength)
            score[0] = abs(mode.frequency / shot.frequency - 1) < 0.003 and abs(mode.zeta / shot.zeta - 1) < 0.1
            for k, name in enumerate(("frequency", "zeta"), 1):
                low, high = mode.interval(name)
                score[k] = low <= getattr(shot, name) <= high
        if not score[0]:
            print(f"  missed scene {shot.seed}, a {shot.kind}")
    right, frequency, zeta = scores.sum(axis=0)
    report.figure("Of 100 scenes, frequency to 0.3% and damping to 10%", str(right), right >= 95)
    report.figure("Intervals that cover: frequency, damping", f"{frequency}, {zeta}", min(frequency, zeta) >= 90)


def empty_rooms(report: Report, folder: Path, seed: int) -> None:
    invented = 0
    for number in range(seed, seed + 20):
        try:
            found = fit(filmed(random_shot(number, "nothing"), folder / f"empty{number}.mp4"))
            invented += bool(found.modes or found.steady)
        except sd.NoOscillationError:
            pass
    report.figure("Of 20 scenes with no oscillator, those given one", str(invented), not invented)


def decode(path: Path) -> None:
    with av.open(str(path)) as container:
        for _ in container.decode(video=0):
            pass


def looped(path: Path, times: int) -> Path:
    """The clip again and again, which spares rendering a long one."""
    with av.open(str(longer := path.with_stem(f"{path.stem}x{times}")), "w") as output:
        for turn in range(times):
            with av.open(str(path)) as source:
                video = source.streams.video[0]
                stream = output.streams[0] if turn else output.add_stream_from_template(video)
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts += turn * video.duration
                        packet.dts += turn * video.duration
                        packet.stream = stream
                        output.mux(packet)
    return longer


def cost(report: Report, folder: Path, _: int) -> None:
    def seconds(job, path: Path) -> float:
        return fastest(partial(job, path), 2, time.process_time)

    large, small = filmed(SHOT, folder / "1080.mp4", (1920, 1080)), filmed(SHOT, folder / "480.mp4", (854, 480))
    for path, most in ((large, 2), (small, 3)):
        ratio = seconds(fit, path) / seconds(decode, path)
        rate = 8e-6 * path.stat().st_size / SHOT.seconds
        report.figure(f"CPU time over decoding alone, {path.stem}p at {rate:.1f} Mbit/s", f"{ratio:.2f}", ratio <= most)
    short, long = (filmed(replace(SHOT, zeta=0.003, seconds=each), folder / f"{each}s.mp4") for each in (10, 100))
    growth = seconds(fit, long) / seconds(fit, short)
    report.figure("CPU time for ten times the frames", f"{growth:.1f} times", growth <= 12)
    for turns, what in ((6, "a minute"), (12, "two minutes")):
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, looped(large, turns)])) / 1e3
        report.figure(f"Peak memory for {what} of 1080p", f"{peak:.0f} MB", peak < 500)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, empty_rooms, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=0, help="change it to measure on other scenes")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the films there, for the next run")
    options, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as temporary:
        for name in [options.only] if options.only else parts:
            parts[name](report, options.keep or Path(temporary), options.seed)
    report.finish()
