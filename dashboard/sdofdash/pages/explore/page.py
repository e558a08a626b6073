"""The Explore page: a scene with the moving mass, the mystery, the downloads and a lecturer's choice of views."""

from collections.abc import Mapping
from typing import Any, ClassVar

import param

from sdofcore import Record
from sdofdash.pages.explore.export import estimates_csv, samples_header
from sdofdash.pages.explore.mystery import Answer
from sdofdash.pages.explore.playback import Player
from sdofdash.pages.explore.scene_page import ScenePage
from sdofdash.pages.explore.settings import YOURS
from sdofdash.pages.explore.sources import UNDRAWN, Source, built_in_sources, draw_mystery
from sdofdash.plots.bayes import BandView, BeliefsView
from sdofdash.plots.curves import CovarianceView, SpectrumView
from sdofdash.plots.estimates import EstimatesView, HistogramView, TallyView
from sdofdash.plots.signal import SignalView
from sdofdash.plots.surface import GuessableSurfaceView
from sdofdash.plots.view import View
from sdofdash.wording import quote

VIEWS: dict[str, tuple[type[View], str]] = {
    "signal": (SignalView, "The record, coloured by segment"),
    "nlml": (GuessableSurfaceView, "The NLML surface"),
    "likelihood": (GuessableSurfaceView, "The likelihood around its peak"),
    "estimates": (EstimatesView, "Each segment's estimate"),
    "omega_n": (HistogramView, "Histogram of the segments' ωₙ"),
    "zeta": (HistogramView, "Histogram of the segments' ζ"),
    "spectrum": (SpectrumView, "Spectrum of the data and of the fitted model"),
    "covariance": (CovarianceView, "Autocovariance of the data and of the fitted model"),
    "omega_n_beliefs": (BeliefsView, "The prior, likelihood and posterior of ωₙ"),
    "zeta_beliefs": (BeliefsView, "The prior, likelihood and posterior of ζ"),
    "prior_draws": (BandView, "Three draws from the fitted process"),
    "denoised": (BandView, "The process given the first samples"),
    "gap": (BandView, "The process across a gap in the samples"),
    "tally": (TallyView, "Each record's interval for ζ"),
}
# What a lecturer chooses among, by the names in the URL key `views`.
CHOICES = {
    "rig": "Mass and spring",
    "signal": "Signal",
    "nlml": "NLML, whole range",
    "likelihood": "Likelihood, zoomed",
    "estimates": "Segment estimates",
    "omega_n": "Spread of ωₙ",
    "zeta": "Spread of ζ",
    "spectrum": "Spectrum",
    "covariance": "Autocovariance",
}
USUAL_CHOICE = ("rig", "signal", "nlml", "spectrum")


class Explorer(ScenePage):
    """The Explore page, for a notebook or for a Panel app of your own.

    `record` is a measured record to show in place of the simulation; of several channels, the strongest is taken.
    `settings` are the first values of Explore's URL keys, such as `zeta=0.05`.

    The attribute `settings` holds those as parameters, `plots` has each plot by name, and `fit` is the pooled fit.
    """

    key = "explore"
    styles: ClassVar[tuple[str, ...]] = ("explore", "laboratory")

    chosen = param.Parameter(USUAL_CHOICE, doc="The names of the views that fill the screen in presentation mode.")

    def __init__(self, record: Record | None = None, **settings: Any) -> None:
        sources = built_in_sources() | {"mystery": UNDRAWN}
        if record is not None:
            channel = record.channel(record.strongest_channel())
            sources = {"record": Source(f"Your record: {channel.names[0]}", record=channel), **sources}
        super().__init__(sources, VIEWS)
        self.settings.load(settings)
        self.player, self.answer = Player(), Answer()
        self.rig = self.player.rig
        self._wanted_download = ""
        self.follow(self, "chosen")
        self.follow(self.answer)
        self.follow(self.rig, "listening")
        self.begin()

    def open(self, query: Mapping[str, str]) -> list[str]:
        self.clear()
        self.dismiss()
        complaints = self.settings.read_link(query)
        names = query["views"].split(",") if "views" in query else USUAL_CHOICE
        self.chosen = tuple(name for name in CHOICES if name in names) or USUAL_CHOICE
        if unknown := [name for name in names if name not in CHOICES]:
            complaints.append(f"In the link, views must be among {', '.join(CHOICES)}, not {quote(unknown[0])}.")
        return complaints

    def link(self) -> dict[str, str]:
        return self.settings.link() | ({} if self.chosen == USUAL_CHOICE else {"views": ",".join(self.chosen)})

    def context(self) -> dict[str, Any]:
        # A template cannot give away what it is not given.
        scene = None if self.scene and self.answer.awaits(self.scene.request.source) else self.scene
        return super().context() | {"scene": scene, "choices": CHOICES}

    @property
    def is_unanswered(self) -> bool:
        """Whether the record is a mystery that the visitor has yet to answer."""
        return self.answer.awaits(self.settings.sources[self.settings.source])

    def update(self) -> None:
        if self.is_unanswered:
            self.selection = ()
        super().update()
        if not (scene := self.scene):
            return
        is_hidden = self.answer.awaits(scene.request.source)
        if is_hidden:
            self._draw(lambda: self.answer.pictures(scene), self.answer.point)
        else:
            self._draw(lambda: scene.all_pictures)
        self.player.play(scene, is_hidden)
        if self._wanted_download and not self.is_busy:
            kind, self._wanted_download, record = self._wanted_download, "", scene.analysis.record
            if kind == "samples" and (uneven := scene.analysis.experiment.uneven):
                rows = "".join(f"{time},{value}\n" for time, value in zip(uneven.times, uneven.values, strict=True))
                self.layout.download("samples.csv", samples_header(record) + rows)
            elif kind == "samples":
                self.layout.download_samples("samples.csv", samples_header(record), record)
            elif not is_hidden:
                self.layout.download("estimates.csv", estimates_csv(scene.analysis, self.settings.link()))

    def cancel(self) -> None:
        self._wanted_download = ""
        super().cancel()

    def adopt(self, source: Source) -> None:
        """Show a `source` from the Your data page, in place of any earlier one."""
        with self.changing():
            self.settings.adopt(YOURS, source)
            self.clear()
            self.dismiss()

    def reset(self) -> None:
        with self.changing():
            self.settings.reset()
            self.answer.load({})
            self.clear()

    def download(self, kind: str = "estimates") -> None:
        """Send the `kind` "estimates" or "samples" as CSV, as soon as they are those of the present settings."""
        self._wanted_download = kind

    def toggle_view(self, name: str) -> None:
        """Show or hide the view `name` in presentation mode. The last one stays."""
        self.chosen = tuple(each for each in CHOICES if (each in self.chosen) != (each == name)) or self.chosen

    def commit(self) -> None:
        """Score the visitor's answer to the mystery, and show everything."""
        if self.is_unanswered and self.scene and not self.is_busy:
            self.answer.commit(self.scene)
            self.guess = self.answer.point

    def next_mystery(self) -> None:
        with self.changing():
            self.settings.sources["mystery"] = draw_mystery()
            self.reset()
