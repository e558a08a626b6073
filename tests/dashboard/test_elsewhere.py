"""The Explorer in someone else's Panel app and in JupyterLab, and the dashboard in Firefox."""

import re
import subprocess
from pathlib import Path

import nbformat
import numpy as np
import pytest
from dashboard.conftest import program
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect
from servers import FIND, SETTLED, free_port, wait_for_port
from waiting import wait_until

from sdofcore import Oscillator, simulate

MANUAL = (Path(__file__).parents[2] / "docs" / "dashboard.md").read_text(encoding="utf-8")
(OWN_APP,) = (code for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if "servable" in code)
WHOLE_PAGE = "import panel as pn, sdofdash; pn.Column('# Mine', sdofdash.Explorer(segments=20), width=1200).servable()"
# Whether the likelihood's plot is centred on this ζ.
IS_CENTRED = """(zeta) => Bokeh.documents.map((each) => each.get_model_by_name("shading") && each.roots()[0].y_range)
    .some((range) => range && Math.abs((range.start + range.end) / 2 / zeta - 1) < 0.1)"""


def check_the_explorer(page):
    page.wait_for_function(f"() => {{ {FIND} return findAll('[data-drawn]').length === 8 }}", polling=100)
    page.locator("#zeta").fill("0.4")
    page.locator("#zeta").press("Enter")
    expect(page.locator(".headline .truth")).to_contain_text("ζ 0.4")
    page.wait_for_function(IS_CENTRED, arg=0.4)
    page.get_by_role("button", name="The Gaussian process").click()
    expect(page.locator("[slot=gap] [data-drawn]")).to_be_visible()


def test_the_manuals_own_app_follows_its_slider_and_the_whole_page_fits_in_another(visit, serve, tmp_path):
    assert len(OWN_APP.splitlines()) <= 10
    (tmp_path / "app.py").write_text(OWN_APP)
    (tmp_path / "whole.py").write_text(WHOLE_PAGE)
    port = free_port()
    with serve(
        "panel", "serve", "app.py", "whole.py", "--address=127.0.0.1", f"--port={port}", port=port, folder=tmp_path
    ):
        page = visit(f"http://127.0.0.1:{port}/app", ready="[data-drawn]").page
        page.wait_for_function(IS_CENTRED, arg=0.158)
        page.get_by_role("slider").press("End")
        page.wait_for_function(IS_CENTRED, arg=2)
        check_the_explorer(visit(f"http://127.0.0.1:{port}/whole", ready="[data-drawn]").page)


def test_the_explorer_is_live_in_jupyterlab(visit, serve, tmp_path):
    sources = ["import panel as pn, sdofdash; pn.extension(inline=True)", "sdofdash.Explorer(segments=20)"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    port = free_port()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"]
    options += ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"], str(tmp_path / "settings"))
    with serve("jupyter-lab", *options, port=port, folder=tmp_path, env=folders):
        visitor = visit(f"http://127.0.0.1:{port}/lab/tree/mine.ipynb?token=test", 1600, 1200, ready=".jp-Cell")
        page = visitor.page
        page.route("https://**", lambda route: route.abort())
        page.wait_for_function("jupyterapp.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'")
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        check_the_explorer(page)
        page.goto("about:blank")
    # In a notebook Panel asks for its own style sheets whatever it is told, and the page does without them.
    visitor.foreign_requests[:] = [url for url in visitor.foreign_requests if not re.search(r"/panel/.*\.css", url)]


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so this goes through Mozilla's driver."""
    port = free_port()
    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});')
    command = [program("firefox-esr", "firefox"), "--marionette", "--headless", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port)
            driver = Marionette(port=port)
            driver.start_session({"strictFileInteractability": False})
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_explore_and_an_upload_work_in_firefox(firefox, port, tmp_path):
    record, path = simulate(Oscillator(60, 0.02), duration=100, sample_rate=100, noise=0.01, rng=0), tmp_path / "a.csv"
    np.savetxt(path, np.c_[record.times, record.values], delimiter=",", header="time,x", comments="")

    def run(script):
        return firefox.execute_script(f"{FIND} {script}", sandbox=None)

    def find(selector):
        return run(f"return findAll({selector!r}, shownPage().shadowRoot)[0]")

    def settle():
        wait_until(lambda: run(f"return ({SETTLED})()"))

    firefox.set_window_rect(width=1440, height=1000)
    firefox.navigate(f"http://localhost:{port}/?segments=20")
    settle()
    run("window.errors = []; addEventListener('error', ({message}) => errors.push(message))")
    find("#zeta").send_keys(5 * Keys.BACK_SPACE + "0.05" + Keys.ENTER)
    settle()
    assert float(find(".zeta strong").text) == pytest.approx(0.05, rel=0.2)
    assert run(f"return ({IS_CENTRED})({find('.zeta strong').text})")
    firefox.actions.sequence("pointer", "mouse").click(find("[data-view=nlml]")).perform()
    settle()
    assert "NLML" in find(".guessed").text

    find("a[href='?page=data']").click()
    settle()
    find("input[type=file]").send_keys(str(path))
    settle()
    assert float(find(".modes .frequency strong").text) == pytest.approx(60 / 2 / np.pi, rel=0.01)
    assert run("return errors") == []
