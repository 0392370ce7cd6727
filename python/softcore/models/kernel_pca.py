"""Kernel principal component analysis."""

from numbers import Integral, Real
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from softcore import _core
from softcore._arrays import Floats, floats, seed
from softcore._validation import flag, is_auto, positive, query_rows, training_rows, whole

# The polynomial part of the mixed kernel, for each name. The short names are scikit-learn's.
_MIXES = {"gaussian": 0.0, "rbf": 0.0, "polynomial": 1.0, "poly": 1.0}
# Half of the kernel matrix is held: 1.6 GB at this size.
_MOST_ROWS = 20_000


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The leading principal components of the tags in a kernel's feature space.

    Parameters
    ----------
    n_components : int or float
        A count, or the share of the trace to reach. Components whose eigenvalue is within
        rounding of zero are dropped, so there may be fewer.
    kernel : {"gaussian", "polynomial"}
        exp(−‖x − x′‖²/2σ²), or (x·x′/d + 1)^degree for d tags.
    sigma : float or "auto"
        The Gaussian's width, in scaled tags. "auto" is twice the median distance between rows.
    degree : int
    scale : bool
        Whether to standardise the tags first.
    max_components : int
        The most components that a share may take.
    max_rows : int
        With more rows, the components are those of a random subset of this size.
    random_state : int, generator or None
        Draws that subset.

    Attributes
    ----------
    n_components_ : int
    eigenvalues_ : array, shape (components,)
        Of the centred kernel matrix, largest first.
    explained_variance_ratio_ : array, shape (components,)
        Their shares of its trace.
    sigma_ : float
    centres_ : array, shape (rows fitted on, tags)
        Those rows, as `(X - x_mean_) * x_weight_`.
    weights_, offsets_ : arrays, shapes (components, rows fitted on) and (components,)
        The scores are `k(scaled X, centres_) @ weights_.T - offsets_`.
    """

    def __init__(
        self,
        n_components: int | float = 0.85,
        *,
        kernel: str = "gaussian",
        sigma: float | str = "auto",
        degree: int = 2,
        scale: bool = True,
        max_components: int = 300,
        max_rows: int = 5000,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.sigma = sigma
        self.degree = degree
        self.scale = scale
        self.max_components = max_components
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of X, shape (rows, tags)."""
        self._fit(training_rows(self, X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """The same as `fit` and then `transform`, without computing the kernel twice."""
        return self._fit_scores(training_rows(self, X))

    def transform(self, X: Any) -> Floats:
        """The scores, shape (rows, components)."""
        return self._scores(query_rows(self, X))

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _fit(self, X: Floats) -> None:
        mix, degree = self._form()
        most, share = self._keep()
        max_rows = whole(self.max_rows, "max_rows", 2, _MOST_ROWS)
        chosen = _core.kpca_centres(X, flag(self.scale, "scale"), max_rows, seed(self.random_state))
        self.x_mean_, self.x_weight_, self.centres_ = chosen
        auto = is_auto(self.sigma)
        sigma = 2 * _core.median_distance(self.centres_) if auto else positive(self.sigma, "sigma")
        self.sigma_, self.mix_, self.degree_ = sigma, mix, degree
        fitted = _core.kpca_fit(self.centres_, (sigma, mix, degree), most, share)
        self.eigenvalues_, trace, self.weights_, self.offsets_ = fitted
        self.n_components_ = len(self.eigenvalues_)
        self.explained_variance_ratio_ = self.eigenvalues_ / (trace if trace > 0 else 1.0)

    def _fit_scores(self, X: Floats) -> Floats:
        self._fit(X)
        if len(X) > len(self.centres_):
            return self._scores(X)
        return floats(self.weights_.T * self.eigenvalues_)

    def _form(self) -> tuple[float, int]:
        """The mixed kernel's `mix` and `degree`."""
        if not isinstance(self.kernel, str) or self.kernel not in _MIXES:
            raise ValueError(f'kernel must be "gaussian" or "polynomial"; got {self.kernel!r}.')
        return _MIXES[self.kernel], whole(self.degree, "degree", most=20)

    def _keep(self) -> tuple[int, float | None]:
        """The most components to keep, and the share at which to stop."""
        asked = self.n_components
        if isinstance(asked, Integral):
            return whole(asked, "n_components"), None
        if not isinstance(asked, Real) or not 0 < asked <= 1:
            raise ValueError(
                f"n_components must be a count, or a share above 0 and up to 1; got {asked!r}."
            )
        return whole(self.max_components, "max_components"), float(asked)

    def _scores(self, X: Floats) -> Floats:
        scaler, kernel = (self.x_mean_, self.x_weight_), (self.sigma_, self.mix_, self.degree_)
        return _core.kpca_scores(X, scaler, kernel, (self.centres_, self.weights_, self.offsets_))
