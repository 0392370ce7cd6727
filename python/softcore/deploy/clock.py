"""From the times in a live feed to a sensor's clock."""

import time
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from softcore.data.clock import moment, moment_on
from softcore.sensor import SoftSensor

_DAY = 86400.0
# With no calendar to check it against, a number this many periods ahead is taken for a mistake.
_LONGEST_LEAP = 1e6


class PlantClock:
    """Reads live times for a sensor that stands at the end of its history.

    A history with a zone runs on UTC. One without runs on the plant's wall clock, and goes on at
    the offset that it ended with, so that a change of the clocks neither repeats nor skips an hour.
    """

    def __init__(self, sensor: SoftSensor, timezone: str | None) -> None:
        self.dated, self.zoned = sensor.dated_, sensor.timezone_ is not None
        self.period, self.gap = sensor.period_, sensor.max_gap_ * sensor.period_
        self.history_end = moment(sensor.last_time)[0]
        if timezone is not None and not self.dated:
            raise ValueError("The sensor's times are numbers, so it has no use for a time zone.")
        # A history whose times had offsets says "UTC", which tells nothing of the plant's clocks.
        self.zone = _zone(timezone or (None if sensor.timezone_ == "UTC" else sensor.timezone_))
        self.shift = 0.0
        if self.zone and not self.zoned:
            end = sensor.last_time.item()
            self.shift = self.history_end - end.replace(tzinfo=self.zone).timestamp()

    @property
    def takes_utc(self) -> bool:
        """Whether a time with an offset can be placed on the sensor's clock."""
        return bool(self.dated and (self.zoned or self.zone))

    def row_time(self, given: Any, last: float) -> float:
        """A row's time, where the row before it was at `last`."""
        first, second = self._readings(given)
        at = second if first <= last < second <= last + self.gap else first
        # Every later row would be refused as older than this one.
        if self.dated and at > max(time.time(), last + self.gap) + _DAY:
            raise ValueError(f"The time {given!r} is in the future, and far after the last row.")
        if not self.dated and at > last + _LONGEST_LEAP * self.period:
            raise ValueError(f"The time {given!r} is over a million periods after the last row.")
        return at

    def sample_time(self, given: Any, last: float) -> float:
        """A lab's sample time, where the latest row was at `last`."""
        first, second = self._readings(given)
        if first < second <= last + self.period:
            raise ValueError(f"Clocks in {self.zone} showed {given} twice: add its UTC offset.")
        return first

    def _readings(self, given: Any) -> tuple[float, float]:
        """The earliest and latest that a time can mean. They differ in the hour that repeats."""
        at = moment_on(given, dated=self.dated)
        if not self.dated:
            return at, at
        written = datetime.fromisoformat(given)
        if written.tzinfo:
            if not self.takes_utc:
                raise ValueError(
                    f"{given} has a UTC offset, but the history's times had no zone. "
                    "Name the zone that they were in, as in --timezone Europe/Berlin."
                )
            return (self._on_clock(written),) * 2
        if self.zone is None:
            if self.zoned:
                raise ValueError(
                    f"{given} has no UTC offset, but the history's times had. "
                    "Add one, or name the feed's zone, as in --timezone UTC."
                )
            return at, at
        first, second = (written.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1))
        if first.timestamp() > second.timestamp():
            raise ValueError(f"Clocks in {self.zone} skipped {given}: check --timezone.")
        return self._on_clock(first), self._on_clock(second)

    def _on_clock(self, instant: datetime) -> float:
        at = moment(instant)[0] + self.shift
        if self.zoned or at > self.history_end:
            return at
        return moment(instant.astimezone(self.zone).replace(tzinfo=UTC))[0]


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone: give one like Europe/Berlin.") from None
