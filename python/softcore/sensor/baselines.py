"""What a plant knows of its product with no sensor: estimates made from the labs alone.

Each uses only the labs reported before its row. Their few constants are chosen in hindsight, which
can only make them harder to beat.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from softcore._arrays import Bools, Floats, Ids, Ints
from softcore.data import ProcessData
from softcore.data.labs import Labs
from softcore.sensor.usual import PastLabs, by_batch_age, by_grade

_GAINS = (1.0, 0.7, 0.5, 0.35, 0.2, 0.1, 0.05)
_PULLS_TO_MEAN = (0.0, 0.2, 0.5)


class _News(NamedTuple):
    """Results in the order that they became known."""

    due: Ints
    value: Floats

    def where(self, which: Bools) -> _News:
        return _News(self.due[which], self.value[which])

    def at(self, rows: Ints, states: Floats, before: Floats | float) -> Floats:
        """What was known at `rows`, given the state after each result and before the first."""
        if not len(self.due):
            return np.broadcast_to(before, (*states.shape[:-1], len(rows)))
        latest = np.searchsorted(self.due, rows, side="right") - 1
        return np.where(latest >= 0, states[..., latest], before)


def free_estimates(data: ProcessData, past: PastLabs | None, rows: Ints) -> dict[str, Floats]:
    """Each baseline's estimates at `rows`, shape (variants, rows).

    Without `past`, the batches of `data` are each other's history.
    """
    # A result that a later sample's has overtaken is no news.
    labs = data.reports[data.reports.row == np.maximum.accumulate(data.reports.row)]
    earlier = np.empty(0) if past is None else past.value
    news = _News(np.r_[np.full(len(earlier), -1), labs.due], np.r_[earlier, labs.value])
    usual = np.full(len(data), np.median(earlier if len(earlier) else data.reports.value))
    if data.batch is not None:
        usual = by_batch_age(data, past)
    plausible = ~jumps(news.value)
    good, before = news.where(plausible), usual[rows]
    mean = np.cumsum(good.value) / np.arange(1, len(good.value) + 1)
    levels, mean = good.at(rows, _smoothed(good.value), before), good.at(rows, mean, before)
    estimates = {
        "last lab": news.at(rows, news.value[None], before),
        "last plausible lab": levels[:1],
        "smoothed lab": np.vstack([levels + pull * (mean - levels) for pull in _PULLS_TO_MEAN])[1:],
        "mean": mean[None],
    }
    if data.batch is not None:
        estimates["batch age"] = before[None]
        estimates["batch age with the last lab"] = _corrected(usual, data.batch_ids, labs, rows)
    if data.grade is not None:
        level = by_grade(data, past)
        corrected = _corrected(level, data.grade_ids, labs, rows)
        estimates["grade's usual result"] = np.vstack([level[rows], corrected])
    return estimates


def jump_limit(values: Floats) -> float:
    """The largest plausible move from one lab to the next: about eight stds of such moves."""
    moves = abs(np.diff(values))
    return 6 * float(np.quantile(moves[moves > 0], 0.8)) if moves.any() else np.inf


def jumps(values: Floats) -> Bools:
    """The labs that leap from a plausible one. The next is believed, whichever way it goes."""
    leaps = np.r_[False, abs(np.diff(values)) > jump_limit(values)][: len(values)]
    for lab in np.flatnonzero(leaps):
        leaps[lab] = not leaps[lab - 1]
    return np.asarray(leaps)


def trend_rmse(free: dict[str, Floats], labs: Floats, kept: Bools) -> float:
    """The leave-one-out error of the best linear forecast from the labs alone.

    No plant makes that forecast, but it shows when a sensor's gain owes nothing to the tags.
    """
    levels = np.vstack([free["last plausible lab"], free["smoothed lab"][: len(_GAINS) - 1]])
    y, errors = labs[kept] - labs[kept].mean(), []
    for step in (1, 2, 3):
        inputs = levels[::step, kept].T
        basis, _ = np.linalg.qr(inputs - inputs.mean(axis=0))
        leverage = (basis**2).sum(axis=1) + 1 / len(y)
        misses = (y - basis @ (y @ basis)) / np.maximum(1 - leverage, 1e-9)
        errors.append(np.sqrt(np.mean(misses**2)))
    return float(min(errors))


def _smoothed(values: Floats) -> Floats:
    """Exponential averages, one for each gain. The first is the values themselves."""
    first = values[:1]
    slower = [first + lfilter([gain], [1, gain - 1], values - first) for gain in _GAINS[1:]]
    return np.array([values, *slower])


def _corrected(usual: Floats, groups: Ids, labs: Labs, rows: Ints) -> Floats:
    """`usual` plus the labs' smoothed offset from it: of all, or of the row's batch or grade."""
    labs = labs[labs.row >= 0]
    offsets = _News(labs.due, labs.value - usual[labs.row])
    plausible = ~jumps(offsets.value)
    offsets, lab_groups = offsets.where(plausible), groups[labs.row[plausible]]
    within = np.empty((len(_GAINS), len(rows)))
    for group in np.unique(groups[rows]):
        own, here = offsets.where(lab_groups == group), groups[rows] == group
        within[:, here] = own.at(rows[here], _smoothed(own.value), 0.0)
    across = offsets.at(rows, _smoothed(offsets.value), 0.0)
    return np.vstack([usual[rows] + within, usual[rows] + across])
