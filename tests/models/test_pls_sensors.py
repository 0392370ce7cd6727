"""The PLS models at work in a sensor."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from softcore import ProcessData, SoftSensor
from softcore.models import DynamicPLS, LocalPLS, MovingWindowPLS
from tests.reference import pls as reference

DELAYS = [(0, 2), (1, 1), (3, 4)]


def plant(seed, rows):
    """Bounded tags and noise, so that no reading or lab looks faulty. Y is one column."""
    random = np.random.default_rng(seed)
    X = random.uniform(1, 2, size=(rows, 3)) * [1, 10, 0.1]
    return X, (X[:, 0] + 0.1 * np.roll(X[:, 1], 1) + random.uniform(0, 1, rows))[:, None]


def stepped(sensor, X, Y, rows):
    """Each row's estimate, with its lab forced in straight after it."""
    values = []
    for row in rows:
        values.append(sensor.step(row, X[row]).value)
        sensor.add_lab(row, Y[row, 0], force=True)
    return np.array(values)


def sensor_on(model, X, Y, rows):
    return SoftSensor(model).fit(ProcessData(X[:rows], Y[:rows], lab_delay=0))


@given(
    st.integers(0, 999), st.integers(12, 90), st.integers(1, 3), st.integers(0, 5), st.booleans()
)
def test_a_replay_refits_on_the_latest_labs_reported(seed, window, components, delay, rescale):
    X, Y = plant(seed, 260)
    history, future = ProcessData(X, Y, lab_delay=delay).split(60)
    sensor = SoftSensor(MovingWindowPLS(DELAYS, components, window, rescale=rescale)).fit(history)
    Z = reference.lagged(X, DELAYS)
    scale = None if rescale else (Z[: 60 - delay].std(axis=0), 1)
    expected = reference.moving_window(Z, Y, range(60, 260), delay, window, components, scale)
    assert_allclose(sensor.replay(future).value, expected[:, 0], atol=1e-9)


@pytest.mark.parametrize("window", [4, 50])
def test_a_window_slid_100000_times_equals_a_fresh_fit(window):
    X, Y = plant(0, 100_200)
    X += [1e6, 0, 0]
    history, future = ProcessData(X, Y, lab_delay=0).split(200)
    values = SoftSensor(MovingWindowPLS(DELAYS, 2, window)).fit(history).replay(future).value
    Z, last = reference.lagged(X, DELAYS), range(100_180, 100_200)
    expected = reference.moving_window(Z, Y, last, 0, window, 2, (Z[:200].std(axis=0), 1))
    assert_allclose(values[-20:], expected[:, 0], atol=1e-7)


def test_a_huge_lab_leaves_no_trace_once_it_is_out_of_the_window():
    X, Y = plant(0, 200)
    sensor = sensor_on(MovingWindowPLS(DELAYS, 3, 40), X, Y, 60)
    Y[100] = 1e14
    Z = reference.lagged(X, DELAYS)
    expected = reference.moving_window(Z, Y, range(141, 200), 0, 40, 3, (Z[:60].std(axis=0), 1))
    assert_allclose(stepped(sensor, X, Y, range(60, 200))[81:], expected[:, 0], atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [MovingWindowPLS(DELAYS, 2, 5), MovingWindowPLS(DELAYS, 2, 40), LocalPLS(2, 1, max_labs=40)],
    ids=["short window", "long window", "local"],
)
def test_labs_out_of_order_corrected_or_withdrawn_count_once_at_their_sample_time(model):
    X, Y = plant(0, 71)
    tidy, untidy = (sensor_on(model, X, Y, 60) for _ in range(2))
    stepped(tidy, X, Y, range(60, 69))
    tidy.step(69, X[69])
    for row in range(60, 70):
        untidy.step(row, X[row])
    untidy.add_lab(67, 2.5, force=True)
    for row in [64, 69, 60, 68, 61, 63, 62, 66, 65, 67]:
        untidy.add_lab(row, Y[row, 0], force=True)
    untidy.withdraw_lab(69)
    assert untidy.step(70, X[70]).value == pytest.approx(tidy.step(70, X[70]).value, rel=1e-12)


def test_new_labs_join_the_local_library_and_old_ones_leave():
    X, Y = plant(0, 200)
    scale = X[:60].std(axis=0), 1
    latest = [slice(max(row - 70, 0), row) for row in range(60, 200)]
    expected = [reference.local(X[labs], Y[labs], 2, 1, X[labs.stop], scale) for labs in latest]
    sensor = sensor_on(LocalPLS(2, 1, max_labs=70), X, Y, 60)
    assert_allclose(stepped(sensor, X, Y, range(60, 200)), np.ravel(expected), atol=1e-9)


def test_dynamic_pls_reads_its_lags_from_the_history_and_moves_only_its_bias():
    X, Y = plant(0, 100)
    sensor = sensor_on(DynamicPLS(DELAYS, 2), X, Y, 60)
    live = np.array([sensor.step(row, X[row]).value for row in range(60, 100)])
    assert np.ptp(live - sensor.model_.predict(X)[60:]) < 1e-12


def test_the_debutanizer_case_of_the_paper(public_data):
    table = np.loadtxt(public_data / "debutanizer.txt", skiprows=1)
    X, y = table[:, :7], table[:, 7]
    labs = np.where(np.arange(len(y)) % 3 == 0, y, np.nan)
    history, future = ProcessData(X, labs, lab_delay=0).split(1200)
    sensors = [SoftSensor(MovingWindowPLS(random_state=seed)).fit(history) for seed in range(5)]
    errors = np.array(
        [np.mean((sensor.replay(future).value - y[1200:]) ** 2) for sensor in sensors]
    )
    assert (1 - errors / y[1200:].var() > 0.95).all()
    assert np.median(np.sqrt(errors)) <= 0.028
