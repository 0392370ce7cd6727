"""A sensor on the plant: the live loop, OPC UA, exports and fleets."""

from softcore.deploy.linear import Equation, equation
from softcore.deploy.live import LiveSensor
from softcore.deploy.onnx_graph import to_onnx

__all__ = ["Equation", "LiveSensor", "equation", "to_onnx"]
