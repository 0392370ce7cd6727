"""A simulated distillation column."""

from typing import Any

import numpy as np
from scipy.signal import lfilter

from softcore._arrays import Floats, seed
from softcore._validation import flag, number, whole
from softcore.data import ProcessData

# Each tag's usual value, its spread, its gain on the log of the butane content, and its dead time
# in minutes.
_TAGS = {
    "FC101 feed flow": (120.0, 6.0, 0.10, 90),
    "TI102 feed temperature": (68.0, 2.0, -0.04, 75),
    "FC103 reflux flow": (54.0, 3.0, 0.08, 50),
    "PC104 top pressure": (10.5, 0.15, 0.06, 20),
    "FC105 reboiler steam": (8.2, 0.4, -0.15, 35),
    "LC106 drum level": (50.0, 4.0, 0.0, 0),
    "TI107 cooling water": (22.0, 1.5, 0.0, 0),
    "TI108 top temperature": (61.0, 1.2, 0.0, 0),
}
_FEED, _PRESSURE, _STEAM, _TOP = 0, 3, 4, 7
_START = np.datetime64("2025-03-03T00:00")
_MINUTE = np.timedelta64(1, "m")
_DAY = 1440


def distillation_column(
    days: int = 60,
    *,
    period: int = 5,
    lab_every: int = 240,
    lab_delay: int = 150,
    lab_noise: float = 0.02,
    drift: float = 0.1,
    informative: bool = True,
    faults: bool = False,
    random_state: Any = 0,
) -> ProcessData:
    """Dated rows of a debutanizer, with late labs of the butane in its bottoms, in percent.

    Five of the eight tags act on the butane, each after its own dead time of 20 to 90 minutes.
    The feed's composition drifts, and no tag measures it.

    Parameters
    ----------
    days : int
    period, lab_every, lab_delay : int
        Minutes between rows, between samples, and until a result at the soonest. Results take up
        to a third longer.
    lab_noise : float
        The std of a lab's error, as a share of its value.
    drift : float
        How far the unmeasured drift takes the butane in a month, as a share of it.
    informative : bool
        If False, the tags are those of another column, and say nothing about these labs.
    faults : bool
        Slip the decimal point of two labs, and freeze one tag for half a day.
    random_state : int, generator or None
    """
    period, every = whole(period, "period", most=60), whole(lab_every, "lab_every")
    rows = whole(days, "days", most=1000) * _DAY // period
    delay, noise = whole(lab_delay, "lab_delay", 0), number(lab_noise, "lab_noise", most=1)
    random = np.random.default_rng(seed(random_state))
    moves = _operation(rows, period, random)
    wander = np.cumsum(random.normal(size=rows)) * np.sqrt(period / (30 * _DAY))
    butane = 1.8 * np.exp(_response(moves, period) + number(drift, "drift", most=2) * wander)
    if not flag(informative, "informative"):
        moves = _operation(rows, period, random)
    usual, spread, _, _ = np.array(list(_TAGS.values())).T
    readings = (usual + spread * (moves + 0.05 * random.normal(size=moves.shape))).round(3)

    drawn = np.arange(every // 2, rows * period, every)
    labs = (butane[drawn // period] * np.exp(noise * random.normal(size=len(drawn)))).round(3)
    reported = drawn + delay + random.integers(0, delay // 3, len(drawn), endpoint=True)
    if flag(faults, "faults") and len(labs):
        labs[[len(labs) * 2 // 5, len(labs) * 4 // 5]] *= 10
        frozen = rows * 9 // 10
        readings[frozen : frozen + _DAY // 2 // period, _PRESSURE] = readings[frozen, _PRESSURE]
    return ProcessData(
        readings,
        time=_START + np.arange(rows) * period * _MINUTE,
        labs={
            "sampled_at": _START + drawn * _MINUTE,
            "reported_at": _START + reported * _MINUTE,
            "value": labs,
        },
        tags=list(_TAGS),
        target="Butane %",
        notes=[f"Simulated distillation column: {rows:,} rows, {period} min apart."],
    )


def _operation(rows: int, period: int, random: np.random.Generator) -> Floats:
    """Each tag's true value in spreads from its usual one, shape (rows, tags)."""

    def swings(minutes: float) -> Floats:
        settling = 10 * round(minutes / period + 1)
        shocks = random.normal(size=(settling + rows, len(_TAGS)))
        shocks[0] = 0
        swing = _lagged(_lagged(shocks, minutes / period), 10 / period)[settling:]
        scaled: Floats = swing / swing.std(axis=0)
        return scaled

    moves = 0.85 * swings(1.5 * _DAY) + 0.5 * swings(120)
    moves[:, _STEAM] = 0.4 * moves[:, _FEED] + 0.9 * moves[:, _STEAM]
    moves[:, _TOP] = 0.6 * moves[:, _PRESSURE] + 0.8 * moves[:, _TOP]
    return moves


def _response(moves: Floats, period: int) -> Floats:
    """The tags' effect on the log of the butane: a dead time, then ten minutes of mixing."""
    now = np.arange(len(moves))
    effects = [
        gain * moves[np.maximum(now - round(dead_time / period), 0), tag]
        for tag, (_, _, gain, dead_time) in enumerate(_TAGS.values())
    ]
    return _lagged(np.sum(effects, axis=0), 10 / period)


def _lagged(signal: Floats, time_constant: float) -> Floats:
    """A first-order lag, with its time constant in rows."""
    kept = np.exp(-1 / time_constant)
    return np.asarray(signal[0] + lfilter([1 - kept], [1, -kept], signal - signal[0], axis=0))
