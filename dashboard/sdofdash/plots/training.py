"""The loss of a training that is still running, for the small chart beside its progress bar."""

from collections.abc import Sequence

import numpy as np


def loss_texts(losses: Sequence[float]) -> dict[str, str]:
    """The shell's texts: a caption, and the points of a logarithmic curve in a box of 100 by 100."""
    values = np.array(losses[:])  # the training thread is still appending
    heights = np.log(values[np.isfinite(values) & (values > 0)])
    if heights.size < 2:
        return {}
    across = np.linspace(0, 100, heights.size)
    down = 100 * (heights.max() - heights) / (np.ptp(heights) or 1)
    return {
        "loss": f"Loss {values[-1]:.3g} at iteration {values.size}",
        "loss_curve": " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True)),
    }
