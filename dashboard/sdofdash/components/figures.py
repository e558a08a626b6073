"""Panes for Bokeh figures that exist only in the browser. The server holds their JSON, and none of their models."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import param
from param.parameterized import no_instance_params

from sdofcore.plotting.style import without_tex
from sdofdash.components.base import Component
from sdofdash.plots.view import Columns, Picture, View, blueprint
from sdofdash.templates import script, stylesheet

Layers = dict[str, Columns]


@no_instance_params
class Figure(Component):
    """A finished figure."""

    specification = param.String(doc="The figure, from `specify`.")

    _esm, _importmap = script("figure")
    _stylesheets: ClassVar = [stylesheet("figure")]

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_both", "margin": 0} | params)


@no_instance_params
class MovingBeam(Figure):
    """The figure of `moving_beam`, with the controls that play it."""

    _esm, _importmap = script("moving_beam")


@no_instance_params
class Plot(Figure):
    """A figure of the class `view` that is drawn once, and then shows one picture after another.

    The visitor's gestures arrive as parameters. The view's `gestures` says which of them it reports.
    """

    description = param.String(doc="For a screen reader.")
    keys = param.String(doc="What the keys do, if the plot takes any.")
    gestures = param.List()
    columns = param.Parameter({}, doc="Each layer's columns, by the name of its data source.")
    changes = param.Parameter({}, doc="The columns that have changed since, so that the rest are not sent again.")
    axes = param.Parameter()

    selection = param.List(doc="The selected rows of the layer `segments`.")
    tap = param.Parameter(doc="The point that was tapped last.")
    span = param.Parameter(doc="The range of x that was dragged across last.")
    window = param.Parameter(doc="The range of x that the visitor has panned or zoomed to.")
    key = param.String(doc="The key that was pressed last.")
    narrow = param.Boolean(doc="Whether the plot has only a phone's width.")

    _esm, _importmap = script("plot")
    _rename: ClassVar = dict.fromkeys(("tap", "span", "window", "key", "narrow"))

    def __init__(self, view: type[View], **params: Any) -> None:
        specification, self._empty = blueprint(view)
        super().__init__(specification=specification, gestures=list(view.gestures), **params)
        self.picture: Picture | None = None

    def draw(self, picture: Picture) -> None:
        """Draw `picture`. Layers that it leaves out are emptied."""
        if picture is self.picture:
            return
        self.picture = picture
        layers = {name: picture.layers.get(name) or empty for name, empty in self._empty.items()}
        changes = _differences(layers, self.columns)
        # Once most changes are only repeats of the last ones, it is cheaper to start again from this picture.
        if not self.columns or _size(_differences(changes, self.changes)) < _size(changes) / 2:
            data = {"columns": layers, "changes": {}}
        else:
            data = {"changes": changes}
        axes = {
            "x_range": [float(end) for end in picture.x_range],
            "y_range": [float(end) for end in picture.y_range],
            "x_label": without_tex(picture.x_label),
            "y_label": without_tex(picture.y_label),
            "x_bounds": picture.x_bounds and [float(end) for end in picture.x_bounds],
            "narrowest": picture.narrowest,
        }
        self.param.update(**data, axes=axes)

    def _hear(self, message: dict[str, Any]) -> None:
        self.param.update({name: message[name] for name in (*self.gestures, "key", "narrow") if name in message})


@no_instance_params
class EditablePlot(Plot):
    """A plot whose layer `points` the visitor can add to, drag and remove from."""

    edit = param.Parameter(doc="Where the last edit took a point from, and where to. None is out of the plot.")

    _esm, _importmap = script("editing")
    _rename: ClassVar = Plot._rename | {"edit": None}


def _differences(layers: Layers, shown: Layers) -> Layers:
    changed = {
        layer: {name: values for name, values in columns.items() if not _same(values, shown.get(layer, {}).get(name))}
        for layer, columns in layers.items()
    }
    return {layer: columns for layer, columns in changed.items() if columns}


def _same(first: Any, second: Any) -> bool:
    if first is second or second is None:
        return first is second
    first, second = np.asarray(first), np.asarray(second)
    # As bytes, so that a NaN equals a NaN.
    return (first.shape, first.dtype) == (second.shape, second.dtype) and first.tobytes() == second.tobytes()


def _size(layers: Layers) -> int:
    return sum(np.asarray(values).nbytes for columns in layers.values() for values in columns.values())


class Plots(Mapping[str, Plot]):
    """A page's plots by name, each built when it is first asked for.

    `views` has each one's class and description, and `connect` is given each new plot with its name.
    """

    def __init__(self, views: Mapping[str, tuple[type[View], str]], connect: Callable[[str, Plot], None]) -> None:
        self._views, self._connect = views, connect
        self._pictures: dict[str, Picture] = {}
        self.built: dict[str, Plot] = {}

    def __getitem__(self, name: str) -> Plot:
        if name not in self.built:
            view, description = self._views[name]
            plot = self.built[name] = (EditablePlot if "edit" in view.gestures else Plot)(view, description=description)
            if name in self._pictures:
                plot.draw(self._pictures[name])
            self._connect(name, plot)
        return self.built[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)

    def draw(self, pictures: Mapping[str, Picture]) -> None:
        """Draw `pictures`, each in the plot of its name."""
        self._pictures.update(pictures)
        for name in pictures.keys() & self.built.keys():
            self.built[name].draw(pictures[name])
