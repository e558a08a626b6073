"""The server's CPU to build and serialise five sliders and eight plots: the app's own components beside Panel's."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh.document import Document
from common import Report, fastest

from sdofdash.components import Layout, Plot, Slider
from sdofdash.pages.explore.settings import System
from sdofdash.plots.curves import SpectrumView
from sdofdash.plots.view import Picture

SLIDERS, PLOTS, POINTS = 5, 8, 1000
Page = tuple[Any, list[Callable[[Picture], None]]]


def ours() -> Page:
    plots = [Plot(SpectrumView) for _ in range(PLOTS)]
    children = [*(Slider.from_param(System().param.zeta) for _ in range(SLIDERS)), *plots]
    layout = Layout()
    layout.arrange("", {str(slot): child for slot, child in enumerate(children)})
    return layout, [plot.draw for plot in plots]


def panels() -> Page:
    views = [SpectrumView() for _ in range(PLOTS)]
    sliders = [pn.widgets.EditableFloatSlider.from_param(System().param.zeta) for _ in range(SLIDERS)]
    return pn.Column(*sliders, *(pn.pane.Bokeh(view.figure) for view in views)), [view.show for view in views]


def picture(rng: np.random.Generator) -> Picture:
    line = {"x": np.arange(POINTS, dtype=np.float32), "y": rng.random(POINTS, dtype=np.float32)}
    return Picture({"data": line}, (0, POINTS), (0.1, 1 + rng.random()), "frequency", "density")


def open_page(build: Callable[[], Page]) -> Document:
    document, (layout, draws), rng = Document(), build(), np.random.default_rng(0)
    for draw in draws:
        draw(picture(rng))
    layout.server_doc(document, location=False)
    document.to_json()
    return document


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    report, seconds = Report(), []
    for name, build in (("the app's own", ours), ("Panel's", panels)):
        seconds.append(fastest(partial(open_page, build), 7, time.process_time))
        report.figure(name, f"{1000 * seconds[-1]:.0f} ms, {len(open_page(build).models)} Bokeh models")
    report.figure("ratio", f"{seconds[1] / seconds[0]:.1f}", seconds[1] > 2 * seconds[0])
    report.finish()


if __name__ == "__main__":
    main()
