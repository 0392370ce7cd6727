"""What holds for a sensor with any model, on data with every ordinary kind of trouble."""

import copy
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import softcore
from softcore import ProcessData, SoftSensor
from tests.models.catalogue import MODELS
from tests.sensor.plants import live, unruly

OURS = {type(model).__name__: model for model in MODELS} | {"default": None}
EVERY = OURS | {
    "Ridge": Ridge(),
    "pipeline": make_pipeline(StandardScaler(), BayesianRidge()),
    "trees": ExtraTreesRegressor(3),
}
HISTORY, FUTURE = 120, 90
# Few plants, so that the tests share their fits.
plants = st.tuples(st.integers(0, 2), st.booleans())
rows = st.integers(1, FUTURE - 1)
few = settings(max_examples=6)


@cache
def fitted(name, plant):
    seed, batched = plant
    history, future = ProcessData(**unruly(seed, batched=batched)).split(HISTORY)
    sensor = SoftSensor(EVERY[name]).fit(history)
    return sensor, future, copy.deepcopy(sensor).replay(future)


def issued(result):
    return np.column_stack([result.value, result.lower, result.upper, result.flags, result.faults])


@pytest.mark.parametrize("name", EVERY)
@few
@given(plant=plants, row=rows, seed=st.integers(0, 99))
def test_no_later_row_or_unreported_lab_changes_an_estimate(name, plant, row, seed):
    sensor, future, result = fitted(name, plant)
    random, labs = np.random.default_rng(seed), future.reports
    X, unreported = future.X.copy(), labs.due >= row
    X[row:] *= random.choice([1.01, 0, np.nan, -1e6], X[row:].shape)
    others = np.where(unreported, 50 * random.normal(size=len(labs)), labs.value)
    for changed in (
        future.replaced(X=X),
        future.replaced(reports=replace(labs, value=others)),
        future.replaced(reports=labs[~unreported]),
    ):
        np.testing.assert_array_equal(issued(sensor.replay(changed))[:row], issued(result)[:row])
    shorter = issued(sensor.replay(future.split(row)[0]))
    # BLAS rounds a row by its place in the matrix, which is beyond a sensor's reach.
    np.testing.assert_allclose(shorter, issued(result)[:row], rtol=0 if name in OURS else 1e-12)


@pytest.mark.parametrize("name", EVERY)
@settings(max_examples=3)
@given(plant=plants)
def test_a_fit_does_not_use_the_labs_that_are_still_to_be_reported(name, plant):
    _, future, result = fitted(name, plant)
    history, _ = ProcessData(**unruly(plant[0], batched=plant[1])).split(HISTORY)
    # Drawn at the history's last rows, and reported long after the replay.
    labs = history.known_labs()[-3:]
    late = replace(labs, value=-labs.value, reported=labs.reported + 200, due=labs.due + 200)
    both = {key: np.r_[column, vars(late)[key]] for key, column in vars(history.reports).items()}
    sensor = SoftSensor(EVERY[name]).fit(history.replaced(reports=replace(labs, **both)))
    rows = HISTORY // 7  # before the next batch, which ends the wait for them
    np.testing.assert_array_equal(issued(sensor.replay(future))[:rows], issued(result)[:rows])


@pytest.mark.parametrize("name", EVERY)
@few
@given(plant=plants)
def test_replay_is_live(name, plant):
    sensor, future, result = fitted(name, plant)
    estimates = live(copy.deepcopy(sensor), future)
    numbers = [(each.value, each.lower, each.upper) for each in estimates]
    assert np.isfinite(numbers).all()
    assert ((result.lower < result.value) & (result.value < result.upper)).all()
    np.testing.assert_allclose(numbers, issued(result)[:, :3], rtol=1e-8, atol=1e-8)
    assert [each.status for each in estimates] == list(result.status)
    assert [each.reasons for each in estimates] == list(map(result.reasons, range(FUTURE)))
    assert all(bool(each.reasons) == (each.status != "Good") for each in estimates)


@pytest.mark.parametrize("name", EVERY)
@few
@given(plant=plants)
def test_replay_leaves_the_sensor_and_the_data_as_they_were(name, plant):
    sensor, future, result = fitted(name, plant)
    before = pickle.dumps((sensor, future.rows, future.reports))
    np.testing.assert_array_equal(issued(sensor.replay(future)), issued(result))
    assert pickle.dumps((sensor, future.rows, future.reports)) == before


@pytest.mark.parametrize("name", EVERY)
@few
@given(plant=plants, row=st.integers(0, FUTURE - 1))
def test_a_saved_or_pickled_sensor_goes_on_exactly(name, tmp_path, plant, row):
    sensor, future, _ = fitted(name, plant)
    sensor = copy.deepcopy(sensor)
    live(sensor, future, range(row))
    twins = [pickle.loads(pickle.dumps(sensor))]
    if name in OURS:
        sensor.save(tmp_path / "sensor.softcore")
        twins.append(softcore.load(tmp_path / "sensor.softcore"))
    expected = live(sensor, future, range(row, FUTURE))
    for twin in twins:
        assert live(twin, future, range(row, FUTURE)) == expected


@pytest.mark.parametrize("name", EVERY)
def test_constant_labs_give_that_constant(name):
    arguments = unruly(0, batched=False)
    arguments["labs"]["value"][:] = 7.3
    history, future = ProcessData(**arguments).split(HISTORY)
    result = SoftSensor(EVERY[name]).fit(history).replay(future)
    np.testing.assert_allclose(result.value, 7.3, rtol=1e-9)
    assert result.scores.coverage == 1
    assert not result.held.any()


@pytest.mark.parametrize("name", EVERY)
def test_one_lab_gives_its_value_or_the_number_needed(name):
    history, future = ProcessData(**unruly(0, batched=False)).split(HISTORY)
    history = history.replaced(reports=history.reports[:1])
    try:
        result = SoftSensor(EVERY[name]).fit(history).replay(future)
    except ValueError as error:
        with pytest.raises(ValueError, match=r"at least \d+"):
            raise error from None
    else:
        assert result.value[0] == pytest.approx(history.reports.value[0], rel=1e-3)
        assert result.upper[0] - result.lower[0] > 0.5 * result.value[0]
        assert np.isfinite(issued(result)).all()


@pytest.mark.parametrize("name", EVERY)
def test_with_no_usable_tag_the_labs_are_followed(name):
    arguments = unruly(0, batched=False)
    arguments["X"][:HISTORY] = [np.nan, 0.3, -9999, 0]
    arguments["X"][:HISTORY:2, 1] = 0.1 + 0.2
    history, future = ProcessData(**arguments).split(HISTORY)
    result = SoftSensor(EVERY[name]).fit(history).replay(future)
    assert np.isfinite(issued(result)).all()
    assert 6 < result.value.min() <= result.value.max() < 20


@pytest.mark.parametrize("name", OURS)
def test_labs_in_other_units_rescale_the_estimate_and_its_interval(name):
    _, _, result = fitted(name, (0, False))
    for scale in (2.0**20, 2.0**-20):
        arguments = unruly(0, batched=False)
        arguments["labs"]["value"] *= scale
        history, future = ProcessData(**arguments).split(HISTORY)
        rescaled = SoftSensor(EVERY[name]).fit(history).replay(future)
        np.testing.assert_allclose(issued(rescaled)[:, :3] / scale, issued(result)[:, :3], 1e-4)
        np.testing.assert_array_equal(rescaled.flags, result.flags)
