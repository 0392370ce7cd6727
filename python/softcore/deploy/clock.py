"""From the times in a live feed to a sensor's clock."""

import time
from datetime import datetime
from typing import Any

from softcore.data.clock import moment
from softcore.data.zones import Meanings, meanings, plant_zone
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
        self.dated, self.timezone, self.feed = sensor.dated_, sensor.timezone_, timezone
        self.period, self.gap = sensor.period_, sensor.max_gap_ * sensor.period_
        self.history_end = moment(sensor.last_time)[0]
        if timezone is not None and not self.dated:
            raise ValueError("The sensor's times are numbers, so it has no use for a time zone.")
        self.zone = plant_zone(self.timezone, timezone)
        self.shift = 0.0
        if self.zone and not self.timezone:
            end = sensor.last_time.item()
            self.shift = self.history_end - end.replace(tzinfo=self.zone).timestamp()

    @property
    def takes_utc(self) -> bool:
        """Whether a time with an offset can be placed on the sensor's clock."""
        return bool(self.dated and (self.timezone or self.zone))

    def row_time(self, given: Any, last: float) -> float:
        """A row's time, where the row before it was at `last`."""
        at = self._meanings(given).of_row(last, self.gap)
        # Every later row would be refused as older than this one.
        if self.dated and at > max(time.time(), last + self.gap) + _DAY:
            raise ValueError(f"The time {given!r} is in the future, and far after the last row.")
        if not self.dated and at > last + _LONGEST_LEAP * self.period:
            raise ValueError(f"The time {given!r} is over a million periods after the last row.")
        return at

    def sample_time(self, given: Any, last: float) -> float:
        """A lab's sample time, where the latest row was at `last`."""
        return self._meanings(given).by(last + self.period)

    def _meanings(self, given: Any) -> Meanings:
        found = meanings(given, dated=self.dated, timezone=self.timezone, feed=self.feed)
        return Meanings(given, self._on_clock(found.first), self._on_clock(found.second))

    def _on_clock(self, instant: float) -> float:
        at = instant + self.shift
        if self.timezone or not self.zone or at > self.history_end:
            return at
        return moment(datetime.fromtimestamp(instant, self.zone).replace(tzinfo=None))[0]
