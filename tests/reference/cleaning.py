"""Causal filters, one window at a time."""

import numpy as np


def causal_filter(X, window, summary):
    filtered = X.copy()
    for row, tag in np.argwhere(~np.isnan(X)):
        filtered[row, tag] = summary(X[max(row - window + 1, 0) : row + 1, tag])
    return filtered
