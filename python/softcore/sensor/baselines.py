"""What a plant knows of its product with no sensor: estimates made from the labs alone.

Each uses only the labs reported before its row. Their few constants are chosen in hindsight, which
can only make them harder to beat.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from softcore._arrays import Bools, Floats, Ids, Ints
from softcore.data import ProcessData
from softcore.data.labels import run_starts

# Not something that a plant does, but it shows when a sensor owes its gain to the labs alone.
TREND = "labs' trend"
_GAINS = (1.0, 0.7, 0.5, 0.35, 0.2, 0.1, 0.05)
_PULLS_TO_MEAN = (0.0, 0.2, 0.5)
_TREND_GAINS, _TREND_STEPS = (0.7, 0.4, 0.2), (0.5, 1.0, 2.0)
_MOST_AGE_BINS = 50


class PastLabs(NamedTuple):
    """The latest labs that a sensor has seen, up to a thousand, in the order sampled."""

    sampled: Floats
    value: Floats
    age: Floats  # periods since the lab's batch began
    held: Bools
    period: float
    last_batch: int  # of the sensor's last row


class _News(NamedTuple):
    """Results in the order that they became known."""

    due: Ints
    value: Floats

    def where(self, which: Bools) -> "_News":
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
        usual = _by_batch_age(data, past)
    plausible = ~jumps(news.value)
    good, before = news.where(plausible), usual[rows]
    mean = np.cumsum(good.value) / np.arange(1, len(good.value) + 1)
    levels, mean = good.at(rows, _smoothed(good.value), before), good.at(rows, mean, before)
    estimates = {
        "last lab": news.at(rows, news.value[None], before),
        "last plausible lab": levels[:1],
        "smoothed lab": np.vstack([levels + pull * (mean - levels) for pull in _PULLS_TO_MEAN])[1:],
        TREND: good.at(rows, _extrapolated(good.value), before),
        "mean": mean[None],
    }
    drawn = labs[labs.row >= 0]
    if data.batch is not None:
        offsets = _News(drawn.due, drawn.value - usual[drawn.row])
        within = _within(offsets, drawn.batch, rows, data.batch_ids[rows], np.zeros(len(rows)))
        across = offsets.at(rows, _smoothed(offsets.value), 0.0)
        estimates["batch age"] = before[None]
        estimates["batch age with the last lab"] = before + np.vstack([within, across])
    if data.grade is not None:
        grades, own = data.grade_ids, _News(drawn.due, drawn.value)
        estimates["grade's own labs"] = _within(
            own, grades[drawn.row], rows, grades[rows], levels[0]
        )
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


def _filtered(values: Floats, gain: float) -> Floats:
    first = values[:1]
    return first + np.asarray(lfilter([gain], [1, gain - 1], values - first))


def _smoothed(values: Floats) -> Floats:
    return np.array([values if gain == 1 else _filtered(values, gain) for gain in _GAINS])


def _extrapolated(values: Floats) -> Floats:
    """Brown's double smoothing, carried some steps ahead."""
    ahead = []
    for gain in _TREND_GAINS:
        once = _filtered(values, gain)
        lag = once - _filtered(once, gain)
        ahead += [once + lag * (1 + steps * gain / (1 - gain)) for steps in _TREND_STEPS]
    return np.array(ahead)


def _within(news: _News, groups: Ids, rows: Ints, row_groups: Ids, before: Floats) -> Floats:
    """The smoothed plausible results of each row's own batch or grade."""
    estimates = np.empty((len(_GAINS), len(rows)))
    for group in np.unique(row_groups):
        own, here = news.where(groups == group), row_groups == group
        own = own.where(~jumps(own.value))
        estimates[:, here] = own.at(rows[here], _smoothed(own.value), before[here])
    return estimates


def _by_batch_age(data: ProcessData, past: PastLabs | None) -> Floats:
    """For each row, the usual result of other batches at its age."""
    starts = np.r_[run_starts(data.batch_ids), len(data)]
    age = data.clock - np.repeat(data.clock[starts[:-1]], np.diff(starts))
    if past is not None:
        ages = past.age * past.period
        if past.last_batch == data.batch_ids[0] and data.clock[0] > past.sampled[-1]:
            age[: starts[1]] += data.clock[0] - past.sampled[-1] + ages[-1]
        return _age_curve(ages, past.value, np.sum(np.diff(ages) <= 0) + 1, age)
    labs = data.reports[data.reports.row >= 0].final()
    usual = np.empty(len(data))
    for start, stop in pairwise(starts):
        others = labs[(labs.row < start) | (labs.row >= stop)]
        known = age[others.row], others.value, len(starts) - 2
        usual[start:stop] = _age_curve(*known, age[start:stop])
    return usual


def _age_curve(ages: Floats, values: Floats, batches: int, at: Floats) -> Floats:
    """Medians of about one lab from each batch, joined by straight lines."""
    count = int(np.clip(round(len(ages) / batches), 1, _MOST_AGE_BINS))
    bins = np.array_split(np.argsort(ages, kind="stable"), count)
    points = np.array([(np.median(ages[labs]), np.median(values[labs])) for labs in bins])
    return np.asarray(np.interp(at, *points.T))
