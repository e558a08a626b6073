"""Access to the files shipped in `sdofassets`."""

from functools import cache
from importlib.resources import files

import jinja2


@cache
def read_asset(name: str) -> str:
    return files("sdofassets").joinpath(name).read_text(encoding="utf-8")


# Escapes every value, so that names from a visitor's file stay text.
TEMPLATES = jinja2.Environment(loader=jinja2.FunctionLoader(read_asset), autoescape=True)
# Bokeh defines a model where it first occurs, so the order of keys matters.
TEMPLATES.policies["json.dumps_kwargs"] = {"sort_keys": False}
