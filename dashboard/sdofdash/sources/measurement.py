"""A measured record as a source, and the one that ships: the sunspot numbers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sdofcore import MIN_SEGMENT_SAMPLES, Record
from sdofdash.assets import read_asset
from sdofdash.controls import Control
from sdofdash.sources.settings import Settings
from sdofdash.sources.source import Experiment
from sdofdash.units import plural


class Measurement:
    """A fixed record. It is fitted in one piece, and its segments' number and duration decide each other."""

    random = False

    def __init__(self, record: Record, *, label: str, about: str, segments: int) -> None:
        self.record, self.label, self.about = record, label, about
        self.groups: Mapping[str, tuple[Control, ...]] = {"process": ()}
        step = 1 / record.sample_rate
        shortest, default = MIN_SEGMENT_SAMPLES * step, self._duration(segments)
        unit = plural(record.time_unit)
        self.controls: tuple[Control, ...] = (
            Control("segments", "Segments", 1, self._count(shortest), segments, step=1, whole=True),
            Control("segment_duration", "Duration", shortest, record.duration, default, step=step, unit=unit),
        )

    def _duration(self, segments: int) -> float:
        return (self.record.samples // segments) / self.record.sample_rate

    def _count(self, duration: float) -> int:
        return self.record.samples // round(duration * self.record.sample_rate)

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        if "segments" in values and "segment_duration" not in values:
            values = {**values, "segment_duration": self._duration(values["segments"])}
        changed = replace(settings, **values)
        return replace(changed, segments=self._count(changed.segment_duration))

    def experiment(self, settings: Settings) -> Experiment:
        nyquist = np.pi * self.record.sample_rate
        return Experiment(self.record, settings.segment_duration, None, nyquist)


SUNSPOTS_LABEL = "Sunspots, 1700–2008"
SUNSPOTS_ABOUT = (
    "Yearly sunspot numbers, the series that Yule modelled in 1927 as a randomly disturbed "
    "pendulum. Public-domain data from the US National Geophysical Data Center."
)


def read_sunspots() -> Record:
    rows = [line for line in read_asset("sunspots.csv").splitlines() if not line.startswith("#")]
    years, numbers = np.loadtxt(rows, delimiter=",", skiprows=1, unpack=True)
    return Record(numbers, 1.0, name="sunspots", unit="number", time_unit="year", start=float(years[0]))
