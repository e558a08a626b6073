"""The damping's interval from one record after another, and which of them hold the truth."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from bokeh.models import HSpan, Scatter, Segment

from sdofcore import fit_kernel
from sdofdash.plots import style
from sdofdash.plots.view import Picture, View
from sdofdash.sources import Settings, built_in_sources
from sdofdash.units import ZETA_LABEL

MOST_RECORDS = 200
# Every record is fitted again when a slider moves, so long ones get a shorter tally.
MOST_SAMPLES = 1_200_000
FEWEST_PLACES = 6
COLUMNS = ("x", "zeta", "low", "high", "width", "size")


@dataclass(frozen=True)
class Trial:
    zeta: float
    low: float
    high: float
    caught: bool  # whether the interval holds the truth


@lru_cache(maxsize=16 * MOST_RECORDS)
def _trial(settings: Settings) -> Trial:
    experiment = built_in_sources()[settings.source].experiment(settings)
    fit = fit_kernel(experiment.record, segment_duration=experiment.pooled_duration)
    low, high = fit.interval("zeta")
    return Trial(fit.zeta, low, high, experiment.truth is None or low <= experiment.truth.zeta <= high)


def run_trials(settings: Settings, count: int, samples: int) -> tuple[Trial, ...]:
    """The latest of `count` records of `samples` each, whose seeds lead up to that of `settings`."""
    kept = min(count, MOST_RECORDS, max(MOST_SAMPLES // samples, 2))
    seeds = range(settings.seed - kept + 1, settings.seed + 1)
    return tuple(_trial(replace(settings.of_record(), seed=seed)) for seed in seeds)


class TallyView(View):
    def __init__(self) -> None:
        super().__init__()
        for name, colour, marker in (("caught", style.MODEL, "circle"), ("missed", style.TONE, "square")):
            source = self.layer(name, *COLUMNS)
            self.draw(source, Segment(x0="x", y0="low", x1="x", y1="high", line_color=colour, line_width="width"))
            self.draw(source, Scatter(y="zeta", marker=marker, size="size", fill_color=colour, line_color=colour))
        self.draw(self.layer("truth", "y"), HSpan(**style.TRUTH))
        self.figure.xaxis.ticker.min_interval = 1


def tally_picture(trials: tuple[Trial, ...], truth: float | None) -> Picture:
    zeta, low, high = np.array([(trial.zeta, trial.low, trial.high) for trial in trials]).T
    caught = np.array([trial.caught for trial in trials])
    centre = zeta[0] if truth is None else truth
    high = np.minimum(high, 4 * np.maximum(zeta, centre))  # an interval can be unbounded
    width = np.full(zeta.size, np.clip(220 / zeta.size, 1.5, 5))
    columns = dict(zip(COLUMNS, (np.arange(1.0, zeta.size + 1), zeta, low, high, width, 2 * width + 2), strict=True))
    layers = {
        name: {key: values[chosen] for key, values in columns.items()}
        for name, chosen in (("caught", caught), ("missed", ~caught))
    }
    if truth is not None:
        layers["truth"] = {"y": np.array([truth])}
    reach = 1.1 * max(high.max() - centre, centre - low.min())
    x_range = (0.3, max(zeta.size, FEWEST_PLACES) + 0.7)
    return Picture(layers, x_range, (max(centre - reach, 0), centre + reach), "record", ZETA_LABEL)
