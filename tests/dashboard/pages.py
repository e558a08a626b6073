"""Drives a page without a server or a browser. Its jobs then run at once, in this process."""

from urllib.parse import parse_qsl

from bs4 import BeautifulSoup

from sdofdash.app import App


def query(link):
    return dict(parse_qsl(link, keep_blank_values=True))


def opened(link):
    """The page that a link opens."""
    return App(query(link)).page


def select(page, selector):
    return BeautifulSoup(page.layout.html, "html.parser").select(selector)


def text(page, selector):
    return " ".join(" ".join(element.get_text() for element in select(page, selector)).split())


def widget(page, key):
    (found,) = (child for child in page.layout.objects if getattr(child, "key", None) == key)
    return found


def type_in(page, key, typed):
    """As the browser sends it."""
    page.layout._handle_msg({"number": 1})
    widget(page, key)._handle_msg({"input": typed, "number": 1})


def click(page, label):
    (button,) = (each for each in select(page, "[data-click]") if label in each.get("aria-label", each.get_text()))
    page.layout._handle_msg({"click": button["data-click"], "number": 1})
