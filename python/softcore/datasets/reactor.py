"""A simulated two-loop polypropylene plant that makes several grades."""

from typing import Any

import numpy as np

from softcore._arrays import Floats, seed
from softcore._validation import number, whole
from softcore.data import ProcessData

_TAGS = (
    "catalyst_flow",  # kg/h
    "hydrogen_1",  # ppm
    "hydrogen_2",
    "propylene_1",  # t/h
    "propylene_2",
    "jacket_1",  # °C
    "jacket_2",
    "temperature",
)
_METER_NOISE = np.array([0.004, 5.0, 5.0, 0.05, 0.03, 0.05, 0.05, 0.02])
# Each grade's hydrogen setpoint, and how strongly its catalyst donor answers to hydrogen.
_GRADES = {"raffia": (900.0, 1.0), "pipe": (550.0, 0.75), "fibre": (2200.0, 1.3)}
_START = np.datetime64("2025-01-01T00:00")
_STEP_MINUTES = 10
_ROWS_PER_DAY = 24 * 60 // _STEP_MINUTES
_CAMPAIGN_DAYS = 4
_HOLDUP = np.array([24.0, 14.0])  # t of slurry in each loop


def polymer_reactor(
    days: int = 72,
    *,
    lab_every: int = 12,
    lab_delay: Any = "2h",
    lab_noise: float = 0.02,
    random_state: Any = 0,
) -> ProcessData:
    """Melt index (g/10 min) of two loop reactors in series, with a row every ten minutes.

    Three grades take turns in campaigns of four days. Hydrogen ends chains, and so raises the
    melt index; each grade's catalyst answers to it differently. Neither that nor the slowly
    drifting catalyst activity is a tag. The numbers are plausible, and are not a real plant's.

    Parameters
    ----------
    days : int
    lab_every : int
        Rows between samples.
    lab_delay : int or duration
    lab_noise : float
        The lab's relative standard deviation.
    random_state : int, generator or None
    """
    rows = whole(days, "days", most=3660) * _ROWS_PER_DAY
    random = np.random.default_rng(seed(random_state))
    campaign = np.arange(rows) // (_CAMPAIGN_DAYS * _ROWS_PER_DAY) % len(_GRADES)
    setpoint, response = np.array(list(_GRADES.values()))[campaign].T
    load, dosing, venting, split, heat, cooling, activity = _wander(
        random, rows, hours=np.array([20.0, 10.0, 8.0, 12.0, 6.0, 10.0, 100.0])
    ).T

    catalyst = 1.2 * np.exp(0.08 * load + 0.04 * cooling)
    propylene = np.exp(0.08 * load[:, None] + 0.04 * np.c_[split, -split]) * [24.0, 11.0]
    temperature = 70.0 + 0.6 * heat
    dosed = setpoint[:, None] * np.exp(0.15 * dosing[:, None] + 0.06 * np.c_[venting, -venting])
    flushing = np.cumsum(propylene, axis=1) / _HOLDUP * _STEP_MINUTES / 60
    hydrogen = _mixed(dosed, flushing)

    warmth = 1 / 343.15 - 1 / (temperature + 273.15)
    rate = catalyst * np.exp(6000 * warmth + 0.03 * activity)
    made = rate[:, None] * [10.0, 5.0] * (hydrogen / 900) ** 0.1  # t/h of polymer
    jacket = temperature[:, None] - made * [1.3, 2.0] + 0.02 * propylene

    # Chain length is growth over transfer, and melt index goes as its power −3.5.
    transfer = 0.6 + 0.4 * response[:, None] * hydrogen / 900
    length = 1 / (transfer * np.exp(3000 * warmth + 0.01 * activity)[:, None])
    first = _mixed(length[:, 0], flushing[:, 0])
    blend = (made[:, 0] * first + made[:, 1] * length[:, 1]) / made.sum(axis=1)
    melt_index = 3.0 * _mixed(blend, flushing[:, 1]) ** -3.5

    X = np.column_stack([catalyst, hydrogen, propylene, jacket, temperature])
    X += _METER_NOISE * random.standard_normal(X.shape)
    y = melt_index * np.exp(number(lab_noise, "lab_noise", most=1) * random.standard_normal(rows))
    y[np.arange(rows) % whole(lab_every, "lab_every") > 0] = np.nan
    return ProcessData(
        X,
        y,
        lab_delay=lab_delay,
        time=_START + np.arange(rows) * np.timedelta64(_STEP_MINUTES, "m"),
        grade=np.array(list(_GRADES))[campaign],
        tags=_TAGS,
        target="melt_index",
    )


def _wander(random: np.random.Generator, rows: int, hours: Floats) -> Floats:
    """A slow random disturbance of unit variance for each time constant."""
    rate = _STEP_MINUTES / 60 / hours
    kicks = random.standard_normal((rows, len(hours)))
    kicks[1:] /= np.sqrt(np.tanh(rate / 2))
    return _mixed(kicks, np.broadcast_to(rate, kicks.shape))


def _mixed(feed: Floats, rate: Floats) -> Floats:
    """What leaves a stirred vessel that is flushed `rate` times in each row."""
    kept, out = np.exp(-rate), feed.copy()
    for row in range(1, len(out)):
        out[row] += kept[row] * (out[row - 1] - out[row])
    return out
