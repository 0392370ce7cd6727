import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

from softcore.models import PCASelector
from tests.reference.gp import principal_tags


def two_groups(rows=120):
    """Two hidden causes, and three tags that follow each."""
    random = np.random.default_rng(0)
    causes = random.normal(size=(rows, 2))
    return causes, np.repeat(causes, 3, axis=1) + 0.1 * random.normal(size=(rows, 6))


@given(st.integers(0, 1000), st.integers(3, 12), st.integers(1, 3))
def test_matches_the_reference(seed, tags, count):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, tags)) @ random.normal(size=(tags, tags))
    selector = PCASelector(count).fit(X)
    assert selector.selected_.tolist() == principal_tags(X, count)
    assert_array_equal(selector.transform(X), X[:, np.sort(selector.selected_)])


def test_auto_keeps_one_tag_of_each_group_and_no_flat_one():
    _, X = two_groups()
    X = np.c_[X[:, :5], np.ones(len(X))]
    assert sorted(PCASelector().fit(X).selected_ // 3) == [0, 1]
    assert 5 not in PCASelector(5).fit(X).selected_


def test_auto_keeps_all_tags_where_the_selection_loses_the_target():
    _, X = two_groups()
    assert PCASelector().fit(X, X[:, 0] - X[:, 1]).get_support().all()
    chosen = PCASelector().fit(X).selected_
    assert_array_equal(PCASelector().fit(X, np.sin(X[:, chosen]).sum(axis=1)).selected_, chosen)


def test_more_inputs_than_tags_are_refused():
    with pytest.raises(ValueError, match="n_inputs is 7, but X has only 6"):
        PCASelector(7).fit(two_groups()[1])


def test_passes_the_estimator_checks():
    assert all(
        check["status"] != "failed" for check in check_estimator(PCASelector(), on_skip=None)
    )
