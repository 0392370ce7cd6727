"""Numbers as a reader would write them."""

import math
from typing import SupportsInt

_UNITS = ((2 * 86400, 86400, "days"), (2 * 3600, 3600, "h"), (120, 60, "min"), (0, 1, "s"))


def figure(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only where it is very long."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"


def figure_to(value: float, resolution: float) -> str:
    """With enough digits to show a difference of `resolution`."""
    extra = math.log10(abs(value) / resolution) if value and resolution > 0 else 0
    return figure(value, min(max(3, math.ceil(extra) + 1), 12))


def percent(share: float) -> str:
    """A share, to the nearest percent."""
    return f"{round(100 * share):,}%" if math.isfinite(share) else "–"


def count(number: SupportsInt, noun: str, plural: str | None = None) -> str:
    """Like "1 lab" or "1,200 labs"."""
    return f"{int(number):,} {noun if int(number) == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    size, unit = next((size, unit) for least, size, unit in _UNITS if seconds >= least)
    length = seconds / size
    return f"{length:,.0f} {unit}" if length >= 10 else f"{length:.2g} {unit}"
