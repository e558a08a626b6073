"""Access to the files shipped in `sdofassets`."""

from functools import cache
from importlib.resources import files


@cache
def read_asset(name: str) -> str:
    return files("sdofassets").joinpath(name).read_text(encoding="utf-8")
