"""Gaussian process regression, with a relevance for each input."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from softcore import _core
from softcore._arrays import Floats, floats
from softcore._validation import query_rows, training_data, whole

_MOST_ROWS = 15_000
_LARGEST_THETA = 100


class GaussianProcess(RegressorMixin, BaseEstimator):
    """A GP with k(x, x′) = v₀·exp(−½ Σ wᵢ(xᵢ − x′ᵢ)²) + v₁δ, on standardised X and y.

    Parameters
    ----------
    theta : array, shape (tags + 2,), optional
        log(w₁…w_d, v₀, v₁): where the search starts, or the values to use without one.
        scikit-learn's length scale is w^−½.
    optimize : bool
        Whether to maximise the marginal likelihood, by L-BFGS-B.
    max_steps : int
        The most steps of that search.
    max_rows : int
        Past this many rows, it fits on a well-spread subset of this size, with a warning.

    Attributes
    ----------
    theta_ : array, shape (tags + 2,)
    relevance_ : array, shape (tags,)
        w, and 0 for a flat tag.
    log_marginal_likelihood_value_ : float
        Of the standardised y.
    support_ : array, shape (rows used,)
        The numbers of the rows that it was fitted on, which are `X_train_` and `y_train_`.
    """

    def __init__(
        self,
        theta: Any = None,
        *,
        optimize: bool = True,
        max_steps: int = 100,
        max_rows: int = 4000,
    ) -> None:
        self.theta = theta
        self.optimize = optimize
        self.max_steps = max_steps
        self.max_rows = max_rows

    def fit(self, X: Any, y: Any) -> Self:
        """Tune theta, and condition on the rows."""
        X, y = training_data(self, X, y)
        if not isinstance(self.optimize, bool | np.bool_):
            raise ValueError(f"optimize must be True or False; got {self.optimize!r}.")
        steps = whole(self.max_steps, "max_steps") * bool(self.optimize)
        start = None if self.theta is None else self._checked(self.theta)
        support = self._support(X)
        X, y = X[support], y[support]
        self.theta_, likelihood, self.posterior_ = _core.gp_fit(X, y, start, steps)
        self.support_, self.X_train_, self.y_train_ = support, X, y
        self.log_marginal_likelihood_value_ = likelihood
        self.relevance_ = np.exp(self.theta_[:-2]) * (self.posterior_["weight"] > 0)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The mean at each row; with `return_std`, also the std of a new lab, noise included."""
        X = query_rows(self, X)
        if return_std:
            return tuple(_core.gp_guesses(self.posterior_, X))
        return _core.gp_means(self.posterior_, X)

    def log_marginal_likelihood(self, theta: Any = None, eval_gradient: bool = False) -> Any:
        """The log likelihood of the standardised labs at `theta`, by default the fitted one.

        With `eval_gradient`, a pair: that, and its gradient by theta.
        """
        if not hasattr(self, "theta_"):
            check_is_fitted(self)
        at = self._checked(self.theta_ if theta is None else theta)
        both = _core.gp_likelihood(self.X_train_, self.y_train_, at, bool(eval_gradient))
        return both if eval_gradient else both[0]

    def _checked(self, theta: Any) -> list[float]:
        size = self.n_features_in_ + 2
        try:
            values = floats(theta)
        except TypeError, ValueError:
            values = np.empty(0)
        if values.shape != (size,) or not _core.all_within(values, _LARGEST_THETA):
            raise ValueError(
                f"theta must be {size} numbers within ±{_LARGEST_THETA}: the logs of each tag's "
                f"relevance, the signal variance and the noise variance. Got {theta!r}."
            )
        return list(values.tolist())

    def _support(self, X: Floats) -> Any:
        rows = min(len(X), whole(self.max_rows, "max_rows"))
        if rows > _MOST_ROWS:
            raise ValueError(
                f"A GP on {rows:,} rows needs about {24 * rows**2 / 1e9:.0f} GB. "
                f"Set max_rows to {_MOST_ROWS:,} or less."
            )
        if rows == len(X):
            return np.arange(rows)
        warnings.warn(
            f"GaussianProcess is fitted on a well-spread subset: {rows:,} of the {len(X):,} rows, "
            "listed in support_. Raise max_rows to use more.",
            stacklevel=3,
        )
        return np.array(_core.spread_rows(X, rows))
