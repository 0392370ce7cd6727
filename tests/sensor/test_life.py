"""A sensor from its fit to its file: times, lags, columns and labs, as a user meets them."""

import copy
import os
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge

import softcore
from softcore import ProcessData, SoftSensor
from softcore.datasets import fermenter
from softcore.models import PLS, DynamicPLS
from tests.sensor.plants import TAGS, live, plant, wander

SIMULATED = plant(rows=300)


def dated(start="2024-03-01T00:00", **options):
    time = np.datetime64(start) + np.arange(300) * np.timedelta64(10, "m")
    return ProcessData(SIMULATED.X, SIMULATED.y, lab_delay="20min", time=time, tags=TAGS, **options)


@pytest.fixture
def sensor():
    return SoftSensor(PLS()).fit(SIMULATED.split(200)[0])


@pytest.fixture
def future():
    return SIMULATED.split(200)[1]


def lag_reader():
    """A sensor, with a period of 1, whose estimate is its one tag three periods ago."""
    x = wander(np.random.default_rng(0), (200,), 3)
    history = ProcessData(x[:, None], x[np.maximum(np.arange(200) - 3, 0)], lab_delay=0)
    return SoftSensor(DynamicPLS(delays=[(3, 3)], n_components=1)).fit(history), x


@pytest.mark.parametrize("steps", [[1], [0.1], [0.3, 1.9, 0.7, 1.2], [2.2]], ids=str)
def test_lag_k_is_the_reading_nearest_to_k_periods_ago(steps):
    sensor, past = lag_reader()
    time = 199 + np.cumsum(np.resize(steps, 80))
    x = 0.5 * np.sin(time)
    times, readings = np.r_[np.arange(200), time], np.r_[past, x]
    expected = readings[abs(times[None] - (time[:, None] - 3.0001 + 0.0002)).argmin(axis=1)]
    replayed = sensor.replay(ProcessData(x[:, None], time=time)).value
    np.testing.assert_allclose(replayed, expected, atol=1e-9)
    stepped = [sensor.step(at, [reading]).value for at, reading in zip(time, x, strict=True)]
    np.testing.assert_allclose(stepped, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "new_segment"),
    [
        ({"time": np.arange(204, 210)}, False),
        ({"time": np.arange(204.5, 210)}, True),
        ({"time": np.arange(200, 206), "batch": ["B"] * 6}, True),
        ({}, True),
    ],
    ids=["five periods", "a longer gap", "a new batch", "untimed"],
)
def test_no_lag_reaches_out_of_its_segment(options, new_segment):
    sensor, past = lag_reader()
    x = np.linspace(0.1, 0.6, 6)
    value = sensor.replay(ProcessData(x[:, None], **options)).value
    expected = [x[0] if new_segment else past[-1], x[0], x[0], x[0], x[1], x[2]]
    np.testing.assert_allclose(value, expected, atol=1e-9)


def test_untimed_data_that_continues_the_row_count_reads_the_history():
    _, x = lag_reader()
    y = x[np.maximum(np.arange(200) - 3, 0)]
    history, future = ProcessData(x[:, None], y, lab_delay=0).split(150)
    sensor = SoftSensor(DynamicPLS(delays=[(3, 3)], n_components=1)).fit(history)
    np.testing.assert_allclose(sensor.replay(future).value, y[150:], atol=1e-9)


def test_a_faster_feed_that_repeats_each_reading_is_not_frozen(sensor):
    times = np.arange(2000, 2300) / 10
    assert not any("frozen" in str(sensor.step(at, SIMULATED.X[int(at)]).reasons) for at in times)


def test_times_that_overlap_are_refused_and_change_nothing():
    data = dated()
    history, future = data.split(200)
    sensor = SoftSensor(PLS()).fit(history)
    assert sensor.last_time == history.time[-1]
    with pytest.raises(ValueError, match="overlaps"):
        sensor.replay(data.split(199)[1])
    with pytest.raises(ValueError, match="overlaps"):
        sensor.step(history.time[-1], future.X[0])
    with pytest.raises(ValueError, match="dates"):
        sensor.step(200, future.X[0])
    expected = sensor.replay(future).value[0]
    assert sensor.step(future.time[0], future.X[0]).value == pytest.approx(expected)


