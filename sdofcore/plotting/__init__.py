"""Results as HoloViews plots and pandas frames, which `result.plot()` and `result.to_frame()` reach.

The names here, and the pictures in `modal`, need no HoloViews, so that live Bokeh figures can look the same.
"""

from sdofcore.plotting import style
from sdofcore.plotting.geometry import extreme_indices, robust_span, trace_contours
from sdofcore.plotting.picture import LOOKS, Look, Picture

__all__ = ["LOOKS", "Look", "Picture", "extreme_indices", "robust_span", "style", "trace_contours"]
