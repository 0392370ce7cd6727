"""The default sensor's accuracy on the public data: `python -m benches.accuracy [PART ...]`."""

import sys
import warnings
from dataclasses import replace

import numpy as np

from benches.cases import CASES
from benches.papers.batches import penicillin, yeast
from benches.peers import Peers
from softcore import SoftSensor, metrics, replay_batches


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))


def peers():
    """Against the best of seven tuned peers, picked with hindsight for each case."""
    heading("Case", "RMSE", "Best peer", "÷ best peer", "÷ last lab", "Coverage")
    ratios = []
    for name, load in CASES.items():
        case = load()
        with warnings.catch_warnings(action="ignore"):  # ikpls warns of low rank in tiny windows
            estimates = Peers(case).estimates()
        errors = {peer: case.rmse(value[case.history :]) for peer, value in estimates.items()}
        result, best = case.replay(), min(errors, key=errors.get)
        error = case.rmse(result.value)
        ratios.append(error / errors[best])
        coverage = metrics.coverage(case.truth[case.history :], result.lower, result.upper)
        against = f"{ratios[-1]:.2f}", f"{error / errors['last lab']:.2f}"
        row(name, f"{error:.3g}", best, *against, f"{coverage:.3f}")
    row("**Geometric mean**", "", "", f"**{np.exp(np.log(ratios).mean()):.3f}**", "", "")


def with_typos(case, seed):
    """The error with 3% of the labs multiplied or divided by ten."""
    random, drawn, labs = np.random.default_rng(seed), np.isfinite(case.labs), case.labs.copy()
    wrong = random.choice(np.flatnonzero(drawn), round(0.03 * drawn.sum()), replace=False)
    labs[wrong] *= random.choice([10, 0.1], len(wrong))
    return case.rmse(replace(case, labs=labs).replay().value)


def with_dead_tag(case, tag):
    """The error once `tag` reads −9999, over that of a sensor that never had it."""
    dies = case.history + (len(case.X) - case.history) // 4
    case = replace(case, truth=np.where(np.arange(len(case.X)) < dies, np.nan, case.truth))
    broken = case.X.copy()
    broken[dies:, tag] = -9999
    dead, never = (replace(case, X=X).replay().value for X in (broken, np.delete(case.X, tag, 1)))
    return case.rmse(dead) / case.rmse(never)


def with_few_labs(case, count):
    """The error from a history of `count` labs, over the better of the last lab and the mean."""
    drawn = np.flatnonzero(np.isfinite(case.labs))
    case, labs = replace(case, history=drawn[count - 1] + case.delay + 1), case.labs[drawn]
    known = np.searchsorted(drawn + case.delay, np.arange(case.history, len(case.X)))
    free = labs[known - 1], np.cumsum(labs)[known - 1] / known, labs[:count].mean()
    return case.rmse(case.replay().value) / min(map(case.rmse, free))


def faults():
    """Each figure is a ratio of errors."""
    heading("Case", "Typos, median", "Typos, worst", "Dead tag", "10 labs", "20 labs", "40 labs")
    for name, load in CASES.items():
        case = load()
        clean = case.replay()
        typos = np.array([with_typos(case, seed) for seed in range(5)]) / case.rmse(clean.value)
        top = clean.model.relevance_.argmax()
        dead = f"{with_dead_tag(case, top):.2f}" if case.X.shape[1] > 1 else ""
        few = [f"{with_few_labs(case, count):.2f}" for count in (10, 20, 40)]
        row(name, f"{np.median(typos):.2f}", f"{typos.max():.2f}", dead, *few)


def batches():
    """Leaving out one batch at a time."""
    heading("Case", "RMSE", "Coverage")
    fermented = yeast()
    for name, (data, truth) in {
        "Penicillin, a lab on every row": penicillin(every=1, delay=0),
        "Penicillin, every 12 h, 4 h late": penicillin(),
        "The same with 2% lab noise": penicillin(noise=0.02),
        "Yeast": (fermented, fermented.y),
    }.items():
        result = replay_batches(SoftSensor(), data)
        scores = metrics.scores(truth, result.value, result.lower, result.upper)
        row(name, f"{scores.rmse:.3f}", f"{scores.coverage:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, faults, batches)}
    for name in sys.argv[1:] or parts:
        parts[name]()
