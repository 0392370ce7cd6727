from collections.abc import Callable
from typing import Self, TypeAlias, final

from softcore._arrays import Bools, Codes, Floats, Ids, Ints

_Rows: TypeAlias = tuple[Floats, Floats, Ids, Ids]

# convert

def all_within(values: Floats, limit: float) -> bool: ...

# job

def set_threads(count: int) -> None: ...

# kernel

_Kernel: TypeAlias = tuple[float, float, int]

def kernel_matrix(kernel: _Kernel, x: Floats, y: Floats | None, out: Floats) -> None: ...
def predict_expansion(
    kernel: _Kernel,
    terms: tuple[Floats, Floats, Floats, Floats],
    intercept: float,
    x: Floats,
    range: Floats | None,
) -> Floats: ...

# lssvr, ols

_Swarm: TypeAlias = tuple[int, int, int]

def fit_lssvr(
    x: Floats, y: Floats, sigma: float | None, c: float | None, max_rows: int, swarm: _Swarm
) -> dict[str, object]: ...
def fit_kernel_ols(
    x: Floats, y: Floats, settings: dict[str, float | None], swarm: _Swarm
) -> dict[str, object]: ...

# optimize

def minimise(
    function: Callable[[Floats], float], settings: dict[str, object]
) -> tuple[Floats, float, int, Floats]: ...

# pls

_Linear: TypeAlias = tuple[Floats, Floats]
_Delays: TypeAlias = list[tuple[int, int]]
_Structure: TypeAlias = tuple[_Delays, int, int]
_Local: TypeAlias = tuple[Floats, int, float]

def pls_fit(
    x: Floats, y: Floats, components: int | None, scale: bool, nipals: bool
) -> tuple[_Linear, dict[str, Floats]]: ...
def pls_project(
    x: Floats, centre: Floats, weight: Floats, rotations: Floats, loadings: Floats, variance: Floats
) -> tuple[Floats, Floats, Floats]: ...
def pls_predict(x: Floats, linear: _Linear) -> Floats: ...
def lagged_pls_fit(
    history: History, settings: dict[str, object]
) -> tuple[_Structure, _Linear, Floats, Floats, int]: ...
def lagged_pls_predict(history: History, delays: _Delays, linear: _Linear) -> Floats: ...
def dynamic_pls_learner(delays: _Delays, linear: _Linear) -> Learner: ...
def moving_window_learner(structure: _Structure, weight: Floats | None) -> Learner: ...
def local_pls_tune(
    x: Floats, y: Floats, components: int | None, locality: float | None, latest: int
) -> _Local: ...
def local_pls_predict(
    x: Floats, library_x: Floats, library_y: Floats, settings: _Local
) -> Floats: ...
def local_pls_learner(settings: _Local, size: int) -> Learner: ...

# tape

@final
class History:
    def __new__(
        cls, rows: _Rows, period: float, max_gap: float, lab_row: Ints, lab_due: Ints, y: Floats
    ) -> Self: ...

# online

@final
class Learner: ...

_Predict: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

@final
class Engine:
    def __new__(cls, state: bytes) -> Self: ...
    @staticmethod
    def observe(rows: _Rows, period: float, max_gap: float, max_lab_age: float) -> Engine: ...
    def filled(self) -> Floats: ...
    def rows_to_guess(self, lab_rows: Ints) -> Ints: ...
    def start(
        self, model: Learner | tuple[Floats, Floats], known: object, held: Bools, pending: object
    ) -> None: ...
    def rehearse(self, rows: _Rows, predict: _Predict | None, reports: object) -> None: ...
    def calibrate(self, trial: Engine) -> None: ...
    def run(
        self, rows: _Rows, predict: _Predict | None, reports: object
    ) -> tuple[Floats, Floats, Codes, Codes, Bools]: ...
    def add_lab(self, sampled: float, batch: int, value: float, force: bool) -> int: ...
    def withdraw_lab(self, sampled: float, batch: int) -> int: ...
    def last(self) -> tuple[float, int]: ...
    def bias(self) -> tuple[float, float]: ...
    def ledger(self) -> tuple[Floats, Floats, Floats, Bools]: ...
    def copy(self) -> Engine: ...
    def state(self) -> bytes: ...

# cleaning

def causal_filter(history: History, periods: int, median: bool) -> Floats: ...
def column_moments(x: Floats) -> tuple[list[float], list[float]]: ...

# kpca

_Scaler: TypeAlias = tuple[Floats, Floats]

def kpca_centres(
    x: Floats, scale: bool, max_rows: int, seed: int
) -> tuple[Floats, Floats, Floats]: ...
def median_distance(z: Floats) -> float: ...
def kpca_fit(
    centres: Floats, kernel: _Kernel, most: int, share: float | None
) -> tuple[Floats, float, Floats, Floats]: ...
def kpca_scores(
    x: Floats, scaler: _Scaler, kernel: _Kernel, projection: tuple[Floats, Floats, Floats]
) -> Floats: ...

# network

_NetworkPlan: TypeAlias = tuple[int, int, bool, float, float, int, int | None, float | None, int]
_GridCell: TypeAlias = tuple[float, int, int, int, float]

def network_search(
    data: tuple[Floats, Floats],
    inputs: bool | tuple[_Kernel, int, float | None, bool],
    plan: _NetworkPlan,
    grid: tuple[bool, bool, bool],
) -> tuple[list[_GridCell], _GridCell, list[float]]: ...
def network_fit(
    x: Floats, y: Floats, alike: bool, plan: _NetworkPlan
) -> tuple[_Scaler, Floats, int, tuple[Floats, Floats, int]]: ...
def network_estimates(x: Floats, scaler: _Scaler, networks: Floats) -> Floats: ...

# per_grade

def per_grade_learner(fallback: Learner, own: dict[int, Learner]) -> Learner: ...
