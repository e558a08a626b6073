"""Views on which a drag chooses a range of the horizontal axis."""

from bokeh.models import BoxSelectTool, VStrip

from sdofdash.plots import style
from sdofdash.plots.view import Columns, Span, View


class RangeView(View):
    """Lights the stretches that were fitted, and veils what lies outside the chosen range."""

    def __init__(self, *, log_y: bool = False) -> None:
        super().__init__(log_y=log_y, grid=False)
        self._strips("lit", style.LIT, 1.0, "underlay")
        self._strips("veil", style.VEIL, 0.72, "annotation")

    def _strips(self, name: str, colour: str, alpha: float, level: str) -> None:
        strip = VStrip(x0="start", x1="end", fill_color=colour, fill_alpha=alpha, line_color=None)
        self.draw(self.layer(name, "start", "end"), strip, level=level)


def allow_dragging(view: View) -> None:
    """A drag then raises `SelectionGeometry`, and selects no points."""
    tool = BoxSelectTool(dimensions="width", renderers=[])
    tool.overlay.update(fill_color=style.ESTIMATE, fill_alpha=0.2, line_color=style.MODEL, line_dash="solid")
    view.figure.add_tools(tool)
    view.figure.toolbar.active_drag = tool


def strips(spans: list[Span]) -> Columns:
    return {"start": [float(start) for start, _ in spans], "end": [float(end) for _, end in spans]}


def veil(chosen: Span | None, shown: Span) -> Columns:
    if chosen is None:
        return strips([])
    return strips([(start, end) for start, end in ((shown[0], chosen[0]), (chosen[1], shown[1])) if start < end])
