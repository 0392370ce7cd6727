"""A PLS model as an equation or a table, in plant units."""

import json
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from softcore import models
from softcore._arrays import Floats, Ints
from softcore.data.spreadsheet import write_csv
from softcore.deploy.frozen import Frozen, refusal

LINEAR = models.PLS, models.DynamicPLS, models.MovingWindowPLS


@dataclass(frozen=True, eq=False)
class Equation:
    """output = intercept + Σ coefficient × the tag's reading, `lag` periods ago.

    `str` gives it with every digit, and without the terms whose coefficient is 0.
    """

    outputs: list[str]
    intercepts: Floats  # (outputs,)
    coefficients: Floats  # (outputs, terms)
    tags: list[str]  # (terms,)
    lags: Ints  # (terms,)
    period: float | None  # in seconds, where the rows had dates

    def __str__(self) -> str:
        lines = []
        readings = [
            _quoted(tag) + (f"[t-{lag}]" if lag else "[t]" if self.lags.any() else "")
            for tag, lag in zip(self.tags, self.lags, strict=True)
        ]
        for output, intercept, row in zip(
            self.outputs, self.intercepts, self.coefficients, strict=True
        ):
            lines.append(f"{_quoted(output)} = {intercept}")
            lines += [
                f"    {'-' if value < 0 else '+'} {abs(value)} * {reading}"
                for value, reading in zip(row, readings, strict=True)
                if value
            ]
        if self.lags.any():
            unit = "periods" if self.period is None else f"periods of {self.period:g} s"
            lines.append(f"# [t-k] is the reading k {unit} ago.")
        return "\n".join(lines)

    def write_csv(self, file: IO[str]) -> None:
        """A row for the intercept, then one for each term."""
        lags = self.lags.tolist()
        columns: list[tuple[str, Any]] = [
            ("tag", ["(intercept)", *self.tags]),
            ("lag", [None, *lags]),
        ]
        if self.period is not None:
            columns.append(("lag_seconds", [None, *(lag * self.period for lag in lags)]))
        names = self.outputs if len(self.outputs) > 1 else ["coefficient"]
        table = np.column_stack([self.intercepts, self.coefficients])
        write_csv([*columns, *zip(names, table, strict=True)], file)


def equation(source: Any, *, grade: Any = None, with_bias: bool = False) -> Equation:
    """The equation of a fitted PLS model, or of a sensor that has one.

    `grade` picks among a `PerGrade`'s models, and `with_bias` adds a sensor's present bias.
    """
    frozen = Frozen.of(source, grade=grade, with_bias=with_bias)
    model = frozen.model
    if not isinstance(model, LINEAR):
        raise refusal(
            model,
            "an equation",
            "only PLS, DynamicPLS and MovingWindowPLS have one. Kernel models, networks and "
            "GaussianProcess export as ONNX, and any model runs with softcore run.",
        )
    coefficients = np.atleast_2d(model.coef_)
    columns = getattr(model, "coef_tag_", range(len(frozen.tags)))
    numbered = [f"{frozen.target}{output + 1}" for output in range(len(coefficients))]
    return Equation(
        numbered if len(numbered) > 1 else [frozen.target],
        np.atleast_1d(model.intercept_) + frozen.bias,
        coefficients,
        [frozen.tags[column] for column in columns],
        getattr(model, "coef_lag_", np.zeros(len(frozen.tags), int)),
        frozen.period,
    )


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
