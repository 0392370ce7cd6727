"""Scores of estimates against labs. Rows where `y` is NaN have no lab, and are skipped.

A score over no labs is NaN.
"""

from typing import Any

import numpy as np

from softcore._arrays import Floats, floats

__all__ = [
    "Scores",
    "coverage",
    "mae",
    "max_error",
    "mean_interval_width",
    "mre",
    "r2",
    "relative_rmse",
    "rmse",
    "scores",
]


class Scores(dict[str, float]):
    """Scores by name, as keys and as attributes."""

    def __getattr__(self, name: str) -> float:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def rmse(y: Any, estimate: Any) -> float:
    """The root mean squared error."""
    y, estimate = _at_labs(y, estimate)
    return float(np.sqrt(_mean((estimate - y) ** 2)))


def mae(y: Any, estimate: Any) -> float:
    """The mean absolute error."""
    y, estimate = _at_labs(y, estimate)
    return _mean(abs(estimate - y))


def max_error(y: Any, estimate: Any) -> float:
    """The largest absolute error."""
    y, estimate = _at_labs(y, estimate)
    return float(abs(estimate - y).max()) if len(y) else np.nan


def r2(y: Any, estimate: Any) -> float:
    """The share of the labs' variance explained. For constant labs, 1 if exact and else 0."""
    y, estimate = _at_labs(y, estimate)
    error = _mean((estimate - y) ** 2)
    if len(y) and np.ptp(y) == 0:
        return float(np.allclose(estimate, y, rtol=1e-12, atol=0))
    return 1 - error / _mean((y - _mean(y)) ** 2)


def mre(y: Any, estimate: Any) -> float:
    """The mean of |error / y|, over the labs that are not 0."""
    return _mean(abs(_relative_errors(y, estimate)))


def relative_rmse(y: Any, estimate: Any) -> float:
    """The root mean square of error / y, over the labs that are not 0."""
    return float(np.sqrt(_mean(_relative_errors(y, estimate) ** 2)))


def coverage(y: Any, lower: Any, upper: Any) -> float:
    """The share of labs inside their interval."""
    y, lower, upper = _at_labs(y, lower, upper)
    return _mean((lower <= y) & (y <= upper))


def mean_interval_width(lower: Any, upper: Any) -> float:
    """The mean of upper − lower."""
    lower, upper = _at_labs(lower, upper)
    return _mean(upper - lower)


def scores(y: Any, estimate: Any, lower: Any = None, upper: Any = None) -> Scores:
    """Every score; those of the interval where one is given."""
    metrics = rmse, r2, mae, max_error, mre, relative_rmse
    table = Scores({metric.__name__: metric(y, estimate) for metric in metrics})
    if lower is not None and upper is not None:
        y, lower, upper = _at_labs(y, lower, upper)
        table["coverage"] = coverage(y, lower, upper)
        table["mean_interval_width"] = mean_interval_width(lower, upper)
    return table


def _at_labs(y: Any, *others: Any) -> list[Floats]:
    columns = [np.atleast_1d(floats(column).squeeze()) for column in (y, *others)]
    shapes = [column.shape for column in columns]
    if len(set(shapes)) > 1:
        raise ValueError(f"Labs and estimates must have one shape; got {shapes}.")
    drawn = ~np.isnan(columns[0])
    if not all(np.isfinite(column[drawn]).all() for column in columns):
        raise ValueError("Every lab, and the estimate for it, must be finite.")
    return [column[drawn] for column in columns]


def _relative_errors(y: Any, estimate: Any) -> Floats:
    y, estimate = _at_labs(y, estimate)
    errors: Floats = (estimate - y)[y != 0] / y[y != 0]
    return errors


def _mean(values: Any) -> float:
    return float(values.mean()) if len(values) else np.nan
