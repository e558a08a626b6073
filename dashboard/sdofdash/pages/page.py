"""What every page does: keep its work in step with its settings, and its HTML in step with both."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, cast

import panel as pn
import param
from bokeh.document import Document
from markupsafe import Markup
from panel.io.state import set_curdoc
from panel.viewable import Viewable, Viewer

from sdofdash.components import Field, Figure, Input, Layout, Menu, MovingBeam, Slider, Switch
from sdofdash.tasks.limits import OverloadError
from sdofdash.tasks.progress import Progress
from sdofdash.tasks.task import Task
from sdofdash.templates import TEMPLATES, stylesheet


class Page(Viewer):
    """A page is rendered from `templates/KEY.html`, in which it is `page`, after every change.

    A subclass holds its state in parameters and `follow`s them. `update` then starts whatever work the state needs.
    """

    key: ClassVar[str]  # its value of the `page` URL key
    styles: ClassVar[tuple[str, ...]]

    notice = param.String(doc="A message for the visitor, until their next action.")
    is_presenting = param.Boolean(doc="Whether it has the large type and thick lines for a projector.")
    rendered = param.Event(doc="Triggered whenever the page may have changed.")

    def __init__(self) -> None:
        super().__init__()
        self.navigation: Callable[[Markup], Markup] | None = None  # an app's masthead, around the page's own button
        self.layout = Layout(css=stylesheet("page", *self.styles, "room"))
        self.layout.param.watch(self._on_click, "clicked", onlychanged=False)
        self.tasks: list[Task] = []
        self._children: dict[str, Any] = {}
        self._clicks: dict[str, Callable[[], object]] = {}
        self._is_changing = self._is_shown = False
        self._is_stale = True
        document = pn.state.curdoc
        self._document = document if document and document.session_context else None
        if self._document:
            self._document.on_session_destroyed(lambda _: self.close())

    def __panel__(self) -> Viewable:
        with self.changing():
            self._is_shown = True
        return self.layout.hand_over()

    def begin(self) -> None:
        """A subclass calls this last in its constructor. A server's jobs start once the browser has loaded."""
        if self._document:
            pn.state.onload(self._on_load)
        else:
            self._on_change()

    async def _on_load(self) -> None:
        for task in self.tasks:
            task.connect()
        if self._is_stale:  # as when only its plots are used
            await self.later(lambda: None)

    def open(self, query: Mapping[str, str]) -> list[str]:
        """Go to the state that a link's `query` holds, and return a sentence for each value that was replaced."""
        raise NotImplementedError

    def link(self) -> dict[str, str]:
        """The URL keys of the present state, but for `page`."""
        raise NotImplementedError

    def revisit(self) -> None:
        """The visitor has come by Back or Forward to an address that holds no state."""

    def update(self) -> None:
        """Start the work that the state needs, unless it is done or in hand."""

    def context(self) -> dict[str, Any]:
        """More variables for the template."""
        return {}

    def cancel(self) -> None:
        """Drop the work in hand. A subclass also takes its controls back to the results on show."""
        for task in self.tasks:
            task.cancel()

    def close(self) -> None:
        """The visitor has left."""
        for task in self.tasks:
            task.close()

    def dismiss(self) -> None:
        self.notice = ""

    def present(self, wanted: bool) -> None:
        """Enter presentation mode if that is `wanted`, or else leave it."""
        with self.changing():
            self.is_presenting = wanted

    @property
    def progress(self) -> Progress | None:
        """Of the work that the visitor is told of, and may cancel."""
        return next((task.progress for task in self.tasks if task.job and task.progress), None)

    @property
    def is_busy(self) -> bool:
        return any(task.job for task in self.tasks)

    def follow(self, store: param.Parameterized, *names: str) -> None:
        """Update the page whenever a parameter of `store` changes; only those in `names`, if any are given."""
        store.param.watch(self._on_change, list(names or store.param))

    def _on_change(self, *_: object) -> None:
        with self.changing():
            pass

    @contextmanager
    def changing(self) -> Iterator[None]:
        """However many changes are made within, they lead to one update and one message to the browser."""
        self._is_stale = True
        if self._is_changing:
            yield
            return
        self._is_changing = True
        try:
            with pn.io.hold(self._document):
                yield
                while self._is_stale:
                    self._is_stale = False
                    self.update()
                if self._is_shown:
                    self._render()
        finally:
            self._is_changing = False

    @contextmanager
    def acting(self, *, keep_notice: bool = False) -> Iterator[None]:
        """For something that the visitor does. A refusal becomes the notice, which is otherwise cleared."""
        with self.changing():
            if not keep_notice:
                self.notice = ""
            try:
                yield
            except (ValueError, OverloadError) as error:
                self.notice = str(error)

    async def later(self, change: Callable[[], object]) -> None:
        """From a background task: make a `change` under the session's lock."""
        document, done = cast(Document, self._document), asyncio.Event()
        # Bokeh keeps a finished callback in a cycle, which would hold on to a visitor's record.
        pending = [change]

        # A coroutine, so that every version of Bokeh runs it on the event loop.
        async def run() -> None:
            try:
                with set_curdoc(document), self.changing():
                    pending.pop()()
            finally:
                done.set()

        document.add_next_tick_callback(cast(Any, run))  # Bokeh's annotation leaves coroutines out
        await done.wait()

    @property
    def is_served(self) -> bool:
        return self._document is not None

    def _render(self) -> None:
        helpers = {"widget": self._widget, "place": self._place, "figure": self._figure, "click": self._click}
        html = TEMPLATES.get_template(f"{self.key}.html").render(page=self, **helpers, **self.context())
        self.layout.arrange(html, self._children, busy=self.is_busy)
        self.param.trigger("rendered")

    def _place(self, name: str, child: Viewable) -> Markup:
        """In a template: any Panel object."""
        self._children[name] = child
        return Markup('<slot name="{}"></slot>').format(name)

    def _widget(self, store: param.Parameterized, name: str, **options: Any) -> Markup:
        """In a template: the widget of a parameter of `store`, which is built when it is first shown."""
        slot = f"{store.name}.{name}"
        if widget := self._children.get(slot):
            widget.param.update(options)
        else:
            parameter = store.param[name]
            widget = _widget_class(parameter, options).from_param(parameter, guard=self.acting, **options)
        return self._place(slot, widget)

    def _figure(self, name: str, specification: str) -> Markup:
        """In a template: a finished figure."""
        slot = f"figure.{name}"
        figure = self._children.get(slot) or (MovingBeam if name == "beam" else Figure)()
        figure.specification = specification
        return self._place(slot, figure)

    def _click(
        self, method: Callable[..., object], *arguments: Any, keep_notice: bool = False, **values: Any
    ) -> Markup:
        """In a template: the attribute that makes an element call `method`. The browser can call nothing else."""
        name = f"{method.__name__}{arguments or ''}{values or ''}"

        def call() -> None:
            with self.acting(keep_notice=keep_notice):
                method(*arguments, **values)

        self._clicks[name] = call
        return Markup('data-click="{}"').format(name)

    def _on_click(self, event: param.parameterized.Event) -> None:
        if call := self._clicks.get(event.new):
            call()


def _widget_class(parameter: Any, options: Mapping[str, Any]) -> type[Input]:
    if isinstance(parameter, param.Selector) or "options" in options:
        return Menu
    if isinstance(parameter, param.Boolean):
        return Switch
    is_bounded = isinstance(parameter, param.Number) and parameter.bounds and None not in parameter.bounds
    return Slider if is_bounded and "placeholder" not in options else Field
