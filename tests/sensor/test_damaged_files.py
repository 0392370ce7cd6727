"""Each kind of crash that benches/fuzz_model_file.py has found, and a short run of its damage."""

import io
import json
import math
import random
import zipfile
from functools import cache, reduce
from operator import getitem

import msgpack
import numpy as np
import pytest

from softcore import SoftSensor, load
from softcore.sensor import model_file
from tests.deploy.plant import small_plant
from tests.models.catalogue import MODELS
from tests.sensor import damage


@cache
def saved(name):
    model = next(model for model in MODELS if type(model).__name__ == name)
    model_file.pack(SoftSensor(model).fit(small_plant(150)), file := io.BytesIO(), (SoftSensor,))
    return file.getvalue()


@pytest.fixture
def refused(tmp_path, capfd):
    def check(content, complaint="damaged"):
        (tmp_path / "sensor").write_bytes(content)
        with pytest.raises(ValueError, match=complaint):
            load(tmp_path / "sensor")
        assert not capfd.readouterr().err

    return check


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("PLS", "health/watch/gauges", []),
        ("PLS", "health/watch/previous", []),
        ("PLS", "ledger/entries/-1/bias", math.nan),
        ("PLS", "tape/stamps/-1/time", 1e12),
        ("MovingWindowPLS", "learner/MovingWindowPls/inputs", 2**40),
        ("MovingWindowPLS", "learner/MovingWindowPls/window/recipe/inputs", 2**40),
        ("MovingWindowPLS", "learner/MovingWindowPls/window/recipe/outputs", 2**40),
        ("DynamicGPR", "learner/DynamicGpr/static_gp/centres/count", 2**40),
        ("DynamicGPR", "learner/DynamicGpr/saved/0/row", 2**64 - 1),
        ("DriftGP", "learner/Drift/features/edges/-1", 2**40),
        ("DriftGP", "learner/Drift/committees/0/0/parameters/bands", 2**40),
    ],
)
def test_a_damaged_engine_with_a_valid_checksum(refused, name, path, value):
    *parents, last = (int(key) if key[-1].isdigit() else key for key in path.split("/"))

    def edit(state):
        parent = reduce(getitem, parents, state)
        assert parent[last] != value
        parent[last] = value

    refused(damage.with_engine(saved(name), edit))


@pytest.mark.parametrize(
    ("attribute", "value"),
    [("_engine", None), ("model_", 3), ("tags_", [1, 2, 3]), ("period_", "a"), ("_finished", [])],
)
def test_an_attribute_of_the_wrong_kind(refused, attribute, value):
    refused(
        damage.with_index(saved("PLS"), lambda i: damage.attributes(i).append([attribute, value]))
    )


def test_damage_that_the_trial_run_misses_is_an_error_and_not_a_nan():
    sensor = SoftSensor(MODELS[0]).fit(small_plant(150))
    state = msgpack.unpackb(sensor._engine.state())
    state["ledger"]["entries"][-1]["bias"] = math.inf
    sensor._engine = type(sensor._engine)(msgpack.packb(state))
    with pytest.raises(ValueError, match="no finite estimate"):
        sensor.step("2024-03-01T02:30", [80, 250, 10])


def test_a_degree_that_would_take_for_ever(refused):
    def edit(index):
        model = dict(damage.attributes(index))["model_"]["model"][1]["dict"]
        model += [["mix_", 0.5], ["degree_", 2**31]]

    refused(damage.with_index(saved("KernelOLS"), edit))


def test_an_array_of_a_model_cut_short(refused):
    parts = damage.members(saved("KPCABagging"))
    model = dict(damage.attributes(json.loads(parts["sensor.json"])))["model_"]["model"][1]["dict"]
    kpca = dict(dict(model)["kpca_"]["model"][1]["dict"])
    for name in (f"{kpca[key]['array']}.npy" for key in ("centres_", "weights_")):
        short = np.load(io.BytesIO(parts[name]))[1:]
        refused(damage.zipped(parts | {name: damage.npy(short)}))


def test_files_that_ask_for_far_more_memory_than_their_size(refused):
    parts = damage.members(saved("PLS"))
    refused(damage.zipped(parts | {"more": bytes(2**23)}, zipfile.ZIP_DEFLATED), "far more")
    refused(damage.zipped(parts, zipfile.ZIP_BZIP2), "other than deflate")
    refused(damage.zipped(parts | {"0.npy": damage.npy(np.empty((2**40, 0)))}), "longer than")
    copies = ["copies", [{"array": 0}] * 1000]
    refused(damage.with_index(saved("PLS"), lambda index: damage.attributes(index).append(copies)))


@pytest.mark.parametrize("index", ["[" * 10**5, "[]", json.dumps({"format": 1, "sensor": 3})])
def test_an_index_that_is_no_sensor(refused, index):
    refused(damage.zipped({"sensor.json": index}))


@pytest.mark.parametrize("name", ["PLS", "MovingWindowPLS", "DynamicGPR", "DriftBlend"])
def test_a_damaged_file_is_refused_or_works(tmp_path, capfd, name):
    estimates = []
    for seed in range(60):
        (tmp_path / "sensor").write_bytes(damage.damaged(saved(name), random.Random(seed))[0])
        try:
            sensor = load(tmp_path / "sensor")
            estimates.append(sensor.step("2024-03-01T02:30", [80, 250, 10]).value)
            sensor.add_lab("2024-03-01T02:30", 20)
        except ValueError:
            continue
    assert 0 < len(estimates) < 60
    assert np.isfinite(estimates).all()
    assert not capfd.readouterr().err
