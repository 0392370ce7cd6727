"""CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import polars as pl

from softcore.data.process_data import ProcessData

_FORMULA = r"^(\s*[-=+@]|[\t\r])"
_ROWS_AT_ONCE = 20_000


def row_columns(data: ProcessData) -> list[tuple[str, Any]]:
    """The columns that say which row is which: `time`, `batch` and `grade`, where there are any."""
    time = pl.Series(data.time)
    if data.dated and data.timezone:
        time = time.dt.replace_time_zone("UTC").dt.convert_time_zone(data.timezone)
    columns = [("time", time if data.timed else None), ("batch", data.batch), ("grade", data.grade)]
    return [(name, values) for name, values in columns if values is not None]


def write_csv(columns: Iterable[tuple[str, Any]], file: IO[str]) -> None:
    """Write (name, values) pairs. NaN is blank, and text that would run as a formula gets a `'`."""
    names: list[str] = []
    series: list[pl.Series] = []
    for name, values in columns:
        names.append(re.sub(_FORMULA, r"'\1", name))
        series.append(_cells(values).alias(str(len(series))))
    file.write(pl.DataFrame([names], orient="row").write_csv(include_header=False))
    for rows in pl.DataFrame(series).iter_slices(_ROWS_AT_ONCE):
        file.write(rows.write_csv(include_header=False))


def _cells(values: Any) -> pl.Series:
    if isinstance(values, np.ndarray) and values.dtype.kind == "O":
        values = [None if value is None else str(value) for value in values]
    cells = pl.Series(values)
    if isinstance(cells.dtype, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if cells.dtype.time_zone else ""))
    if cells.dtype.is_numeric():
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    return cells.cast(pl.String).str.replace(_FORMULA, "'${1}")
