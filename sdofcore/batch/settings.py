"""The options on which a batch's rows depend."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sdofcore._numerics.checks import not_negative, pair, positive


@dataclass(frozen=True)
class Settings:
    rate: float | None = None
    channel: list[str] | None = None
    quantity: str | None = None
    band: Sequence[float] | None = None
    every: float | None = None
    force: str | None = None
    kind: str | None = None

    def __post_init__(self) -> None:
        # Checked here, or a slip would become an error row for every file.
        for name in ("rate", "every"):
            if getattr(self, name) is not None:
                positive(name, getattr(self, name))
        if self.band is not None:
            not_negative("band", pair("band", self.band)[0])

    def __str__(self) -> str:
        """As they would be typed."""
        words = [word for channel in self.channel or () for word in ("--channel", channel)]
        for name, value in asdict(self).items():
            if name != "channel" and value is not None:
                values = value if name == "band" else [value]
                words += [f"--{name}", *(v if isinstance(v, str) else str(v).removesuffix(".0") for v in values)]
        return shlex.join(words) or "no options"
