import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from softcore.optimize import differential_evolution, particle_swarm

pytestmark = pytest.mark.parametrize("search", [differential_evolution, particle_swarm])


def sphere(x):
    return (x - 1) @ (x - 1)


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def rastrigin(x):
    return sphere(x) + np.sum(10 - 10 * np.cos(2 * np.pi * x))


def ackley(x):
    ripple = np.exp(np.cos(2 * np.pi * x).mean())
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(sphere(x) / len(x))) - ripple


def recording(func, calls):
    def recorded(x):
        calls.append(x.copy())
        return func(x)

    return recorded


@pytest.mark.parametrize(
    ("func", "size"), [(sphere, 10), (rosenbrock, 2), (rastrigin, 3), (ackley, 5)]
)
def test_finds_the_optimum(search, func, size):
    result = search(func, [(-5, 5)] * size, max_iter=250)
    np.testing.assert_allclose(result.x, 1, atol=1e-3)


@given(
    seed=st.integers(0, 2**32),
    integrality=st.lists(st.booleans(), min_size=1, max_size=5),
    lower=st.floats(-9, 9),
    width=st.floats(1, 9),
)
def test_the_result_is_the_best_point_tried(search, seed, integrality, lower, width):
    calls, bounds = [], [(lower, lower + width + 1e-9)] * len(integrality)
    settings = {"integrality": integrality, "random_state": seed, "population": 6, "max_iter": 8}
    result = search(recording(rastrigin, calls), bounds, **settings)
    points = np.array(calls)
    assert result.nfev == len(calls)
    assert result.fun == rastrigin(result.x) == min(map(rastrigin, calls)) == result.trace[-1]
    assert (np.diff(result.trace) <= 0).all()
    assert bounds[0][0] <= points.min() <= points.max() <= bounds[0][1]
    assert (points[:, integrality] % 1 == 0).all()
    assert (search(rastrigin, bounds, **settings).x == result.x).all()


@pytest.mark.parametrize(("sign", "end"), [(1, -3), (-1, 7)])
def test_reaches_integer_bounds_and_tries_no_point_twice(search, sign, end):
    calls = []
    result = search(recording(lambda x: sign * x.sum(), calls), [(-3, 7)] * 3, integrality=True)
    assert (result.x == end).all()
    assert len(np.unique(calls, axis=0)) == len(calls)


def test_integer_ends_are_drawn_as_often_as_the_middle(search):
    calls = []
    func = recording(sphere, calls)
    search(func, [(0, 3), (0, 1)], integrality=[True, False], population=400, max_iter=0)
    assert np.bincount(np.array(calls)[:, 0].astype(int)).tolist() == [100] * 4


def test_equal_bounds_fix_a_variable(search):
    assert search(sphere, [(0.3, 0.3), (-2, 2)], max_iter=50).x == pytest.approx([0.3, 1], abs=1e-3)


def test_stops_once_nothing_changes(search):
    assert len(search(lambda x: 1, [(0, 1)], patience=7).trace) == 8


def test_nan_loses(search):
    result = search(lambda x: np.nan if x[0] < 2 else x[0], [(-20, 3)], max_iter=100)
    assert result.fun == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_an_exception_arrives_unchanged(search, error):
    def func(x):
        raise error

    with pytest.raises(type(error)) as caught:
        search(func, [(0, 1)])
    assert caught.value is error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bounds": []}, "bounds"),
        ({"bounds": (0, 1)}, "bounds"),
        ({"bounds": [(1, 0)]}, "variable 0"),
        ({"bounds": [(0, 1), (0, np.inf)]}, "variable 1"),
        ({"bounds": [(0.2, 0.8)], "integrality": [True]}, "whole number"),
        ({"integrality": [True, False]}, "integrality"),
        ({"population": 0}, "population"),
        ({"func": lambda x: np.nan}, "NaN"),
        ({"func": lambda x: [1, 2]}, "one number"),
    ],
)
def test_refuses(search, change, message):
    with pytest.raises(ValueError, match=message):
        search(**{"func": sphere, "bounds": [(0, 1)], "max_iter": 3} | change)