def test_a_batch_of_the_history_is_not_replayed_again():
    data = fermenter(3, hours=60)
    with pytest.raises(ValueError, match="overlaps"):
        SoftSensor(PLS()).fit(data).replay(data.take(data.batch == data.batches[0]))


def test_columns_are_matched_by_name(sensor, future):
    frame = pd.DataFrame(future.X, columns=TAGS).assign(spare=1.0)
    expected = sensor.replay(ProcessData(future.X)).value
    np.testing.assert_array_equal(sensor.replay(ProcessData(frame.iloc[:, ::-1])).value, expected)
    assert sensor.replay(ProcessData(frame.drop(columns="FC2"))).reasons(0) == ("FC2 is missing",)
    row = frame.iloc[0, ::-1]
    estimates = {copy.deepcopy(sensor).step(200, tags) for tags in (row, dict(row), future.X[0])}
    assert len(estimates) == 1
    assert sensor.step(200, dict(row.drop("FC2"))).reasons == ("FC2 is missing",)


@pytest.mark.parametrize(
    ("tags", "message"),
    [({"a": 1.0}, "None of the tags"), ([1.0], "each of 4 tags"), (["a"] * 4, "must be a number")],
)
def test_a_row_that_cannot_be_matched_is_refused(sensor, tags, message):
    with pytest.raises(ValueError, match=message):
        sensor.step(200, tags)


@pytest.mark.parametrize("reading", [None, np.nan, np.inf, -9999, 1e308])
def test_no_reading_gives_an_estimate_that_is_not_finite(sensor, reading):
    estimate = sensor.step(200, [reading] * 4)
    assert 0 < estimate.lower < estimate.value < estimate.upper < 20
    assert (estimate.status, len(estimate.reasons)) == ("Bad", 4)


def test_a_lab_between_rows_pairs_with_the_one_before(sensor, future):
    live(sensor, future, range(10))
    biases = []
    for at in (207, 207.99, 208):
        twin = copy.deepcopy(sensor)
        assert twin.add_lab(at, SIMULATED.truth[207])
        biases.append(twin.bias)
    assert biases[0] == biases[1] != biases[2]


def test_a_lab_with_no_recent_row_or_too_old_is_refused_with_the_reason(future):
    sensor = SoftSensor(PLS(), max_lab_age=50).fit(SIMULATED.split(200)[0])
    sensor.step(220, future.X[0])
    bias = sensor.bias
    for at, reason in [(210, "no recent tag row"), (230, "no recent"), (169, "max_lab_age")]:
        outcome = sensor.add_lab(at, 10.0, force=True)
        assert outcome.status == "refused"
        assert reason in outcome.reason
    assert sensor.bias == bias
    assert sensor.add_lab(171, SIMULATED.truth[171]).accepted


@pytest.mark.parametrize("value", [np.nan, np.inf, None, "<0.05"])
def test_a_result_that_is_no_number_is_refused(sensor, value):
    with pytest.raises(ValueError, match="lab result"):
        sensor.add_lab(199, value)


def test_a_lab_from_before_the_split_arrives_in_the_replay_and_is_not_scored():
    history, future = SIMULATED.split(201)
    sensor = SoftSensor(PLS()).fit(history)
    result, labs = sensor.replay(future), future.reports
    without = sensor.replay(future.replaced(reports=labs[labs.row >= 0]))
    assert list(result.value[:3] == without.value[:3]) == [True, True, False]
    assert result.scores == softcore.metrics.scores(
        SIMULATED.y[201:], result.value, result.lower, result.upper
    )


def test_a_lab_still_to_be_reported_at_the_fit_counts_from_its_report_time():
    history, future = SIMULATED.split(201)
    expected = SoftSensor(PLS()).fit(history).replay(future).value[:5]
    sensor = SoftSensor(PLS()).fit(ProcessData(history.X, SIMULATED.y[:201], lab_delay=2))
    stepped = [sensor.step(row, SIMULATED.X[row]).value for row in range(201, 206)]
    np.testing.assert_allclose(stepped, expected)


