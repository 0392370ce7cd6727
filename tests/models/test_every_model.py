"""What every model in the catalogue must do as an estimator."""

import _thread
import inspect
import multiprocessing
import pickle
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.utils.estimator_checks import check_estimator

from softcore import ProcessData, _core
from tests.models.catalogue import LAGGED_MODELS, MODELS

TAGS = ["flow", "level", "pressure"]
ROW_ORDER_CHECKS = {
    "check_methods_sample_order_invariance": "An estimate reads the rows before it.",
    "check_methods_subset_invariance": "An estimate reads the rows before it.",
}


def name(model):
    return type(model).__name__


every_model = pytest.mark.parametrize("model", MODELS, ids=name)


def plant(rows=60, tags=3, seed=0):
    """Tags that wander, a mildly nonlinear and noisy lab on each row, and 20 later rows."""
    random = np.random.default_rng(seed)
    steps = random.normal(size=(rows + 21, tags))
    X = 0.8 * steps[1:] + 0.6 * steps[:-1]
    y = 10 + X[:, 0] - 0.5 * X[:, -1] + 0.3 * np.sin(2 * X[:, 0])
    y += 0.1 * random.normal(size=len(y))
    return X[:rows], y[:rows], X[rows:]


def estimates(model, X, y, later):
    """A fresh fit's estimates, above their stds if the model gives any."""
    fitted = clone(model).fit(X, y)
    if "return_std" in inspect.signature(fitted.predict).parameters:
        return np.array(fitted.predict(later, return_std=True))
    return fitted.predict(later)[None]


@contextmanager
def threads(count):
    _core.set_threads(count)
    try:
        yield
    finally:
        _core.set_threads(0)


def assert_sane(found, y):
    assert (np.abs(found[0] - y.mean()) < 10 * np.ptp(y)).all()
    assert (np.isfinite(found[1:]) & (found[1:] >= 0)).all()


@every_model
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_the_checks_of_scikit_learn(model):
    expected = ROW_ORDER_CHECKS if model in LAGGED_MODELS else None
    check_estimator(model, expected_failed_checks=expected)


@every_model
def test_works_from_ten_labs_with_its_defaults(model):
    X, y, later = plant(rows=10)
    assert_sane(estimates(type(model)(), X, y, later), y)


@every_model
def test_constant_labs_give_that_constant(model):
    X, y, later = plant()
    found = estimates(model, X, np.full(len(y), 3.7), later)
    assert_allclose(found[0], 3.7, rtol=1e-9)
    assert np.isfinite(found).all()


@every_model
@pytest.mark.parametrize("labs", [1, 2, 3])
def test_a_few_equal_labs_give_their_value_or_the_number_needed(model, labs):
    X, _, later = plant(rows=labs)
    try:
        outcome = estimates(model, X, np.full(labs, 3.7), later)[0]
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert re.search(r"at least \d+", outcome)
    else:
        assert_allclose(outcome, 3.7, rtol=1e-9)


@every_model
def test_identical_rows_give_a_value_among_their_labs(model):
    X, y, later = plant()
    found = estimates(model, np.tile(X[0], (len(X), 1)), y, later)
    assert ((y.min() <= found[0]) & (found[0] <= y.max())).all()
    assert_sane(found, y)


@every_model
def test_repeated_rows_may_have_different_labs(model):
    X, y, later = plant()
    assert_sane(estimates(model, np.repeat(X[::2], 2, axis=0), y, later), y)


@every_model
def test_labs_may_be_free_of_noise(model):
    X, _, later = plant()
    y = 10 + X @ [1.0, 2.0, -1.0]
    assert_sane(estimates(model, X, y, later), y)


@every_model
@pytest.mark.parametrize("readings", [[0.3], [0.0], [0.1 + 0.2, 0.3]], ids=["0.3", "0", "rounding"])
def test_a_flat_tag_is_ignored_when_it_moves(model, readings):
    X, y, later = plant()
    fitted = clone(model).fit(np.c_[X, np.resize(readings, len(X))], y)
    still, moved = (fitted.predict(np.c_[later, np.full(20, value)]) for value in (0.3, 500.0))
    assert_allclose(moved, still, rtol=1e-9)
    assert_sane(moved[None], y)


@every_model
def test_a_tag_may_come_in_two_units(model):
    X, y, later = plant()
    X, later = (np.c_[rows, 1.8 * rows[:, 0] + 32] for rows in (X, later))
    assert_sane(estimates(model, X, y, later), y)


@every_model
def test_tags_may_outnumber_labs(model):
    X, y, later = plant(rows=12, tags=30)
    assert_sane(estimates(model, X, y, later), y)


@every_model
def test_a_tag_near_1e9_gives_the_same_model(model):
    X, y, later = plant()
    shift = np.array([1e9, 0, 0])
    # Both fits get the digits that survive the shift.
    X, later = (X + shift) - shift, (later + shift) - shift
    shifted = estimates(model, X + shift, y, later + shift)
    assert_allclose(shifted, estimates(model, X, y, later), atol=1e-3)


@every_model
@pytest.mark.parametrize(("tag_unit", "lab_unit"), [(1, 1e6), (1e-6, 1e-6)])
def test_other_units_give_the_same_model_rescaled(model, tag_unit, lab_unit):
    X, y, later = plant()
    units = np.array([tag_unit, 1, 1])
    rescaled = estimates(model, X * units, y * lab_unit, later * units)
    assert_allclose(rescaled / lab_unit, estimates(model, X, y, later), atol=1e-3)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


