import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import BayesianRidge

import softcore
from softcore import ProcessData, SoftSensor
from softcore.datasets import polymer_reactor
from softcore.metrics import rmse
from softcore.models import PLS, DynamicPLS, KPCABagging, LocalPLS, MovingWindowPLS, PerGrade

GAINS = {"A": 2.0, "B": -2.0, "rare": 0.5}


def plant(lag=0, drift=0.0, rare="rare"):
    """Two grades that answer to the first tag in opposite ways, and a few rows of a third."""
    random = np.random.default_rng(0)
    grade = np.array((["A"] * 25 + ["B"] * 25 + ["rare"] * 2) * 8, dtype=object)
    X = random.normal(size=(len(grade), 2))
    gain = np.array([GAINS[label] for label in grade])
    gain[260:] *= 1 + drift
    y = 20 + gain * np.r_[[X[0, 0]] * lag, X[: len(X) - lag, 0]] + 0.05 * random.normal(size=len(X))
    grade[grade == "rare"] = rare
    return ProcessData(X, y, lab_delay=1, grade=grade)


@pytest.mark.parametrize("rare", ["rare", None])
def test_each_grade_gets_its_own_model_and_the_rest_the_fallback(rare):
    data = plant(rare=rare)
    model, known = PerGrade(PLS(2)).fit(data), np.arange(len(data)) < len(data) - 1
    assert model.grades_ == ["A", "B"]
    for grade, trained in [("A", data.grade == "A"), ("B", data.grade == "B"), (rare, True)]:
        expected = PLS(2).fit(data.X[trained & known], data.y[trained & known])
        rows = data.grade == grade
        assert_allclose(model.predict(data)[rows], expected.predict(data.X[rows]))


def test_grades_may_come_beside_plain_arrays_in_any_spelling():
    data = plant()
    numbers = (data.grade == "A").astype(int)
    model = PerGrade(PLS(2)).fit(data.X, data.y, grade=numbers)
    assert model.grades_ == ["0", "1"]
    assert_array_equal(model.predict(data.X, 1.0 * numbers), model.predict(data.X, numbers))
    assert_array_equal(model.predict(data.X), model.fallback_.predict(data.X))


def test_lags_reach_across_a_change_of_grade():
    data = plant(lag=2)
    estimate = PerGrade(DynamicPLS(delays=[(2, 2), (0, 0)], n_components=2)).fit(data).predict(data)
    assert np.abs(estimate - data.y)[data.grade != "rare"].max() < 0.25


def test_a_models_std_comes_through():
    data = plant()
    _, std = PerGrade(BayesianRidge()).fit(data).predict(data, return_std=True)
    assert std[data.grade == "A"].max() < 0.1 < std[data.grade == "rare"].min()
    history, future = data.split(260)
    result = SoftSensor(PerGrade(BayesianRidge())).fit(history).replay(future)
    width = result.upper - result.lower
    assert width[future.grade == "rare"].min() > 3 * np.median(width)


@pytest.mark.parametrize(
    "model",
    [
        KPCABagging(3, 3),
        LocalPLS(),
        MovingWindowPLS(delays=[(0, 1)] * 2, window=12, n_components=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_saved_sensor_steps_as_it_replays_and_doubts_a_rare_grade(model, tmp_path):
    history, future = plant().split(260)
    SoftSensor(PerGrade(model)).fit(history).save(tmp_path / "sensor")
    sensor = softcore.load(tmp_path / "sensor")
    result, labs, common = sensor.replay(future), future.reports, future.grade != "rare"
    assert rmse(future.y[common], result.value[common]) < 0.6
    for row in range(len(future)):
        due = labs[labs.due == row]
        for sampled, value in zip(due.sampled, due.value, strict=True):
            sensor.add_lab(sampled, value)
        estimate = sensor.step(future.time[row], future.X[row], grade=future.grade[row])
        assert estimate.value == pytest.approx(result.value[row], rel=1e-9)
        assert common[row] or estimate.status == "Uncertain"


def test_each_grades_model_goes_on_learning_from_its_own_labs():
    history, future = plant(drift=0.1).split(260)
    model = PerGrade(MovingWindowPLS(delays=0, window=15, n_components=2))
    late = (future.grade != "rare") & (np.arange(len(future)) > 60)
    online = SoftSensor(model).fit(history).replay(future).value
    frozen = model.fit(history).predict(future)
    assert rmse(future.y[late], online[late]) < 0.5 * rmse(future.y[late], frozen[late])


def test_beats_one_model_of_all_grades_on_the_reactor():
    history, future = polymer_reactor(36).split(2 / 3)
    errors = [
        SoftSensor(m).fit(history).replay(future).scores.mae for m in (PerGrade(PLS()), PLS())
    ]
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.parametrize("bad", [{"model": "pls"}, {"model": PLS}, {"min_labs": 0}])
def test_names_a_bad_parameter(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        PerGrade(**bad).fit(plant())
