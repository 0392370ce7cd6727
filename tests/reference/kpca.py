"""Kernel PCA by a full eigendecomposition."""

import numpy as np


def kernel_pca(K, K_new, count):
    """Eigenvalues, their shares of the trace, and the scores of the rows of `K_new`."""
    ones = np.full(K.shape, 1 / len(K))
    ones_new = ones[:1].repeat(len(K_new), axis=0)
    centred = K - ones @ K - K @ ones + ones @ K @ ones
    centred_new = K_new - ones_new @ K - K_new @ ones + ones_new @ K @ ones
    values, vectors = np.linalg.eigh(centred)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    return values, values / np.trace(centred), centred_new @ vectors / np.sqrt(values)


def with_signs_of(scores, other):
    return scores * np.sign((scores * other).sum(axis=0))
