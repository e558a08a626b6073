"""Builds, for each visitor, the page that the link names."""

import panel as pn

from sdofdash.explore.page import ExplorePage
from sdofdash.links import read_choice

# By their value of the `page` URL key. The first is the default.
PAGES = {"explore": ExplorePage}


def read_query() -> dict[str, str]:
    return {key: values[-1].decode(errors="replace") for key, values in pn.state.session_args.items() if values}


def add_navigation(template: pn.Template) -> pn.Template:
    template.add_variable("pages", {key: page.title for key, page in PAGES.items()})
    return template


def create_app() -> pn.Template:
    query = read_query()
    name, complaints = read_choice(query, "page", PAGES)
    return add_navigation(PAGES[name](query, complaints).template)
