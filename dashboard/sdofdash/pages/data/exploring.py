"""Open in Explore: one mode of a visitor's record, as a source for the paper's method."""

from dataclasses import dataclass

import numpy as np

from sdofcore import Identification, band_around, fit_kernel, with_interval
from sdofdash.pages.data.job import Fitting, judged
from sdofdash.pages.explore.sources import Source
from sdofdash.tasks.progress import Progress
from sdofdash.wording import shorten

# Explore keeps its record in the server's own memory. The longest simulation is as large.
MOST_SAMPLES = 4_096_000
UNSUITED = {
    "decay": " This record is a ring-down, so the intervals and the segments here mislead.",
    "forced": " This record is a forced test, so the estimate here takes the force for white noise.",
}


@dataclass(frozen=True, eq=False)
class Exploring:
    """The channel that the mode at `index` moves most, with that mode's band."""

    fitting: Fitting
    index: int

    def __call__(self, progress: Progress) -> Source:
        request = self.fitting.request
        found, _ = judged(self.fitting.identified(progress)[1], request.choices)
        assert isinstance(found, Identification)
        if found.record.samples > MOST_SAMPLES:
            raise ValueError(
                f"Explore takes up to {MOST_SAMPLES:,} samples, and this has {found.record.samples:,}. "
                "Drag across the signal to choose a shorter window."
            )
        progress.begin("Preparing Explore")
        mode = found.modes[self.index]
        record, band = found.record.channel(int(np.abs(mode.shape).argmax())), band_around(found, mode)
        fit = fit_kernel(record, band=band)
        (omega_n, omega_range), (zeta, zeta_range) = (
            with_interval(getattr(mode, name), mode.interval(name)) for name in ("omega_n", "zeta")
        )
        return Source(
            f"Mode {self.index + 1} of {shorten(request.source.name, 40)}",
            f"This is “{shorten(record.names[0], 30)}”. On Your data, the mode search gave ωₙ {omega_n} "
            f"{record.omega_unit} ({omega_range}) and ζ {zeta} ({zeta_range}).{UNSUITED.get(found.kind, '')}",
            record,
            segments=max(int(record.duration / fit.suggested_segment), 1),
            band=band,
            shortest=round(fit.shortest_segment * record.sample_rate),
            kind=found.kind,
        )
