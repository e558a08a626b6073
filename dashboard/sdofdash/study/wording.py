"""Numbers as the captions and tables write them. NaN is a statistic that had too few estimates."""

import math


def figures(value: float, digits: int = 3, sign: str = "") -> str:
    """To `digits` significant figures, without an exponent."""
    if not math.isfinite(value):
        return "n/a"
    value = float(f"{value:.{digits}g}")  # 0.0999 gains a place when it rounds
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0
    return f"{value:{sign}.{decimals}f}".replace("-", "−")


def percent(share: float, sign: str = "") -> str:
    return f"{figures(100 * share, 2, sign)}%" if math.isfinite(share) else "n/a"
