"""Settings to and from a URL's query. Links are kept in slides and notes, so keys never change."""

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlencode

from sdofdash.controls import Control, quote
from sdofdash.sources import SEED, Settings, Source, all_controls, built_in_sources, default_settings, is_changed


def read_choice(query: Mapping[str, str], key: str, choices: Collection[str]) -> tuple[str, list[str]]:
    """The choice that the link names, or else the first one and a complaint."""
    default = next(iter(choices))
    chosen = query.get(key, default)
    if chosen in choices:
        return chosen, []
    return default, [f"In the link, {key} must be {' or '.join(choices)}, not {quote(chosen)}. Using {default}."]


def read_link(query: Mapping[str, str], sources: Mapping[str, Source] | None = None) -> tuple[Settings, list[str]]:
    """The link's settings, and a sentence for each value that had to be replaced. Other keys are ignored."""
    sources = sources or built_in_sources()
    name, complaints = read_choice(query, "source", sources)
    source = sources[name]
    view, about_view = read_choice(query, "view", [Settings.view, *source.groups])
    complaints += about_view
    values: dict[str, Any] = {"view": view}
    refused = {}
    for control in (*all_controls(source), *_seed(source)):
        if control.key in query:
            try:
                values[control.key] = control.parse(query[control.key])
            except ValueError as error:
                refused[control.key] = error
    settings = source.change(default_settings(name, source), values)
    complaints += [f"In the link, {error} Using {getattr(settings, key):g}." for key, error in refused.items()]
    return settings, complaints


def write_link(page: str, settings: Settings, source: Source) -> str:
    """Defaults are written too, so that a link outlives a change of defaults; a folded group's only if it is in use."""
    controls = [*source.controls, *_seed(source)]
    for name, group in source.groups.items():
        if name == settings.view or is_changed(settings, group):
            controls += group
    values = {control.key: f"{getattr(settings, control.key):.12g}" for control in controls}
    if settings.view != Settings.view:
        values["view"] = settings.view
    return urlencode({"page": page, "source": settings.source, **values})


def _seed(source: Source) -> tuple[Control, ...]:
    return (SEED,) if source.random else ()
