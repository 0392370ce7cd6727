"""One Gaussian process over tags and time, and the blend of them that is the default model."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from softcore import _core
from softcore._arrays import Floats, floats, seed
from softcore._validation import whole
from softcore.models._lagged import LaggedRegressor

# A GP on this many labs takes 100 MB, and 12 million operations for each estimate's std.
_MOST_LABS = 5000


class _Drift(LaggedRegressor):
    max_labs: int
    max_steps: int

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Frozen estimates, with the gains and the slow bias as they stood after the history.

        A `SoftSensor` does much better, since it goes on learning from each lab.
        """
        history = self._query_history(X)
        mean, std = _core.predict_drift(self.state_, history)
        return (mean, std) if return_std else mean

    def _fit(self, X: Any, y: Any, **settings: Any) -> Self:
        settings["max_labs"] = whole(self.max_labs, "max_labs", 10, _MOST_LABS)
        settings["max_steps"] = whole(self.max_steps, "max_steps", 0)
        history, _ = self._training_history(X, y)
        self.state_, self.theta_, self.lag_edges_, influence = _core.fit_drift(history, settings)
        by_tag = influence.sum(axis=1)
        self.relevance_ = by_tag / (by_tag.sum() or 1)
        self.lag_profile_ = influence / np.where(by_tag > 0, by_tag, 1)[:, None]
        # Squared, so that a clear peak is not pulled aside by many faint bands.
        weights, middles = (
            self.lag_profile_**2,
            (self.lag_edges_[:-1] + self.lag_edges_[1:] - 1) / 2,
        )
        self.delay_ = weights @ middles / np.where(by_tag > 0, weights.sum(axis=1), 1)
        return self

    def _learner(self) -> _core.Learner:
        return _core.drift_learner(self.state_)


class DriftGP(_Drift):
    """A Gaussian process that learns each tag's relevance and delay, and lets gains and bias drift.

    In a `SoftSensor` it takes in each lab in O(n²), and tunes itself again as labs accumulate.

    Parameters
    ----------
    nonlinear : bool
        Whether to add a Matérn term over the tags to the linear one.
    max_labs : int
        The most labs held. Tuning looks at the latest half of that number.
    max_steps : int
        The most L-BFGS steps of a tuning.

    Attributes
    ----------
    relevance_ : ndarray, shape (tags,)
        Each tag's share of the estimate's movement.
    lag_profile_ : ndarray, shape (tags, bands)
        How each tag's effect is shared among the bands of lags.
    lag_edges_ : ndarray, shape (bands + 1,)
        Band b holds the lags from `lag_edges_[b]` up to `lag_edges_[b + 1]`, in periods.
    delay_ : ndarray, shape (tags,)
        The lag at the centre of each tag's effect, in periods.
    theta_ : ndarray
        The most probable parameters.
    """

    def __init__(self, nonlinear: bool = True, *, max_labs: int = 1000, max_steps: int = 50):
        self.nonlinear = nonlinear
        self.max_labs = max_labs
        self.max_steps = max_steps

    def fit(self, X: Any, y: Any = None) -> Self:
        """Tune on a `ProcessData`, or on even rows with NaN where there is no lab."""
        if not isinstance(self.nonlinear, bool | np.bool_):
            raise ValueError(f"nonlinear must be True or False; got {self.nonlinear!r}.")
        return self._fit(X, y, nonlinear=bool(self.nonlinear), max_draws=0, seed=0)

    def log_marginal_likelihood(
        self, theta: Any = None, eval_gradient: bool = False
    ) -> float | tuple[float, Floats]:
        """The log likelihood of the standardised labs at `theta`, by default `theta_`."""
        check_is_fitted(self)
        theta = self.theta_ if theta is None else floats(theta).ravel()
        likelihood, gradient = _core.drift_likelihood(self.state_, theta)
        return (likelihood, gradient) if eval_gradient else likelihood


class DriftBlend(_Drift):
    """The default model: a nonlinear `DriftGP`, a linear one, the labs' mean and the last lab,
    weighted by their recent errors. Each GP is averaged over draws from its parameters' posterior.

    It has the parameters and attributes of `DriftGP`, and these.

    Parameters
    ----------
    max_draws : int
        The most draws for the nonlinear GP; the linear one gets half as many. Many labs need
        fewer, and get fewer.
    random_state : int
        The seed of the draws.
    """

    def __init__(
        self,
        *,
        max_labs: int = 1000,
        max_steps: int = 50,
        max_draws: int = 8,
        random_state: Any = 0,
    ):
        self.max_labs = max_labs
        self.max_steps = max_steps
        self.max_draws = max_draws
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Tune on a `ProcessData`, or on even rows with NaN where there is no lab."""
        draws = whole(self.max_draws, "max_draws", 0)
        return self._fit(X, y, nonlinear=None, max_draws=draws, seed=seed(self.random_state))
