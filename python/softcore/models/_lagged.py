"""What the models that read lags or grades share: they take a ProcessData in place of X."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from softcore import _core
from softcore._arrays import Floats, Ints, floats, unmasked
from softcore._validation import query_rows, training_rows
from softcore.data import ProcessData


class LaggedRegressor(RegressorMixin, BaseEstimator):
    """Plain `fit(X, y)` means even rows, NaN for missing labs and no delay."""

    period_: float
    max_gap_: float
    timed_: bool

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R² of `predict` over the rows that have a lab."""
        y = floats(X.y if y is None and isinstance(X, ProcessData) else y)
        drawn = np.isfinite(y.reshape(len(y), -1)).all(axis=1)
        weights = None if sample_weight is None else floats(sample_weight)[drawn]
        return float(r2_score(y[drawn], self.predict(X)[drawn], sample_weight=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def _training_history(self, X: Any, y: Any) -> tuple[_core.History, Floats]:
        """The arguments of `fit` for the core, and the labs in the shape that y had."""
        if isinstance(X, ProcessData):
            if y is not None:
                raise ValueError("A ProcessData carries its own labs: leave y out.")
            data, labs = X, X.known_labs()
            training_rows(self, data.X)
            if data.named:
                self.feature_names_in_ = np.array(data.tags, dtype=object)
            row, due, values = labs.row, labs.due, labs.value
        else:
            data = ProcessData(training_rows(self, X))
            row, values = self._drawn(y, len(data))
            due = row + 1
        self.period_, self.max_gap_, self.timed_ = data.period, data.max_gap, data.timed
        table = values.reshape(len(row), values.shape[1] if values.ndim == 2 else 1)
        return _core.History(data.rows, data.period, data.max_gap, row, due, table), values

    def _query_history(self, X: Any) -> _core.History:
        """The argument of `predict` for the core: rows without labs, in a new segment."""
        check_is_fitted(self)
        data = X if isinstance(X, ProcessData) else ProcessData(query_rows(self, X))
        names = list(getattr(self, "feature_names_in_", data.tags))
        if (data.named and data.tags != names) or len(data.tags) != self.n_features_in_:
            raise ValueError(f"The tags {data.tags} are not those that fit saw, in its order.")
        if np.isnan(data.X).any():
            raise ValueError("Input X contains NaN. A SoftSensor fills missing tags.")
        period = self.period_ if data.timed and self.timed_ else data.period
        none = np.empty(0, np.int64)
        return _core.History(data.rows, period, self.max_gap_, none, none, np.empty((0, 1)))

    def _drawn(self, y: Any, rows: int) -> tuple[Ints, Floats]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = check_array(
            unmasked(y),
            dtype=np.float64,
            ensure_2d=False,
            ensure_all_finite="allow-nan",
            input_name="y",
        )
        if not self.__sklearn_tags__().target_tags.multi_output:
            y = column_or_1d(y, warn=True)
        if len(y) != rows:
            raise ValueError(f"y has {len(y)} entries, but X has {rows} rows.")
        row = np.flatnonzero(np.isfinite(y.reshape(rows, -1)).all(axis=1))
        return row, floats(y[row])


def fit_clone(model: Any, data: ProcessData) -> Any:
    """A fitted copy of `model`. One that treats rows independently gets the rows with labs."""
    if isinstance(model, LaggedRegressor):
        return clone(model).fit(data)
    labs = data.known_labs()
    return clone(model).fit(data.X[labs.row], labs.value)
