"""Real worker processes, here and under a Dask scheduler on loopback, and what happens when processes are killed."""

import csv
import gc
import os
import signal
import socket
import subprocess
import sys
import tracemalloc
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from batches.records import GATE, read_or_die, save, vibration
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info
from waiting import PATIENCE, is_alive, wait_until

from sdofcore.batch.cluster import cluster_pool
from sdofcore.batch.local import LocalPool
from sdofcore.cli import main

OUT = Path("out.csv")
TESTS = str(Path(__file__).parents[1])


def loopback_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def client():
    with loopback_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def undisturbed(batch, monkeypatch):
    """A batch's arguments, and the table that it gives in one process."""
    save("in/long.csv", vibration(duration=200))
    for seed in range(2):
        save(f"in/short{seed}.csv", vibration(4, 11, duration=40, seed=seed))
    Path("in/bad.csv").write_text("rubbish")
    batch("in", "--every", "40", out="undisturbed.csv")
    monkeypatch.setattr("sdofcore.cli.batch.LocalPool", LocalPool)
    return ["batch", "in", "--every", "40", "--out", "out.csv"], Path("undisturbed.csv").read_bytes()


def lines():
    return OUT.read_bytes().count(b"\n") if OUT.exists() else 0


@contextmanager
def midway(*arguments, before):
    """The command, once it has fitted something. It fits no window from the time `before` on while there is a `GATE`.

    None of its processes may outlive it.
    """
    known = max(lines(), 2)
    GATE.write_text(str(before))
    script = f"import sys; sys.path += [{TESTS!r}]; from batches.records import run_to_gate; sys.exit(run_to_gate())"
    command = [sys.executable, "-c", script, *arguments]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as run:
        try:
            wait_until(lambda: lines() > known)
            children = run.children()
            yield run
            # The children hold standard error open too, so this also waits for them.
            assert "Traceback" not in run.communicate(timeout=PATIENCE)[1]
            wait_until(lambda: not any(map(is_alive, children)))
        finally:
            if run.poll() is None:
                run.kill()


def test_signals_and_a_killed_worker_lose_and_repeat_no_row(undisturbed, capsys):
    arguments, table = undisturbed
    arguments += ["--workers", "2"]
    with midway(*arguments, before=80) as run:
        os.killpg(run.pid, signal.SIGINT)  # as Ctrl-C does
    assert run.returncode == 130
    with midway(*arguments, before=120) as run:
        run.suspend()
        assert main(arguments) == 1
        assert "another run is writing" in capsys.readouterr().err
        run.kill()
    assert lines() < table.count(b"\n")
    with midway(*arguments, before=160) as run:
        workers = [child for child in run.children() if "popen_loky" in "".join(child.cmdline())]
        assert len(workers) == 2
        workers[0].kill()
        GATE.unlink()
    assert OUT.read_bytes() == table


def test_dask_keeps_nothing_of_the_jobs_that_are_done(client):
    size, count = 500_000, 30
    with cluster_pool(client.scheduler.address, None) as pool:
        pool.room()
        # The scheduler is in this process too.
        tracemalloc.start()
        lengths = [pool.result(pool.submit(partial(len, os.urandom(size)))) for _ in range(count)]
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert lengths == count * [size]
    assert kept < count * size / 3


def test_workers_without_the_library_are_named_as_the_cause(client, capsys):
    def hide():
        sys.hidden = {name: sys.modules.get(name) for name in ["sdofcore.batch.jobs"]}
        sys.modules.update(dict.fromkeys(sys.hidden))

    def restore():
        del sys.modules["sdofcore.batch.jobs"]
        sys.modules.update({name: module for name, module in sys.hidden.items() if module})

    save("a.csv")
    wait_until(lambda: len(client.nthreads()) == 2)
    client.run(hide)
    status = main(["batch", "a.csv", "--out", "out.csv", "--scheduler", client.scheduler.address])
    client.run(restore)
    assert (status, lines()) == (1, 1)
    assert "install sdofcore" in capsys.readouterr().err


def test_dask_gives_the_same_table_though_a_worker_is_killed(undisturbed, client):
    arguments, table = undisturbed
    wait_until(lambda: len(client.nthreads()) == 2)
    worker, _ = client.run(os.getpid).values()
    with midway(*arguments, "--scheduler", client.scheduler.address, before=160):
        os.kill(worker, signal.SIGKILL)
        GATE.unlink()
    assert OUT.read_bytes() == table


@pytest.mark.parametrize("place", ["local", "dask"])
def test_only_the_file_that_kills_its_workers_gets_an_error(place, request, monkeypatch):
    for name in ("a", "b-poison", "c", "d"):
        save(f"in/{name}.csv")
    where = ["--scheduler", request.getfixturevalue("client").scheduler.address] if place == "dask" else []
    monkeypatch.setattr("sdofcore.batch.dispatch.read_file", read_or_die)
    assert main(["batch", "in", "--out", "out.csv", "--workers", "2", *where]) == 1
    rows = list(csv.DictReader(OUT.read_text().splitlines()))
    assert [row["mode"] for row in rows] == ["1", "", "1", "1"]
    assert "worker died" in rows[1]["error"]


def test_a_cluster_with_no_workers_is_not_waited_for_for_ever(monkeypatch, capsys):
    Path("a.csv").touch()
    monkeypatch.setattr("sdofcore.batch.cluster.NO_WORKER_SECONDS", 0.5)
    with loopback_cluster(0) as cluster:
        assert main(["batch", "a.csv", "--out", "out.csv", "--scheduler", cluster.scheduler_address]) == 1
    assert "no workers" in capsys.readouterr().err


def test_an_unreachable_scheduler_and_a_missing_dask_are_one_line_each(monkeypatch, capsys):
    Path("a.csv").touch()
    monkeypatch.setattr("sdofcore.batch.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        arguments = ["batch", "a.csv", "--out", "out.csv", "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"]
        assert main(arguments) == 1
    assert main([*arguments[:-1], "127.0.0.1:port"]) == 1
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(arguments) == 1
    unreachable, malformed, missing = capsys.readouterr().err.splitlines()
    assert "cannot reach a Dask scheduler" in unreachable
    assert "as in tcp://host:8786" in malformed
    assert ".[cluster]" in missing
    assert not OUT.exists()


def test_a_worker_has_one_blas_thread_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with closing(LocalPool(1)) as pool:
        assert {library["num_threads"] for library in pool.submit(threadpool_info).result()} == {1}
