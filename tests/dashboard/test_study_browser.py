"""The Paper and Methods pages in Chromium."""

from playwright.sync_api import expect


def expect_one_figure_a_plot(visitor):
    expect(visitor.find(".bk-Figure")).to_have_count(visitor.find(".plot").count())


def test_both_pages_open_follow_their_controls_and_cancel(visit, port):
    visitor = visit(f"http://localhost:{port}/?page=paper&segments=20&seed=-1", width=390)
    expect_one_figure_a_plot(visitor)
    expect(visitor.find("figure:has(.claim .run)")).to_have_count(6)
    expect(visitor.notice).to_contain_text("seed must be")
    assert visitor.link() == {"page": "paper", "segments": "20", "seed": "1"}
    assert visitor.overflow()[0] == 0

    visitor.page.goto(f"http://localhost:{port}/?page=explore&zeta=0.05&noise=0.1&seed=9&segments=5")
    visitor.settle()
    visitor.go("Methods")
    assert visitor.value("zeta") == "0.05"
    assert visitor.link().items() >= {"zeta": "0.05", "noise": "0.1", "seed": "9"}.items()

    visitor.type("records", "10")
    expect(visitor.find(".failures")).to_have_text(["0 of 10"] * 4)
    expect_one_figure_a_plot(visitor)

    for key in ("duration", "records"):  # in the other order, a study of 500 short records might end first
        visitor.find(f"#{key}").fill("500")
        visitor.find(f"#{key}").press("Enter")
    visitor.click("Cancel")
    assert visitor.value("records") == "10"
