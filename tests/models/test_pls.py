import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression

from softcore import _core
from softcore.models import PLS
from tests.reference import pls as reference

ALGORITHMS = ["auto", "nipals"]


def table(seed, rows, tags, outputs=1):
    """Correlated tags in mixed units, and noisy outputs."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, tags)) + random.normal(size=(rows, 3)) @ random.random((3, tags))
    Y = X @ random.normal(size=(tags, outputs)) + random.normal(size=(rows, outputs))
    return X * random.uniform(0.5, 5, tags) + 20, Y * random.uniform(0.5, 5, outputs) - 7


tables = st.builds(
    table, st.integers(0, 999), st.integers(8, 200), st.integers(1, 70), st.integers(1, 4)
)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(tables, st.integers(1, 5), st.booleans())
def test_equals_the_reference(algorithm, data, components, scale):
    X, Y = data
    model = PLS(components, scale=scale, algorithm=algorithm).fit(X, Y)
    x_std, y_std = (X.std(axis=0), Y.std(axis=0)) if scale else (1, 1)
    fit = reference.nipals(X / x_std, Y / y_std, components)
    left = (X - X.mean(axis=0)) / x_std - fit.T @ fit.P.T
    for found, expected in [
        (model.predict(X), fit.predict(X / x_std) * y_std),
        (X @ model.coef_.T + model.intercept_, model.predict(X)),
        (model.x_weights_, fit.W),
        (model.x_loadings_, fit.P),
        (model.y_loadings_, fit.Q),
        (model.transform(X), fit.T),
        (model.vip_, reference.vip(fit)),
        (model.t2(X), (fit.T**2 / fit.T.var(axis=0)).sum(axis=1)),
        (model.spe(X), (left**2).sum(axis=1)),
    ]:
        assert_allclose(found, expected, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(100, 70, 1), (30, 200, 1), (3000, 40, 1), (150, 20, 3)])
def test_equals_scikit_learn(algorithm, scale, shape):
    X, Y = table(0, *shape)
    peer = PLSRegression(8, scale=scale, tol=1e-28, max_iter=100_000).fit(X[10:], Y[10:])
    model = PLS(8, scale=scale, algorithm=algorithm).fit(X[10:], Y[10:])
    assert_allclose(model.predict(X), peer.predict(X), rtol=0, atol=1e-8)


@given(tables.filter(lambda data: len(data[0]) > 30))
def test_auto_takes_the_components_with_the_least_held_out_error(data):
    X, Y = data[0][:, :8], data[1]

    def error(components):
        misses = [
            reference.predict(np.delete(X, out, 0), np.delete(Y, out, 0), components, X[out])
            - Y[out]
            for out in reference.blocks(len(X))
        ]
        return ((np.concatenate(misses) / Y.std(axis=0)) ** 2).sum()

    errors = [error(components) for components in range(1, X.shape[1] + 1)]
    assert errors[PLS().fit(X, Y).n_components_ - 1] == pytest.approx(min(errors), rel=2e-6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(st.integers(0, 999), st.sampled_from([12, 40, 2000]), st.integers(1, 5), st.booleans())
def test_stops_at_the_rank_when_tags_come_in_two_units(algorithm, seed, rows, tags, scale):
    X, Y = table(seed, rows, tags)
    both = np.c_[X, 1.8 * X + 32, np.full(rows, 0.3)]
    model = PLS(50, scale=scale, algorithm=algorithm).fit(both[2:], Y[2:])
    assert model.n_components_ == tags
    assert_allclose(model.predict(both), PLS(tags).fit(X[2:], Y[2:]).predict(X), atol=1e-8)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("unit", [1e-140, 1e140])
def test_extreme_units_do_not_overflow(scale, unit):
    X, Y = table(0, 50, 6)
    expected = PLS(3, scale=scale).fit(X, Y).predict(X)
    found = PLS(3, scale=scale).fit(X * unit, Y * unit).predict(X * unit)
    assert_allclose(found / unit, expected, rtol=1e-10)


def test_without_scaling_a_tiny_tag_still_counts():
    X, Y = table(0, 200, 3)
    X *= [1e6, 1, 1e-2]
    least_squares = PLS(3).fit(X, Y).predict(X)
    assert_allclose(PLS(3, scale=False).fit(X, Y).predict(X), least_squares, atol=1e-5)


def test_constant_labs_leave_no_components():
    X, _ = table(0, 20, 3)
    model = PLS().fit(X, np.full(20, 0.1))
    assert model.transform(X).shape == (20, 0)
    assert_array_equal(np.r_[model.t2(X), model.vip_, model.coef_], 0)
    assert model.intercept_ == 0.1


@pytest.mark.parametrize("shape", [(20_000, 40), (600, 2000)], ids=["tall", "wide"])
def test_a_fit_large_enough_for_threads_is_right_and_repeats(shape):
    X, Y = table(0, *shape)
    found = []
    for threads in (1, 3, 0):
        _core.set_threads(threads)
        found.append(PLS(4).fit(X, Y).predict(X))
    assert_array_equal(found[0], found[1])
    assert_allclose(found[0], reference.predict(X, Y, 4, X), atol=1e-8)
