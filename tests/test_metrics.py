import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as theirs

from softcore import metrics


@given(st.integers(0, 10_000), st.integers(2, 50))
def test_scores_are_scikit_learns_on_the_rows_with_a_lab(seed, labs):
    y, estimate = np.random.default_rng(seed).normal(size=(2, labs))
    expected = {
        "rmse": theirs.root_mean_squared_error(y, estimate),
        "r2": theirs.r2_score(y, estimate),
        "mae": theirs.mean_absolute_error(y, estimate),
        "max_error": theirs.max_error(y, estimate),
        "mre": theirs.mean_absolute_percentage_error(y, estimate),
        "relative_rmse": theirs.root_mean_squared_error(np.ones(labs), estimate / y),
    }
    sparse = np.r_[np.nan, y, np.nan], np.r_[1e9, estimate, np.nan]
    assert metrics.scores(*sparse) == pytest.approx(expected)


def test_relative_scores_skip_labs_of_zero():
    scores = metrics.scores([0, 2, -4], [5, 3, -4])
    assert (scores.mre, scores.relative_rmse) == pytest.approx((0.25, 0.125**0.5))
    assert np.isnan(metrics.mre([0], [1]))


def test_an_interval_holds_its_ends_and_counts_only_at_labs():
    scores = metrics.scores([1, 2, 5, np.nan], [2] * 4, [1, 1, 1, 0], [3, 2, 4, 100])
    assert (scores.coverage, scores.mean_interval_width) == pytest.approx((2 / 3, 2))


def test_constant_labs_and_no_labs():
    assert (metrics.r2([0.1] * 3, [0.1] * 3), metrics.r2([0.1] * 3, [0.2] * 3)) == (1, 0)
    assert np.isnan(list(metrics.scores([np.nan], [1], [0], [2]).values())).all()


def test_a_column_is_not_broadcast_against_a_row():
    assert metrics.rmse(pd.Series([1, 2, 3]), np.array([[1], [2], [3]])) == 0
    with pytest.raises(ValueError, match="one shape"):
        metrics.rmse([1, 2, 3], [2])


@pytest.mark.parametrize(("y", "estimate"), [(1, np.nan), (1, np.inf), (np.inf, 1)])
def test_a_bad_number_at_a_lab_is_refused(y, estimate):
    with pytest.raises(ValueError, match="finite"):
        metrics.mae([y], [estimate])
