"""Choosing tags by principal components."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from softcore import _core
from softcore._arrays import Bools
from softcore._validation import is_auto, training_data, training_rows, whole


class PCASelector(SelectorMixin, BaseEstimator):
    """Keeps a tag for each leading principal component of the correlation matrix (method B4).

    Each component keeps the tag with the largest absolute loading that is not kept yet.

    Parameters
    ----------
    n_inputs : int or "auto"
        How many tags to keep. "auto" keeps one for each eigenvalue above 0.7. The choice ignores
        y, so where `fit` is given y, "auto" keeps all tags if a GP validates better on them.

    Attributes
    ----------
    selected_ : array, shape (kept,)
        The columns kept, in the order chosen. `transform` leaves them in the order of X.
    """

    def __init__(self, n_inputs: int | str = "auto") -> None:
        self.n_inputs = n_inputs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the tags."""
        if y is None or not is_auto(self.n_inputs):
            X, y = training_rows(self, X), None
        else:
            X, y = training_data(self, X, y)
        self.selected_ = np.array(_core.select_tags(X, y, input_count(self.n_inputs, X.shape[1])))
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


def input_count(n_inputs: Any, tags: int) -> int | None:
    """The parameter `n_inputs` as the core takes it."""
    if is_auto(n_inputs):
        return None
    if (count := whole(n_inputs, "n_inputs")) > tags:
        raise ValueError(f"n_inputs is {count}, but X has only {tags} feature(s). Ask for fewer.")
    return count
