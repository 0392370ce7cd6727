"""From what the user names (paths, patterns, frames) to tables."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from softcore._paths import matching_files
from softcore.data.reader.delimited import text_table
from softcore.data.reader.header import Header
from softcore.data.reader.request import Request, check_size
from softcore.data.reader.table import SAMPLE_ROWS, Plain, Table, decoding
from softcore.data.reader.workbook import sheet_tables

_CHUNK_CELLS = 4_000_000


def open_tables(given: Any, name: str, sheet: str | None, request: Request) -> list[list[Table]]:
    """The tables of each file or frame. Only a workbook has more than one."""
    if isinstance(given, list | tuple) and given:
        return [tables for one in given for tables in open_tables(one, name, sheet, request)]
    if not isinstance(given, str | os.PathLike):
        return [[_typed_table(_as_polars(given, name), f"the {name} frame")]]
    files = []
    for path, batch in matching_files(os.fspath(given)):
        files.append(_file_tables(path, sheet, request))
        for table in files[-1]:
            table.batch = batch
    return files


def _file_tables(path: Path, sheet: str | None, request: Request) -> list[Table]:
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file: name one, or several as in 'folder/*.csv'.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return sheet_tables(path, sheet, request)
    if magic == b"PAR1":
        with decoding(str(path)):
            return [_typed_table(pl.scan_parquet(path, glob=False), str(path))]
    return [text_table(path, request)]


def _as_polars(given: Any, name: str) -> pl.LazyFrame:
    if isinstance(given, pl.DataFrame | pl.LazyFrame):
        return given.lazy()
    if nw.dependencies.is_pandas_series(given):
        given = given.to_frame()
    if not nw.dependencies.is_pandas_dataframe(given):
        raise ValueError(f"{name} must be a path, or a pandas or polars frame; got {given!r:.60}.")
    if given.index.dtype.kind != "i" or given.index.name is not None:
        given = given.reset_index(allow_duplicates=True)
    columns: dict[str, pl.Series] = {}
    for position, (key, column) in enumerate(given.items()):
        title = " ".join(map(str, key)).strip() if isinstance(key, tuple) else key
        zone = getattr(column.dtype, "tz", None)
        named = getattr(zone, "key", None)
        # Dates in a zone with no name go as text, which shows that they are at its midnight.
        days = zone and not named and not column.head(SAMPLE_ROWS).dt.hour.any()
        if column.dtype.kind in "Mm" and not days:
            cells = pl.Series(column.to_numpy(f"{column.dtype.kind}8[us]"))  # in UTC, if zoned
            cells = cells.dt.convert_time_zone(named or "UTC") if zone else cells
        elif column.dtype.kind in "biuf":
            cells = pl.Series(column.to_numpy(float, na_value=float("nan")), nan_to_null=True)
        else:
            texts = column.astype(str).to_numpy(object, copy=True)
            texts[column.isna().to_numpy()] = None
            cells = pl.Series(texts.tolist(), dtype=pl.String)
        columns[f"{title}_{position + 1}" if str(title) in columns else str(title)] = cells
    return pl.LazyFrame(columns)


def _typed_table(frame: pl.LazyFrame, source: str) -> Table:
    """A table that knows its names and types already."""
    schema = frame.collect_schema()
    check_size(source, 0, len(schema))
    frame = frame.select(
        _simplified(pl.nth(column), dtype).alias(str(column))
        for column, dtype in enumerate(schema.dtypes())
    ).with_row_index("line", 1)

    def chunks(_: Plain) -> Iterator[pl.DataFrame]:
        with decoding(source):
            yield from frame.collect_batches(chunk_size=_CHUNK_CELLS // max(len(schema), 10))

    sample = frame.head(SAMPLE_ROWS).collect()
    if sample.is_empty() or not schema:
        raise ValueError(f"{source} has no rows.")
    names = [" ".join(name.split()) for name in schema]
    units = ["s" if dtype == pl.Duration else "" for dtype in schema.dtypes()]
    return Table(source, Header(names, units, 0, None), chunks, sample)


def _simplified(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A column as floats, datetimes or text."""
    if dtype.is_numeric() or dtype == pl.Boolean:
        return column if dtype.is_integer() else column.cast(pl.Float64)
    if dtype in (pl.Datetime, pl.Date):  # polars cannot print a time that is far out of range
        time = column.dt.cast_time_unit("us") if dtype == pl.Datetime else column
        days = time.to_physical() / (86400e6 if dtype == pl.Datetime else 1)
        time = pl.when(days.abs() < 100_000).then(time)
        return time if dtype == pl.Datetime else time.cast(pl.String)
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return pl.repeat(None, pl.len(), dtype=pl.String)
    return column.cast(pl.String)
