"""The default sensor's speed: `python -m benches.sensor`."""

import itertools
import time

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor

from benches.timing import compare
from softcore import ProcessData, SoftSensor


def plant(rows, tags, every):
    """Slowly moving tags, two of which set the target after a delay."""
    random = np.random.default_rng(0)
    walks = random.normal(size=(rows + 50, tags)).cumsum(axis=0)
    X = (walks[50:] - walks[:-50]) / 7
    y = np.roll(X[:, 0], 5) + np.tanh(X[:, -1]) + 0.1 * random.normal(size=rows)
    return ProcessData(X, np.where(np.arange(rows) % every == 0, y, np.nan), lab_delay=2)


def one_step(tags):
    data = plant(5000, tags, every=10)
    sensor, labs = SoftSensor().fit(data), data.known_labs()
    peer = GaussianProcessRegressor(alpha=0.1, optimizer=None).fit(data.X[labs.row], labs.value)
    times, rows = itertools.count(len(data)), itertools.cycle(data.X)
    compare(
        f"step, 500 labs held, {tags} tags",
        lambda: sensor.step(next(times), next(rows)),
        {"scikit-learn GP": lambda: peer.predict(next(rows)[None], return_std=True)},
        goal=1,
    )


def fit_and_replay(rows, tags, every):
    history, future = plant(rows, tags, every).split(0.7)
    start = time.perf_counter()
    sensor = SoftSensor().fit(history)
    fitted = time.perf_counter()
    sensor.replay(future)
    print(
        f"{rows:,} rows, {tags} tags, {rows // every:,} labs: fit {fitted - start:.2f} s, "
        f"replay {time.perf_counter() - fitted:.2f} s",
        flush=True,
    )


if __name__ == "__main__":
    for tags in (8, 50):
        one_step(tags)
    for shape in [
        (1000, 1, 10),
        (5000, 8, 10),
        (5000, 300, 10),
        (20_000, 20, 2),
        (525_600, 50, 480),
    ]:
        fit_and_replay(*shape)
