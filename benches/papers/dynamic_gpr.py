"""Dynamic GPR beside its baselines, leaving out one batch at a time."""

import numpy as np

from benches.papers.batches import penicillin, yeast
from softcore import ProcessData, SoftSensor, replay_batches
from softcore.models import DynamicGPR, GaussianProcess


def last_lab(data):
    """The batch's latest reported lab. Until there is one, the other batches' mean first lab."""
    labs, held = data.reports.final(), np.empty(len(data))
    firsts = {batch: labs.value[labs.batch == batch][0] for batch in np.unique(labs.batch)}
    for batch in firsts:
        rows, own = np.flatnonzero(data.batch_ids == batch), labs[labs.batch == batch]
        start = np.mean([value for other, value in firsts.items() if other != batch])
        held[rows] = np.r_[start, own.value][np.searchsorted(own.due, rows, side="right")]
    return held


def age_alone(data):
    """The same batches with only the first tag, which is their age."""
    return ProcessData(data.X[:, :1], time=data.time, batch=data.batch, labs=data.labs)


def table(title, data, truth, **more_models):
    """Print each method's scores, pooled over the rows where `truth` is known."""
    known = np.isfinite(truth)
    print(f"\n### {title}\n\n| Method | RMSE | Coverage | Mean interval width |\n|---|---|---|---|")
    methods = [
        ("`DynamicGPR()`", DynamicGPR(), data),
        *((name, model, data) for name, model in more_models.items()),
        ("Static GP, with bias update", GaussianProcess(), data),
        ("Batch age alone, with bias update", GaussianProcess(), age_alone(data)),
    ]
    for name, model, given in methods:
        result = replay_batches(SoftSensor(model), given)
        rmse = np.sqrt(np.nanmean((result.value - truth) ** 2))
        coverage = ((result.lower <= truth) & (truth <= result.upper))[known].mean()
        width = (result.upper - result.lower)[known].mean()
        print(f"| {name} | {rmse:.3f} | {coverage:.1%} | {width:.3f} |", flush=True)
    print(f"| Last lab | {np.sqrt(np.nanmean((last_lab(data) - truth) ** 2)):.3f} | | |")


def main():
    paper = {"The paper's structure": DynamicGPR(structure="level")}
    table("Penicillin: a lab on every row, no delay", *penicillin(every=1, delay=0), **paper)
    table("Penicillin: a lab every 12 h, 4 h late", *penicillin(), **paper)
    table("Penicillin: the same, with 2% lab noise", *penicillin(noise=0.02))
    data = yeast()
    table("Yeast: scored on its labs, taken to be 1 h late", data, data.y)


if __name__ == "__main__":
    main()
