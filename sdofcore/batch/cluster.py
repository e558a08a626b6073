"""Workers on an existing Dask cluster. They are sent each file's bytes, so they need no shared disk."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from sdofcore.batch.dispatch import WorkerDiedError

CONNECT_SECONDS = 5
NO_WORKER_SECONDS = 30


@contextmanager
def cluster_pool(address: str, limit: int | None) -> Iterator["ClusterPool"]:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise ValueError("--scheduler needs Dask; install it with pip install 'sdofcore[cluster]'") from None
    # Dask logs a traceback for each fault that is put in words below.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        get_address_host_port(address)  # a client with a malformed address hangs as it closes
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        # What is raised depends on which part of the address is wrong.
        raise ValueError(
            f"cannot reach a Dask scheduler at {address!r} ({error}); "
            "give the address that it prints as it starts, as in tcp://host:8786"
        ) from None
    try:
        yield ClusterPool(client, limit)
    finally:
        client.close()


class ClusterPool:
    sees_files = False

    def __init__(self, client: Any, limit: int | None) -> None:
        self._client, self._limit = client, limit
        self._executor = client.get_executor(pure=False)
        self._runner = _runner(version("sdofcore"))
        self._lost = f"lost the scheduler at {client.scheduler.address}; the same command finishes the rest"
        self._threads = 0
        self._counted = -float("inf")
        self._staffed = time.monotonic()

    def room(self) -> int:
        now = time.monotonic()
        if now - self._counted > 1:
            with self._connected():
                self._threads, self._counted = sum(self._client.nthreads().values()), now
            if self._threads:
                self._staffed = now
            elif now - self._staffed > NO_WORKER_SECONDS:
                raise ValueError(
                    f"the cluster has had no workers for {NO_WORKER_SECONDS} s; start some, and run the command again"
                )
        # A waiting job is what makes an adaptive cluster start a worker.
        return self._limit or 2 * self._threads or 1

    def submit(self, call: Callable[[], Any]) -> Future:
        with self._connected():
            return self._executor.submit(self._runner, pickle.dumps(call))

    def result(self, future: Future) -> Any:
        from distributed import KilledWorker

        try:
            return pickle.loads(future.result())
        except KilledWorker:
            raise WorkerDiedError from None
        except ImportError as error:
            raise ValueError(
                f"a Dask worker cannot run the fit ({error}); install sdofcore {version('sdofcore')} on every worker"
            ) from None
        except (CancelledError, OSError):
            raise ValueError(self._lost) from None

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            # A client that has lost its scheduler raises several kinds of exception, plain `Exception` among them.
            raise ValueError(self._lost) from None


def _runner(release: str) -> Callable[[bytes], bytes]:
    # A nested function travels whole, and the job as bytes, so the scheduler itself need not have sdofcore.
    def sdof_batch(job: bytes) -> bytes:
        if (found := version("sdofcore")) != release:
            raise ImportError(f"it has sdofcore {found}")
        return pickle.dumps(pickle.loads(job)())

    return sdof_batch
