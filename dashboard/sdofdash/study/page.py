"""Wires a page that runs one study: each change of settings cancels the run in hand and starts another."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlencode

import panel as pn
from bokeh.io import curdoc

from sdofdash.controls import Control
from sdofdash.plots.training import loss_texts
from sdofdash.shell import Shell, lay_out, update_page
from sdofdash.sources import SEED
from sdofdash.study.findings import Findings, Gallery
from sdofdash.work.errors import explain
from sdofdash.work.jobs import Runner
from sdofdash.work.process import start_a_spare
from sdofdash.work.progress import Progress

Values = Mapping[str, Any]

# A class opens the same link, and one run serves it all.
MOST_KEPT = 8
_kept: dict[str, Findings] = {}


@dataclass(frozen=True, eq=False)
class Run:
    compute: Callable[[Values, Progress], Findings]
    values: Values
    link: str

    def __call__(self, progress: Progress) -> Findings:
        return self.compute(self.values, progress)

    def recall(self) -> Findings | None:
        return _kept.get(self.link)

    def keep(self, findings: Findings) -> None:
        _kept[self.link] = findings
        for link in list(_kept)[:-MOST_KEPT]:
            _kept.pop(link, None)


class StudyPage:
    """`sliders` and the seed are the page's URL keys, and `compute` takes their values by key. It must pickle.

    `tab` holds any keys that chose this study among the page's, and `styles` any further style sheets.
    """

    def __init__(
        self,
        name: str,
        sliders: Sequence[Control],
        compute: Callable[[Values, Progress], Findings],
        query: Mapping[str, str],
        complaints: Sequence[str],
        tab: Mapping[str, str] | None = None,
        styles: Sequence[str] = (),
        **variables: Any,
    ) -> None:
        self._address, self._compute = {"page": name, **(tab or {})}, compute
        self._controls = {control.key: control for control in (*sliders, SEED)}
        self._values, refused = self._read_link(query)
        self._notice = "\n".join([*complaints, *refused])
        self._run: Run | None = self._plan(self._values)
        self._shown: tuple[Values, Findings] | None = None
        self._runner: Runner | None = None
        self._serial = 0
        self._document = curdoc()

        self.shell = Shell(self._on_action)
        self.shell.sliders = [control.describe() for control in sliders]
        self.gallery = Gallery(width=0, height=0, margin=0)
        self.template = lay_out(name, self.shell, {}, ["study", *styles], **variables)
        self.template.add_panel("gallery", self.gallery)
        self._show_state()

        self._document.on_session_destroyed(lambda _: self._stop())
        start_a_spare()
        pn.state.onload(self.start)

    def _defaults(self) -> dict[str, Any]:
        return {key: control.default for key, control in self._controls.items()}

    def _read_link(self, query: Mapping[str, str]) -> tuple[Values, list[str]]:
        values, refused = self._defaults(), []
        for key in (key for key in self._controls if key in query):
            try:
                values[key] = self._controls[key].parse(query[key])
            except ValueError as error:
                refused.append(f"In the link, {error} Using {values[key]:g}.")
        return values, refused

    async def start(self) -> None:
        """Work from now on. Panel can drop changes made before the browser has loaded."""
        self._runner = Runner(self._deliver, partial(update_page, self._document, self._show_state), Run.recall)
        self._runner.start(self._run)

    def _link(self, values: Values) -> str:
        return urlencode(self._address | {key: f"{value:.12g}" for key, value in values.items()})

    def _plan(self, values: Values) -> Run:
        return Run(self._compute, values, self._link(values))

    def _on_action(self, message: dict[str, Any]) -> None:
        self._notice, self._serial = "", message["serial"]  # "dismiss" does nothing else
        try:
            self._act(message["action"], message["key"], message["value"])
        except ValueError as error:
            self._notice = str(error)
        with pn.io.hold(self._document):
            self._show_state()

    def _act(self, action: str, key: str, text: str) -> None:
        match action:
            case "set" if key in self._controls:
                self._begin({**self._values, key: self._controls[key].parse(text, as_shown=True)})
            case "new_seed":
                self._begin({**self._values, "seed": (self._values["seed"] + 1) % (int(SEED.high) + 1)})
            case "reset":
                self._begin(self._defaults())
            case "run":
                self._begin(self._values)
            case "cancel":
                self._stop()

    def _begin(self, values: Values) -> None:
        self._stop()
        self._values, self._run = values, self._plan(values)
        if self._runner:
            self._runner.start(self._run)

    def _stop(self) -> None:
        """Drop any run in hand, and take the controls back to the findings that are still on show."""
        if self._runner:
            self._runner.cancel()
        self._run = None
        if self._shown:
            self._values = self._shown[0]

    async def _deliver(self, run: Run, outcome: Findings | Exception) -> None:
        await update_page(self._document, partial(self._finish, run, outcome))

    def _finish(self, run: Run, outcome: Findings | Exception) -> None:
        if run is not self._run:  # cancelled or overtaken
            return
        if isinstance(outcome, Exception):
            self._notice = explain(outcome, "These settings were refused: ")
        else:
            run.keep(outcome)
            self._shown = run.values, outcome
            self.gallery.plots = json.dumps(outcome.plots)
            self.shell.lists = outcome.lists
        self._stop()
        self._show_state()

    def _show_state(self) -> None:
        run, values = self._run, self._values
        progress = self._runner.progress if self._runner else Progress()
        texts = {
            "notice": self._notice,
            "work": progress.stage if run else "",
            "shown": "yes" if self._shown else "",
            "stopped": "" if run or self._shown else "yes",
            **loss_texts(progress.losses if run else []),
        }
        self.shell.param.update(
            texts=(self._shown[1].texts if self._shown else {}) | texts,
            progress=progress.fraction if run else 0.0,
            values={key: control.show(values[key]) for key, control in self._controls.items()},
            query=self._link(values),
        )
        if not run:
            self.shell.answered = self._serial
