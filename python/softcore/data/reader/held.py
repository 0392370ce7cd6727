"""Lab results that a historian has spread over every row, by holding or by interpolating.

Counted as labs, such rows would tell a sensor the answer before the lab knew it.
"""

import numpy as np
import polars as pl

from softcore._arrays import Floats, Ints
from softcore.data.labels import run_starts
from softcore.data.reader.receipt import Receipt

_ENOUGH = 20  # rows that add nothing; fewer could be chance


def true_samples(results: pl.DataFrame, target: str, receipt: Receipt) -> pl.DataFrame:
    """The results that are samples, which is all of them unless the column is clearly filled in."""
    rows = results.unique(["batch", "sampled_at"], keep="last").sort("batch", "sampled_at")
    if len(rows) < _ENOUGH:
        return results
    values = rows["value"].to_numpy()
    batches = run_starts(rows["batch"].rle_id().to_numpy())
    if len(batches) > 1 and np.isin(run_starts(values), batches).all():
        kept, how = (
            np.r_[batches[1:], len(rows)] - 1,
            "has one value for each batch, so its last row",
        )
    elif len(kept := _steps(values)):
        how = "is held from one result to the next, so each change"
    elif len(kept := _corners(values)):
        how = "runs in straight lines between results, so each corner"
    if not len(kept) or len(rows) - len(kept) < _ENOUGH:
        return results
    receipt.remark(
        f"{target} {how} is taken as a sample: {len(kept)} of {len(rows)} rows. "
        "The lab's own file would give the true sample times."
    )
    return rows.select(pl.all().gather(kept))


def _steps(values: Floats) -> Ints:
    """Where a held value changes; nowhere, if the repeats may be those of a coarse measurement."""
    starts = run_starts(values)
    runs = np.diff(starts[1:])  # the export cuts the first and the last short
    # A coarse measurement flickers between neighbouring values, in runs of any length.
    if len(runs) < 2 or (runs == 1).mean() > 0.1:
        return starts[:0]
    resolution = np.diff(np.unique(values)).min()
    leaps = np.median(np.abs(np.diff(values[starts]))) > 1.5 * resolution
    short, usual = np.quantile(runs, [0.1, 0.5])
    if not (leaps or 2 * short >= usual or usual >= _ENOUGH):
        return starts[:0]
    return starts if starts[1] >= usual else starts[1:]  # that one was drawn before the export


def _corners(values: Floats) -> Ints:
    """The row at or before each corner, if straight lines between a few explain all the rest."""
    bends = np.abs(np.diff(values, 2))
    rounding = 3 * np.quantile(bends, 0.75) + 1e-9 * np.abs(values).max()
    bent = np.flatnonzero(bends > rounding) + 1
    corners = bent[np.diff(bent, prepend=-2) > 1]  # one between two rows bends both
    if len(corners) < 5 or len(bent) > 2 * len(corners):
        return corners[:0]
    knots = np.r_[0, bent, len(values) - 1]
    misfit = np.abs(np.interp(np.arange(len(values)), knots, values[knots]) - values)
    straight = np.quantile(misfit, 0.9) < min(rounding, 0.01 * values.std())
    sloping = (np.diff(values) != 0).mean() > 0.5
    return corners if straight and sloping else corners[:0]
