"""How a model plugs into the event loop: as a learner inside it, or as a column of estimates."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline

from softcore._arrays import Floats, floats
from softcore.data import ProcessData
from softcore.models._lagged import LaggedRegressor
from softcore.models.per_grade import PerGrade

type Predict = Callable[[Floats], tuple[Floats, Floats]]


def seeded_clone(model: Any, random_state: Any) -> Any:
    """An unfitted copy, in which every seed left at None or 0 is `random_state`."""
    if isinstance(model, type) or not hasattr(model, "get_params") or not hasattr(model, "predict"):
        raise ValueError(f"model must be a scikit-learn regressor, like PLS(); got {model!r}.")
    if hasattr(model, "classes_") or (hasattr(model, "predict_proba") and not is_regressor(model)):
        raise ValueError(f"model must be a regressor, but {model!r} is a classifier.")
    model = clone(model)
    parameters = model.get_params()
    if isinstance(model, Pipeline):
        for step in parameters.values():
            if isinstance(step, LaggedRegressor) or getattr(step, "_reads_earlier_rows", False):
                raise ValueError(
                    f"{type(step).__name__} reads earlier rows, which a pipeline in a sensor does "
                    "not see. Pass a model by itself, and filter the tags beforehand."
                )
    seeds = [name for name in parameters if name.rpartition("__")[2] == "random_state"]
    return model.set_params(**{name: random_state for name in seeds if not parameters[name]})


def is_learner(model: Any) -> bool:
    return hasattr(model, "_learner")


def gives_std(model: Any) -> bool:
    if isinstance(model, PerGrade):
        return gives_std(model.fallback_)
    last = model[-1] if isinstance(model, Pipeline) else model
    return "return_std" in signature(last.predict).parameters


def column(model: Any, grade: Any, *, with_std: bool) -> Predict:
    """The model's means and stds for filled rows, which have these grades."""

    def predict(filled: Floats) -> tuple[Floats, Floats]:
        rows = ProcessData(filled, grade=grade) if isinstance(model, LaggedRegressor) else filled
        if with_std:
            mean, std = (floats(part).ravel() for part in model.predict(rows, return_std=True))
        else:
            mean, std = floats(model.predict(rows)).ravel(), np.ones(len(filled))
        if len(mean) != len(filled) or not np.isfinite(mean + std).all():
            raise ValueError(f"{type(model).__name__} did not give one finite estimate per row.")
        # A model that claims to be certain would make every error infinitely surprising.
        return mean, np.maximum(std, 1e-9 * abs(mean) + 1e-100) if with_std else std

    return predict
