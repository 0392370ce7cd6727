"""One network, trained by Levenberg–Marquardt."""

from typing import Any, Self

import numpy as np

from softcore._arrays import Floats
from softcore._validation import is_auto, number, query_rows, training_data
from softcore.models._networks import NetworkRegressor


class LMNetwork(NetworkRegressor):
    """One tanh hidden layer and a linear output, on scaled tags and y.

    Parameters
    ----------
    hidden : int or "auto"
        "auto" tries widths within 2 of the number of tags, or of 10 where there are more.
    goal : float
        Stop at this mean squared error, as a share of the variance of y.
    max_iter : int
        The most steps to take. Only a step that lowers the loss counts.
    weight_decay : float or "auto"
        The loss is the sum of squared errors plus this times ‖w‖². "auto" finds it from the
        evidence while training.
    early_stopping : bool
        Leave rows out, stop when they no longer gain, and restore the best weights.
    validation_fraction : float
        The share of rows to leave out.
    n_iter_no_change : int
        Steps with no gain on those rows before stopping.
    random_state : int, generator or None

    Attributes
    ----------
    networks_ : array, shape (1, hidden·(tags + 2) + 1)
        Each hidden unit's input weights and bias, then the output's weights and bias. The inputs
        are `(X - x_mean_) * x_weight_`, and the output is in lab units.
    hidden_, n_iter_ : int
    """

    def __init__(
        self,
        hidden: int | str = 5,
        *,
        goal: float = 1e-3,
        max_iter: int = 100,
        weight_decay: float | str = 0.0,
        early_stopping: bool = True,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 6,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.goal = goal
        self.max_iter = max_iter
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on X, shape (rows, tags), and y, shape (rows,)."""
        X, y = training_data(self, X, y)
        share = 1 - number(self.validation_fraction, "validation_fraction", most=0.9)
        plan = self._plan(1, share, bootstrap=False)
        self.grid_, self.search_trace_ = {}, np.empty(0)
        if is_auto(self.hidden):
            plan, _ = self._search((X, y), True, plan)
        self._train(X, y, plan if self.early_stopping else plan._replace(share=1.0), alike=True)
        return self

    def predict(self, X: Any) -> Floats:
        """The estimate, shape (rows,)."""
        return self._estimates(query_rows(self, X))[:, 0]
