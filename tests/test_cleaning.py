import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

from softcore import ProcessData
from softcore.cleaning import MovingAverage, MovingMedian, ThreeSigma
from tests.reference.cleaning import causal_filter

FILTERS = [(MovingAverage, np.nanmean), (MovingMedian, np.nanmedian)]


@pytest.mark.parametrize(("kind", "summary"), FILTERS)
@given(seed=st.integers(0, 999), rows=st.integers(1, 40), window=st.integers(1, 50))
def test_a_filter_summarises_each_reading_and_those_before_it(kind, summary, seed, rows, window):
    random = np.random.default_rng(seed)
    X = random.choice([np.nan, -0.0, 0.0, 1.0, *random.normal(size=6)], size=(rows, 2))
    assert_allclose(kind(window).fit_transform(X), causal_filter(X, window, summary), atol=1e-14)


def test_a_huge_spike_leaves_no_trace_once_it_is_out_of_the_window():
    X = np.array([[1.0], [1e30], [2.0], [3.0], [4.0], [5.0]])
    assert_array_equal(MovingAverage(2).fit_transform(X)[3:, 0], [2.5, 3.5, 4.5])


def test_no_window_crosses_a_batch_or_a_gap():
    X, time = np.arange(7.0)[:, None], [0, 1, 2, 3, 4, 50, 51]
    data = ProcessData(X, X[:, 0], lab_delay=1, time=time, batch=list("aaabbbb"))
    cleaned = MovingAverage(3).fit_transform(data)
    assert_array_equal(cleaned.X[:, 0], [0, 0.5, 1, 3, 3.5, 5, 5.5])
    assert_array_equal(cleaned.y, data.y)
    assert_array_equal(data.X, X)


def test_the_rule_uses_the_limits_that_it_was_fitted_on():
    history = np.array([[9.0, 0.3, np.nan], [11.0, 0.1 + 0.2, np.nan], [np.nan, 0.3, np.nan]])
    later = np.array([[13.0, 5.0, 1.0], [13.1, 0.3, np.nan], [6.9, 0.3, 2.0]])
    expected = later.copy()
    expected[1:, 0] = np.nan
    assert_array_equal(ThreeSigma().fit(history).transform(later), expected)


def test_refuses_tags_in_another_order():
    rule = ThreeSigma().fit(ProcessData(np.eye(2), tags=["a", "b"]))
    with pytest.raises(ValueError, match="not those that fit saw"):
        rule.transform(ProcessData(np.eye(2), tags=["b", "a"]))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("cleaner", [MovingAverage(1), MovingMedian(1), ThreeSigma()], ids=repr)
def test_passes_the_checks_of_scikit_learn(cleaner):
    check_estimator(cleaner)
