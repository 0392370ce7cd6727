import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import softcore
from softcore import ProcessData, SoftSensor
from softcore.datasets import distillation_column, fermenter
from softcore.models import PLS, DynamicPLS
from softcore.sensor import commission, named_model, trial
from softcore.sensor.baselines import free_estimates
from softcore.sensor.gain import gain
from softcore.sensor.usual import PastLabs
from softcore.sensor.verdict import doubtful_labs, judge


def past_of(*values):
    times = np.arange(-len(values), 0.0)
    held = np.zeros(len(values), bool)
    return PastLabs(times, np.array(values), times - times[0], held, 1.0, 0, {0: values[0]})


def verdict_on(labs, estimate, delay=0):
    """For a made-up sensor, with a lab on every row."""
    data = ProcessData(np.zeros((len(labs), 1)), labs, lab_delay=delay)
    free = free_estimates(data, past_of(labs[0]), np.arange(len(labs)))
    aside = doubtful_labs(labs, estimate, np.zeros(len(labs), bool))
    return judge(labs, estimate + np.array([[0], [-9], [9]]), free, data.batch_ids, aside)


@given(st.integers(0, 999), st.integers(0, 6))
def test_the_last_lab_is_the_latest_sample_reported_before_the_row(seed, longest_delay):
    random = np.random.default_rng(seed)
    sampled = np.sort(random.choice(40, 15, replace=False))
    reported = sampled + random.integers(0, longest_delay + 1, 15)
    labs = {"sampled_at": sampled, "reported_at": reported, "value": random.normal(size=15)}
    data = ProcessData(np.zeros((40, 1)), labs=labs)
    expected = [np.r_[7.0, labs["value"][reported < row]][-1] for row in range(40)]
    found = free_estimates(data, past_of(5.0, 7.0), np.arange(40))
    assert np.array_equal(found["last lab"][0], expected)


