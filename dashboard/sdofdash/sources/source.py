"""What a page may ask of any source of records."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from sdofcore import Oscillator, Record
from sdofdash.controls import Control
from sdofdash.sources.settings import Settings


@dataclass(frozen=True)
class Experiment:
    """A record, how to cut it, and the truth behind it where that is known."""

    record: Record
    segment_duration: float
    pooled_duration: float | None  # None fits the record in one piece
    omega_limit: float  # the upper end of the whole-range surface
    truth: Oscillator | None = None
    true_noise: float | None = None
    quantity: str | None = None  # what was really measured, if the kernel is not told


class Source(Protocol):
    label: str
    about: str
    random: bool
    controls: tuple[Control, ...]
    groups: Mapping[str, tuple[Control, ...]]  # the folded groups' controls, by their value of `view`

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        """The settings with these values, and with any that depend on them brought into line."""

    def experiment(self, settings: Settings) -> Experiment: ...


def all_controls(source: Source) -> tuple[Control, ...]:
    return (*source.controls, *(control for group in source.groups.values() for control in group))


def default_settings(name: str, source: Source) -> Settings:
    return source.change(Settings(source=name), {control.key: control.default for control in source.controls})
