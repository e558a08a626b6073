"""Files for a batch to read, and jobs that kill their worker. Workers import this module."""

import os
import signal
from pathlib import Path

import numpy as np

from sdofcore import Oscillator, simulate
from sdofcore.batch.jobs import read_file

RATE = 50


def vibration(*frequencies, duration=60, seed=0):
    systems = [Oscillator(2 * np.pi * frequency, 0.02) for frequency in frequencies or [5]]
    return sum(
        simulate(system, duration=duration, sample_rate=RATE, noise=0.01, rng=seed + 100 * i).values
        for i, system in enumerate(systems)
    )


def save(name, values=None, *, time="time (s)", rate=RATE):
    values = vibration() if values is None else values
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        columns = np.column_stack([np.arange(len(values)) / rate, values])
        np.savetxt(file, columns, "%.8g", ",", header=f"{time},displacement", comments="")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def read_or_die(blank, source, settings):
    if "poison" in blank.file:
        os.kill(os.getpid(), signal.SIGKILL)
    return read_file(blank, source, settings)
