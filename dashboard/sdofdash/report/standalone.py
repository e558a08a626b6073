"""A page in one file, with its styles and Bokeh's script inside."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from bokeh.resources import Resources
from markupsafe import Markup

from sdofdash.templates import TEMPLATES, stylesheet


def standalone_page(template: str, styles: Sequence[str], **variables: Any) -> str:
    """Fill a `template` that extends standalone.html with `variables`. `styles` names its own style sheets."""
    figures: list[Any] = []

    def figure(name: str, specification: str) -> Markup:
        name = name or str(len(figures))
        figures.append(json.loads(specification) | {"target_id": f"plot-{name}"})
        return Markup('<div id="plot-{}"></div>').format(name)

    return TEMPLATES.get_template(template).render(
        page=None,
        figure=figure,
        figures=figures,
        version=version("sdofcore"),
        style=stylesheet("page", *styles),
        scripts=Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw,
        **variables,
    )
