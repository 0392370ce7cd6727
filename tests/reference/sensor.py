"""What a sensor does around its model, in plain NumPy."""

import numpy as np


def bias(residuals, gain):
    """After labs that differ from a frozen model by `residuals`, in the order sampled."""
    return gain * residuals @ (1 - gain) ** np.arange(len(residuals))[::-1]


def filled(history, rows):
    """`rows`, which follow `history`, with each missing tag moved as the others imply."""
    mean, std = history.mean(axis=0), history.std(axis=0)
    precision = np.linalg.inv(np.corrcoef(history.T) + 0.05 * np.eye(len(mean)))
    z = (np.vstack([history[-1], rows]) - mean) / std
    for row in range(1, len(z)):
        out = np.isnan(z[row])
        moves = (z[row] - z[row - 1])[~out]
        implied = np.linalg.solve(precision[np.ix_(out, out)], precision[np.ix_(out, ~out)] @ moves)
        z[row, out] = z[row - 1, out] - implied
    return mean + std * z[1:]


def half_width(errors, outside):
    """For a model with no std, from its issued errors and which of them left their interval."""
    sizes, outside = abs(errors[-100:]), outside[-100:]
    count, usual, age = len(sizes), sizes.mean(), np.arange(len(sizes))[::-1]
    ranked = np.sort(sizes)[int(0.955 * (count - 1) + 0.5)]
    normal = usual * (2.5 + 1 / count + 8 / count**2)
    reach = (count * ranked + 30 * normal) / (count + 30)
    lately = 0.8**count * usual + 0.2 * sizes @ 0.8**age
    excess = 0
    for missed in outside:
        excess = min(0.99 * excess + missed - 0.045, 2)
    return reach * max(lately / usual, 1) ** 0.75 * np.exp(0.35 * excess)
