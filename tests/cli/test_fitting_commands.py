import io
import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import softcore
from softcore import models
from softcore._methods import METHODS, title_of
from softcore.cli import main
from softcore.datasets import distillation_column, fermenter
from softcore.sensor import named_model

DATA = distillation_column(20, period=20)
FIT = "fit tags.csv lab.csv --target C4 --lab-delay 3h --model pls"


def run(command, status=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(data):
    return pl.DataFrame(data.X, schema=data.tags).with_columns(time=pl.Series(data.time))


def csv(result):
    return pl.read_csv(io.StringIO(result.stdout))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tags = table(DATA).rename({DATA.tags[0]: "=1+1"})
    tags.write_csv("tags.csv")
    tags[:1000].write_csv("early.csv")
    DATA.labs.select(time="sampled_at", C4="value").write_csv("lab.csv")


def test_every_name_is_a_model_and_every_model_has_a_name():
    assert [title_of(named_model(name)) for name in METHODS] == [m.title for m in METHODS.values()]
    regressors = {name for name in models.__all__ if hasattr(getattr(models, name), "predict")}
    assert regressors - {method.model for method in METHODS.values()} == {"PerGrade"}


def test_fit_gives_the_verdict_first_and_saves_a_fit_on_everything(tmp_path):
    result = run(f"{FIT} -o c4.softcore --report report.html")
    assert result.stdout.startswith("Verdict: ")
    assert "Last lab" in result.stdout
    assert softcore.load("c4.softcore").last_time == DATA.time[-1]
    assert "Labs of C4: 120 used." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_json_holds_the_scores_of_the_same_replay_in_python():
    found = json.loads(run(f"{FIT} --json").stdout)
    history, future = softcore.read("tags.csv", "lab.csv", target="C4", lab_delay="3h").split(0.7)
    result = softcore.SoftSensor(models.PLS()).fit(history).replay(future)
    assert found["scores"] == pytest.approx(result.scores)
    assert found["verdict"]["decision"] == result.verdict.decision


def test_a_search_shows_its_progress_on_standard_error():
    result = run(f"{FIT} --model gaussian-ols --json")
    assert "best" in result.stderr
    assert json.loads(result.stdout)["model"] == "gaussian-ols"


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("fit tags.csv lab.csv --lab-delay 3h", "--target"),
        ("fit tags.csv lab.csv --target C4", "--lab-delay"),
        (f"{FIT} --model magic", "moving-window-pls"),
        (f"{FIT} -o lab.csv", "overwritten"),
        (f"{FIT} -o same --report same", "overwritten"),
        (f"{FIT} --report nowhere/report.html", "no folder"),
        ("replay lab.csv tags.csv", "not a softcore model"),
    ],
)
def test_a_mistake_is_refused_with_advice(command, advice):
    result = run(command, status=2)
    assert advice in result.stderr
    assert not result.stdout


