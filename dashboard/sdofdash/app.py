"""One visitor's session: their pages, each built when it is first opened, and the address of the one on show."""

from collections.abc import Mapping
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, cast
from urllib.parse import parse_qsl, urlencode

import panel as pn
from bokeh.document import Document
from bokeh.events import ConnectionLost, DocumentReady
from bokeh.models import CustomJS
from markupsafe import Markup
from panel.io.resources import LOCAL_DIST
from panel.viewable import Viewable, Viewer

from sdofdash.components import Router
from sdofdash.pages.explore.settings import System
from sdofdash.pages.page import Page
from sdofdash.parameters import read_option
from sdofdash.server.invitation import Invitation
from sdofdash.tasks.limits import LIMITS
from sdofdash.templates import TEMPLATES, read_asset, stylesheet

# Titles and classes by their value of the `page` URL key. The first is the default.
# A page is imported when first opened, so that it adds nothing to the others' start.
PAGES = {
    "explore": ("Explore", "sdofdash.pages.explore.page:Explorer"),
    "lessons": ("Lessons", "sdofdash.pages.lessons.page:LessonsPage"),
    "paper": ("Paper", "sdofdash.pages.paper.page:PaperPage"),
    "data": ("Your data", "sdofdash.pages.data.page:DataPage"),
    "experiment": ("Experiment", "sdofdash.pages.experiment.page:ExperimentPage"),
    "methods": ("Methods", "sdofdash.pages.methods.page:MethodsPage"),
}


class App(Viewer):
    """The pages behind one address bar, opened on a link's `query`."""

    def __init__(self, query: Mapping[str, str]) -> None:
        super().__init__()
        self.pages: dict[str, Page] = {}
        self.router = Router(
            lambda query, is_revisit: self.navigate(dict(parse_qsl(query, keep_blank_values=True)), is_revisit),
            css=stylesheet("app", "invitation"),
        )
        self.invitation = Invitation.of_session(pn.state.curdoc)
        self.router.param.watch(self._invite, "clicked", onlychanged=False)
        self._views: dict[str, Viewable] = {}
        self._carried: dict[str, str] = {}
        self._is_presenting = False
        self.navigate(query)

    def __panel__(self) -> Viewable:
        return self.router.hand_over()

    @property
    def page(self) -> Page:
        return self.pages[self._key]

    def navigate(self, query: Mapping[str, str], is_revisit: bool = False) -> None:
        """Show the page that `query` names: in the state that it holds or, if it holds none, as it was left."""
        self._key, complaints = read_option(query, "page", PAGES)
        if "present" in query:  # or else the mode stays, so that no link within a page need carry it
            mode, about_mode = read_option(query, "present", ("0", "1"))
            self._is_presenting, complaints = mode == "1", complaints + about_mode
        state = {key: text for key, text in query.items() if key not in ("page", "present")}
        is_new = self._key not in self.pages
        if is_new:
            self.pages[self._key] = resolve_name(PAGES[self._key][1])()
            self.page.navigation = partial(self._masthead, self._key)
            self.page.param.watch(lambda _: self._show(), "rendered")
            if self._key == "data":
                cast(Any, self.page).to_explore = partial(self._carry, "explore")
                cast(Any, self.page).to_experiment = partial(self._carry, "experiment")
            self.page.layout.param.watch(self._invite, "clicked", onlychanged=False)
        if self._key == "methods" and state == self._system():
            self._carried = state
        with self.page.changing():
            self.page.is_presenting = self._is_presenting
            if is_new or (state and state != self.page.link()):
                complaints += self.page.open(state)
            elif is_revisit and not state:
                self.page.revisit()
            self.page.notice = "\n".join(complaints) or self.page.notice
        if is_new:
            self._views[self._key] = self.page.__panel__()
            self._show()

    def _carry(self, key: str, found: object) -> None:
        """Go to the page with this `key`, with what the Your data page has `found`."""
        with pn.io.hold():
            self.router.moves += 1
            self.navigate({"page": key})
            cast(Any, self.page).adopt(found)

    def _system(self) -> dict[str, str]:
        link = self.pages["explore"].link() if "explore" in self.pages else {}
        return {key: link[key] for key in (*System.declared(), "seed") if key in link}

    def _masthead(self, current: str, button: Markup) -> Markup:
        links = {key: {"page": key} for key in PAGES}
        # Methods takes Explore's system along, but only a new one, or it would lose its own settings every time.
        if current == "explore" and self._system() != self._carried:
            links["methods"] |= self._system()
        pages = [(PAGES[key][0], urlencode(link), key == current) for key, link in links.items()]
        return Markup(
            TEMPLATES.get_template("masthead.html").render(
                can_invite=bool(self.invitation.urls), pages=pages, button=button
            )
        )

    def _invite(self, event: Any) -> None:
        if self.invitation.hear(event.new):
            self._show()

    def _show(self) -> None:
        query = urlencode({"page": self._key, **self.page.link()})
        self._is_presenting = self.page.is_presenting
        mode = {"present": "1"} if self._is_presenting else {}
        self.router.arrange(
            TEMPLATES.get_template("app.html").render(
                pages=self._views, current=self._key, invitation=self.invitation, query=query
            ),
            self._views,
            page=self._key,
            title=f"{PAGES[self._key][0]} · Oscillator identification",
            query=urlencode({"page": self._key, **self.page.link(), **mode}),
        )


def create_app() -> pn.Template | Viewable:
    """The web page of the session that is being opened."""
    document: Any = pn.state.curdoc
    if _count_visitors(document) >= LIMITS.visitors:
        return pn.Template(read_asset("templates/full.html"))
    app = App({key: values[-1].decode(errors="replace") for key, values in pn.state.session_args.items() if values})
    _prepare(document)
    # The document takes the template itself. A `pn.Template` around it would add an eighth to the cost of a visit.
    document.template = _index()
    # The page's text is in the first response, and shows while the browser is still loading Bokeh.
    preview = {"css": app.page.layout.css, "html": app.page.layout.html}
    document.template_variables.update(heading=app.router.title, preview=preview, style=stylesheet("index"))
    return app.__panel__()


@cache
def _index() -> Any:
    """Compiled once, in Panel's own Jinja environment."""
    return pn.Template(read_asset("templates/index.html")).template


def _count_visitors(document: Any) -> int:
    context = document.session_context
    return len(context.server_context.sessions) if context and context.server_context else 0


def _prepare(document: Document) -> None:
    # Bokeh would reconnect to a new session, whose models the page does not know. A reload is the way back.
    document.config.reconnect_session = document.config.notify_connection_status = False
    document.js_on_event(ConnectionLost, CustomJS(code="document.documentElement.dataset.connection = 'lost'"))
    pn.config.browser_info = False  # a model that nothing here reads
    # A session that the websocket opens, as in another process than the page's, would take styles from a CDN.
    document.template_variables["dist_url"] = LOCAL_DIST

    def end_with_connection(_: object) -> None:
        context: Any = document.session_context
        if context and context.session:
            context.session.request_expiration()  # which takes effect once it has no connection

    document.on_event(DocumentReady, end_with_connection)
