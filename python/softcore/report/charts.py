"""The numbers behind the charts, thinned so that the page's size does not grow with the data."""

import html
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softcore._arrays import Floats, Ints
from softcore.report.content import STATUSES, Lines, Series

STRETCHES = 2000
MOST_LABS = 1500
_MOST_BREAKS = 300
_MOST_BATCH_LABELS = 30


def replay_charts(series: Series) -> dict[str, Any]:
    """What `report.js` draws of a replay."""
    shown = _shown_labs(series)
    at, held = series.lab_rows[shown], series.held[shown]
    # A slipped decimal point must not flatten the picture, so held labs do not set its range.
    seen = np.r_[series.value, series.labs[~series.held]]
    low, high = float(seen.min()), float(seen.max())
    span = (high - low) or abs(high) or 1.0
    decimals = 5 - int(np.floor(np.log10(span)))

    def rounded(values: Floats) -> list[float]:
        return list(values.round(decimals).tolist())

    rows = np.union1d(_extremes(series.value), at)
    starts = series.starts if len(series.starts) <= _MOST_BREAKS else series.starts[:0]
    rows = np.union1d(rows, np.r_[starts, starts - 1])
    bands = {"value": series.value, "lower": series.lower, "upper": series.upper}
    batches = series.batches if len(series.batches) <= _MOST_BATCH_LABELS else ()
    return {
        "dated": series.x.dtype.kind == "M",
        "xTitle": series.x_title,
        "range": [low - 0.12 * span, high + 0.12 * span],
        "rows": {"x": _times(series.x[rows])} | {k: rounded(v[rows]) for k, v in bands.items()},
        "breaks": np.searchsorted(rows, starts).tolist(),
        "status": _status_runs(series, starts),
        # Plotly reads tags such as <a> in its labels.
        "batches": [
            [_times(series.x[[row]])[0], html.escape(label, quote=False)] for row, label in batches
        ],
        "labs": {
            "x": _times(series.x[at]),
            "lab": series.labs[shown].tolist(),
            "held": held.tolist(),
            "free": rounded(series.free[shown]),
            **{name: rounded(values[at]) for name, values in bands.items()},
        },
        "coverage": _coverage(series),
    }


def line_chart(lines: Lines) -> dict[str, Any]:
    finite = np.where(np.isfinite(lines.y), lines.y, np.array(None))
    return lines._asdict() | {"x": lines.x.tolist(), "y": finite.tolist()}


def coverage_window(labs: int) -> int:
    """How many labs the running coverage looks back over."""
    return min(labs, max(20, labs // 10))


def _times(x: NDArray[Any]) -> list[Any]:
    if x.dtype.kind == "M":
        whole_seconds = (x == x.astype("datetime64[s]")).all()
        x = np.datetime_as_string(x, unit="s" if whole_seconds else "ms")
    return list(x.tolist())


def _stretches(values: NDArray[Any]) -> NDArray[Any]:
    """`values` in at most STRETCHES rows of equal length; the last one repeats to fill up."""
    length = -(-len(values) // STRETCHES)
    return np.pad(values, (0, -len(values) % length), mode="edge").reshape(-1, length)


def _extremes(values: Floats) -> Ints:
    """The first and last rows, and the lowest and highest of each stretch: no spike is lost."""
    table = _stretches(values)
    first = np.arange(len(table)) * table.shape[1]
    ends = [0, len(values) - 1]
    return np.unique(np.r_[ends, first + table.argmin(axis=1), first + table.argmax(axis=1)])


def _shown_labs(series: Series) -> Ints:
    """Labs spread evenly, with the held ones and the worst misses."""
    labs = len(series.labs)
    if labs <= MOST_LABS:
        return np.arange(labs)
    miss = np.where(series.held, np.inf, abs(series.labs - series.value[series.lab_rows]))
    even = np.linspace(0, labs - 1, MOST_LABS - 30).astype(np.int64)
    return np.union1d(even, np.argsort(miss)[-30:])


def _status_runs(series: Series, starts: Ints) -> list[tuple[str, list[list[Any]]]]:
    """For each status, the first and last time of each run of stretches in which it is worst."""
    table, x = _stretches(series.status), series.x
    worst, length = table.max(axis=1), table.shape[1]
    firsts = np.union1d(np.flatnonzero(np.diff(worst, prepend=-1)) * length, starts)
    nexts = np.r_[firsts[1:], len(x)]
    # A status lasts until the next row, but not through a gap.
    lasts = nexts - (np.isin(nexts, starts) | (nexts == len(x)))
    runs = [list(run) for run in zip(_times(x[firsts]), _times(x[lasts]), strict=True)]
    return [
        (name, [runs[run] for run in np.flatnonzero(worst[firsts // length] == code)])
        for code, name in enumerate(STATUSES)
    ]


def _coverage(series: Series) -> dict[str, list[Any]]:
    rows, labs = series.lab_rows[~series.held], series.labs[~series.held]
    if not len(labs):
        return {"x": [], "share": []}
    window = coverage_window(len(labs))
    inside = np.r_[0, np.cumsum((series.lower[rows] <= labs) & (labs <= series.upper[rows]))]
    share = (inside[window:] - inside[:-window]) / window
    shown = _extremes(share)
    return {
        "x": _times(series.x[rows[window - 1 :][shown]]),
        "share": share[shown].round(3).tolist(),
    }
