import gc
import hashlib
import os
import pickle
import re
from pathlib import Path

import pytest

import sdofcore

# The matrices here are small, and BLAS threads that wait for each other only slow them down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Containers often set this, and then each of the many processes that the tests start compiles the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

IN_A_BROWSER = r"_browser\.py|test_(elsewhere|panel_serve|serving)\.py"
# Long files go first, so that both workers end together. Those that share a server stay side by side.
ORDER = (
    r"(?<!recording)_browser\.py",
    IN_A_BROWSER,
    "tests/modal/",
    r"test_(docs|compiling|batch_workers|notebook)\.py",
    "tests/(models|video|series)/",
    "tests/(?!readers/)",
    "",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        return next(index for index, files in enumerate(ORDER) if re.search(files, item.nodeid.partition("::")[0]))

    items.sort(key=rank)
    for item in items:
        # One worker takes all the tests in a browser, which then start one Chromium and one server between them.
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("browser" if re.search(IN_A_BROWSER, file) else Path(file).stem))
    gc.freeze()  # what has been imported is there to stay, and searching it makes every collection slow


@pytest.fixture(scope="session")
def records():
    """The folder of other people's measured files, which the project does not ship."""
    folder = os.environ.get("SDOF_RECORDS")
    if not folder:
        pytest.skip("SDOF_RECORDS does not name the folder of measured records")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """Keeps the tests' classes out of the user's own."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def identify_once():
    """`identify` with a memory, for the tests of pages and batches, which fit the same few records over and over."""
    identify, known = sdofcore.identify, {}

    def recall(record, *, progress=None, **options):
        key = hashlib.sha256(pickle.dumps((record, options))).digest()
        if key not in known:
            known[key] = identify(record, progress=progress, **options)
        return known[key]

    return recall
