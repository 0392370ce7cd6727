import numpy as np
import pytest
from numpy.testing import assert_array_equal

from softcore.datasets import fermenter


def test_labs_are_sparse_late_and_near_the_truth():
    data = fermenter(3, lab_every=10, lab_delay=4, lab_noise=0.02)
    truth = fermenter(3, lab_every=1, lab_noise=0)
    assert_array_equal(data.X, truth.X)
    assert data.batches == [1, 2, 3]
    assert_array_equal(np.isfinite(data.y), data.time % 10 == 0)
    assert (data.labs["reported_at"] - data.labs["sampled_at"] == 4).all()
    assert np.nanstd(data.y / truth.y) == pytest.approx(0.02, rel=0.3)


@pytest.mark.parametrize("hours", [60, 1000])
def test_the_culture_grows_within_what_its_sugar_allows(hours):
    data = fermenter(2, hours=hours, lab_every=1, lab_noise=0)
    start, end = data.y[data.batch == 1][[0, -1]]
    assert 10 * start < end < 200
    assert (data.y > 0).all()
    assert np.isfinite(data.X).all()


def test_a_seed_gives_one_plant():
    assert_array_equal(fermenter(2, random_state=1).X, fermenter(2, random_state=1).X)
    assert fermenter(2, random_state=1).y[0] != fermenter(2, random_state=2).y[0]
