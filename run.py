"""Run a command of the project in `.venv`, creating and filling that environment first if need be.

python3 run.py sdof-dashboard
python3 run.py pytest
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
USER_COMMANDS = ("sdof", "sdof-dashboard")


def install(target: str) -> None:
    """Install `target`, unless that was already done from this `pyproject.toml` in this place."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed.txt"
    if stamp.exists() and stamp.read_text() in (f"{digest} {target}", f"{digest} .[dev]"):
        return
    print(f"Setting up {ENVIRONMENT}; the first time takes a few minutes.", flush=True)
    # Debian's Python comes without ensurepip, but its own pip can fill another environment.
    bundled = importlib.util.find_spec("ensurepip") is not None
    if not bundled and importlib.util.find_spec("pip") is None:
        sys.exit("This Python has neither venv's pip nor its own. On Debian or Ubuntu: apt install python3-venv")
    venv.create(ENVIRONMENT, with_pip=bundled, symlinks=os.name != "nt")
    python = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))
    pip = [python, "-m", "pip"] if bundled else [sys.executable, "-m", "pip", "--python", python]
    if subprocess.call([*pip, "install", "--quiet", "--editable", target], cwd=ROOT):
        sys.exit("The installation failed; pip's message above says why.")
    stamp.write_text(f"{digest} {target}")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks the version
        sys.exit(f"sdofcore needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if not arguments:
        sys.exit(__doc__)
    install("." if arguments[0] in USER_COMMANDS else ".[dev]")
    command = [str(PROGRAMS / arguments[0]), *arguments[1:]]
    try:
        if os.name == "nt":
            sys.exit(subprocess.call(command))
        os.execv(command[0], command)
    except FileNotFoundError:
        sys.exit(f"There is no command {arguments[0]!r} in {PROGRAMS}.")


if __name__ == "__main__":
    main(sys.argv[1:])
