"""Locally weighted PLS."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from softcore import _core
from softcore._arrays import Floats
from softcore._validation import is_auto, positive, query_rows, training_data, whole


class LocalPLS(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A new PLS for each query, in which lab n has the weight exp(−dₙ/(locality·std(d))).

    d is the distance from the query in standardised inputs. In a sensor, new labs join the library.

    Parameters
    ----------
    n_components : int or "auto"
    locality : float or "auto"
        A small one fits only the nearest labs; a large one gives plain PLS.
        "auto" picks either by cross-validation in five contiguous blocks.
    max_labs : int
        Tuning, and a sensor's library, use the latest `max_labs` labs. `predict` uses them all.

    Attributes
    ----------
    n_components_ : int
    locality_ : float
    library_x_, library_y_ : arrays
        The training rows.
    gain_ : shape (tags + outputs,)
        1/std of each column; 0 for a flat one.
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        locality: float | str = "auto",
        *,
        max_labs: int = 2000,
    ) -> None:
        self.n_components = n_components
        self.locality = locality
        self.max_labs = max_labs

    def fit(self, X: Any, y: Any) -> Self:
        count = None if is_auto(self.n_components) else whole(self.n_components, "n_components")
        locality = None if is_auto(self.locality) else positive(self.locality, "locality")
        latest = whole(self.max_labs, "max_labs")
        X, y = training_data(self, X, y, outputs=True)
        self.gain_, self.n_components_, self.locality_ = _core.local_pls_tune(
            X, y.reshape(len(y), -1), count, locality, latest
        )
        self.library_x_, self.library_y_ = np.array(X), np.array(y)
        return self

    def predict(self, X: Any) -> Floats:
        X, y = query_rows(self, X), self.library_y_
        table = y.reshape(len(y), -1)
        estimates = _core.local_pls_predict(X, self.library_x_, table, self._settings())
        return estimates if y.ndim == 2 else estimates[:, 0]

    def _learner(self) -> _core.Learner:
        return _core.local_pls_learner(self._settings(), self.max_labs)

    def _settings(self) -> tuple[Floats, int, float]:
        return self.gain_, self.n_components_, self.locality_
