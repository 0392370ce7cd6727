from collections.abc import Callable
from typing import Self, TypeAlias, final

from softcore._arrays import Floats, Ids, Ints

_Rows: TypeAlias = tuple[Floats, Floats, Ids, Ids]

# convert

def all_within(values: Floats, limit: float) -> bool: ...

# job

def set_threads(count: int) -> None: ...

# kernel

_Kernel: TypeAlias = tuple[float, float, int]

def kernel_matrix(kernel: _Kernel, x: Floats, y: Floats | None, out: Floats) -> None: ...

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
