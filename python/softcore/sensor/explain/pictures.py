"""Each method's own picture, drawn from whichever fitted attributes the model has."""

from typing import Any

import numpy as np

from softcore.data import ProcessData
from softcore.report.content import Bar, Equation, Lines, Picture, Table
from softcore.report.words import count, figure
from softcore.sensor.explain.times import length

_MOST_TERMS = 2000


def method_pictures(model: Any, tags: list[str], data: ProcessData) -> list[Picture]:
    """For a model per grade, those of its model of all grades."""
    if hasattr(model, "fallback_"):
        pictures = method_pictures(model.fallback_, tags, data)
        return [picture._replace(title=f"{picture.title} (all grades)") for picture in pictures]
    views = (
        _search(model),
        _delay_windows(model, tags, data),
        _orders(model),
        _ridge_trace(model),
        _length_scales(model, tags),
        _equation(model, tags, data),
    )
    return [picture for picture in views if picture]


def _search(model: Any) -> Picture | None:
    trace = np.asarray(getattr(model, "search_trace_", ()))
    if len(trace) < 2:
        return None
    return Picture(
        "The search",
        "The best error on the history after each round. A flat end means that it had settled.",
        lines=Lines(np.arange(len(trace), dtype=float), trace[None], "Round", "Error"),
    )


def _delay_windows(model: Any, tags: list[str], data: ProcessData) -> Picture | None:
    if not np.any(getattr(model, "delays_", 0)):
        return None
    reach = model.delays_.max() + 1
    bars = []
    for tag, (first, last) in zip(tags, model.delays_.tolist(), strict=True):
        ends = dict.fromkeys(length(data, lag * model.period_) for lag in (first, last))
        bars.append(Bar(tag, first / reach, (last + 1) / reach, " to ".join(ends)))
    caption = (
        "How far back the model reads each tag. It has "
        f"{count(model.n_components_, 'component')}, fitted on {count(model.window_, 'lab')}."
    )
    return Picture("Delay windows", caption, bars=bars)


def _orders(model: Any) -> Picture | None:
    if not hasattr(model, "criteria_"):
        return None
    orders = model.criteria_["order"].tolist()
    columns = [model.criteria_[name] for name in ("aic", "bic", "fpe", "score")]
    rows = [[str(order), *map(figure, row)] for order, *row in zip(orders, *columns, strict=True)]
    chosen = orders.index(model.order_) if model.order_ in orders else None
    return Picture(
        "The model's order",
        f"How many past values of the target it reads. Lower scores are better; it took "
        f"{model.order_}.",
        table=Table(["Order", "AIC", "BIC", "FPE", "Score"], rows, "rrrrr", chosen),
    )


def _ridge_trace(model: Any) -> Picture | None:
    if not hasattr(model, "ridge_trace_"):
        return None
    weights = model.ridge_trace_.T
    return Picture(
        "Ridge trace",
        "Each network's weight in the blend. The dotted line is where the weights settle.",
        lines=Lines(model.ridges_, weights, "Ridge", "Weight", True, float(model.ridge_)),
    )


def _length_scales(model: Any, tags: list[str]) -> Picture | None:
    if not hasattr(model, "relevance_") or hasattr(model, "lag_profile_"):
        return None
    weights = model.relevance_ / (model.relevance_.max() or 1)
    bars = [
        Bar(tags[tag], 0, weights[tag], figure(model.relevance_[tag], 2))
        for tag in np.argsort(-weights)
    ]
    return Picture("The kernel's weights", "How fast the estimate bends with each tag.", bars=bars)


def _equation(model: Any, tags: list[str], data: ProcessData) -> Picture | None:
    coefficients = np.asarray(getattr(model, "coef_", 0))
    if coefficients.ndim != 1 or len(coefficients) > _MOST_TERMS:
        return None
    if hasattr(model, "coef_lag_"):
        factors = [
            f"{tags[tag]}, {length(data, lag * model.period_)} ago" if lag else tags[tag]
            for tag, lag in zip(model.coef_tag_, model.coef_lag_, strict=True)
        ]
    elif _is_linear(model, len(tags)):
        factors = tags
    else:
        return None
    terms = [
        (f"{'−' if coefficient < 0 else '+'} {abs(coefficient):.6g}", factor)
        for coefficient, factor in zip(coefficients, factors, strict=True)
        if coefficient
    ]
    return Picture(
        "The equation",
        "In plant units, as fitted before the test. The sensor corrects it with each new lab.",
        equation=Equation(f"{data.target} = {np.ravel(model.intercept_)[0]:.8g}", terms),
    )


def _is_linear(model: Any, tags: int) -> bool:
    """Some regressors with a `coef_` centre their inputs first, or have a link function."""
    if len(model.coef_) != tags or not hasattr(model, "intercept_"):
        return False
    probe = np.eye(tags + 1, tags)
    return bool(np.allclose(model.predict(probe), probe @ model.coef_ + model.intercept_))
