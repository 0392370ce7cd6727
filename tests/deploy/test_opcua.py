import asyncio
import json
import logging
import math
import signal
import sys
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from subprocess import PIPE, run

import pytest

from softcore.deploy import LiveSensor
from softcore.deploy.opcua import follow, read_settings
from tests.deploy.opcua_server import OUTPUTS, PASSWORD, PlantServer, make_certificate, node, utc
from tests.deploy.plant import TAGS, feed

SECURITY = """certificate = "client.der"
private_key = "client.pem"
server_certificate = "server.der"
username = "softcore"
"""
TAG_NODES = "\n".join(f"{tag} = {node(tag)}" for tag in TAGS)
OUTPUT_NODES = "\n".join(f"{role} = {node(role)}" for role in OUTPUTS)
NODES = f"""poll = "10ms"
clock = {node("clock")}
[security]
{SECURITY}
[tags]
{TAG_NODES}
[lab]
value = {node("lab")}
sampled_at = {node("sampled")}
[outputs]
{OUTPUT_NODES}
"""


@pytest.fixture(scope="module")
def loop():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture(scope="module")
def running_server(loop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("opcua")
    for name in ("server", "client", "stranger"):
        loop.run(make_certificate(folder, name))
    server = PlantServer(folder)
    loop.run(server.start())
    yield server
    loop.run(server.server.stop())


@pytest.fixture
def server(loop, running_server, monkeypatch):
    monkeypatch.setenv("SOFTCORE_OPCUA_PASSWORD", PASSWORD)
    loop.run(running_server.clear())
    return running_server


def nodes_file(server, edits=()):
    text = NODES
    for old, new in dict(edits).items():
        assert old in text
        text = text.replace(old, new)
    (path := server.folder / "nodes.toml").write_text(text)
    return path


@asynccontextmanager
async def following(server, model, edits=(), timezone="UTC"):
    """Yields `play`, which serves a message and returns the sensor's answer to it."""
    live, stop, answers = LiveSensor(model, timezone=timezone), asyncio.Event(), asyncio.Queue()
    settings = read_settings(nodes_file(server, edits), live.sensor)

    async def play(message=None):
        if message:
            await server.serve(message)
        return await answers.get()

    try:
        async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
            tasks.create_task(follow(live, server.url, settings, stop, answers.put_nowait))
            yield play
            stop.set()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None


async def until_reason(server, reason):
    while reason not in (await server.get("reasons")).Value.Value:
        await asyncio.sleep(0.01)
    assert (await server.get("value")).StatusCode.is_bad()
    assert (await server.get("status")).Value.Value == "Bad"


def untimed(answer):
    return {key: value for key, value in answer.items() if key not in ("time", "sampled_at")}


def test_it_follows_a_server_through_a_restart(loop, server, model, plant, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "asyncua.server")
    caplog.handler.setLevel(logging.DEBUG)
    messages = feed(plant[1])[:36]
    expected = list(map(LiveSensor(model).handle, messages))

    async def scenario():
        async with following(server, model) as play:
            answers = [await play(message) for message in messages[:18]]
            await server.server.stop()
            await server.start(other_namespaces=["urn:test:moves-the-index"])
            await until_reason(server, "no tag has a good reading")
            answers += [await play(message) for message in messages[18:]]
            assert list(map(untimed, answers)) == list(map(untimed, expected))
            last = [answer for answer in expected if "value" in answer][-1]
            for role in ("value", "lower", "upper"):
                found = await server.get(role)
                assert (found.Value.Value, found.SourceTimestamp) == (last[role], utc(last["time"]))
                assert found.StatusCode.name == last["status"] == "Good"
        await until_reason(server, "stopped")

    loop.run(scenario())
    assert server.written == set(OUTPUTS)
    assert "Trying again" in caplog.text
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize(
    ("status", "ahead", "edits"),
    [
        ("BadSensorFailure", 0, {}),
        ("UncertainLastUsableValue", 0, {}),
        ("Good", 3600, {}),
        ("Good", -3600, {"poll": 'max_age = "10min"\npoll'}),
    ],
)
def test_a_doubtful_reading_is_missing(loop, server, model, plant, status, ahead, edits):
    row = feed(plant[1])[0]

    async def scenario():
        await server.serve(row)
        await server.set("FC202", 250.0, utc(row["time"]) + timedelta(seconds=ahead), status)
        async with following(server, model, edits) as play:
            answer = await play()
            assert (utc(answer["time"]), answer["reasons"]) == (
                utc(row["time"]),
                ["FC202 is missing"],
            )
            assert (await server.get("value")).StatusCode.is_uncertain()

    loop.run(scenario())


def test_a_lab_counts_only_when_good_and_can_be_timed_by_its_source(loop, server, model, plant):
    rows = [message for message in feed(plant[1]) if "time" in message]

    async def scenario():
        async with following(server, model, {node("sampled"): '"source time"'}) as play:
            await server.set("lab", 20.0, utc(rows[0]["time"]), "Uncertain")
            assert all(["value" in await play(row) for row in rows[:3]])
            await server.set("lab", 20.5, utc(rows[1]["time"]))
            answer = await play()
            assert (answer["lab"], utc(answer["sampled_at"])) == (20.5, utc(rows[1]["time"]))

    loop.run(scenario())


@pytest.mark.parametrize("clock_goes_on", [True, False])
def test_tags_that_stop_updating_make_the_estimate_bad(loop, server, model, plant, clock_goes_on):
    rows = [message for message in feed(plant[1]) if "time" in message]
    edits = {} if clock_goes_on else {"poll": 'stale_after = "1.1s"\npoll'}

    async def scenario():
        async with following(server, model, edits) as play:
            await play(rows[0])
            if clock_goes_on:
                await server.set("clock", utc(rows[4]["time"]))
            await until_reason(server, "stopped updating")
            await play(rows[4])
            assert (await server.get("value")).StatusCode.is_good()

    loop.run(scenario())


def test_utc_source_times_meet_a_history_in_local_time(loop, server, model, plant):
    row = feed(plant[1])[0]
    in_utc = row | {"time": (utc(row["time"]) - timedelta(hours=1)).isoformat()}

    async def scenario(timezone):
        async with following(server, model, timezone=timezone) as play:
            assert untimed(await play(in_utc)) == untimed(LiveSensor(model).handle(row))

    loop.run(scenario("Europe/Berlin"))
    with pytest.raises(ValueError, match="--timezone"):
        loop.run(scenario(None))


def test_a_server_that_takes_no_status_codes_gets_nan_for_bad(loop, server, model, plant):
    server.bare_only = True

    async def scenario(edits):
        async with following(server, model, edits) as play:
            assert (await play(feed(plant[1])[0]))["value"] == (
                await server.get("value")
            ).Value.Value
        assert math.isnan((await server.get("value")).Value.Value)
        assert (await server.get("status")).Value.Value == "Bad"

    with pytest.raises(ValueError, match="status_codes = false"):
        loop.run(scenario({}))
    loop.run(scenario({"[outputs]": "[outputs]\nstatus_codes = false"}))


def test_a_batch_node_and_outputs_of_other_types(loop, server, model, plant):
    edits = {node("value"): node("single"), node("status"): node("code")}

    async def scenario():
        async with following(
            server, model, edits | {"poll": f"batch = {node('batch')}\npoll"}
        ) as play:
            await server.serve(feed(plant[1])[0])
            while (await server.get("reasons")).Value.Value != "the batch has no good reading":
                await asyncio.sleep(0.01)
            assert (await server.get("code")).Value.Value == 2
            await server.set("batch", "B7")
            answer = await play()
            assert (answer["batch"], (await server.get("code")).Value.Value) == ("B7", 0)
            assert (await server.get("single")).Value.Value == pytest.approx(answer["value"])

    loop.run(scenario())


async def refused(server, model, edits, complaint):
    with pytest.raises(ValueError, match=complaint) as caught:
        async with following(server, model, edits) as play:
            await play()
    assert PASSWORD not in str(caught.value)
    assert not server.written


@pytest.mark.parametrize(
    ("edits", "complaint"),
    [
        ({SECURITY: ""}, "set open = true"),
        ({SECURITY: "open = true"}, "No matching endpoints|Security"),
        ({SECURITY: 'open = true\nusername = "me"'}, "no user"),
        ({SECURITY: f'{SECURITY}password = "{PASSWORD}"'}, "SOFTCORE_OPCUA_PASSWORD"),
        ({"server.der": "stranger.der"}, "certificate is not"),
        ({"client.pem": "absent.pem"}, "absent.pem"),
        ({node("value"): node("TI101")}, "also named as an input"),
        ({node("value"): node("status"), f"status = {node('status')}": ""}, "must hold one of"),
        ({node("FC202"): node("FC999")}, "no variable .*FC999"),
        ({node("FC202"): '"FC202"'}, "not a node id"),
        ({node("FC202"): '"svr=1;ns=2;s=FC202"'}, "another server"),
        ({node("FC202"): '"nsu=urn:other;s=FC202"'}, "no namespace"),
        ({f"FC202 = {node('FC202')}": ""}, "needs FC202"),
        ({"poll": "pol"}, "no setting 'pol'"),
        ({"10ms": "0s"}, "longer than zero"),
        ({"[tags]": "[tags"}, "not a TOML file"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(loop, server, model, edits, complaint):
    loop.run(refused(server, model, edits, complaint))


def test_the_password_must_be_right_and_in_the_environment(loop, server, model, monkeypatch):
    monkeypatch.setenv("SOFTCORE_OPCUA_PASSWORD", "wrong")
    loop.run(refused(server, model, {}, "BadUserAccessDenied"))
    monkeypatch.delenv("SOFTCORE_OPCUA_PASSWORD")
    loop.run(refused(server, model, {}, "put the password in"))
    monkeypatch.setenv("SOFTCORE_OPCUA_PASSWORD", PASSWORD)
    monkeypatch.setattr(server, "url", server.url.replace("//", f"//me:{PASSWORD}@"))
    loop.run(refused(server, model, {}, "no user or password"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_an_open_connection_must_be_asked_for_and_sigterm_marks_bad(loop, server, model, plant):
    plain, row = PlantServer(server.folder, encrypted=False), feed(plant[1])[0]

    async def scenario():
        await refused(plain, model, {}, "no endpoint with SignAndEncrypt")
        await plain.serve(row)
        options = "--opcua", plain.url, "--nodes", nodes_file(plain, {SECURITY: "open = true"})
        command = sys.executable, "-m", "softcore", "run", model, "--timezone", "UTC", *options
        process = await asyncio.create_subprocess_exec(*command, stdout=PIPE)
        try:
            answer = json.loads(await asyncio.wait_for(process.stdout.readline(), 60))
            assert (await plain.get("value")).Value.Value == answer["value"]
        finally:
            process.send_signal(signal.SIGTERM)
        assert await process.wait() == 0
        await asyncio.wait_for(until_reason(plain, "stopped"), 5)

    loop.run(plain.start())
    try:
        loop.run(scenario())
    finally:
        loop.run(plain.server.stop())


def test_the_example_follows_its_plant():
    example = Path(__file__).parents[2] / "examples" / "opcua_plant.py"
    shown = run([sys.executable, example, "--rows", "6"], stdout=PIPE, text=True, timeout=120)
    assert shown.returncode == 0
    assert shown.stdout.count("Good") >= 3
