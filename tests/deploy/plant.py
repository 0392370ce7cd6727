"""A small plant, and its rows and labs as a live feed."""

import json

import numpy as np

from softcore import ProcessData

TAGS = ["TI101", "FC202", "PC303"]


def small_plant(rows=600, *, start="2024-03-01T00:00", minutes=1, **options):
    random = np.random.default_rng(0)
    X = np.cumsum(random.normal(size=(rows, 3)), axis=0) / 10 + random.normal(size=(rows, 3))
    y = 20 + X @ [1.0, -0.5, 0.2] + 0.3 * np.sin(X[:, 0]) + 0.1 * random.normal(size=rows)
    y[np.arange(rows) % 5 > 0] = np.nan
    time = start and np.datetime64(start) + np.arange(rows) * np.timedelta64(minutes, "m")
    return ProcessData(X + np.array([80, 250, 10]), y, lab_delay=3, time=time, tags=TAGS, **options)


def feed(data):
    """Each row and lab of `data` as a message, in the order that they were known."""

    def spelt(time):
        return time.isoformat() if data.dated else time

    events = [
        (time, 0, {"time": spelt(time), "tags": dict(zip(data.tags, row, strict=True))})
        for time, row in zip(data.time.tolist(), data.X.tolist(), strict=True)
    ]
    labs = (data.labs[name].to_numpy().tolist() for name in ("sampled_at", "reported_at", "value"))
    events += [
        (reported, 1, {"sampled_at": spelt(sampled), "lab": value})
        for sampled, reported, value in zip(*labs, strict=True)
    ]
    return [message for *_, message in sorted(events, key=lambda event: event[:2])]


def as_lines(messages):
    return "".join(json.dumps(message) + "\n" for message in messages)
