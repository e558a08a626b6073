"""Records of a simulated oscillator, with any faults that the settings ask for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sdofcore import MIN_SEGMENT_SAMPLES, Oscillator, Record, simulate
from sdofdash.controls import Control
from sdofdash.sources.settings import FAULTS, PRIOR, Settings
from sdofdash.sources.source import Experiment

ANTI_ALIAS_CUTOFF = 0.4  # of the sampling rate


class Simulation:
    """The paper's experiment: an oscillator driven by white noise."""

    label = "Simulated oscillator"
    about = ""
    random = True
    omega_limit = 1256.0
    controls: tuple[Control, ...] = (
        Control("omega_n", "Frequency ωₙ", 20, omega_limit, Settings.omega_n, step=1, unit="rad/s"),
        Control("zeta", "Damping ratio ζ", 0.005, 0.95, Settings.zeta, step=0.001),
        Control("noise", "Noise", 0, 0.5, Settings.noise, step=0.01, unit="%", scale=100),
        Control("segments", "Segments", 1, 2000, Settings.segments, step=1, whole=True),
        Control("segment_duration", "Duration", 1 / 16, 4, Settings.segment_duration, step=1 / 16, unit="s"),
    )

    def __init__(self) -> None:
        self.groups: Mapping[str, tuple[Control, ...]] = {"bayes": PRIOR, "process": (), "break": FAULTS}

    def change(self, settings: Settings, values: dict[str, Any]) -> Settings:
        changed = replace(settings, **values)
        shortest = MIN_SEGMENT_SAMPLES / changed.sample_rate
        return replace(changed, segment_duration=max(changed.segment_duration, shortest))

    def experiment(self, settings: Settings) -> Experiment:
        truth, rate = Oscillator(settings.omega_n, settings.zeta), settings.sample_rate
        # Whole samples, or the rounding would add up to more or fewer segments than were asked for.
        duration = round(settings.segment_duration * rate) / rate
        second = (settings.second_omega_n, settings.zeta, settings.second_mode)
        record = simulate(
            truth,
            duration=settings.fitted_segments * duration,
            sample_rate=rate,
            noise=settings.noise,
            quantity="acceleration" if settings.accelerometer else "displacement",
            rng=settings.seed,
            second_mode=Oscillator(*second) if settings.second_mode else None,
            tone=(settings.tone_frequency, settings.tone) if settings.tone else None,
            force_memory=settings.force_memory,
            cubic=settings.cubic,
            anti_alias=ANTI_ALIAS_CUTOFF * rate if settings.anti_alias else None,
            missing=settings.missing,
        )
        quantity = record.quantity
        if settings.accelerometer:  # the kernel refuses an acceleration that it is told of
            record = Record(record.values, rate, name="reading")
        limit = max(self.omega_limit, 1.04 * truth.omega_n)  # keeps the truth's mark in sight
        return Experiment(record, duration, duration, limit, truth, settings.noise, quantity)
