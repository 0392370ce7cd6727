"""Plain NumPy versions of the GP, tag selection, the order criteria and the dynamic filter."""

from types import SimpleNamespace

import numpy as np


def standardised(X, train):
    return (X - train.mean(axis=0)) / train.std(axis=0)


def kernel(A, B, theta):
    squares = (A[:, None, :] - B[None, :, :]) ** 2
    return np.exp(theta[-2] - 0.5 * squares @ np.exp(theta[:-2]))


def covariance(X, theta):
    Z = standardised(X, X)
    return kernel(Z, Z, theta) + np.exp(theta[-1]) * np.eye(len(X))


def log_likelihood(X, y, theta):
    K, y = covariance(X, theta), standardised(y, y)
    return -0.5 * (y @ np.linalg.solve(K, y) + np.linalg.slogdet(2 * np.pi * K)[1])


def predict(X, y, theta, queries):
    cross = kernel(standardised(queries, X), standardised(X, X), theta)
    gains = np.linalg.solve(covariance(X, theta), cross.T).T
    variance = np.exp(theta[-2:]).sum() - (gains * cross).sum(axis=1)
    return y.mean() + gains @ (y - y.mean()), y.std() * np.sqrt(variance)


def principal_tags(X, count):
    loadings = abs(np.linalg.eigh(np.corrcoef(X.T))[1][:, ::-1])
    kept = []
    for component in loadings.T[:count]:
        kept.append(next(tag for tag in np.argsort(-component) if tag not in kept))
    return kept


def criteria(mse, labs):
    """AIC, BIC and FPE as columns, their entropy weights, and each order's score."""
    order = np.arange(len(mse))
    fit = labs * np.log(mse)
    table = np.c_[
        fit + 2 * order, fit + order * np.log(labs), mse * (labs + order) / (labs - order)
    ]
    scaled = (table - table.min(axis=0)) / np.ptp(table, axis=0)
    shares = scaled / scaled.sum(axis=0)
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=0) / np.log(len(mse))
    weights = (1 - entropy) / (1 - entropy).sum()
    return table, weights, scaled @ weights


def filtered(model, X, labs):
    """A fitted DynamicGPR's mean and std at the last of even rows, given `labs` (NaN for none)."""
    noise, p, U = SimpleNamespace(**model.noise_), model.order_, X[:, model.inputs_]
    levels, level_stds = model.static_.predict(U, return_std=True)
    y, b, c, o = np.eye(p + 3)[[0, p, p + 1, p + 2]]

    def next_value(lags, u):
        step, std = model.dynamic_.predict(np.r_[lags[0], np.diff(lags), u][None], return_std=True)
        return lags[0] + step[0], std[0]

    def lab_variance(value):
        height = np.clip((value - noise.level) / noise.spread, -3, 3)
        return (noise.lab_std * np.exp(noise.lab_tilt * height)) ** 2

    def observed(x, P, h, value, variance, limit=np.inf):
        surprise = value - h @ x
        gain = P @ h / max(h @ P @ h + variance, (surprise / limit) ** 2)
        return x + gain * surprise, P - np.outer(gain, h @ P)

    for row, (u, level, doubt, lab) in enumerate(zip(U, levels, level_stds, labs, strict=True)):
        drift, white = doubt * noise.static_drift, doubt * noise.static_white
        if row == 0:
            lags = 1 - b - c - o
            sources = np.c_[white * lags, b, c - drift * lags, o - noise.offset_std * lags]
            x, P = level * lags, sources @ sources.T
        else:
            value, std = next_value(x[:p], u)
            kept = min(doubt / level_stds[row - 1], level_stds[row - 1] / doubt)
            memory = (
                noise.step_memory * b + noise.static_memory * kept * c + noise.offset_memory * o
            )
            F = np.diag(np.r_[np.ones(p - 1), 0, 0, 0], -1) + np.diag(memory)
            F[0, p] = std * noise.step_drift
            for lag, nudge in enumerate(1e-4 * np.eye(p)):
                F[0, lag] = (
                    next_value(x[:p] + nudge, u)[0] - next_value(x[:p] - nudge, u)[0]
                ) / 2e-4
            shocks = (std * noise.step_white) ** 2 * y + (1 - memory**2) * (b + c + o)
            x, P = np.r_[value + F[0, p] * x[p], F[1:] @ x], F @ P @ F.T + np.diag(shocks)
            x, P = observed(x, P, y + drift * c + noise.offset_std * o, level, white**2, limit=3)
        if np.isfinite(lab):
            x, P = observed(x, P, y, lab, lab_variance(x[0]))
    return x[0], np.sqrt(P[0, 0] + lab_variance(x[0]))
