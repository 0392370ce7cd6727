"""One network, KPCA with one network, and KPCA-bagging, on public and simulated polymer plants.

`python -m benches.papers.kpca_bagging 10` uses 10 splits in place of 50.
"""

import sys

import numpy as np
from sklearn.pipeline import make_pipeline

from benches.papers.polymer import TEST, TRAIN, Split, splits
from softcore.datasets import polymer_reactor
from softcore.metrics import mae, mre, relative_rmse, rmse
from softcore.models import BaggedNetworks, KernelPCA, KPCABagging, LMNetwork

PAPER_TRAIN, PAPER_TEST = 35, 20
PLAIN = "One network, 7 units (the paper's A)"
MODELS = {
    PLAIN: LMNetwork(7, early_stopping=False),
    "KPCA and one network (B)": make_pipeline(KernelPCA(sigma=15), LMNetwork(early_stopping=False)),
    "KPCA-bagging as in the paper (C)": KPCABagging(
        n_estimators="auto", n_components=0.85, sigma=15, selection="training", weight_decay=0
    ),
    "`LMNetwork()`, stopped early": LMNetwork(),
    "`KernelPCA()` and `LMNetwork()`": make_pipeline(KernelPCA(), LMNetwork()),
    "`BaggedNetworks()`": BaggedNetworks(),
    "`KPCABagging(early_stopping=True)`": KPCABagging(early_stopping=True),
    "`KPCABagging()`": KPCABagging(),
    "Last lab": None,
}


def reactor_splits(count):
    """As in the paper, each is one grade's labs in order. Those of a changeover are left out."""
    for seed in range(count):
        data = polymer_reactor(24, random_state=seed)
        grade, rows = np.unique(data.grade)[seed % 3], np.arange(len(data))
        twelve_hours_ago = np.maximum(rows - 72, 0)
        lined_out = (data.grade == grade) & (data.grade[twelve_hours_ago] == grade)
        drawn = np.isfinite(data.y)
        labs = np.flatnonzero(lined_out[drawn])
        train, test = labs[:PAPER_TRAIN], labs[PAPER_TRAIN : PAPER_TRAIN + PAPER_TEST]
        yield Split.of(data.X[drawn], np.log(data.y[drawn]), train, test)


def measure(model, cases):
    """Median scores: RMSE of the log that is modelled, and the paper's three of the melt index."""
    results = []
    for X, y, X_test, y_test, last_lab in cases:
        estimate = last_lab if model is None else model.fit(X, y).predict(X_test)
        # An overfitted network's estimate can overflow once the log is undone.
        melt_index = np.exp(y_test), np.exp(estimate.clip(-30, 30))
        papers = [metric(*melt_index) for metric in (mre, mae, relative_rmse)]
        results.append([rmse(y_test, estimate), *papers])
    return np.median(results, axis=0)


def table(title, cases):
    results = {name: measure(model, cases) for name, model in MODELS.items()}
    print(f"{title}; medians of {len(cases)} splits.\n")
    print("| Model | RMSE of log | Over A's | MRE | MAE, g/10 min | Relative RMSE |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (log_error, relative, absolute, relative_rms) in results.items():
        print(
            f"| {name} | {log_error:.4f} | {log_error / results[PLAIN][0]:.2f} "
            f"| {relative:.1%} | {absolute:.3g} | {relative_rms:.1%} |"
        )
    print(flush=True)


def main(count=50):
    sizes = f"{PAPER_TRAIN} rows to train and {PAPER_TEST} to test"
    table(f"Public reactor, {TRAIN} rows to train and {TEST} to test", list(splits(count)))
    table(f"Public reactor, {sizes}", list(splits(count, PAPER_TRAIN, PAPER_TEST)))
    table(f"Simulated reactor, one grade at a time, {sizes}", list(reactor_splits(count)))
    print("On its own plant's three grades the paper's MRE for C is 0.47, 0.63 and 0.40 of A's.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
