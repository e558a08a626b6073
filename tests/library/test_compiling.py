"""The kernels' cache, in a copy of the package that a test may edit or lock."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sdofcore

# Root may write anywhere, so the script itself turns away every write under the locked folders.
SCRIPT = """if True:
    import os, sys
    def lock(event, arguments):
        writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(arguments[0]).startswith(tuple(sys.argv[1:])):
            raise PermissionError(30, "Read-only file system")
    sys.addaudithook(lock)
    import numpy
    from sdofcore import fit_kernel
    if sys.argv[1:] == ["/"]:
        from sdofdash import Explorer
    from sdofcore.gp.coordinates import _scale_by_floor, to_points
    print(to_points(numpy.ones((1, 3)), False)[0, 2], sum(_scale_by_floor.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    install, home, temporary = (tmp_path / name for name in ("install", "home", "temporary"))
    shutil.copytree(Path(sdofcore.__file__).parent, install / "sdofcore", ignore=shutil.ignore_patterns("__pycache__"))
    temporary.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment |= {
        "PYTHONPATH": os.pathsep.join([str(install), *sys.path]),
        "HOME": str(home),
        "TMPDIR": str(temporary),
    }

    def run(*locked):
        output = subprocess.check_output([sys.executable, "-BP", "-c", SCRIPT, *locked], env=environment, text=True)
        value, hits = output.split()
        return float(value), hits != "0"

    return run


def test_a_change_to_a_shared_kernel_reaches_its_cached_callers(run, tmp_path):
    before, _ = run()
    assert run() == (before, True)
    shared = tmp_path / "install/sdofcore/oscillator.py"
    shared.write_text(shared.read_text().replace("a22, variance * q11", "a22, 2 * variance * q11"))
    assert run() == (2 * before, False)
    assert len(list(tmp_path.rglob("gp.coordinates-*"))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's folders")
def test_a_read_only_install_with_no_home_runs_and_caches_only_where_that_is_safe(run, tmp_path):
    locked = tmp_path / "install", tmp_path / "home"
    value, _ = run(*locked)
    assert run(*locked) == (value, True)
    assert run("/") == (value, False)
    [private] = (tmp_path / "temporary").iterdir()
    private.chmod(0o777)
    assert run(*locked) == (value, False)


@pytest.mark.skipif(sdofcore.core_count() < 2, reason="needs a second core")
def test_what_is_compiled_ahead_is_what_the_segment_fits_call(tmp_path):
    script = """if True:
        import multiprocessing, time
        import sdofcore as sd
        from sdofcore.gp.row_fits import fit_rows
        sd.compile_ahead()
        record = sd.simulate(sd.Oscillator(300, 0.1), duration=2, rng=0)
        sd.fit_kernel(record, segment_duration=0.5)
        while multiprocessing.active_children():
            time.sleep(0.05)
        sd.fit_segments(record, segment_duration=0.5)
        assert fit_rows.stats.cache_hits and not fit_rows.stats.cache_misses
        sd.compile_ahead()
        assert not multiprocessing.active_children()
    """
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True)
