"""What earlier labs say is usual at a batch's age, or for a grade.

Where there is no `past`, the batches of the data are each other's history.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from softcore._arrays import Bools, Floats
from softcore.data import ProcessData
from softcore.data.labels import run_starts
from softcore.data.labs import Labs

_KNOTS = (1, 2, 3, 5, 9, 17, 33)
_MOST_LABS = 2000


class PastLabs(NamedTuple):
    """The latest labs that a sensor has seen, up to a thousand, in the order sampled."""

    sampled: Floats
    value: Floats
    age: Floats  # periods since the lab's batch began
    held: Bools
    period: float
    last_batch: int  # of the sensor's last row
    grade_levels: dict[int, float]


def grade_levels(data: ProcessData, labs: Labs) -> dict[int, float]:
    """The median of `labs` for each grade's id."""
    grades = data.grade_ids[labs.row]
    return {
        int(grade): float(np.median(labs.value[grades == grade])) for grade in np.unique(grades)
    }


def by_grade(data: ProcessData, past: PastLabs | None) -> Floats:
    """For each row, the usual result of its grade; for a new grade, the middle of the others'."""
    if past is None:
        histories = [(rows, grade_levels(data, others)) for rows, others in _other_batches(data)]
    else:
        histories = [(slice(None), past.grade_levels)]
    usual = np.empty(len(data))
    for rows, levels in histories:
        grades, which = np.unique(data.grade_ids[rows], return_inverse=True)
        middle = np.median(list(levels.values()))
        usual[rows] = np.array([levels.get(grade, middle) for grade in grades.tolist()])[which]
    return usual


def by_batch_age(data: ProcessData, past: PastLabs | None) -> Floats:
    """For each row, the usual result of other batches at its age."""
    starts = np.r_[run_starts(data.batch_ids), len(data)]
    age = data.clock - np.repeat(data.clock[starts[:-1]], np.diff(starts))
    if past is None:
        curves = [
            _curve(age[labs.row], labs.value, age[rows]) for rows, labs in _other_batches(data)
        ]
        return np.concatenate(curves)
    ages = past.age * past.period
    if past.last_batch == data.batch_ids[0] and data.clock[0] > past.sampled[-1]:
        age[: starts[1]] += data.clock[0] - past.sampled[-1] + ages[-1]
    return _curve(ages, past.value, age)


def _other_batches(data: ProcessData) -> Iterator[tuple[slice, Labs]]:
    """Each batch's rows, with the labs of the rest."""
    labs = data.reports[data.reports.row >= 0].final()
    for start, stop in pairwise([*run_starts(data.batch_ids), len(data)]):
        others = labs[(labs.row < start) | (labs.row >= stop)]
        yield slice(start, stop), others[:: len(others) // _MOST_LABS + 1]


def _curve(ages: Floats, values: Floats, at: Floats) -> Floats:
    """The best broken line through the labs, fitted again without those that are far off it."""
    misses = abs(values - np.interp(ages, *_broken_line(ages, values)))
    near = misses <= 4 * np.quantile(misses, 0.9, method="higher")
    return np.asarray(np.interp(at, *_broken_line(ages[near], values[near])))


def _broken_line(ages: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Knots and heights by least squares. Generalised cross-validation says how many."""
    fits = []
    for count in (count for count in _KNOTS if count == 1 or 2 * count <= len(ages)):
        knots = np.unique(np.quantile(ages, np.linspace(0, 1, count), method="nearest"))
        hats = np.array([np.interp(ages, knots, peak) for peak in np.eye(len(knots))]).T
        heights = np.linalg.lstsq(hats, values)[0]
        spare = max(len(ages) - len(knots), 1)
        fits.append((np.sum((values - hats @ heights) ** 2) / spare**2, knots, heights))
    return min(fits, key=lambda fit: fit[0])[1:]
