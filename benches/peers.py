"""What a careful engineer would build from scikit-learn and ikpls.

Each peer is tuned on the later half of the history's labs, refitted on all of them, and run on.
It gives an estimate for every row.
"""

from itertools import product

import numpy as np
import pandas as pd
from ikpls.numpy import PLS
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV

LAGS = [range(1), range(4), range(0, 13, 2), range(0, 31, 3)]
GAINS = [0, 0.05, 0.2, 0.5, 1]


class Peers:
    def __init__(self, case):
        X = pd.DataFrame(case.X).ffill().bfill().to_numpy()
        past = X[: case.history]
        X = np.clip((X - past.mean(0)) / np.where(past.std(0) > 0, past.std(0), 1), -6, 6)
        self.rows = np.arange(len(X))
        self.inputs = [np.hstack([X[np.maximum(self.rows - k, 0)] for k in lags]) for lags in LAGS]
        self.drawn = np.flatnonzero(np.isfinite(case.labs))
        self.y = case.labs[self.drawn]
        self.known = np.searchsorted(self.drawn + case.delay, self.rows)  # labs in by each row
        self.last = np.maximum(self.known - 1, 0)
        self.in_history = self.known[case.history]
        self.to_train = self.in_history // 2

    def estimates(self):
        return {
            "last lab": self.y[self.last],
            "gated last lab": self.gated()[self.last],
            "smoothed lab": self.with_best_bias(self.mean, [()]),
            "PLS + bias": self.with_best_bias(self.pls, product(range(4), [1, 2, 3, 5, 8, 12])),
            "trees + bias": self.with_best_bias(self.trees, [(0,), (1,), (3,)]),
            "ridge ARX": self.with_best_bias(self.arx, product(range(4))),
            "window PLS": self.best_window(),
        }

    def validation_error(self, estimate):
        later = slice(self.to_train, self.in_history)
        return np.mean((estimate[self.drawn[later]] - self.y[later]) ** 2)

    def biased(self, estimate, gain):
        bias = [0.0]
        for error in self.y - estimate[self.drawn]:
            bias.append(bias[-1] + gain * (error - bias[-1]))
        return estimate + np.array(bias)[self.known]

    def with_best_bias(self, model, settings):
        trials = {setting: model(slice(self.to_train), *setting) for setting in settings}
        setting, gain = min(
            product(trials, GAINS),
            key=lambda pair: self.validation_error(self.biased(trials[pair[0]], pair[1])),
        )
        return self.biased(model(slice(self.in_history), *setting), gain)

    def gated(self):
        """A result beyond a factor of three from the last waits for the next to agree."""
        used = self.y.copy()
        for lab in range(1, len(used)):
            if not any(y / 3 <= self.y[lab] <= 3 * y for y in (used[lab - 1], self.y[lab - 1])):
                used[lab] = used[lab - 1]
        return used

    def mean(self, labs):
        return np.full(len(self.rows), self.y[labs].mean())

    def pls(self, labs, lags, components, rows=slice(None)):
        X, y = self.inputs[lags], self.y[labs]
        components = min(components, X.shape[1], len(y) - 1)
        model = PLS(scale_X=False, scale_Y=False)
        model.fit(X[self.drawn[labs]], y, components)
        return model.predict(X[rows], components).ravel()

    def trees(self, labs, lags):
        model, X = ExtraTreesRegressor(100, min_samples_leaf=2, random_state=0), self.inputs[lags]
        return model.fit(X[self.drawn[labs]], self.y[labs]).predict(X)

    def arx(self, labs, lags):
        """Ridge on the tags now and at the last lab, the last two labs, and the last lab's age."""
        X, then, y = self.inputs[lags], self.drawn[self.last], self.y[labs]
        recent = self.y[np.c_[self.last, np.maximum(self.last - 1, 0)]]
        X = np.c_[X, X[then], (recent - y.mean()) / y.std(), self.rows - then]
        return RidgeCV(np.logspace(-2, 4, 13)).fit(X[self.drawn[labs][3:]], y[3:]).predict(X)

    def window(self, stop, lags, size, components):
        estimate = np.zeros(len(self.rows))
        for count in range(max(self.known[self.drawn[self.to_train]], 3), stop + 1):
            rows = slice(*np.searchsorted(self.known, [count, count + 1]))
            estimate[rows] = self.pls(slice(max(count - size, 0), count), lags, components, rows)
        return estimate

    def best_window(self):
        settings = product(range(4), [10, 25, 60, 150, 400], [2, 4, 8])
        best = min(settings, key=lambda s: self.validation_error(self.window(self.in_history, *s)))
        return self.window(len(self.y), *best)
