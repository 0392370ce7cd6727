"""Writes a default sensor that every later release must still open and go on from.

    python -m tests.sensor.saved.make

Run it only for a format that has not been released.
"""

import json
from pathlib import Path

from softcore import SoftSensor
from softcore.models import DriftBlend
from softcore.sensor.model_file import FORMAT
from tests.sensor.plants import live, plant

if __name__ == "__main__":
    path = Path(__file__).with_name(f"format-{FORMAT}.softcore")
    simulated = plant(rows=150)
    history, future = simulated.split(100, X=simulated.X[:, :3])
    sensor = SoftSensor(DriftBlend(max_labs=30, max_draws=2), max_lab_age=20).fit(history)
    live(sensor, future, range(15))
    sensor.save(path)
    lines = []
    for row in range(115, 131):
        tags = simulated.X[row, :3].round(3).tolist()
        tags[1] = None if row == 120 else tags[1]
        estimate = sensor.step(row, tags)
        line = {"row": [row, tags], "estimate": [estimate.value, estimate.lower, estimate.upper]}
        if row % 5 == 2:
            line["lab"] = [row - 2, round(simulated.y[row - 2], 3)]
            sensor.add_lab(*line["lab"])
        lines.append(json.dumps(line) + "\n")
    path.with_suffix(".jsonl").write_text("".join(lines))
