"""Lab results, and their pairing with tag rows."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from softcore._arrays import Bools, Floats, Ids, Ints
from softcore.data.labels import run_starts


@dataclass(frozen=True)
class Labs:
    """One entry per report, in the order that they become known. Times are clock numbers."""

    sampled: Floats
    reported: Floats
    value: Floats
    batch: Ids
    row: Ints  # the row at or before the sample; negative if that came before this data
    due: Ints  # the first row that may use it; past the row count if not yet reported

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, which: Bools | Ints | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def shifted(self, rows: int) -> Self:
        """The same labs, for data that starts `rows` later."""
        return replace(self, row=self.row - rows, due=self.due - rows)

    def as_reported(self) -> Self:
        """In the order that they become known."""
        return self[np.lexsort((self.sampled, self.row, self.reported, self.due))]

    def final(self) -> Self:
        """Each sample's last report, in sample order."""
        labs = self[np.lexsort((self.reported, self.sampled, self.row))]
        last = np.r_[(np.diff(labs.row) != 0) | (np.diff(labs.sampled) != 0), True]
        return labs[last[: len(labs)]]

    def averaged(self) -> Self:
        """With replicates, which share their sample and report times, replaced by their mean."""
        keys = np.column_stack([self.row, self.sampled, self.reported])
        _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return replace(self[first], value=np.bincount(group, self.value) / np.bincount(group))


def late_by_rows(y: Floats, delay: int, clock: Floats, batch: Ids, period: float) -> Labs:
    """Labs drawn at the rows where `y` is known, and reported `delay` rows later."""
    row = np.flatnonzero(np.isfinite(y))
    # Where the clock restarts or the data ends, the report time runs on at the period.
    ends = np.r_[np.flatnonzero(np.diff(clock) <= 0), len(clock) - 1]
    reach = np.minimum(row + delay, ends[np.searchsorted(ends, row)])
    reported = clock[reach] + (row + delay - reach) * period
    return Labs(clock[row], reported, y[row], batch[row], row, row + delay + 1)


def pair(
    reports: tuple[Floats, Floats, Floats], lab_batch: Ids | None, clock: Floats, batch: Ids
) -> Labs:
    """Pair (sample times, report times, values) with the rows at or before them; -1 for none."""
    sampled, reported, value = reports
    restarts = np.r_[0, np.flatnonzero(np.diff(clock) <= 0) + 1, len(clock)]
    starts = np.r_[run_starts(batch), len(clock)]
    row = np.full(len(value), -1)
    groups: list[tuple[NDArray[Any] | slice, int, int]] = [(slice(None), 0, len(clock))]
    if lab_batch is not None:
        spans = pairwise(starts.tolist())
        groups = [(lab_batch == batch[start], start, stop) for start, stop in spans]
    elif len(restarts) > 2:
        raise ValueError("The time restarts with each batch, so labs needs a batch column too.")
    due = np.zeros(len(value), np.int64)
    for labs, start, stop in groups:
        passed = np.searchsorted(clock[start:stop], sampled[labs], side="right")
        row[labs] = np.where(passed > 0, start + passed - 1, -1)
        horizon = restarts[np.searchsorted(restarts, start, side="right")]
        due[labs] = start + np.searchsorted(clock[start:horizon], reported[labs], side="right")
    due += (due == len(clock)) & (reported > clock[-1])
    return Labs(sampled, reported, value, batch[row], row, due)
