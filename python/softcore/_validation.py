"""Checks of an estimator's data and parameters, with a short path for clean float arrays."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from softcore import _core
from softcore._arrays import Floats, floats, unmasked

# Squares of larger values overflow when they are summed.
_LARGEST = 1e150


def training_rows(estimator: Any, X: Any) -> Floats:
    """X for `fit`, which also notes its width and column names on the estimator."""
    if _is_clean(X, 2) and not hasattr(estimator, "feature_names_in_"):
        estimator.n_features_in_ = X.shape[1]
        return floats(X)
    return _bounded(validate_data(estimator, unmasked(X), dtype=np.float64), "X")


def training_data(
    estimator: Any, X: Any, y: Any, *, outputs: bool = False
) -> tuple[Floats, Floats]:
    """X and y for `fit`. With `outputs`, y may have a column for each."""
    y_axes = 2 if outputs and getattr(y, "ndim", 1) == 2 else 1
    if _is_clean(y, y_axes) and type(X) is np.ndarray and X.shape[:1] == y.shape[:1]:
        return training_rows(estimator, X), floats(y)
    X, y = unmasked(X), unmasked(y)
    X, y = validate_data(estimator, X, y, dtype=np.float64, y_numeric=True, multi_output=outputs)
    return _bounded(X, "X"), _bounded(y, "y")


def query_rows(estimator: Any, X: Any) -> Floats:
    """X for `predict` or `transform`, with the columns that `fit` saw."""
    state = vars(estimator)
    if (
        _is_clean(X, 2)
        and X.shape[1] == state.get("n_features_in_")
        and "feature_names_in_" not in state
    ):
        return floats(X)
    check_is_fitted(estimator)
    return _bounded(validate_data(estimator, unmasked(X), dtype=np.float64, reset=False), "X")


def plain_rows(values: Any, name: str) -> Floats:
    """A matrix that is given to a function, not to an estimator."""
    if _is_clean(values, 2):
        return floats(values)
    return _bounded(check_array(unmasked(values), dtype=np.float64, input_name=name), name)


def whole(value: Any, name: str, least: int = 1, most: int = 2**31) -> int:
    """A parameter that counts something."""
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least} up; got {value!r}.")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most}; got {value!r}.")
    return int(value)


def number(value: Any, name: str, least: float = 0.0, most: float = np.inf) -> float:
    """A finite parameter from `least` to `most`."""
    if not isinstance(value, Real) or not least <= float(value) <= most or np.isinf(float(value)):
        upper = "up" if most == np.inf else f"to {most:g}"
        raise ValueError(f"{name} must be a number from {least:g} {upper}; got {value!r}.")
    return float(value)


def positive(value: Any, name: str) -> float:
    """A finite parameter above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0; got {value!r}.")
    return float(value)


def flag(value: Any, name: str) -> bool:
    """A parameter that is on or off."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def is_auto(value: Any) -> bool:
    """Whether a parameter is left for `fit` to tune."""
    return isinstance(value, str) and value == "auto"


def _is_clean(values: Any, axes: int) -> bool:
    return (
        type(values) is np.ndarray
        and values.dtype == np.float64
        and values.ndim == axes
        and values.size > 0
        and _core.all_within(values, _LARGEST)
    )


def _bounded(values: Any, name: str) -> Floats:
    array = floats(values)
    if not _core.all_within(array, _LARGEST):
        raise ValueError(f"{name} holds a value that is not a number within ±{_LARGEST:g}.")
    return array
