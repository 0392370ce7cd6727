import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor, Ridge

from softcore import ProcessData, SoftSensor, models
from softcore.datasets import distillation_column
from softcore.sensor import trial
from softcore.sensor.explain.influence import influence_in
from softcore.sensor.explain.pictures import method_pictures
from softcore.sensor.explain.replay import report_of
from softcore.sensor.explain.times import when

DATA = distillation_column(12, period=20)


def test_the_data_alone_shows_the_columns_tags_and_dead_times():
    found = influence_in(distillation_column(faults=True))
    assert found.share[:5].min() > 0.02
    assert found.share[5:].sum() < 0.02
    assert found.delay[:5] * 5 == pytest.approx([100, 85, 60, 30, 45], rel=0.3)


def test_a_shared_drift_is_not_an_effect():
    walks = np.random.default_rng(0).normal(size=(2000, 21)).cumsum(axis=0)
    assert not influence_in(ProcessData(walks[:, 1:], walks[:, 0], lab_delay=0)).share.any()


def test_dead_and_flat_tags_have_no_effect():
    X = np.random.default_rng(0).normal(size=(300, 3)) * [1, np.nan, 0]
    found = influence_in(ProcessData(X, np.roll(X[:, 0], 2), lab_delay=0))
    assert (found.share.tolist(), found.delay[0]) == ([1, 0, 0], 2)


def test_the_default_model_gives_its_own_account():
    effects = report_of(trial(SoftSensor(), distillation_column(30))).effects
    assert "the model sees" in effects.caption
    assert effects.tags[0].name in {"FC105 reboiler steam", "FC101 feed flow"}


@pytest.mark.parametrize(
    ("model", "titles"),
    [
        (models.DynamicPLS(generations=3), ["The search", "Delay windows", "The equation"]),
        (models.LSSVR(max_iter=2), ["The search"]),
        (models.DynamicGPR(max_order=1, max_rows=30, max_steps=2), ["The model's order"]),
        (models.BaggedNetworks(2, 3, max_iter=3), ["Ridge trace"]),
        (models.GaussianProcess(max_steps=3), ["The kernel's weights"]),
        (models.PerGrade(models.PLS()), ["The equation (all grades)"]),
        (Ridge(), ["The equation"]),
        (PoissonRegressor(solver="newton-cholesky"), []),
    ],
)
def test_each_method_has_its_own_picture(model, titles):
    result = trial(SoftSensor(model), DATA)
    assert [picture.title for picture in report_of(result).pictures] == titles
    assert result.to_html().count("<h2>") > 8


def test_the_equation_as_printed_gives_the_models_estimate():
    model = SoftSensor(models.PLS()).fit(DATA).model_
    ((*_, equation),) = method_pictures(model, DATA.tags, DATA)
    reading = dict(zip(DATA.tags, DATA.X[5], strict=True))
    terms = [float(c.replace("− ", "-").replace(" ", "")) * reading[t] for c, t in equation.terms]
    total = float(equation.start.split("=")[1]) + sum(terms)
    assert total == pytest.approx(model.predict(DATA.X[5:6])[0], abs=1e-3)


def test_times_are_shown_on_the_plants_clock():
    time = np.array(["2024-07-01T10:00", "2024-07-01T11:00"], "datetime64[m]")
    data = ProcessData(np.ones((2, 1)), time=time, timezone="Europe/Berlin")
    assert when(data, 0) == "1 Jul 2024 12:00"


def test_reprs_say_what_matters_and_escape_names():
    data = DATA.replaced()
    data.target = "<b>C4</b>"
    sensor = SoftSensor(models.PLS())
    assert repr(sensor) == "SoftSensor(model=PLS())"
    assert "PLS" in sensor._repr_mimebundle_()["text/html"]
    result = trial(sensor, data)
    assert "Partial least squares, 8 tags" in repr(sensor.fit(data))
    assert result.verdict.decision in repr(result)
    for page in (sensor._repr_html_(), result._repr_html_()):
        assert "&lt;b&gt;C4" in page
        assert "<b>" not in page
