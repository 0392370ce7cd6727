"""Industrial soft sensors: estimate a slow lab result from a plant's fast measurements."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from softcore._progress import progress as progress
    from softcore.data import ProcessData as ProcessData
    from softcore.data.reader import read as read
    from softcore.sensor import SoftSensor as SoftSensor
    from softcore.sensor import load as load
    from softcore.sensor import replay_batches as replay_batches

# Names load on first use, so that `softcore --help` does not import the numerics.
_HOMES = {
    "ProcessData": "data",
    "SoftSensor": "sensor",
    "load": "sensor",
    "progress": "_progress",
    "replay_batches": "sensor",
    "read": "data.reader",
}
_MODULES = ("cleaning", "datasets", "kernels", "metrics", "models", "optimize")

__all__ = ["ProcessData", "SoftSensor", "load", "progress", "read", "replay_batches"]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"softcore.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"softcore.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("softcore")
    raise AttributeError(f"module 'softcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]
