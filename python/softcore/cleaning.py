"""Filters and the 3σ rule, as transformers. Nothing in softcore runs them unless asked.

Each takes a table of tags, with NaN for a missing reading, and returns an array. Given a
`ProcessData` it returns one, with the same labs.
"""

from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from softcore import _core
from softcore._arrays import Floats, Ids, floats, unmasked
from softcore._validation import positive, whole

__all__ = ["MovingAverage", "MovingMedian", "ThreeSigma"]


@runtime_checkable
class _Process(Protocol):
    """The part of ProcessData that is used here."""

    X: Floats
    tags: list[str]
    named: bool
    max_gap: float
    period: float
    rows: tuple[Floats, Floats, Ids, Ids]

    def replaced(self, *, X: Floats) -> Self: ...


class _Cleaner(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _readings(self, X: Any, *, reset: bool) -> Floats:
        if not reset:
            check_is_fitted(self)
        if not isinstance(X, _Process):
            options = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
            return floats(validate_data(self, unmasked(X), reset=reset, **options))
        if reset:
            self._readings(X.X, reset=True)
            if X.named:
                self.feature_names_in_ = np.array(X.tags, dtype=object)
        names = list(getattr(self, "feature_names_in_", X.tags))
        if (X.named and X.tags != names) or len(X.tags) != self.n_features_in_:
            raise ValueError(f"The tags {X.tags} are not those that fit saw, in its order.")
        return X.X


class _Filter(_Cleaner):
    # So a SoftSensor refuses it in a pipeline, which is given lab rows and single rows.
    _reads_earlier_rows = True
    _median: bool

    def __init__(self, window: int = 5) -> None:
        self.window = window

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the tags. There is nothing to learn."""
        whole(self.window, "window")
        self._readings(X, reset=True)
        return self

    def transform(self, X: Any) -> Any:
        """Filter each tag. The first rows use the shorter window that there is."""
        readings = self._readings(X, reset=False)
        if isinstance(X, _Process):
            return X.replaced(X=self._filtered(X.rows, X.period, X.max_gap))
        clock, none = np.arange(len(readings), dtype=np.float64), np.zeros(len(readings), np.uint64)
        return self._filtered((readings, clock, none, none), 1.0, 1.0)

    def _filtered(self, rows: tuple[Floats, Floats, Ids, Ids], period: float, gap: float) -> Floats:
        none = np.empty(0, np.int64)
        history = _core.History(rows, period, gap, none, none, np.empty((0, 1)))
        return floats(_core.causal_filter(history, whole(self.window, "window"), self._median))


class MovingAverage(_Filter):
    """The mean of each reading and those before it, over `window` periods.

    A missing reading stays missing, and is left out of later windows. In a `ProcessData`, no
    window crosses a new batch or a gap.
    """

    _median = False


class MovingMedian(_Filter):
    """As `MovingAverage`, with the median: it removes spikes and keeps steps sharp."""

    _median = True


class ThreeSigma(_Cleaner):
    """The 3σ (Pauta) rule: a reading more than `sigmas` stds from its tag's mean becomes NaN.

    The means and stds are those of the rows given to `fit`. A grade that is seldom made can lie
    outside them altogether, so apply the rule within a grade.

    Attributes
    ----------
    mean_, std_ : arrays, shape (tags,)
        `std_` is 0 for a tag that was flat or empty, and the rule leaves such a tag alone.
    """

    def __init__(self, sigmas: float = 3.0) -> None:
        self.sigmas = sigmas

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find each tag's mean and std."""
        positive(self.sigmas, "sigmas")
        self.mean_, self.std_ = map(floats, _core.column_moments(self._readings(X, reset=True)))
        return self

    def transform(self, X: Any) -> Any:
        """X with its outliers as NaN."""
        readings = self._readings(X, reset=False)
        reach = np.where(self.std_ > 0, positive(self.sigmas, "sigmas") * self.std_, np.inf)
        cleaned = np.where(np.abs(readings - self.mean_) > reach, np.nan, readings)
        return X.replaced(X=cleaned) if isinstance(X, _Process) else cleaned
