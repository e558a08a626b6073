"""The methods on the page, by their names in `compare_methods`' result."""

from dataclasses import dataclass

from sdofdash.plots import style


@dataclass(frozen=True)
class Method:
    label: str
    tick: str
    how: str
    colour: str = style.DATA


METHODS = {
    "half_power": Method(
        "Half-power bandwidth",
        "Half-power",
        "Finds the spectrum's peak, and reads the damping from its width at half the height.",
    ),
    "random_decrement": Method(
        "Random decrement",
        "Decrement",
        "Averages what follows each large swing until the forcing cancels, and fits the free decay that is left.",
    ),
    "ssi": Method(
        "Stochastic subspace (SSI)",
        "SSI",
        "Factors a matrix of the record's covariances into a state-space model, and keeps its stable poles.",
    ),
    "fit_kernel": Method(
        "Gaussian process",
        "GP",
        "Finds the oscillator under whose kernel the whole record is most likely: the paper's method.",
        style.ACCENT,
    ),
}
