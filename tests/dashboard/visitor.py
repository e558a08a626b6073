"""Drives the page as a person would, and reads back what the browser holds."""

from urllib.parse import parse_qsl, urlsplit

SETTLED = "#page:not([data-busy])"
FIND_VIEW = """const view = Bokeh.index.roots
    .find((root) => root.el.closest(`[data-view=${name}]`)).child_views[0]"""


class Visitor:
    def __init__(self, page, url, ready=SETTLED):
        self.page = page
        self.errors, self.foreign_requests = [], []
        self._host = urlsplit(url).netloc
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", self._note_request)
        page.goto(url)
        page.wait_for_selector(ready)

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.netloc != self._host:
            self.foreign_requests.append(request.url)

    def settle(self):
        self.page.wait_for_selector(SETTLED)

    def slot(self, name):
        return self.page.locator(f"[data-text={name}]").first

    def number(self, name):
        return float(self.slot(name).inner_text())

    def frequencies(self):
        return [float(text) for text in self.page.locator("[data-cell=frequency]").all_inner_texts()]

    def link(self):
        return dict(parse_qsl(self.page.evaluate("location.search.slice(1)")))

    def type(self, key, text):
        self.page.fill(f"#{key}", text)
        self.page.press(f"#{key}", "Enter")
        self.settle()

    def click(self, label):
        self.page.get_by_role("button", name=label).click()
        self.settle()

    def upload(self, path):
        self.page.set_input_files("input[type=file]", path)
        self.settle()

    def drop(self, path):
        """Drop a text file on the page."""
        script = """([name, text]) => {
            const dataTransfer = new DataTransfer()
            dataTransfer.items.add(new File([text], name))
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}))
        }"""
        self.page.evaluate(script, [path.name, path.read_text()])

    def download(self, label):
        with self.page.expect_download() as download:
            self.click(label)
        return download.value.path()

    def ask(self, name, expression):
        """Evaluate JavaScript in which `view` is the Bokeh view of the named plot."""
        return self.page.evaluate(f"(name) => {{ {FIND_VIEW}; return {expression} }}", name)

    def x_range(self, name):
        return self.ask(name, "[view.model.x_range.start, view.model.x_range.end]")

    def lit_segments(self):
        return self.ask("signal", "[...view.model.renderers[0].data_source.selected.indices]")

    def pixel(self, name, x, y):
        """Where a point in a plot's own units lies on the screen."""
        box = self.page.locator(f"[data-view={name}]").bounding_box()
        left, top = self.ask(name, f"[view.frame.x_scale.compute({x}), view.frame.y_scale.compute({y})]")
        return box["x"] + left, box["y"] + top

    def tap(self, name, x, y):
        self.page.mouse.click(*self.pixel(name, x, y))

    def drag(self, pixels, steps=4):
        self.page.mouse.move(*pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.page.mouse.move(*pixel, steps=steps)
        self.page.mouse.up()

    def drag_across(self, name, start, end):
        middle = self.ask(name, "view.frame.y_scale.invert(view.frame.bbox.vcenter)")
        self.drag([self.pixel(name, x, middle) for x in (start, end)])
        self.settle()

    def overflow(self):
        """How many pixels the page scrolls across and down."""
        size = self.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        return [size[0] - self.page.viewport_size["width"], size[1] - self.page.viewport_size["height"]]
