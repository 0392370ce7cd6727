"""Least-squares support vector regression."""

from typing import Any, Self

from softcore import _core
from softcore._validation import is_auto, positive, training_data, whole
from softcore.models._kernel_regressor import KernelRegressor


class LSSVR(KernelRegressor):
    """Least-squares support vector regression, with a Gaussian kernel on standardised tags.

    Parameters
    ----------
    sigma, C : float or "auto"
        The kernel's width, and the weight of the errors. A particle swarm tunes those that are
        "auto", on the leave-one-out error.
    max_rows : int, at most 8,000
        Up to this many rows, each is a centre. Past it, every row still trains the model, but
        at most 1,500 are centres.
    n_particles, max_iter : int
        The swarm's budget.

    Attributes
    ----------
    sigma_, C_ : float

    `KernelRegressor` lists the others.
    """

    def __init__(
        self,
        sigma: float | str = "auto",
        C: float | str = "auto",
        *,
        max_rows: int = 5000,
        n_particles: int = 10,
        max_iter: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.max_rows = max_rows
        self.n_particles = n_particles
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Tune σ and C, and solve for the weights."""
        sigma = None if is_auto(self.sigma) else positive(self.sigma, "sigma")
        C = None if is_auto(self.C) else positive(self.C, "C")
        max_rows = whole(self.max_rows, "max_rows", 2, 8000)
        X, y = training_data(self, X, y)
        self._keep(_core.fit_lssvr(X, y, sigma, C, max_rows, self._swarm()))
        return self
