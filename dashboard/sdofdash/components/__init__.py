"""Our own Panel widgets and panes. Panel's sliders and Bokeh panes would make a page ten times as dear to open.

They are all imported together, because a browser learns of a component's class only as its session opens.
"""

from sdofdash.components.clip import Clip, pictures_of, points_of
from sdofdash.components.figures import Figure, MovingBeam, Plot, Plots
from sdofdash.components.files import FileInput, Offer, Recorder
from sdofdash.components.layout import Layout, Router
from sdofdash.components.rig import Motion, Rig, Sound, look
from sdofdash.components.sheet import Sheet
from sdofdash.components.widgets import Field, Input, Menu, Slider, Switch

__all__ = [
    "Clip",
    "Field",
    "Figure",
    "FileInput",
    "Input",
    "Layout",
    "Menu",
    "Motion",
    "MovingBeam",
    "Offer",
    "Plot",
    "Plots",
    "Recorder",
    "Rig",
    "Router",
    "Sheet",
    "Slider",
    "Sound",
    "Switch",
    "look",
    "pictures_of",
    "points_of",
]
