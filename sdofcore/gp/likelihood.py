"""The negative log marginal likelihood (NLML) of a record, summed over its segments."""

import math
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from sdofcore.checks import Floats, noise_ratio
from sdofcore.dynamics import is_velocity
from sdofcore.fourier import row_chunks
from sdofcore.gp.blocks import BrokenBlock, CompleteBlock
from sdofcore.oscillator import Oscillator
from sdofcore.record import Record
from sdofcore.segments import Segments, cut, segment_length


class Likelihood:
    """A record prepared once, to be evaluated at many points (θ, ζ, r), with θ = ω·dt and r the noise ratio."""

    def __init__(self, segments: Segments, velocity: bool) -> None:
        self.segments = segments
        self.velocity = velocity
        self.blocks: list[BrokenBlock | CompleteBlock] = []
        self.samples = 0
        for rows in (segments.rows, segments.tail[None]):
            present = rows.shape[1] - np.isnan(rows).sum(axis=1)
            self.samples += int(present.sum())
            complete = present == rows.shape[1]
            for block, chosen in ((CompleteBlock, complete), (BrokenBlock, ~complete)):
                if (chosen := chosen & (present > 0)).any():
                    self.blocks.append(block(rows if chosen.all() else rows[chosen], velocity))

    def terms(self, points: Floats) -> tuple[Floats, Floats]:
        """yᵀK⁻¹y and log det K of the scaled values, for unit clean variance."""
        energy, log_det = sum((block.terms(points) for block in self.blocks), np.zeros((len(points), 2))).T
        return energy, log_det

    def profiled(self, points: Floats) -> tuple[Floats, Floats]:
        """The NLML of the scaled values at its best σ_f, and that σ_f."""
        energy, log_det = self.terms(points)
        return profiled_nlml(energy, log_det, self.samples), np.sqrt(energy / self.samples)

    @cached_property
    def white_nlml(self) -> float:
        """The NLML of the scaled values as white noise alone."""
        energy = sum(np.nansum(chunk**2) for block in self.blocks for chunk in row_chunks(block.rows))
        return float(profiled_nlml(np.asarray(energy), 0.0, self.samples))

    @property
    def unscaling(self) -> float:
        """What turns an NLML of the scaled values into one in the record's units."""
        return self.samples * math.log(self.segments.scale)


def profiled_nlml(energy: Floats, log_det: Floats | float, samples: Floats | int) -> Floats:
    return (samples * (np.log(energy * (math.tau / samples)) + 1) + log_det) / 2


# Each living record's latest preparation, so that a fit and its surfaces make one pass over the data.
_latest: WeakKeyDictionary[Record, tuple[tuple[int, float | None], Likelihood]] = WeakKeyDictionary()


def prepare(record: Record, segment_duration: float | None, mean: float | None = None) -> Likelihood:
    key = (segment_length(record, segment_duration), mean)
    latest = _latest.get(record)
    if latest is None or latest[0] != key:
        velocity = is_velocity(record.quantity)
        latest = _latest[record] = (key, Likelihood(cut(record, *key), velocity))
    return latest[1]


def nlml(record: Record, system: Oscillator, *, noise: float = 0.0, segment_duration: float | None = None) -> float:
    """−log p(values | system), with zero mean and the values as given.

    `noise` is the share of the measured variance that is white noise. Segments count as independent, and
    samples left over after the last whole one count as one more.
    """
    point = np.array([[system.omega_n / record.sample_rate, system.zeta, noise_ratio(noise)]])
    likelihood = prepare(record, segment_duration, mean=0.0)
    energy, log_det = likelihood.terms(point)
    scaled_energy = energy[0] * (likelihood.segments.scale / system.sigma_f) ** 2
    constant = likelihood.samples * (math.log(math.tau) + 2 * math.log(system.sigma_f))
    return float(scaled_energy + log_det[0] + constant) / 2
