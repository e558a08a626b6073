from . import plotting, series
from ._numerics.processes import WorkerDiedError, WorkerProcess
from ._numerics.segments import MIN_SEGMENT_SAMPLES
from ._numerics.threads import core_count
from .classical.common import ClassicalFit
from .classical.half_power import half_power
from .classical.random_decrement import random_decrement
from .classical.ssi import ssi
from .curves.fit import fit_response
from .curves.read import holds_response, read_response
from .curves.response import Response
from .curves.results import CurveFit
from .equations.beam import BeamFit, fit_beam
from .equations.beam_modes import beam_oscillators
from .equations.ode import OdeFit, fit_ode
from .equations.simulation import simulate_beam, simulate_forced
from .errors import RefusalError
from .formatting import to_figures, to_precision, with_interval
from .gp.band.choice import band_around
from .gp.dense import Bells, Regression, SquaredExponential, compare_kernels, regress
from .gp.first_start import compile_ahead
from .gp.fit import KernelFit, UnevenFit, fit_kernel
from .gp.information import Bound, cramer_rao
from .gp.likelihood import nlml
from .gp.posterior import Posterior, posterior
from .gp.prediction import Prediction, predict
from .gp.reading import read_as_sampled
from .gp.segment_fits import SegmentFits, fit_segments
from .gp.sums.fit import Background, KernelMode, KernelSum, fit_kernel_sum
from .gp.surface import Descent, descend, likelihood_surface, profile_surface
from .methods import METHODS, Method
from .modal.diagnostics import Envelope, SingularValues, fit_envelope, singular_values
from .modal.doubts import Doubt
from .modal.identify import identify
from .modal.results import (
    Backbone,
    Curve,
    FrequencyResponse,
    Harmonic,
    Identification,
    Mode,
    TimeFit,
    Tone,
    Track,
    Widening,
    mac,
)
from .modal.review import review
from .networks.field.fit import FieldFit, FieldMode, fit_neural_field
from .networks.flow.posterior import FlowPosterior, flow_posterior
from .networks.hybrid.fit import HybridFit, fit_hybrid
from .oscillator import Oscillator
from .readers.contents import MissingRateError, SpectrumError
from .readers.formats import FILE_SUFFIXES
from .readers.limits import MAX_FILE_BYTES, MAX_FILE_SAMPLES
from .readers.read import read_record
from .readers.uneven import read_uneven
from .record import Record, UnevenRecord
from .responses import free_response, frequency_response, oscillator_of, sine_response
from .scoring import Score, score_estimate
from .series.experiment import fit_series
from .series.results import SeriesFit
from .simulation import simulate
from .spectra import Covariance, Spectrum, measure_covariance, measure_spectrum
from .studies.methods import Comparison, MethodTrials, compare_methods
from .studies.paper import Landscape, PaperRun, reproduce_paper, study_surfaces
from .studies.trials import Scatter, SegmentTrials, Trials, study_pooling, study_segments
from .surface import Surface
from .video.clip import Preview, preview_video
from .video.container import (
    MAX_VIDEO_FRAMES,
    MAX_VIDEO_PIXELS,
    MAX_VIDEO_SECONDS,
    VIDEO_SUFFIXES,
    NoOscillationError,
    is_video,
)
from .video.read import Video, read_video
from .video.track import VideoTrack, compile_video, track_video

__all__ = [
    "FILE_SUFFIXES",
    "MAX_FILE_BYTES",
    "MAX_FILE_SAMPLES",
    "MAX_VIDEO_FRAMES",
    "MAX_VIDEO_PIXELS",
    "MAX_VIDEO_SECONDS",
    "METHODS",
    "MIN_SEGMENT_SAMPLES",
    "VIDEO_SUFFIXES",
    "Backbone",
    "Background",
    "BeamFit",
    "Bells",
    "Bound",
    "ClassicalFit",
    "Comparison",
    "Covariance",
    "Curve",
    "CurveFit",
    "Descent",
    "Doubt",
    "Envelope",
    "FieldFit",
    "FieldMode",
    "FlowPosterior",
    "FrequencyResponse",
    "Harmonic",
    "HybridFit",
    "Identification",
    "KernelFit",
    "KernelMode",
    "KernelSum",
    "Landscape",
    "Method",
    "MethodTrials",
    "MissingRateError",
    "Mode",
    "NoOscillationError",
    "OdeFit",
    "Oscillator",
    "PaperRun",
    "Posterior",
    "Prediction",
    "Preview",
    "Record",
    "RefusalError",
    "Regression",
    "Response",
    "Scatter",
    "Score",
    "SegmentFits",
    "SegmentTrials",
    "SeriesFit",
    "SingularValues",
    "Spectrum",
    "SpectrumError",
    "SquaredExponential",
    "Surface",
    "TimeFit",
    "Tone",
    "Track",
    "Trials",
    "UnevenFit",
    "UnevenRecord",
    "Video",
    "VideoTrack",
    "Widening",
    "WorkerDiedError",
    "WorkerProcess",
    "band_around",
    "beam_oscillators",
    "compare_kernels",
    "compare_methods",
    "compile_ahead",
    "compile_video",
    "core_count",
    "cramer_rao",
    "descend",
    "fit_beam",
    "fit_envelope",
    "fit_hybrid",
    "fit_kernel",
    "fit_kernel_sum",
    "fit_neural_field",
    "fit_ode",
    "fit_response",
    "fit_segments",
    "fit_series",
    "flow_posterior",
    "free_response",
    "frequency_response",
    "half_power",
    "holds_response",
    "identify",
    "is_video",
    "likelihood_surface",
    "mac",
    "measure_covariance",
    "measure_spectrum",
    "nlml",
    "oscillator_of",
    "plotting",
    "posterior",
    "predict",
    "preview_video",
    "profile_surface",
    "random_decrement",
    "read_as_sampled",
    "read_record",
    "read_response",
    "read_uneven",
    "read_video",
    "regress",
    "reproduce_paper",
    "review",
    "score_estimate",
    "series",
    "simulate",
    "simulate_beam",
    "simulate_forced",
    "sine_response",
    "singular_values",
    "ssi",
    "study_pooling",
    "study_segments",
    "study_surfaces",
    "to_figures",
    "to_precision",
    "track_video",
    "with_interval",
]
