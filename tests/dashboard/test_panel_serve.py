"""Both pages under `panel serve dashboard`. Its start costs seconds, so one test visits them in turn."""

import math
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from servers import free_port

from sdofcore import Oscillator, simulate


def test_panel_serve_runs_the_dashboard_folder(visit, serve, tmp_path):
    port, folder = free_port(), Path(__file__).parents[2] / "dashboard"
    with serve("panel", "serve", folder, "--address=127.0.0.1", f"--port={port}", port=port):
        address = f"http://localhost:{port}/dashboard"
        explorer = visit(f"{address}?source=sunspots", 1280, 720)
        assert explorer.number("zeta") == pytest.approx(0.25, abs=0.03)
        assert explorer.overflow()[0] == 0

        link = explorer.page.get_by_role("link", name="Your data").evaluate("(anchor) => anchor.href")
        visitor = visit(f"{link}&example=building&channels=1,2&band_low=2&mode=2&window_end=soon", 390, 844)
        check_the_link_on_a_phone(visitor)
        upload_a_large_file_with_no_rate(visitor, tmp_path / "long.npy")
    expect(explorer.page.get_by_text("connection to the server is lost")).to_be_visible()
    expect(visitor.page.get_by_text("and any record of yours")).to_be_visible()


def check_the_link_on_a_phone(visitor):
    assert visitor.frequencies() == pytest.approx([3.45, 5.3], rel=0.01)
    expect(visitor.notice).to_contain_text("“soon”")
    expect(visitor.page.get_by_role("radio", name="Mode 2")).to_be_checked()
    visitor.page.get_by_role("checkbox", name="floor 1").press("Space")
    visitor.settle()
    assert visitor.link() == {"page": "data", "example": "building", "channels": "1,2,4", "band_low": "2"}
    assert visitor.overflow()[0] == 0


def upload_a_large_file_with_no_rate(visitor, path):
    """At 22 MB, it is more than one websocket message may hold. Zeros pad it so that the fit stays short."""
    record = simulate(Oscillator(math.tau * 50, 0.01), duration=100, sample_rate=1000, noise=0.01, rng=1)
    np.save(path, np.pad(record.values[:, None], ((0, 0), (27, 0))))
    visitor.upload(path)
    expect(visitor.page.get_by_label("Samples a second")).to_be_focused()
    visitor.type("missing_rate", "1000")
    expect(visitor.find(".read .legend")).to_contain_text("100,000 samples")
    assert visitor.frequencies() == pytest.approx([50], rel=0.005)
