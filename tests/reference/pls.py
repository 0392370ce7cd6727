"""PLS, lag windows, the moving window and local weights, in plain NumPy."""

from typing import NamedTuple

import numpy as np


class Fit(NamedTuple):
    x_mean: np.ndarray
    y_mean: np.ndarray
    W: np.ndarray
    P: np.ndarray
    Q: np.ndarray
    T: np.ndarray

    def predict(self, X):
        B = self.W @ np.linalg.solve(self.P.T @ self.W, self.Q.T)
        return self.y_mean + (X - self.x_mean) @ B


def nipals(X, Y, components, weights=None):
    """PLS of centred rows, which the caller has scaled. Y has a column per output."""
    weights = np.ones(len(X)) if weights is None else weights
    x_mean, y_mean = (np.average(Z, axis=0, weights=weights) for Z in (X, Y))
    X, Y = (X - x_mean) * np.sqrt(weights)[:, None], (Y - y_mean) * np.sqrt(weights)[:, None]
    found = []
    for _ in range(min(components, len(X) - 1, X.shape[1])):
        w = np.linalg.svd(X.T @ Y, full_matrices=False)[0][:, 0]  # where the inner loop settles
        w = w * np.sign(w[np.abs(w).argmax()])
        t = X @ w
        p, q = X.T @ t / (t @ t), Y.T @ t / (t @ t)
        X, Y = X - np.outer(t, p), Y - np.outer(t, q)
        found.append((w, p, q, t))
    sizes = X.shape[1], X.shape[1], Y.shape[1], len(X)
    matrices = (np.reshape([f[i] for f in found], (-1, size)).T for i, size in enumerate(sizes))
    return Fit(x_mean, y_mean, *matrices)


def predict(X, Y, components, queries, scale=None, weights=None):
    """Estimates in plant units. `scale` is the stds of X and of Y; by default their own."""
    x_std, y_std = (X.std(axis=0), Y.std(axis=0)) if scale is None else scale
    return nipals(X / x_std, Y / y_std, components, weights).predict(queries / x_std) * y_std


def vip(fit):
    explained = (fit.T**2).sum(axis=0) * (fit.Q**2).sum(axis=0)
    return np.sqrt(len(fit.W) * (fit.W**2 @ explained) / explained.sum())


def blocks(rows):
    """The five contiguous blocks of cross-validation."""
    return [np.arange(fold * rows // 5, (fold + 1) * rows // 5) for fold in range(5)]


def lagged(X, delays, first_row=0):
    """The lag matrix of even rows. `first_row` is that of each row's segment."""
    rows = np.arange(len(X))
    lags = [
        (tag, lag) for tag, (first, last) in enumerate(delays) for lag in range(first, last + 1)
    ]
    return np.column_stack([X[np.maximum(rows - lag, first_row), tag] for tag, lag in lags])


def moving_window(Z, Y, rows, delay, window, components, scale):
    """Each row's estimate from the latest labs reported by then. Y is NaN where there is none."""
    drawn = np.flatnonzero(np.isfinite(Y[:, 0]))
    latest = [drawn[drawn + delay < row][-window:] for row in rows]
    pairs = zip(latest, rows, strict=True)
    return np.array([predict(Z[labs], Y[labs], components, Z[row], scale) for labs, row in pairs])


def local(X, Y, components, locality, query, scale):
    distance = np.linalg.norm((X - query) / scale[0], axis=1)
    return predict(X, Y, components, query, scale, np.exp(-distance / (locality * distance.std())))
