"""Partial least squares."""

from typing import Any, Self

from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)

from softcore import _core
from softcore._arrays import Floats
from softcore._validation import flag, is_auto, query_rows, training_data, whole
from softcore.models._linear import LinearMixin


class PLS(
    LinearMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    MultiOutputMixin,
    RegressorMixin,
    BaseEstimator,
):
    """Partial least squares regression of one or several outputs. `transform` gives the scores.

    Parameters
    ----------
    n_components : int or "auto"
        "auto" picks up to 20 by cross-validation in five contiguous blocks.
    scale : bool
        Whether to divide each column of X and y by its standard deviation.
    algorithm : "auto" or "nipals"
        "auto" gives the same model by the kernel form that is faster for the shape.

    Attributes
    ----------
    n_components_ : int
        Fewer than asked for if the rank, or an exact fit, came first.
    coef_ : shape (tags,) or (outputs, tags)
    intercept_ : float or shape (outputs,)
        In plant units: `predict(X)` is `X @ coef_.T + intercept_`.
    x_mean_, x_gain_ : shape (tags,)
        The scaled inputs are `(X - x_mean_) * x_gain_`. A flat tag's gain is 0.
    x_weights_, x_loadings_, x_rotations_ : shape (tags, n_components_)
        W, P and W(PᵀW)⁻¹, of the scaled inputs.
    y_loadings_ : shape (outputs, n_components_)
    score_variance_ : shape (n_components_,)
    vip_ : shape (tags,)
        Variable importance in projection. The mean of its squares is 1.
    """

    x_mean_: Floats
    x_gain_: Floats
    x_weights_: Floats
    x_loadings_: Floats
    x_rotations_: Floats
    y_loadings_: Floats
    score_variance_: Floats
    vip_: Floats

    def __init__(
        self, n_components: int | str = "auto", *, scale: bool = True, algorithm: str = "auto"
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.algorithm = algorithm

    def fit(self, X: Any, y: Any) -> Self:
        count = None if is_auto(self.n_components) else whole(self.n_components, "n_components")
        if self.algorithm not in ("auto", "nipals"):
            raise ValueError(f"algorithm must be 'auto' or 'nipals'; got {self.algorithm!r}.")
        scale, nipals = flag(self.scale, "scale"), self.algorithm == "nipals"
        X, y = training_data(self, X, y, outputs=True)
        linear, arrays = _core.pls_fit(X, y.reshape(len(y), -1), count, scale, nipals)
        self._keep_linear(linear, y)
        for name, values in arrays.items():
            setattr(self, name, values)
        self.n_components_ = len(self.score_variance_)
        return self

    def predict(self, X: Any) -> Floats:
        return self._shaped_as_y(_core.pls_predict(query_rows(self, X), self._linear()))

    def transform(self, X: Any) -> Floats:
        """The scores, with shape (rows, n_components_)."""
        return self._project(X)[0]

    def t2(self, X: Any) -> Floats:
        """Hotelling's T² of each row: how far out it lies within the components."""
        return self._project(X)[1]

    def spe(self, X: Any) -> Floats:
        """The squared prediction error (Q) of each scaled row: how far it lies off them."""
        return self._project(X)[2]

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _project(self, X: Any) -> tuple[Floats, Floats, Floats]:
        return _core.pls_project(
            query_rows(self, X),
            self.x_mean_,
            self.x_gain_,
            self.x_rotations_,
            self.x_loadings_,
            self.score_variance_,
        )
