"""Jobs that behave well or badly. A job process imports them from here."""

import os
import signal
import time

PATIENCE = 120


def identity(progress):
    print("a stray line")
    return os.getpid(), os.nice(0)


def endless(progress):
    progress.losses.append(0.5)
    progress.begin("Counting")
    for _ in range(100 * PATIENCE):
        progress.report(0.25)
        time.sleep(0.01)


def deaf(progress):
    progress.begin("Sleeping")
    time.sleep(PATIENCE)


def refuse(progress):
    raise ValueError("the record is constant")


def break_down(progress):
    raise KeyError("a fault")


def crash(progress):
    os.kill(os.getpid(), signal.SIGKILL)


def hoard(progress):
    held = b"x" * 200_000_000
    time.sleep(PATIENCE)
    return len(held)