def test_no_baseline_sees_the_lab_that_it_estimates():
    labs = np.random.default_rng(0).normal(size=400)
    data = ProcessData(labs[:, None], labs, lab_delay=0, batch=np.arange(400) // 50, grade=labs * 0)
    for past in (None, past_of(0.1, -0.2)):
        for variants in free_estimates(data, past, np.arange(400)).values():
            assert (np.sqrt(((variants - labs) ** 2).mean(axis=1)) > 0.9).all()


def test_the_last_plausible_lab_skips_a_typo_and_follows_a_step():
    labs = 3 + 0.1 * np.random.default_rng(0).normal(size=60)
    labs[20] *= 10
    labs[40:] += 5
    data = ProcessData(np.zeros((60, 1)), labs, lab_delay=0)
    (found,) = free_estimates(data, past_of(3.0), np.arange(60))["last plausible lab"]
    assert found[[21, 22, 41, 42]] == pytest.approx(labs[[19, 21, 39, 41]])


def test_one_typo_neither_sinks_a_good_sensor_nor_saves_a_useless_one():
    random = np.random.default_rng(1)
    truth = 30 + np.cumsum(random.normal(size=80))
    labs = truth + 0.1 * random.normal(size=80)
    repeats_clean_labs = np.r_[labs[0], labs[:-1]]
    labs[37] *= 10
    good, useless = verdict_on(labs, truth), verdict_on(labs, repeats_clean_labs)
    assert (good.decision, useless.decision) == ("deploy", "do not deploy")
    assert np.flatnonzero(good.set_aside).tolist() == [37]
    assert useless.baselines["last lab"].rmse > 10 * useless.scores.rmse


def test_a_sensors_own_wild_miss_and_a_spike_that_it_caught_both_count():
    labs = np.random.default_rng(2).normal(size=80)
    labs[10] = 50
    estimate = labs.copy()
    assert not verdict_on(labs, estimate).set_aside.any()
    estimate[60] = 500
    assert verdict_on(labs, estimate).decision == "do not deploy"


def test_many_held_labs_are_not_excused():
    labs = np.random.default_rng(0).normal(size=60)
    assert not doubtful_labs(labs, labs, np.arange(60) % 3 == 0).any()


@pytest.mark.parametrize("memory", [0, 0.9, 0.98])
def test_the_interval_holds_the_true_gain_however_alike_the_errors_are(memory):
    random, misses = np.random.default_rng(3), 0
    for _ in range(100):
        errors = lfilter([1], [1, -memory], random.normal(size=(2, 700)))[:, 300:]
        found = gain(errors**2, np.zeros(400, np.uint64))
        misses += found.independent and not found.lower < 0 < found.upper
    assert misses <= 12


def test_errors_that_move_together_count_as_few_unless_the_gain_is_overwhelming():
    labs = np.sin(np.arange(100) / 25)
    fair = verdict_on(labs, labs + np.linspace(0.03, 0, 100))
    assert (fair.gain > 0.2, fair.enough_labs) == (True, False)
    assert verdict_on(labs, labs + 1e-5).decision == "deploy"


def test_few_labs_are_too_few_to_tell():
    labs = np.random.default_rng(0).normal(size=8)
    verdict = verdict_on(labs, labs + 0.01)
    assert (verdict.decision, verdict.enough_labs) == ("marginal", False)
    assert "too few labs" in verdict.reason


def test_extending_a_smooth_trend_is_no_reason_to_deploy():
    labs = np.sin(np.arange(300) / 15)
    verdict = verdict_on(labs, np.r_[labs[:2], 1.8 * labs[1:-1] - 0.8 * labs[:-2]])
    assert verdict.gain > 0.5
    assert verdict.decision == "marginal"


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_units_do_not_matter(scale):
    random = np.random.default_rng(0)
    labs = random.normal(size=60)
    estimate = labs + 0.5 * random.normal(size=60)
    scaled = verdict_on(scale * labs, scale * estimate)
    assert scaled.gain_interval == pytest.approx(verdict_on(labs, estimate).gain_interval)


@pytest.mark.parametrize("level", [0.0, 3.3])
def test_constant_labs_need_no_sensor(level):
    verdict = verdict_on(np.full(50, level), np.full(50, level))
    assert (verdict.decision, verdict.gain) == ("do not deploy", 0)


def test_a_replay_without_labs_says_so():
    history, future = distillation_column(10).split(0.7)
    result = SoftSensor(PLS()).fit(history).replay(future.replaced(reports=future.reports[:0]))
    assert "too few labs" in result.verdict.reason
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["scores"]["rmse"] is None


@pytest.mark.parametrize("drift", [0.0, 0.6])
def test_tags_that_carry_no_information_are_not_deployed(drift):
    plants = [
        distillation_column(25, period=20, drift=drift, informative=False, random_state=seed)
        for seed in range(20)
    ]
    assert sum(trial(SoftSensor(), data).verdict.decision == "deploy" for data in plants) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_a_smooth_drift_does_not_pass_for_information_in_the_tags(seed):
    random, time = np.random.default_rng(seed), np.arange(900)
    y = np.where(time % 6, np.nan, 5 * np.sin(time / 40 + seed) + 0.3 * random.normal(size=900))
    data = ProcessData(random.normal(size=(900, 5)).cumsum(axis=0), y, lab_delay=8)
    assert trial(SoftSensor(), data).verdict.decision != "deploy"


def test_the_default_sensor_is_deployed_on_the_simulated_column():
    verdict = trial(SoftSensor(), distillation_column(30, faults=True)).verdict
    assert verdict.decision == "deploy"
    assert verdict.set_aside.sum() == 1


def test_the_debutanizer_is_deployed(public_data):
    data = softcore.read(public_data / "debutanizer.txt", target="y", lab_delay=8)
    assert trial(SoftSensor(), data).verdict.decision == "deploy"


def test_a_sensor_that_only_knows_the_batchs_age_is_not_deployed():
    age = np.tile(np.arange(30.0), 8)
    labs = np.where(age % 3 == 0, age + np.random.default_rng(0).normal(size=240), np.nan)
    data = ProcessData(age[:, None], labs, lab_delay=1, batch=np.arange(240) // 30)
    verdict = trial(SoftSensor(PLS()), data).verdict
    assert verdict.baselines["last lab"].rmse > 3 * verdict.scores.rmse
    assert verdict.baseline.startswith("batch age")
    assert verdict.decision != "deploy"


def test_a_sensor_that_only_knows_the_grade_is_not_deployed():
    grade = np.arange(600) // 4 % 3
    labs = 5.0 * grade + np.random.default_rng(0).normal(size=600)
    data = ProcessData(grade[:, None], labs, lab_delay=1, grade=grade)
    verdict = trial(SoftSensor(PLS()), data).verdict
    assert verdict.baseline == "grade's usual result"
    assert verdict.decision != "deploy"


def test_batch_age_goes_on_where_a_replay_starts_inside_a_batch():
    age = np.tile(np.arange(30.0), 4)
    data = ProcessData(age[:, None], age, lab_delay=0, batch=np.arange(120) // 30)
    history, future = data.split(105)
    verdict = SoftSensor(PLS()).fit(history).replay(future).verdict
    assert verdict.baselines["batch age"].rmse < 0.5


@pytest.mark.parametrize(("batches", "replayed"), [(4, 4), (30, 9)])
def test_batches_are_left_out_whole(batches, replayed):
    data = fermenter(batches, hours=40)
    result = trial(SoftSensor(PLS()), data)
    assert result.data.batches == data.batches[-replayed:]
    assert len(result.data) == np.isin(data.batch, result.data.batches).sum()


def test_commission_tests_on_the_last_part_and_keeps_a_fit_on_all():
    data = distillation_column(10)
    sensor, result = commission(SoftSensor(PLS()), data)
    history, future = data.split(0.7)
    assert np.array_equal(result.value, SoftSensor(PLS()).fit(history).replay(future).value)
    assert sensor.last_time == data.time[-1]


def test_labs_that_stop_early_are_still_tested_on():
    data = distillation_column(20)
    result = trial(SoftSensor(PLS()), data.replaced(reports=data.reports[:50]))
    assert len(result.scored_labs) == 15


def test_only_published_models_are_fitted_per_grade():
    assert isinstance(named_model("dynamic-pls", graded=True).model, DynamicPLS)
    assert type(named_model(graded=True)).__name__ == "DriftBlend"
    with pytest.raises(ValueError, match="moving-window-pls"):
        named_model("magic")
