"""The moving-window dynamic PLS paper's comparison, on its own data: the debutanizer column."""

import numpy as np

from benches.timing import public_data
from softcore import ProcessData, SoftSensor, metrics
from softcore.models import LSSVR, DynamicPLS, MovingWindowPLS

HISTORY, LAB_EVERY, SEEDS = 1200, 3, range(5)
OURS = "Moving-window dynamic PLS"
MODELS = {
    OURS: MovingWindowPLS(),
    "Static moving-window PLS": MovingWindowPLS(delays=0),
    "Dynamic PLS": DynamicPLS(),
    "LSSVR": LSSVR(),
}
# The paper leaves these as fitted. In a sensor they get a bias update, so both ways are shown.
FROZEN, UPDATED = ("Dynamic PLS", "LSSVR"), " with bias update"
CLAIMED_GAINS = {"LSSVR": 0.795, "Dynamic PLS": 0.610, "Static moving-window PLS": 0.536}


def estimates(X, y):
    """Each method's estimates for the rows after the history, once for each seed."""
    rows = np.arange(len(y))
    data = ProcessData(X, np.where(rows % LAB_EVERY == 0, y, np.nan), lab_delay=0)
    history, future = data.split(HISTORY)
    runs = {}
    for name, model in MODELS.items():
        sensors = [SoftSensor(model, random_state=seed).fit(history) for seed in SEEDS]
        replays = [sensor.replay(future).value for sensor in sensors]
        if name in FROZEN:
            runs[name] = [sensor.model_.predict(X)[HISTORY:] for sensor in sensors]
        runs[name + UPDATED if name in FROZEN else name] = replays
    runs["Last lab"] = [y[(rows[HISTORY:] - 1) // LAB_EVERY * LAB_EVERY]]
    return runs


def claims(median, worst_r2):
    """Yields (claim, the paper's figure, ours)."""

    def gain(name):
        return f"{1 - median[OURS]['rmse'] / median[name]['rmse']:.1%}"

    yield "R²", "above 0.95", f"{median[OURS]['r2']:.3f} (worst seed {worst_r2:.3f})"
    for name, claimed in CLAIMED_GAINS.items():
        updated = f" ({gain(name + UPDATED)}{UPDATED})" if name in FROZEN else ""
        yield f"RMSE below {name}", f"{claimed:.1%}", gain(name) + updated
    rival = min(median[name]["max_error"] for name in CLAIMED_GAINS)
    ours = f"{median[OURS]['max_error']:.3f}, against {rival:.3f} for the best of the others"
    yield "Largest error", "least of the four", ours
    yield "R² of LSSVR", "negative", f"{median['LSSVR']['r2']:.3f}"
    yield "RMSE below the last lab", "not compared", gain("Last lab")


def main():
    table = np.loadtxt(public_data() / "debutanizer.txt", skiprows=1)
    X, y = table[:, :-1], table[:, -1]
    scores = {
        name: [metrics.scores(y[HISTORY:], estimate) for estimate in runs]
        for name, runs in estimates(X, y).items()
    }
    median = {
        name: {key: np.median([run[key] for run in runs]) for key in runs[0]}
        for name, runs in scores.items()
    }
    print(f"Butane content, on all {len(y) - HISTORY:,} rows after a history of {HISTORY:,},")
    print(f"with a lab on one row in {LAB_EVERY}; medians of {len(SEEDS)} seeds.\n")
    print("| Model | RMSE | R² | Largest error |\n|---|--:|--:|--:|")
    for name, score in median.items():
        print(f"| {name} | {score['rmse']:.4f} | {score['r2']:.3f} | {score['max_error']:.3f} |")
    print("\n| Claim | Paper | Here |\n|---|---|---|")
    for claim in claims(median, min(run["r2"] for run in scores[OURS])):
        print("| " + " | ".join(claim) + " |")


if __name__ == "__main__":
    main()
