import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from softcore import ProcessData
from softcore.models import DynamicPLS, MovingWindowPLS
from tests.reference import pls as reference

seeds = st.integers(0, 999)
lag_windows = st.lists(
    st.lists(st.integers(0, 6), min_size=2, max_size=2).map(sorted), min_size=3, max_size=3
)


def plant(seed, rows=150, outputs=1, every=2):
    """Three tags, of which the first acts after 4 rows and the second after 1."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3)) * [1, 10, 0.1] + [0, 300, 5]
    acting = reference.lagged(X, [(4, 4), (1, 1)]) / [1, 10]
    Y = acting @ random.uniform(1, 2, (2, outputs)) + 0.1 * random.normal(size=(rows, outputs))
    Y[np.arange(rows) % every > 0] = np.nan
    return X, Y


def stds(Z, Y):
    drawn = np.isfinite(Y[:, 0])
    return Z[drawn].std(axis=0), Y[drawn].std(axis=0)


@given(seeds, lag_windows, st.integers(1, 3), st.integers(1, 3))
def test_dynamic_pls_is_pls_on_the_lag_matrix(seed, delays, components, outputs):
    X, Y = plant(seed, outputs=outputs)
    model = DynamicPLS(delays, components).fit(X, Y)
    Z = reference.lagged(X, delays)
    assert_allclose(model.predict(X), reference.predict(Z[::2], Y[::2], components, Z))
    equation = X[100 - model.coef_lag_, model.coef_tag_] @ model.coef_.T + model.intercept_
    assert_allclose(equation, model.predict(X)[100])


@given(seeds, lag_windows, st.integers(5, 90), st.integers(1, 3), st.booleans())
def test_the_frozen_model_is_that_of_the_last_window(seed, delays, window, outputs, rescale):
    X, Y = plant(seed, outputs=outputs)
    model = MovingWindowPLS(delays, 3, window, rescale=rescale).fit(X, Y)
    Z = reference.lagged(X, delays)
    scale = None if rescale else stds(Z, Y)
    assert_allclose(
        model.predict(X), reference.predict(Z[::2][-window:], Y[::2][-window:], 3, Z, scale)
    )


def test_no_lag_crosses_a_batch_or_a_gap():
    X, Y = plant(0)
    rows, delays = np.arange(150), [(2, 5), (0, 1), (3, 3)]
    data = ProcessData(X, Y, lab_delay=0, time=rows + 30 * (rows >= 100), batch=rows // 50 > 0)
    Z = reference.lagged(X, delays, first_row=rows // 50 * 50)
    expected = reference.predict(Z[::2], Y[::2], 2, Z)[:, 0]
    assert_allclose(DynamicPLS(delays, 2).fit(data).predict(data), expected)


@given(seeds, st.integers(0, 9))
def test_the_fitness_is_the_rmse_of_a_replay_with_the_lab_delay(seed, delay):
    X, Y = plant(seed, rows=120)
    model = MovingWindowPLS(max_delay=5, population=5, generations=3, random_state=seed)
    model.fit(ProcessData(X, Y, lab_delay=delay))
    Y[120 - delay :] = np.nan
    Z, drawn = reference.lagged(X, model.delays_), np.flatnonzero(np.isfinite(Y))
    scored = drawn[-(-len(drawn) // 3) :]

    def rmse(components):
        replay = reference.moving_window(Z, Y, scored, delay, model.window_, components, stds(Z, Y))
        return np.sqrt(np.mean((replay - Y[scored]) ** 2))

    assert model.search_trace_[-1] == pytest.approx(rmse(model.n_components_))
    assert model.search_trace_[-1] <= min(rmse(1), rmse(2), rmse(12)) * (1 + 2e-6)
    assert (np.diff(model.search_trace_) <= 0).all()
    assert 3 <= model.window_ <= len(drawn) - len(scored)


@pytest.mark.parametrize("kind", [DynamicPLS, MovingWindowPLS])
@pytest.mark.parametrize("outputs", [1, 2])
def test_the_search_finds_the_dead_times(kind, outputs):
    X, Y = plant(0, rows=300, outputs=outputs)
    model = kind(max_delay=12, generations=30).fit(X, Y)
    for (first, last), lag in zip(model.delays_, [4, 1], strict=False):
        assert first <= lag <= last
    assert model.score(*plant(0, rows=300, outputs=outputs)) > 0.99


def test_what_is_given_is_not_searched():
    X, Y = plant(0)
    static = MovingWindowPLS(delays=0, generations=3).fit(X, Y)
    assert_array_equal(static.delays_, np.zeros((3, 2)))
    fixed = MovingWindowPLS(n_components=2, window=9, max_delay=5, generations=3).fit(X, Y)
    assert (fixed.n_components_, fixed.window_) == (2, 9)
    assert fixed.delays_.max() <= 5


def test_labs_that_all_come_back_after_the_last_sample_still_give_a_model():
    X, Y = plant(0)
    Y[60:] = np.nan
    model = MovingWindowPLS(max_delay=5, generations=10).fit(ProcessData(X, Y, lab_delay=80))
    assert 0 < model.search_trace_[-1] < np.nanstd(Y)


def test_many_tags_get_a_bounded_number_of_columns():
    X = np.random.default_rng(0).normal(size=(200, 300))
    model = MovingWindowPLS(population=3, generations=0).fit(X, X[:, 0])
    assert len(model.coef_) <= 300 + 512


def test_a_lag_matrix_too_large_to_hold_is_refused():
    X, Y = plant(0, rows=10_000, every=1)
    with pytest.raises(ValueError, match=r"need 2\.4 GB"):
        DynamicPLS([(0, 10_000)] * 3).fit(X, Y)


@pytest.mark.parametrize(
    "delays", [3, [(0, 1)], [(2, 1)] * 3, [(-1, 1)] * 3, [(0.5, 1)] * 3, [(0, 1), 2, 3], None]
)
def test_bad_delays_are_refused(delays):
    with pytest.raises(ValueError, match="delays"):
        DynamicPLS(delays).fit(*plant(0))
