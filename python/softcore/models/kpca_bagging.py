"""Bagged networks on kernel principal components."""

from typing import Any, Self

from softcore._arrays import Floats
from softcore._validation import is_auto, positive, query_rows, training_data, training_rows
from softcore.models._networks import FusedNetworks
from softcore.models.kernel_pca import KernelPCA

# Components beyond the first few hundred are never kept, and this many rows pin those down.
_KERNEL_ROWS = 1000


class KPCABagging(FusedNetworks):
    """`KernelPCA`, then `BaggedNetworks` on its scores, tuned together on one grid.

    The scores keep their relative sizes, so weight decay trusts the leading components most.

    Parameters
    ----------
    hidden, n_estimators
        As in `BaggedNetworks`.
    n_components, kernel, degree
        As in `KernelPCA`.
    sigma : float or "auto"
        "auto" tries 1, 2 and 4 median distances between the scaled rows.
    max_samples, bootstrap, selection
        As in `BaggedNetworks`.
    goal, max_iter, weight_decay, early_stopping, n_iter_no_change
        As in `LMNetwork`.
    random_state : int, generator or None

    Attributes
    ----------
    kpca_ : KernelPCA
    sigma_ : float
    n_components_ : int
    networks_, weights_, ridge_, ridges_, ridge_trace_, grid_, hidden_, n_estimators_, n_iter_
        As in `BaggedNetworks`.
    """

    def __init__(
        self,
        hidden: int | str = "auto",
        n_estimators: int | str = 30,
        *,
        n_components: int | float = 0.99,
        kernel: str = "gaussian",
        sigma: float | str = "auto",
        degree: int = 2,
        max_samples: float = 0.8,
        bootstrap: bool = True,
        selection: str = "out_of_bag",
        goal: float = 1e-3,
        max_iter: int = 100,
        weight_decay: float | str = "auto",
        early_stopping: bool = False,
        n_iter_no_change: int = 6,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.n_estimators = hidden, n_estimators
        self.n_components = n_components
        self.kernel, self.sigma, self.degree = kernel, sigma, degree
        self.max_samples, self.bootstrap, self.selection = max_samples, bootstrap, selection
        self.goal, self.max_iter, self.weight_decay = goal, max_iter, weight_decay
        self.early_stopping, self.n_iter_no_change = early_stopping, n_iter_no_change
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on X, shape (rows, tags), and y, shape (rows,)."""
        X, y = training_data(self, X, y)
        kpca = KernelPCA(self.n_components, kernel=self.kernel, degree=self.degree)
        mix, degree = kpca._form()
        tune = is_auto(self.sigma) and mix < 1
        given = 1.0 if is_auto(self.sigma) else positive(self.sigma, "sigma")
        inputs = ((given, mix, degree), *kpca._keep(), tune)
        plan, sigma = self._choose((X, y), inputs, tune_inputs=tune)
        kpca.set_params(sigma=sigma or given, max_rows=_KERNEL_ROWS, random_state=plan.seed)
        self._fuse(kpca._fit_scores(training_rows(kpca, X)), y, plan, alike=False)
        self.kpca_, self.sigma_, self.n_components_ = kpca, kpca.sigma_, kpca.n_components_
        return self

    def _inputs(self, X: Any) -> Floats:
        rows = query_rows(self, X)
        return self.kpca_._scores(rows)
