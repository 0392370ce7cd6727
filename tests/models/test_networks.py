import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from softcore.metrics import mae, mre, rmse
from softcore.models import BaggedNetworks, KernelPCA, KPCABagging, LMNetwork
from tests.reference import network


def plant(rows, tags=3, seed=0, noise=0.2):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, tags))
    return X, 10 + np.sin(2 * X[:, 0]) + X[:, -1] + noise * random.normal(size=rows)


def test_the_reference_jacobian_passes_finite_differences():
    Z, w = plant(9)[0], np.random.default_rng(0).normal(size=21)
    moves = [network.output(w + h, Z) - network.output(w - h, Z) for h in 1e-6 * np.eye(21)]
    assert_allclose(network.jacobian(w, Z), np.transpose(moves) / 2e-6, atol=1e-8)


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([14, 41, 300]),
    tags=st.integers(1, 12),
    hidden=st.integers(1, 6),
    decay=st.sampled_from([0.0, 0.3, "auto"]),
)
def test_takes_the_steps_of_the_reference(seed, rows, tags, hidden, decay):
    X, y = plant(rows, tags, seed)
    model = LMNetwork(hidden, goal=0, weight_decay=decay, early_stopping=False, random_state=seed)
    start, Z, target = network.scaled_problem(model.set_params(max_iter=0).fit(X, y), X, y)
    model.set_params(max_iter=5).fit(X, y)
    expected = network.levenberg_marquardt(start, Z, target, model.n_iter_, decay)
    assert model.n_iter_ > 1
    assert_allclose(network.scaled_problem(model, X, y)[0], expected, atol=1e-6)
    assert_allclose(model.predict(X), network.output(model.networks_[0], Z), rtol=1e-12)


def test_stops_at_the_first_step_that_meets_the_goal():
    X, y = plant(80, noise=0)
    model = LMNetwork(goal=0.01, early_stopping=False).fit(X, y)
    earlier = clone(model).set_params(max_iter=model.n_iter_ - 1).fit(X, y)
    assert model.score(X, y) >= 0.99 > earlier.score(X, y)


def test_early_stopping_restores_the_best_weights():
    X, y = plant(40, noise=1.0)
    model = LMNetwork(10).fit(X, y)
    best = LMNetwork(10, max_iter=model.n_iter_ - 6).fit(X, y)
    assert_array_equal(model.networks_, best.networks_)
    new, truth = plant(500, seed=1, noise=0)
    unstopped = LMNetwork(10, early_stopping=False).fit(X, y)
    assert rmse(truth, model.predict(new)) < 0.6 * rmse(truth, unstopped.predict(new))


@given(seed=st.integers(0, 999), members=st.integers(1, 12))
def test_fusion_follows_its_formula_to_where_the_trace_settles(seed, members):
    X, y = plant(40, seed=seed)
    model = BaggedNetworks(3, members, random_state=seed).fit(X, y)
    Y = model.predict_members(X)
    ridges = np.mean(((Y.T - y) ** 2).sum(axis=1)) * 10 ** np.arange(-4, 2.1, 0.5)
    assert_allclose(model.ridges_, ridges)
    assert_allclose(
        model.ridge_trace_, [network.fusion_weights(Y, y, k) for k in ridges], atol=1e-6
    )
    moves = np.abs(np.diff(model.ridge_trace_, axis=0)).max(axis=1)
    settled = next(j for j in range(13) if (moves[j:] <= min(0.05, 0.5 / members)).all())
    assert model.ridge_ == model.ridges_[settled]
    assert model.weights_.sum() == pytest.approx(1, abs=1e-12)
    assert_allclose(model.predict(X), Y @ model.ridge_trace_[settled])


def test_fusion_equals_a_general_constrained_solver():
    X, y = plant(60)
    model = BaggedNetworks(3, 6).fit(X, y)
    Y = model.predict_members(X)
    solved = minimize(
        lambda theta: np.sum((Y @ theta - y) ** 2) + model.ridge_ * theta @ theta,
        np.full(6, 1 / 6),
        constraints={"type": "eq", "fun": lambda theta: theta.sum() - 1},
        tol=1e-13,
    )
    assert_allclose(model.weights_, solved.x, atol=1e-5)


def test_a_smaller_ensemble_is_a_prefix_of_a_larger():
    X, y = plant(50)
    small, large = (BaggedNetworks(3, members).fit(X, y) for members in (3, 7))
    assert_array_equal(small.networks_, large.networks_[:3])
    assert len(np.unique(large.networks_, axis=0)) == 7


@pytest.mark.parametrize(("level", "metric"), [(0, mre), (-10, mae)])
def test_the_papers_grid_takes_the_least_training_error(level, metric):
    X, y = plant(35, tags=5)
    model = KPCABagging("auto", "auto", n_components=0.85, sigma=15, selection="training")
    grid, t = model.fit(X, y + level).grid_, model.n_components_
    assert set(grid["hidden"]) == set(range(t - 2, t + 3))
    assert set(grid["members"]) == set(range(2, 11))
    best = grid["error"].argmin()
    assert (model.hidden_, model.n_estimators_) == (grid["hidden"][best], grid["members"][best])
    assert grid["error"][best] == pytest.approx(metric(y + level, model.predict(X)), rel=1e-6)


def test_the_default_grid_chooses_sigma_and_width_on_rows_left_out():
    X, y = plant(41)
    model = KPCABagging().fit(X, y)
    grid = {name: column[model.grid_["members"] == 10] for name, column in model.grid_.items()}
    assert_allclose(np.unique(grid["sigma"]), KernelPCA().fit(X).sigma_ * np.array([0.5, 1, 2]))
    best = grid["error"].argmin()
    assert (model.sigma_, model.hidden_) == (grid["sigma"][best], grid["hidden"][best])
    assert model.search_trace_[-1] == grid["error"][best] > 1.2 * mre(y, model.predict(X))
    assert len(model.weights_) == 30


def test_bagging_beats_one_network_with_and_without_kpca():
    new, truth = plant(300, tags=5, seed=99, noise=0)
    models = KPCABagging(), LMNetwork(), make_pipeline(KernelPCA(), LMNetwork())
    plants = [plant(35, tags=5, seed=seed) for seed in range(5)]
    errors = [[rmse(truth, model.fit(*data).predict(new)) for model in models] for data in plants]
    bagged, *single = np.median(errors, axis=0)
    assert bagged < 0.95 * min(single)


@pytest.mark.parametrize("model", [LMNetwork("auto"), KPCABagging(3, 3)], ids=repr)
def test_readings_far_outside_the_history_give_finite_estimates(model):
    X, y = plant(30)
    far = np.array([[1e149, -1e149, 1e149], [0, 0, 0]])
    assert np.isfinite(model.fit(X * 1e-150, y).predict(far)).all()


@pytest.mark.parametrize(
    "bad",
    [
        {"hidden": 0},
        {"n_estimators": 10**6},
        {"max_samples": 0},
        {"max_samples": 1.5},
        {"selection": "best"},
        {"goal": -1},
        {"weight_decay": "much"},
        {"sigma": -1},
        {"n_components": 2.5},
    ],
)
def test_names_a_bad_parameter(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        KPCABagging(**bad).fit(*plant(20))
