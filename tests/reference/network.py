"""The tanh network, Levenberg–Marquardt and ridge fusion, in plain NumPy."""

import numpy as np


def layers(w, inputs):
    hidden = len(w) // (inputs + 2)
    split = hidden * (inputs + 1)
    return w[:split].reshape(hidden, inputs + 1), w[split:-1], w[-1]


def output(w, Z):
    first, second, bias = layers(w, Z.shape[1])
    return np.tanh(Z @ first[:, :-1].T + first[:, -1]) @ second + bias


def jacobian(w, Z):
    first, second, _ = layers(w, Z.shape[1])
    inputs = np.column_stack([Z, np.ones(len(Z))])
    activation = np.tanh(inputs @ first.T)
    slope = second * (1 - activation**2)
    by_first = (slope[:, :, None] * inputs[:, None, :]).reshape(len(Z), -1)
    return np.column_stack([by_first, activation, inputs[:, -1]])


def scaled_problem(model, X, y):
    """An LMNetwork's weights for standardised y, with the scaled X and y."""
    w = model.networks_[0].copy()
    w[-1] -= y.mean()
    w[-model.hidden_ - 1 :] /= y.std()
    return w, (X - model.x_mean_) * model.x_weight_, (y - y.mean()) / y.std()


def levenberg_marquardt(w, Z, y, steps, decay):
    """The weights after so many steps. With `decay="auto"` it follows the evidence."""
    by_evidence = decay == "auto"
    damping, decay = 1.0, 0.1 if by_evidence else decay

    def error(w):
        return np.sum((y - output(w, Z)) ** 2)

    for step in range(1, steps + 1):
        J, e = jacobian(w, Z), y - output(w, Z)
        while True:
            ridge = (decay + damping) * np.eye(len(w))
            trial = w + np.linalg.solve(J.T @ J + ridge, J.T @ e - decay * w)
            if error(trial) + decay * trial @ trial < error(w) + decay * w @ w:
                break
            damping *= 10
        w, damping = trial, max(damping, decay) / 10
        if by_evidence and step >= 3:
            eigenvalues = np.linalg.eigvalsh(J.T @ J)
            gamma = np.sum(eigenvalues / (eigenvalues + decay))
            noise = error(w) / max(len(y) - gamma, 1)
            decay = np.clip(noise * max(gamma, 0.5) / (w @ w), 1e-4, 10)
    return w


def fusion_weights(Y, y, ridge):
    """The paper's formula."""
    G, ones = np.linalg.inv(Y.T @ Y + ridge * np.eye(Y.shape[1])), np.ones(Y.shape[1])
    free = G @ Y.T @ y
    return free + G @ ones * (1 - free.sum()) / (ones @ G @ ones)
