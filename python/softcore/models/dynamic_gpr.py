"""Dynamic Gaussian process regression, for batch processes."""

from typing import Any, Self

import numpy as np

from softcore import _core
from softcore._arrays import Floats
from softcore._validation import is_auto, whole
from softcore.models._lagged import LaggedRegressor
from softcore.models.gaussian_process import GaussianProcess
from softcore.models.pca_selector import input_count

_MOST_LAGS = 12
_MOST_ROWS = 4000


class DynamicGPR(LaggedRegressor):
    """A GP of the target's next step, from the tags and the target's own recent values.

    Between labs it runs on its own estimates. A Kalman filter joins it with a static GP and with
    the labs, each weighed by its noise on held-out batches. In batches, the age is an input too.

    Parameters
    ----------
    order : int or "auto"
        How many past values of the target it reads. "auto" chooses by entropy-weighted AIC, BIC
        and FPE. 0 leaves the static GP, with an offset that follows the labs.
    max_order : int
        The highest order that "auto" tries, and at most 12.
    n_inputs : int or "auto"
        How many tags to keep, as `PCASelector` chooses them. "auto" keeps its choice only where
        that validates no worse than all tags.
    structure : "step" or "level"
        "level" is the paper's model: it predicts y(t) itself, takes labs as exact, and uses the
        static GP only to start a batch. It needs a lab on nearly every row.
    max_rows : int
        The most training rows of each GP. They are a well-spread subset.
    max_steps : int
        The most L-BFGS-B steps of each tuning.

    Attributes
    ----------
    order_ : int
    criteria_ : dict of arrays, each with an entry for each order tried
        `order`, the held-out `mse`, `aic`, `bic`, `fpe`, and their weighted `score`. `tied` marks
        those that the best one does not beat by more than chance: `order_` is the lowest.
    criteria_weights_ : array, shape (3,)
        The entropy weights of AIC, BIC and FPE.
    inputs_ : array
        The columns that it reads. The number after the last tag's stands for the batch's age.
    static_, dynamic_ : GaussianProcess
        The dynamic one reads the lags and then `inputs_`. It is None at order 0.
    noise_ : dict
        The filter's parameters. `lab_std` is the labs' noise at their mean `level`.
    """

    def __init__(
        self,
        order: int | str = "auto",
        *,
        max_order: int = 5,
        n_inputs: int | str = "auto",
        structure: str = "step",
        max_rows: int = 300,
        max_steps: int = 40,
    ) -> None:
        self.order = order
        self.max_order = max_order
        self.n_inputs = n_inputs
        self.structure = structure
        self.max_rows = max_rows
        self.max_steps = max_steps

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the tags and the order, and tune both GPs and the filter."""
        history, _ = self._training_history(X, y)
        if self.structure not in ("step", "level"):
            raise ValueError(f'structure must be "step" or "level"; got {self.structure!r}.')
        search = {
            "steps": self.structure == "step",
            "order": None if is_auto(self.order) else whole(self.order, "order", 0, _MOST_LAGS),
            "max_order": whole(self.max_order, "max_order", 0, _MOST_LAGS),
            "inputs": input_count(self.n_inputs, self.n_features_in_),
            "max_rows": whole(self.max_rows, "max_rows", 1, _MOST_ROWS),
            "max_steps": whole(self.max_steps, "max_steps"),
        }
        fitted = _core.dynamic_gpr_fit(history, search)
        self.order_, self.structure_ = fitted["order"], self.structure
        self.inputs_ = np.array(fitted["columns"])
        self.noise_ = fitted["noise"]
        self.static_ = _conditioned(*fitted["static_gp"])
        self.dynamic_ = _conditioned(*fitted["dynamic_gp"]) if self.order_ else None
        self.criteria_ = {
            "order": np.arange(len(fitted["mse"])),
            "mse": np.array(fitted["mse"]),
            **dict(zip(("aic", "bic", "fpe"), map(np.array, fitted["criteria"]), strict=True)),
            "score": np.array(fitted["score"]),
            "tied": np.array(fitted["tied"]),
        }
        self.criteria_weights_ = np.array(fitted["weights"])
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Run through the rows with no labs; with `return_std`, also give a new lab's std."""
        history = self._query_history(X)
        mean, std = _core.dynamic_gpr_predict(self._for_core(), history)
        return (mean, std) if return_std else mean

    def _learner(self) -> _core.Learner:
        return _core.dynamic_gpr_learner(self._for_core())

    def _for_core(self) -> tuple[Any, ...]:
        return (
            self.structure_ == "step",
            self.inputs_.tolist(),
            self.noise_,
            self.static_.posterior_,
            self.dynamic_ and self.dynamic_.posterior_,
        )


def _conditioned(X: Floats, y: Floats, theta: Floats) -> GaussianProcess:
    return GaussianProcess(theta, optimize=False).fit(X, y)
