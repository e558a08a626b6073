"""Explore's settings. A parameter that is declared in one of the first four classes gets its slider and its URL key."""

from collections.abc import Mapping
from typing import Any

import param

from sdofcore import MIN_SEGMENT_SAMPLES, Record
from sdofdash.pages.explore.sources import HIGHEST_OMEGA, UNDRAWN, Source, built_in_sources, draw_mystery
from sdofdash.parameters import Quantity, Seeded, Settings, Snapshot, link_values, read_option
from sdofdash.wording import plural

_PER_CENT: dict[str, Any] = {"step": 0.01, "unit": "%", "scale": 100}
_OMEGA: dict[str, Any] = {"bounds": (20, HIGHEST_OMEGA), "step": 1, "unit": "rad/s"}


class System(Settings):
    """The simulated oscillator. The defaults are the paper's, and the Methods page has the same sliders."""

    omega_n = Quantity(316.2, label="Frequency ωₙ", **_OMEGA)
    zeta = Quantity(0.158, bounds=(0.005, 2), step=0.001, label="Damping ratio ζ")
    noise = Quantity(0.0, bounds=(0, 0.5), label="Noise", **_PER_CENT)


class Segmentation(Settings):
    segments = param.Integer(1000, bounds=(1, 2000), label="Segments")
    segment_duration = Quantity(0.5, bounds=(1 / 16, 4), step=1 / 16, label="Segment duration", unit="s")


class Prior(Settings):
    prior_omega_n = Quantity(280.0, label="Prior ωₙ", **_OMEGA)
    prior_zeta = Quantity(0.08, bounds=(0.005, 0.95), step=0.001, label="Prior ζ")
    prior_width = Quantity(0.1, bounds=(0.01, 1), label="Prior width", **_PER_CENT)


class Faults(Settings):
    second_mode = Quantity(0.0, bounds=(0, 1), label="Second mode", **_PER_CENT)
    second_omega_n = Quantity(700.0, label="Second ωₙ", **_OMEGA)
    tone = Quantity(0.0, bounds=(0, 2), step=0.02, label="Tone")
    tone_frequency = Quantity(120.0, bounds=(5, 250), step=1, label="Tone frequency", unit="Hz")
    force_memory = Quantity(0.0, bounds=(0, 0.02), step=0.0002, label="Force memory", unit="ms", scale=1000)
    cubic = Quantity(0.0, bounds=(0, 1), step=0.01, label="Cubic stiffness")
    missing = Quantity(0.0, bounds=(0, 0.5), label="Missing samples", **_PER_CENT)
    sample_rate = Quantity(512.0, bounds=(32, 512), step=2, label="Sampling rate", unit="Hz")
    accelerometer = param.Boolean(False, label="Accelerometer")
    anti_alias = param.Boolean(False, label="Anti-alias filter")
    random_times = param.Boolean(False, label="Random sampling times")
    two_kernels = param.Boolean(False, label="Two kernels")


# The folded groups' controls, by their value of the `view` URL key.
GROUPS = {"bayes": Prior.declared(), "process": (), "break": Faults.declared()}
YOURS = "yours"  # the key of a source from the Your data page
_WHOLE_FITS = ("random_times", "two_kernels")  # which change the page's views, and are in a link only while on
_PER_SOURCE = (*Segmentation.declared(), "view")


