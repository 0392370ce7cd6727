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
