"""The kernel that every kernel model shares."""

from typing import Any

import numpy as np

from softcore import _core
from softcore._arrays import Floats
from softcore._validation import number, plain_rows, positive, whole

__all__ = ["kernel_matrix"]


def kernel_matrix(
    X: Any, Y: Any = None, *, sigma: float, mix: float = 0, degree: int = 1
) -> Floats:
    """mix·(x·y/d + 1)^degree + (1 − mix)·exp(−‖x − y‖²/2σ²), for each row x of X and y of Y.

    X has shape (n, d), Y (m, d) and the result (n, m). Y defaults to X. Neither is scaled.
    """
    kernel = positive(sigma, "sigma"), number(mix, "mix", 0, 1), whole(degree, "degree", most=100)
    X = plain_rows(X, "X")
    if Y is not None:
        Y = plain_rows(Y, "Y")
        if Y.shape[1] != X.shape[1]:
            raise ValueError(
                f"X has {X.shape[1]} columns and Y has {Y.shape[1]}: give both the same ones."
            )
    matrix = np.empty((len(X), len(X if Y is None else Y)))
    _core.kernel_matrix(kernel, X, Y, matrix)
    if mix and not _core.all_within(matrix, float(np.finfo(float).max)):
        raise ValueError("The polynomial kernel overflows: scale the inputs, or lower degree.")
    return matrix
