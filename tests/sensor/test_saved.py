import json
from pathlib import Path

import pytest

import softcore

SAVED = Path(__file__).with_name("saved")


def test_a_default_sensor_of_format_1_goes_on_as_it_did():
    sensor = softcore.load(SAVED / "format-1.softcore")
    for line in map(json.loads, (SAVED / "format-1.jsonl").read_text().splitlines()):
        estimate = sensor.step(*line["row"])
        numbers = [estimate.value, estimate.lower, estimate.upper]
        assert numbers == pytest.approx(line["estimate"], abs=1e-6)
        if "lab" in line:
            assert sensor.add_lab(*line["lab"]).accepted
