"""The public batch data: simulated penicillin, and real yeast."""

import numpy as np
import pandas as pd

from benches.timing import public_data
from softcore import ProcessData

# What a plant measures. The files' other columns are the simulator's hidden states.
PENICILLIN_TAGS = [
    *("time_h", "DO2", "O2", "Wt", "pH", "T", "CO2outgas", "pressure", "RPM"),
    *("Fg", "Fpaa", "Fs", "Fa", "Fb", "Fc", "Foil", "Fh", "Fw", "Fremoved"),
]
YEAST_TAGS = ["Age", "TEMP", "JTEMP", "STIRR", "pH", "pO2", "AIRSP", "SUBS_A", "BASET", "SUBST_A"]


def penicillin(every=12, delay=4, noise=0.0, random_state=0):
    """Nine batches from Goldrick's IndPenSim in hourly rows, and the true biomass of each row.

    A batch has a lab on its first row and on each `every`-th, `delay` hours late, with a relative
    error of std `noise`. The first tag is the batch's age.
    """
    paths = sorted((public_data() / "indpensim").glob("*.csv"))
    hourly = [pd.read_csv(path, skiprows=[1]).iloc[4::5].assign(batch=path.stem) for path in paths]
    rows = pd.concat(hourly)
    biomass = rows[["a0", "a1", "a3", "a4"]].sum(axis=1).to_numpy()
    assays = biomass * (1 + noise * np.random.default_rng(random_state).normal(size=len(rows)))
    drawn = rows.groupby("batch").cumcount().to_numpy() % every == 0
    data = ProcessData(
        rows[PENICILLIN_TAGS],
        np.where(drawn, assays, np.nan),
        lab_delay=delay,
        time=rows["time_h"].to_numpy(),
        batch=rows["batch"].to_numpy(),
        target="biomass",
    )
    return data, biomass


def yeast(delay="1h"):
    """Five real fermentations from PSenck/biomoni, in five-minute rows.

    The files do not say when an assay was reported, so `delay` is an assumption. The first tag is
    the batch's age.
    """
    rows, labs = [], []
    for folder in sorted((public_data() / "yeast").iterdir()):
        online = pd.read_csv(
            folder / "online.CSV", sep=";", decimal=",", encoding="latin-1", skiprows=[1, 2]
        )
        rows.append(online.dropna(subset=YEAST_TAGS).assign(batch=folder.name))
        offline = pd.read_csv(folder / "offline.csv", sep=";")
        labs.append(offline.dropna(subset="cX").assign(batch=folder.name))
    rows, labs = pd.concat(rows), pd.concat(labs)
    return ProcessData(
        rows[YEAST_TAGS],
        time=pd.to_datetime(rows["PDatTime"], dayfirst=True, format="mixed").to_numpy(),
        batch=rows["batch"].to_numpy(),
        labs={
            "sampled_at": pd.to_datetime(labs["ts"], dayfirst=True).to_numpy(),
            "value": labs["cX"].to_numpy(),
            "batch": labs["batch"].to_numpy(),
        },
        lab_delay=delay,
        target="biomass",
    )
