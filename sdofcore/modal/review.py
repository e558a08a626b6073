"""A user's own verdict on the modes that `identify` found."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sdofcore.modal.doubts import Doubt
from sdofcore.modal.results import Identification, Mode


def review(found: Identification, *, reject: Iterable[Mode] = (), accept: Iterable[Mode] = ()) -> Identification:
    """An identification with some modes moved to `uncertain`, and some from it, each with its `verdict` and a note.

    Nothing is fitted again, but `strength` is then measured from the strongest mode that remains.

    Args:
        found: What `identify` returned.
        reject: Some of its `modes`.
        accept: Some of its `uncertain` ones, which keep their doubts.
    """
    rejected, accepted = set(map(id, reject)), set(map(id, accept))
    if not (rejected <= set(map(id, found.modes)) and accepted <= set(map(id, found.uncertain))):
        raise ValueError("reject takes some of this identification's own modes, and accept some of its uncertain ones")
    if not rejected and not accepted:
        return found
    peaks = sorted([*found.modes, *found.uncertain], key=lambda mode: mode.frequency)
    kept = set(map(id, found.modes)) - rejected | accepted
    top = max((mode.strength for mode in peaks if id(mode) in kept), default=0.0)

    def judged(mode: Mode) -> Mode:
        verdict = "rejected" if id(mode) in rejected else "accepted" if id(mode) in accepted else None
        doubts = (Doubt[verdict.upper()], *mode.doubts) if verdict else mode.doubts
        return replace(mode, strength=mode.strength - top, doubts=doubts, verdict=verdict or mode.verdict)

    new = {id(mode): judged(mode) for mode in peaks}
    notes = [
        f"{verdict} by the user: {', '.join(listed)} {found.record.frequency_unit}."
        for verdict, chosen in (("Rejected", rejected), ("Accepted", accepted))
        if (listed := [f"{mode.frequency:.5g}" for mode in peaks if id(mode) in chosen])
    ]
    harmonics = [
        replace(
            each,
            strength=each.strength - top,
            parent=new.get(id(each.parent), each.parent),
            partner=new.get(id(each.partner), each.partner),
        )
        for each in found.harmonics
    ]
    spectrum = found.spectrum
    if rejected:
        nearest = np.abs(spectrum.frequency[:, None] - [mode.frequency for mode in found.modes]).argmin(axis=1)
        blank = np.array([np.nan if id(mode) in rejected else 1.0 for mode in found.modes])[nearest]
        spectrum = replace(spectrum, fitted=spectrum.fitted * blank, residual=spectrum.residual * blank)
    return replace(
        found,
        modes=tuple(mode for key, mode in new.items() if key in kept),
        uncertain=tuple(mode for key, mode in new.items() if key not in kept),
        harmonics=tuple(harmonics),
        notes=(*notes, *found.notes),
        spectrum=spectrum,
    )
