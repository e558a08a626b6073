"""The folded groups. A group's module is imported, and its figures are built, when it is first opened."""

from dataclasses import dataclass, field
from pkgutil import resolve_name

import panel as pn

from sdofdash.explore.analysis import Analysis
from sdofdash.plots.view import Picture, View
from sdofdash.sources import Settings

# By each group's value of the `view` URL key.
COMPOSERS = {
    "bayes": "sdofdash.explore.groups.bayes:compose",
    "process": "sdofdash.explore.groups.process:compose",
    "break": "sdofdash.explore.groups.faults:compose",
}
VIEW_CLASSES = {
    **dict.fromkeys(("omega_n_beliefs", "zeta_beliefs"), "sdofdash.plots.beliefs:BeliefsView"),
    **dict.fromkeys(("prior_draws", "denoised", "gap"), "sdofdash.plots.band:BandView"),
}


@dataclass(frozen=True, eq=False)
class Group:
    """What the open group shows."""

    pictures: dict[str, Picture] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)


def compose_group(analysis: Analysis, settings: Settings) -> Group:
    if settings.view not in COMPOSERS:
        return Group()
    group: Group = resolve_name(COMPOSERS[settings.view])(analysis, settings)
    return group


class GroupViews:
    """Empty places in the page, each of which gets its figure along with its first picture."""

    def __init__(self) -> None:
        self.places = {name: pn.pane.Bokeh(sizing_mode="stretch_both", margin=0) for name in VIEW_CLASSES}
        self.views: dict[str, View] = {}

    def show(self, group: Group) -> None:
        for name, picture in group.pictures.items():
            is_new = name not in self.views
            if is_new:
                self.views[name] = resolve_name(VIEW_CLASSES[name])()
            self.views[name].show(picture)
            if is_new:
                self.places[name].object = self.views[name].figure
