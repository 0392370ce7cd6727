"""The GP beside scikit-learn, GPy and its LAPACK floor; and the memory of large fits.

GPy pins old libraries. To time it, install it in an environment of its own, and set GPY_PYTHON
to that environment's interpreter. Name sizes to run only those: `python -m benches.gp 200 memory`.
"""

import io
import os
import subprocess
import sys

import numpy as np
from scipy.linalg import lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from benches.timing import best_times, compare, report
from softcore.models import GaussianProcess

TAGS = 8
THETA = np.log([1 / TAGS] * TAGS + [1.0, 0.1])

GPY = """
import io, sys, GPy, numpy as np
from benches.timing import best_times
table = np.load(io.BytesIO(sys.stdin.buffer.read()))
X, y = table[:, :-1], table[:, -1:]
tags = X.shape[1]
kernel = GPy.kern.RBF(tags, lengthscale=[tags**0.5] * tags, ARD=True)
model = GPy.models.GPRegression(X, y, kernel, noise_var=0.1)
at, value = model.optimizer_array.copy(), model.log_likelihood()
def evaluate():
    at[0] += 1e-9  # or it would answer from its cache
    model._objective_grads(at)
print(value, *best_times(evaluate, rounds=int(sys.argv[1])))
"""

MEMORY = """
import sys, warnings, numpy as np
from softcore.models import GaussianProcess
warnings.simplefilter("ignore")
X = np.random.default_rng(0).normal(size=(int(sys.argv[1]), 8))
peak = lambda: int(next(l for l in open("/proc/self/status") if "VmHWM" in l).split()[1]) * 1024
before = peak()
GaussianProcess(max_steps=2).fit(X, np.sin(X[:, 0]))
print(before, peak())
"""


def standardised_problem(rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, TAGS))
    table = np.c_[X, np.sin(X[:, 0]) + X[:, 1] + 0.3 * random.normal(size=rows)]
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    return table[:, :-1].copy(), table[:, -1].copy()


def time_gpy(X, y, rounds):
    """GPy's log likelihood, and its time for that and the gradient."""
    table = io.BytesIO()
    np.save(table, np.c_[X, y])
    command = [os.environ["GPY_PYTHON"], "-c", GPY, str(rounds)]
    output = subprocess.run(command, input=table.getvalue(), capture_output=True, check=True)
    return map(float, output.stdout.split())


def speed(rows):
    (X, y), rounds = standardised_problem(rows), 5 if rows < 2000 else 2
    ours = GaussianProcess(THETA, optimize=False).fit(X, y)
    kernel = RBF([TAGS**0.5] * TAGS) * ConstantKernel(1.0) + WhiteKernel(0.1)
    peer = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(X, y)
    value, K = ours.log_marginal_likelihood(), np.asfortranarray(kernel(X))
    np.testing.assert_allclose(value, peer.log_marginal_likelihood_value_)

    work = f"GP likelihood and gradient, n = {rows}"
    mine, theirs, floor = best_times(
        lambda: ours.log_marginal_likelihood(THETA, eval_gradient=True),
        lambda: peer.log_marginal_likelihood(kernel.theta, eval_gradient=True, clone_kernel=False),
        lambda: lapack.dpotri(lapack.dpotrf(K, lower=1, clean=0)[0], lower=1, overwrite_c=1),
        rounds=rounds,
    )
    report(work, mine, "scikit-learn", theirs, 4)
    report(work, mine, "Cholesky and inverse", floor, 0.67)
    if "GPY_PYTHON" in os.environ:
        their_value, theirs = time_gpy(X, y, rounds)
        np.testing.assert_allclose(value, their_value, rtol=1e-6)
        report(work, mine, "GPy", theirs, 2)

    for count in (1, 10_000):
        queries = np.random.default_rng(1).normal(size=(count, TAGS))
        calls = [lambda m=model, q=queries: m.predict(q, return_std=True) for model in (ours, peer)]
        np.testing.assert_allclose(calls[0](), calls[1](), atol=1e-8)
        work = f"GP predict with std, n = {rows}, {count} rows"
        compare(work, calls[0], {"scikit-learn": calls[1]}, 2, rounds)


def memory():
    for rows in (4000, 50_000):
        output = subprocess.check_output([sys.executable, "-c", MEMORY, str(rows)])
        before, peak = map(int, output.split())
        matrices = (peak - before) / (8 * 4000**2)
        print(f"GP fit on {rows} rows: peak {peak / 1e6:.0f} MB, {matrices:.1f} matrices of 4000²")


def main():
    for size in sys.argv[1:] or ["200", "1400", "4000", "memory"]:
        memory() if size == "memory" else speed(int(size))


if __name__ == "__main__":
    main()
