"""A page in one file, with its styles and Bokeh's script inside."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from bokeh.resources import Resources

from sdofdash.assets import TEMPLATES, read_asset


def standalone_page(template: str, styles: Sequence[str], *, plots: Sequence[Any], **fields: Any) -> str:
    """`template` extends standalone.html, and `plots` are Bokeh's JSON items."""
    return TEMPLATES.get_template(template).render(
        plots=plots,
        version=version("sdofcore"),
        style="".join(read_asset(f"{name}.css") for name in styles),
        scripts=Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw,
        **fields,
    )
