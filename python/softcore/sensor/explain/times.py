"""Times and delays as the plant's people read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from softcore.data import ProcessData
from softcore.data.labels import label_text
from softcore.report.words import count, duration


def wall_clock(data: ProcessData, rows: Any = slice(None)) -> NDArray[Any]:
    """The times of `rows`, in the plant's zone where it is known."""
    if not (data.dated and data.timezone):
        return np.asarray(data.time[rows])
    import polars as pl

    local = pl.Series(data.time[rows]).dt.replace_time_zone("UTC").dt
    return local.convert_time_zone(data.timezone).dt.replace_time_zone(None).to_numpy()


def when(data: ProcessData, row: int) -> str:
    time = wall_clock(data, [row])[0]
    if data.dated:
        moment = time.astype("datetime64[s]").item()
        text = f"{moment.day} {moment:%b %Y %H:%M}" + (f":{moment:%S}" if data.period < 60 else "")
    else:
        text = f"time {time:.10g}" if data.timed else f"row {time:,}"
    return text if data.batch is None else f"{text} in batch {label_text(data.batch[row])}"


def extent(data: ProcessData) -> str:
    """The batches of `data`, or its first and last time."""
    if data.batch is not None:
        return count(len(data.batches), "batch", "batches")
    return f"{when(data, 0)} to {when(data, -1)}"


def length(data: ProcessData, span: float) -> str:
    """A span of the clock of `data`."""
    if data.dated:
        return duration(span) if span else "0"
    return f"{span:.3g} time units" if data.timed else count(round(span), "row")
