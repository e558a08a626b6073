"""Explore, the lessons and Methods under a double-click, on a projector and on a phone."""

from playwright.sync_api import expect


def test_a_double_click_on_commit_keeps_the_score(visit, port):
    visitor = visit(f"http://localhost:{port}/?source=mystery")
    box, mouse = visitor.find("button.primary").bounding_box(), visitor.page.mouse
    mouse.click(box["x"] + 20, box["y"] + 10)
    visitor.settle()
    # The second click lands on the worst button that the first could have brought.
    visitor.find("button.primary").dispatch_event("click", {"detail": 2})
    visitor.settle()
    expect(visitor.find(".score p")).to_have_count(2)


def test_a_projector_shows_a_slider_with_whole_plots(visit, port):
    visitor = visit(f"http://localhost:{port}/?present=1&segments=20", 1280, 720)

    def check(*selectors):
        visitor.page.evaluate("scrollTo(0, 0)")
        for selector in selectors:
            for each in visitor.find(selector).all() or [visitor.find(selector)]:
                expect(each).to_be_in_viewport(ratio=0.99)

    visitor.press("signal", "ArrowRight")
    check(".selection", "[data-view]")
    visitor.click("Break the assumptions")
    visitor.type("tone", "1")
    check("#tone-control", "#two_kernels-control", ".finding", "[data-view]")
    for group in ("Bayes", "The Gaussian process"):
        visitor.click(group)
        check(".group [data-view]")
    visitor.choose("source", label="Mystery system")
    check(".control", "[data-view]")
    visitor.go("Methods")
    check(".control", "[data-view^=bias]")
    visitor.go("ODE")
    check(".control", "#fit-picture")


def test_a_phone_lands_on_the_new_instruction(visit, port):
    visitor = visit(f"http://localhost:{port}/?page=lessons", 390, 844, touch=True)
    for link in ("Why a physical kernel?", "Next:", "Next:", "Next lesson", "Next lesson"):
        visitor.go(link)
        for selector in (".lesson h2", ".lesson .prose >> nth=0"):
            expect(visitor.find(selector)).to_be_in_viewport(ratio=1)
