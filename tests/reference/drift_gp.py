"""The drift GP in plain NumPy, for even rows without batches."""

from itertools import pairwise

import numpy as np

WIDTH, MOST_BEND = 1.5, 0.6


def band_means(X, history, edges):
    """Shaped rows × tags × bands. Rows before the first repeat the first."""
    Z, rows = (X - history.mean(0)) / history.std(0), np.arange(len(X))
    bands = [
        np.mean([Z[np.maximum(rows - lag, 0)] for lag in range(first, stop)], axis=0)
        for first, stop in pairwise(edges)
    ]
    return np.clip(np.stack(bands, axis=2), -12, 12)


class DriftGP:
    def __init__(self, theta, nonlinear, features, times, labs):
        bands = features.shape[2]
        self.h, self.nonlinear = np.exp(theta[:11]), nonlinear
        self.bend = MOST_BEND * np.tanh(theta[11]) * nonlinear
        (level, tilt, smoothness), profile = theta[12:15], theta[15 : 15 + bands]
        own_level, own_tilt = theta[15 + bands :].reshape(-1, 2).T[:, :, None]
        lateness, order = np.linspace(-1, 1, bands), np.arange(bands)
        self.scales = np.exp(level + own_level + profile + (tilt + own_tilt) * lateness)
        self.correlation = np.tanh(smoothness) ** abs(order[:, None] - order)
        self.mean, self.std = labs.mean(), labs.std()
        self.features, self.times, self.labs = features, times, labs

    def products(self, A, B):
        return np.einsum("mia,ab,nib->mn", A * self.scales, self.correlation, B * self.scales)

    def kernel(self, A, a_times, B, b_times):
        h, products, apart = self.h, self.products(A, B), abs(a_times[:, None] - b_times)
        lasting = np.exp(-apart / h[1])
        K = products * (1 + h[0] * lasting) + h[2] * np.exp(-apart / h[3]) + 0.3
        K += h[4] * (1 + apart / h[5]) * np.exp(-apart / h[5])
        squared = (
            np.diag(self.products(A, A))[:, None] + np.diag(self.products(B, B)) - 2 * products
        )
        r = np.sqrt(3 * h[7] * np.maximum(squared, 0))
        return K + self.nonlinear * h[8] * (1 + r) * np.exp(-r) * (1 + h[9] * lasting)

    def covariance(self, features, times):
        noise = (self.h[6] + 1e-6) * np.eye(len(times))
        return self.kernel(features, times, features, times) + noise

    def warp(self, labs):
        u = (labs - self.mean) / self.std
        return u - self.bend * (np.hypot(u, WIDTH) - WIDTH)

    def unwarp(self, warped):
        """By bisection, which shares no algebra with the core's closed form."""
        low, high = (np.full(len(warped), self.mean + side * self.std) for side in (-1e3, 1e3))
        for _ in range(80):
            middle = (low + high) / 2
            below = self.warp(middle) < warped
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return low

    def log_likelihood(self):
        K, y = self.covariance(self.features, self.times), self.warp(self.labs)
        u = (self.labs - self.mean) / self.std
        jacobian = np.log(1 - self.bend * u / np.hypot(u, WIDTH)).sum()
        return jacobian - (y @ np.linalg.solve(K, y) + np.linalg.slogdet(2 * np.pi * K)[1]) / 2

    def predict(self, features, times):
        """The mean and std of a new lab."""
        cross = self.kernel(features, times, self.features, self.times)
        gains = np.linalg.solve(self.covariance(self.features, self.times), cross.T).T
        low, high = self.features.min(0), self.features.max(0)
        confined = np.clip(features, low - (high - low) / 2, high + (high - low) / 2)
        alpha = np.linalg.solve(self.covariance(self.features, self.times), self.warp(self.labs))
        mean = self.kernel(confined, times, self.features, self.times) @ alpha
        reach = np.sqrt(3 * (np.diag(self.covariance(features, times)) - (gains * cross).sum(1)))
        low, middle, high = (self.unwarp(mean + side * reach) for side in (-1, 0, 1))
        return (low + 4 * middle + high) / 6, (high - low) / np.sqrt(12)
