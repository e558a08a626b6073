"""What a visitor can correct or narrow in a record, and the model that they can ask for. Each name is a URL key."""

import math
from typing import Any

import param

from sdofcore import Record, Response, UnevenRecord, fit_kernel_sum
from sdofdash.pages.methods.models import MODELS
from sdofdash.parameters import Numbers, Quantity, Settings, Snapshot, write
from sdofdash.plots.view import Span
from sdofdash.wording import plural

RANGES = {"band": ("band_low", "band_high"), "window": ("window_start", "window_end")}
VERDICTS = ("rejected", "accepted")
TAKE_A_FORCE = ("ode", "neural-field", "hybrid")
TAKE_A_BEAM = ("beam", "neural-field")
ABOVE_ZERO: dict[str, Any] = {"bounds": (0, None), "inclusive_bounds": (False, True)}


class Choices(Settings):
    """None leaves the matter to the file or to `identify`. Channels and modes are numbered from 1."""

    rate = Quantity(label="The sample rate", unit="Hz", **ABOVE_ZERO)
    channels = Numbers(param.Integer(1, bounds=(1, None)), doc="numbers from 1 up, such as 1,3")
    column = param.String(None, regex=r".{1,200}$", label="Channel", doc="a name, or a number from 1")
    point = Numbers(param.Number(0, bounds=(0, None)), doc="x and y in a video's pixels, and the time")
    quantity: Any = param.Selector(
        default=None,
        objects={"as read": None} | {name: name for name in ("displacement", "velocity", "acceleration")},
        label="Quantity",
    )
    unit = param.String(None, regex=r".{1,40}$", label="Unit", doc="at most 40 characters")
    band_low = Quantity(bounds=(0, None), label="Start of the band", unit="Hz")
    band_high = Quantity(bounds=(0, None), label="End of the band", unit="Hz")
    window_start = Quantity(label="Start of the window", unit="s")
    window_end = Quantity(label="End of the window", unit="s")
    force = param.Integer(None, bounds=(1, None), label="Force", doc="A column's number; None leaves it to be found.")
    kind: Any = param.Selector(
        default=None,
        objects={"as found": None, "ambient vibration": "ambient", "ring-down": "decay", "forced test": "forced"}
        | {"resonance curve": "curve"},
        label="Kind of record",
    )
    rejected = Numbers(param.Number(1, **ABOVE_ZERO), doc="the frequencies of modes, such as 6.2,14.8")
    accepted = Numbers(param.Number(1, **ABOVE_ZERO), doc="the frequencies of uncertain modes, such as 6.2,14.8")
    mode = param.Integer(None, bounds=(1, None), doc="The one on show; by default the strongest.")

    def set_range(self, name: str, span: Span | None = None) -> None:
        """Set the "band" or "window" `name` to a dragged `span`, rounded to a thousandth of its width, or to none."""
        ends: tuple[float | None, ...] = (None, None)
        if span is not None:
            low, high = sorted(span)
            decimals = 2 - math.floor(math.log10(high - low))
            ends = (round(max(low, 0) if name == "band" else low, decimals), round(high, decimals))
        self.param.update(dict(zip(RANGES[name], ends, strict=True)))

    def judge(self, frequency: float, keep: bool) -> None:
        """Accept the peak at `frequency` if it is one to `keep`, or else reject it. Either undoes the other."""
        own, opposite = VERDICTS[::-1] if keep else VERDICTS
        if frequency in (undone := getattr(self, opposite) or ()):
            setattr(self, opposite, tuple(each for each in undone if each != frequency) or None)
        else:
            setattr(self, own, tuple(sorted({*(getattr(self, own) or ()), frequency})))

    def reversed_ranges(self) -> dict[str, str]:
        """A question for the visitor about each range that ends before it starts."""
        ends = {name: [getattr(self, key) for key in keys] for name, keys in RANGES.items()}
        return {
            name: f"The {name} would start at {write(low)} and end at {write(high)}."
            for name, (low, high) in ends.items()
            if low is not None and high is not None and low >= high
        }


def chosen_range(choices: Snapshot, name: str, record: Record | UnevenRecord | Response) -> Span | None:
    """The "band" or "window" `name` of some `choices`, whose missing end is that of the `record`."""
    low, high = (choices[key] for key in RANGES[name])
    if low is None and high is None:
        return None
    if isinstance(record, Response):
        whole = record.frequency[0], record.frequency[-1]
    elif name == "window":
        whole = record.start, record.start + record.duration
    elif isinstance(record, Record):
        whole = 0.0, record.sample_rate / 2
    else:  # uneven times set no upper limit
        whole = 0.0, high or fit_kernel_sum(record, count=0).searched[1]
    if (low is not None and low >= whole[1]) or (high is not None and high <= whole[0]):
        unit = record.frequency_unit if name == "band" else plural(record.time_unit)
        raise ValueError(f"the {name} lies outside the record, which runs from {whole[0]:.8g} to {whole[1]:.8g} {unit}")
    return whole[0] if low is None else low, whole[1] if high is None else high


class ModelForm(Settings):
    method: Any = param.Selector(
        default="identify",
        objects={"None: the modes alone": "identify"} | {f"{m.label}, for {m.needs}": key for key, m in MODELS.items()},
        label="Method",
    )
    positions = Numbers(
        param.Number(), label="Positions on a beam", doc="one number a ticked column, such as 0.3, 0.5, 1"
    )
    length = Quantity(label="Length", **ABOVE_ZERO)
    supports: Any = param.Selector(objects=["cantilever", "pinned", "clamped"], label="Supports")

    @property
    def takes_beam(self) -> bool:
        return self.method in TAKE_A_BEAM

    def model(self) -> Snapshot | None:
        """The fields that the method uses, or None for the modes alone. Raises `ValueError` if one is missing."""
        if self.method == "identify":
            return None
        if self.method == "beam" or (self.takes_beam and self.positions):
            if not self.positions:
                raise ValueError("Give a position for each ticked column, such as 0.3, 0.5, 1.")
            if not self.length:
                raise ValueError("Give the beam's length, in the unit of the positions.")
            return self.snapshot()
        return self.snapshot().replace(positions=None, length=None, supports=None)
