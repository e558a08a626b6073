"""What all our components have in common."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import panel as pn
from panel.custom import JSComponent


class Component(JSComponent):
    """Its parameters travel one way, to the browser, which answers in messages that `_handle_msg` checks.

    Decorate a subclass with param's `no_instance_params`: copying every `Parameter` for every instance would be an
    eighth of the cost of opening a page.
    """

    _linked_properties: Any = ()
    _bundle_path: Any = None  # or Panel would search the disk for one, for every instance

    @cached_property  # Panel would list them all again for each one
    def _synced_params(self) -> list[str]:
        return super()._synced_params

    def __repr__(self, depth: int = 0) -> str:
        # A template takes the repr of what it holds, and Panel's own would format every plot's arrays.
        return f"{type(self).__name__}()"


def when_loaded(answer: Callable[[], None]) -> None:
    """Give an `answer` now, or once the browser has said that it is ready. Before that, Panel drops a change."""
    if pn.state.loaded:
        answer()
    else:
        pn.state.onload(answer)
