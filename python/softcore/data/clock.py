"""Times and durations as plain numbers: seconds since 1970 for dates, else the user's own unit."""

import re
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from softcore._arrays import Floats, unmasked

_MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1)
_LONGEST = 1e11  # seconds or rows: a delay added to a time must stay a valid time
_SECONDS = {
    name: seconds
    for names, seconds in [
        ("ms", 0.001),
        ("s sec secs second seconds", 1.0),
        ("m min mins minute minutes", 60.0),
        ("h hr hrs hour hours", 3600.0),
        ("d day days", 86400.0),
        ("w week weeks", 604800.0),
    ]
    for name in names.split()
}
_DURATION_PART = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*")


def as_times(values: Any, name: str) -> NDArray[Any]:
    """A column of times as `datetime64[us]` (in UTC where it has a zone) or as float64."""
    column = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(column, nw.Series):
        if isinstance(column.dtype, nw.Datetime) and column.dtype.time_zone:
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        values = column.to_numpy()
    times = np.asarray(unmasked(values))
    if times.ndim != 1:
        raise ValueError(f"{name} must be one column; got shape {times.shape}.")
    if times.dtype.kind in "OUS":
        moments = [moment(value) for value in times.tolist()]
        dated = any(is_date for _, is_date in moments)
        times = from_clock(np.array([at for at, _ in moments]), dated=dated)
    if times.dtype.kind not in "Miuf":
        raise ValueError(f"{name} must hold dates or numbers; got {times.dtype}.")
    times = times.astype("datetime64[us]" if times.dtype.kind == "M" else np.float64)
    unknown = np.flatnonzero(~np.isfinite(times))
    if len(unknown):
        raise ValueError(f"{name} is missing at row {unknown[0]}.")
    return times


def has_zone(values: Any) -> bool:
    """Whether a column of dates says what zone it is in, so that `as_times` gives UTC."""
    first = next(iter(values))
    first = datetime.fromisoformat(first) if isinstance(first, str) else first
    return getattr(first, "tzinfo", None) is not None


def to_clock(times: NDArray[Any]) -> Floats:
    """The output of `as_times` as numbers."""
    return times.view(np.int64) / 1e6 if times.dtype.kind == "M" else times


def from_clock(clock: Floats, *, dated: bool) -> NDArray[Any]:
    """The inverse of `to_clock`."""
    return np.rint(clock * 1e6).astype("datetime64[us]") if dated else clock


def moment(value: Any) -> tuple[float, bool]:
    """One time as a number, and whether it was a date. Text must be ISO 8601."""
    if isinstance(value, float | int | Real) and not isinstance(value, bool | np.timedelta64):
        if np.isfinite(number := float(value)):
            return number, False
    elif isinstance(value, np.datetime64):
        if not np.isnat(value):
            return int(value.astype("datetime64[us]").astype(np.int64)) / 1e6, True
    elif isinstance(value, str):
        try:
            return moment(datetime.fromisoformat(value))
        except ValueError:
            pass
    elif isinstance(value, datetime):
        if value == value:  # pandas' NaT is a datetime that equals nothing
            naive = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return (naive - _EPOCH) // _MICROSECOND / 1e6, True
    elif isinstance(value, date):
        return moment(datetime(value.year, value.month, value.day))
    raise ValueError(f"{value!r} is not a time: give a number, or a date like 2024-03-12T08:00.")


def moment_on(value: Any, *, dated: bool) -> float:
    """One time as a number, on a clock that runs on dates or on numbers."""
    at, is_date = moment(value)
    if is_date != dated:
        kind = "dates" if dated else "numbers"
        raise ValueError(f"The data's times are {kind}, so {value!r} cannot be one of them.")
    return at


def seconds(duration: Any, name: str) -> float:
    """A `timedelta`, or text like "3h" or "1h 30min", in seconds."""
    total = np.nan
    if isinstance(duration, timedelta):
        total = duration.total_seconds()
    elif isinstance(duration, np.timedelta64):
        total = float(duration / np.timedelta64(1, "s"))
    elif isinstance(duration, str):
        text = duration.lower()
        parts = _DURATION_PART.findall(text)
        if parts and not _DURATION_PART.sub("", text):
            total = sum(float(count) * _SECONDS.get(unit, np.nan) for count, unit in parts)
    if not 0 <= total <= _LONGEST:
        raise ValueError(f"{name} must be a duration like '3h' or '90min'; got {duration!r}.")
    return total


def span(length: Any, name: str, *, dated: bool, period: float) -> float:
    """A length of time in clock units, from a duration or a count of periods."""
    if isinstance(length, Real) and not isinstance(length, np.timedelta64):
        if not 0 <= float(length) <= _LONGEST:
            raise ValueError(f"{name} cannot be {length!r}: give 0 or more rows, or a duration.")
        return float(length) * period
    total = seconds(length, name)
    if not dated:
        raise ValueError(f"{name}={length!r} needs dated rows; give it as a count of rows.")
    return total


def spell(at: float, *, dated: bool) -> str:
    """One time, for a message."""
    return str(_EPOCH + timedelta(seconds=at)) if dated else f"{at:.15g}"
