"""Ju and Tian's comparison of PLS, Gaussian OLS and mixed-kernel OLS, on public polymer data.

`python -m benches.papers.kernel_ols 100` uses 100 splits, which shows the rare failures.
"""

import sys

import numpy as np

from benches.papers.polymer import TEST, TRAIN, splits
from softcore.metrics import rmse
from softcore.models import LSSVR, PLS, KernelOLS

MODELS = {
    "PLS": PLS(),
    "Gaussian OLS": KernelOLS(mix=0),
    "Mixed-kernel OLS": KernelOLS(),
    "Mixed-kernel OLS as in the paper": KernelOLS(fitness="training", clamp=False),
    "LSSVR (not in the paper)": LSSVR(),
}


def measure(model, count):
    """The training RMSE, the test RMSE and the number of terms, each for every split."""
    results = []
    for X, y, X_test, y_test, _ in splits(count):
        terms = len(getattr(model.fit(X, y), "dual_coef_", ()))
        results.append((rmse(y, model.predict(X)), rmse(y_test, model.predict(X_test)), terms))
    return np.transpose(results)


def main(count=10):
    results = {name: measure(model, count) for name, model in MODELS.items()}
    pls = results["PLS"][1]
    print(f"Log melt flow rate; medians of {count} splits,")
    print(f"each with {TRAIN} rows to train and {TEST} to test.\n")
    print("| Model | Training RMSE | Test RMSE | Against PLS | Worst split against PLS | Terms |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (training, test, terms) in results.items():
        print(
            f"| {name} | {np.median(training):.3f} | {np.median(test):.3f} "
            f"| {np.median(test) / np.median(pls) - 1:+.1%} | {np.max(test / pls) - 1:+.1%} "
            f"| {f'{np.median(terms):g}' if terms.any() else ''} |"
        )
    last_lab = np.median([rmse(split.y_test, split.last_lab) for split in splits(count)])
    print(f"| Last lab | | {last_lab:.3f} | {last_lab / np.median(pls) - 1:+.1%} | | |")
    print("\nOn its own plant the paper ranks mixed-kernel OLS (29 terms) ahead of both")
    print("Gaussian OLS (16 terms) and PLS, in training and in testing.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
