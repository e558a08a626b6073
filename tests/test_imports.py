"""Imports run one way: physics, then estimators, then the dashboard, which uses public names only."""

import ast
import subprocess
import sys
from pathlib import Path

import sdofcore

ROOT = Path(__file__).parents[1]
# Whatever is not listed is physics or plumbing, the lowest layer.
LAYERS = {
    "gp": 1,
    "classical": 1,
    "modal": 2,
    "curves": 2,
    "video": 2,
    "studies": 2,
    "equations": 2,
    "networks": 2,
    "plotting": 3,
    "batch": 3,
    "series": 3,
    "cli": 4,
    "__init__": 4,
}


def imports_of_the_library(folder):
    for path in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (prefix + alias.name for alias in node.names):
                    if name.startswith("sdofcore."):
                        yield path.relative_to(folder), name.split(".")[1]


def test_the_library_imports_no_higher_layer():
    found = list(imports_of_the_library(ROOT / "sdofcore"))
    upward = [(path, name) for path, name in found if LAYERS.get(name, 0) > LAYERS.get(Path(path.parts[0]).stem, 0)]
    assert found
    assert upward == []


def test_the_dashboard_uses_only_public_names():
    used = {name for _, name in imports_of_the_library(ROOT / "dashboard")}
    assert used
    # The `sdof` command lives with the dashboard, which draws its report, and hands over to `cli`.
    assert used <= {*sdofcore.__all__, "cli"}


def test_the_library_loads_no_user_interface():
    script = "import sys, sdofcore; print(sorted({'panel', 'bokeh', 'holoviews', 'sdofdash'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_reading_and_identifying_load_no_compiler():
    script = "import sys; from sdofcore import identify, read_record; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
