"""The searches that tune the models, for any Python function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from softcore import _core
from softcore._arrays import Floats, seed
from softcore._validation import number, whole

__all__ = ["SearchResult", "differential_evolution", "particle_swarm"]

_MOST_GENES = 10**7  # over all members


@dataclass(frozen=True)
class SearchResult:
    """The best point `x`, `fun = func(x)`, the number of calls, and `fun` after each generation."""

    x: Floats
    fun: float
    nfev: int
    trace: Floats


def differential_evolution(
    func: Callable[[Floats], float],
    bounds: Any,
    *,
    integrality: Any = None,
    random_state: Any = 0,
    population: int = 100,
    max_iter: int = 1000,
    patience: int = 100,
    tol: float = 1e-9,
) -> SearchResult:
    """Minimise `func(x)` by differential evolution (best/1/bin).

    `bounds` has a (lower, upper) for each variable, and both ends can be reached. `integrality`
    marks the variables that are whole numbers; if all are, no point is evaluated twice. A point
    where `func` gives NaN loses. The search ends after `max_iter` generations, or once `patience`
    of them have together gained no more than the share `tol`.
    """
    settings = _settings(bounds, integrality, random_state, population, max_iter, patience, tol)
    return _minimise(func, settings | {"swarm": False})


def particle_swarm(
    func: Callable[[Floats], float],
    bounds: Any,
    *,
    integrality: Any = None,
    random_state: Any = 0,
    population: int = 100,
    max_iter: int = 1000,
    patience: int = 100,
    tol: float = 1e-9,
) -> SearchResult:
    """Minimise `func(x)` by a particle swarm with constriction.

    The parameters are those of `differential_evolution`.
    """
    settings = _settings(bounds, integrality, random_state, population, max_iter, patience, tol)
    return _minimise(func, settings | {"swarm": True})


def _minimise(func: Callable[[Floats], float], settings: dict[str, Any]) -> SearchResult:
    def value(x: Floats) -> float:
        result = func(x)
        return result if isinstance(result, float) else _one_number(result)

    return SearchResult(*_core.minimise(value, settings))


def _one_number(result: Any) -> float:
    try:
        return float(np.asarray(result).item())
    except TypeError, ValueError:
        raise ValueError(f"func must return one number; got {result!r}.") from None


def _settings(
    bounds: Any,
    integrality: Any,
    random_state: Any,
    population: int,
    max_iter: int,
    patience: int,
    tol: float,
) -> dict[str, Any]:
    try:
        lower, upper = np.array(bounds, dtype=np.float64).reshape(len(bounds), 2).T.tolist()
        integer = np.broadcast_to(np.asarray(integrality, dtype=bool), len(lower)).tolist()
    except TypeError, ValueError:
        raise ValueError(
            "Give bounds as a (lower, upper) for each variable, and integrality as None or as "
            "True or False for each."
        ) from None
    return {
        "genes": list(zip(lower, upper, integer, strict=True)),
        "members": whole(population, "population", most=_MOST_GENES // max(len(lower), 1)),
        "generations": whole(max_iter, "max_iter", 0),
        "patience": whole(patience, "patience"),
        "tolerance": number(tol, "tol"),
        "seed": seed(random_state),
    }
