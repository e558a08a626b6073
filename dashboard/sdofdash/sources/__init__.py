"""Where Explore's records come from, and which controls each source offers."""

from functools import cache

from sdofdash.sources.measurement import SUNSPOTS_ABOUT, SUNSPOTS_LABEL, Measurement, read_sunspots
from sdofdash.sources.settings import FAULTS, PRIOR, SEED, Settings, is_changed
from sdofdash.sources.simulation import Simulation
from sdofdash.sources.source import Experiment, Source, all_controls, default_settings

__all__ = [
    "FAULTS",
    "PRIOR",
    "SEED",
    "SUNSPOTS_ABOUT",
    "SUNSPOTS_LABEL",
    "Experiment",
    "Measurement",
    "Settings",
    "Simulation",
    "Source",
    "all_controls",
    "built_in_sources",
    "default_settings",
    "is_changed",
    "read_sunspots",
]


@cache
def built_in_sources() -> dict[str, Source]:
    """The sources every visitor has, by their value of the `source` URL key."""
    sunspots = Measurement(read_sunspots(), label=SUNSPOTS_LABEL, about=SUNSPOTS_ABOUT, segments=7)
    return {"simulation": Simulation(), "sunspots": sunspots}
