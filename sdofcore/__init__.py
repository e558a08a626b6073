"""An oscillator's natural frequency and damping from its vibration alone."""

from sdofcore.classical.common import ClassicalFit
from sdofcore.classical.half_power import half_power
from sdofcore.classical.random_decrement import random_decrement
from sdofcore.classical.ssi import ssi
from sdofcore.gp.descent import Descent, descend
from sdofcore.gp.fit import KernelFit, fit_kernel
from sdofcore.gp.information import Bound, cramer_rao
from sdofcore.gp.likelihood import nlml
from sdofcore.gp.posterior import Posterior, posterior
from sdofcore.gp.prediction import Prediction, predict
from sdofcore.gp.segment_fits import SegmentFits, fit_segments
from sdofcore.gp.surface import Surface, likelihood_surface, profile_surface
from sdofcore.modal.identify import identify
from sdofcore.modal.results import Curve, Identification, Mode, Tone, Track, Widening
from sdofcore.models.beam import BeamFit, fit_beam
from sdofcore.models.beam_truth import beam_oscillators
from sdofcore.models.flow import FlowPosterior, flow_posterior
from sdofcore.models.hybrid import fit_hybrid
from sdofcore.models.hybrid_results import HybridFit
from sdofcore.models.neural_field import fit_neural_field
from sdofcore.models.neural_results import FieldFit, FieldMode
from sdofcore.models.ode import OdeFit, fit_ode
from sdofcore.models.problems import simulate_beam, simulate_forced
from sdofcore.oscillator import Oscillator
from sdofcore.readers.contents import MissingRateError
from sdofcore.readers.formats import FILE_SUFFIXES
from sdofcore.readers.limits import MAX_FILE_BYTES, MAX_FILE_SAMPLES
from sdofcore.readers.read import read_record
from sdofcore.record import Record
from sdofcore.segments import MIN_SEGMENT_SAMPLES
from sdofcore.simulation import simulate
from sdofcore.spectra import Covariance, Spectrum, measure_covariance, measure_spectrum
from sdofcore.studies.landscape import Landscape, study_surfaces
from sdofcore.studies.methods import Comparison, MethodTrials, compare_methods
from sdofcore.studies.paper import PaperRun, reproduce_paper
from sdofcore.studies.scatter import Scatter
from sdofcore.studies.trials import SegmentTrials, Trials, study_pooling, study_segments

__all__ = [
    "FILE_SUFFIXES",
    "MAX_FILE_BYTES",
    "MAX_FILE_SAMPLES",
    "MIN_SEGMENT_SAMPLES",
    "BeamFit",
    "Bound",
    "ClassicalFit",
    "Comparison",
    "Covariance",
    "Curve",
    "Descent",
    "FieldFit",
    "FieldMode",
    "FlowPosterior",
    "HybridFit",
    "Identification",
    "KernelFit",
    "Landscape",
    "MethodTrials",
    "MissingRateError",
    "Mode",
    "OdeFit",
    "Oscillator",
    "PaperRun",
    "Posterior",
    "Prediction",
    "Record",
    "Scatter",
    "SegmentFits",
    "SegmentTrials",
    "Spectrum",
    "Surface",
    "Tone",
    "Track",
    "Trials",
    "Widening",
    "beam_oscillators",
    "compare_methods",
    "cramer_rao",
    "descend",
    "fit_beam",
    "fit_hybrid",
    "fit_kernel",
    "fit_neural_field",
    "fit_ode",
    "fit_segments",
    "flow_posterior",
    "half_power",
    "identify",
    "likelihood_surface",
    "measure_covariance",
    "measure_spectrum",
    "nlml",
    "posterior",
    "predict",
    "profile_surface",
    "random_decrement",
    "read_record",
    "reproduce_paper",
    "simulate",
    "simulate_beam",
    "simulate_forced",
    "ssi",
    "study_pooling",
    "study_segments",
    "study_surfaces",
]
