"""The negative log marginal likelihood (NLML) of a record, summed over its segments."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sdofcore._numerics.arrays import Floats
from sdofcore._numerics.checks import noise_ratio
from sdofcore._numerics.segments import Products, Segments, cut, segment_length
from sdofcore.gp.coordinates import search_bounds
from sdofcore.gp.newton import Minimum
from sdofcore.gp.routes.blocks import BrokenBlock, CompleteBlock
from sdofcore.gp.sums.samples import check_repeats, read_samples, takes_velocity
from sdofcore.oscillator import Oscillator, is_velocity
from sdofcore.record import AnyRecord, Record, UnevenRecord


class Likelihood:
    """A record prepared once, to be evaluated at many points (θ, ζ, r), with θ = ω·dt and r the noise ratio."""

    def __init__(self, segments: Segments, velocity: bool) -> None:
        self.segments = segments
        self.velocity = velocity
        self.length = segments.length
        self.blocks: list[BrokenBlock | CompleteBlock] = []
        self.optima: list[Minimum] = []  # filled by the first search
        self.samples = 0
        for rows in (segments.rows, segments.tail[None]):
            length = rows.shape[1]
            present = length - np.isnan(rows).sum(axis=1) if segments.has_gaps else np.full(len(rows), length)
            self.samples += int(present.sum())
            if (complete := (present == length) & (present > 0)).any():
                shared = rows is segments.rows and not segments.has_gaps
                self.blocks.append(CompleteBlock(segments.products if shared else Products(rows[complete]), velocity))
            if (broken := ~complete & (present > 0)).any():
                self.blocks.append(BrokenBlock(rows if broken.all() else rows[broken], velocity))

    def bounds(self) -> Floats:
        return search_bounds(self.length, self.samples)

    def terms(self, points: Floats) -> tuple[Floats, Floats]:
        """yᵀK⁻¹y and log det K of the scaled values, for unit clean variance."""
        energy, log_det = reduce(np.add, [block.terms(points) for block in self.blocks]).T
        return energy, log_det

    def profiled(self, points: Floats) -> tuple[Floats, Floats]:
        """The NLML of the scaled values at its best σ_f, and that σ_f."""
        energy, log_det = self.terms(points)
        return profiled_nlml(energy, log_det, self.samples), np.sqrt(energy / self.samples)

    def thinned(self, step: int) -> "Likelihood":
        """That of one whole segment in every `step`."""
        segments = self.segments
        return Likelihood(replace(segments, rows=segments.rows[::step].copy(), tail=segments.tail[:0]), self.velocity)

    @cached_property
    def white_nlml(self) -> float:
        """The NLML of the scaled values as white noise alone."""
        energy = sum(block.energy() for block in self.blocks)
        return float(profiled_nlml(np.asarray(energy), 0.0, self.samples))

    @property
    def unscaling(self) -> float:
        """What turns an NLML of the scaled values into one in the record's units."""
        return self.samples * math.log(self.segments.scale)


def profiled_nlml(energy: Floats, log_det: Floats | float, samples: Floats | int) -> Floats:
    return (samples * (np.log(energy * (math.tau / samples)) + 1) + log_det) / 2


_latest: WeakKeyDictionary[Record, Likelihood] = WeakKeyDictionary()


def prepare(record: Record, segment_duration: float | None, mean: float | None = None) -> Likelihood:
    """The likelihood of the record's latest cut is kept, with the statistics that it has gathered."""
    length, velocity = segment_length(record, segment_duration), is_velocity(record.quantity)
    segments, latest = cut(record, length, mean), _latest.get(record)
    if latest is None or latest.segments is not segments:
        latest = _latest[record] = Likelihood(segments, velocity)
    return latest


def oscillators_of(system: Any) -> list[Oscillator]:
    systems = list(system) if isinstance(system, list | tuple) else [system]
    if not systems or not all(isinstance(each, Oscillator) for each in systems):
        raise ValueError(f"{system!r} is no model; give an Oscillator, or a list of at least one")
    return systems


def nlml(
    record: AnyRecord,
    system: Oscillator | Sequence[Oscillator],
    *,
    noise: float = 0.0,
    segment_duration: float | None = None,
) -> float:
    """The negative log marginal likelihood, −log p(values | system), with zero mean and the values as given.

    Args:
        record: One channel of ambient displacement or velocity.
        system: The oscillator, with its amplitude; or a list of them, which is their sum.
        noise: White measurement noise, as a share of the measured variance. An uneven record's errors are added to it.
        segment_duration: The length of the segments, which count as independent. Samples left over count as one more.
    """
    systems, ratio = oscillators_of(system), noise_ratio(noise)
    if isinstance(record, UnevenRecord) or len(systems) > 1:
        check_repeats(record, ratio)
        scale = math.hypot(*(each.sigma_f for each in systems))
        samples = read_samples(record, takes_velocity(record), 0.0, scale, segment_duration)
        rows = [number for each in systems for number in (each.omega_n, each.zeta, (each.sigma_f / scale) ** 2)]
        return float(samples.nlml(samples.terms(np.array([[0.0, ratio, *rows]])))[0]) + samples.unscaling
    system = systems[0]
    point = np.array([[system.omega_n / record.sample_rate, system.zeta, ratio]])
    likelihood = prepare(record, segment_duration, mean=0.0)
    energy, log_det = likelihood.terms(point)
    scaled_energy = energy[0] * (likelihood.segments.scale / system.sigma_f) ** 2
    constant = likelihood.samples * (math.log(math.tau) + 2 * math.log(system.sigma_f))
    return float(scaled_energy + log_det[0] + constant) / 2
