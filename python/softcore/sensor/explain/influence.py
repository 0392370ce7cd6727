"""Which tags matter, and at what delay."""

from typing import Any, NamedTuple

import numpy as np

from softcore._arrays import Floats, Ints
from softcore.data import ProcessData
from softcore.data.labels import run_starts
from softcore.report.content import TagEffect, TagEffects
from softcore.report.words import count
from softcore.sensor.baselines import jumps
from softcore.sensor.explain.times import length

_MOST_LABS, _FEWEST_LABS = 2000, 10
_BANDS, _LEAST_REACH = 14, 40
_MOST_PICKS, _MOST_SHOWN = 30, 12
_LEAST_SHARE = 0.01


class Influence(NamedTuple):
    """Lags are in periods."""

    share: Floats  # of each tag
    profile: Floats  # shape (tags, bands)
    edges: Floats  # of the bands
    delay: Floats  # of each tag


def tag_effects(model: Any, tags: list[str], data: ProcessData, *, useful: bool) -> TagEffects:
    """The model's own account where it has one, and otherwise that of the data."""
    if hasattr(model, "lag_profile_"):
        found = Influence(model.relevance_, model.lag_profile_, model.lag_edges_, model.delay_)
        period, source = model.period_, "As the model sees it."
    else:
        found, tags, period = influence_in(data), data.tags, data.period
        source = "From how the labs move with the tags, whatever the model."
    order = np.argsort(-found.share, kind="stable")[:_MOST_SHOWN]
    shown = [
        TagEffect(
            tags[tag],
            float(found.share[tag]),
            length(data, found.delay[tag] * period),
            (found.profile[tag] / (found.profile[tag].max() or 1)).tolist(),
        )
        for tag in order[found.share[order] >= min(_LEAST_SHARE, 0.5 / len(tags))]
    ]
    caption = f"{source} A tag can stand in for another that moves with it, so this shows no cause."
    if not shown:
        caption = "No tag moves with the labs by more than chance."
    elif not useful:
        caption += " The sensor did not beat the labs alone, so read little into it."
    if shown and len(shown) < len(tags):
        caption += f" Not shown: {count(len(tags) - len(shown), 'tag')} with less effect."
    return TagEffects(caption, shown, [length(data, edge * period) for edge in found.edges])


def influence_in(data: ProcessData) -> Influence:
    """Forward selection among each tag's means over bands of lags, to explain the labs.

    What the lab before already explains is taken out first, so that a shared drift is no effect.
    """
    labs = data.reports[data.reports.row >= 0].final()
    labs = labs[~jumps(labs.value)][-_MOST_LABS:]
    spacing = np.median(np.diff(labs.row)) if len(labs) > 1 else 1
    reach = min(max(_LEAST_REACH, 2 * spacing), max(len(data) / max(len(data.batches), 4) / 2, 1))
    edges = np.unique(np.r_[0, np.geomspace(1, reach, _BANDS).round()])
    explained = np.zeros((len(data.tags), len(edges) - 1))
    if len(labs) >= _FEWEST_LABS and np.ptp(labs.value):
        y = labs.value - labs.value.mean()
        columns = np.column_stack([y, _band_means(data, labs.row, edges)])
        follows = labs.batch[1:] == labs.batch[:-1]
        if follows.sum() >= _FEWEST_LABS:
            columns = (columns[1:] - y[1:] @ y[:-1] / (y @ y) * columns[:-1])[follows]
        columns -= columns.mean(axis=0)
        explained = _forward_selection(columns[:, 1:], columns[:, 0]).reshape(explained.shape)
    middles = (edges[:-1] + edges[1:] - 1) / 2
    share = explained.sum(axis=1) / (explained.sum() or 1)
    return Influence(share, explained, edges, middles[explained.argmax(axis=1)])


def _band_means(data: ProcessData, rows: Ints, edges: Floats) -> Floats:
    """Shape (rows, tags × bands). No band reaches out of its batch."""
    starts = run_starts(data.batch_ids)
    first = starts[np.searchsorted(starts, rows, side="right") - 1][:, None]
    elapsed = np.r_[0, np.cumsum(np.maximum(np.diff(data.clock), 0))] / data.period
    after = np.searchsorted(elapsed, elapsed[rows, None] - edges + 0.5)
    stop = np.maximum(after[:, :-1], first + 1)
    start = np.clip(after[:, 1:], first, stop - 1)
    means = np.zeros((len(rows), len(data.tags), len(edges) - 1))
    for tag, readings in enumerate(data.X.T):
        known = readings[np.isfinite(readings)]
        if len(known):
            low, middle, high = np.quantile(known[:: len(known) // 20_000 + 1], [0.005, 0.5, 0.995])
            sums = np.r_[0, np.cumsum(np.nan_to_num(readings.clip(low, high) - middle))]
            means[:, tag] = (sums[stop] - sums[start]) / (stop - start)
    return means.reshape(len(rows), -1)


def _forward_selection(columns: Floats, y: Floats) -> Floats:
    """The sum of squares that each column explains on entering, while that is more than chance."""
    explained, labs = np.zeros(columns.shape[1]), len(y)
    # The extended BIC, which charges for the number of candidates too.
    least_share = -np.expm1(-(np.log(labs) + 2 * np.log(len(explained))) / labs)
    vanished, exact = 1e-9 * (columns**2).sum(axis=0), 1e-12 * (y @ y)
    for _ in range(min(_MOST_PICKS, labs // 5)):
        squares = np.einsum("ij,ij->j", columns, columns)
        gains = (y @ columns) ** 2 / np.where(squares > vanished, squares, np.inf)
        best = gains.argmax()
        if gains[best] <= max(least_share * (y @ y), exact):
            break
        explained[best] = gains[best]
        unit = columns[:, best] / np.sqrt(squares[best])
        y, columns = y - unit * (unit @ y), columns - np.outer(unit, unit @ columns)
    return explained
