"""An oscillator's natural frequency and damping from its vibration alone."""

from sdofcore.gp.fit import KernelFit, fit_kernel
from sdofcore.gp.information import Bound, cramer_rao
from sdofcore.gp.likelihood import nlml
from sdofcore.gp.segment_fits import SegmentFits, fit_segments
from sdofcore.gp.surface import Surface, likelihood_surface, profile_surface
from sdofcore.oscillator import Oscillator
from sdofcore.record import Record
from sdofcore.segments import MIN_SEGMENT_SAMPLES
from sdofcore.simulation import simulate
from sdofcore.spectra import Covariance, Spectrum, measure_covariance, measure_spectrum

__all__ = [
    "MIN_SEGMENT_SAMPLES",
    "Bound",
    "Covariance",
    "KernelFit",
    "Oscillator",
    "Record",
    "SegmentFits",
    "Spectrum",
    "Surface",
    "cramer_rao",
    "fit_kernel",
    "fit_segments",
    "likelihood_surface",
    "measure_covariance",
    "measure_spectrum",
    "nlml",
    "profile_surface",
    "simulate",
]
