"""From any measured record to its modes, in one step."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sdofcore._numerics.checks import one_of, pair
from sdofcore._numerics.progress import Progress, silent, stage
from sdofcore.errors import RefusalError
from sdofcore.modal.doubts import Doubt
from sdofcore.modal.forced import fit_forced, is_narrow, is_pulse, unnamed_force
from sdofcore.modal.frames import with_lost_frames
from sdofcore.modal.preprocess import MIN_SAMPLES, clean
from sdofcore.modal.reading import fit_unforced
from sdofcore.modal.results import KINDS, Identification
from sdofcore.modal.search import Span
from sdofcore.modal.select import select
from sdofcore.record import Record, on_one_clock
from sdofcore.sensors import clearer_sensor

MAX_CHANNELS = 256
_FEWEST_BINS = 10
# Among equally many channels, the quantity that drifts least is taken, whatever their order.
_PREFERRED = (None, "displacement", "velocity", "acceleration")


def identify(
    record: Record,
    *,
    band: Sequence[float] | None = None,
    window: Sequence[float] | None = None,
    force: Record | str | int | None = None,
    kind: str | None = None,
    progress: Progress | None = None,
) -> Identification:
    """Find the modes of a record, with no settings.

    Args:
        record: Any vibration, of at least 32 samples and up to 256 channels.
        band: Keeps the search and the fits to this range of frequency.
        window: Uses only the samples in this range of time.
        force: The measured force: a channel's name or position, or a one-channel record on the same clock. By
            default it is the record's own force channel, or else the one that holds a hammer's pulses.
        kind: "ambient", "decay" or "forced", to say what the record is. By default the data decide.
        progress: Is called with the share done, and may raise to cancel.
    """
    report = _rising(progress or silent)
    report(0.0)
    if kind is not None:
        one_of("kind", kind, tuple(KINDS))
    if isinstance(force, Record):
        record, force = _with_force(record, force), record.channels
    if window is not None:
        record = record.window(*pair("window", window))
    if record.samples < MIN_SAMPLES:
        raise RefusalError(f"the record is too short, with {record.samples} samples", f"give at least {MIN_SAMPLES}")
    if record.channels > MAX_CHANNELS:
        raise ValueError(
            f"the record has {record.channels} channels of {record.samples} samples; choose at most {MAX_CHANNELS}"
        )
    chosen = _force_channel(record, force)
    if kind == "forced" and chosen is None:
        raise ValueError("a forced test needs its force, and no channel is known to be one; say which it is")
    found, later = None, stage(report, 0.1, 1.0)
    responses, notes = _responses(record, chosen)
    span = None if band is None else _band(record, band)
    low, high = (math.tau * end / record.sample_rate for end in span or (0.0, math.inf))
    if chosen is not None:
        pushes = record.channel(chosen)
        narrow = kind is None and is_narrow(pushes.values.ravel())
        if kind in (None, "forced") and not narrow:
            # A hit's first instant looks like a spike in the response.
            cleaned = clean(responses, despike=False)
            found = fit_forced(responses, cleaned, pushes, (low, high), kind == "forced", later)
        if force is None and not pushes.quantity and not is_pulse(pushes.values.ravel()) and kind != "forced":
            # Only its spectrum spoke for it, so it stays a response unless it explains some mode.
            if not (found and found.has_modes):
                found, (responses, notes) = None, _responses(record, None)
            for peak in found.peaks if found and responses.channels > 1 else ():
                peak.mode = replace(peak.mode, doubts=(*peak.mode.doubts, Doubt.GUESSED_FORCE))
        elif not found:
            reason = "which acts at one frequency only" if narrow else "which does not drive the response"
            reason = f"since the record was said to be {KINDS[kind]}" if kind else reason
            notes.append(f"Left out the force {pushes.names[0]!r}, {reason}.")
    if not found:
        responses = with_lost_frames(responses)
        cleaned = clean(responses)
        found = fit_unforced(responses, cleaned, (low, high), kind, later)
    result = select(responses, found, span, notes + cleaned.notes)
    report(1.0)
    return result


def _rising(progress: Progress) -> Progress:
    """A reading that is tried after another must not turn the bar back."""
    most = 0.0

    def report(share: float) -> None:
        nonlocal most
        progress(most := max(most, share))

    return report


def _with_force(record: Record, force: Record) -> Record:
    if force.channels > 1 or not on_one_clock(force, record):
        raise ValueError(f"the force is {force!r} and the response {record!r}; give one channel, on the same clock")
    return Record(
        np.column_stack([record.values, force.values]),
        record.sample_rate,
        quantity=[*record.quantities, "force"],
        name=[*record.names, force.names[0]],
        unit=[*record.units, force.units[0]],
        time_unit=record.time_unit,
        start=record.start,
        notes=record.notes,
    )


def _force_channel(record: Record, force: str | int | None) -> int | None:
    """The channel asked for; or else the strongest that is known to be a force, or the only one of pulses."""
    if force is None and record.channels == 1:
        return None
    if force is not None:
        name = record.channel(force).names[0]
        return record.names.index(name) if isinstance(force, str) else force % record.channels
    columns = record.values.reshape(record.samples, -1).T.copy()
    live = [i for i, column in enumerate(columns) if np.fmin.reduce(column) < np.fmax.reduce(column)]
    if known := [i for i in live if record.quantities[i] == "force"]:
        return max(known, key=lambda i: np.nanstd(columns[i])) if len(live) > len(known) else None
    # A channel that is known to measure a motion is no force, however it looks.
    unknown = [i for i in live if record.quantities[i] is None]
    found = unnamed_force(columns[live]) if unknown and len(live) > 1 else None
    return live[found] if found is not None and live[found] in unknown else None


def _band(record: Record, band: Sequence[float]) -> Span:
    low, high = pair("band", band)
    nyquist, unit = record.sample_rate / 2, record.frequency_unit
    if low < 0 or low >= nyquist:
        raise ValueError(
            f"the band from {low:g} to {high:g} starts outside the record's 0 to {nyquist:g} {unit}; move it within"
        )
    if (min(high, nyquist) - low) * record.duration < _FEWEST_BINS:
        raise ValueError(
            f"the band from {low:g} to {high:g} is too narrow for {record.duration:g} {record.time_unit} of record; "
            f"make it at least {_FEWEST_BINS / record.duration:.3g} {unit} wide"
        )
    return low, high


def _responses(record: Record, force: int | None) -> tuple[Record, list[str]]:
    """The largest group of live channels of one quantity, and notes on those left out."""
    columns = record.values.reshape(record.samples, -1).T
    present = [record.samples - np.count_nonzero(np.isnan(column)) for column in columns]
    reasons = {}
    for i, column in enumerate(columns):
        if present[i] < max(MIN_SAMPLES, max(present) / 2):
            reasons[i] = f"has only {present[i]} measured samples"
        elif np.fmin.reduce(column) == np.fmax.reduce(column):
            reasons[i] = f"is constant at {np.fmin.reduce(column):g}"
        elif record.quantities[i] == "force" or i == force:
            reasons[i] = "is a force, not a response"
    live = [i for i in range(record.channels) if i not in reasons]
    if not live:
        causes = "; ".join(f"{record.names[i]!r} {reason}" for i, reason in list(reasons.items())[:4])
        raise ValueError(f"no channel holds a vibration ({causes}); give at least {MIN_SAMPLES} samples of a response")
    # A known quantity comes before any number of unknown columns, which may be temperatures or counters.
    counts = Counter(record.quantities[i] for i in live)
    clearer = clearer_sensor(record, live)
    quantity = clearer or max(counts, key=lambda each: (each is not None, counts[each], _PREFERRED.index(each)))
    for i in live:
        if record.quantities[i] != quantity:
            is_rival = clearer and record.quantities[i] in ("velocity", "acceleration")
            reasons[i] = "shows the vibration less clearly" if is_rival else f"is not known to be {quantity}"
    notes = [f"Left out {record.names[i]!r}, which {reasons[i]}." for i in sorted(reasons) if i != force]
    return (record.channel(*(i for i in live if i not in reasons)) if reasons else record), notes
