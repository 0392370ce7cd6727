"""One model for each product grade."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils.metaestimators import available_if

from softcore import _core
from softcore._arrays import Floats, floats, seed
from softcore._validation import query_rows, training_rows, whole
from softcore.data import ProcessData
from softcore.data.labels import label_id, label_text
from softcore.models._lagged import LaggedRegressor, fit_clone
from softcore.models.kpca_bagging import KPCABagging


class PerGrade(LaggedRegressor):
    """A copy of `model` for each grade, and one of all grades for those with too few labs.

    A lab belongs to the grade of the row where it was drawn. A model that reads lags still sees
    every row, so its lags reach across a change of grade. In a `SoftSensor`, a model that learns
    online goes on learning from its own grade's labs, and the fallback from all of them.

    Parameters
    ----------
    model : regressor, optional
        `KPCABagging()` by default.
    min_labs : int
        The labs that a grade needs for a model of its own.
    random_state : int, generator or None
        For the default model. One that is passed in has its own.

    Attributes
    ----------
    grades_ : list of str
        The grades that have a model of their own. A sensor marks rows of any other Uncertain.
    models_ : dict
        Those models, by grade.
    fallback_ : regressor
    """

    def __init__(self, model: Any = None, *, min_labs: int = 20, random_state: Any = 0) -> None:
        self.model = model
        self.min_labs = min_labs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, grade: Any = None) -> Self:
        """Fit on a ProcessData, or on X, y and a `grade` label for each row."""
        default = KPCABagging(random_state=seed(self.random_state))
        model = default if self.model is None else self.model
        if not (isinstance(model, BaseEstimator) and is_regressor(model)):
            raise ValueError(f"model must be a regressor, such as KPCABagging(); got {model!r}.")
        least = whole(self.min_labs, "min_labs")
        data = self._training_data(X, y, grade)
        self.fallback_ = fit_clone(model, data)
        self.models_ = {}
        rows = data.known_labs().row
        grades, first, counts = np.unique(
            data.grade_ids[rows], return_index=True, return_counts=True
        )
        for grade_id, row, count in zip(grades, rows[first], counts, strict=True):
            if data.grade is not None and grade_id and count >= least:
                label, alone = label_text(data.grade[row]), count == len(rows)
                self.models_[label] = (
                    self.fallback_ if alone else _fit_grade(model, data, row, label)
                )
        self.grades_ = sorted(self.models_)
        return self

    def predict(self, X: Any, grade: Any = None, **options: Any) -> Any:
        """Each row's estimate by its grade's model. `return_std=True` is passed on."""
        data = self._query_data(X, grade)
        models = {label_id(label): model for label, model in self.models_.items()}
        familiar = np.isin(data.grade_ids, np.array(list(models), np.uint64))
        owner = np.where(familiar, data.grade_ids, 0)
        columns = np.empty((2 if options.get("return_std") else 1, len(data)))
        for grade_id in np.unique(owner).tolist():
            model, rows = models.get(grade_id, self.fallback_), owner == grade_id
            if isinstance(model, LaggedRegressor):
                columns[:, rows] = _table(model.predict(data, **options), len(columns))[:, rows]
            else:
                columns[:, rows] = _table(model.predict(data.X[rows], **options), len(columns))
        return tuple(columns) if len(columns) > 1 else columns[0]

    @available_if(lambda self: hasattr(self.fallback_, "_learner"))  # type: ignore[untyped-decorator]
    def _learner(self) -> _core.Learner:
        own = {label_id(label): model._learner() for label, model in self.models_.items()}
        return _core.per_grade_learner(self.fallback_._learner(), own)

    def _training_data(self, X: Any, y: Any, grade: Any) -> ProcessData:
        if isinstance(X, ProcessData):
            self._training_history(_carrying_its_grades(X, grade), y)
            return X
        readings = training_rows(self, X)
        drawn, values = self._drawn(y, len(readings))
        labs = np.full(len(readings), np.nan)
        labs[drawn] = values
        data = ProcessData(readings, labs, lab_delay=0, grade=grade)
        self.period_, self.max_gap_, self.timed_ = data.period, data.max_gap, data.timed
        return data

    def _query_data(self, X: Any, grade: Any) -> ProcessData:
        if isinstance(X, ProcessData):
            self._query_history(_carrying_its_grades(X, grade))
            return X
        return ProcessData(query_rows(self, X), grade=grade)


def _carrying_its_grades(data: ProcessData, grade: Any) -> ProcessData:
    if grade is not None:
        raise ValueError("A ProcessData carries its own grades: leave grade out.")
    return data


def _fit_grade(model: Any, data: ProcessData, row: int, label: str) -> Any:
    """A copy of `model`, fitted on the labs of the grade that is made at `row`."""
    drawn = data.reports[data.reports.row >= 0]
    own = drawn[data.grade_ids[drawn.row] == data.grade_ids[row]]
    try:
        return fit_clone(model, data.replaced(reports=own))
    except ValueError as error:
        raise ValueError(f"Grade {label}: {error} Raise min_labs to use the fallback.") from error


def _table(prediction: Any, columns: int) -> Floats:
    return floats(prediction).reshape(columns, -1)
