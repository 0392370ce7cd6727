"""The target's results, taken from the tracks that hold them."""

from typing import Any

import numpy as np
import polars as pl

from softcore._arrays import Floats
from softcore.data.reader.held import true_samples
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.tracks import Track


def take_results(tracks: list[Track], target: str, receipt: Receipt) -> pl.DataFrame:
    """Move the target out of the tracks: `sampled_at`, `reported_at`, `value` and `batch`."""
    floats = dict.fromkeys(["sampled_at", "reported_at", "value"], pl.Float64())
    schema = pl.Schema({**floats, "batch": pl.String()})
    parts = [pl.DataFrame(schema=schema)]
    for index, track in enumerate(tracks):
        if target not in track.tags:
            continue
        values = track.tags.pop(target)
        columns = [track.time, track.reported, values, track.batch]
        part = pl.DataFrame(dict(zip(schema, columns, strict=True)), schema_overrides=schema)
        parts.append(part.drop_nulls("value").with_columns(pl.col("reported_at").fill_nan(None)))
        if not track.tags:
            continue
        # Labs written on rows of their own, between the tag rows, are not tag rows.
        drawn = values.is_not_null().to_numpy()
        alone = drawn.copy()
        for readings in track.tags.values():
            if alone.any():
                alone &= readings.is_null().to_numpy()
        if alone.sum() * 2 > drawn.sum():
            tracks[index] = track.take(np.flatnonzero(~alone))
    results = pl.concat(parts).filter(pl.col("value").is_not_nan())
    return results if results["reported_at"].count() else true_samples(results, target, receipt)


def at_rows(results: pl.DataFrame, time: Floats, batch: Any) -> Floats | None:
    """The results as a column beside the rows, if each was drawn at a row of its own."""
    rows = pl.DataFrame({"sampled_at": time, "batch": None if batch is None else batch.tolist()})
    rows = rows.cast({"batch": pl.String}).with_row_index("row")
    found = results.join(rows, ["sampled_at", "batch"], nulls_equal=True)
    if not len(results) == len(found) == found["row"].n_unique():
        return None
    y = np.full(len(time), np.nan)
    y[found["row"].to_numpy()] = found["value"].to_numpy()
    return y


def with_report_times(results: pl.DataFrame, delay: float | None, receipt: Receipt) -> pl.DataFrame:
    """Where the file gives no usable report time, the delay stands in, if there is one."""
    usable = (pl.col("reported_at") >= pl.col("sampled_at")).fill_null(False)
    lacking = len(results.filter(~usable))
    if delay is None:
        receipt.count("Labs left out for having no report time after the sample", lacking)
        return results.filter(usable)
    receipt.count("Labs with no report time after the sample, so given the lab delay", lacking)
    return results.with_columns(
        reported_at=pl.when(usable).then("reported_at").otherwise(pl.col("sampled_at") + delay)
    )
