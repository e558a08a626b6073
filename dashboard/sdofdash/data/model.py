"""The model that a visitor asks to have fitted. One parser serves the form and the URL keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdofcore import Record
from sdofdash.controls import quote
from sdofdash.models.catalogue import ESTIMATORS
from sdofdash.models.findings import Problem
from sdofdash.units import counted

SUPPORTS = ("cantilever", "pinned", "clamped")
TAKE_A_FORCE = ("ode", "neural-field", "hybrid")
TAKE_A_BEAM = ("beam", "neural-field")


@dataclass(frozen=True)
class Model:
    """`force` is a column's number from 1; None takes the record's only force, if it has one."""

    method: str
    force: int | None
    beam: Mapping[str, Any]

    def texts(self) -> dict[str, str]:
        """The values that are set, as a link and the form hold them."""
        texts = {"method": self.method} | ({"force": str(self.force)} if self.force else {})
        if self.beam:
            positions = ",".join(f"{position:.15g}" for position in self.beam["positions"])
            texts |= {
                "positions": positions,
                "length": f"{self.beam['length']:.15g}",
                "supports": self.beam["supports"],
            }
        return texts

    def problem(self, as_read: Record, ticked: Record) -> Problem:
        """`ticked` is the chosen columns within the chosen window. Unless it is a beam, the strongest is fitted."""
        force = self._force(as_read)
        responses = [i for i, name in enumerate(ticked.names) if not force or name != force.names[0]]
        if not responses:
            raise ValueError("the only ticked column is the force. Tick the response.")
        if len(responses) > 1 and not self.beam:
            responses = [max(responses, key=lambda i: np.nanvar(ticked.values[:, i]))]
        if self.method == "hybrid" and not force:
            raise ValueError("the hybrid model needs the measured force. Choose its column, or fit a decay by the ODE.")
        window = ticked.start, ticked.start + ticked.duration
        return Problem(ticked.channel(*responses), force.window(*window) if force else None, self.beam)

    def _force(self, record: Record) -> Record | None:
        if self.force:
            if self.force > record.channels:
                raise ValueError(f"there is no channel {self.force} among {counted(record.channels, 'channel')}")
            return record.channel(self.force - 1)
        forces = [i for i, quantity in enumerate(record.quantities) if quantity == "force"]
        if not forces or self.beam or self.method not in TAKE_A_FORCE:
            return None
        if len(forces) > 1:
            raise ValueError(f"{len(forces)} columns are forces. Choose one as the force.")
        return record.channel(*forces)


def read_model(fields: Mapping[str, str]) -> Model | None:
    """None asks for the modes alone. Fields that the method does not use are ignored; a bad one raises."""
    method = fields.get("method", "identify")
    if method == "identify":
        return None
    if method not in ESTIMATORS:
        raise ValueError(f"The method must be identify or {' or '.join(ESTIMATORS)}, not {quote(method)}.")
    if method == "beam" or (method == "neural-field" and fields.get("positions", "").strip()):
        return Model(method, None, _read_beam(fields))
    force = fields.get("force", "") if method in TAKE_A_FORCE else ""
    if force and not re.fullmatch(r"[1-9][0-9]{0,5}", force):
        raise ValueError(f"The force must be a column's number from 1 up, not {quote(force)}.")
    return Model(method, int(force) if force else None, {})


def _read_beam(fields: Mapping[str, str]) -> dict[str, Any]:
    positions, length = fields.get("positions", ""), fields.get("length", "")
    beam: dict[str, Any] = {"supports": fields.get("supports", SUPPORTS[0])}
    try:
        beam["positions"] = tuple(map(float, re.split(r"[\s,;]+", positions.strip(" ,;"))))
    except ValueError:
        rule = "Give a position for each ticked column, such as 0.3, 0.5, 1"
        raise ValueError(f"{rule}, not {quote(positions)}." if positions else f"{rule}.") from None
    try:
        beam["length"] = float(length.replace(",", "."))
    except ValueError:
        rule = "Give the beam's length as a number, in the unit of the positions"
        raise ValueError(f"{rule}, not {quote(length)}." if length else f"{rule}.") from None
    if beam["supports"] not in SUPPORTS:
        raise ValueError(f"The supports must be {' or '.join(SUPPORTS)}, not {quote(beam['supports'])}.")
    return beam
