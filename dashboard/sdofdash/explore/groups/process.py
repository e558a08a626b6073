"""The Gaussian process group: the fitted process before any data, given noisy samples, and across a gap."""

import numpy as np

from sdofcore import Record, predict
from sdofdash.explore.analysis import Analysis
from sdofdash.explore.groups import Group
from sdofdash.plots.band import DRAW_COLOURS, band_picture
from sdofdash.sources import Settings

SHOWN_CYCLES = 6
FEWEST_SAMPLES, MOST_SAMPLES = 24, 400
CURVE_POINTS = 500
GAP = (0.33, 0.67)  # of the window
NOTICEABLE_NOISE = 0.005


def compose(analysis: Analysis, settings: Settings) -> Group:
    fit, record = analysis.fit, analysis.record
    count = np.clip(SHOWN_CYCLES * fit.system.period * record.sample_rate, FEWEST_SAMPLES, MOST_SAMPLES)
    window = record.window(record.start, record.start + min(round(count), record.samples) / record.sample_rate)
    times = np.linspace(window.times[0], window.times[-1], CURVE_POINTS)
    place = np.linspace(0, 1, window.samples)
    in_gap = (place > GAP[0]) & (place < GAP[1])
    given, withheld = np.where(in_gap, np.nan, window.values), np.where(in_gap, window.values, np.nan)

    denoised = predict(window, fit, times)
    filled = predict(_with_values(window, given), fit, times)
    # So far from the samples that they say nothing, the conditioned process is the prior.
    decay = fit.omega_n * min(fit.zeta, 1 / (2 * fit.zeta))
    prior = predict(window, fit, times + window.duration + 20 / decay)
    prior_draws = prior.draws(len(DRAW_COLOURS), rng=settings.seed)

    reach = 1.05 * np.nanmax(np.abs(np.concatenate([*prior_draws, *prior.band(), window.values]) - fit.mean))
    y_range = (fit.mean - reach, fit.mean + reach)
    pictures = {
        "prior_draws": band_picture(window, times, prior.band(), y_range, draws=prior_draws),
        "denoised": band_picture(window, times, denoised.band(), y_range, mean=denoised.mean, given=window.values),
        "gap": band_picture(window, times, filled.band(), y_range, mean=filled.mean, given=given, withheld=withheld),
    }
    if fit.noise >= NOTICEABLE_NOISE:
        return Group(pictures, {"denoising": f"The fit takes {fit.noise:.0%} of the variance for noise, and drops it."})
    offer = "yes" if analysis.experiment.true_noise == 0 else ""
    return Group(pictures, {"denoising": "The fit finds next to no noise to remove.", "noiseless": offer})


def _with_values(window: Record, values: np.ndarray) -> Record:
    return Record(values, window.sample_rate, quantity=window.quantity, time_unit=window.time_unit, start=window.start)
