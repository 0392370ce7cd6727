"""A sensor on the plant: the live loop, OPC UA, exports and fleets."""

from softcore.deploy.live import LiveSensor

__all__ = ["LiveSensor"]
