"""Lab results that a historian repeats or interpolates, against those that truly repeat."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import softcore

RNG = np.random.default_rng(0)
ROWS = np.arange(1200)
DRAWN = np.cumsum(RNG.integers(15, 40, 30))
RESULTS = RNG.normal(3, 0.3, 30).round(3)


def frame(y, **columns):
    time = np.datetime64("2024-03-13", "us") + ROWS * np.timedelta64(10, "m")
    return pl.DataFrame({"time": time, "A": np.sin(ROWS), "Q": y, **columns})


def labs(*files, **options):
    data = softcore.read(*files, target="Q", lab_delay="1h", **options)
    return data.labs["row"].to_numpy(), data.labs["value"].to_numpy(), "\n".join(data.notes)


@pytest.mark.parametrize(
    "files",
    [
        lambda table: [table],
        lambda table: [table.unpivot(index="time")],
        lambda table: [table.drop("Q"), table.drop("A")],
        lambda table: [[table[700:], table[:720]]],
    ],
    ids=["wide", "long", "own file", "overlapping files"],
)
def test_only_the_changes_of_a_held_result_are_labs(files):
    held = np.r_[2.5, RESULTS][np.searchsorted(DRAWN, ROWS, side="right")]
    held[:10] = np.nan
    rows, values, receipt = labs(*files(frame(held)))
    assert_array_equal(rows, DRAWN)
    assert_array_equal(values, RESULTS)
    assert "Q is held" in receipt


@pytest.mark.parametrize("hold", [2, 3, 48])
def test_an_analyser_that_is_held_for_a_few_rows(hold):
    results = np.random.default_rng(hold).normal(3, 0.3, len(ROWS) // hold)
    assert_array_equal(labs(frame(np.repeat(results, hold)))[1], results)


@pytest.mark.parametrize("shift", [0, 0.4])
def test_only_the_corners_of_an_interpolated_result_are_labs(shift):
    rows, values, receipt = labs(frame(np.interp(ROWS, DRAWN + shift, RESULTS).round(5)))
    assert_array_equal(rows, DRAWN)
    assert_allclose(values, RESULTS, atol=0.05 * shift + 1e-5)
    assert "straight lines" in receipt


def test_a_result_written_on_every_row_of_its_batch_is_known_at_the_end():
    rows, values, _ = labs(frame(RESULTS[ROWS // 40], lot=ROWS // 40), batch="lot")
    assert_array_equal(rows, ROWS[39::40])
    assert_array_equal(values, RESULTS)


@pytest.mark.parametrize(
    "y",
    [
        RNG.normal(3, 0.03, len(ROWS)).round(1),
        (2 * np.sin(ROWS / 100) + RNG.normal(0, 0.15, len(ROWS))).round(),
        (np.repeat([2, 12, 35], 400) + RNG.normal(0, 0.3, len(ROWS))).round(),
        np.sin(ROWS / 100),
        (1 / (1 + np.exp(6 - ROWS / 50))).round(6) + ROWS / 1000,
        np.full(len(ROWS), 3.0),
    ],
    ids=["coarse", "coarse drift", "coarse grades", "smooth", "growth", "constant"],
)
def test_a_sampled_result_keeps_its_repeats(y):
    assert_array_equal(labs(frame(y))[1], y)
