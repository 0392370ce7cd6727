"""What the network models share: their settings, the grid, and the trained layers."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from softcore import _core
from softcore._arrays import Floats, seed
from softcore._validation import flag, is_auto, number, positive, whole

_GRID_COLUMNS = ("sigma", "inputs", "hidden", "members", "error")
_PAPER_MOST_MEMBERS = 10


class Plan(NamedTuple):
    """How the core trains a set of networks."""

    hidden: int
    members: int
    bootstrap: bool
    share: float
    goal: float
    max_iter: int
    patience: int | None
    decay: float | None
    seed: int


class NetworkRegressor(RegressorMixin, BaseEstimator):
    """One or more tanh networks. Subclasses say how rows are drawn, and what the networks read."""

    hidden: int | str
    goal: float
    max_iter: int
    weight_decay: float | str
    early_stopping: bool
    n_iter_no_change: int
    random_state: Any

    def _plan(self, members: int, share: float, *, bootstrap: bool) -> Plan:
        patience = whole(self.n_iter_no_change, "n_iter_no_change")
        decay = self.weight_decay
        return Plan(
            hidden=1 if is_auto(self.hidden) else whole(self.hidden, "hidden", most=1000),
            members=members,
            bootstrap=bootstrap,
            share=share,
            goal=number(self.goal, "goal"),
            max_iter=whole(self.max_iter, "max_iter", 0),
            patience=patience if flag(self.early_stopping, "early_stopping") else None,
            decay=None if is_auto(decay) else number(decay, "weight_decay", most=1e9),
            seed=seed(self.random_state),
        )

    def _search(
        self,
        data: tuple[Floats, Floats],
        inputs: Any,
        plan: Plan,
        *,
        members: bool = False,
        out_of_bag: bool = True,
    ) -> tuple[Plan, float]:
        """The plan with the grid's choices, and its σ."""
        grid = (is_auto(self.hidden), members, out_of_bag)
        cells, (sigma, _, hidden, size, _), trace = _core.network_search(data, inputs, plan, grid)
        self.grid_ = dict(zip(_GRID_COLUMNS, map(np.array, zip(*cells, strict=True)), strict=True))
        self.search_trace_ = np.array(trace)
        return plan._replace(hidden=hidden, members=size if members else plan.members), sigma

    def _train(
        self, X: Floats, y: Floats, plan: Plan, *, alike: bool
    ) -> tuple[Floats, Floats, int]:
        """Keep the networks, and return their ridge trace."""
        scaler, self.networks_, self.n_iter_, fusion = _core.network_fit(X, y, alike, plan)
        (self.x_mean_, self.x_weight_), self.hidden_ = scaler, plan.hidden
        return fusion

    def _estimates(self, inputs: Floats) -> Floats:
        return _core.network_estimates(inputs, (self.x_mean_, self.x_weight_), self.networks_)


class FusedNetworks(NetworkRegressor):
    """Networks on their own draws of the rows, joined by ridge weights that sum to one."""

    n_estimators: int | str
    max_samples: float
    bootstrap: bool
    selection: str

    def predict(self, X: Any) -> Floats:
        """The fused estimate, shape (rows,)."""
        members = self.predict_members(X)
        # Taken about one member, so that members which agree give exactly their value.
        fused: Floats = members[:, 0] + ((members - members[:, :1]) * self.weights_).sum(axis=1)
        return fused

    def predict_members(self, X: Any) -> Floats:
        """Each member's estimate, shape (rows, members)."""
        return self._estimates(self._inputs(X))

    def _inputs(self, X: Any) -> Floats:
        raise NotImplementedError

    def _choose(
        self, data: tuple[Floats, Floats], inputs: Any, *, tune_inputs: bool = False
    ) -> tuple[Plan, float | None]:
        """The plan to train, and the grid's σ if there was anything to choose."""
        if self.selection not in ("out_of_bag", "training"):
            raise ValueError(
                f'selection must be "out_of_bag" or "training"; got {self.selection!r}.'
            )
        sized = is_auto(self.n_estimators)
        size = _PAPER_MOST_MEMBERS if sized else whole(self.n_estimators, "n_estimators", most=300)
        share = number(positive(self.max_samples, "max_samples"), "max_samples", most=1)
        plan = self._plan(size, share, bootstrap=flag(self.bootstrap, "bootstrap"))
        self.grid_, self.search_trace_ = {}, np.empty(0)
        if not (sized or tune_inputs or is_auto(self.hidden)):
            return plan, None
        out_of_bag = self.selection == "out_of_bag"
        return self._search(data, inputs, plan, members=sized, out_of_bag=out_of_bag)

    def _fuse(self, X: Floats, y: Floats, plan: Plan, *, alike: bool) -> None:
        self.ridges_, self.ridge_trace_, chosen = self._train(X, y, plan, alike=alike)
        self.ridge_, self.weights_ = float(self.ridges_[chosen]), self.ridge_trace_[chosen].copy()
        self.n_estimators_ = plan.members