LAYOUTS = [
    lambda values: values.astype(np.float32),
    lambda values: values.astype(np.int64),
    lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
    lambda values: values[::-1].copy()[::-1],
    lambda values: pd.DataFrame(values, columns=TAGS) if values.ndim == 2 else pd.Series(values),
    lambda values: pl.DataFrame(values, schema=TAGS) if values.ndim == 2 else pl.Series(values),
    np.asfortranarray,
    np.copy,
    np.ndarray.tolist,
    read_only,
]


@every_model
def test_any_array_layout_gives_the_same_result_and_is_left_untouched(model):
    arrays = [np.round(100 * values) for values in plant(rows=30)]
    expected = estimates(model, *arrays)
    for layout in LAYOUTS:
        given = [layout(values) for values in arrays]
        assert_array_equal(estimates(model, *given), expected)
        for after, before in zip(given, arrays, strict=True):
            assert_array_equal(np.asarray(after), before)


@every_model
def test_keeps_no_view_of_its_training_data(model):
    X, y, later = plant()
    fitted = clone(model).fit(X, y)
    before = fitted.predict(later)
    X[:], y[:] = 0, 0
    assert_array_equal(fitted.predict(later), before)


@every_model
def test_reordered_or_missing_columns_are_refused(model):
    X, y, later = plant()
    fitted = clone(model).fit(pd.DataFrame(X, columns=TAGS), y)
    later = pd.DataFrame(later, columns=TAGS)
    for columns in (TAGS[::-1], TAGS[:2]):
        with pytest.raises(ValueError, match="feature names"):
            fitted.predict(later[columns])


@every_model
@pytest.mark.parametrize("reading", [np.nan, np.inf, 1e200])
def test_a_reading_that_cannot_be_used_is_refused(model, reading):
    X, y, later = plant()
    fitted = clone(model).fit(X, y)
    X[5, 1] = later[5, 1] = reading
    with pytest.raises(ValueError, match=r"NaN|infinity|not a number"):
        clone(model).fit(X, y)
    with pytest.raises(ValueError, match=r"NaN|infinity|not a number"):
        fitted.predict(later)


@every_model
def test_a_bad_parameter_is_refused_by_name(model):
    X, y, _ = plant()
    for parameter in model.get_params(deep=False):
        with pytest.raises(ValueError, match=parameter):
            clone(model).set_params(**{parameter: "nonsense"}).fit(X, y)


def assert_plain(state):
    if isinstance(state, BaseEstimator):
        assert type(state).__module__.startswith("softcore.")
        state = vars(state)
    if isinstance(state, dict | list | tuple):
        for part in state.values() if isinstance(state, dict) else state:
            assert_plain(part)
    else:
        assert isinstance(state, np.ndarray | np.generic | int | float | str | None)


@every_model
def test_fitted_state_is_plain_data(model):
    X, y, later = plant()
    fitted = clone(model).fit(X, y)
    assert_plain(fitted)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(later), fitted.predict(later))


@pytest.mark.parametrize("model", LAGGED_MODELS, ids=name)
def test_plain_arrays_mean_even_rows_and_no_delay(model):
    X, y, later = plant()
    y[np.arange(len(y)) % 3 > 0] = np.nan
    from_arrays = clone(model).fit(X, y)
    from_data = clone(model).fit(ProcessData(X, y, lab_delay=0))
    assert_array_equal(from_data.predict(ProcessData(later)), from_arrays.predict(later))
    assert np.isfinite(from_arrays.score(X, y))


@every_model
def test_one_result_at_any_thread_count(model):
    data = plant(rows=300, tags=12)
    with threads(1):
        expected = estimates(model, *data)
    with threads(3):
        assert_array_equal(estimates(model, *data), expected)


@every_model
def test_fits_from_several_python_threads(model):
    data = plant()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: estimates(model, *data), range(3), timeout=120))
    assert_array_equal(results, [estimates(model, *data)] * 3)


@every_model
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_fits_again_after_a_fork(model):
    data = plant()
    expected = estimates(model, *data)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(estimates, (model, *data)).get(120), expected)


@every_model
def test_ctrl_c_stops_a_large_fit_within_a_second(model):
    X, y, _ = plant(rows=3000, tags=40)
    # The timer is a Python thread, so it is on time only if the fit releases the GIL.
    timer = threading.Timer(0.3, _thread.interrupt_main)

    def fit_until_interrupted():
        timer.start()
        while True:
            type(model)().fit(X, y)

    with threads(1):
        # Processor time, unlike the clock, does not grow with what else the machine is doing.
        start = time.process_time()
        try:
            with pytest.raises(KeyboardInterrupt):
                fit_until_interrupted()
        finally:
            timer.cancel()
        assert time.process_time() - start < 1.3


@every_model
def test_what_lies_under_a_mask_is_never_read(model):
    X, y, _ = plant()
    masked = np.ma.masked_greater(X, 1.5)
    with pytest.raises(ValueError, match="NaN"):
        clone(model).fit(masked, y)
    with pytest.raises(ValueError, match="NaN"):
        clone(model).fit(X, y).predict(masked)
