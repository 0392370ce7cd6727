from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from softcore import ProcessData, SoftSensor
from softcore.deploy import LiveSensor
from softcore.models import PLS
from tests.deploy.plant import feed, small_plant

BERLIN = ZoneInfo("Europe/Berlin")
AUTUMN, SPRING = "2024-10-26T18:00", "2024-03-30T18:00"


def live_sensor(history_zone, timezone=None, start=AUTUMN):
    history = small_plant(300, start=start, timezone=history_zone)
    return LiveSensor(SoftSensor(PLS()).fit(history), timezone=timezone)


@pytest.mark.parametrize("start", [AUTUMN, SPRING])
@pytest.mark.parametrize("offsets", [True, False])
@pytest.mark.parametrize("history_has_zone", [True, False])
def test_a_change_of_the_clocks_changes_no_estimate(start, offsets, history_has_zone):
    def local(time):
        return datetime.fromisoformat(time).replace(tzinfo=UTC).astimezone(BERLIN)

    history, future = small_plant(start=start, timezone="Europe/Berlin").split(300)
    expected = SoftSensor(PLS()).fit(history).replay(future).value
    if not history_has_zone:
        history, _ = small_plant(start=local(start).replace(tzinfo=None)).split(300)
    timezone = None if history_has_zone else "Europe/Berlin"
    live = LiveSensor(SoftSensor(PLS()).fit(history), timezone=timezone)
    values = []
    for message in feed(future):
        if "lab" in message:
            live.handle(message | {"sampled_at": local(message["sampled_at"]).isoformat()})
        else:
            time = local(message["time"]).isoformat()[: None if offsets else 19]
            values.append(live.handle(message | {"time": time})["value"])
    np.testing.assert_allclose(values, expected)


@pytest.mark.parametrize(
    ("history_zone", "timezone", "time", "complaint"),
    [
        (None, None, "2024-10-26T23:00Z", "had no zone"),
        ("UTC", None, "2024-10-26T23:00", "has no UTC offset"),
        ("Europe/Berlin", None, "2025-03-30T02:30", "skipped"),
        ("Europe/Berlin", "UTC", "2024-10-26T22:59", "already seen"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(history_zone, timezone, time, complaint):
    with pytest.raises(ValueError, match=complaint):
        live_sensor(history_zone, timezone).handle({"time": time, "tags": {}})


def test_a_lab_in_the_repeated_hour_needs_its_offset_once_both_have_passed():
    live, lab = live_sensor("Europe/Berlin"), {"sampled_at": "2024-10-27T02:30", "lab": 20}
    live.handle({"time": "2024-10-27T00:30Z", "tags": {}})
    assert live.handle(lab)["outcome"] != "refused"
    live.handle({"time": "2024-10-27T01:30Z", "tags": {}})
    with pytest.raises(ValueError, match="twice"):
        live.handle(lab)


def test_a_lab_from_before_a_change_in_the_history_finds_its_sample():
    live = live_sensor(None, "Europe/Berlin", start="2024-03-31T00:00")
    answer = live.handle({"sampled_at": "2024-03-30T23:05Z", "lab": small_plant(300).y[5]})
    assert "already had it" in answer["reason"]


def test_an_unknown_zone_is_refused():
    with pytest.raises(ValueError, match="not a time zone"):
        live_sensor(None, "Europe")


@pytest.mark.parametrize("column", [pd.DatetimeIndex, pl.Series, lambda t: list(map(str, t))])
def test_a_history_whose_times_have_a_zone_takes_live_offsets(column):
    plant = small_plant(300)
    time = column([time.replace(tzinfo=BERLIN) for time in plant.time.tolist()])
    live = LiveSensor(SoftSensor(PLS()).fit(ProcessData(plant.X, plant.y, lab_delay=3, time=time)))
    assert live.handle({"time": "2024-03-01T04:00Z", "tags": [80, 250, 10]})["status"] == "Good"
