"""What the page asks for, and what it is given to show. Neither holds the record, which stays on disk."""

from dataclasses import dataclass, field, replace

from sdofdash.data.choices import Choices
from sdofdash.data.examples import Example
from sdofdash.data.model import Model
from sdofdash.data.upload import Upload
from sdofdash.plots.view import Picture
from sdofdash.study.findings import Findings
from sdofdash.summary import Rows
from sdofdash.work.spool import Spool


@dataclass(frozen=True)
class Request:
    source: Example | Upload
    choices: Choices = field(default_factory=Choices)
    model: Model | None = None

    @property
    def reading(self) -> tuple[Example | Upload, float | None]:
        """What decides the record as it is read."""
        return self.source, self.choices.rate

    def of_samples(self) -> "Request":
        """Without the choices that leave a model's samples as they are."""
        return replace(self, choices=replace(self.choices, band_low=None, band_high=None, mode=None))


@dataclass(frozen=True, eq=False)
class Scene:
    request: Request
    fit: Spool  # the record as read and its identification, for the next job
    channels: tuple[int, ...]  # the numbers of those that were fitted
    frequencies: tuple[float, ...]  # of the modes
    pictures: dict[str, Picture]
    texts: dict[str, str]
    lists: dict[str, Rows]
    modelled: Findings | None = None

    @property
    def examined(self) -> bool:
        return "mode" in self.texts or not self.frequencies
