import os
from pathlib import Path

import pytest

# The matrices here are small, and BLAS threads that wait for each other only slow them down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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
