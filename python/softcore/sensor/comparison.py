"""Several methods on the same replay, scored on the same labs."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from softcore.data import ProcessData
from softcore.metrics import Scores
from softcore.sensor.commissioning import trial
from softcore.sensor.result import ReplayResult
from softcore.sensor.soft_sensor import SoftSensor
from softcore.sensor.verdict import Verdict, plain


class Attempt(NamedTuple):
    """A method's trial, or why it has none."""

    name: str
    seconds: float
    result: ReplayResult | None = None
    error: str | None = None


class Entry(NamedTuple):
    """A line of the ranking. A baseline has no verdict."""

    name: str
    scores: Scores
    verdict: Verdict | None = None
    seconds: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        verdict = self.verdict and self.verdict.to_dict()
        return self._asdict() | {"scores": plain(self.scores), "verdict": verdict}


def attempt(name: str, sensor: SoftSensor, data: ProcessData) -> Attempt:
    """A timed `trial`. That one method cannot take the data does not stop the others."""
    start = perf_counter()
    try:
        result = trial(sensor, data)
    except ValueError as error:
        return Attempt(name, perf_counter() - start, error=str(error))
    return Attempt(name, perf_counter() - start, result)


def ranking(attempts: Sequence[Attempt]) -> tuple[int, list[Entry]]:
    """How many labs were scored, and the methods and baselines from the least RMSE up.

    Each sensor holds other labs, so those that most of them doubt are set aside for all.
    """
    done = [(tried, tried.result) for tried in attempts if tried.result is not None]
    if not done:
        raise ValueError(attempts[0].error)
    set_aside = np.mean([result.doubtful for _, result in done], axis=0) > 0.5
    entries = []
    for tried, result in done:
        verdict = result.judged_without(set_aside)
        entries.append(Entry(tried.name, verdict.scores, verdict, tried.seconds))
    entries += [Entry(name, scores) for name, scores in verdict.baselines.items()]
    return verdict.n_labs, sorted(entries, key=lambda entry: entry.scores.rmse)
