"""What the plots of a mode show, in words."""

from sdofcore import Mode
from sdofdash.wording import figures, percent

LOSSES = {
    "viscous": "viscous damping, which takes the same share of every swing",
    "friction": "dry friction, which matters more as the swing dies",
    "drag": "drag, which matters most at large amplitude",
}


def amplitude_verdict(mode: Mode) -> tuple[str, ...]:
    """A sentence on the frequency and one on the damping; none unless the `mode` is a ring-down's."""
    if not (backbone := mode.backbone):
        return ()
    if not backbone.varies:
        return ("Frequency and damping do not change with amplitude, as far as the record shows: a linear oscillator.",)
    frequency = "The frequency does not change with amplitude."
    if change := frequency_change(mode):
        direction = "higher" if change > 0 else "lower"
        frequency = f"The frequency is {percent(abs(change))} {direction} at the largest swing than at the smallest."
    elif abs(backbone.frequency[-1] / backbone.frequency[0] - 1) > backbone.zeta.max() ** 2:
        frequency = "The fitted frequency slopes with amplitude, but by too little to be sure of."
    if backbone.law == ("viscous",):
        return frequency, f"The loss is {LOSSES['viscous']}."
    first, last = (figures(100 * backbone.zeta[end], 2) for end in (-1, 0))
    losses = ", and ".join(LOSSES[loss] for loss in backbone.law)
    return frequency, f"Damping goes from {first}% to {last}% as the swing dies. The record shows {losses}."


def band_verdict(mode: Mode) -> str:
    """Whether the estimates on other bands bear the `mode` out."""
    for name, word in (("zeta", "damping"), ("frequency", "frequency")):
        (low, high), estimates = mode.interval(name), getattr(mode.widening, name)
        if outside := sum(not low <= estimate <= high for estimate in estimates):
            return f"On {outside} of these {len(estimates)} bands the {word} lies outside the reported interval."
    return "On every band the estimates lie within the reported intervals."


def frequency_change(mode: Mode) -> float:
    """As a share, from the smallest swing to the largest; 0 if it is too small or too unsure to speak of."""
    if not (backbone := mode.backbone) or backbone.interval()[0] <= mode.frequency <= backbone.interval()[1]:
        return 0.0
    change = float(backbone.frequency[-1] / backbone.frequency[0] - 1)
    # A change of damping alone moves the natural frequency by up to ζ².
    return change if abs(change) > max(2 * mode.frequency_error, backbone.zeta.max() ** 2) else 0.0