@pytest.mark.parametrize("model", [None, PLS()])
def test_a_slipped_decimal_point_in_the_history_is_held(model):
    y = SIMULATED.y.copy()
    y[typos := [0, 50, 55, 100, 195]] *= [10, 10, 10, 0.1, 10]
    assert list(SoftSensor(model).fit(SIMULATED.split(200, y=y)[0]).held_labs_) == typos


def test_a_lab_of_an_earlier_batch_finds_its_own_row():
    data = fermenter(4, hours=60)
    time = np.concatenate([np.arange((data.batch == each).sum()) for each in data.batches])
    history = ProcessData(data.X, data.y, lab_delay=0, time=time, batch=data.batch)
    sensor, lab = SoftSensor(PLS()).fit(history), history.labs.row(2, named=True)
    assert "already" in sensor.add_lab(lab["sampled_at"], lab["value"], batch=lab["batch"]).reason
    outcome = sensor.add_lab(lab["sampled_at"], lab["value"], batch="no such batch")
    assert outcome.status == "refused"
    assert "batch" in outcome.reason


def test_the_state_stops_growing(sensor):
    sensor = SoftSensor(PLS(), max_lab_age=20).fit(SIMULATED.split(200)[0])
    sizes = []
    for row in range(200, 1000):
        sensor.step(row, SIMULATED.X[row % 300])
        sizes.append(len(sensor._engine.state()))
    assert max(sizes[400:]) < 1.02 * max(sizes[:400])


@pytest.mark.parametrize(
    "noon",
    [
        "2024-07-02T12:00",
        "2024-07-02T10:00Z",
        datetime(2024, 7, 2, 12),
        datetime(2024, 7, 2, 12, tzinfo=ZoneInfo("Europe/Berlin")),
        pd.Timestamp("2024-07-02T12:00"),
        np.datetime64("2024-07-02T10:00"),
    ],
    ids=repr,
)
def test_a_time_with_no_offset_is_in_the_plants_zone(noon):
    history, future = dated("2024-07-01T00:00", timezone="Europe/Berlin").split(noon)
    assert future.time[0] == np.datetime64("2024-07-02T10:00")
    sensor = SoftSensor(PLS()).fit(history)
    estimate = sensor.step(noon, future.X[0])
    assert sensor.last_time == future.time[0]
    assert sensor.add_lab(noon, estimate.value)
    assert sensor.withdraw_lab(future.time[0])
    assert sensor.add_lab(future.time[0], estimate.value)
    assert sensor.withdraw_lab(noon)


def test_a_date_is_the_plants_midnight_and_the_labs_table_says_that_it_is_in_utc():
    history, future = dated("2024-07-01T00:00", timezone="Europe/Berlin").split(date(2024, 7, 2))
    assert future.time[0] == np.datetime64("2024-07-01T22:00")
    lab = history.labs.row(-1, named=True)
    assert (
        "already" in SoftSensor(PLS()).fit(history).add_lab(lab["sampled_at"], lab["value"]).reason
    )


def test_rows_tell_the_repeated_hour_apart_by_their_order():
    data = dated("2024-10-25T12:00", timezone="Europe/Berlin")
    history, future = data.split(200)
    sensor = SoftSensor(PLS()).fit(history)
    for time, row in zip(future.time, future.X, strict=True):
        local = time.item().replace(tzinfo=UTC).astimezone(ZoneInfo("Europe/Berlin"))
        sensor.step(local.replace(tzinfo=None, fold=0), row)
        assert sensor.last_time == time
    with pytest.raises(ValueError, match="twice"):
        sensor.add_lab("2024-10-27T02:30", 10.0)
    with pytest.raises(ValueError, match="twice"):
        data.split("2024-10-27T02:30")


@pytest.mark.parametrize(
    ("timezone", "time", "message"),
    [
        (None, "2024-03-04T00:00Z", "had no zone"),
        ("UTC", "2024-03-04T00:00", "has no UTC offset"),
        ("Europe/Berlin", "2024-03-31T02:30", "skipped"),
    ],
)
def test_a_time_that_cannot_be_placed_is_refused(timezone, time, message):
    with pytest.raises(ValueError, match=message):
        SoftSensor(PLS()).fit(dated(timezone=timezone)).step(time, {})


