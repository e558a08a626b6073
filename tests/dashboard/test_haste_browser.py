"""A visitor who is quicker than the server, in Chromium. No gesture is undone, misread or overtaken."""

import pytest
from playwright.sync_api import expect

# From now on the page's messages wait, in a batch of their own, as if the server were slow.
DELAY = """() => {
    if (!window.batches) {
        const send = WebSocket.prototype.send
        window.batches = []
        WebSocket.prototype.send = function (data) {
            const deliver = () => send.call(this, data)
            batches.length ? batches.at(-1).push(deliver) : deliver()
        }
    }
    batches.push([])
}"""
DELIVER = "() => batches.shift().forEach((deliver) => deliver())"


def delay(visitor):
    visitor.page.evaluate(DELAY)


def catch_up(visitor):
    visitor.page.evaluate(DELIVER)
    visitor.settle()


def test_no_gesture_is_lost_to_a_slow_answer(visit, port):
    visitor = visit(f"http://localhost:{port}/?page=lessons&lesson=spring")
    pull_again_before_the_mass_moves(visitor)
    visitor.go("Next")
    slide_and_leave_at_once(visitor)
    visitor.go("All lessons")
    visitor.go("Why a physical kernel?")
    remove_and_drag_dots_that_have_shifted(visitor)
    visitor.go("Explore")
    tap_twice_and_then_slowly(visitor)


def pull_again_before_the_mass_moves(visitor):
    mass = visitor.shown.get_by_role("slider", name="The mass")
    delay(visitor)
    for key in ("ArrowDown", "ArrowDown", "Enter", "ArrowDown"):
        mass.press(key)
    catch_up(visitor)
    mass.press("Enter")
    visitor.settle()
    assert [float(visitor.link()[key]) for key in ("last_pull", "pull")] == [-5, -2.5]


def slide_and_leave_at_once(visitor):
    delay(visitor)
    for key in ("Home", "End"):
        visitor.shown.get_by_role("slider", name="Mass m").press(key)
    visitor.shown.get_by_role("link", name="Part 3").click()
    catch_up(visitor)
    visitor.go("Part 2")
    assert visitor.value("mass") == "4"


def remove_and_drag_dots_that_have_shifted(visitor):
    dots, mouse = visitor.dots(), visitor.page.mouse
    delay(visitor)
    for plot, row in (("smooth", 0), ("physical", 5)):
        mouse.click(*visitor.pixel(plot, *dots[row]))
    mouse.move(*visitor.pixel("smooth", *dots[10]))
    mouse.down()
    mouse.move(*visitor.pixel("smooth", 3, 2), steps=3)
    mouse.up()
    catch_up(visitor)
    assert visitor.dots() == [*dots[1:5], *dots[6:10], pytest.approx((3, 2), abs=0.05), *dots[11:]]


def tap_twice_and_then_slowly(visitor):
    visitor.type("segments", "4")
    visitor.click("Whole record")
    first, second, third = (visitor.pixel("signal", time, 0) for time in (0.25, 0.75, 1.25))
    for pixel in (first, second):
        delay(visitor)
        visitor.page.mouse.click(*pixel)
    visitor.page.evaluate(DELIVER)
    expect(visitor.find(".selection")).to_contain_text("Segment 1")
    assert visitor.lit_segments() == [1]
    visitor.page.mouse.click(*third, delay=350)  # which Bokeh would take for a long press
    catch_up(visitor)
    assert visitor.lit_segments() == [2]
