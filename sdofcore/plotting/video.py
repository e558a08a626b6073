"""A video's frame with the followed path on it, and the path as a table."""

import holoviews as hv
import pandas as pd

from sdofcore.plotting.catalogue import _load_backend
from sdofcore.plotting.chart import Chart
from sdofcore.video.track import PATH_COLOUR, VideoTrack


def path(track: VideoTrack) -> hv.Overlay:
    _load_backend()
    (width, height), chart = track.size, Chart("x (px)", "y (px)")
    frame = hv.Image(track.picture[::-1], [chart.x, chart.y], "shade", bounds=(0, 0, width, height))
    chart.add(frame, cmap=[f"#{f'{shade:02x}' * 3}" for shade in range(256)], clim=(0, 255))
    chart.paths([track.positions], "path", PATH_COLOUR)
    x, y = track.positions[track.clip_times == track.picture_time].T
    chart.estimates(x, y, "followed point")
    size = {"frame_height": 300, "frame_width": round(300 * width / height), "height": None, "responsive": False}
    return chart.overlay(grid=False, invert_yaxis=True, xlim=(0, width), ylim=(0, height), **size)


def table(track: VideoTrack) -> pd.DataFrame:
    x, y = track.positions.T
    columns = {"x (px)": x, "y (px)": y, "displacement (px)": track.displacements}
    return pd.DataFrame(columns, pd.Index(track.times, name="time (s)"))
