"""Spreadsheets."""

import re
import zipfile
from pathlib import Path

import fastexcel
import polars as pl

from softcore.data.reader import words
from softcore.data.reader.header import Row, find_header, holds_data
from softcore.data.reader.request import Request, check_size
from softcore.data.reader.table import SAMPLE_ROWS, Table, decoding

MAX_SHEET_CELLS = 60_000_000
MAX_UNPACKED = 2_000_000_000  # bytes


def sheet_tables(path: Path, sheet: str | None, request: Request) -> list[Table]:
    """The table on the named sheet, or on each visible sheet that has numbers."""
    with decoding(str(path)):
        _check_extent(path)
        book = fastexcel.read_excel(path.read_bytes())
        names = book.sheet_names
        if sheet is not None:
            if (name := words.find(sheet, names)) is None:
                raise words.unknown(str(path), "sheet", sheet, names)
            names = [name]
        grids = {name: _grid(book, name, hidden=sheet is not None) for name in names}
    tables = []
    for name, grid in grids.items():
        head = grid.head(SAMPLE_ROWS + (request.header_row or 0))
        rows: list[Row] = [[(cell or "").strip() for cell in row] for row in head.iter_rows()]
        if any(holds_data(cell) for row in rows for cell in row):
            tables.append(_table(grid, rows, f"{path}[{name}]", request.header_row))
    if not tables:
        raise ValueError(f"{path} has no sheet with rows of numbers.")
    return tables


def _table(grid: pl.DataFrame, rows: list[Row], source: str, header_row: int | None) -> Table:
    header = find_header(rows, source, None if header_row is None else header_row - 1)
    body = grid.with_row_index("line", 1).slice(header.start)
    return Table(
        source, header, lambda _: iter([body]), body.head(SAMPLE_ROWS), rows[: header.start]
    )


def _grid(book: fastexcel.ExcelReader, name: str, *, hidden: bool) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width or not (hidden or sheet.visible == "visible"):
        return pl.DataFrame()
    check_size(name, sheet.height, sheet.width)
    # Text converts to a float if it can, but never to a boolean: that tells numbers from text.
    floats, flags = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("float", "boolean")
    )
    columns: list[pl.Series] = []
    for text, exact, flag in zip(sheet.to_polars(), floats, flags, strict=True):
        # As text, a number is cut to nine decimals. An exponent keeps 1.234 from being 1,234.
        fractional = (flag.is_not_null() & (exact != exact.round())).fill_null(False)
        spelt = exact.cast(pl.String).str.replace(r"^(-?\d{1,3}\.\d{3})$", "${1}e0")
        columns.append(spelt.zip_with(fractional, text).alias(str(len(columns))))
    return pl.DataFrame(columns)


def _check_extent(path: Path) -> None:
    """Refuse a sheet too large to hold: one stray cell at its far corner would take 500 GB."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise ValueError(f"{path} unpacks to over {MAX_UNPACKED:,} bytes: export it as CSV.")
        for part in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            width = height = 0
            with archive.open(part) as file:
                while xml := file.read(1 << 24):
                    text = pl.Series([xml.decode("latin-1")])
                    cells = text.str.extract_all(r'c r="[A-Z]+\d+"[^>/]*>').explode().drop_nulls()
                    for letters in cells.str.extract("([A-Z]+)").unique():
                        number = sum((ord(c) - 64) * 26**at for at, c in enumerate(letters[:-9:-1]))
                        width = max(width, number)
                    rows = cells.str.extract(r"(\d+)").cast(pl.Float64).to_numpy()
                    height = max(height, int(rows.clip(max=1e9).max(initial=0)))
            if width * height > MAX_SHEET_CELLS:
                raise ValueError(
                    f"{path} has a sheet of {height:,} rows by {width:,} columns, over "
                    "the limit of "
                    f"{MAX_SHEET_CELLS:,} cells: delete stray cells, or export it as CSV."
                )
