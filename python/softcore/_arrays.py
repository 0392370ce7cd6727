"""Array types, and the conversions that every layer shares."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Ids = NDArray[np.uint64]
type Codes = NDArray[np.uint8]


def unmasked(values: Any) -> Any:
    """`values` with NaN or NaT where it is masked. NumPy's own conversions drop a mask."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if values.dtype.kind == "M":
        return values.filled(np.datetime64("NaT", "us"))
    return values.astype(np.float64).filled(np.nan)


def floats(values: Any) -> Floats:
    """`values` as the core takes them: float64 in C order, copied only when they are not."""
    return np.ascontiguousarray(unmasked(values), dtype=np.float64)


def seed(random_state: Any) -> int:
    """The core's seed for a scikit-learn style `random_state`, or a NumPy generator."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**64:
        raise ValueError(
            f"random_state must be None, a whole number from 0 up or a NumPy generator; "
            f"got {random_state!r}."
        )
    return int(random_state)
