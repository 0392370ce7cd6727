"""The polypropylene reactor data (APMonitor), which stands in for two papers' private plants."""

from typing import NamedTuple

import numpy as np

from benches.timing import public_data

TRAIN, TEST = 229, 150


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    last_lab: np.ndarray  # the plant's lab before each test row's, in the training rows or not

    @classmethod
    def of(cls, X, y, train, test):
        """`X` and `y` are all the labs, in order. The very first has no last lab, so the next."""
        return cls(X[train], y[train], X[test], y[test], y[abs(test - 1)])


def splits(count=10, train=TRAIN, test=TEST):
    """Random complete rows, with y the log of MFR. Smaller splits are parts of the usual ones."""
    path = public_data() / "polymer_reactor.txt"
    table = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]
    table = table[np.isfinite(table).all(axis=1)]
    X, y = table[:, :-1], np.log(table[:, -1])
    for seed in range(count):
        rows = np.random.default_rng(seed).permutation(len(y))
        yield Split.of(X, y, rows[:train], rows[TRAIN : TRAIN + test])
