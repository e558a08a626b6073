"""`sdof batch` on many files: its memory, its gain from a second worker, and its rows on Dask and after a kill."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from common import Report
from distributed import Client, LocalCluster
from scipy.io import wavfile

from sdofcore import Oscillator, identify, read_record, simulate


@dataclass(frozen=True)
class Run:
    """`memory` pairs the share of the rows written with the resident bytes at that time."""

    seconds: float
    table: bytes
    memory: list[tuple[float, int]]
    killed: bool

    def megabytes(self, start: float, stop: float) -> float:
        return statistics.median(size for share, size in self.memory if start <= share <= stop) / 1e6


def write_records(folder: Path, count: int, seed: int) -> None:
    """A minute each at 50 Hz, of one mode that differs from file to file."""
    rng = np.random.default_rng(seed)
    folder.mkdir()
    for number in range(count):
        system = Oscillator(2 * np.pi * rng.uniform(6, 12), rng.uniform(0.01, 0.04))
        record = simulate(system, duration=60, sample_rate=50, noise=0.05, rng=rng)
        wavfile.write(folder / f"{number}.wav", 50, record.values)
    identify(read_record(folder / "0.wav"))  # so that no timed run has to compile


def resident(root: psutil.Process) -> int:
    return sum(process.memory_info().rss for process in [root, *root.children(recursive=True)])


def run_batch(records: Path, *options: str, victim: Callable[[psutil.Process], int] | None = None) -> Run:
    """`victim` gives the worker to kill halfway through."""
    out, files = records.with_name("results.csv"), len(list(records.iterdir()))
    out.unlink(missing_ok=True)
    command = [
        Path(sys.executable).with_name("sdof"),
        "batch",
        records,
        "--out",
        out,
        "--quantity",
        "displacement",
        *options,
    ]
    memory, killed, began = [], False, time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as batch:
        # The cluster's scheduler is in this process, and its workers are below it.
        root = psutil.Process() if "--scheduler" in options else batch
        while batch.poll() is None:
            share = (out.read_bytes().count(b"\n") - 1) / files if out.exists() else 0
            with contextlib.suppress(psutil.NoSuchProcess):
                memory.append((share, resident(root)))
            if victim and not killed and 0.5 <= share < 1:
                psutil.Process(victim(batch)).kill()
                killed = True
            time.sleep(0.2)
    if batch.returncode:
        raise SystemExit(f"sdof batch ended with status {batch.returncode}")
    return Run(time.perf_counter() - began, out.read_bytes(), memory, killed)


def local_worker(batch: psutil.Process) -> int:
    return max(batch.children(), key=resident).pid


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000, help="40 or more; under some hundreds, starting dominates")
    parser.add_argument("--seed", type=int, default=0, help="change it to measure on other records")
    options = parser.parse_args()
    report = Report()

    def memory(name: str, run: Run) -> None:
        early, late = run.megabytes(0.1, 0.3), run.megabytes(0.75, 0.95)
        report.figure(f"Resident memory {name}, early and late", f"{early:.0f} and {late:.0f} MB", late <= 1.1 * early)

    def rows(name: str, run: Run, *, killed: bool = False) -> None:
        same = run.table == one.table and run.killed == killed
        report.figure(f"Rows {name}", f"{'the same' if same else 'not the same'}, in {run.seconds:.1f} s", same)

    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "records")
        write_records(records, options.files, options.seed)
        one, two = (run_batch(records, "--workers", workers) for workers in "12")
        count, gain = one.table.count(b"\n") - 1, one.seconds / two.seconds
        report.figure(f"{options.files} files, one worker", f"{count} rows in {one.seconds:.1f} s")
        report.figure("Two workers against one", f"{gain:.2f} times as fast", gain >= 1.6)
        memory("with two workers", two)
        rows("with two workers", two)
        rows("with a worker killed midway", run_batch(records, "--workers", "2", victim=local_worker), killed=True)

        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
            on_dask = ("--scheduler", cluster.scheduler_address)
            run = run_batch(records, *on_dask)
            memory("on Dask", run)
            rows("on Dask", run)
            worker, _ = client.run(os.getpid).values()
            rows(
                "on Dask with a worker killed midway",
                run_batch(records, *on_dask, victim=lambda _: worker),
                killed=True,
            )
    report.finish()


if __name__ == "__main__":
    main()
