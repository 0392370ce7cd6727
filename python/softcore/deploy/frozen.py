"""The part of a sensor that can be exported: its model, as fitted."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from softcore import models
from softcore.data.labels import label_text
from softcore.sensor import SoftSensor

LEFT_BEHIND = (
    "An export is the model as fitted. It leaves behind learning from labs, the lab gate, the "
    "filling of missing or faulty tags, the interval and the status."
)


@dataclass(frozen=True)
class Frozen:
    model: Any
    tags: list[str]
    target: str
    bias: float  # to add to the model's estimate
    period: float | None  # in seconds, where the rows had dates

    @classmethod
    def of(cls, source: Any, *, grade: Any = None, with_bias: bool = False) -> Self:
        """From a fitted sensor or a fitted model."""
        check_is_fitted(source)
        if isinstance(source, SoftSensor):
            bias, period = source.bias if with_bias else 0.0, source.period_
            model = _of_grade(source.model_, grade)
            return cls(model, source.tags, source.target_, bias, period if source.dated_ else None)
        if with_bias:
            raise ValueError("Only a sensor has a bias: export the sensor, or leave the bias out.")
        numbered = [f"c{column + 1}" for column in range(source.n_features_in_)]
        tags = list(getattr(source, "feature_names_in_", numbered))
        return cls(_of_grade(source, grade), tags, "y", 0.0, None)


def refusal(model: Any, form: str, advice: str) -> ValueError:
    return ValueError(f"{type(model).__name__} cannot be exported as {form}: {advice}")


def _of_grade(model: Any, grade: Any) -> Any:
    if not isinstance(model, models.PerGrade):
        if grade is not None:
            raise ValueError("This is one model for all grades: leave the grade out.")
        return model
    if grade is None and model.grades_:
        raise ValueError(
            f"There is a model for each of the grades {', '.join(model.grades_)}: "
            "name one with --grade, or '' for the model of all grades."
        )
    if grade in (None, ""):
        return model.fallback_
    if label_text(grade) not in model.models_:
        raise ValueError(f"Grade {grade} has no model of its own; these have: {model.grades_}.")
    return model.models_[label_text(grade)]
