"""One motion, thinned evenly or at random, and what a spectrum and the kernel each make of what is left."""

from functools import cache, lru_cache
from typing import ClassVar, NamedTuple

import numpy as np
import param

from sdofcore import Oscillator, Record, Spectrum, UnevenRecord, fit_kernel, measure_spectrum, simulate
from sdofdash.pages.lessons.benches.bench import Bench, Display, Part, Reading
from sdofdash.parameters import Settings, Snapshot
from sdofdash.plots.benches import ThinnedView, curve
from sdofdash.plots.view import Picture

TRUTH = Oscillator(2 * np.pi * 50, 0.02)
DURATION, RATE, SEED = 20, 1000, 1
SHOWN_SECONDS, SHOWN_HERTZ = 0.4, 100
NEAR = 2.0  # Hz, within which an answer is right


class NyquistSettings(Settings):
    every = param.Integer(5, bounds=(5, 80), label="Keep one in")


class Thinned(NamedTuple):
    samples: UnevenRecord
    spectrum: Spectrum  # of the samples joined by straight lines
    kernel_frequency: float

    @property
    def peak_frequency(self) -> float:
        return float(self.spectrum.frequency[self.spectrum.density.argmax()])


@cache
def motion() -> Record:
    return simulate(TRUTH, duration=DURATION, sample_rate=RATE, rng=SEED)


@lru_cache(maxsize=256)
def thinned(every: int, at_random: bool) -> Thinned:
    whole = motion()
    # One order for any rate, so that thinning only ever takes samples away.
    order = np.random.default_rng(SEED).permutation(whole.samples)
    kept = order[: whole.samples // every] if at_random else np.arange(0, whole.samples, every)
    samples = UnevenRecord(whole.times[kept], whole.values[kept])
    joined = Record(np.interp(whole.times, samples.times, samples.values), RATE)
    fit = fit_kernel(samples) if at_random else fit_kernel(Record(samples.values, RATE / every))
    return Thinned(samples, measure_spectrum(joined, segment_duration=2), fit.frequency)


def _are_right(settings: Snapshot, at_random: bool) -> tuple[bool, bool]:
    """The spectrum's answer, and the kernel's."""
    found = thinned(settings.every, at_random)
    return abs(found.peak_frequency - TRUTH.frequency) < NEAR, abs(found.kernel_frequency - TRUTH.frequency) < NEAR


VIEWS, NUMBERS = ("dots", "peaks"), ("rate", "peak", "kernel")
EVENLY = Part(
    views=VIEWS,
    numbers=NUMBERS,
    controls=("every",),
    action={"every": 16},
    is_done=lambda settings: settings.every > 10,
    holds=lambda settings: _are_right(settings, False) == (False, False),
)
AT_RANDOM = Part(
    views=VIEWS,
    numbers=NUMBERS,
    controls=("every",),
    action={"every": 40},
    is_done=lambda settings: settings.every >= 25,
    holds=lambda settings: _are_right(settings, True) == (False, True),
)


class NyquistBench(Bench):
    store = NyquistSettings
    views: ClassVar = {
        "dots": (ThinnedView, "The motion, and the samples that are kept"),
        "peaks": (ThinnedView, "The spectrum of the joined samples, with the kernel's answer and the truth"),
    }
    parts = (EVENLY, AT_RANDOM)

    @staticmethod
    def compose(part: Part, settings: Snapshot, is_done: bool) -> Display:
        found, start = thinned(settings.every, part is AT_RANDOM), motion().window(0, SHOWN_SECONDS)
        shown = slice(found.samples.times.searchsorted(SHOWN_SECONDS) + 1)
        dots = curve(found.samples.times[shown], found.samples.values[shown])
        signal = {"motion": curve(start.times, start.values), "line": dots, "dots": dots}
        density = found.spectrum.density / found.spectrum.density.max()
        answers = {"kernel": {"x": [found.kernel_frequency]}, "truth": {"x": [TRUTH.frequency]}}
        reach = 1.1 * np.abs(start.values).max()
        pictures = {
            "dots": Picture(signal, (0, SHOWN_SECONDS), (-reach, reach), "time (s)", "position"),
            "peaks": Picture(
                {"line": curve(found.spectrum.frequency, density), **answers},
                (0, SHOWN_HERTZ),
                (0, 1.05),
                "frequency (Hz)",
                "strength",
            ),
        }
        readings = {
            "rate": Reading("Samples", f"{RATE / settings.every:.0f}/s"),
            "peak": Reading("Spectrum", f"{found.peak_frequency:.1f} Hz"),
            "kernel": Reading("Kernel", f"{found.kernel_frequency:.1f} Hz"),
        }
        return Display(pictures, readings)
