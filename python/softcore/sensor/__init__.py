"""A model at work: the sensor, its replays and its file."""

from softcore.sensor.batches import replay_batches
from softcore.sensor.result import ReplayResult
from softcore.sensor.soft_sensor import SoftSensor, load
from softcore.sensor.status import Estimate, LabOutcome

__all__ = ["Estimate", "LabOutcome", "ReplayResult", "SoftSensor", "load", "replay_batches"]
