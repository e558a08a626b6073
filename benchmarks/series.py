"""How often a series' 95% interval of g holds the truth, in simulated classes, and its speed beside `sdof batch`."""

import argparse
import math
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sdofcore.series import Experiment, Reading, Trial

G = 9.81
# How many lengths and repeats; the lengths' error in metres; the trials' relative scatter; whether the error is given.
DESIGNS = [
    (30, 1, 0.005, 0.003, False),
    (8, 3, 0.003, 0.005, False),
    (8, 3, 0.003, 0.005, True),
    (8, 1, 0.003, 0.001, True),
    (6, 3, 0.001, 0.01, False),
    (5, 3, 0.005, 0.002, False),
    (4, 3, 0.003, 0.003, False),
    (4, 1, 0.003, 0.003, False),
    (3, 3, 0.003, 0.003, True),
    (3, 3, 0.003, 0.003, False),
]


def coverage(classes, seed, lengths, repeats, length_error, scatter, is_given):
    """Each trial claims an error of 0.05%, and every length is 2 cm short of the bob's centre."""
    rng, held = np.random.default_rng(seed), 0
    for _ in range(classes):
        true = np.linspace(0.3, 1.5, lengths) + rng.uniform(-0.05, 0.05, lengths)
        stated = np.repeat(true - 0.02 + rng.normal(0, length_error, lengths), repeats)
        frequencies = np.repeat(np.sqrt(G / true) / math.tau, repeats) * (1 + rng.normal(0, scatter, stated.size))
        trials = tuple(Trial("", (Reading(f, 5e-4),), length) for f, length in zip(frequencies, stated, strict=True))
        fit = Experiment(trials, "pendulum", unit="m", value_error=length_error if is_given else None).fit()
        low, high = fit.parameters["g"].interval
        held += low < G < high
    return held / classes


def cost(*arguments):
    """The seconds that a command takes, on the clock and of CPU."""
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([Path(sys.executable).with_name("sdof"), *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_pendulums(folder, count):
    rng, times = np.random.default_rng(0), np.arange(0, 30, 1 / 60)
    paths = {length: folder / f"{length}cm.csv" for length in range(30, 30 + count)}
    for length, path in paths.items():
        swing = np.exp(-0.05 * times) * np.cos(math.sqrt(100 * G / length) * times) + rng.normal(0, 0.02, times.size)
        np.savetxt(path, np.c_[times, swing], "%.6f", ",", header="time (s),x", comments="")
    return list(paths.values())


def speed(files):
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "records")).mkdir()
        write_pendulums(folder, files)
        for turn in range(3):
            batch, series = cost("batch", folder, "--out", f"{name}/{turn}.csv"), cost("series", folder)
            print(f"Series over batch: {series[0] / batch[0]:.2f} in time, {series[1] / batch[1]:.2f} in CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=1000)
    parser.add_argument("--files", type=int, default=100)
    options = parser.parse_args()
    for seed, design in enumerate(DESIGNS if options.classes else ()):
        print("{} lengths × {}, ±{} m, scatter {}, error given {}:".format(*design), end=" ")
        print(f"{coverage(options.classes, seed, *design):.1%}")
    if options.files:
        speed(options.files)
