"""Dynamic PLS that is refitted on the latest labs."""

from typing import Any, Self

from softcore import _core
from softcore._validation import flag, is_auto, whole
from softcore.models._lagged_pls import LaggedPLS


class MovingWindowPLS(LaggedPLS):
    """Dynamic PLS of the latest labs. In a sensor, each new lab moves the window and refits it.

    `predict`, `coef_` and `intercept_` are those of the history's last window. The other
    parameters and attributes are as in `DynamicPLS`.

    Parameters
    ----------
    window : int or "auto"
        The number of labs fitted. "auto" searches from 3 to a third of the history's labs.
    rescale : bool
        Scale the inputs by each window's own spread, as the paper does, instead of the
        history's. A tag that is quiet within a window then gets a huge gain.

    Attributes
    ----------
    window_ : int
    n_components_ : int
        The most that a window uses.
    """

    def __init__(
        self,
        delays: Any = "auto",
        n_components: int | str = "auto",
        window: int | str = "auto",
        *,
        max_delay: int = 40,
        rescale: bool = False,
        population: int = 40,
        generations: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.delays = delays
        self.n_components = n_components
        self.window = window
        self.max_delay = max_delay
        self.rescale = rescale
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """X is a ProcessData; or evenly spaced rows, with y NaN where there is no lab."""
        size = None if is_auto(self.window) else whole(self.window, "window")
        self._search_and_fit(X, y, window=(size, flag(self.rescale, "rescale")))
        return self

    def _learner(self) -> _core.Learner:
        structure = self._delays(), self.n_components_, self.window_
        return _core.moving_window_learner(structure, None if self.rescale else self.x_gain_)
