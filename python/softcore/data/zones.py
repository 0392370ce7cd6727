"""What one time, as a user writes it, means on a plant whose clocks are in a zone."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, cast
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from softcore.data.clock import moment, moment_on

_NAME_IT = "name the plant's zone, as in timezone='Europe/Berlin' or --timezone Europe/Berlin"


@dataclass(frozen=True, slots=True)
class Meanings:
    """The earliest and latest that a time can mean. They differ in the hour that repeats."""

    given: Any
    first: float
    second: float

    def of_row(self, last: float, gap: float) -> float:
        """For the row after the one at `last`. Rows tell the two hours apart by their order."""
        return self.second if self.first <= last < self.second <= last + gap else self.first

    def by(self, now: float) -> float:
        """For something that has happened by `now`."""
        if self.first < self.second <= now:
            raise ValueError(f"The plant's clocks showed {self.given} twice: add its UTC offset.")
        return self.first


def meanings(given: Any, *, dated: bool, timezone: str | None, feed: str | None = None) -> Meanings:
    """Place a time among data that has this `timezone`.

    One with no offset is in the plant's zone, or in `feed` if that is named. A NumPy datetime64
    is as `ProcessData.time` holds it.
    """
    at = moment_on(given, dated=dated)
    written = datetime.fromisoformat(given) if isinstance(given, str) else given
    if not isinstance(written, date):
        return Meanings(given, at, at)
    if not isinstance(written, datetime):
        written = datetime.combine(written, time())
    if written.tzinfo and not (timezone or feed):
        raise ValueError(f"{given} has a UTC offset, but the data's times had no zone: {_NAME_IT}.")
    if written.tzinfo or not (timezone or feed):
        return Meanings(given, at, at)
    if (zone := plant_zone(timezone, feed)) is None:
        raise ValueError(
            f"{given} has no UTC offset, but the data's times had. Add one, or {_NAME_IT}."
        )
    # Rebuilt, since a pandas Timestamp has its own ideas of `fold`.
    wall = datetime.combine(written.date(), written.time())
    first, second = (moment(wall.replace(tzinfo=zone, fold=fold))[0] for fold in (0, 1))
    if first > second:
        raise ValueError(f"Clocks in {zone} skipped {given}: check the time zone.")
    return Meanings(given, first, second)


def zone_name(given: Any) -> str | None:
    """A zone as the zone database spells it, so that "+01:00" is "Etc/GMT-1"."""
    if given is None:
        return None
    import polars as pl

    try:
        dtype = pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(str(given)).dtype
    except pl.exceptions.PolarsError:
        raise ValueError(
            f"timezone={given!r} is not known: give a name like 'Europe/Berlin'."
        ) from None
    return cast("pl.Datetime", dtype).time_zone


def plant_zone(timezone: str | None, feed: str | None) -> ZoneInfo | None:
    """The zone of a time that has no offset, if it is known."""
    # Data whose times had offsets says "UTC", which tells nothing of the plant's clocks.
    name = feed or (None if timezone == "UTC" else timezone)
    try:
        return None if name is None else ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError(f"{name!r} is not a time zone: give one like Europe/Berlin.") from None
