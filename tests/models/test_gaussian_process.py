import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from softcore import _core
from softcore.models import GaussianProcess
from tests.reference import gp as reference

problems = given(st.integers(0, 1000), st.integers(2, 90), st.integers(1, 19))


def problem(seed, rows, tags):
    random = np.random.default_rng(seed)
    X = random.normal(5, 3, (rows + 20, tags))
    y = 10 * np.sin(X[:rows, 0] / 3) + random.normal(size=rows)
    return (
        X[:rows],
        y,
        np.r_[random.normal(-np.log(tags), 1, tags), random.normal([0, -3])],
        X[rows:],
    )


@problems
def test_matches_the_formulas(seed, rows, tags):
    X, y, theta, queries = problem(seed, rows, tags)
    model = GaussianProcess(theta, optimize=False).fit(X, y)
    expected = reference.log_likelihood(X, y, theta)
    assert_allclose(
        [model.log_marginal_likelihood(), model.log_marginal_likelihood_value_], expected
    )
    mean, std = reference.predict(X, y, theta, queries)
    assert_allclose(model.predict(queries, return_std=True), [mean, std], atol=1e-9)
    assert_allclose(model.predict(queries), mean, atol=1e-9)


@problems
def test_gradient_passes_finite_differences(seed, rows, tags):
    X, y, theta, _ = problem(seed, rows, tags)
    likelihood = GaussianProcess(optimize=False).fit(X, y).log_marginal_likelihood
    nudges = 1e-5 * np.eye(len(theta))
    slopes = [(likelihood(theta + nudge) - likelihood(theta - nudge)) / 2e-5 for nudge in nudges]
    assert_allclose(likelihood(theta, eval_gradient=True)[1], slopes, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("rows", "tags"), [(30, 2), (211, 8), (450, 3)])
def test_equals_scikit_learn(rows, tags):
    X, y, theta, queries = problem(0, rows, tags)
    kernel = RBF(np.exp(-theta[:-2] / 2)) * ConstantKernel(np.exp(theta[-2]))
    kernel += WhiteKernel(np.exp(theta[-1]))
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None, normalize_y=True)
    peer.fit(reference.standardised(X, X), y)
    model = GaussianProcess(theta, optimize=False).fit(X, y)
    value, gradient = model.log_marginal_likelihood(theta, eval_gradient=True)
    their_value, their_gradient = peer.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    assert_allclose(value, their_value, rtol=1e-10)
    assert_allclose(gradient * np.r_[[-2] * tags, 1, 1], their_gradient, atol=1e-8)
    theirs = peer.predict(reference.standardised(queries, X), return_std=True)
    assert_allclose(model.predict(queries, return_std=True), theirs, atol=1e-8)


@pytest.mark.parametrize("rows", [150, 1100])
def test_tuning_finds_the_relevant_tag_and_the_noise(rows):
    X, y, _, _ = problem(0, rows, 4)
    model = GaussianProcess().fit(X, y)
    assert model.relevance_[0] > 30 * model.relevance_[1:].max()
    assert y.std() * np.exp(model.theta_[-1] / 2) == pytest.approx(1, abs=0.15)
    assert abs(model.log_marginal_likelihood(eval_gradient=True)[1]).max() < 1e-3 * rows


def test_a_row_does_not_depend_on_its_company_or_the_threads():
    X, y, _, _ = problem(0, 500, 5)
    results = []
    for threads in (1, 3, 0):
        _core.set_threads(threads)
        model = GaussianProcess(max_steps=3).fit(X, y)
        results.append(np.array(model.predict(X, return_std=True)))
    assert_array_equal(results[0], results[1])
    assert_array_equal(model.predict(X[77:78], return_std=True), results[0][:, 77:78])


def test_noise_free_labs_are_interpolated():
    X = np.linspace(0, 6, 80)[:, None]
    mean, std = GaussianProcess().fit(X[::2], np.sin(X[::2, 0])).predict(X[:-1], return_std=True)
    assert_allclose(mean, np.sin(X[:-1, 0]), atol=1e-3)
    assert 0 < std.min() <= std.max() < 1e-2


def test_repeated_rows_without_noise_get_jitter():
    X = np.repeat([[0.0], [1.0], [2.0]], 4, axis=0)
    y = X[:, 0] + np.tile([-0.1, 0.1], 6)
    mean, std = GaussianProcess([0, 0, -100], optimize=False).fit(X, y).predict(X, return_std=True)
    assert_allclose(mean, X[:, 0], atol=1e-2)
    assert (std >= 0).all()


def test_a_subset_keeps_a_regime_that_recurs_with_its_stride():
    X = np.random.default_rng(0).normal(size=(5000, 2))
    X[7::50, 0] += 20
    with pytest.warns(UserWarning, match="100 of the 5,000 rows"):
        model = GaussianProcess(max_rows=100).fit(X, X[:, 0])
    assert len(np.unique(model.support_)) == 100
    assert model.predict([[20.0, 0.0]]) == pytest.approx(20, abs=0.5)


def test_too_many_rows_are_refused_with_the_memory_needed():
    X = np.arange(50_000.0)[:, None]
    with pytest.raises(ValueError, match="60 GB"):
        GaussianProcess(max_rows=50_000).fit(X, X[:, 0])


@pytest.mark.parametrize("theta", [[0, 0], [0, 0, np.nan], [0, 0, 1e9], "auto", [[0, 0, 0]]])
def test_a_bad_theta_is_refused(theta):
    with pytest.raises(ValueError, match="theta must be 3 numbers"):
        GaussianProcess(theta).fit([[0.0], [1.0]], [0.0, 1.0])
