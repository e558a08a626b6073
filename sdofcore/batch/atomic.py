"""Writing a file so that it is always either the old one or the new."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path


def replace(path: Path, chunks: Iterable[bytes]) -> None:
    # This refuses a read-only file, and gives a new one the usual permissions.
    path.open("ab").close()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".sdof-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(path, draft)
        draft.replace(path)
