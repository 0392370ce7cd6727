import numpy as np
from numpy.testing import assert_array_equal

from softcore.datasets import polymer_reactor


def test_a_seed_gives_one_plant():
    first, again, other = (polymer_reactor(2, random_state=seed) for seed in (1, 1, 2))
    assert_array_equal(first.X, again.X)
    assert_array_equal(first.y, again.y)
    assert not np.allclose(first.X, other.X)


def test_grades_differ_in_melt_index_and_hydrogen_raises_it():
    data = polymer_reactor(24)
    levels = []
    for grade in ("pipe", "raffia", "fibre"):
        rows = (data.grade == grade) & np.isfinite(data.y)
        levels.append(np.median(data.y[rows]))
        hydrogen = data.X[rows, data.tags.index("hydrogen_1")]
        assert np.corrcoef(hydrogen, data.y[rows])[0, 1] > 0.5
    assert 2 * levels[0] < levels[1] < levels[2] / 2


def test_labs_are_sparse_and_late():
    labs = polymer_reactor(2, lab_every=24, lab_delay="3h").reports
    assert_array_equal(labs.row, np.arange(0, 288, 24))
    assert_array_equal(labs.reported - labs.sampled, 3 * 3600)
