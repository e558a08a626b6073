"""Drives the page as a person would, and reads back what the browser holds."""

from urllib.parse import parse_qsl, urlsplit

from servers import FIND, SETTLED

FIND_VIEW = f"""{FIND}
    const place = findAll(".canvas", shownPage().shadowRoot).find((each) => each.getRootNode().host.slot === name)
    const view = Bokeh.index.roots.find((root) => place.contains(root.el))"""

# A new size is reported to the server only with the next frame, so a page must be settled on both sides of one.
AT_REST = f"""async () => {{
    const isSettled = {SETTLED}
    const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds))
    for (let tries = 0; ; await pause(Math.min(10 * ++tries, 200))) {{
        if (!isSettled()) continue
        await new Promise(requestAnimationFrame).then(() => pause(0))
        if (isSettled()) return true
    }}
}}"""


class Visitor:
    """`ready` is a selector to wait for, where there is no app to settle."""

    def __init__(self, page, url, ready=None):
        self.page = page
        self.errors, self.foreign_requests = [], []
        self._host = urlsplit(url).netloc
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", self._note_request)
        page.goto(url)
        page.wait_for_selector(ready) if ready else self.settle()

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.netloc != self._host:
            self.foreign_requests.append(request.url)

    def settle(self):
        self.page.wait_for_function(AT_REST, polling=30)

    @property
    def shown(self):
        """The page that is on show. The others stay in the document."""
        key = self.page.evaluate("new URLSearchParams(location.search).get('page')")
        return self.page.locator(f"#app [slot={key or 'explore'}]")

    def find(self, selector):
        return self.shown.locator(selector)

    @property
    def notice(self):
        return self.find(".message p")

    @property
    def headline(self):
        return self.find(".headline").inner_text()

    def number(self, name):
        return float(self.find(f".headline .{name} strong").inner_text())

    def value(self, key):
        return self.find(f"#{key}").input_value()

    def frequencies(self):
        return [float(text) for text in self.page.locator(".modes .frequency strong").all_inner_texts()]

    def link(self):
        self.page.wait_for_selector("[data-unlinked]", state="detached")
        return dict(parse_qsl(self.page.evaluate("location.search.slice(1)")))

    def type(self, key, text):
        self.find(f"#{key}").fill(text)
        self.find(f"#{key}").press("Enter")
        self.settle()

    def click(self, label, role="button"):
        self.shown.get_by_role(role, name=label).click()
        self.settle()

    def go(self, label):
        self.click(label, role="link")

    def back(self):
        self.link()
        self.page.go_back()
        self.settle()

    def forward(self):
        self.link()
        self.page.go_forward()
        self.settle()

    def reload(self):
        self.link()
        self.page.wait_for_selector("html:not([data-unkept])")
        self.page.reload()
        self.settle()

    def choose(self, menu, **option):
        self.find(f"#{menu}").select_option(**option)
        self.settle()

    def upload(self, path):
        self.find("input[type=file]").set_input_files(path)
        self.settle()

    def drop(self, path):
        """Drop a text file on the page."""
        script = """([name, text]) => {
            const dataTransfer = new DataTransfer()
            dataTransfer.items.add(new File([text], name))
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}))
        }"""
        self.page.evaluate(script, [path.name, path.read_text()])
        self.settle()

    def download(self, label):
        with self.page.expect_download() as download:
            self.click(label)
        return download.value.path()

    def ask(self, name, expression):
        """Evaluate JavaScript in which `view` is the Bokeh view of the named plot."""
        return self.page.evaluate(f"(name) => {{ {FIND_VIEW}; return {expression} }}", name)

    def layer(self, name, layer, column):
        return self.ask(name, f"[...view.model.document.get_model_by_name('{layer}').data.{column}]")

    def dots(self):
        return list(zip(*(self.layer("smooth", "points", axis) for axis in "xy"), strict=True))

    def x_range(self, name):
        return self.ask(name, "[view.model.x_range.start, view.model.x_range.end]")

    def lit_segments(self):
        return self.ask("signal", "[...view.model.renderers[0].data_source.selected.indices]")

    def pixel(self, name, x, y):
        """Where a point in a plot's own units lies on the screen."""
        self.find(f"[data-view={name}]").scroll_into_view_if_needed()
        box = self.find(f"[data-view={name}]").bounding_box()
        left, top = self.ask(name, f"[view.frame.x_scale.compute({x}), view.frame.y_scale.compute({y})]")
        return box["x"] + left, box["y"] + top

    def tap(self, name, x, y):
        self.page.mouse.click(*self.pixel(name, x, y))
        self.settle()

    def press(self, name, key):
        self.find(f"[slot={name}] [role=application]").press(key)
        self.settle()

    def drag(self, pixels, steps=4):
        self.page.mouse.move(*pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.page.mouse.move(*pixel, steps=steps)
        self.page.mouse.up()
        self.settle()

    def drag_across(self, name, start, end):
        middle = self.ask(name, "view.frame.y_scale.invert(view.frame.bbox.vcenter)")
        self.drag([self.pixel(name, x, middle) for x in (start, end)])

    def swipe(self, name, across, down):
        """Move a finger from the middle of a plot by so many pixels."""
        place = self.find(f"[data-view={name}]")
        place.evaluate("(plot) => plot.scrollIntoView({block: 'center'})")
        box, touch = place.bounding_box(), self.page.context.new_cdp_session(self.page)
        x, y, before = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, self.scrolled()
        for step in range(11):
            points = [{"x": x + across * step / 10, "y": y + down * step / 10}]
            touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
            )
            self.page.wait_for_timeout(30)
        self.page.wait_for_timeout(150)  # a finger at rest gives the page no momentum
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.settle()
        return self.scrolled() - before

    def scroll_to(self, top):
        self.page.evaluate(f"scrollTo(0, {top})")
        self.page.wait_for_function(f"Object.values(history.state?.positions ?? {{}}).includes({top})")

    def scrolled(self):
        return self.page.evaluate("scrollY")

    def overflow(self):
        """How many pixels the page scrolls across and down."""
        size = self.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        return [size[0] - self.page.viewport_size["width"], size[1] - self.page.viewport_size["height"]]

    def clipped(self):
        """The texts that do not fit their own box, or that reach out of their card."""
        return self.page.evaluate(f"""() => {{ {FIND}
            return findAll("main :is(p, header, span, dd, h2)", shownPage().shadowRoot).filter((each) => {{
                const card = each.closest(".card")?.getBoundingClientRect(), box = each.getBoundingClientRect()
                const isTaller = each.scrollHeight > each.clientHeight + 1
                const hides = isTaller && getComputedStyle(each).overflowY !== "visible"
                return box.width && (hides || box.right > (card?.right ?? innerWidth) + 1)
            }}).map((each) => each.innerText)
        }}""")
