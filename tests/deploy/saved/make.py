"""Writes a model file and a state file that every later release must still go on from.

    python -m tests.deploy.saved.make

Run it only for a format that has not been released.
"""

import json
from pathlib import Path

from softcore import SoftSensor
from softcore.deploy import LiveSensor, state
from softcore.models import PLS
from tests.deploy.plant import feed, small_plant

FOLDER = Path(__file__).with_name(f"format-{state.FORMAT}")

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    model, path = FOLDER / "pls.softcore", FOLDER / "pls.state"
    history, future = small_plant(100).split(60)
    SoftSensor(PLS(2)).fit(history).save(model)
    path.unlink(missing_ok=True)
    state.SNAPSHOT_EVERY = 15  # the state has a snapshot, and events from before and after it
    messages = feed(future)[:32]
    with LiveSensor(model, path) as live:
        for message in messages[:24]:
            live.handle(message)
    uninterrupted = LiveSensor(model)
    pairs = [json.dumps([message, uninterrupted.handle(message)]) for message in messages]
    (FOLDER / "next.jsonl").write_text("\n".join(pairs[23:]) + "\n")
