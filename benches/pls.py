"""PLS beside ikpls: `python -m benches.pls [fit] [window] [search] [local]`."""

import multiprocessing
import os
import sys
import time
from functools import partial

import numpy as np
from ikpls.numpy import PLS as Ikpls
from numpy.testing import assert_allclose
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

import softcore
from benches.timing import compare, public_data, report
from softcore.models import PLS, LocalPLS, MovingWindowPLS

CORES = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count()))


def table(rows, tags):
    """Tags driven by 30 factors of falling size, so that no fit ends before its last component."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, 30))
    X = factors @ (random.normal(size=(30, tags)) * 0.85 ** np.arange(30)[:, None])
    X += 0.05 * random.normal(size=X.shape)
    return X, factors.sum(axis=1) + random.normal(size=rows)


def ikpls_forms(call):
    return {f"ikpls, algorithm {form}": partial(call, form) for form in (1, 2)}


def prescaled(form):
    return Ikpls(form, scale_X=False, scale_Y=False)


def fit():
    for rows, tags, components in [(100, 70, 8), (2000, 100, 10), (100_000, 200, 20)]:
        fit_once(*table(rows, tags), components)


def fit_once(X, y, components):
    def ours():
        return PLS(components).fit(X, y)

    peers = ikpls_forms(lambda form: Ikpls(form).fit(X, y, components))
    assert ours().n_components_ == components
    for peer in peers.values():
        assert_allclose(ours().predict(X), peer().predict(X, components)[:, 0], atol=1e-8)
    compare(f"PLS fit, {len(X)}×{X.shape[1]}, {components} components", ours, peers, 2, rounds=4)


def window():
    for size in (30, 300):
        window_once(*table(1000, 70), size)


def window_once(X, y, size, components=8, start=500):
    history, future = softcore.ProcessData(X, y, lab_delay=0).split(start)
    sensor = softcore.SoftSensor(MovingWindowPLS(0, components, size)).fit(history)
    Z = X / X[:start].std(axis=0)

    def refit_per_lab(form):
        model, labs = prescaled(form), [slice(row - size, row) for row in range(start, len(X))]
        fits = (
            model.fit(Z[held], y[held], components).predict(Z[held.stop, None], components)
            for held in labs
        )
        return np.ravel(list(fits))

    assert_allclose(sensor.replay(future).value, refit_per_lab(1), atol=1e-8)
    work = f"Window replay, {size}×70, {len(future)} labs"
    compare(work, lambda: sensor.replay(future), ikpls_forms(refit_per_lab), 15, rounds=3)


def replay_rmse(genes, X, y, drawn):
    """The search's fitness, around ikpls. Genes: two lags per tag, then the window's log."""
    size, delays = int(np.exp(genes[-1])), np.sort(genes[:-1].astype(int).reshape(-1, 2))
    columns = [
        (tag, lag) for tag, (first, last) in enumerate(delays) for lag in range(first, last + 1)
    ]
    tag, lag = np.transpose(columns)
    Z, y = X[np.maximum(drawn[:, None] - lag, 0), tag], y[drawn]
    Z /= Z.std(axis=0)
    model, components = prescaled(1), min(12, size - 1, len(columns))
    misses = [
        model.fit(Z[lab - size : lab], y[lab - size : lab], components).predict(Z[lab, None])
        - y[lab]
        for lab in range(-(-len(y) // 3), len(y))
    ]
    return np.sqrt(np.mean(np.square(misses), axis=0)).min()


def search():
    plant = np.loadtxt(public_data() / "debutanizer.txt", skiprows=1)[:1200]
    X, drawn = plant[:, :7], np.arange(0, 1200, 3)
    y = np.where(np.arange(1200) % 3 == 0, plant[:, 7], np.nan)
    start = time.perf_counter()
    model = MovingWindowPLS().fit(X, y)
    whole = time.perf_counter() - start
    best = np.r_[model.delays_.ravel(), np.log(model.window_ + 0.5)]
    assert_allclose(model.search_trace_[-1], replay_rmse(best, X, y, drawn), rtol=1e-6)

    # Both sides run the first two generations of 30, so they score the same kind of candidate.
    start = time.perf_counter()
    evaluations = MovingWindowPLS(population=30, generations=1).fit(X, y).n_evaluations_
    mine = (time.perf_counter() - start) / evaluations
    with multiprocessing.Pool(CORES, threadpool_limits, [1]) as pool:
        start = time.perf_counter()
        found = differential_evolution(
            replay_rmse,
            [(0, 40)] * 14 + [np.log([3, 134])],
            (X, y, drawn),
            popsize=2,
            maxiter=1,
            polish=False,
            integrality=[True] * 14 + [False],
            updating="deferred",
            workers=pool.map,
            rng=0,
        )
        theirs = (time.perf_counter() - start) / found.nfev
    report("DE search, debutanizer, per evaluation", mine, "SciPy DE around ikpls", theirs, 30)
    print(f"The whole search: {model.n_evaluations_} evaluations in {whole:.2f} s")


def local(components=5, locality=1.0):
    X, y = table(2000, 20)
    (X, queries), y = np.split(X, 2), y[:1000]

    def ours():
        return LocalPLS(components, locality).fit(X, y).predict(queries)

    def weighted_fit_per_query(form):
        model, Z, estimates = prescaled(form), X / X.std(axis=0), []
        squares = (Z**2).sum(axis=1)
        for query in queries / X.std(axis=0):
            distance = np.sqrt(squares - 2 * (Z @ query) + query @ query)
            model.fit(Z, y, components, np.exp(-distance / (locality * distance.std())))
            estimates.append(model.predict(query[None], components))
        return np.ravel(estimates)

    assert_allclose(ours(), weighted_fit_per_query(2), atol=1e-8)
    compare(
        "Local PLS, 1000×20, 1000 queries", ours, ikpls_forms(weighted_fit_per_query), 10, rounds=3
    )


if __name__ == "__main__":
    rows = {row.__name__: row for row in (fit, window, search, local)}
    for name in sys.argv[1:] or rows:
        rows[name]()
