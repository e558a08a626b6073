"""A comparison as a headline and a table."""

from sdofcore import Comparison, Scatter
from sdofdash.methods.catalogue import METHODS
from sdofdash.study.drawing import SYMBOLS
from sdofdash.study.wording import figures, percent


def headline(comparison: Comparison) -> dict[str, str]:
    """The leaders. Failing spares a method the hard records, so only those that failed least can lead."""
    fewest = min(trials.failures for trials in comparison.methods.values())
    rivals = {method: trials for method, trials in comparison.methods.items() if trials.failures == fewest}
    texts = {"omega_n_aside": f"{comparison.system.frequency:.4g} Hz"}
    if fewest == comparison.records:
        return texts | dict.fromkeys(("best_omega_n", "best_zeta", "fastest"), "Every method failed")
    among = ", among those that failed least" if len(rivals) < len(comparison.methods) else ""
    for name in SYMBOLS:
        error, best = min((getattr(trials, name).rms_error, method) for method, trials in rivals.items())
        texts |= {f"best_{name}": METHODS[best].label, f"best_{name}_by": f"{percent(error)} root-mean-square{among}"}
    seconds, fastest = min((trials.median_seconds, method) for method, trials in rivals.items())
    return texts | {"fastest": METHODS[fastest].label, "fastest_by": f"{figures(1000 * seconds, 2)} ms a record{among}"}


def rows(comparison: Comparison) -> list[dict[str, str]]:
    return [
        {
            "label": METHODS[method].label,
            "how": METHODS[method].how,
            **_cells("omega_n", trials.omega_n),
            **_cells("zeta", trials.zeta),
            "time": f"{figures(1000 * trials.median_seconds, 2)} ms",
            "failures": f"{trials.failures} of {comparison.records}",
        }
        for method, trials in comparison.methods.items()
    ]


def _cells(name: str, part: Scatter) -> dict[str, str]:
    measured = part.found.size > 1
    return {
        f"{name}_bias": percent(part.bias, "+"),
        f"{name}_doubt": f"± {percent(2 * part.bias_error)}" if measured else "",
        f"{name}_spread": percent(part.spread),
        f"{name}_excess": f"{figures(part.excess, 2)} × bound" if measured else "",
    }
