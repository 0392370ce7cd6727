import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from softcore import SoftSensor
from softcore.cli import main
from softcore.deploy import LiveSensor, state
from softcore.models import PLS
from tests.deploy.plant import as_lines, feed, small_plant


def run_on_files(arguments, lines, answers):
    state.SNAPSHOT_EVERY = 15  # so that kills also land in snapshots
    with lines.open() as sys.stdin, answers.open("w") as sys.stdout:
        main(list(map(str, arguments)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks, so as to import the numerics only once")
def test_a_run_killed_twenty_times_gives_the_uninterrupted_answers(softcore, model, tmp_path):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])
    messages = feed(small_plant(8000).split(300)[1])
    lines, out, luck = tmp_path / "lines", tmp_path / "out", random.Random(0)
    arguments = ["run", model, "--state", tmp_path / "state", "--ack"]
    answers = []
    for kill in range(20):
        lines.write_text(as_lines(messages[len(answers) :]))
        out.write_text("")
        run = processes.Process(target=run_on_files, args=(arguments, lines, out))
        run.start()
        # One kill in four lands in the start-up, and the others once it is answering.
        while kill % 4 and run.is_alive() and not out.stat().st_size:
            time.sleep(0.001)
        time.sleep(luck.uniform(0, 0.02))
        run.kill()
        run.join()
        assert run.exitcode == -9
        answers += map(json.loads, out.read_text().split("\n")[:-1])
    messages = messages[: len(answers) + 100]
    answers += softcore(*arguments, input=as_lines(messages[len(answers) :])).answers
    assert answers == softcore("run", model, "--ack", input=as_lines(messages)).answers


@pytest.mark.parametrize("backs_up", [0, 1, 7, 60])
def test_a_feed_may_back_up_after_a_restart(model, plant, tmp_path, backs_up):
    messages = feed(plant[1])[:100]
    lab = [message for message in messages[:50] if "lab" in message][-1]
    messages[54:54] = lab | {"lab": lab["lab"] + 0.1}, lab, lab | {"withdraw": True}
    expected = list(map(LiveSensor(model).handle, messages))
    with LiveSensor(model, tmp_path / "state") as live:
        assert list(map(live.handle, messages[:60])) == expected[:60]
    with LiveSensor(model, tmp_path / "state") as live:
        assert list(map(live.handle, messages[60 - backs_up :])) == expected[60 - backs_up :]


def test_a_lab_corrected_back_after_a_restart_is_not_taken_for_a_resend(model, plant, tmp_path):
    lab = {"sampled_at": "2024-03-01T04:58", "lab": 20}
    messages = [lab, lab | {"lab": 20.5}, lab, feed(plant[1])[0]]
    expected = list(map(LiveSensor(model).handle, messages))
    for message, answer in zip(messages, expected, strict=True):
        with LiveSensor(model, tmp_path / "state") as live:
            assert live.handle(message) == answer


def test_the_journal_stays_short(model, plant, tmp_path, monkeypatch):
    monkeypatch.setattr(state, "SNAPSHOT_EVERY", 20)
    with LiveSensor(model, tmp_path / "state") as live:
        list(map(live.handle, feed(plant[1])))
    with closing(sqlite3.connect(tmp_path / "state")) as database:
        assert 20 <= database.execute("SELECT count(*) FROM journal").fetchone()[0] < 40


def edited(statement):
    def edit(path, model):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(statement)

    return edit


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda path, model: path.write_bytes(model.read_bytes()), "not a database"),
        (lambda path, model: path.write_bytes(path.read_bytes()[:9000]), "cannot be used"),
        (lambda path, model: SoftSensor(PLS()).fit(small_plant()).save(model), "another model"),
        (edited("PRAGMA user_version = 2"), "upgrade"),
        (edited("PRAGMA application_id = 7"), "not a softcore state file"),
        (edited("UPDATE origin SET clock_shift = 3600"), "another --timezone"),
        (edited("UPDATE snapshot SET sensor = x'00'"), "damaged"),
    ],
)
def test_a_state_that_does_not_fit_is_refused_and_left_alone(
    softcore, model, tmp_path, change, complaint
):
    LiveSensor(model, path := tmp_path / "state").close()
    change(path, model)
    before = path.read_bytes()
    result = softcore("run", model, "--state", path, input="")
    assert (result.exit_code, path.read_bytes()) == (2, before)
    assert complaint in result.stderr


def test_a_state_saved_in_format_1_goes_on(tmp_path):
    shutil.copytree(Path(__file__).parent / "saved" / "format-1", tmp_path, dirs_exist_ok=True)
    with LiveSensor(tmp_path / "pls.softcore", tmp_path / "pls.state") as live:
        for message, answer in map(json.loads, (tmp_path / "next.jsonl").read_text().splitlines()):
            numbers = {k: pytest.approx(v) for k, v in answer.items() if isinstance(v, float)}
            assert live.handle(message) == answer | numbers


def test_numpy_readings_are_recorded_as_they_were_used(model, plant, tmp_path):
    first, second = [message for message in feed(plant[1]) if "tags" in message][:2]
    first["tags"] = dict(zip(plant[1].tags, plant[1].X[0].astype(np.float32), strict=True))
    with LiveSensor(model) as uninterrupted:
        for message in (first, second):
            with LiveSensor(model, tmp_path / "state") as restarted:
                assert restarted.handle(message) == uninterrupted.handle(message)
