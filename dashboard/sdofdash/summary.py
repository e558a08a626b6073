"""An identification in words and rows, keyed by the names in `modal.html`. The page and the report share them."""

import numpy as np

from sdofcore import Identification, Mode, Record
from sdofdash.plots.modal import drawn_channel
from sdofdash.units import counted, plural, to_precision, with_interval

Rows = list[dict[str, str]]

MAX_LISTED_TONES = 8


def overview(found: Identification) -> dict[str, str]:
    record = found.record
    origin = counted(len(found.decays), "free decay") if found.kind == "decay" else "ambient vibration"
    return {
        "verdict": counted(len(found.modes), "mode") if found.modes else "No mode found",
        "origin": f"from {origin}" if found.modes else "",
        "frequency_unit": record.frequency_unit,
        "time_unit": plural(record.time_unit),
        "tones": _tones(found),
        "decays": "fitted as decays" if found.decays else "",
        "drawn": drawn_channel(found) if record.channels > 1 else "",
        "notes": "Notes" if found.notes else "",
    }


def _tones(found: Identification) -> str:
    """The strongest tones, by rising frequency."""
    if not found.tones:
        return ""
    strongest = sorted(found.tones, key=lambda tone: -tone.amplitude)[:MAX_LISTED_TONES]
    listed = ", ".join(f"{frequency:.5g}" for frequency in sorted(tone.frequency for tone in strongest))
    rest = len(found.tones) - len(strongest)
    return f"{listed} {found.record.frequency_unit}" + (f" and {rest} weaker" if rest else "")


def extent(record: Record) -> dict[str, str]:
    return {
        "extent": f"{record.samples:,} samples, {record.duration:,.5g} {plural(record.time_unit)}",
        "rate": f"{record.sample_rate:.8g}",
        "rate_unit": "Hz" if record.time_unit == "s" else f"a {record.time_unit}",
    }


def _estimate(mode: Mode, name: str, scale: float = 1.0) -> dict[str, str]:
    low, high = (scale * end for end in mode.interval(name))
    estimate, interval = with_interval(scale * getattr(mode, name), (low, high))
    return {name: estimate, f"{name}_interval": interval}


def mode_rows(found: Identification, chosen: int | None = None) -> Rows:
    return [
        {"number": str(index + 1), "label": f"Mode {index + 1}", "chosen": "yes" if index == chosen else ""}
        | _estimate(mode, "frequency")
        | _estimate(mode, "zeta", 100)
        for index, mode in enumerate(found.modes)
    ]


def mode_heading(found: Identification, index: int) -> dict[str, str]:
    mode, record = found.modes[index], found.record
    low, high = mode.band
    band = f"{to_precision(low, (high - low) / 10)} to {to_precision(high, (high - low) / 10)}"
    omega_n = _estimate(mode, "omega_n")["omega_n"]
    period = f"{1 / mode.frequency:.4g} {plural(record.time_unit)}"
    return {
        "mode": f"Mode {index + 1}",
        "mode_facts": f"ωₙ {omega_n} {record.omega_unit} · period {period} · fitted on {band} {record.frequency_unit}",
    }


def note_rows(found: Identification) -> Rows:
    return [{"note": note} for note in found.notes]


def channel_rows(as_read: Record, fitted: Record) -> Rows:
    """A channel that was fitted is described as it was fitted, with any correction."""
    rows = []
    for name, values in zip(as_read.names, as_read.values.reshape(as_read.samples, -1).T, strict=True):
        record = fitted if name in fitted.names else as_read
        index = record.names.index(name)
        missing = int(np.isnan(values).sum())
        rows.append(
            {
                "label": name,
                "chosen": "yes" if record is fitted else "",
                "unit": record.units[index] or "–",
                "quantity": record.quantities[index] or "unknown",
                "gaps": f"{missing:,} missing" if missing else "none",
            }
        )
    return rows
