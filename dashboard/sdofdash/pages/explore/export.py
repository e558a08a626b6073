"""Explore's downloads. The estimates are a row for each kernel of the pooled fit, then a row for each segment."""

import csv
import io
from collections.abc import Mapping
from urllib.parse import urlencode

from sdofcore import KernelSum, Record
from sdofdash.pages.explore.analysis import PARAMETERS, Analysis
from sdofdash.wording import as_text

COLUMNS = (
    "segment",
    "start",
    "duration",
    "omega_n",
    "omega_n_low",
    "omega_n_high",
    "frequency",
    "zeta",
    "zeta_low",
    "zeta_high",
    "noise",
    "nlml",
    "converged",
    "adequate",
    "at_boundary",
    "high_frequency_share",
    "content",
    "time_unit",
    "settings",
)
SHARED = ("omega_n", "frequency", "zeta", "noise", "nlml", "converged")
PER_SEGMENT = (*SHARED, "start", "at_boundary", "high_frequency_share", "content")


def estimates_csv(analysis: Analysis, link: Mapping[str, str]) -> str:
    """The results of an `analysis`, with the URL keys `link` that give them again."""
    record, fits = analysis.record, analysis.segments
    whole = {name: getattr(analysis.fit, name) for name in ("noise", "nlml", "converged", "adequate")}
    whole |= {"segment": "pooled", "start": record.start, "duration": record.duration, "settings": urlencode(link)}
    rows = []
    for mode in analysis.fit.modes if isinstance(analysis.fit, KernelSum) else [analysis.fit]:
        row = whole | {name: getattr(mode, name) for name in ("omega_n", "frequency", "zeta")}
        for name in PARAMETERS:
            row[f"{name}_low"], row[f"{name}_high"] = mode.interval(name)
        rows.append(row)
    for index in range(len(fits.start) if fits else 0):
        own = {name: getattr(fits, name)[index] for name in PER_SEGMENT}
        rows.append({"segment": index + 1, "duration": fits and fits.duration, **own})

    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows(row | {"time_unit": record.time_unit} for row in rows)
    return text.getvalue()


def samples_header(record: Record) -> str:
    """The first line of a one-channel `record` as CSV, with the units that `read_record` understands."""
    text, unit = io.StringIO(), record.units[0]
    name = f"{record.names[0]} ({unit})" if unit else record.names[0]
    csv.writer(text, lineterminator="\n").writerow([f"time ({record.time_unit})", as_text(name)])
    return text.getvalue()
