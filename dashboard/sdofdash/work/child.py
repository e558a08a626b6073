"""The program of a job process: jobs are pickled to its standard input, and their news to its standard output.

Its arguments name modules to import before the first job.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from sdofdash.work.errors import OverloadError
from sdofdash.work.memory import release_memory
from sdofdash.work.progress import Progress

REPORT_SECONDS = 0.1


class _CancelledError(BaseException):
    """Unwinds a job that nobody is waiting for, past any `except Exception`."""


class _Reporter(Progress):
    def __init__(self, send: Callable[[Any], None], cancelled: threading.Event) -> None:
        super().__init__()
        self._send, self._cancelled, self._due = send, cancelled, 0.0

    def begin(self, stage: str) -> None:
        self._due = 0.0
        super().begin(stage)

    def report(self, fraction: float) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + REPORT_SECONDS
            self._send(Progress(self.stage, float(fraction), self.losses))


def _give_way() -> None:
    """Yield the cores to the server's sliders, and be the first to go if memory runs out."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _listen(source: BinaryIO, jobs: queue.SimpleQueue[tuple[bytes, threading.Event]]) -> None:
    """Empty bytes cancel the latest job. The input ends with the server, however that ends."""
    cancelled = threading.Event()
    try:
        while True:
            if job := pickle.load(source):
                cancelled = threading.Event()
                jobs.put((job, cancelled))
            else:
                cancelled.set()
    finally:
        os._exit(0)


def _attempt(job: bytes, progress: Progress) -> Any:
    try:
        return pickle.loads(job)(progress)
    except _CancelledError:
        return RuntimeError("cancelled")
    except (ValueError, MemoryError, OverloadError) as error:
        return error.with_traceback(None)
    except Exception:
        return RuntimeError(traceback.format_exc())


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches every process, and is the server's to answer
    _give_way()
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's stray print must not land among the pickles

    def send(message: Any) -> None:
        output.write(pickle.dumps(message))
        output.flush()

    jobs: queue.SimpleQueue[tuple[bytes, threading.Event]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), jobs), daemon=True).start()
    for name in sys.argv[1:]:
        import_module(name)
    send(None)  # ready
    while True:
        job, cancelled = jobs.get()
        send(_attempt(job, _Reporter(send, cancelled)))
        del job
        release_memory()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main()
