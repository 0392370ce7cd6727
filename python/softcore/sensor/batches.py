"""Scoring batch data by leaving out whole batches."""

from typing import Any

import numpy as np
from sklearn.base import clone

from softcore.data import ProcessData
from softcore.data.labels import run_starts
from softcore.sensor.result import ReplayResult
from softcore.sensor.soft_sensor import SoftSensor


def replay_batches(sensor: SoftSensor, data: ProcessData) -> ReplayResult:
    """Replay each batch through a copy of `sensor` that was fitted on all the others.

    The result covers the rows of `data` in order. `sensor` need not be fitted, and is not changed.
    """
    if len(data.batches) < 2:
        raise ValueError(f"Leaving out a batch needs at least 2; the data has {len(data.batches)}.")
    parts, held = [], np.zeros(len(data.reports), bool)
    for batch in data.batch_ids[run_starts(data.batch_ids)]:
        inside = data.batch_ids == batch
        others = data.take(~inside)
        # The other batches are over, so all their labs are in.
        others.reports.due.clip(max=len(others), out=others.reports.due)
        parts.append(clone(sensor).fit(others).replay(data.take(inside)))
        held[(data.reports.row >= 0) & (data.reports.batch == batch)] = parts[-1].held
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("value", "lower", "upper", "flags", "faults")
    }
    return ReplayResult(data, model=parts[-1].model, tags=data.tags, held=held, past=None, **joined)
