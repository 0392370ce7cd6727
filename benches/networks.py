"""Kernel PCA and network training beside their peers: `python -m benches.networks [PART…]`."""

import sys
import time

import numpy as np
from scipy.optimize import least_squares
from sklearn import decomposition

from benches.timing import best_times, compare, report
from softcore.models import BaggedNetworks, KernelPCA, KPCABagging, LMNetwork
from tests.reference import network
from tests.reference.kpca import with_signs_of


def plant(rows, tags, factors=None):
    """Standardised tags, moved by a few factors if so many are given, and a noisy, curved y."""
    random = np.random.default_rng(0)
    X = causes = random.standard_normal((rows, factors or tags))
    if factors:
        X = causes @ random.standard_normal((factors, tags))
        X += 0.3 * random.standard_normal(X.shape)
    y = np.sin(causes[:, 0]) + 0.5 * causes[:, -1] * causes[:, 0] + 0.5 * causes[:, -1]
    return (X - X.mean(axis=0)) / X.std(axis=0), y + 0.2 * random.standard_normal(rows)


def kpca_row(rows, tags):
    X, _ = plant(rows, tags)
    ours = KernelPCA(8, sigma=np.sqrt(tags))
    peer = decomposition.KernelPCA(8, kernel="rbf", gamma=0.5 / tags, eigen_solver="arpack")
    scores = ours.fit_transform(X)
    np.testing.assert_allclose(with_signs_of(peer.fit_transform(X), scores), scores, atol=1e-6)
    peers = {"scikit-learn, ARPACK": lambda: peer.fit_transform(X)}
    compare(f"KPCA, 8 components, {rows}×{tags}", lambda: ours.fit_transform(X), peers, 2, rounds=3)


def training_row(rows, tags, hidden, steps=20):
    """From the same weights. SciPy damps in its own way, so our steps are checked by NumPy."""
    X, y = plant(rows, tags)
    ours = LMNetwork(hidden, goal=0, max_iter=steps, early_stopping=False)
    untrained = LMNetwork(hidden, max_iter=0, early_stopping=False).fit(X, y)
    start, Z, target = network.scaled_problem(untrained, X, y)
    end, _, _ = network.scaled_problem(ours.fit(X, y), X, y)
    expected = network.output(network.levenberg_marquardt(start, Z, target, ours.n_iter_, 0.0), Z)
    np.testing.assert_allclose(network.output(end, Z), expected, atol=1e-4)
    # MINPACK refuses more weights than rows, so it gets rows of zeros to make up the number.
    spare = np.zeros((max(len(start) - rows, 0), len(start)))

    def errors(w):
        errors = network.output(w, Z) - target
        return np.concatenate([errors, spare[:, 0]]) if len(spare) else errors

    def jacobian(w):
        return np.vstack([network.jacobian(w, Z), spare]) if len(spare) else network.jacobian(w, Z)

    def peer():
        return least_squares(errors, start, jacobian, method="lm", max_nfev=2 * steps)

    mine, theirs = best_times(lambda: ours.fit(X, y), peer, rounds=3)
    work = f"Network step, {rows}×{tags}, {hidden} hidden"
    report(work, mine / ours.n_iter_, "SciPy least_squares", theirs / peer().njev, 5)


def kpca():
    for shape in [(200, 8), (2000, 8), (5000, 8), (2000, 1), (2000, 300)]:
        kpca_row(*shape)


def training():
    for shape in [(28, 4, 5), (1000, 8, 10), (200, 1, 3), (100, 50, 5)]:
        training_row(*shape)


def growth():
    """Each default model on large inputs, with its error on new rows (the noise is 0.2)."""
    for rows, tags in [(229, 8), (50_000, 8), (1000, 300), (50_000, 300)]:
        X, y = plant(rows + 1000, tags, factors=4)
        for model in (KernelPCA(), LMNetwork(), BaggedNetworks(), KPCABagging()):
            start = time.perf_counter()
            model.fit(X[:rows], y[:rows])
            line = f"{model!r:18}{rows:>7}×{tags:<4}{time.perf_counter() - start:8.2f} s"
            if hasattr(model, "predict"):
                line += f"  RMSE {np.std(model.predict(X[rows:]) - y[rows:]):.3f}"
            print(line, flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kpca, training, growth)}
    for name in sys.argv[1:] or parts:
        parts[name]()
