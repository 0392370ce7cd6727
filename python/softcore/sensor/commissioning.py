"""From one export to a tested sensor: fit on a part, replay the rest, and refit on all of it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from softcore import models
from softcore._methods import DEFAULT, METHODS
from softcore.data import ProcessData
from softcore.data.labels import run_starts
from softcore.sensor.batches import replay_batches
from softcore.sensor.result import ReplayResult
from softcore.sensor.soft_sensor import SoftSensor

_HISTORY = 0.7
# Leaving out each batch in turn costs a fit for each. With more, the last ones are test enough.
_MOST_BATCHES_IN_TURN = 20
# A saved sensor remembers the options that describe the plant, and not the format of one export.
PLANT_OPTIONS = "plant_options_"
_OF_THE_PLANT = (
    "batch",
    "grade",
    "period",
    "missing",
    "timezone",
    "dayfirst",
    "good_quality",
    "max_carry",
    "where",
)


def named_model(name: str = DEFAULT, *, graded: bool = False) -> Any:
    """The model that `--model` calls `name`. With `graded`, a published one is fitted per grade."""
    if name not in METHODS:
        raise ValueError(f"There is no model {name!r}. Choose from {', '.join(METHODS)}.")
    method = METHODS[name]
    model = getattr(models, method.model)(**method.parameters)
    return models.PerGrade(model) if graded and method.published else model


def trial(sensor: SoftSensor, data: ProcessData) -> ReplayResult:
    """Test a copy of `sensor` on rows that it was not fitted on.

    It is fitted on the first 70% and replays the rest. From 2 to 20 batches are each left out in
    turn; of more, the last 30% are replayed whole.
    """
    if (labs := len(data.reports.final())) < 2:
        raise ValueError(
            f"Testing a sensor needs at least 2 labs of {data.target}; there are {labs}."
        )
    if 2 <= len(data.batches) <= _MOST_BATCHES_IN_TURN:
        return replay_batches(sensor, data)
    history, future = data.split(_first_replayed_row(data))
    result: ReplayResult = clone(sensor).fit(history).replay(future)
    return replace(result, whole=data)


def commission(sensor: SoftSensor, data: ProcessData) -> tuple[SoftSensor, ReplayResult]:
    """A copy of `sensor` fitted on all of `data`, and the `trial` that holds the verdict on it."""
    result = trial(sensor, data)
    return clone(sensor).fit(data), result


def remember_options(sensor: SoftSensor, options: dict[str, Any]) -> None:
    """Keep those of the reader's `options` that a later export of the plant needs too."""
    setattr(sensor, PLANT_OPTIONS, {k: options[k] for k in _OF_THE_PLANT if k in options})


def _first_replayed_row(data: ProcessData) -> int:
    drawn = data.reports.final().row
    row = len(data.split(_HISTORY)[0])
    # Where sampling began late or stopped early, the rows' 70% would leave one side short of labs.
    if not 0.5 <= np.mean(drawn < row) <= 0.85:
        row = int(drawn[int(_HISTORY * len(drawn))])
    starts = run_starts(data.batch_ids)[1:]
    return int(starts[abs(starts - row).argmin()]) if len(starts) else row
