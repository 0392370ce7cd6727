"""ProcessData: what it accepts, when each lab becomes known, and how it splits."""

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from softcore import ProcessData

X = np.arange(20.0).reshape(10, 2)
Y = np.array([1, nan, nan, 2, nan, nan, 3, nan, nan, 4])
HOURS = np.arange("2024-03-13T00", "2024-03-13T10", dtype="datetime64[h]")


def labs(*rows):
    """From (minute sampled, minute reported, value)."""
    sampled, reported, value = np.array(rows).T
    at = [HOURS[0] + minutes.astype("timedelta64[m]") for minutes in (sampled, reported)]
    return pd.DataFrame({"sampled_at": at[0], "reported_at": at[1], "value": value})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_give_names(frame):
    data = ProcessData(frame({"A": X[:, 0], "B": X[:, 1].astype(int)}), Y, lab_delay=1)
    assert data.tags == ["A", "B"]
    assert_array_equal(data.X, X)
    assert_array_equal(data.y, Y)
    assert_array_equal(data.time, np.arange(10))
    assert data.labs.columns == ["sampled_at", "reported_at", "value", "row"]


def test_the_input_is_not_shared():
    readings, time = X.copy(), np.arange(10.0)
    readings[0, 0] = np.inf
    data = ProcessData(readings, Y, lab_delay=1, time=time)
    time[0] = readings[1, 1] = -1
    assert np.isinf(readings[0, 0])
    assert_array_equal([data.X[0, 0], data.X[1, 1], data.time[0]], [nan, 3, 0])


def test_times_with_a_zone_become_utc():
    local = pd.date_range("2024-03-13 01:00", periods=10, freq="h", tz="Europe/Berlin")
    for time in (local, pd.Series(local), pl.from_pandas(pd.Series(local)), list(local)):
        assert_array_equal(ProcessData(X, Y, lab_delay=1, time=time).time, HOURS)


@pytest.mark.parametrize(
    "delay",
    [
        2,
        2.0,
        np.int64(2),
        "2h",
        "1h 60min",
        "150min",
        timedelta(hours=2),
        np.timedelta64(2, "h"),
        pd.Timedelta("2h"),
    ],
)
def test_a_lab_is_first_usable_after_the_row_at_its_report(delay):
    data = ProcessData(X, Y, lab_delay=delay, time=HOURS)
    assert data.reports.due.tolist()[:3] == [3, 6, 9]
    assert data.known_labs().value.tolist() == [1, 2, 3]


def test_a_lab_pairs_with_the_row_at_or_before_it():
    data = ProcessData(
        X, time=HOURS, labs=labs((59, 90, 1), (120, 130, 2), (-1, 5, 3), (2000, 2001, 4))
    )
    assert data.labs["row"].to_list() == [0, 2]
    assert data.notes == ["Labs left out for having no recent tag row before the sample: 2."]


def test_replicates_are_averaged_and_a_correction_counts_from_its_report():
    data = ProcessData(X, time=HOURS, labs=labs((70, 400, 9), (70, 130, 3), (70, 130, 4)))
    assert data.labs["value"].to_list() == [3.5, 9]
    assert data.y[1] == 9
    assert data.split(5)[0].y[1] == 3.5


@pytest.mark.parametrize(
    "at", [5, 0.5, -5, "2024-03-13T05:00", HOURS[5], pd.Timestamp("2024-03-13 04:30")]
)
def test_a_split_goes_by_report_time(at):
    history, future = ProcessData(X, Y, lab_delay="2h", time=HOURS).split(at)
    assert_array_equal(future.time, HOURS[5:])
    assert history.labs["value"].to_list() == [1]
    assert future.labs["value"].to_list() == [2, 3, 4]
    assert_array_equal(future.y, Y[5:])


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_history_holds_exactly_the_labs_reported_before_the_future(seed, row):
    rng = np.random.default_rng(seed)
    sampled = rng.choice(19, 8, replace=False) * 30
    reported = sampled + rng.integers(0, 8, 8) * 30
    data = ProcessData(X, time=HOURS, labs=labs(*zip(sampled, reported, range(8), strict=True)))
    history, future = data.split(row)
    assert set(history.labs["value"]) == set(np.flatnonzero(reported < row * 60))
    assert len(history.labs) + len(future.labs) == 8


def test_the_period_is_the_median_step_within_batches():
    time = [0, 2, 4, 6, 50, 0, 2, 4, 5, 7]
    data = ProcessData(X, Y, lab_delay=1.5, time=time, batch=["a"] * 5 + ["b"] * 5)
    assert (data.period, data.batches) == (2, ["a", "b"])
    assert data.labs["row"].to_list() == [0, 3, 6, 9]
    assert_array_equal(data.take(data.batch == "b").y, Y[5:])


def test_a_lab_finds_its_row_within_its_batch():
    frame = {"sampled_at": [1.5, 1.5, 1.5], "value": [7, 8, 9], "batch": [2.0, 1.0, 3.0]}
    data = ProcessData(X, time=[*range(5)] * 2, batch=[1] * 5 + [2] * 5, labs=frame, lab_delay=0)
    assert data.labs.select("row", "value").rows() == [(1, 8), (6, 7)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lab_delay": None}, "lab_delay is needed"),
        ({"lab_delay": -1}, "lab_delay"),
        ({"lab_delay": nan}, "lab_delay"),
        ({"lab_delay": 1.5}, "whole rows"),
        ({"lab_delay": 10**30}, "lab_delay"),
        ({"lab_delay": "9" * 30 + "h", "time": HOURS}, "lab_delay"),
        ({"lab_delay": "3h"}, "needs dated rows"),
        ({"lab_delay": "soon", "time": HOURS}, "duration"),
        ({"y": Y[:5]}, "5 entries"),
        ({"y": ["a"] * 10}, "numbers"),
        ({"X": X[:, 0]}, "table"),
        ({"X": [["a"]] * 10}, "X must"),
        ({"X": pd.DataFrame({"A": ["a"] * 10})}, "'A'"),
        ({"time": HOURS[::-1]}, "must increase"),
        ({"time": [nan] * 10}, "missing"),
        ({"batch": [1, 2] * 5}, "starts again"),
        ({"batch": [None] * 10}, "missing"),
        ({"tags": ["A", "A"]}, "different name"),
        ({"labs": labs((0, 1, 1))}, "not both"),
        ({"y": None, "labs": labs((0, 1, 1))}, "numbers"),
        ({"y": None, "time": HOURS, "labs": labs((5, 1, 1))}, "before it was sampled"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ProcessData(**{"X": X, "y": Y, "lab_delay": 1} | arguments)


def test_an_unknown_zone_is_refused_at_once():
    with pytest.raises(ValueError, match="'Berlin' is not known"):
        ProcessData(X, time=HOURS, timezone="Berlin")


def test_a_masked_cell_is_missing():
    data = ProcessData(
        np.ma.masked_equal([[1, -99], [2, 5], [3, 6]], -99),
        np.ma.masked_equal([7, 8, -99], -99),
        lab_delay=0,
    )
    assert_array_equal(data.X, [[1, nan], [2, 5], [3, 6]])
    assert_array_equal(data.y, [7, 8, nan])
    for times in (np.arange(3), np.arange(3).astype("M8[m]")):
        with pytest.raises(ValueError, match="time is missing at row 1"):
            ProcessData(data.X, time=np.ma.array(times, mask=[0, 1, 0]))
