"""Public plant data as soft-sensor problems: sparse labs that arrive late."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benches.timing import public_data
from softcore import ProcessData, SoftSensor


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    labs: np.ndarray  # what a sensor is shown; NaN where no sample was drawn
    truth: np.ndarray  # what it is scored on, from row `history` on; NaN where unknown
    history: int
    delay: int

    def replay(self, model=None):
        history, future = ProcessData(self.X, self.labs, lab_delay=self.delay).split(self.history)
        return SoftSensor(model).fit(history).replay(future)

    def rmse(self, estimate):
        """Of one estimate for each row after the history."""
        return np.sqrt(np.nanmean((estimate - self.truth[self.history :]) ** 2))


def sampled(X, y, history, every, delay, unscored=False):
    y = np.asarray(y, float)
    labs = np.where(np.arange(len(y)) % every == 0, y, np.nan)
    return Case(np.asarray(X, float), labs, np.where(unscored, np.nan, y), history, delay)


def from_table(name, target, *schedule):
    table = pd.read_csv(public_data() / name, index_col=0)
    return sampled(table.drop(columns=target), table[target], *schedule)


def debutanizer(every, delay):
    table = np.loadtxt(public_data() / "debutanizer.txt", skiprows=1)
    return sampled(table[:, :7], table[:, 7], 1200, every, delay)


def sulfur(target):
    table = pd.read_csv(public_data() / "sru.csv")
    return sampled(table.filter(like="u"), table[target], 5000, 10, 10)


def melt_flow():
    """Slipped decimal points (model-labelled) are shown to the sensor, but not scored."""
    table = pd.read_csv(public_data() / "polymer_reactor.txt", index_col=0)
    y = table.pop("MFR")
    ratios = np.array([y / y.shift(1), y / y.shift(-1)])
    return sampled(table, y, 1280, 2, 1, unscored=(ratios > 5).all(0) | (ratios < 0.2).all(0))


def air_no2():
    path = public_data() / "AirQualityUCI.csv"
    table = pd.read_csv(path, sep=";", decimal=",", usecols=range(15), na_values=["-200", "-200,0"])
    table = table.dropna(subset="Time")
    X = table.filter(regex="^PT08|^T$|^RH$|^AH$")
    return sampled(X, table["NO2(GT)"].where(X.notna().all(axis=1)), 4500, 11, 4)


def tennessee():
    table = np.loadtxt(public_data() / "d00_te.dat")
    return sampled(np.delete(table, range(22, 41), axis=1), table[:, 30], 480, 2, 2)


def end_point():
    """Each lab goes to the last row of the three hours before it, and 60% of them are history."""
    folder = public_data() / "refinery"
    tags, lab = (pd.read_csv(folder / name, index_col=0) for name in ("tags.csv", "lab.csv"))
    time, drawn = (pd.to_datetime(table.pop(table.columns[-1])).to_numpy() for table in (tags, lab))
    row = np.searchsorted(time, drawn, side="right") - 1
    fresh = (row >= 0) & (drawn - time[row] <= np.timedelta64(3, "h"))
    y = np.full(len(tags), np.nan)
    y[row[fresh]] = lab.iloc[fresh, 0]
    rows = np.flatnonzero(np.isfinite(y))
    return sampled(tags, y, int(rows[int(0.6 * len(rows))]), 1, 3)


def gas_furnace():
    table = np.loadtxt(public_data() / "gas-furnace.csv", delimiter=",")
    return sampled(table[:, :1], table[:, 1], 150, 3, 3)


CASES = {
    "debutanizer": lambda: debutanizer(every=3, delay=0),
    "debutanizer-late": lambda: debutanizer(every=3, delay=8),
    "debutanizer-sparse": lambda: debutanizer(every=10, delay=8),
    "sulfur-h2s": lambda: sulfur("y1"),
    "sulfur-so2": lambda: sulfur("y2"),
    "melt-flow": melt_flow,
    "kappa": lambda: from_table("kamyr-digester.csv", "Y-Kappa", 150, 1, 2),
    "vapour-pressure": lambda: from_table("distillation-tower.csv", "VapourPressure", 125, 1, 0),
    "air-no2": air_no2,
    "tennessee": tennessee,
    "end-point": end_point,
    "gas-furnace": gas_furnace,
}
