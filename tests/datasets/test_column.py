import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from softcore.datasets import distillation_column


def explained(data, lags):
    rows = data.reports.final().row
    X = np.column_stack([data.X[rows - lag, tag] for tag, lag in enumerate(lags)])
    changes = np.diff(X, axis=0), np.diff(np.log(data.y[rows]))
    return LinearRegression().fit(*changes).score(*changes)


def test_tags_act_after_their_dead_times_unless_uninformative():
    lags = [20, 17, 12, 6, 9]
    assert explained(distillation_column(), lags) > 0.85
    assert explained(distillation_column(), [0] * 5) < 0.7
    assert explained(distillation_column(informative=False), lags) < 0.06


def test_labs_are_late_and_a_seed_gives_one_plant():
    data = distillation_column(5)
    delays = (data.reports.reported - data.reports.sampled) / 60
    assert data.dated
    assert 150 <= delays.min() < delays.max() <= 200
    assert np.array_equal(data.X, distillation_column(5).X)
    assert not np.array_equal(data.X, distillation_column(5, random_state=1).X)


def test_faults_change_only_two_labs_and_one_tag():
    clean, faulty = distillation_column(10), distillation_column(10, faults=True)
    assert (clean.reports.value != faulty.reports.value).sum() == 2
    assert (clean.X != faulty.X).any(axis=0).sum() == 1


def test_bad_parameters_are_named():
    with pytest.raises(ValueError, match="days"):
        distillation_column(0)
