"""The flow's posterior of frequency and damping, drawn over the exact one."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from sdofcore import FlowPosterior, Oscillator, Record, posterior
from sdofdash.models.figures import Array, axes
from sdofdash.plots import style
from sdofdash.units import ZETA_LABEL, omega_label

SHARES = (0.95, 0.5)
_SHADES = (style.VEIL, style.BAR)
_NODES, _NOISE_NODES = 36, 16


def posteriors(flow: FlowPosterior, record: Record, truth: Oscillator | None) -> Any:
    plot = axes(omega_label(record), ZETA_LABEL)
    exact = posterior(record).surface
    density = np.exp(exact.nlml.min() - exact.nlml)
    for outlines, shade in zip(_regions(exact.omega_n, exact.zeta, density), _SHADES, strict=True):
        for outline in outlines:
            plot.patch(*outline.T, color=shade, line_color=None)
    for outlines in _regions(*_gridded(flow)):
        for outline in outlines:
            plot.line(*outline.T, color=style.MODEL, line_width=2.5, line_join="round")
    plot.scatter([flow.omega_n], [flow.zeta], marker="diamond", size=15, color=style.ESTIMATE, line_color=style.INK)
    if truth:
        plot.scatter([truth.omega_n], [truth.zeta], marker="cross", size=16, color="black", line_width=2)
    return plot


def _gridded(flow: FlowPosterior) -> tuple[Array, Array, Array]:
    """The flow's density around its draws, summed over the noise, which the plot has no axis for."""

    def around(name: str, count: int) -> Array:
        low, high = flow.interval(name, 0.99)
        margin = (high / low) ** 0.4
        return np.geomspace(low / margin, high * margin, count)

    omega_n, zeta, noise = around("omega_n", _NODES), around("zeta", _NODES), around("noise", _NOISE_NODES)
    noise = noise[noise < 1]
    points = np.meshgrid(omega_n, zeta, noise, indexing="ij")
    logs = flow.log_density(*(axis.ravel() for axis in points)).reshape(points[0].shape)
    return omega_n, zeta, np.exp(logs - logs.max()) @ np.gradient(noise)


def _regions(x: Array, y: Array, density: Array) -> list[list[Any]]:
    """For each of `SHARES`, the outlines of the smallest region that holds it."""
    order = np.argsort(-density, axis=None)
    held = (density * np.outer(np.gradient(x), np.gradient(y))).ravel()[order].cumsum()
    levels = np.interp(SHARES, held / held[-1], density.ravel()[order])
    generator = contour_generator(x, y, density.T, fill_type="OuterOffset")
    return [list(generator.filled(level, np.inf)[0]) for level in levels]