def test_a_failed_save_leaves_the_old_file_and_no_other(sensor, tmp_path, monkeypatch):
    path = tmp_path / "mfr.softcore"
    sensor.save(path)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        SoftSensor(Ridge()).fit(SIMULATED.split(200)[0]).save(path)

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    sensor.step(200, {})
    with pytest.raises(OSError, match=r"No space.*mfr\.softcore"):
        sensor.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


def test_misuse_is_named(future, tmp_path):
    new = SoftSensor()
    for use in (
        lambda: new.replay(future),
        lambda: new.step(0, []),
        lambda: new.add_lab(0, 1.0),
        lambda: new.withdraw_lab(0),
        lambda: new.save(tmp_path / "file"),
    ):
        with pytest.raises(NotFittedError):
            use()
    with pytest.raises(TypeError, match="ProcessData"):
        new.fit(future.X)
    with pytest.raises(ValueError, match="at least 1 lab"):
        new.fit(ProcessData(future.X))
    for model in (PLS, "PLS", LogisticRegression()):
        with pytest.raises(ValueError, match="regressor"):
            SoftSensor(model).fit(future)


def test_fit_leaves_the_model_that_it_was_given_and_forgets_an_earlier_fit(sensor, future):
    assert not hasattr(sensor.model, "coef_")
    expected = sensor.replay(future).value
    live(sensor, future)
    np.testing.assert_array_equal(
        sensor.fit(SIMULATED.split(200)[0]).replay(future).value, expected
    )


@pytest.mark.parametrize("clock", ["restarts", "runs on", "none"])
@pytest.mark.parametrize("model", [None, PLS()])
def test_each_batch_is_replayed_by_a_sensor_that_never_saw_it(model, clock):
    source = fermenter(4, hours=60)
    ages = np.concatenate([np.arange((source.batch == each).sum()) for each in source.batches])
    time = {"restarts": ages, "runs on": np.arange(len(source)), "none": None}[clock]

    def replayed(y):
        data = ProcessData(source.X, y, lab_delay=3, time=time, batch=source.batch)
        return softcore.replay_batches(SoftSensor(model), data)

    result, second = replayed(source.y), source.batch == source.batches[1]
    assert result.scores.r2 > 0.9
    assert len(result.scored_labs) == np.isfinite(source.y).sum()
    changed = replayed(np.where(second & (ages >= 20), 1.2 * source.y, source.y))
    early = second & (ages < 24)
    np.testing.assert_array_equal(changed.value[early], result.value[early])
    assert (changed.value != result.value)[~second].any()


def test_leaving_out_a_batch_needs_two(future):
    with pytest.raises(ValueError, match="at least 2"):
        softcore.replay_batches(SoftSensor(), future)


def test_a_long_run_of_late_misses_does_not_wind_the_interval_up():
    random = np.random.default_rng(0)
    X = random.normal(size=(700, 2))
    y = X[:, 0] + 0.1 * random.normal(size=700) + np.where(np.arange(700) < 400, 0, 1)
    history, future = ProcessData(X, y, lab_delay=25).split(300)
    result = SoftSensor(Ridge()).fit(history).replay(future)
    assert (result.upper - result.value).max() < 15 * abs(result.value - future.y).max()


@pytest.mark.parametrize("method", ["replay", "unseen"])
@pytest.mark.parametrize(("fitted", "later"), [(None, "Asia/Tokyo"), ("Asia/Tokyo", None)])
def test_wall_clock_times_are_not_taken_for_utc(method, fitted, later):
    sensor = SoftSensor(PLS()).fit(dated(timezone=fitted))
    with pytest.raises(ValueError, match="timezone='Asia/Tokyo'"):
        getattr(sensor, method)(dated("2024-03-04T00:00", timezone=later))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_one_row_is_matched_by_name(sensor, future, frame):
    rows = frame(dict(zip(sensor.tags[::-1], future.X.T[::-1], strict=True)))
    with pytest.raises(ValueError, match="one row; got 100"):
        sensor.step(200, rows)
    assert copy.deepcopy(sensor).step(200, rows[:1]) == sensor.step(200, future.X[0])


def test_a_masked_reading_is_a_missing_one(sensor, future):
    row = np.ma.array(future.X[0], mask=np.arange(len(TAGS)) == 0)
    twin = copy.deepcopy(sensor)
    assert sensor.step(200, row) == twin.step(200, row.filled(np.nan))
