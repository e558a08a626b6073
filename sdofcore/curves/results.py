"""What `fit_response` returns."""

from dataclasses import dataclass
from typing import Any

from sdofcore._numerics.arrays import Floats
from sdofcore.curves.response import Response
from sdofcore.formatting import Table
from sdofcore.modal.results import FORMAT_VERSION, Identification

_HEADER = ("mode", "frequency (Hz)", "95% interval", "zeta", "95% interval", "Q", "strength (dB)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CurveFit(Identification):
    """An identification of kind "curve", whose `record` is the `Response` that was fitted.

    `fitted_amplitude` and `fitted_phase` (in radians, or None) are the main channel's at `fitted_frequency`, with NaN
    between the bands of modes that were fitted apart. `quantity` is what a single oscillator's curve follows, or None
    if the points do not settle it. `strays` are the frequencies of points that were left out. `spectrum`, and each
    mode's `curve`, hold squared amplitudes.
    """

    record: Response  # type: ignore[assignment]
    fitted_frequency: Floats
    fitted_amplitude: Floats
    fitted_phase: Floats | None
    quantity: str | None
    strays: tuple[float, ...]
    channel: int

    @property
    def main_channel(self) -> int:
        return self.channel

    @property
    def shown_band(self) -> tuple[float, float]:
        return self.spectrum.frequency[0], self.spectrum.frequency[-1]

    def table(self) -> Table:
        count, (low, high) = len(self.modes), self.shown_band
        title = (
            f"{count or 'No'} mode{'s' * (count != 1)} in a {'spectrum' if self.record.power else 'curve'}: "
            f"{self.spectrum.frequency.size} points from {low:.5g} to {high:.5g} Hz"
        )
        rows = [(str(number), *mode.cells()) for number, mode in enumerate(self.modes, 1)]
        notes = [f"Mode {number}: {' '.join(mode.doubts)}" for number, mode in enumerate(self.modes, 1) if mode.doubts]
        notes += [f"Uncertain, {mode.frequency:.5g} Hz: {mode.doubts[0]}" for mode in self.uncertain]
        return Table(title, [_HEADER] * bool(rows) + rows, notes=[*notes, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The keys of a recording's result, with None or nothing for those of time. `samples` counts the points."""
        return {
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "samples": self.spectrum.frequency.size,
            "time_unit": self.record.time_unit,
            "band": list(self.band) if self.band else None,
            "channels": list(self.record.names),
            "quantity": self.quantity,
            "modes": [mode.to_dict() for mode in self.modes],
            "uncertain": [mode.to_dict() for mode in self.uncertain],
            "strays": list(self.strays),
            "notes": list(self.notes),
            **dict.fromkeys(["sample_rate", "window", "steady", "frf"]),
            **{key: [] for key in ("decays", "harmonics", "tones")},
        }
