"""Files for a batch to read, and jobs that wait or kill their worker. Workers import this module."""

import os
import signal
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np

from sdofcore import Oscillator, simulate
from sdofcore.batch import dispatch
from sdofcore.batch.jobs import fit_window, read_file
from sdofdash.sdof import main

RATE = 50
GATE = Path("gate")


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


def fit_when_let(gate, blank, window, settings):
    with suppress(FileNotFoundError):
        while blank.window_start >= float(gate.read_text()):
            sleep(0.02)
    return fit_window(blank, window, settings)


def run_to_gate():
    """`sdof`, which cannot finish while there is a gate, however late a test is to interrupt it."""
    dispatch.fit_window = partial(fit_when_let, GATE.resolve())
    return main()
