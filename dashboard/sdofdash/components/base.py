"""What all our components have in common."""

from functools import cached_property, partial
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent


class Component(JSComponent):
    """Its parameters travel one way, to the browser, which answers in messages that `_hear` checks.

    The messages are numbered by `connect` in `dom.js`, and are heard and acknowledged in order. So the browser knows
    whether the parameters that it has are older than the visitor's last gesture.

    Decorate a subclass with param's `no_instance_params`: copying every `Parameter` for every instance would be an
    eighth of the cost of opening a page.
    """

    acknowledged = param.Integer(doc="The number of the browser's last message that has been heard.")

    _linked_properties: Any = ()
    _bundle_path: Any = None  # or Panel would search the disk for one, for every instance

    @cached_property  # Panel would list them all again for each one
    def _synced_params(self) -> list[str]:
        return super()._synced_params

    def __repr__(self, depth: int = 0) -> str:
        # A template takes the repr of what it holds, and Panel's own would format every plot's arrays.
        return f"{type(self).__name__}()"

    def _handle_msg(self, data: Any) -> None:
        if pn.state.loaded:
            self._answer(data)
        else:  # until the browser has said that it is ready, Panel drops a change
            pn.state.onload(partial(self._answer, data))

    def _answer(self, message: dict[str, Any]) -> None:
        number = message.pop("number", self.acknowledged)
        with pn.io.hold():
            try:
                self._hear(message)
            finally:
                self.acknowledged = number

    def _hear(self, message: dict[str, Any]) -> None:
        """Act on one message from the browser."""
