"""The default sensor on simulated plants with faults injected."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from softcore import SoftSensor
from softcore.models import PLS
from tests.sensor.plants import TARGETS, live, plant

HISTORY, ROWS = 400, 800
# The row of a lab in the replay, and the first row that may use the lab after it.
ONSET, TWO_LABS_ON = 100, 108


@cache
def clean(kind, model=None):
    simulated = plant(kind, ROWS)
    history, future = simulated.split(HISTORY)
    sensor = SoftSensor(model and model()).fit(history)
    return simulated, sensor, sensor.replay(future)


@pytest.mark.parametrize("kind", TARGETS)
def test_a_clean_plant_is_good_and_covered(kind):
    _, sensor, result = clean(kind)
    assert (result.status == "Good").mean() > 0.95
    assert len(sensor.held_labs_) + result.held.sum() <= 1
    assert result.scores.coverage >= 0.9


@pytest.mark.parametrize("kind", TARGETS)
def test_slipped_decimal_points_barely_raise_the_error(kind):
    ratios = []
    for seed in range(3):
        simulated, _, result = clean(kind)
        y, random = simulated.y.copy(), np.random.default_rng(seed)
        typos = random.choice(np.flatnonzero(np.isfinite(y)), round(0.03 * ROWS / 5), replace=False)
        y[typos] *= random.choice([10, 0.1], len(typos))
        history, future = simulated.split(HISTORY, y=y)
        value = SoftSensor().fit(history).replay(future).value
        ratios.append(simulated.error(value) / simulated.error(result.value))
    assert np.mean(ratios) <= 1.15


@pytest.mark.parametrize("factor", [10, 0.1])
@pytest.mark.parametrize("kind", TARGETS)
def test_two_typos_in_a_row_are_not_a_step(kind, factor):
    simulated, sensor, result = clean(kind)
    y = simulated.y.copy()
    # The largest two, since a slip in a result of about zero changes nothing.
    first = (
        HISTORY + 5 * np.minimum(abs(y[HISTORY:-105:5]), abs(y[HISTORY + 5 : -100 : 5])).argmax()
    )
    y[[first, first + 5]] *= factor
    faulty = sensor.replay(simulated.split(HISTORY, y=y)[1])
    if (kind, factor) == ("near zero", 0.1):
        # These are ordinary results for this plant, and pass. Two sound labs undo them.
        after = slice(first - HISTORY + 18, None)
        assert simulated.error(faulty.value, after) < 1.5 * simulated.error(result.value, after)
        return
    assert list(faulty.scored_labs.row[faulty.held_labs] + HISTORY) == [first, first + 5]
    assert simulated.error(faulty.value) < 1.15 * simulated.error(result.value)


@pytest.mark.parametrize("model", [None, PLS])
@pytest.mark.parametrize("stds", [1.5, -1.5, 6, -6, 30, -30])
@pytest.mark.parametrize("kind", TARGETS)
def test_a_real_step_is_followed_within_two_labs(kind, stds, model):
    simulated, sensor, result = clean(kind, model)
    size = stds * simulated.truth.std()
    step = size * (np.arange(ROWS) >= HISTORY + ONSET)
    stepped = replace(simulated, y=simulated.y + step, truth=simulated.truth + step)
    followed = sensor.replay(stepped.split(HISTORY)[1])
    if model and abs(size) < 2 * (result.upper - result.lower)[ONSET]:
        assert not followed.held.any()  # within this model's usual errors, and so left to its bias
        return
    # A step that lands where a slipped point or sign would may have to wait for a third lab.
    two = slice(ONSET, TWO_LABS_ON, 5)
    mended = np.outer([0.1, 10, -1], stepped.y[HISTORY:][two])
    like_slips = (
        (abs(mended - result.value[two]) < (result.upper - result.lower)[two]).all(axis=1).any()
    )
    start = TWO_LABS_ON + 5 * like_slips
    after = slice(start, start + 5)
    assert abs((followed.value - result.value)[after].mean() / size - 1) < 0.3
    assert not followed.held.any()
    later = slice(TWO_LABS_ON + 50, None)
    assert stepped.error(followed.value, later) < 2 * simulated.error(result.value, later)


@pytest.mark.parametrize(
    ("fault", "says"),
    [(np.nan, "missing"), (-9999, "out of range"), (0, "out of range"), ("frozen", "frozen")],
)
@pytest.mark.parametrize("tag", [0, 1])
@pytest.mark.parametrize("kind", ["positive", "near zero"])
def test_a_dead_tag_is_named_and_costs_little_more_than_never_having_it(kind, tag, fault, says):
    simulated, sensor, _ = clean(kind)
    X, start = simulated.X.copy(), HISTORY + 20
    X[start:, tag] = X[start, tag] if fault == "frozen" else fault
    result = sensor.replay(simulated.split(HISTORY, X=X)[1])
    assert (result.status[26:] != "Good").all()
    for row in (26, 200, -1):
        assert any(why.startswith(sensor.tags[tag]) and says in why for why in result.reasons(row))
    assert simulated.error(result.value) < 1.15 * error_without(kind, tag)
    assert result.scores.coverage > 0.85


@cache
def error_without(kind, tag):
    simulated, _, _ = clean(kind)
    history, future = simulated.split(HISTORY, X=np.delete(simulated.X, tag, axis=1))
    return simulated.error(SoftSensor().fit(history).replay(future).value)


def test_a_tag_that_comes_back_is_trusted_again():
    simulated, sensor, result = clean("positive")
    X = simulated.X.copy()
    X[HISTORY + 20 : HISTORY + 120, 0] = -9999
    mended = sensor.replay(simulated.split(HISTORY, X=X)[1])
    assert (mended.status[122:] == "Good").mean() > 0.95
    later = slice(170, None)
    assert simulated.error(mended.value, later) < 1.25 * simulated.error(result.value, later)


def test_a_spike_is_filled_and_most_tags_out_is_bad():
    simulated, sensor, result = clean("positive")
    X = simulated.X.copy()
    X[HISTORY + 31, 0] += 10 * X[:, 0].std()
    X[HISTORY + 61, :3] = np.nan
    faulty = sensor.replay(simulated.split(HISTORY, X=X)[1])
    assert "TI1 jumped" in faulty.reasons(31)[0]
    assert abs(faulty.value[31] - result.value[31]) < 1  # of 8, had it been used
    assert list(faulty.status[[31, 32, 61, 62]]) == ["Uncertain", "Good", "Bad", "Good"]
    width = faulty.upper - faulty.lower
    assert width[61] > 1.5 * width[60]


def test_a_setpoint_is_no_fault_whether_it_stays_or_moves():
    simulated = plant("positive", ROWS)
    X = simulated.X.copy()
    X[:, 3] = 55.0
    history, future = simulated.split(HISTORY, X=X)
    sensor = SoftSensor().fit(history)
    flat = sensor.replay(future)
    assert not flat.faults[:, 3].any()
    X[HISTORY + 50 :, 3] = 70.0
    np.testing.assert_array_equal(sensor.replay(simulated.split(HISTORY, X=X)[1]).value, flat.value)


def test_an_overdue_lab_makes_the_status_uncertain_and_then_bad():
    simulated, sensor, _ = clean("positive")
    y = simulated.y.copy()
    y[HISTORY + 5 : HISTORY + 200] = np.nan
    result = sensor.replay(simulated.split(HISTORY, y=y)[1])
    assert list(result.status[[15, 40, 150, 203]]) == ["Good", "Uncertain", "Bad", "Good"]
    assert result.reasons(40) == result.reasons(150) == ("a lab is overdue",)


@pytest.mark.parametrize("model", [None, PLS])
def test_a_held_lab_changes_nothing_until_it_is_forced_and_may_be_withdrawn(model):
    simulated, sensor, _ = clean("positive", model)
    sensor, at = copy.deepcopy(sensor), HISTORY + 49
    live(sensor, simulated.split(HISTORY)[1], range(50))

    def next_estimate():
        return copy.deepcopy(sensor).step(at + 1, simulated.X[at + 1])

    before, typo = next_estimate(), simulated.truth[at] + 20
    outcome = sensor.add_lab(at, typo)
    assert outcome.held
    assert not outcome
    assert (next_estimate().value, next_estimate().status) == (before.value, "Uncertain")
    assert sensor.add_lab(at, typo).held  # sent twice, it does not confirm itself
    assert sensor.add_lab(at, typo, force=True).accepted
    assert next_estimate().value == pytest.approx(before.value + 20, abs=2)
    assert sensor.withdraw_lab(at).status == "withdrawn"
    after = next_estimate()
    assert (after.value, after.upper) == pytest.approx((before.value, before.upper), rel=1e-9)
    assert sensor.withdraw_lab(at).status == "refused"


@pytest.mark.parametrize("model", [None, PLS])
def test_withdrawing_the_lab_that_confirmed_a_step_holds_the_first_again(model):
    simulated, sensor, _ = clean("positive", model)
    sensor, at = copy.deepcopy(sensor), HISTORY + 49
    live(sensor, simulated.split(HISTORY)[1], range(50))
    assert sensor.add_lab(at - 1, simulated.truth[at - 1] + 20).held
    before = copy.deepcopy(sensor).step(at + 1, simulated.X[at + 1])
    assert "step" in sensor.add_lab(at, simulated.truth[at] + 20).reason
    sensor.withdraw_lab(at)
    after = sensor.step(at + 1, simulated.X[at + 1])
    assert (after.value, after.reasons) == (pytest.approx(before.value), before.reasons)


@pytest.mark.parametrize("labs", [10, 20, 40])
@pytest.mark.parametrize(
    "options",
    [{"kind": kind} for kind in ("positive", "near zero")]
    + [{"informative": False, "drift": drift} for drift in (0, 3)],
    ids=str,
)
def test_few_labs_are_never_much_worse_than_the_last_lab_or_the_mean(labs, options):
    simulated = plant(rows=5 * labs + 400, seed=labs, **options)
    history, future = simulated.split(5 * labs)
    value = SoftSensor().fit(history).replay(future).value
    reported = (np.arange(5 * labs, len(simulated.y)) - 3) // 5
    results = simulated.y[::5]
    last, mean = results[reported], (np.cumsum(results) / np.arange(1, len(results) + 1))[reported]
    assert simulated.error(value) <= 1.1 * min(simulated.error(last), simulated.error(mean))
