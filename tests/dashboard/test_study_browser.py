"""The Paper and Methods pages in Chromium."""

from playwright.sync_api import expect

DRAWN = "body[data-drawn] #page:not([data-busy])"


def expect_one_figure_a_plot(page):
    page.wait_for_selector(DRAWN)
    expect(page.locator(".plot .bk-Figure")).to_have_count(page.locator(".plot").count())


def test_both_pages_open_follow_their_controls_and_cancel(visit, port):
    visitor = visit(f"http://localhost:{port}/?page=paper&segments=20&seed=-1", width=390, ready=DRAWN)
    page = visitor.page
    expect_one_figure_a_plot(page)
    expect(page.locator("figure:has([data-list] .claim)")).to_have_count(6)
    expect(visitor.slot("notice")).to_contain_text("seed must be")
    assert visitor.link() == {"page": "paper", "segments": "20", "seed": "1"}
    assert visitor.overflow()[0] == 0

    page.goto(f"http://localhost:{port}/?page=explore&zeta=0.05&noise=0.1&seed=9&segments=5")
    visitor.settle()
    # By its address alone, as when a proxy or a privacy setting withholds the referrer.
    page.goto(page.get_by_role("link", name="Methods").evaluate("(anchor) => anchor.href"))
    expect(page.locator("#zeta")).to_have_value("0.05")
    expect_one_figure_a_plot(page)
    assert visitor.link().items() >= {"zeta": "0.05", "noise": "0.1", "seed": "9"}.items()

    visitor.type("records", "10")
    expect(page.locator("[data-cell=failures]")).to_have_text(["0 of 10"] * 4)
    expect_one_figure_a_plot(page)

    for key in ("records", "duration"):
        page.fill(f"#{key}", "500")
        page.press(f"#{key}", "Enter")
    visitor.click("Cancel")
    expect(page.locator("#records")).to_have_value("10")