def test_grades_get_a_model_each_and_replay_remembers_their_column():
    graded = table(DATA).with_columns(Product=np.where(np.arange(len(DATA)) // 100 % 2, "A", "B"))
    graded.write_csv("tags.csv")
    graded[:1200].write_csv("early.csv")
    run(f"{FIT.replace('tags', 'early')} --grade Product -o c4.softcore")
    assert softcore.load("c4.softcore").model_.grades_ == ["A", "B"]
    assert set(csv(run("replay c4.softcore tags.csv lab.csv"))["grade"]) == {"A", "B"}


def test_replay_skips_seen_rows_and_goes_on_as_the_sensor_would():
    run(f"{FIT.replace('tags', 'early')} -o c4.softcore")
    result = run("replay c4.softcore tags.csv lab.csv")
    history, future = softcore.read("tags.csv", "lab.csv", target="C4", lab_delay="3h").split(1000)
    expected = softcore.SoftSensor(models.PLS()).fit(history).replay(future)
    assert "Skipped 1,000 rows" in result.stderr
    assert csv(result)["value"].to_numpy() == pytest.approx(expected.value)
    assert csv(result)["status"].to_list() == expected.status.tolist()


def test_replay_keeps_to_the_sample_point_and_needs_no_lab_file():
    ours = pl.read_csv("lab.csv").with_columns(Point=pl.lit("A"))
    pl.concat([ours, ours.with_columns(Point=pl.lit("B"), C4=99.0)]).write_csv("lab.csv")
    run(f"{FIT.replace('tags', 'early')} --where Point=A -o c4.softcore")
    assert csv(run("replay c4.softcore tags.csv lab.csv"))["lab"].max() < 9
    assert len(csv(run("replay c4.softcore tags.csv"))) == len(DATA) - 1000


def test_replay_of_nothing_new_is_only_a_header():
    run(f"{FIT} -o c4.softcore")
    result = run("replay c4.softcore early.csv")
    assert result.stdout == "time,value,lower,upper,status,reasons,lab\n"


def test_replay_names_a_lost_tag_as_text():
    run(f"{FIT.replace('tags', 'early')} -o c4.softcore")
    pl.read_csv("tags.csv").drop("=1+1").write_csv("tags.csv")
    assert "not in this export: =1+1" in run("replay c4.softcore tags.csv -o out.csv").stderr
    assert pl.read_csv("out.csv")["reasons"][0].startswith("'=1+1 is missing")


def test_replay_knows_an_untimed_file_that_has_grown_by_its_labs():
    rows = table(DATA).drop("time").with_columns(C4=pl.Series(DATA.y).fill_nan(None))
    for name, part in [("early", rows[:1000]), ("grown", rows), ("later", rows[1000:])]:
        part.write_csv(f"{name}.csv")
    run("fit early.csv --target C4 --lab-delay 9 --model pls -o c4.softcore")
    grown, later = (csv(run(f"replay c4.softcore {name}.csv")) for name in ("grown", "later"))
    assert grown["row"].to_list() == list(range(1000, len(DATA)))
    assert later["lab"].equals(grown["lab"])


def test_batches_are_left_out_in_turn_and_seen_ones_are_not_replayed():
    data = fermenter(5, hours=60)
    rows = pl.DataFrame(data.X, schema=data.tags).with_columns(
        lot=data.batch, biomass=pl.Series(data.y).fill_nan(None)
    )
    rows = rows.with_columns(time=pl.col("age_h"))
    rows.write_csv("all.csv")
    rows.filter(pl.col("lot") != data.batches[2]).write_csv("four.csv")
    options = "--target biomass --lab-delay 3 --batch lot --model pls --json -o m"
    found = json.loads(run(f"fit four.csv {options}").stdout)
    assert found["rows"] == (data.batch != data.batches[2]).sum()
    assert "batch age" in found["baselines"]
    assert csv(run("replay m all.csv"))["batch"].unique().to_list() == [data.batches[2]]


def test_compare_ranks_methods_and_baselines_on_the_same_labs():
    command = FIT.replace("fit", "compare") + " --model local-pls"
    ranking = json.loads(run(f"{command} --json").stdout)["ranking"]
    errors = {entry["name"]: entry["scores"]["rmse"] for entry in ranking}
    assert list(errors.values()) == sorted(errors.values())
    assert {"pls", "local-pls", "last lab", "mean"} <= errors.keys()
    assert errors["pls"] == json.loads(run(f"{FIT} --json").stdout)["verdict"]["scores"]["rmse"]
    lines = run(command).stdout.splitlines()[2:]
    assert all(line.startswith(name) for name, line in zip(errors, lines, strict=False))


def test_compare_goes_on_when_one_method_fails(monkeypatch):
    monkeypatch.setitem(METHODS["lssvr"].parameters, "C", -1)
    found = json.loads(run(FIT.replace("fit", "compare") + " --model lssvr --json").stdout)
    assert list(found["failed"]) == ["lssvr"]
    assert "pls" in [entry["name"] for entry in found["ranking"]]


def test_the_demo_ends_with_a_report(tmp_path):
    result = run("demo")
    assert result.stdout.startswith("Verdict: deploy")
    assert "softcore-demo.html" in result.stderr.splitlines()[-1]
    assert (tmp_path / "softcore-demo.html").stat().st_size < 6e6


@pytest.mark.parametrize("pattern", ["ta*.csv", "t{batch}.csv", "~/tags.csv"])
def test_no_output_replaces_a_file_that_a_pattern_reads(pattern, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    before = (tmp_path / "tags.csv").read_bytes()
    run(f"{FIT.replace('tags', 'early')} -o c4.softcore")
    for command in (FIT.replace("tags.csv", pattern), f"replay c4.softcore {pattern}"):
        assert "overwritten" in run(f"{command} -o tags.csv", status=2).stderr
    assert (tmp_path / "tags.csv").read_bytes() == before


def test_a_fleets_sensor_replays_as_one_from_fit_does(tmp_path):
    ours = pl.read_csv("lab.csv").with_columns(Point=pl.lit("A"))
    pl.concat([ours, ours.with_columns(Point=pl.lit("B"), C4=99.0)]).write_csv("lab.csv")
    (tmp_path / "plant.toml").write_text(
        "[sensors.c4]\ntags = 'early.csv'\nlab = 'lab.csv'\ntarget = 'C4'\nlab_delay = '3h'\n"
        "model = 'pls'\nperiod = '40min'\nwhere = { Point = 'A' }"
    )
    run("fleet plant.toml -j 1 -o .")
    run(f"{FIT.replace('tags', 'early')} --where Point=A --period 40min -o fit.softcore")
    fleet, fit = (csv(run(f"replay {name}.softcore tags.csv lab.csv")) for name in ("c4", "fit"))
    assert fleet["lab"].max() < 9
    assert fleet.equals(fit)


def test_replay_does_not_guess_the_zone_of_an_export():
    table(DATA)[:1000].write_csv("offsets.csv", datetime_format="%Y-%m-%dT%H:%M:%S+09:00")
    labs = DATA.labs.select(time="sampled_at", C4="value")
    labs.write_csv("offset_lab.csv", datetime_format="%Y-%m-%dT%H:%M:%S+09:00")
    run("fit offsets.csv offset_lab.csv --target C4 --lab-delay 3h --model pls -o offsets")
    run(f"{FIT.replace('tags', 'early')} -o plain")
    run(f"{FIT.replace('tags', 'early')} --timezone UTC -o utc")
    assert "--timezone" in run("replay offsets tags.csv", status=2).stderr
    assert "Fit it again" in run("replay plain offsets.csv", status=2).stderr
    for command in ("offsets tags.csv --timezone Asia/Tokyo", "utc tags.csv"):
        assert "Skipped 1,000 rows" in run(f"replay {command}").stderr


def test_a_new_batch_with_no_label_is_not_skipped_as_seen():
    data = fermenter(4, hours=60)
    rows = pl.DataFrame(data.X, schema=data.tags).with_columns(
        time=data.time, biomass=pl.Series(data.y).fill_nan(None)
    )
    for name, batch in zip(["old1", "old2", "old3", "new4"], data.batches, strict=True):
        rows.filter(data.batch == batch).write_csv(f"{name}.csv")
    run("fit old{batch}.csv --target biomass --lab-delay 3 --model pls -o m")
    assert "{batch}" in run("replay m new4.csv", status=2).stderr
    assert len(csv(run("replay m new{batch}.csv"))) == (data.batch == data.batches[3]).sum()


def test_replay_prints_utf8_whatever_the_terminals_encoding():
    table(DATA)[:1000].rename({DATA.tags[0]: "Расход"}).write_csv("early.csv")
    run(f"{FIT.replace('tags', 'early')} -o c4.softcore")
    result = CliRunner(charset="cp1252").invoke(main, ["replay", "c4.softcore", "tags.csv"])
    assert pl.read_csv(result.stdout_bytes)["reasons"][0].startswith("Расход is missing")


def test_a_lab_delay_with_no_unit_is_spelt_out():
    assert "counts rows, so it is about 1:00:00" in run(FIT.replace("3h", "3")).stderr
    assert "counts rows" not in run(FIT).stderr


@pytest.mark.parametrize("model", ["pls", "drift-gp"])
def test_replay_catches_up_on_labs_that_the_fit_did_not_have(model):
    labs = DATA.labs.filter(pl.col("row") + 9 < 1000)
    labs[:-8].select(time="sampled_at", C4="value").write_csv("stale.csv")
    run(f"fit early.csv stale.csv --target C4 --lab-delay 3h --model {model} -o c4.softcore")
    sensor = softcore.load("c4.softcore")
    for time, value in labs[-8:].select("sampled_at", "value").rows():
        assert sensor.add_lab(time, value)
    future = softcore.read("tags.csv", "lab.csv", target="C4", lab_delay="3h").split(1000)[1]
    found = csv(run("replay c4.softcore tags.csv lab.csv"))
    assert found["value"].to_numpy() == pytest.approx(sensor.replay(future).value)
    assert found["status"][0] == "Good"
