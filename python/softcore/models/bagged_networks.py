"""Bagged networks with ridge fusion."""

from typing import Any, Self

from softcore._arrays import Floats
from softcore._validation import query_rows, training_data
from softcore.models._networks import FusedNetworks


class BaggedNetworks(FusedNetworks):
    """Networks trained on their own draws of the rows, joined by ridge weights that sum to one.

    Parameters
    ----------
    hidden : int or "auto"
        "auto" tries widths within 2 of the number of inputs, or of 10 where there are more.
    n_estimators : int or "auto"
        "auto" tries 2 to 10 members.
    max_samples : float
        The share of the rows that each member draws.
    bootstrap : bool
        Whether it draws with replacement.
    selection : {"out_of_bag", "training"}
        The error by which the grid chooses.
    goal, max_iter, weight_decay, early_stopping, n_iter_no_change
        As in `LMNetwork`. A member that stops early is watched on the rows that it did not draw.
    random_state : int, generator or None

    Attributes
    ----------
    networks_ : array, shape (members, weights)
        A row per member, as in `LMNetwork`.
    weights_ : array, shape (members,)
        The fusion weights, at the ridge `ridge_`.
    ridge_trace_ : array, shape (13, members)
        The fusion weights at each of `ridges_`.
    grid_ : dict of arrays
        `sigma`, `inputs`, `hidden`, `members` and `error` of each cell; empty if nothing was tuned.
    hidden_, n_estimators_, n_iter_ : int
    """

    def __init__(
        self,
        hidden: int | str = "auto",
        n_estimators: int | str = 30,
        *,
        max_samples: float = 0.8,
        bootstrap: bool = True,
        selection: str = "out_of_bag",
        goal: float = 1e-3,
        max_iter: int = 100,
        weight_decay: float | str = "auto",
        early_stopping: bool = False,
        n_iter_no_change: int = 6,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.bootstrap = bootstrap
        self.selection = selection
        self.goal = goal
        self.max_iter = max_iter
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on X, shape (rows, tags), and y, shape (rows,)."""
        X, y = training_data(self, X, y)
        plan, _ = self._choose((X, y), True)
        self._fuse(X, y, plan, alike=True)
        return self

    def _inputs(self, X: Any) -> Floats:
        return query_rows(self, X)
