"""The kernel matrix, forward selection and its search, beside scikit-learn, fastcan and SciPy."""

import numpy as np
from fastcan import FastCan
from scipy.optimize import differential_evolution
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import ThreadpoolController

from benches.timing import best_times, compare, report
from softcore.kernels import kernel_matrix
from softcore.models import KernelOLS

SIGMA, TERMS = 2.5, 30

# On small matrices the peers are often quicker without BLAS threads, so they run both ways.
on_one_thread = ThreadpoolController().wrap(limits=1)


def plant(rows):
    """Eight standardised tags, and a target that needs more than 30 terms."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 8))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] + 0.1 * random.normal(size=rows)


def peer_kernel(X, sigma):
    return rbf_kernel(X, gamma=0.5 / sigma**2)


def peer_unexplained(X, y, sigma):
    """The share of y's variance that fastcan's terms leave."""
    selector = FastCan(n_features_to_select=TERMS, verbose=0)
    return 1 - selector.fit(peer_kernel(X, sigma).T, y).scores_.sum()  # it wants Fortran order


def matrix(rows):
    X, _ = plant(rows)
    np.testing.assert_allclose(kernel_matrix(X, sigma=SIGMA), peer_kernel(X, SIGMA), atol=1e-13)
    peers = {"scikit-learn": lambda: peer_kernel(X, SIGMA)}
    compare(f"Kernel matrix, n = {rows}", lambda: kernel_matrix(X, sigma=SIGMA), peers, 3)


def selection(rows):
    X, y = plant(rows)
    model = KernelOLS(sigma=SIGMA, mix=0, regularization=1e-5, max_terms=TERMS).fit(X, y)
    # fastcan ranks terms by training error and we by leave-one-out error, so some terms differ.
    assert len(model.support_) == TERMS
    np.testing.assert_allclose(1 - model.score(X, y), peer_unexplained(X, y, SIGMA), atol=0.02)
    peers = {"rbf_kernel + fastcan": lambda: peer_unexplained(X, y, SIGMA)}
    peers["the same, one thread"] = on_one_thread(peers["rbf_kernel + fastcan"])
    compare(f"OLS selection, {TERMS} terms, n = {rows}", lambda: model.fit(X, y), peers, 4)


def search(rows):
    """Per model fitted: a point that our cache answers does not count as an evaluation."""
    X, y = plant(rows)

    def peer():
        return differential_evolution(
            lambda x: peer_unexplained(X, y, np.exp(x[0])),
            [(np.log(0.5), np.log(8))],
            popsize=10,
            maxiter=4,
            polish=False,
            rng=0,
        )

    models = {
        f"{TERMS} terms": KernelOLS(regularization=1e-5, max_terms=TERMS),
        f"{TERMS} terms, local λ": KernelOLS(max_terms=TERMS),
    }
    fits = [lambda model=model: model.fit(X, y) for model in models.values()]
    threaded, serial, *times = best_times(peer, on_one_thread(peer), *fits, rounds=3)
    theirs = min(threaded, serial) / peer().nfev
    for (name, model), seconds in zip(models.items(), times, strict=True):
        mine = seconds / model.n_evaluations_
        report(f"Search step, {name}, n = {rows}", mine, "SciPy DE + fastcan", theirs, 6)


def main():
    for rows in (200, 2000, 5000):
        matrix(rows)
    for rows in (229, 2000):
        selection(rows)
    search(229)


if __name__ == "__main__":
    main()
