"""What `KernelOLS` and `LSSVR` share."""

from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from softcore import _core
from softcore._arrays import Floats, seed
from softcore._validation import query_rows, whole


class KernelRegressor(RegressorMixin, BaseEstimator):
    """A sum of kernel terms, whose kernel is tuned by particle swarm.

    Attributes
    ----------
    input_mean_, input_weight_ : (n_features,)
        z = (x − mean)·weight. Flat tags and copies of other tags have weight 0, and are not in z.
    centres_ : (n_terms, n_inputs)
    dual_coef_ : (n_terms,)
    intercept_ : float
        ŷ = intercept + Σ dual_coefⱼ·k(z, centreⱼ), in the units of y.
    search_trace_ : (n_iterations + 1,)
        The best RMSE after each iteration of the swarm; empty if nothing was tuned.
    n_evaluations_ : int
        The models that the swarm fitted.
    """

    def predict(self, X: Any) -> Floats:
        """The estimate for each row of X."""
        X = query_rows(self, X)
        terms = self.input_mean_, self.input_weight_, self.centres_, self.dual_coef_
        return _core.predict_expansion(self._kernel(), terms, self.intercept_, X, self._range())

    def _kernel(self) -> tuple[float, float, int]:
        return self.sigma_, 0.0, 1

    def _range(self) -> Floats | None:
        return None

    def _swarm(self) -> tuple[int, int, int]:
        particles = whole(self.n_particles, "n_particles", most=10**6)
        return particles, whole(self.max_iter, "max_iter", 0), seed(self.random_state)

    def _keep(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        self.n_iter_ = max(len(self.search_trace_) - 1, 1)  # scikit-learn wants at least 1
