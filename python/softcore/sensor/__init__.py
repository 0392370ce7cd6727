"""A model at work: the sensor, its replays and its file."""

from softcore.sensor.batches import replay_batches
from softcore.sensor.commissioning import commission, named_model, trial
from softcore.sensor.result import ReplayResult
from softcore.sensor.soft_sensor import SoftSensor, load
from softcore.sensor.status import Estimate, LabOutcome
from softcore.sensor.verdict import Verdict

__all__ = [
    "Estimate",
    "LabOutcome",
    "ReplayResult",
    "SoftSensor",
    "Verdict",
    "commission",
    "load",
    "named_model",
    "replay_batches",
    "trial",
]
