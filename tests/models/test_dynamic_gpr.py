import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import PchipInterpolator
from scipy.signal import lfilter

from softcore import ProcessData, SoftSensor, replay_batches
from softcore.datasets import fermenter
from softcore.models import DynamicGPR, GaussianProcess
from tests.reference import gp as reference


def autoregressive(coefficients, rows=400, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    drive = X[:, 0] + 0.5 * np.sin(X[:, 1]) + 0.2 * random.normal(size=rows)
    return X, lfilter([1], np.r_[1, -np.array(coefficients)], drive)


def sparse(y, every):
    return np.where(np.arange(len(y)) % every == 0, y, np.nan)


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("coefficients", [[0.8], [1.2, -0.5], [0.5, -0.4, 0.5], [0.3, 0, 0, 0.5]])
def test_recovers_the_order_of_an_autoregressive_plant(coefficients):
    model = DynamicGPR().fit(*autoregressive(coefficients))
    assert model.order_ == len(coefficients)
    table = model.criteria_
    columns, weights, score = reference.criteria(table["mse"], labs=400 - 5)
    assert_allclose(np.c_[table["aic"], table["bic"], table["fpe"]], columns)
    assert_allclose(model.criteria_weights_, weights)
    assert_allclose(table["score"], score, atol=1e-12)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_steps_come_from_pchip_within_each_batch(seed):
    random = np.random.default_rng(seed)
    age = np.tile(np.arange(40.0), 2)
    y = np.where((random.random(80) < 0.2) | (age % 30 == 3), random.normal(size=80), np.nan)
    data = ProcessData(
        np.arange(80.0)[:, None], y, lab_delay=0, time=age, batch=np.arange(80) // 40
    )
    gp = DynamicGPR(1, max_steps=1).fit(data).dynamic_
    for (lag, row, _), step in zip(gp.X_train_, gp.y_train_, strict=True):
        labs = np.flatnonzero(np.isfinite(y) & (data.batch == row // 40))
        curve = PchipInterpolator(labs, y[labs], extrapolate=False)
        assert_allclose([lag, lag + step], curve([row - 1, row]), atol=1e-12)


@settings(max_examples=6)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(0, 7))
def test_the_filter_matches_the_reference(seed, order, delay):
    X, y = autoregressive([0.9], 110, seed)
    labs = sparse(y + 0.3 * np.random.default_rng(seed).normal(size=110), 3)
    history, future = ProcessData(X, labs, lab_delay=delay).split(95)
    sensor = SoftSensor(DynamicGPR(order, max_steps=5)).fit(history)
    result = sensor.replay(future)
    labs[109 - delay :] = np.nan
    assert result.value[-1] == pytest.approx(
        reference.filtered(sensor.model_, X, labs)[0], abs=1e-5
    )
    frozen = np.array(sensor.model_.predict(X[:20], return_std=True))[:, -1]
    assert_allclose(frozen, reference.filtered(sensor.model_, X[:20], [np.nan] * 20), atol=1e-5)


@pytest.mark.parametrize(("noise", "share"), [(0.0, 0.5), (0.04, 0.9)])
def test_beats_a_static_gp_on_unseen_batches(noise, share):
    data, truth = fermenter(5, lab_noise=noise), fermenter(5, lab_every=1, lab_noise=0).y
    dynamic = replay_batches(SoftSensor(DynamicGPR(max_order=2)), data)
    static = replay_batches(SoftSensor(GaussianProcess()), data)
    assert rmse(dynamic.value - truth) < share * rmse(static.value - truth)
    assert np.mean((dynamic.lower <= truth) & (truth <= dynamic.upper)) > 0.88


def test_learns_how_noisy_the_labs_are():
    noise = DynamicGPR(1).fit(fermenter(lab_noise=0.04)).noise_
    assert noise["lab_std"] == pytest.approx(0.04 * noise["level"], rel=0.4)
    assert noise["lab_tilt"] > 0


def test_the_papers_structure_predicts_from_the_labs_themselves():
    X, y = autoregressive([1.2, -0.5], 200)
    history, future = ProcessData(X, y, lab_delay=0).split(180)
    sensor = SoftSensor(DynamicGPR(2, n_inputs=2, structure="level")).fit(history)
    expected = sensor.model_.dynamic_.predict(np.c_[y[179:-1], y[178:-2], X[180:]])
    assert_allclose(sensor.replay(future).value, expected, atol=1e-6)


def test_stays_near_a_continuous_plant_long_after_its_last_lab():
    X, y = autoregressive([0.9], 3000)
    model = DynamicGPR().fit(X[:400], y[:400])
    assert rmse(model.predict(X[400:]) - y[400:]) < 0.35 * y.std()


def test_follows_a_real_step_that_no_tag_shows():
    X, y = autoregressive([0.5], 800)
    y[600:] += 20
    history, future = ProcessData(X, sparse(y, 5), lab_delay=1).split(500)
    errors = SoftSensor(DynamicGPR()).fit(history).replay(future).value - y[500:]
    assert rmse(errors[115:]) < 1.3 * rmse(errors[:100])


def test_one_lab_a_batch_leaves_the_static_gp():
    data = fermenter(12, hours=30, lab_every=100)
    model = DynamicGPR().fit(data)
    assert (model.order_, model.dynamic_) == (0, None)
    assert np.isfinite(model.predict(data, return_std=True)).all()
    with pytest.raises(ValueError, match="order of at most 0"):
        DynamicGPR(order=1).fit(data)


def test_a_faster_feed_takes_the_same_steps():
    X, y = autoregressive([0.9], 150)
    model = DynamicGPR(2).fit(ProcessData(X, y, lab_delay=0, time=np.arange(150.0)))
    thrice = ProcessData(np.repeat(X, 3, axis=0)[1:], time=np.arange(449) / 3)
    assert_allclose(model.predict(thrice)[::3], model.predict(X))


@pytest.fixture(scope="module")
def live():
    X, y = autoregressive([0.9], 3000)
    history = ProcessData(X[:200], sparse(y[:200], 2), lab_delay=0)
    return SoftSensor(DynamicGPR(2), max_lab_age=60).fit(history), X, y


def test_the_order_in_which_labs_come_leaves_no_trace(live):
    fitted, X, y = live
    estimates = []
    for labs in [(205, 0), (231, 0)], [(231, 0.3), (205, 0), (231, 0)]:
        sensor = copy.deepcopy(fitted)
        for row in range(200, 240):
            sensor.step(row, X[row])
        for row, mistake in labs:
            sensor.add_lab(row, y[row] + mistake, force=True)
        estimates.append(sensor.step(240, X[240]).value)
    assert_array_equal(*estimates)


def test_a_live_sensors_memory_is_flat(live):
    sensor, X, y = copy.deepcopy(live)
    sizes = []
    for row in range(200, 3000):
        sensor.step(row, X[row])
        sensor.add_lab(row, y[row])
        if row % 100 == 0:
            sizes.append(len(pickle.dumps(sensor)))
    assert max(sizes[-10:]) < 1.05 * max(sizes[5:15])


@pytest.mark.parametrize(
    "parameters", [{"order": 13}, {"max_order": -1}, {"structure": "paper"}, {"n_inputs": 3}]
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        DynamicGPR(**parameters).fit(*autoregressive([0.5], 30))
