"""The bias update, the filling of tags and the interval, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor

from softcore import ProcessData, SoftSensor
from tests.reference import sensor as reference
from tests.sensor.plants import plant, wander

seeds = st.integers(0, 10_000)


class Echo(RegressorMixin, BaseEstimator):
    """Keeps the rows that it was last shown."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        self.shown_ = X
        return np.zeros(len(X))


def drifting(seed, rows, drift):
    """Labs at every row, with errors that the gate has no cause to doubt."""
    random = np.random.default_rng(seed)
    y = 5 + drift * np.sin(np.arange(rows) / 15) + random.choice([-1, 1], rows) * 0.5
    return random.normal(size=(rows, 2)), y + random.uniform(-0.1, 0.1, rows)


def frozen_at_five():
    return SoftSensor(DummyRegressor(strategy="constant", constant=5))


@given(seeds, st.sampled_from([0, 0.5, 3]), st.integers(0, 3))
def test_the_bias_has_the_gain_that_erred_least_on_the_last_third(seed, drift, delay):
    X, y = drifting(seed, 150, drift)
    history, future = ProcessData(X, y, lab_delay=delay).split(120 + delay)

    def estimates(gain, rows):
        return np.array([5 + reference.bias(y[: row - delay] - 5, gain) for row in rows])

    gains, last_third = [0, 0.05, 0.2, 0.5, 1], np.arange(80, 120)
    errors = [((estimates(gain, last_third) - y[last_third]) ** 2).sum() for gain in gains]
    expected = estimates(gains[np.argmin(errors)], range(120 + delay, 150))
    np.testing.assert_allclose(frozen_at_five().fit(history).replay(future).value, expected)


@given(seeds)
def test_labs_in_any_order_repeated_or_corrected_count_once_at_their_sample_time(seed):
    X, y = drifting(seed, 140, 1)
    sensor = frozen_at_five().fit(ProcessData(X[:120], y[:120], lab_delay=0))
    gains = [0.05, 0.2, 0.5, 1]
    (gain,) = (g for g in gains if np.isclose(reference.bias(y[:120] - 5, g), sensor.bias))
    for row in range(120, 140):
        sensor.step(row, X[row])
    random = np.random.default_rng(seed)
    for row in random.choice(np.arange(115, 126), 8):
        assert sensor.add_lab(row, y[row] + random.choice([0, 0.05]))
    for row in random.permutation(np.arange(115, 126)):
        assert sensor.add_lab(row, y[row])
    assert sensor.bias == pytest.approx(reference.bias(y[:126] - 5, gain))


@given(seeds, st.integers(2, 9), st.floats(0.05, 0.8))
def test_a_missing_tag_moves_as_the_others_imply(seed, tags, missing):
    random = np.random.default_rng(seed)
    X = wander(random, (260, tags), 3) @ random.normal(size=(tags, tags)) + 20
    X[200:][random.random((60, tags)) < missing] = np.nan
    history, future = ProcessData(X, random.random(260), lab_delay=0).split(200)
    sensor = SoftSensor(Echo()).fit(history)
    sensor.replay(future)
    np.testing.assert_allclose(sensor.model_.shown_, reference.filled(X[:200], X[200:]), 1e-3)


@given(seeds)
def test_the_interval_comes_from_the_errors_as_issued(seed):
    X, y = drifting(seed, 140, 0.3)
    y[:4] = [4.5, 5.5, 5.3, 4.7]
    history, future = ProcessData(0 * X, y, lab_delay=0).split(4)  # too short for a rehearsal
    result = frozen_at_five().fit(history).replay(future)
    errors, half = y[4:] - result.value, result.upper - result.value
    expected = [reference.half_width(errors[:n], (abs(errors) > half)[:n]) for n in range(3, 136)]
    np.testing.assert_allclose(half[3:], expected)
    assert (half[:3] >= 3.99 * y[:4].std()).all()


@pytest.mark.parametrize("errors", [1, 2, 3, 5, 8])
def test_an_interval_from_few_errors_is_wide_enough(errors):
    covered = []
    for seed in range(150):
        random = np.random.default_rng(seed)
        rows = 3 + errors + 1
        data = ProcessData(np.ones((rows, 1)), 5 + random.normal(size=rows), lab_delay=0)
        history, future = data.split(3)
        result = frozen_at_five().fit(history).replay(future)
        covered.append(result.lower[-1] <= data.y[-1] <= result.upper[-1])
    assert np.mean(covered) >= 0.92


def test_the_first_interval_is_not_from_errors_in_sample():
    history, future = plant(rows=800).split(500)
    result = SoftSensor(KNeighborsRegressor(1)).fit(history).replay(future)
    assert result.upper[0] - result.value[0] > 1.2 * result.scores.rmse
