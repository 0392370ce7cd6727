"""A trial run of a sensor from a file, so that damage shows when it is opened and not on the plant.

A checksum says only that the file is as it was written, and not that its parts fit together.
"""

import copy
from typing import Any

import numpy as np

from softcore import _core
from softcore.data.clock import from_clock, spell

# What `step` and `add_lab` do not vouch for.
_KINDS: dict[str, Any] = {
    "tags_": list,
    "timezone_": str | None,
    "period_": float,
    "max_gap_": float,
    "_finished": dict,
    **dict.fromkeys(("named_", "timed_", "dated_", "batched_", "graded_"), bool),
}


def try_out(sensor: Any) -> None:
    """Raise some error, or `_core.PanicException`, unless a copy of `sensor` can do its job."""
    for name, kind in _KINDS.items():
        if not isinstance(getattr(sensor, name), kind):
            raise ValueError(f"its {name} is of the wrong type")
    if not all(isinstance(tag, str) for tag in sensor.tags_):
        raise ValueError("its tags have no names")
    _core.mute_panics(True)
    try:
        with np.errstate(all="ignore"):
            _exercise(_working_copy(sensor))
    finally:
        _core.mute_panics(False)


def _working_copy(sensor: Any) -> Any:
    """Only the event loop and the list of batches change in use."""
    twin = copy.copy(sensor)
    twin._engine, twin._finished = sensor._engine.copy(), {**sensor._finished}
    return twin


def _exercise(sensor: Any) -> None:
    """A row and a lab for each grade, the last lab withdrawn, and then a row with no readings."""
    at, usual = sensor._engine.last()[0], sensor._engine.filled()[-1]
    spell(at, dated=sensor.dated_)  # fails for a date beyond the calendar

    def step(readings: Any, grade: Any) -> tuple[Any, float]:
        nonlocal at
        # Called from the core, a model's panic would be printed on its way back through it.
        if predict := sensor._column(None if grade is None else np.array([grade])):
            predict(usual[None])
        at += sensor.period_
        time = from_clock(np.array([at]), dated=sensor.dated_)[0]
        estimate = sensor.step(time, readings, grade=grade)
        if not np.isfinite([estimate.lower, estimate.upper]).all():
            raise ValueError("its estimates are not numbers")
        return time, estimate.value

    for grade in (None, *getattr(sensor.model_, "grades_", ())):
        time, value = step(usual, grade)
        sensor.add_lab(time, value, force=True)
    step(usual, "a grade that it has not seen")
    sensor.withdraw_lab(time)
    step({}, None)
