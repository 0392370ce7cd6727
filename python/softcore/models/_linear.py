"""`coef_` and `intercept_` in plant units, on their way to and from the core."""

from typing import Any

import numpy as np

from softcore._arrays import Floats, floats


class LinearMixin:
    """For a one-dimensional y, `coef_` is a vector and `intercept_` a number."""

    coef_: Floats
    intercept_: Any

    def _keep_linear(self, linear: tuple[Floats, Floats], y: Floats) -> None:
        coef, intercept = linear
        self.coef_, self.intercept_ = linear if y.ndim == 2 else (coef[0], float(intercept[0]))

    def _linear(self) -> tuple[Floats, Floats]:
        return floats(np.atleast_2d(self.coef_)), floats(self.intercept_)

    def _shaped_as_y(self, estimates: Floats) -> Floats:
        return estimates if self.coef_.ndim == 2 else estimates[:, 0]
