import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softcore.kernels import kernel_matrix
from tests.reference.kernel import mixed_kernel


@given(
    rows=st.integers(1, 90),
    others=st.integers(1, 90),
    tags=st.sampled_from([1, 2, 7, 64, 300]),
    sigma=st.floats(0.1, 30),
    mix=st.sampled_from([0, 0.3, 1]),
    degree=st.integers(1, 3),
)
def test_equals_the_formula(rows, others, tags, sigma, mix, degree):
    random = np.random.default_rng(rows)
    X, Y = random.normal(size=(rows, tags)), random.normal(size=(others, tags))
    kernel = {"sigma": sigma, "mix": mix, "degree": degree}
    cross, square = kernel_matrix(X, Y, **kernel), kernel_matrix(X, **kernel)
    np.testing.assert_allclose(cross, mixed_kernel(X, Y, **kernel), rtol=1e-12, atol=1e-13)
    np.testing.assert_allclose(square, mixed_kernel(X, X, **kernel), rtol=1e-12, atol=1e-13)
    assert (square == square.T).all()
    assert (kernel_matrix(X[-1:], Y, **kernel) == cross[-1]).all()


def test_keeps_the_digits_of_a_large_tag():
    X = np.arange(5.0)[:, None]
    assert (kernel_matrix(X + 1e9, sigma=1) == kernel_matrix(X, sigma=1)).all()


@pytest.mark.parametrize(("sigma", "expected"), [(1e-300, np.eye(2)), (1e300, np.ones((2, 2)))])
def test_extreme_widths(sigma, expected):
    assert (kernel_matrix([[0], [1]], sigma=sigma) == expected).all()


@pytest.mark.parametrize("form", [np.float32, np.int64, np.asfortranarray, pd.DataFrame])
def test_any_form_of_array(form):
    X = np.arange(12.0).reshape(4, 3)
    assert (kernel_matrix(form(X), sigma=5) == kernel_matrix(X, sigma=5)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sigma": 0}, "sigma"),
        ({"mix": 1.5}, "mix"),
        ({"degree": 0.5}, "degree"),
        ({"Y": np.ones((2, 3))}, "columns"),
        ({"X": [[np.nan]]}, "NaN"),
        ({"X": [[1e100]], "mix": 1, "degree": 3}, "overflows"),
    ],
)
def test_refuses(change, message):
    with pytest.raises(ValueError, match=message):
        kernel_matrix(**{"X": np.ones((2, 2)), "sigma": 1} | change)
