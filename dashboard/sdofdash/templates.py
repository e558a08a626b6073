"""The files shipped in `sdofassets`, and the Jinja environment that fills its templates."""

import math
import re
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import jinja2

from sdofcore import to_figures, with_interval
from sdofdash import wording


@cache
def read_asset(path: str) -> str:
    """The text at `path` within `sdofassets`, such as "data/sunspots.csv"."""
    return files("sdofassets").joinpath(path).read_text(encoding="utf-8")


def stylesheet(*names: str) -> str:
    """The files `styles/NAME.css` in order, after the theme that they all use."""
    return "".join(read_asset(f"styles/{name}.css") for name in ("theme", *names))


def script(name: str, render: str = "render") -> tuple[str, dict[Any, dict[str, str]]]:
    """A component's `_esm` and `_importmap`, for the function `render` of the module `scripts/NAME.js`.

    The map holds the modules themselves, so that they load in a notebook or another app, where no server has them.
    """
    return f'export {{{render} as render}} from "sdof/{name}.js"', {"imports": _modules(f"{name}.js")}


@cache
def _modules(file: str) -> dict[str, str]:
    # Every instance of a component carries its modules, so their indentation is left out.
    lines = [*read_asset(f"scripts/{file}").splitlines(), f"//# sourceURL=sdof:///{file}"]
    source = "".join(f"{line.lstrip()}\n" for line in lines)
    modules = {f"sdof/{file}": "data:text/javascript;charset=utf-8," + quote(source, safe=" !$&'()*+,/:;<=>@[]{|}`")}
    for imported in re.findall(r'from "sdof/(.+)"', source):
        modules |= _modules(imported)
    return modules


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sdofassets"),
    autoescape=True,  # so that names from a visitor's file stay text
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(tau=math.tau, with_interval=with_interval)
TEMPLATES.filters.update(
    counted=wording.counted,
    figures=wording.figures,
    percent=wording.percent,
    plural=wording.plural,
    to_figures=to_figures,
)
# Bokeh defines a model where it first occurs, so the order of keys matters.
TEMPLATES.policies["json.dumps_kwargs"] = {"sort_keys": False}
