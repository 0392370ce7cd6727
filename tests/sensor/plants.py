"""Simulated plants for the sensor's tests, and a replay done by hand."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from softcore import ProcessData

TAGS = ["TI1", "FC2", "PC3", "LI4"]


def wander(random, shape, memory):
    """Stationary noise of variance 1 that remembers about `memory` rows."""
    keep = 1 - 1 / memory
    noise = random.normal(size=(shape[0] + 200, *shape[1:]))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], noise, axis=0)[200:]


@dataclass(frozen=True)
class Plant:
    """Even rows with the true target at each, and a lab at every fifth, two rows late."""

    X: np.ndarray
    truth: np.ndarray
    y: np.ndarray

    def split(self, row, **changes):
        plant = replace(self, **changes)
        return ProcessData(plant.X, plant.y, lab_delay=2, tags=TAGS[: plant.X.shape[1]]).split(row)

    def error(self, value, rows=slice(None)):
        """The RMSE of estimates for the last rows."""
        return np.sqrt(np.mean((value - self.truth[-len(value) :])[rows] ** 2))


# How each kind of target follows from a signal of variance near 1.
TARGETS = {
    "positive": lambda signal: 10 + signal,
    "negative": lambda signal: -40 + 3 * signal,
    "far from zero": lambda signal: 950 + 0.5 * signal,
    "either sign": lambda signal: signal,
    "near zero": lambda signal: 0.02 * np.exp(0.6 * signal),
}


def plant(kind="positive", rows=600, *, seed=0, informative=True, drift=0.15):
    """Correlated tags that act after dead times, one of them along a curve."""
    random = np.random.default_rng(seed)
    z = 0.8 * wander(random, (rows + 3, 4), 15) + 0.6 * wander(random, (rows + 3, 1), 25)
    cause = z if informative else wander(random, z.shape, 15)
    signal = 0.8 * cause[3:, 0] - 0.6 * cause[:-3, 1] + 0.5 * np.tanh(cause[2:-1, 2])
    signal += drift * wander(random, (rows,), 150)
    y = TARGETS[kind](signal + 0.08 * random.normal(size=rows))
    y[np.arange(rows) % 5 > 0] = np.nan
    X = (z[3:] + 0.03 * random.normal(size=(rows, 4))) * [2, 30, 0.1, 5] + [80, 400, 3, 50]
    return Plant(X, TARGETS[kind](signal), y)


def unruly(seed, *, batched, rows=210):
    """Arguments for a ProcessData with all the ordinary trouble in its times, tags and labs."""
    random = np.random.default_rng(seed)
    base = plant(rows=rows, seed=seed)
    steps = random.choice([0.5, 1, 1.25, 2, 9], rows, p=[0.1, 0.7, 0.1, 0.08, 0.02])
    time, batch = np.cumsum(steps), np.arange(rows) // 35 if batched else np.zeros(rows, int)
    time -= time[np.searchsorted(batch, batch)]
    X = np.where(random.random(base.X.shape) < 0.03, np.nan, base.X)
    X[random.integers(rows, size=3), 1] = -9999
    X[(start := random.integers(rows - 25)) : start + 25, 3] = random.choice([np.nan, 51.0])

    drawn = np.flatnonzero(random.random(rows) < 0.3)
    value = base.truth[drawn] + 0.1 * random.normal(size=len(drawn))
    value += 6 * (drawn > random.integers(rows // 2, 3 * rows // 2))
    sampled = time[drawn] + random.choice([0, 0.25], len(drawn))
    reported = sampled + random.choice([0, 1, 3.5, 12], len(drawn))
    typed = value * random.choice([1, 10, 1.02], len(drawn), p=[0.85, 0.05, 0.1])
    again = (typed != value) & (random.random(len(drawn)) < 0.7) | (
        random.random(len(drawn)) < 0.05
    )
    labs = {
        "sampled_at": np.r_[sampled, sampled[again]],
        "reported_at": np.r_[reported, reported[again] + 6],
        "value": np.r_[typed, value[again]],
        "batch": np.r_[batch[drawn], batch[drawn][again]],
    }
    grade = np.array(["A", "B"])[np.arange(rows) // 28 % 2]
    grade[-12:] = "C"
    batch = batch if batched else None
    return {"X": X, "labs": labs, "time": time, "batch": batch, "grade": grade, "tags": TAGS}


def live(sensor, data, rows=None):
    """Each row's estimate from `step`, with each lab added before the first row that may use it."""
    labs, label = data.reports, dict(zip(data.batch_ids, _labels(data.batch, data), strict=True))
    grades, estimates = _labels(data.grade, data), []
    for row in range(len(data)) if rows is None else rows:
        for lab in np.flatnonzero(labs.due == row):
            sensor.add_lab(labs.sampled[lab], labs.value[lab], batch=label.get(labs.batch[lab]))
        batch = label[data.batch_ids[row]]
        estimates.append(sensor.step(data.time[row], data.X[row], batch=batch, grade=grades[row]))
    return estimates


def _labels(column, data):
    return [None] * len(data) if column is None else column.tolist()
