"""What a finished run shows, and the component that draws its plots."""

from dataclasses import dataclass
from typing import Any

import param
from panel.custom import JSComponent

from sdofdash.assets import read_asset


@dataclass(frozen=True)
class Findings:
    """A finished run: its plots from `serialise`, and the shell's texts and lists."""

    plots: list[Any]
    texts: dict[str, str]
    lists: dict[str, list[dict[str, str]]]


class Gallery(JSComponent):
    """Draws finished plots into the page. They stay out of the server's document, since nothing changes them."""

    plots = param.String(default="[]", doc="The items from `serialise`, as JSON.")

    _esm = read_asset("gallery.js")
