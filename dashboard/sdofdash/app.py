"""Builds, for each visitor, the page that the link names."""

from pkgutil import resolve_name
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.events import DocumentReady
from bokeh.io import curdoc

from sdofdash.assets import read_asset
from sdofdash.links import read_choice
from sdofdash.work.limits import LIMITS

# Titles and classes by their value of the `page` URL key. The first is the default.
# A page is imported when first opened, so that it adds nothing to the others' start.
PAGES = {
    "explore": ("Explore", "sdofdash.explore.page:ExplorePage"),
    "lessons": ("Lessons", "sdofdash.lessons.page:LessonsPage"),
    "paper": ("Paper", "sdofdash.paper.page:PaperPage"),
    "data": ("Your data", "sdofdash.data.page:DataPage"),
    "methods": ("Methods", "sdofdash.methods.page:MethodsPage"),
}

_visitors: set[int] = set()


def read_query() -> dict[str, str]:
    return {key: values[-1].decode(errors="replace") for key, values in pn.state.session_args.items() if values}


def add_navigation(template: pn.Template) -> pn.Template:
    template.add_variable("pages", {key: title for key, (title, _) in PAGES.items()})
    return template


def _end_with_connection(document: Document) -> None:
    """A page never reconnects, so its session need not linger, holding memory and a place."""
    context: Any = document.session_context
    if context and context.session:
        context.session.request_expiration()  # which takes effect once it has no connection


def create_app() -> pn.Template:
    if len(_visitors) >= LIMITS.visitors:
        return pn.Template(read_asset("full.html"))
    document = curdoc()
    _visitors.add(key := id(document))
    document.on_session_destroyed(lambda _: _visitors.discard(key))
    document.on_event(DocumentReady, lambda _: _end_with_connection(document))

    query = read_query()
    name, complaints = read_choice(query, "page", PAGES)
    _, page_class = PAGES[name]
    return add_navigation(resolve_name(page_class)(query, complaints).template)
