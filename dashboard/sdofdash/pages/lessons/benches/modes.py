"""A record of three modes, fitted by as many kernels as the visitor or the data choose."""

from dataclasses import replace
from functools import lru_cache
from typing import ClassVar, cast

import param

from sdofcore import KernelSum, Oscillator, Record, fit_kernel_sum, measure_spectrum, simulate
from sdofdash.pages.lessons.benches.bench import Bench, Display, Part, Reading
from sdofdash.parameters import Quantity, Settings, Snapshot
from sdofdash.plots.curves import SpectrumView, spectrum_picture

MODES = (Oscillator(150, 0.04), Oscillator(440, 0.03, 0.6), Oscillator(820, 0.02))
DURATION, NOISE = 6, 0.05


class ModesSettings(Settings):
    kernels = param.Integer(1, bounds=(1, 4), label="Kernels")
    third = Quantity(0.3, bounds=(0.005, 0.3), step=0.005, label="Third mode", unit="%", scale=100)


@lru_cache(maxsize=128)
def fitted(third: float, count: int | None) -> KernelSum:
    """`third` is the last mode's size, as a share of the first's."""
    two = simulate(MODES[0], duration=DURATION, second_mode=MODES[1], noise=NOISE, rng=1)
    last = simulate(MODES[2], duration=DURATION, rng=2)
    return fit_kernel_sum(Record(two.values + third * last.values, two.sample_rate), count=count)


ADDING = Part(
    views=("sum",),
    numbers=("nlml", "check"),
    controls=("kernels",),
    action={"kernels": 3},
    is_done=lambda settings: settings.kernels >= len(MODES),
    holds=lambda settings: fitted(settings.third, settings.kernels).adequate,
)
FADING = Part(
    views=("sum",),
    numbers=("count", "check"),
    controls=("third",),
    action={"third": 0.04},
    is_done=lambda settings: settings.third <= 0.06,
    holds=lambda settings: len(fitted(settings.third, None).modes) == 2,
)


class ModesBench(Bench):
    store = ModesSettings
    views: ClassVar = {"sum": (SpectrumView, "Spectrum of the data and of the sum of kernels")}
    parts = (ADDING, FADING)

    @staticmethod
    def compose(part: Part, settings: Snapshot, is_done: bool) -> Display:
        fit = fitted(settings.third, settings.kernels if part is ADDING else None)
        record = cast(Record, fit.record)
        picture = spectrum_picture(measure_spectrum(record, segment_duration=0.5), {"model": (fit, fit.noise)}, record)
        readings = {
            "nlml": Reading("NLML", f"{fit.nlml:,.1f}"),
            "count": Reading("Modes found", str(len(fit.modes))),
            "check": Reading("Model check", "passes" if fit.adequate else "fails"),
        }
        return Display({"sum": replace(picture, x_range=(0, 200), y_range=(5e-5, 0.5))}, readings)
