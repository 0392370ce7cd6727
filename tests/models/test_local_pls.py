import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from softcore.models import PLS, LocalPLS
from tests.reference import pls as reference


def curved(seed, rows=80, tags=3, outputs=1):
    random = np.random.default_rng(seed)
    Z = random.normal(size=(rows, tags))
    Y = np.sin(1.5 * Z[:, :1] + np.arange(outputs)) + 0.05 * random.normal(size=(rows, outputs))
    return Z * random.uniform(0.1, 10, tags) + 50, Y


@given(
    st.builds(
        curved, st.integers(0, 999), st.integers(20, 300), st.integers(1, 30), st.integers(1, 3)
    ),
    st.integers(1, 4),
    st.floats(0.3, 10),
)
def test_equals_the_reference(data, components, locality):
    (queries, X), Y = np.split(data[0], [5]), data[1][5:]
    scale = X.std(axis=0), Y.std(axis=0)
    expected = [reference.local(X, Y, components, locality, query, scale) for query in queries]
    assert_allclose(LocalPLS(components, locality).fit(X, Y).predict(queries), expected, atol=1e-8)


def test_a_wide_locality_gives_plain_pls_and_a_narrow_one_the_nearest_lab():
    X, Y = curved(0)
    assert_allclose(LocalPLS(2, 1e12).fit(X, Y).predict(X), PLS(2).fit(X, Y).predict(X), atol=1e-9)
    assert_allclose(LocalPLS(2, 1e-320).fit(X, Y).predict(X + 1e-6), Y)


def test_auto_takes_the_least_held_out_error():
    X, Y = curved(1, rows=40, tags=2)
    scale = X.std(axis=0), Y.std(axis=0)

    def error(components, locality):
        return sum(
            (
                reference.local(
                    np.delete(X, out, 0), np.delete(Y, out, 0), components, locality, X[row], scale
                )
                - Y[row]
            )
            ** 2
            for out in reference.blocks(len(X))
            for row in out
        )

    model = LocalPLS().fit(X, Y)
    least = min(error(k, locality) for k in (1, 2) for locality in (16, 4, 2, 1, 0.5, 0.25, 0.125))
    assert error(model.n_components_, model.locality_) == pytest.approx(least)


def test_follows_a_curve_that_plain_pls_cannot():
    X, Y = curved(0, rows=500, tags=2)
    assert LocalPLS().fit(X[100:], Y[100:]).score(X[:100], Y[:100]) > 0.95
    assert PLS().fit(X[100:], Y[100:]).score(X[:100], Y[:100]) < 0.7


@pytest.mark.parametrize("distance", [1e3, 1e20, 1e140])
def test_a_query_far_from_every_lab_gets_a_finite_estimate(distance):
    X, Y = curved(0)
    assert np.isfinite(LocalPLS(2, 0.1).fit(X, Y).predict(X[:3] + distance)).all()
