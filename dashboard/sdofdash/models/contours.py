"""The flow's posterior of frequency and damping, drawn over the exact one."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from sdofcore import FlowPosterior, Oscillator, Record, Surface, posterior
from sdofdash.models.figures import axes
from sdofdash.plots import style
from sdofdash.units import ZETA_LABEL, omega_label

SHARES = (0.95, 0.5)
_SHADES = (style.VEIL, style.BAR)


def posteriors(flow: FlowPosterior, record: Record, truth: Oscillator | None) -> Any:
    plot = axes(omega_label(record), ZETA_LABEL)
    for outlines, shade in zip(_regions(posterior(record).surface), _SHADES, strict=True):
        for outline in outlines:
            plot.patch(*outline.T, color=shade, line_color=None)
    for outlines in _regions(flow.surface):
        for outline in outlines:
            plot.line(*outline.T, color=style.MODEL, line_width=2.5, line_join="round")
    plot.scatter([flow.omega_n], [flow.zeta], marker="diamond", size=15, color=style.ESTIMATE, line_color=style.INK)
    if truth:
        plot.scatter([truth.omega_n], [truth.zeta], marker="cross", size=16, color="black", line_width=2)
    return plot


def _regions(surface: Surface) -> list[list[Any]]:
    """For each of `SHARES`, the outlines of the smallest region that holds it."""
    density = np.exp(surface.nlml.min() - surface.nlml)
    generator = contour_generator(surface.omega_n, surface.zeta, density.T, fill_type="OuterOffset")
    return [list(generator.filled(np.exp(-surface.credible_threshold(share)), np.inf)[0]) for share in SHARES]
