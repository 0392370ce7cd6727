import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benches.cases import CASES
from softcore import ProcessData, SoftSensor, metrics, replay_batches
from softcore.datasets import fermenter
from softcore.models import DriftBlend, DriftGP
from tests.reference import drift_gp as reference

EVERY = 3
problems = given(seed=st.integers(0, 999), tags=st.integers(1, 4), nonlinear=st.booleans())


def plant(seed, rows=150, tags=3, delay=2, noise=0.05, hold=1):
    """The first tag sets the target after `delay` rows. Each level lasts for `hold` rows."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows // hold + 1, tags)).repeat(hold, axis=0)[:rows]
    X += 0.05 * random.normal(size=X.shape)
    return X, 10 + X[np.maximum(np.arange(rows) - delay, 0), 0] + noise * random.normal(size=rows)


def thinned(y, every=EVERY):
    return np.where(np.arange(len(y)) % every == 0, y, np.nan)


def twin(model, X, y, theta=None):
    drawn = np.flatnonzero(np.isfinite(y))
    features = reference.band_means(X, X, model.lag_edges_)[drawn]
    theta = model.theta_ if theta is None else theta
    return reference.DriftGP(theta, model.nonlinear, features, drawn / EVERY, y[drawn])


@problems
@settings(max_examples=10)
def test_likelihood_and_gradient_equal_the_reference(seed, tags, nonlinear):
    # More labs than one task's columns, so that the gradient's pieces must add up.
    X, y = plant(seed, rows=230, tags=tags)
    model = DriftGP(nonlinear, max_steps=2).fit(X, thinned(y))
    random = np.random.default_rng(seed)
    theta = model.theta_ + 0.4 * random.normal(size=len(model.theta_))
    likelihood, gradient = model.log_marginal_likelihood(theta, eval_gradient=True)
    assert likelihood == pytest.approx(twin(model, X, thinned(y), theta).log_likelihood(), rel=1e-8)
    for slope, step in zip(gradient, 1e-5 * np.eye(len(theta)), strict=True):
        up, down = (model.log_marginal_likelihood(theta + side * step) for side in (1, -1))
        assert slope == pytest.approx((up - down) / 2e-5, rel=1e-4, abs=1e-5)


@problems
@settings(max_examples=10)
def test_frozen_estimates_equal_the_reference(seed, tags, nonlinear):
    (X, y), (queries, _) = plant(seed, tags=tags), plant(seed + 1, rows=30, tags=tags)
    y, queries[20:] = np.exp(thinned(y) / 2), 3 * queries[20:]  # some far outside the labs' range
    model = DriftGP(nonlinear, max_steps=8).fit(X, y)
    gp = twin(model, X, y)
    after_the_last_upset = np.full(len(queries), gp.times[-1] + 8 * gp.h[5])
    expected = gp.predict(reference.band_means(queries, X, model.lag_edges_), after_the_last_upset)
    np.testing.assert_allclose(model.predict(queries, return_std=True), expected, rtol=1e-6)


@pytest.mark.parametrize("nonlinear", [False, True])
def test_taking_in_labs_one_by_one_equals_conditioning_on_all(nonlinear):
    X, y = plant(0, rows=200, noise=0.3)
    history, future = ProcessData(X, thinned(y), lab_delay=0).split(160)
    sensor = SoftSensor(DriftGP(nonlinear, max_steps=8)).fit(history)
    result, gp = sensor.replay(future), twin(sensor.model_, history.X, history.y)
    features, drawn = (
        reference.band_means(X, history.X, sensor.model_.lag_edges_),
        np.r_[:199:EVERY],
    )
    gp.features, gp.times, gp.labs = features[drawn], drawn / EVERY, y[drawn]
    expected, _ = gp.predict(features[-1:], np.array([199 / EVERY]))
    assert result.value[-1] == pytest.approx(expected[0], rel=1e-8)


@pytest.mark.parametrize("model", [DriftGP(), DriftBlend()])
def test_it_finds_the_tag_and_its_delay(model):
    X, y = plant(1, rows=900, tags=6, delay=7, hold=4)
    model.fit(X, thinned(y, 5))
    assert model.relevance_[0] > 0.7
    assert model.relevance_.sum() == pytest.approx(1)
    assert 5 <= model.delay_[0] <= 9


def test_bands_stretch_for_rows_that_come_fast():
    X, y = plant(2, rows=9000, delay=150, hold=60)
    model = DriftGP().fit(X, thinned(y, 45))
    assert model.lag_edges_[-1] > 150
    assert 100 <= model.delay_[0] <= 200


def test_it_follows_a_gain_that_drifts():
    X, y = plant(3, rows=1500, delay=0)
    y = 10 + (y - 10) * np.linspace(0.5, 2.5, len(y))
    history, future = ProcessData(X, thinned(y), lab_delay=1).split(500)
    sensor = SoftSensor().fit(history)
    live, frozen = sensor.replay(future).value, sensor.model_.predict(future)
    assert metrics.rmse(y[500:], live) < 0.3 * metrics.rmse(y[500:], frozen)


def test_a_tag_far_outside_the_labs_range_does_not_carry_the_estimate_away():
    X, y = plant(3, rows=700, delay=0, hold=10)
    X[:, 0], y = X[:, 0].clip(-1, 1), y.clip(9, 11)
    X[600:, 0] = np.linspace(0, 8, 100)
    history, future = ProcessData(X, thinned(y), lab_delay=100).split(600)
    result = SoftSensor().fit(history).replay(future)
    assert 11 < result.value[-1] < 12.5
    width = result.upper - result.lower
    assert width[-1] > 2 * width[0]


def test_it_learns_each_grades_level():
    X, y = plant(4, rows=900, delay=0)
    grade = np.arange(900) // 20 % 3
    y += np.array([0, 3, -2])[grade]
    errors = []
    for known in (grade, None):
        history, future = ProcessData(X, thinned(y), lab_delay=3, grade=known).split(600)
        errors.append(metrics.rmse(y[600:], SoftSensor().fit(history).replay(future).value))
    assert errors[0] < 0.2 * errors[1]


def test_the_labs_held_stay_bounded():
    X, y = plant(5, rows=3000, tags=2)
    sensor = SoftSensor(DriftBlend(max_labs=30, max_draws=2), max_lab_age=20)
    sensor.fit(ProcessData(X[:100], y[:100], lab_delay=0))
    sizes = []
    for row in range(100, 3000):
        error = sensor.step(row, X[row]).value - y[row]
        sensor.add_lab(row, y[row])
        if row % 500 == 499:
            sizes.append(len(sensor._engine.state()))
    assert abs(error) < 1
    assert max(sizes[3:]) < 1.1 * sizes[2]


def test_it_beats_the_last_lab_on_batches():
    data = fermenter()
    drawn = np.flatnonzero(np.isfinite(data.y))
    within = data.batch[drawn[1:]] == data.batch[drawn[:-1]]
    last_lab = np.sqrt(np.mean(np.diff(data.y[drawn])[within] ** 2))
    assert replay_batches(SoftSensor(), data).scores.rmse < 0.3 * last_lab


def test_the_debutanizer_at_under_half_the_published_methods_error(public_data):
    case = CASES["debutanizer"]()
    result = case.replay()
    assert case.rmse(result.value) < 0.011
    assert 0.92 < metrics.coverage(case.truth[case.history :], result.lower, result.upper) < 0.98


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (DriftGP("yes"), "nonlinear"),
        (DriftGP(max_labs=10**6), "max_labs"),
        (DriftBlend(max_draws=-1), "max_draws"),
    ],
)
def test_a_bad_parameter_is_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(*plant(0))
