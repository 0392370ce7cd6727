import json
import subprocess
import sys

import numpy as np
import pytest

from softcore import ProcessData, SoftSensor, load
from softcore.deploy import LiveSensor
from softcore.deploy.lines import LONGEST_LINE
from softcore.models import PLS
from tests.deploy.plant import TAGS, as_lines, feed, small_plant


@pytest.mark.parametrize("start", ["2024-03-01", None])
def test_a_run_gives_the_replay(softcore, tmp_path, start):
    history, future = small_plant(start=start).split(300)
    sensor = SoftSensor(PLS()).fit(history)
    sensor.save(tmp_path / "m")
    answers = softcore("run", tmp_path / "m", input=as_lines(feed(future))).answers
    replay = sensor.replay(future)
    assert list(answers[0]) == ["time", "value", "lower", "upper", "status", "reasons"]
    assert [a["time"] for a in answers] == [m["time"] for m in feed(future) if "time" in m]
    assert [answer["status"] for answer in answers] == list(replay.status)
    for name in ("value", "lower", "upper"):
        np.testing.assert_allclose([answer[name] for answer in answers], getattr(replay, name))


NEXT = '"time": "2024-03-01T05:00"'
BAD_LINES = [
    b"not json",
    b"\xff\xfe{}",
    b"[1, 2]",
    b"null",
    b"{}",
    b"[" * 100_000,
    b"1" * (2 * LONGEST_LINE + 5),
    *map(
        str.encode,
        [
            '{"time": "2024-03-01T01:00", "tags": {"TI101": 80}}',
            '{"time": "2924-03-01T05:00", "tags": {"TI101": 80}}',
            '{"time": "0001-01-01T00:00+05:00", "tags": {"TI101": 80}}',
            '{"time": "noon", "tags": {"TI101": 80}}',
            '{"time": 300, "tags": {"TI101": 80}}',
            '{"time": 1' + "0" * 400 + ', "tags": {"TI101": 80}}',
            '{"time": null, "tags": {"TI101": 80}}',
            "{" + NEXT + ', "tags": {"other": 80}}',
            "{" + NEXT + ', "tags": [80]}',
            "{" + NEXT + ', "tags": 80}',
            "{" + NEXT + ', "tags": {"TI101": 80}, "batch": [1]}',
            "{" + NEXT + ', "tags": {"TI101": 80}, "lab": 20}',
            '{"sampled_at": "2024-03-01T04:58", "lab": "<0.05"}',
            '{"sampled_at": "2024-03-01T04:58", "lab": null}',
            '{"sampled_at": "2024-03-01T04:58", "lab": NaN}',
            '{"sampled_at": "2024-03-01T04:58", "lab": true}',
            '{"sampled_at": "2024-03-01T04:58", "lab": 1e300}',
            '{"sampled_at": "2024-03-01T04:58", "lab": 20, "force": "no"}',
        ],
    ),
]


def test_a_bad_line_is_reported_and_changes_nothing(softcore, model, plant, tmp_path):
    good = as_lines(feed(plant[1])[:30]).encode()
    lines = b"\n".join([*BAD_LINES, b"", b"\xef\xbb\xbf" + good])
    result = softcore("run", model, "--ack", "--state", tmp_path / "state", input=lines)
    errors, rest = result.answers[: len(BAD_LINES)], result.answers[len(BAD_LINES) :]
    assert result.exit_code == 0
    assert [error["line"] for error in errors] == list(range(1, len(BAD_LINES) + 1))
    assert rest == softcore("run", model, "--ack", input=good).answers


@pytest.mark.parametrize("reading", ["I/O Timeout", None, float("inf"), [], 10**400])
def test_a_reading_that_is_no_number_is_missing(model, plant, reading):
    row = feed(plant[1])[0]
    row["tags"]["FC202"] = reading
    answer = LiveSensor(model).handle(row)
    assert (answer["status"], answer["reasons"]) == ("Uncertain", ["FC202 is missing"])


def test_a_lab_can_be_forced_and_withdrawn(model):
    live, lab = LiveSensor(model), {"sampled_at": "2024-03-01T04:58", "lab": 200}
    messages = lab, lab | {"force": True}, {"sampled_at": lab["sampled_at"], "withdraw": True}
    assert [live.handle(m)["outcome"] for m in messages] == ["held", "accepted", "withdrawn"]


def test_batches_may_restart_the_time(tmp_path):
    plant = small_plant(start=None)
    batch, time = np.divmod(np.arange(600), 100)
    data = ProcessData(plant.X, plant.y, lab_delay=3, time=time, batch=batch, tags=TAGS)
    history, future = data.split(500)
    SoftSensor(PLS()).fit(history).save(tmp_path / "m")
    live = LiveSensor(tmp_path / "m")
    answers = [live.handle(m | {"batch": 5}) for m in feed(future.take(np.ones(100, bool)))]
    values = [answer["value"] for answer in answers if "value" in answer]
    np.testing.assert_allclose(values, load(tmp_path / "m").replay(future).value)
    assert answers[0]["batch"] == 5


def test_each_answer_comes_at_once_and_a_second_run_is_refused(softcore, model, plant, tmp_path):
    arguments = ["run", str(model), "--state", str(tmp_path / "state")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    row = feed(plant[1])[0]
    with subprocess.Popen(
        [sys.executable, "-m", "softcore", *arguments], text=True, **pipes
    ) as run:
        print("oops", json.dumps(row), sep="\n", file=run.stdin, flush=True)
        assert json.loads(run.stdout.readline())["time"] == row["time"]
        second = softcore(*arguments, input="")
        out, messages = run.communicate(as_lines([{"sampled_at": row["time"], "lab": 20}]))
    assert (second.exit_code, run.returncode, out) == (2, 0, "")
    assert "in use by another run" in second.stderr
    assert "Skipped line 1" in messages
    assert f"The lab sampled at {row['time']} is " in messages
