import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition
from sklearn.utils.estimator_checks import check_estimator

from softcore import _core
from softcore.models import KernelPCA
from tests.reference.kernel import mixed_kernel, standardise
from tests.reference.kpca import kernel_pca, with_signs_of


def table(rows, tags, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, tags)) * 3 + 50


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([12, 64, 65, 129, 203, 450]),
    tags=st.integers(2, 9),
    count=st.integers(1, 8),
    kernel=st.sampled_from(["gaussian", "polynomial"]),
)
def test_equals_the_full_eigendecomposition(seed, rows, tags, count, kernel):
    X, new = table(rows, tags, seed), table(7, tags, seed + 1)
    model = KernelPCA(count, kernel=kernel, sigma=2.0, degree=3).fit(X)
    Z, mix = standardise(X), float(kernel == "polynomial")
    K, K_new = (mixed_kernel(rows, Z, 2.0, mix, 3) for rows in (Z, standardise(new, X)))
    values, shares, scores = kernel_pca(K, K_new, count)
    assert_allclose(model.eigenvalues_, values, rtol=1e-9)
    assert_allclose(model.explained_variance_ratio_, shares, rtol=1e-9)
    assert_allclose(with_signs_of(model.transform(new), scores), scores, atol=1e-6)


@pytest.mark.parametrize("rows", [40, 300, 700])
def test_equals_scikit_learn_up_to_sign(rows):
    X = table(rows, 6)
    peer = decomposition.KernelPCA(8, kernel="rbf", gamma=1 / 50, eigen_solver="dense")
    expected = peer.fit_transform(X)
    found = KernelPCA(8, sigma=5.0, scale=False).fit_transform(X)
    assert_allclose(with_signs_of(found, expected), expected, atol=1e-8)


@pytest.mark.parametrize("rows", [50, 500])
@pytest.mark.parametrize("share", [0.5, 0.85, 0.999])
def test_a_share_keeps_the_fewest_components_that_reach_it(rows, share):
    reached = KernelPCA(share).fit(table(rows, 5)).explained_variance_ratio_.cumsum()
    assert reached[-2] < share <= reached[-1]


@pytest.mark.parametrize("rows", [30, 500])
def test_drops_eigenvalues_that_are_only_rounding(rows):
    X = np.tile(table(5, 3), (rows // 5, 1))
    model = KernelPCA(10)
    scores = model.fit_transform(X)
    assert scores.shape == (rows, 4)
    assert_allclose(model.transform(X), scores, atol=1e-9)


@pytest.mark.parametrize("rows", [1, 10, 200])
def test_identical_rows_score_zero(rows):
    model = KernelPCA().fit(np.full((rows, 3), 0.3))
    assert_array_equal(model.transform(table(4, 3)), np.zeros((4, 1)))


@pytest.mark.parametrize("factors", [7, 9])
def test_finds_every_copy_of_a_repeated_eigenvalue(factors):
    design = np.array(list(itertools.product([-1.0, 1.0], repeat=factors)))
    K = mixed_kernel(design, design, 3.0)
    found = KernelPCA(factors + 2, sigma=3.0).fit(design).eigenvalues_
    assert_allclose(found, kernel_pca(K, K, factors + 2)[0], rtol=1e-9)


@pytest.mark.parametrize("sigma", [1e-200, 0.05, 30.0, 1e4, 1e200])
def test_fit_transform_equals_fit_then_transform_at_any_width(sigma):
    X, model = table(300, 3), KernelPCA(12, sigma=sigma)
    assert_allclose(model.fit_transform(X), model.transform(X), atol=1e-7)


def test_signs_do_not_depend_on_the_order_of_rows():
    X = table(200, 4)
    assert_allclose(KernelPCA().fit(X[::-1]).transform(X), KernelPCA().fit_transform(X), atol=1e-7)


def test_gives_one_result_on_any_number_of_threads():
    X, found = table(1200, 4), []
    for threads in (1, 3, 0):
        _core.set_threads(threads)
        found.append(KernelPCA(6).fit_transform(X))
    assert_array_equal(found[0], found[1])


def test_many_rows_are_projected_on_a_subset():
    X, model = table(3000, 3) * [1, 1, 0] + table(3000, 1), KernelPCA(1, max_rows=400)
    scores = model.fit_transform(X)
    assert len(model.centres_) == 400
    assert abs(np.corrcoef(scores.T, KernelPCA(1).fit_transform(X).T)[0, 1]) > 0.99


@pytest.mark.parametrize(
    "bad",
    [
        {"n_components": 0},
        {"n_components": 1.5},
        {"n_components": None},
        {"kernel": "cosine"},
        {"sigma": 0},
        {"max_rows": 10**6},
    ],
)
def test_names_a_bad_parameter(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        KernelPCA(**bad).fit(table(10, 2))


def test_refuses_a_polynomial_that_overflows():
    model = KernelPCA(kernel="polynomial", degree=5).fit(table(20, 2))
    with pytest.raises(ValueError, match="overflows"):
        model.transform(np.full((1, 2), 1e100))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_the_checks_of_scikit_learn():
    check_estimator(KernelPCA())
