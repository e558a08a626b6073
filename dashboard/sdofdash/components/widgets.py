"""Widgets for the parameters of `sdofdash.parameters`. Make them with `from_param`."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Self

import param
from panel.widgets import WidgetBase
from param.parameterized import no_instance_params

from sdofdash.components.base import Component
from sdofdash.parameters import Numbers, parse, stops, write
from sdofdash.templates import script, stylesheet

Guard = Callable[[], AbstractContextManager[Any]]


class Input(Component, WidgetBase):
    """Shows the value of the parameter `source`, and parses what the visitor makes of it.

    Input is handled within the context `guard()`, which is where a `ValueError` for a bad value surfaces.
    """

    value = param.Parameter()
    key = param.String(doc="The parameter's name.")
    text = param.String(doc="The value as it is shown.")
    unit = param.String()
    stops = param.String("[]", doc="The texts to choose among, as JSON, which Bokeh sends far faster than a list.")
    keyboard = param.String("decimal", doc="Which keyboard a phone offers.")

    _stylesheets: ClassVar = [stylesheet("widgets")]

    def __init__(self, source: Any, guard: Guard = nullcontext, **params: Any) -> None:
        self._parameter, self._guard = source, guard
        keyboard = "text" if isinstance(source, param.String | Numbers) else "decimal"
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", "keyboard": keyboard} | params)
        self.param.update(key=source.name, **self._describe(), text=self._text())

    @classmethod
    def from_param(cls, parameter: Any, **params: Any) -> Self:
        """A widget that is linked both ways to `parameter`, with `params` for its constructor."""
        widget = super().from_param(parameter, source=parameter, **params)
        if isinstance(parameter, param.Number):
            parameter.owner.param.watch(lambda _: widget.param.update(widget._describe()), parameter.name, "bounds")
        return widget

    def _describe(self) -> dict[str, Any]:
        return {"unit": getattr(self._parameter, "unit", "")}

    def _text(self) -> str:
        return write(self.value, getattr(self._parameter, "scale", 1.0))

    def _parse(self, text: str) -> Any:
        return parse(self._parameter, text, typed=True)

    @param.depends("value", watch=True)
    def _show(self) -> None:
        self.text = self._text()

    def _hear(self, message: dict[str, Any]) -> None:
        with self._guard():
            self.value = self._parse(message["input"])


@no_instance_params
class Slider(Input):
    """A slider for a bounded number, beside a box that takes any value within the bounds."""

    _esm, _importmap = script("widgets", "slider")

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {"stops": json.dumps(stops(self._parameter))}


@no_instance_params
class Switch(Input):
    """A labelled checkbox."""

    _esm, _importmap = script("widgets", "checkbox")


@no_instance_params
class Field(Input):
    """A box with no visible label. If its parameter's default is None, emptying it means None."""

    placeholder = param.String()
    fallback = param.Parameter(doc="The value to show in place of None.")
    autofocus = param.Boolean(doc="Whether it takes the focus whenever it appears.")

    _esm, _importmap = script("widgets", "field")

    def _text(self) -> str:
        return f"{self.fallback:.8g}" if self.value is None and self.fallback is not None else super()._text()

    @param.depends("value", "fallback", watch=True)
    def _show(self) -> None:
        self.text = self._text()


@no_instance_params
class Menu(Input):
    """A drop-down list with no visible label."""

    options = param.Dict({}, doc="The values by their labels.")

    _esm, _importmap = script("widgets", "menu")
    _rename: ClassVar = {"options": None}

    def _describe(self) -> dict[str, Any]:
        return {"stops": json.dumps(list(self.options))}

    def _text(self) -> str:
        values = list(self.options.values())
        return str(values.index(self.value)) if self.value in values else ""

    def _parse(self, text: str) -> Any:
        return dict(enumerate(self.options.values())).get(int(text), self.value)

    @param.depends("value", "options", watch=True)
    def _show(self) -> None:
        self.param.update(**self._describe(), text=self._text())
