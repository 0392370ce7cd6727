"""What DynamicPLS and MovingWindowPLS share: lag windows, and the search for them."""

from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin

from softcore import _core
from softcore._arrays import Floats, seed
from softcore._validation import is_auto, whole
from softcore.models._lagged import LaggedRegressor
from softcore.models._linear import LinearMixin

_LONGEST_LAG = 10_000
_LARGEST_POPULATION = 10_000


class LaggedPLS(LinearMixin, MultiOutputMixin, LaggedRegressor):
    """A linear model of each tag's readings from its first lag to its last."""

    delays: Any
    n_components: int | str
    max_delay: int
    population: int
    generations: int
    random_state: Any

    def predict(self, X: Any) -> Floats:
        """Estimates by the model as `fit` left it. No lag reaches back into the history."""
        history = self._query_history(X)
        return self._shaped_as_y(_core.lagged_pls_predict(history, self._delays(), self._linear()))

    def _search_and_fit(self, X: Any, y: Any, window: tuple[int | None, bool] | None) -> None:
        history, labs = self._training_history(X, y)
        components = self.n_components
        settings: dict[str, object] = {
            "delays": _lag_windows(self.delays, self.n_features_in_),
            "max_delay": whole(self.max_delay, "max_delay", 0, _LONGEST_LAG),
            "components": None if is_auto(components) else whole(components, "n_components"),
            "window": window,
            "members": whole(self.population, "population", 3, _LARGEST_POPULATION),
            "generations": whole(self.generations, "generations", 0),
            "seed": seed(self.random_state),
        }
        structure, linear, self.x_gain_, self.search_trace_, self.n_evaluations_ = (
            _core.lagged_pls_fit(history, settings)
        )
        delays, self.n_components_, self.window_ = structure
        self._keep_linear(linear, labs)
        self.delays_ = np.array(delays)
        lags = [np.arange(first, last + 1) for first, last in delays]
        self.coef_tag_ = np.repeat(np.arange(len(lags)), list(map(len, lags)))
        self.coef_lag_ = np.concatenate(lags)

    def _delays(self) -> list[tuple[int, int]]:
        return [(first, last) for first, last in self.delays_.tolist()]


def _lag_windows(delays: Any, tags: int) -> list[tuple[int, int]] | None:
    """A (first, last) for each tag; None where they are to be searched for."""
    if is_auto(delays):
        return None
    table = np.array(delays, dtype=object)
    if table.shape == () and delays == 0:
        return [(0, 0)] * tags
    if table.shape != (tags, 2):
        raise ValueError(
            f"delays must be 'auto', 0, or one (first, last) for each of the {tags} tags; "
            f"got {delays!r}."
        )
    pairs = [[whole(lag, "Each lag in delays", 0, _LONGEST_LAG) for lag in pair] for pair in table]
    return [(first, last) for first, last in pairs]
