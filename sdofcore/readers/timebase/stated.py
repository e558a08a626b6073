"""The sample rate that a file states among its settings."""

import math
import re
from decimal import Decimal

from sdofcore.readers.contents import Rate
from sdofcore.readers.labels import folded, seconds_in, split_label, words

_RATE = r"fs|sr|sfreq|srate|fsamp\w*|rate|odr|sps|fps|\w*(?:sampl?(?:e|ing)?|scan|data|frame|abtast)(?:rate|freq\w*)"
_RATE += r"|(?:update|output|acquisition|actual|effective|nominal|record(?:ing)?|log(?:ging)?|daq|adc)rate"
_RATE += r"|samplespersec\w*|частотадискретизации|采样率|采样频率|サンプリング周波数"
_RATE += r"|(?:fre[cq]uen\w+|ta[sx]a|taux)d[ei]?(?:muestreo|echantillonnage|campionamento|amostragem)"
_INTERVAL = r"dt|ts|delta[tx]?|tdelta|(?:t|time)step|(?:[tx]|time)?(?:incr?|increment|interval)|spacedat"
_INTERVAL += r"|(?:sampl(?:e|ing)|h)(?:interval|period|time|resolution)"
_HERTZ_IN = {
    spelling: hertz
    for hertz, spellings in {1: "hz гц sps fps s/s sa/s 1/s samples/s", 1e3: "khz ks/s ksa/s", 1e6: "msa/s"}.items()
    for spelling in spellings.split()
}
# Converters divide a crystal's frequency by twos, fives and at most one three. The simplest come first.
USUAL_RATES = [2.0**twos * 5**fives * three for three in (1, 3, 1 / 3) for fives in range(7) for twos in range(18)]


def stated_rate(key: str, value: float, unit: str = "") -> Rate | None:
    """The rate that a setting such as 'Fs', 'Sampling rate (kHz)' or 'dt' states, if it is one."""
    name, own_unit = split_label(key)
    plain, unit = "".join(words(name)), folded(unit or own_unit)
    if not 0 < value < math.inf:
        return None
    if re.fullmatch(_RATE, plain):
        hertz = _HERTZ_IN.get(unit or "hz")
        return Rate(value * hertz) if hertz else None
    if re.fullmatch(_INTERVAL, plain):
        # With no unit, an interval of 10 is as likely milliseconds as seconds.
        seconds = seconds_in(unit) if unit else 1.0 if value < 1 else None
        return rate_of_interval(value * seconds) if seconds else None
    return None


def rate_of_interval(seconds: float) -> Rate | None:
    """The rate of a sample interval that may have been rounded: 0.000977 s stands for 1024 Hz."""
    if not 0 < seconds < math.inf:
        return None
    # Single precision keeps seven digits.
    written = Decimal(f"{seconds:.7g}").normalize().as_tuple()
    rate = float(f"{1 / seconds:.14g}")
    tolerance = max(0.501 * 10.0 ** int(written.exponent) / seconds, 1e-7) if len(written.digits) > 2 else 1e-7
    whole = [float(round(rate))] if tolerance * rate < 0.05 or rate.is_integer() else []
    usual = next((usual for usual in whole + USUAL_RATES if abs(usual / rate - 1) <= tolerance), rate)
    if tolerance < 1e-4 or (usual == rate and rate.is_integer()):
        return Rate(usual)
    doubt = f"The sample interval, {seconds:.7g} s, has only {len(written.digits)} digits"
    if usual == rate:
        return Rate(rate, f"{doubt}, so the rate may be off by {100 * tolerance:.1g}%.")
    return Rate(usual, f"{doubt}; it was taken for {usual:.6g} Hz, the usual rate that rounds to it.")
