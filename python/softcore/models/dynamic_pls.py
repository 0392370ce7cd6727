"""PLS on lag windows."""

from typing import Any, Self

from softcore import _core
from softcore.models._lagged_pls import LaggedPLS


class DynamicPLS(LaggedPLS):
    """PLS on a window of each tag's earlier readings. In a sensor, labs update only its bias.

    Parameters
    ----------
    delays : "auto", 0, or one (first, last) per tag
        Lags in periods, both ends included. 0 reads only the present row.
    n_components : int or "auto"
        "auto" picks up to 12.
    max_delay : int
        The longest lag that the search tries; never more than a quarter of the rows.
    population, generations : int
        The budget of the search, which is differential evolution.
    random_state : int, NumPy generator or None

    Attributes
    ----------
    delays_ : shape (tags, 2)
    n_components_ : int
    window_ : int
        The number of labs fitted, which is all of them.
    coef_ : shape (columns,) or (outputs, columns)
    intercept_ : float or shape (outputs,)
        In plant units.
    coef_tag_, coef_lag_ : shape (columns,)
        Each coefficient's tag, as a column of X, and its lag.
    x_gain_ : shape (columns,)
        1/std of each column over the labs; 0 for a flat one.
    search_trace_ : array
        The best RMSE after each generation; empty if nothing was left to choose.
    n_evaluations_ : int
    """

    def __init__(
        self,
        delays: Any = "auto",
        n_components: int | str = "auto",
        *,
        max_delay: int = 40,
        population: int = 40,
        generations: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.delays = delays
        self.n_components = n_components
        self.max_delay = max_delay
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """X is a ProcessData; or evenly spaced rows, with y NaN where there is no lab."""
        self._search_and_fit(X, y, window=None)
        return self

    def _learner(self) -> _core.Learner:
        return _core.dynamic_pls_learner(self._delays(), self._linear())
