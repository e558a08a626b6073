"""Ending the server, so that no process is left behind."""

import os
import signal
from collections.abc import Callable
from typing import NoReturn

import psutil
from tornado.ioloop import IOLoop, PeriodicCallback

from sdofdash.work.process import kill_processes
from sdofdash.work.spool import delete_spools

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _on_signals(handler: Callable[..., object]) -> None:
    for number in SIGNALS:
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def pass_signals_to_children() -> None:
    """For the parent of several servers, which Tornado would let die alone."""

    def stop_children(*_: object) -> NoReturn:
        children = psutil.Process().children()
        for child in children:
            child.terminate()
        for child in psutil.wait_procs(children, timeout=10)[1]:
            child.kill()
        os._exit(0)

    _on_signals(stop_children)


def run_until_stopped(loop: IOLoop, first_process: int) -> NoReturn:
    _on_signals(lambda *_: _exit())
    if os.getpid() != first_process:
        PeriodicCallback(lambda: None if os.getppid() == first_process else _exit(), 1000).start()
    loop.start()
    _exit()


def _exit() -> NoReturn:
    _on_signals(lambda *_: None)  # after Ctrl+C the parent's signal follows, and would cut this short
    kill_processes()
    delete_spools()
    # An ordinary exit would wait for the threads' computations, which nobody wants any more.
    os._exit(0)
