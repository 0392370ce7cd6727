"""The polypropylene reactor data (APMonitor), which stands in for two papers' private plants."""

import numpy as np

from benches.timing import public_data

TRAIN, TEST = 229, 150


def splits(count=10):
    """Yields (X_train, y_train, X_test, y_test): random complete rows, with y the log of MFR."""
    path = public_data() / "polymer_reactor.txt"
    table = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]
    table = table[np.isfinite(table).all(axis=1)]
    X, y = table[:, :-1], np.log(table[:, -1])
    for seed in range(count):
        rows = np.random.default_rng(seed).permutation(len(y))
        train, test = rows[:TRAIN], rows[TRAIN : TRAIN + TEST]
        yield X[train], y[train], X[test], y[test]