class ExploreSettings(System, Segmentation, Prior, Faults, Seeded):
    """Everything that decides the record, its fits and the open group.

    `sources` are the records to choose among, by key. Each keeps its own segments, which have its own bounds.
    """

    source: Any = param.Selector(default="simulation", objects=["simulation"], label="Record")
    view: Any = param.Selector(default="none", objects=["none", *GROUPS], doc="The group that is unfolded.")
    whole_spectrum = param.Boolean(False, label="Whole spectrum", doc="As in the paper, or else one mode's band.")

    def __init__(self, sources: Mapping[str, Source] | None = None, **values: Any) -> None:
        super().__init__()
        self.sources = dict(sources or built_in_sources())
        self._list_sources()
        self._bounded_for = "simulation"
        self._left: dict[str, dict[str, Any]] = {}
        self.param.watch(self._on_source, "source")
        self.param.watch(self._on_segmentation, [*Segmentation.declared(), "sample_rate"])
        self.load(values)

    def _list_sources(self) -> None:
        self.param.source.objects = {source.label: key for key, source in self.sources.items()}

    def adopt(self, key: str, source: Source) -> None:
        """Turn to a new `source`, in place of any that had its `key`."""
        self.source = "simulation"
        self.sources[key] = source
        self._left.pop(key, None)
        self._list_sources()
        self.param.update(source=key, whole_spectrum=False)

    @property
    def has_band(self) -> bool:
        return self.sources[self._bounded_for].band is not None

    @property
    def record(self) -> Record | None:
        """The measured record, or None for the simulation."""
        return self.sources[self._bounded_for].record

    @property
    def controls(self) -> tuple[str, ...]:
        """The names of the sliders that are always in sight."""
        switch = ("whole_spectrum",) if self.has_band else ()
        return (*(() if self.record else System.declared()), *Segmentation.declared(), *switch)

    @property
    def groups(self) -> Mapping[str, tuple[str, ...]]:
        return {} if self.has_band else {"process": ()} if self.record else GROUPS

    @property
    def adjustable(self) -> list[str]:
        """The names of all the sliders and switches that this source has."""
        return [*self.controls, *(name for group in self.groups.values() for name in group)]

    def changed_in(self, group: str) -> int:
        """How many of a `group`'s controls are off their defaults."""
        return sum(getattr(self, name) != type(self).param[name].default for name in self.groups[group])

    @property
    def has_changed_group(self) -> bool:
        return any(map(self.changed_in, self.groups))

    def load(self, values: Mapping[str, Any]) -> None:
        if unknown := values.keys() - set(self.keys):
            raise TypeError(f"Explore has no setting {unknown.pop()!r}; it has {', '.join(self.keys)}")
        self._bound_for(source := values.get("source", next(iter(self.sources))))
        defaults = {name: self.param[name].default for name in Segmentation.declared()}
        super().load({**defaults, **values, **self._consistent({**defaults, **values}, set(values)), "source": source})

    def reset(self) -> None:
        """Back to this source's defaults. The open group stays open."""
        self.load({"source": self.source, "view": self.view})

    def reset_group(self, group: str) -> None:
        self.param.update({name: self.param[name].default for name in self.groups[group]})

    def toggle_group(self, group: str) -> None:
        """Open a `group` in place of any other, or fold it if it is open."""
        self.view = group if group in self.groups and group != self.view else "none"

    def read_link(self, query: Mapping[str, str]) -> list[str]:
        if query.get("source") == YOURS and YOURS not in self.sources:
            return [*self.read_link({}), "That record is not kept. Open it again on Your data."]
        source, complaints = read_option(query, "source", self.sources)
        self.source = source
        view, about_view = read_option(query, "view", ["none", *self.groups])
        keys = [*self.adjustable, *(() if self.record else ["seed"])]
        # A measured record's link says nothing of the simulation, which therefore stays as it is.
        kept = {name: getattr(self, name) for name in self.keys if name not in keys}
        return [*complaints, *about_view, *self._read(query, keys, kept | {"view": view})]

    def link(self) -> dict[str, str]:
        """Defaults are written too, so that a link outlives a change of defaults; a group's only if it is in use."""
        keys = ["source", *self.controls, *(() if self.record else ["seed"])]
        for group, names in self.groups.items():
            if group == self.view or self.changed_in(group):
                keys += [name for name in names if name not in _WHOLE_FITS or getattr(self, name)]
        return link_values(self.snapshot(), keys if self.view == "none" else [*keys, "view"])

    def _on_source(self, _: object) -> None:
        if self.source != self._bounded_for:
            self._bound_for(self.source)
            first = {name: self.param[name].default for name in Segmentation.declared()}
            view = self.view if self.view in self.groups else "none"
            self.param.update(self._left.get(self.source, first | {"view": view}))

    def _bound_for(self, key: str) -> None:
        if key not in self.sources:
            raise ValueError(f"source must be {' or '.join(self.sources)}, not {key!r}")
        if key == self._bounded_for:
            return
        if self.sources[key] is UNDRAWN:
            self.sources[key] = draw_mystery()
        self._left[self._bounded_for] = {name: getattr(self, name) for name in _PER_SOURCE}
        self._bounded_for = key
        count, duration = self.param.segments, self.param.segment_duration
        if record := self.record:
            fewest = self.sources[key].shortest
            most = max(min(record.samples // fewest, Segmentation.param.segments.bounds[1]), 1)
            shortest = max(fewest, record.samples // (most + 1) + 1) / record.sample_rate
            count.default = min(self.sources[key].segments, most)
            duration.default, duration.step = _duration(record, count.default), 1 / record.sample_rate
            duration.unit = plural(record.time_unit)
            count.bounds, duration.bounds = (1, most), (min(shortest, _duration(record, most)), record.duration)
        else:
            for own in (count, duration):
                declared = Segmentation.param[own.name]
                for slot in ("default", "step", *(["unit"] if own is duration else []), "bounds"):
                    setattr(own, slot, getattr(declared, slot))

    def _on_segmentation(self, *events: param.parameterized.Event) -> None:
        if self.source == self._bounded_for:
            self.param.update(self._consistent(self.snapshot(), {event.name for event in events}))

    def _consistent(self, values: Mapping[str, Any], given: set[str]) -> dict[str, Any]:
        """A segment needs enough samples, and a measured record's segments and their duration decide each other."""
        duration = values["segment_duration"]
        if not (record := self.record):
            rate = values.get("sample_rate", Faults.sample_rate)
            return {"segment_duration": max(duration, MIN_SEGMENT_SAMPLES / rate)}
        if "segments" in given and "segment_duration" not in given and values["segments"] != _count(record, duration):
            duration = _duration(record, values["segments"])
        return {"segment_duration": duration, "segments": min(_count(record, duration), self.param.segments.bounds[1])}


def _duration(record: Record, segments: int) -> float:
    return (record.samples // segments) / record.sample_rate


def _count(record: Record, duration: float) -> int:
    return record.samples // max(round(duration * record.sample_rate), 1)


def explore_settings(**values: Any) -> Snapshot:
    """The defaults but for `values`, with any that depend on them brought into line."""
    return ExploreSettings(**values).snapshot()


def of_record(settings: Snapshot) -> Snapshot:
    """The `settings` without those that leave the record and its fits as they are."""
    return settings.replace(view="none", **{name: getattr(Prior, name) for name in Prior.declared()})
