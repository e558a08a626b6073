"""What a computation tells the page while it lasts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Progress:
    stage: str = "Starting"
    fraction: float = 0.0
    losses: list[float] = field(default_factory=list)  # of a network, as it trains

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.report(0.0)

    def report(self, fraction: float) -> None:
        """The library's `progress` callback."""
        self.fraction = float(fraction)


Job = Callable[[Progress], Any]
