"""The mixed kernel, forward selection and LSSVR, in plain NumPy."""

import numpy as np


def standardise(X, like=None):
    like = X if like is None else like
    return (X - like.mean(axis=0)) / like.std(axis=0)


def mixed_kernel(X, Y, sigma, mix=0.0, degree=1):
    squared_distance = ((X[:, None] - Y[None]) ** 2).sum(axis=2)
    polynomial = (X @ Y.T / X.shape[1] + 1) ** degree
    return mix * polynomial + (1 - mix) * np.exp(-squared_distance / (2 * sigma**2))


def forward_selection(columns, y, ridges, max_terms):
    """The chosen columns, their fitted values, the leave-one-out error, and each one's next λ."""
    W = columns - columns.mean(axis=0)
    vanished = 1e-13 * (columns**2).sum(axis=0)
    e, eta = y - y.mean(), np.full(len(y), 1 - 1 / len(y))
    error, chosen, weights, gammas = np.mean((e / eta) ** 2), [], [], []
    while len(chosen) < max_terms:
        norms = (W**2).sum(axis=0)
        with np.errstate(all="ignore"):
            g = W.T @ y / (norms + ridges)
            errors, etas = e[:, None] - g * W, eta[:, None] - W**2 / (norms + ridges)
            J = np.where(norms > vanished, np.mean((errors / etas) ** 2, axis=0), np.inf)
        best = J.argmin()
        if J[best] >= error * (1 - 1e-10):
            break
        error, e, eta = J[best], errors[:, best], etas[:, best]
        chosen.append(best)
        weights.append(g[best])
        gammas.append(norms[best] / (norms[best] + ridges[best]))
        W = W - np.outer(W[:, best], W[:, best] @ W / norms[best])
    gammas, weights = np.array(gammas), np.array(weights)
    return chosen, y - e, error, gammas / (len(y) - gammas.sum()) * (e @ e) / weights**2


def locally_regularised(columns, y, max_terms):
    """The chosen columns, their fitted values and the leave-one-out error."""
    support, ridges = np.arange(len(y)), np.full(len(y), 1e-5)
    for done in range(10):
        chosen, fitted, error, updated = forward_selection(
            columns[:, support], y, ridges, max_terms
        )
        same = done > 0 and chosen == list(range(len(support)))
        settled = same and np.allclose(updated, ridges, rtol=0.01, atol=0)
        support, ridges = support[chosen], updated
        if settled or not chosen:
            break
    return support, fitted, error


def lssvr(K, y, C):
    """b and α."""
    system = np.ones((len(y) + 1, len(y) + 1))
    system[0, 0], system[1:, 1:] = 0, K + np.eye(len(y)) / C
    solution = np.linalg.solve(system, np.r_[0, y])
    return solution[0], solution[1:]
