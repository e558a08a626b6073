"""A series of recordings in which one value varies, and the law that their frequencies or damping follow."""

from sdofcore.series.experiment import MAX_TRIALS, Experiment, fit_series
from sdofcore.series.files import content_of, measure, recordings_in
from sdofcore.series.laws import LAWS, MEASURES, Parameter
from sdofcore.series.results import Point, SeriesFit
from sdofcore.series.table import gathered, read_table, write_table
from sdofcore.series.trials import Reading, Trial, readings_of
from sdofcore.series.values import convert, read_value, spelled, units_of

__all__ = [
    "LAWS",
    "MAX_TRIALS",
    "MEASURES",
    "Experiment",
    "Parameter",
    "Point",
    "Reading",
    "SeriesFit",
    "Trial",
    "content_of",
    "convert",
    "fit_series",
    "gathered",
    "measure",
    "read_table",
    "read_value",
    "readings_of",
    "recordings_in",
    "spelled",
    "units_of",
    "write_table",
]
