import csv
import json
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

from softcore import ProcessData, SoftSensor, load, models
from softcore.deploy import equation, to_onnx
from tests.deploy.plant import TAGS, small_plant

FROZEN = [
    models.PLS(),
    models.DynamicPLS(delays=0),
    models.KernelOLS(sigma=1.7, mix=0.3, degree=3),
    models.KernelOLS(sigma=1.7, mix=0, degree=1, clamp=False),
    models.KernelOLS(sigma=1.7, mix=1, degree=2),
    models.LSSVR(sigma=1.7, C=1e5),
    models.LSSVR(sigma=1.7, C=100, max_rows=30),
    models.GaussianProcess(),
    models.LMNetwork(hidden=3, max_iter=10),
    models.BaggedNetworks(hidden=3, n_estimators=4, max_iter=10),
    models.KPCABagging(sigma=2.3, hidden=3, n_estimators=4, max_iter=10),
    models.KPCABagging(kernel="polynomial", hidden=3, n_estimators=4, max_iter=10),
]


def run_onnx(graph, X):
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    return session.run(["estimate"], {"tags": X})[0]


@pytest.mark.parametrize("case", ["plain", "one tag", "awkward tags", "flat tags", "constant y"])
@pytest.mark.parametrize("model", FROZEN, ids=lambda model: type(model).__name__)
def test_onnxruntime_agrees_with_predict(model, case):
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 1 if case == "one tag" else 3))
    y = 500 + 100 * np.sin(X).sum(axis=1) + random.normal(size=150)
    X[100:] *= 2  # the queries reach beyond the training range
    if case == "awkward tags":
        X = np.column_stack([X[:, 0] + 1e5, np.full(150, 0.3), X[:, 1:], 1.8 * X[:, 2] + 32])
    X[:100] *= case != "flat tags"
    model = clone(model).fit(X[:100], np.full(100, 3.0) if case == "constant y" else y[:100])
    graph = to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    estimates = run_onnx(graph.SerializeToString(), X)
    np.testing.assert_allclose(estimates, model.predict(X), rtol=0, atol=1e-6, strict=True)


def test_several_outputs_export():
    X, y = np.split(np.random.default_rng(0).normal(size=(50, 5)), [3], axis=1)
    model = models.PLS(2).fit(X, y)
    np.testing.assert_allclose(run_onnx(to_onnx(model).SerializeToString(), X), model.predict(X))
    assert re.findall(r'"(y\d)" =', str(equation(model))) == ["y1", "y2"]


def test_with_its_bias_an_export_gives_the_sensors_next_estimate(softcore, plant, tmp_path):
    sensor, row = SoftSensor(models.PLS(1)).fit(plant[0]), plant[1].X[:1]
    sensor.add_lab("2024-03-01T04:58", 30, force=True)
    sensor.save(tmp_path / "m")
    plain = softcore("export", tmp_path / "m", "-o", tmp_path / "plain.onnx")
    softcore("export", tmp_path / "m", "-o", tmp_path / "biased.onnx", "--with-bias")
    assert "leaves behind learning" in plain.stderr
    assert f"{sensor.bias:+.4g}" in plain.stderr
    assert run_onnx(tmp_path / "plain.onnx", row) == pytest.approx(sensor.model_.predict(row))
    estimate = sensor.step(plant[1].time[0], row[0]).value
    assert run_onnx(tmp_path / "biased.onnx", row) == pytest.approx([estimate])
    assert json.loads(onnx.load(tmp_path / "plain.onnx").metadata_props[0].value) == TAGS


@pytest.mark.parametrize("kind", [models.DynamicPLS, models.MovingWindowPLS])
def test_the_equation_and_the_table_give_predict(softcore, plant, tmp_path, kind):
    history, future = plant
    SoftSensor(kind([(0, 2), (3, 3), (1, 4)], 3)).fit(history).save(tmp_path / "m")
    expected = load(tmp_path / "m").model_.predict(future)[-1]
    past = dict(zip(TAGS, future.X[::-1].T, strict=True))

    text = softcore("export", tmp_path / "m").stdout
    formula = re.sub(r'("\w+")\[t-?(\d*)\]', lambda m: f"past[{m[1]}][{m[2] or 0}]", text)
    assert eval(f"({formula.partition('=')[2]})") == pytest.approx(expected, rel=1e-12)
    assert "periods of 60 s" in text

    softcore("export", tmp_path / "m", "-o", tmp_path / "m.csv")
    first, *terms = csv.DictReader((tmp_path / "m.csv").read_text().splitlines())
    total = sum(float(term["coefficient"]) * past[term["tag"]][int(term["lag"])] for term in terms)
    assert float(first["coefficient"]) + total == pytest.approx(expected, rel=1e-12)
    assert float(terms[-1]["lag_seconds"]) == 240


def test_a_tags_name_stays_text(softcore, plant, tmp_path):
    data = ProcessData(plant[0].X, plant[0].y, lab_delay=3, tags=["=1+1", 'a"\nb', "c"])
    SoftSensor(models.PLS()).fit(data).save(tmp_path / "m")
    softcore("export", tmp_path / "m", "-o", tmp_path / "m.csv")
    assert "\n'=1+1," in (tmp_path / "m.csv").read_text()
    assert len(softcore("export", tmp_path / "m").stdout.splitlines()) == 4


def test_a_model_for_each_grade_exports_one_at_a_time():
    plant = small_plant()
    data = ProcessData(plant.X, plant.y, lab_delay=3, grade=np.repeat([7, 8], 300))
    sensor = SoftSensor(models.PerGrade(models.PLS())).fit(data)
    for grade, model in [(8, sensor.model_.models_["8"]), ("", sensor.model_.fallback_)]:
        np.testing.assert_array_equal(equation(sensor, grade=grade).coefficients[0], model.coef_)
    for grade, complaint in [(None, "7, 8"), (9, "no model of its own")]:
        with pytest.raises(ValueError, match=complaint):
            to_onnx(sensor, grade=grade)


@pytest.mark.parametrize(
    ("model", "output", "complaint"),
    [
        (models.DynamicPLS([(0, 1)] * 3), "m.onnx", "reads earlier rows"),
        (models.LocalPLS(), "m.onnx", "LocalPLS cannot be exported as ONNX"),
        (models.LSSVR(1, 1), "m.csv", "LSSVR cannot be exported as an equation"),
        (models.PLS(), "m.xlsx", "must end in"),
    ],
)
def test_what_cannot_be_exported_is_refused(softcore, plant, tmp_path, model, output, complaint):
    SoftSensor(model).fit(plant[0]).save(tmp_path / "m")
    result = softcore("export", tmp_path / "m", "-o", tmp_path / output)
    assert (result.exit_code, (tmp_path / output).exists()) == (2, False)
    assert complaint in result.stderr


def test_another_librarys_model_is_refused(plant):
    with pytest.raises(ValueError, match="Ridge cannot be exported"):
        to_onnx(SoftSensor(Ridge()).fit(plant[0]))
