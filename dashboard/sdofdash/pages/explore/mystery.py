"""The mystery system: a record whose truth and fit stay on the server until the visitor commits an estimate."""

from typing import cast

from sdofcore import KernelFit, Oscillator, Score, score_estimate
from sdofdash.pages.explore.analysis import PARAMETERS
from sdofdash.pages.explore.scene import Scene
from sdofdash.pages.explore.sources import HIGHEST_OMEGA, Source
from sdofdash.parameters import Quantity, Settings
from sdofdash.plots.curves import covariance_picture, spectrum_picture
from sdofdash.plots.signal import signal_picture
from sdofdash.plots.view import Picture


class Answer(Settings):
    your_omega_n = Quantity(100.0, bounds=(100, HIGHEST_OMEGA), step=1, unit="rad/s", label="Your ωₙ")
    your_zeta = Quantity(0.5, bounds=(0.01, 1), step=0.001, label="Your ζ")

    scores: dict[str, Score]  # of the last answer that was committed
    _answered: Source | None = None

    @property
    def point(self) -> tuple[float, float]:
        return self.your_omega_n, self.your_zeta

    def awaits(self, source: Source) -> bool:
        """Whether the `source` is a mystery that has no answer yet."""
        return source.truth is not None and source is not self._answered

    def commit(self, scene: Scene) -> None:
        """Score it against the truth and the fit of a mystery's `scene`."""
        source = self._answered = scene.request.source
        truth, fit = cast(Oscillator, source.truth), cast(KernelFit, scene.analysis.fit)
        self.scores = {
            name: score_estimate(name, value, truth=truth, fit=fit)
            for name, value in zip(PARAMETERS, self.point, strict=True)
        }

    def pictures(self, scene: Scene) -> dict[str, Picture]:
        """Its curves over the data of a `scene`. Neither the fit nor the truth decides a colour or an axis."""
        record, backdrop = scene.analysis.record, scene.backdrop
        models = {"guess": (Oscillator(*self.point, float(record.values.std())), 0.0)}
        return {
            "signal": signal_picture(record, None, scene.pictures["signal"].x_range),
            "spectrum": spectrum_picture(backdrop.spectrum, models, record),
            "covariance": covariance_picture(backdrop.covariance, models, record),
        }
