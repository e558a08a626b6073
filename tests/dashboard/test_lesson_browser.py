"""Visitors take every lesson in Chromium, by hand and by keyboard."""

import re

import numpy as np
import pytest
from dashboard.room import survey
from playwright.sync_api import expect

from sdofdash.pages.lessons.files import read_lessons
from sdofdash.pages.lessons.lesson import Lesson

CARD_OVERFLOW = "(card) => card.scrollHeight - card.clientHeight"
# By now the motion may have played to its end.
PAUSE = """(button) => {
    if (button.textContent === "Again") button.click()
    button.click()
}"""


def slide(visitor, label, *shares):
    """Drag a slider through these shares of its length."""
    box = visitor.page.get_by_role("slider", name=label).bounding_box()
    visitor.drag([(box["x"] + 2 + share * (box["width"] - 4), box["y"] + box["height"] / 2) for share in shares])


def keys(visitor, *presses):
    """A role and a name are those of a control to reach with Tab. Anything else is a key."""
    for press in presses:
        if isinstance(press, tuple):
            target = visitor.shown.get_by_role(press[0], name=press[1]).first.element_handle()
            for _ in range(40):
                if target.evaluate("(element) => element.matches(':focus')"):
                    break
                visitor.page.keyboard.press("Tab")
            else:
                pytest.fail(f"Tab does not reach {press}")
        else:
            visitor.page.keyboard.press(press)
    visitor.settle()


def middle_of_mass(visitor):
    box = visitor.find(".mass .block").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pull_twice(visitor):
    x, rest = middle_of_mass(visitor)
    visitor.drag([(x, rest), (x, rest + 200)])
    assert visitor.layer("motion", "motion", "y")[0] == -10
    visitor.find("[slot=rig] #play").evaluate(PAUSE)
    moment = visitor.find("[slot=rig] svg").evaluate("(svg) => svg.parentNode.moment")
    drawn = np.interp(moment["time"], visitor.layer("motion", "motion", "x"), visitor.layer("motion", "motion", "y"))
    assert 10 * moment["position"] == pytest.approx(drawn, abs=0.02)
    # Pause may catch the mass anywhere, so the smaller pull ends at a place and not after a distance.
    visitor.drag([middle_of_mass(visitor), (x, rest + 30)])
    assert -8 < visitor.layer("motion", "motion", "y")[0] < -2


def drag_one_and_remove_three(visitor):
    visitor.drag([visitor.pixel("physical", *visitor.dots()[0]), visitor.pixel("physical", 3, 2)])
    assert visitor.dots()[0] == pytest.approx((3, 2), abs=0.05)
    for _ in range(3):
        visitor.tap("smooth", *visitor.dots()[-1])
    assert len(visitor.dots()) == 19


def draw_a_hill(visitor):
    for time, value in zip(np.linspace(0.4, 5.6, 11), (0, 0, 0.1, 0.7, 1.6, 2.1, 1.6, 0.7, 0.1, 0, 0), strict=True):
        visitor.tap("physical", time, value)


BY_HAND = {
    "spring": [
        pull_twice,
        lambda visitor: slide(visitor, "Mass m", 0.3, 1),
        lambda visitor: slide(visitor, "Damper", 0.2, 0.45),
        lambda visitor: slide(visitor, "Damper", 0.6, 1),
        lambda visitor: slide(visitor, "Shaking", 0.2, 0.85),
        lambda visitor: slide(visitor, "Spring", 0.5, 1),
    ],
    "likelihood": [
        lambda visitor: slide(visitor, "Guess", 0.2, 0.62),
        lambda visitor: slide(visitor, "Guess", 0, 1),
        lambda visitor: slide(visitor, "Guess", 0, 1),
        lambda visitor: visitor.tap("surface", 6.2, 0.06),
        lambda visitor: slide(visitor, "Samples", 0.9, 1),
    ],
    "physical-kernel": [lambda visitor: visitor.tap("smooth", 3, -1), drag_one_and_remove_three, draw_a_hill],
}
DOTS = ("application", "oscillator")
BY_KEYBOARD = {
    "spring": [
        [("slider", "The mass"), "ArrowDown", "ArrowDown", "Enter", "ArrowDown", "Enter"],
        [("slider", "Mass m"), "End"],
        [("slider", "Damper"), *3 * ["PageUp"]],
        [("slider", "Damper"), "End"],
        [("slider", "Shaking"), "End"],
        [("slider", "Spring"), "End"],
    ],
    "likelihood": [
        [("slider", "Guess"), *3 * ["PageUp"]],
        [("slider", "Guess"), "End"],
        [("slider", "Guess"), "End"],
        [("slider", "Guess of ζ"), *4 * ["PageDown"], ("application", "NLML"), *17 * ["ArrowLeft"]],
        [("slider", "Samples"), "End"],
    ],
    "physical-kernel": [
        [DOTS, "Enter", "ArrowDown", "Shift+ArrowRight"],
        [DOTS, "ArrowRight", "ArrowRight", *3 * ["Delete"]],
        [
            DOTS,
            "Enter",
            *8 * ["ArrowUp"],
            "Enter",
            "Enter",
            "Enter",
            "Enter",
            *4 * ["ArrowUp"],
            "Enter",
            *4 * ["ArrowUp"],
            "Enter",
            "Enter",
            "Enter",
        ],
    ],
}


