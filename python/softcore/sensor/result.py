"""What a replay gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softcore import metrics
from softcore._arrays import Bools, Codes, Floats
from softcore.data import ProcessData
from softcore.data.labs import Labs
from softcore.sensor import status


class PastLabs(NamedTuple):
    """The latest labs that a sensor has seen, up to a thousand, in the order sampled."""

    sampled: Floats
    value: Floats
    age: Floats  # periods since the lab's batch began
    held: Bools


@dataclass(frozen=True, eq=False, repr=False)
class ReplayResult:
    """One estimate for each row of `data`, as the sensor gave it at the time.

    `lower` and `upper` bound the 95% interval.
    """

    data: ProcessData
    value: Floats
    lower: Floats
    upper: Floats
    model: Any  # as fitted; of the last batch, where batches were left out in turn
    tags: list[str]  # the sensor's, which name the columns of `faults`
    flags: Codes
    faults: Codes
    held: Bools  # for each of `data.reports`: whether the gate still held it at the end
    past: PastLabs | None  # None where batches were left out in turn

    @property
    def time(self) -> NDArray[Any]:
        return self.data.time

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """ "Good", "Uncertain" or "Bad" for each row."""
        return status.STATUS[self.flags]

    def reasons(self, row: int) -> tuple[str, ...]:
        """Why a row's status is not Good."""
        return status.reasons(int(self.flags[row]), self.faults[row], self.tags)

    @cached_property
    def scored_labs(self) -> Labs:
        """Every lab drawn in the replay, as last reported."""
        return self.data.reports[self.data.reports.row >= 0].final()

    @cached_property
    def scores(self) -> metrics.Scores:
        """Over every lab drawn in the replay, held ones included."""
        rows = self.scored_labs.row
        return metrics.scores(
            self.scored_labs.value, self.value[rows], self.lower[rows], self.upper[rows]
        )
