"""An amplitude measured against frequency."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import one_of

# By the power of the frequency that multiplies the oscillator's displacement.
QUANTITIES = ("displacement", "velocity", "acceleration")
FEWEST_POINTS = 5


class Response:
    """A resonance curve, a frequency response or a spectrum, in order of frequency.

    Points at no positive frequency, or with no finite value, are left out. `amplitude[point, channel]` is the size
    of the values, or the root of a power. `phase` and `errors` have that shape too, or are None.

    Args:
        frequency: In Hz, in any order.
        values: Amplitudes or complex numbers, of shape (n,). Complex ones may have shape (n, channels).
        phase: In radians, beside real amplitudes. It may be a lead or a lag, from any zero, and NaN where unknown.
        errors: The standard errors of the values.
        power: Whether the values are squares of amplitudes, as a power spectrum's are.
        quantity: "displacement", "velocity" or "acceleration". The fit takes it as a hint.
        name: The channels' names; one for all, or one a channel.
        unit: The unit of the values. It only labels results.
        notes: What was done to the values on their way from a file.
    """

    frequency_unit, time_unit = "Hz", "s"

    def __init__(
        self,
        frequency: ArrayLike,
        values: ArrayLike,
        *,
        phase: ArrayLike | None = None,
        errors: ArrayLike | None = None,
        power: bool = False,
        quantity: str | None = None,
        name: str | Sequence[str] = "amplitude",
        unit: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        axis, given = np.asarray(frequency, float), np.asarray(values)
        is_complex = given.dtype.kind == "c"
        if axis.ndim != 1 or given.shape[:1] != axis.shape or given.ndim > 1 + is_complex or not given.size:
            raise ValueError(f"frequency has shape {axis.shape} and values {given.shape}; give one value a frequency")
        if is_complex and (power or phase is not None):
            raise ValueError("complex values hold their own phase and are no power; give their size, or drop the other")
        given = given.astype(complex if is_complex else float).reshape(axis.size, -1)
        kept = np.flatnonzero(np.isfinite(axis) & (axis > 0) & np.isfinite(given).all(axis=1))
        kept = kept[np.argsort(axis[kept], kind="stable")]
        if (count := np.unique(axis[kept]).size) < FEWEST_POINTS:
            raise ValueError(f"the curve has values at {count} frequencies above 0; measure at least {FEWEST_POINTS}")

        def beside(label: str, column: ArrayLike) -> Floats:
            array = np.asarray(column, float)
            if array.shape not in ((), axis.shape):
                raise ValueError(f"{label} has shape {array.shape}; give one value for each of {axis.size} frequencies")
            return np.broadcast_to(array.reshape(-1, 1), given.shape)[kept]

        size = np.abs(given[kept]) if is_complex else given[kept]
        # Noise may take a small reading just below zero.
        if size.min() < -0.25 * size.max() or size.max() <= 0:
            raise ValueError(
                f"the amplitudes run from {size.min():.3g} to {size.max():.3g}, but an amplitude is above 0; "
                "put (dB) in the heading of decibels, and Real and Imaginary over the parts of a complex number"
            )
        self.frequency: Floats = axis[kept]
        self.amplitude: Floats = np.sqrt(size.clip(0)) if power else size
        self.phase = np.angle(given[kept]) if is_complex else None if phase is None else beside("phase", phase)
        self.errors = None if errors is None else _usable(beside("errors", errors))
        if power and self.errors is not None:
            self.errors = np.sqrt(self.amplitude**2 + self.errors) - self.amplitude
        self.names = (name,) * given.shape[1] if isinstance(name, str) else tuple(name)
        if len(self.names) != given.shape[1]:
            raise ValueError(f"name has {len(self.names)} entries for {given.shape[1]} channels; give one a channel")
        self.quantity = quantity and one_of("quantity", quantity, QUANTITIES)
        self.power, self.unit, self.notes = power, unit, tuple(notes)

    @property
    def points(self) -> int:
        return len(self.frequency)

    @property
    def channels(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        low, high = self.frequency[[0, -1]]
        return f"Response({self.points} points from {low:g} to {high:g} Hz: {', '.join(self.names)})"


def _usable(errors: Floats) -> Floats | None:
    """No point is exact, so an error that is missing or 0 is taken to be a typical one."""
    known = np.isfinite(errors) & (errors > 0)
    return np.where(known, errors, np.median(errors[known])) if known.any() else None
