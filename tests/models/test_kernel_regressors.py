import _thread

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from softcore import _core, _progress
from softcore.models import LSSVR, KernelOLS
from tests.reference import kernel as reference

seeds = st.integers(0, 2**16)
kernels = st.fixed_dictionaries(
    {"sigma": st.floats(0.5, 2), "mix": st.sampled_from([0, 0.2, 0.7]), "degree": st.integers(1, 3)}
)
both = pytest.mark.parametrize("model", [KernelOLS, LSSVR])


def plant(rows, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    X = random.uniform(-2, 2, size=(rows, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + noise * random.normal(size=rows)
    return X * [1, 30, 0.01] + 5, 10 + y


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def columns(X, **kernel):
    z = reference.standardise(X)
    return reference.mixed_kernel(z, z, **kernel)


@given(seeds, st.integers(12, 300), kernels, st.sampled_from([1e-5, 0.1]))
def test_selection_equals_the_reference(seed, rows, kernel, ridge):
    X, y = plant(rows, seed)
    model = KernelOLS(**kernel, regularization=ridge, max_terms=25).fit(X, y)
    ridges = np.full(rows, ridge)
    support, fitted, error, _ = reference.forward_selection(columns(X, **kernel), y, ridges, 25)
    assert model.support_.tolist() == support
    assert model.loo_rmse_**2 == pytest.approx(error, rel=1e-5)
    np.testing.assert_allclose(model.predict(X), fitted, atol=1e-7)


@given(seeds, st.integers(20, 120), kernels)
def test_local_regularisation_equals_the_reference(seed, rows, kernel):
    X, y = plant(rows, seed)
    model = KernelOLS(**kernel, max_terms=25).fit(X, y)
    support, fitted, error = reference.locally_regularised(columns(X, **kernel), y, 25)
    assert model.support_.tolist() == support.tolist()
    assert model.loo_rmse_**2 == pytest.approx(error, rel=1e-5)
    np.testing.assert_allclose(model.predict(X), fitted, atol=1e-7)


@given(seeds, st.integers(20, 60), kernels)
def test_loo_error_equals_leaving_each_row_out(seed, rows, kernel):
    X, y = plant(rows, seed)
    model = KernelOLS(**kernel, regularization=0, max_terms=10).fit(X, y)
    terms = np.c_[np.ones(rows), columns(X, **kernel)[:, model.support_]]
    errors = [
        y[row] - terms[row] @ np.linalg.lstsq(np.delete(terms, row, 0), np.delete(y, row))[0]
        for row in range(rows)
    ]
    assert model.loo_rmse_ == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-7)


def test_tags_are_clamped_to_the_training_range():
    X, y = plant(80)
    model = KernelOLS(sigma=1, mix=0.5, degree=3).fit(X, y)
    far, edge = X[:1] + 1e3, X.max(axis=0, keepdims=True)
    assert model.predict(far) == model.predict(edge)
    assert abs(model.set_params(clamp=False).fit(X, y).predict(far)) > 1e6
    with pytest.raises(ValueError, match="overflows"):
        model.predict(X + 1e140)


def test_the_trace_ends_at_the_fitness_of_the_model():
    X, y = plant(60)
    model = KernelOLS(max_iter=5).fit(X, y)
    charge = np.exp(len(model.support_) / 60)
    assert model.search_trace_[-1] == pytest.approx(model.loo_rmse_ * charge)
    model.set_params(fitness="training").fit(X, y)
    assert model.search_trace_[-1] == pytest.approx(rmse(model, X, y), rel=1e-5)


def test_only_auto_parameters_are_tuned():
    model = KernelOLS(sigma=1.25, degree=2, max_iter=3).fit(*plant(40))
    assert (model.sigma_, model.degree_) == (1.25, 2)
    assert len(model.search_trace_) == 4


@given(seeds, st.integers(3, 150), st.floats(0.3, 5), st.floats(0.1, 1e4))
def test_lssvr_equals_the_reference(seed, rows, sigma, C):
    (X, y), (queries, _) = plant(rows, seed), plant(9, seed + 1)
    bias, alpha = reference.lssvr(columns(X, sigma=sigma), y, C)
    K = reference.mixed_kernel(reference.standardise(queries, X), reference.standardise(X), sigma)
    np.testing.assert_allclose(LSSVR(sigma, C).fit(X, y).predict(queries), K @ alpha + bias, 1e-7)


@given(seeds, st.integers(10, 40))
def test_lssvr_is_tuned_on_the_error_of_leaving_each_row_out(seed, rows):
    X, y = plant(rows, seed)
    model = LSSVR(max_iter=3, random_state=seed).fit(X, y)
    K, errors = columns(X, sigma=model.sigma_), []
    for row in range(rows):
        kept = np.arange(rows) != row
        bias, alpha = reference.lssvr(K[kept][:, kept], y[kept], model.C_)
        errors.append(y[row] - K[row, kept] @ alpha - bias)
    assert model.search_trace_[-1] == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-5)


def test_lssvr_past_max_rows_is_close_to_the_exact_model():
    X, y = plant(1500)
    exact, bounded = (LSSVR(1.5, 100, max_rows=most).fit(X, y) for most in (1500, 400))
    assert len(bounded.centres_) == 400
    np.testing.assert_allclose(bounded.predict(X), exact.predict(X), atol=1e-3)


@both
def test_fits_a_curved_plant_in_a_pipeline(model):
    pipeline = make_pipeline(MinMaxScaler(), model()).fit(*plant(200))
    assert rmse(pipeline, *plant(500, seed=1, noise=0)) < 0.12


@both
def test_flat_tags_and_copies_change_nothing(model):
    X, y = plant(50)
    more = np.c_[np.full(50, 0.3), X, 32 - 1.8 * X[:, 1]]
    plain, padded = (model(max_iter=3).fit(tags, y).predict(tags) for tags in (X, more))
    assert (plain == padded).all()


@pytest.mark.parametrize(
    "model",
    [KernelOLS(max_terms=40, max_iter=3), LSSVR(max_rows=300, max_iter=3)],
    ids=["KernelOLS", "LSSVR"],
)
def test_fifty_thousand_rows_give_one_model_at_any_thread_count(model):
    (X, y), (queries, truth), estimates = plant(50_000), plant(500, seed=1, noise=0), []
    try:
        for threads in (1, 3):
            _core.set_threads(threads)
            estimates.append(clone(model).fit(X, y).predict(queries))
    finally:
        _core.set_threads(0)
    assert (estimates[0] == estimates[1]).all()
    assert np.std(estimates[0] - truth) < 0.15


@both
def test_ctrl_c_stops_the_search(model):
    token = _progress.listener.set(lambda *progress: _thread.interrupt_main())
    model = model(n_particles=30)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(*plant(3000))
    finally:
        _progress.listener.reset(token)
    assert not hasattr(model, "dual_coef_")


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (KernelOLS, "sigma", 0),
        (KernelOLS, "mix", 2),
        (KernelOLS, "degree", 1.5),
        (KernelOLS, "regularization", -1),
        (KernelOLS, "max_terms", 0),
        (KernelOLS, "fitness", "test"),
        (KernelOLS, "clamp", "no"),
        (LSSVR, "C", np.inf),
        (LSSVR, "max_rows", 50_000),
        (LSSVR, "n_particles", 0),
    ],
)
def test_refuses(model, name, value):
    with pytest.raises(ValueError, match=name):
        model(**{name: value}).fit(*plant(20))
