"""Waiting for other processes, however busy the computer is."""

import time

import psutil

PATIENCE = 180  # seconds; only a broken run waits this long, though a job may have its kernels to compile


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(process):
    """A process that has ended stays listed until init collects it, which a container's may never do."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
