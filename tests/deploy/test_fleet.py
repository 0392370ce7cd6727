import csv
import os

import distributed
import pytest

from softcore import SoftSensor, load, read
from softcore.data.spreadsheet import row_columns, write_csv
from softcore.deploy import fleet
from softcore.models import PLS
from tests.deploy.plant import small_plant

PLANT = """
[defaults]
tags = "tags.csv"
target = "MFR"
lab_delay = "3min"
model = "pls"

[sensors.linear]
parameters = { n_components = 2 }

[sensors.missing]
target = "<script>"

[sensors."kernel model"]
model = "kernel-ols"
parameters = { max_iter = 3 }
seed = 5

[sensors.misspelt]
lab_dely = "3h"
"""


@pytest.fixture(scope="module")
def plant_file(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("plant"), small_plant()
    with (folder / "tags.csv").open("w") as file:
        tags = zip(data.tags, data.X.T, strict=True)
        write_csv([*row_columns(data), *tags, ("MFR", data.y)], file)
    (folder / "plant.toml").write_text(PLANT)
    return folder / "plant.toml"


def index(folder):
    rows = csv.DictReader((folder / "index.csv").read_text().splitlines())
    return {row["sensor"]: row | {"seconds": None} for row in rows}


def test_a_failure_does_not_stop_the_rest(softcore, plant_file):
    result, folder = softcore("fleet", plant_file, "-j", 1), plant_file.with_name("plant-fleet")
    rows, page = index(folder), (folder / "index.html").read_text()
    assert result.exit_code == 1
    assert [row["decision"] for row in rows.values()] == ["deploy", "failed", "deploy", "failed"]
    assert "lab_dely" in rows["misspelt"]["error"]
    assert "&lt;script&gt;" in page
    assert 'href="kernel%20model.html"' in page
    assert "MFR" in (folder / "kernel model.html").read_text(encoding="utf-8")
    data = read(plant_file.with_name("tags.csv"), target="MFR", lab_delay="3min")
    expected = SoftSensor(PLS(2)).fit(data).model_.coef_
    assert load(folder / "linear.softcore").model_.coef_.tolist() == expected.tolist()


def test_a_cluster_gives_the_local_results(softcore, plant_file, tmp_path):
    softcore("fleet", plant_file, "-j", 1, "-o", tmp_path / "local")
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": True}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        softcore("fleet", plant_file, "--scheduler", address, "-o", tmp_path / "cluster")
        assert any("_fit_one" in name for name in cluster.scheduler.task_prefixes)
    assert index(tmp_path / "cluster") == index(tmp_path / "local")
    for name in ("linear.softcore", "kernel model.softcore"):
        assert (tmp_path / "cluster" / name).read_bytes() == (
            tmp_path / "local" / name
        ).read_bytes()


def test_a_worker_that_dies_fails_only_its_sensor(plant_file, tmp_path, monkeypatch):
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    entries = fleet._entries(plant_file)
    entries = {"fatal": {"tags": Fatal()}, "linear": entries["linear"]}
    monkeypatch.setattr(fleet, "_entries", lambda plant: entries)
    fatal, linear = fleet.fit_fleet(plant_file, tmp_path, jobs=2)
    assert ("worker died" in fatal.error, linear.decision) == (True, "deploy")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "lists no sensor"),
        ("[sensor.a]", "no setting 'sensor'"),
        ("[[sensors]]", "must be a table"),
        ("[sensors]\na = 1", "must be a table"),
        ('[sensors."../a"]', "cannot name"),
        ("[sensors.index]", "cannot name"),
        ("[sensors.a]\n[sensors.A]", "cannot name"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(softcore, tmp_path, text, complaint):
    (tmp_path / "plant.toml").write_text(text)
    result = softcore("fleet", tmp_path / "plant.toml")
    assert (result.exit_code, os.listdir(tmp_path)) == (2, ["plant.toml"])  # noqa: PTH208
    assert complaint in result.stderr