@pytest.mark.parametrize("way", ["hand", "keyboard"])
def test_every_part_of_every_bench_can_be_done_by(way, visit, port):
    lessons, _ = read_lessons()
    # The one walk also checks a projector's type, and the other a small screen.
    mode, size = ("&present=1", (1280, 720)) if way == "hand" else ("", (1024, 768))
    visitor = visit(f"http://localhost:{port}/?page=lessons{mode}", *size)

    def follow(link):
        visitor.go(link) if way == "hand" else keys(visitor, ("link", link), "Enter")

    for name, parts in BY_HAND.items():
        follow(lessons[name].title)
        for index, words in enumerate(lessons[name].parts):
            if index:
                follow("Next")
            expect(visitor.find("h3.part")).to_have_text(words.title)
            assert visitor.find(".reveal").count() == 0
            parts[index](visitor) if way == "hand" else keys(visitor, *BY_KEYBOARD[name][index])
            expect(visitor.find(".reveal"), words.title).to_be_visible()
            found = survey(visitor.page)
            assert (found["faults"], visitor.find(".lesson").evaluate(CARD_OVERFLOW)) == ([], 0), words.title
            assert way == "keyboard" or found["smallest"][0] >= 18
        follow("All lessons")

    if way == "keyboard":
        follow(lessons["prior"].title)
        keys(visitor, ("radio", "Still near"), "ArrowUp", ("button", "Reveal"), "Enter")
        expect(visitor.find(".reveal h3")).to_have_text("As you predicted")
    visitor.back()
    expect(visitor.find(".path" if way == "keyboard" else ".takeaway").first).to_be_visible()


def test_every_lesson_leads_to_its_reveal(visit, port):
    lessons = {name: lesson for name, lesson in read_lessons()[0].items() if isinstance(lesson, Lesson)}
    visitor = visit(f"http://localhost:{port}/?page=lessons&lesson=kernel&choice=3&step=reveal")
    page = visitor.page
    card = page.locator("article:visible")
    expect(card.locator(".reveal")).to_contain_text("As you predicted")
    expect(card.get_by_role("radio", name="In half the time")).to_be_checked()
    assert card.locator(".reveal mfrac").bounding_box()["height"] > 25
    assert visitor.value("omega_n") == "300"

    by_hand = {
        "damping": lambda: visitor.type("zeta", "0.021"),
        "optimiser": lambda: visitor.tap("nlml", 800, 0.5),
        "pooling": lambda: page.get_by_role("slider", name="Segment duration").press("Home"),
        "prior": lambda: (slide(visitor, "Segments", 0.7), visitor.type("segments", "200")),
        "confidently-wrong": lambda: page.get_by_role("checkbox", name="Anti-alias").check(),
    }
    for name, lesson in lessons.items():
        visitor.go("All lessons")
        visitor.go(lesson.title)
        expect(card.get_by_role("heading", level=2)).to_have_text(lesson.title)
        assert {"lesson": name, "step": "predict", "choice": "none"}.items() <= visitor.link().items()
        assert card.locator(".reveal:visible, .done:visible, :checked").count() == 0
        shown = visitor.find("[data-view]").evaluate_all("(plots) => plots.map((plot) => plot.dataset.view)")
        assert sorted(shown) == sorted(lesson.views)
        assert page.locator(".lesson").evaluate(CARD_OVERFLOW) == 0

        card.get_by_role("radio").nth(1).check()
        by_hand.get(name, lambda: visitor.click("Do it for me"))()
        expect(card.locator(".done")).to_be_visible()
        visitor.click("Reveal")
        expect(card.locator(".reveal h3")).to_have_text(
            f"{'As' if lesson.choices[1].right else 'Not as'} you predicted"
        )
        numbers = card.locator(".reveal .live").all_inner_texts()
        assert numbers
        assert all(re.search(r"\d", number) for number in numbers)
        assert visitor.overflow() == [0, 0]
        assert page.locator(".lesson").evaluate(CARD_OVERFLOW) == 0

    visitor.click("Show all views")
    expect(visitor.find("[data-view]")).to_have_count(8)
