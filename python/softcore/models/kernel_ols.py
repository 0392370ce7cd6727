"""Mixed-kernel orthogonal least squares."""

from typing import Any, Self

import numpy as np

from softcore import _core
from softcore._arrays import Floats
from softcore._validation import flag, is_auto, number, positive, training_data, whole
from softcore.models._kernel_regressor import KernelRegressor


class KernelOLS(KernelRegressor):
    """A sparse nonlinear model: a few dozen kernel terms, chosen by leave-one-out error.

    The kernel is mix·(z·z′/d + 1)^degree + (1 − mix)·exp(−‖z − z′‖²/2σ²), on d standardised tags.

    Parameters
    ----------
    sigma, mix, degree : number or "auto"
        A particle swarm tunes those that are "auto". `mix=0` is plain Gaussian OLS.
    regularization : float or "auto"
        One λ for every term, or "auto" for a λ per term, learnt from the data.
    max_terms : int
    clamp : bool
        Hold each tag within its training range when predicting.
    fitness : "loo" or "training"
        What the swarm minimises: the leave-one-out error with a charge per term, or the
        training error.
    n_particles, max_iter : int
        The swarm's budget.

    Attributes
    ----------
    support_ : (n_terms,)
        The training rows that the terms are centred on, in the order they were chosen.
    sigma_, mix_, degree_ : number
    loo_rmse_ : float
        The leave-one-out error of the chosen terms. It chose them, so it is optimistic.
    input_range_ : (2, n_features) or None
        The limits that `clamp` applies.

    `KernelRegressor` lists the others.
    """

    def __init__(
        self,
        sigma: float | str = "auto",
        mix: float | str = "auto",
        degree: int | str = "auto",
        regularization: float | str = "auto",
        max_terms: int = 100,
        *,
        clamp: bool = True,
        fitness: str = "loo",
        n_particles: int = 10,
        max_iter: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.sigma = sigma
        self.mix = mix
        self.degree = degree
        self.regularization = regularization
        self.max_terms = max_terms
        self.clamp = clamp
        self.fitness = fitness
        self.n_particles = n_particles
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Tune the kernel and choose the terms."""
        if self.fitness not in ("loo", "training"):
            raise ValueError(f'fitness must be "loo" or "training"; got {self.fitness!r}.')
        ridge, clamp = self.regularization, flag(self.clamp, "clamp")
        settings = {
            "sigma": None if is_auto(self.sigma) else positive(self.sigma, "sigma"),
            "mix": None if is_auto(self.mix) else number(self.mix, "mix", 0, 1),
            "degree": None if is_auto(self.degree) else whole(self.degree, "degree", most=10),
            "ridge": None if is_auto(ridge) else number(ridge, "regularization"),
            "max_terms": whole(self.max_terms, "max_terms"),
            "on_training_error": self.fitness == "training",
        }
        X, y = training_data(self, X, y)
        self._keep(_core.fit_kernel_ols(X, y, settings, self._swarm()))
        self.input_range_ = np.array([X.min(axis=0), X.max(axis=0)]) if clamp else None
        return self

    def _kernel(self) -> tuple[float, float, int]:
        return self.sigma_, self.mix_, self.degree_

    def _range(self) -> Floats | None:
        return self.input_range_
