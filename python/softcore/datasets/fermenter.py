"""A simulated fed-batch fermenter."""

from typing import Any

import numpy as np

from softcore._arrays import Floats, seed
from softcore._validation import number, whole
from softcore.data import ProcessData

# Each tag, and the std of its instrument's noise.
_NOISE = {
    "age_h": 0.0,
    "feed_L_h": 0.01,
    "volume_L": 0.5,
    "temperature_C": 0.03,
    "pH": 0.01,
    "stirrer_rpm": 2.0,
    "dissolved_oxygen_pct": 0.8,
    "offgas_CO2_pct": 0.03,
    "base_L_h": 0.004,
}
_STEPS_AN_HOUR = 20
_FEED_SUGAR = 400.0  # g/L
_FEED_STARTS = 24.0  # h


def fermenter(
    n_batches: int = 8,
    *,
    hours: int = 120,
    lab_every: int = 8,
    lab_delay: int = 3,
    lab_noise: float = 0.01,
    random_state: Any = 0,
) -> ProcessData:
    """Hourly rows of a fed-batch culture, with late assays of its biomass in g/L.

    Cells grow on sugar by Monod's law, slowed by lack of oxygen and by a temperature off its best.
    They use up the first charge in about a day, and then live on a ramped feed. Batches differ in
    inoculum, vigour, yield, feed rate and length, and the tags show only some of that.

    Parameters
    ----------
    n_batches : int
    hours : int
        The length of the longest batch possible. Each runs for 85% to 100% of it.
    lab_every, lab_delay : int
        Hours between assays, and hours that each takes.
    lab_noise : float
        The std of an assay's error, as a share of its value. The batches do not depend on the lab
        settings, so `fermenter(lab_every=1, lab_noise=0).y` is the true biomass of every row.
    random_state : int, generator or None
    """
    count, hours = whole(n_batches, "n_batches", most=1000), whole(hours, "hours", 10, 1000)
    every, noise = whole(lab_every, "lab_every"), number(lab_noise, "lab_noise", most=1)
    random = np.random.default_rng(seed(random_state))
    lengths = random.integers(round(0.85 * hours), hours, count, endpoint=True)
    batch, age = np.nonzero(np.arange(hours) < lengths[:, None])
    table = _simulate(count, hours, random)[age, :, batch]
    tags = table[:, 1:] + random.normal(0, list(_NOISE.values()), (len(age), len(_NOISE)))
    assays = table[:, 0] * (1 + noise * random.normal(size=len(age)))
    return ProcessData(
        tags,
        np.where(age % every == 0, assays, np.nan),
        lab_delay=whole(lab_delay, "lab_delay", 0),
        time=age.astype(np.float64),
        batch=batch + 1,
        tags=list(_NOISE),
        target="biomass",
    )


def _simulate(count: int, hours: int, random: np.random.Generator) -> Floats:
    """The biomass and then the true tags: shape (hours, 1 + tags, batches)."""

    def varied(usual: float, share: float) -> Floats:
        return usual * np.exp(share * random.normal(size=count))

    biomass, sugar, volume = varied(0.5, 0.2), varied(15.0, 0.05), varied(100.0, 0.02)
    top_growth, cell_yield, feed_rate = varied(0.13, 0.06), varied(0.5, 0.04), varied(0.35, 0.1)
    upkeep, analyser_gain = varied(0.02, 0.15), varied(1.0, 0.05)
    oxygen, wander = np.ones(count), random.normal(size=(3, count))
    rows, step = [], 1 / _STEPS_AN_HOUR
    for hour in range(hours):
        wander = 0.95 * wander + np.sqrt(1 - 0.95**2) * random.normal(size=wander.shape)
        temperature, acidity = 30 + 0.6 * wander[0], 6.5 + 0.04 * wander[1]
        ramp = min(0.6 + (hour - _FEED_STARTS) / 60, 1.4) * (hour >= _FEED_STARTS)
        feed = feed_rate * ramp * (1 + 0.1 * wander[2])
        stirrer = 300 + 500 * min(hour / 60, 1) + np.zeros(count)
        comfort = np.exp(-(((temperature - 30) / 4) ** 2))
        for substep in range(_STEPS_AN_HOUR):
            appetite = top_growth / cell_yield * comfort * oxygen / (0.05 + oxygen) * biomass
            # Implicit in the sugar, which a dense culture turns over within minutes.
            supplied = sugar + step * feed / volume * (_FEED_SUGAR - sugar)
            sugar = supplied / (1 + step * appetite / (0.5 + sugar))
            uptake = (supplied - sugar) / step
            growth = cell_yield * (uptake - upkeep * biomass)
            respiration = uptake - growth
            oxygen = 1 / (1 + respiration / (2.5 * (stirrer / 800) ** 1.5))
            if not substep:
                offgas = 0.04 + analyser_gain * respiration * volume / 50
                base = 0.002 * np.maximum(growth, 0) * volume
                controls = [np.full(count, hour), feed, volume, temperature, acidity, stirrer]
                rows.append([biomass, *controls, 100 * oxygen, offgas, base])
            biomass = biomass + step * (growth - feed / volume * biomass)
            volume = volume + step * feed
    return np.array(rows)
