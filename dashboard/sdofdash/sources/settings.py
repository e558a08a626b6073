"""The settings that a link holds, and the controls for those in the folded groups."""

from dataclasses import dataclass, replace
from typing import Any

from sdofdash.controls import Control

# What keeps a slider's step short where the library has no fast path: with gaps, and when it steps in time.
MOST_GAPPED_SAMPLES = 12_800
LONGEST_STEPPED_SECONDS = 1000


@dataclass(frozen=True)
class Settings:
    """Everything that decides the record, its fits and the open group. Each field is a URL key.

    The defaults are the paper's experiment.
    """

    source: str = "simulation"
    omega_n: float = 316.2
    zeta: float = 0.158
    noise: float = 0.0
    segments: int = 1000
    segment_duration: float = 0.5
    seed: int = 1

    second_mode: float = 0.0
    second_omega_n: float = 700.0
    tone: float = 0.0
    tone_frequency: float = 120.0
    force_memory: float = 0.0
    cubic: float = 0.0
    accelerometer: int = 0
    anti_alias: int = 0
    missing: float = 0.0
    sample_rate: float = 512.0

    prior_omega_n: float = 280.0
    prior_zeta: float = 0.08
    prior_width: float = 0.1
    view: str = "none"

    @property
    def fitted_segments(self) -> int:
        """`segments`, or fewer if a fault makes the record slow to simulate or to fit."""
        longest = self.segments * self.segment_duration
        if self.missing:
            longest = min(longest, MOST_GAPPED_SAMPLES / self.sample_rate)
        if self.force_memory or self.cubic or self.accelerometer or self.anti_alias:
            longest = min(longest, LONGEST_STEPPED_SECONDS)
        return round(longest / self.segment_duration)

    def of_record(self) -> "Settings":
        """These settings without those that leave the record and its fits as they are."""
        defaults: dict[str, Any] = {control.key: control.default for control in PRIOR}
        return replace(self, view=Settings.view, **defaults)


SEED = Control("seed", "Seed", 0, 2**32 - 1, Settings.seed, step=1, whole=True)
PRIOR = (
    Control("prior_omega_n", "Prior ωₙ", 20, 1256, Settings.prior_omega_n, step=1, unit="rad/s"),
    Control("prior_zeta", "Prior ζ", 0.005, 0.95, Settings.prior_zeta, step=0.001),
    Control("prior_width", "Prior width", 0.01, 1, Settings.prior_width, step=0.01, unit="%", scale=100),
)
FAULTS = (
    Control("second_mode", "Second mode", 0, 1, Settings.second_mode, step=0.01, unit="%", scale=100),
    Control("second_omega_n", "Second ωₙ", 20, 1256, Settings.second_omega_n, step=1, unit="rad/s"),
    Control("tone", "Tone", 0, 2, Settings.tone, step=0.02),
    Control("tone_frequency", "Tone frequency", 5, 250, Settings.tone_frequency, step=1, unit="Hz"),
    Control("force_memory", "Force memory", 0, 0.02, Settings.force_memory, step=0.0002, unit="ms", scale=1000),
    Control("cubic", "Cubic stiffness", 0, 1, Settings.cubic, step=0.01),
    Control("missing", "Missing samples", 0, 0.5, Settings.missing, step=0.01, unit="%", scale=100),
    Control("sample_rate", "Sampling rate", 32, 512, Settings.sample_rate, step=2, unit="Hz"),
    Control("accelerometer", "Accelerometer", 0, 1, Settings.accelerometer, step=1, whole=True),
    Control("anti_alias", "Anti-alias filter", 0, 1, Settings.anti_alias, step=1, whole=True),
)


def is_changed(settings: Settings, controls: tuple[Control, ...]) -> bool:
    return any(getattr(settings, control.key) != control.default for control in controls)
