"""Workers on this machine.

Each of a thread pool's threads drives one process over a pipe of its own. A process pool shares one pipe, so a death
there fails every job, and hangs the pool if it comes in the middle of sending a long record.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from loky import cpu_count

from sdofcore.batch.dispatch import WorkerDiedError
from sdofcore.batch.jobs import prepare

_STARTS = 5


class LocalPool:
    sees_files = True

    def __init__(self, workers: int | None) -> None:
        self._workers = workers or cpu_count()  # unlike the system's count, this heeds a container's quota
        self._threads = ThreadPoolExecutor(self._workers)
        self._processes: dict[int, BaseProcess] = {}
        self._pipes: dict[int, Connection] = {}
        self._starting = threading.Lock()
        self._closed = False

    def room(self) -> int:
        return 2 * self._workers

    def submit(self, call: Callable[[], Any]) -> Future:
        return self._threads.submit(self._run, call)

    def result(self, future: Future) -> Any:
        return future.result()

    def close(self) -> None:
        with self._starting:
            self._closed = True
            for process in self._processes.values():
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.join()

    def _run(self, call: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        pipe = self._pipes[thread] = self._pipes.get(thread) or self._start(thread)
        try:
            pipe.send(call)
            return pipe.recv()
        except (EOFError, OSError):
            self._pipes.pop(thread).close()
            raise WorkerDiedError from None

    def _start(self, thread: int) -> Connection:
        """Waits until the process is ready, so that no job is blamed for a death before then."""
        if sys.platform != "win32":
            # Ctrl-C is for the main process. A child inherits this thread's mask, which starting the tracker resets.
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        context = multiprocessing.get_context("spawn")
        for _ in range(_STARTS):
            ours, theirs = context.Pipe()
            with self._starting, theirs:
                if self._closed:
                    break
                process = context.Process(target=_serve, args=[theirs], daemon=True)
                process.start()
                self._processes[thread] = process
            with suppress(EOFError, OSError):
                ours.recv()
                return ours
        raise ValueError("the workers die as they start, perhaps for lack of memory; try fewer --workers")


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The format libraries' remarks would break up the progress bar.
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    prepare()
    with suppress(EOFError, OSError):
        pipe.send("ready")
        while True:
            pipe.send(pipe.recv()())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
