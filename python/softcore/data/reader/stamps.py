"""The columns that say when: finding them, and turning them into times."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from softcore._arrays import Floats
from softcore.data.clock import seconds
from softcore.data.reader import dates, words
from softcore.data.reader.header import DATED
from softcore.data.reader.table import Table

_SERIAL_1970 = 25569  # a spreadsheet's number for 1970-01-01
_EPOCH_SCALES = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_TIME_UNIT = re.compile(r"(?:^|[\W_])(ms|s|sec|seconds?|min|minutes?|h|hrs?|hours?|d|days?)\W*$")


@dataclass(frozen=True)
class Stamp:
    """One time for each row, in one column or spread over several."""

    columns: tuple[str, ...]
    form: str  # "text", "calendar", "serial", "clock", "number", or a key of _EPOCH_SCALES
    name: str
    unit: float | None = None  # the seconds in one unit of an undated time

    @property
    def dated(self) -> bool:
        return self.form not in ("clock", "number")

    def describe(self) -> str:
        if self.form in _EPOCH_SCALES:
            return f"{self.form} since 1970"
        forms = {"serial": "spreadsheet serial dates", "clock": "a clock, in seconds"}
        return forms.get(self.form, "dates" if self.dated else "plain numbers")

    def text(self, chunk: pl.DataFrame) -> pl.Series:
        """The stamp as it is written."""
        first, *rest = (chunk[column].cast(pl.String) for column in self.columns)
        if self.form == "calendar":
            parts = [part.str.strip_chars().str.strip_suffix(".0").str.zfill(2) for part in rest]
            text = first.str.strip_chars().str.strip_suffix(".0")
            for mark, part in zip("-- ::", parts, strict=False):
                text = text + mark + part
            return text + (":00" if len(parts) == 3 else "")
        if not rest or self.form != "text":
            return first
        # A workbook gives each date a midnight, and each time of day a date.
        day = first.str.replace(r"[ T]00:00:00(\.0+)?$", "")
        clock = rest[0].str.replace(r"^(1899|190[04])-\d\d-\d\d ", "").str.strip_chars()
        # A log sheet gives the date on each day's first row only.
        return (day.forward_fill() + " " + clock).fill_null(day)

    def read(self, chunk: pl.DataFrame, order: str) -> pl.DataFrame:
        """Each row's `wall` time (a float, if undated) and its UTC `offset` where that is known."""
        cells = chunk[self.columns[0]]
        offset = 0 if re.search(r"(utc|gmt)(?!\s*[-+])", self.name.lower()) else None
        if isinstance(cells.dtype, pl.Datetime) and len(self.columns) == 1:
            if cells.dtype.time_zone:
                cells, offset = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None), 0
            wall = cells
        elif self.form in ("text", "calendar"):
            parsed = dates.parse(self.text(chunk), order)
            return parsed if offset is None else parsed.with_columns(pl.col("offset").fill_null(0))
        elif self.form == "clock":
            wall = dates.split(cells, clock_only=True)["clock"] / 1e6
        elif self.form == "number":
            wall = _floats(cells)
        else:
            if self.form == "serial":
                days = sum(_floats(chunk[column]) for column in self.columns)
                micro = ((pl.Series(days) - _SERIAL_1970) * 86400).round() * 1e6
            else:
                micro, offset = (_floats(cells) * (1e6 / _EPOCH_SCALES[self.form])).round(), 0
            wall = (
                micro.set(~micro.is_between(0, 7e15), None).cast(pl.Int64).cast(pl.Datetime("us"))
            )
        return wall.to_frame("wall").with_columns(offset=pl.lit(offset, pl.Int64))


def _floats(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        grouped = r"^(\d+)[., ](\d{3})([.,]\d+)$"
        cells = cells.str.strip_chars().str.replace(grouped, "${1}${2}${3}").str.replace(",", ".")
    values = cells.cast(pl.Float64, strict=False)
    return values.set(~(values.abs() < 1e20), None)


def find_stamps(table: Table, among: Collection[str]) -> list[Stamp]:
    """Every time in these columns, from left to right. Undated ones count only if none is dated."""
    calendar = [table.called(part, among)[:1] for part in words.CALENDAR]
    stamps = []
    clocks = [column for column in among if table.kinds[column] == "clock"]
    for column in among:
        kind, name = table.kinds[column], table.titles[column]
        beside = [str(int(column) + step) for step in (1, -1)]
        if kind in DATED:
            clock = next((c for c in beside if c in among and _is_clock(table, c)), None)
            clock = clock or (clocks[0] if len(clocks) == 1 else None)
            if clock and all(_is_whole_day(cell) for cell in table.cells[column][-20:]):
                stamps.append(
                    Stamp((column, clock), "text", f"{name} {table.titles[clock]}".strip())
                )
            else:
                stamps.append(Stamp((column,), "text", name))
        elif kind == "number" and (form := _numeric_form(table, column)):
            after = beside[0]
            timely = (
                after in among
                and len(table.titles[after]) > 2
                and table.titles[after] in words.TIME
            )
            joined = timely and (
                _is_clock(table, after)
                if form == "text"
                else bool((_sample(table, after) <= 1).all())
            )
            stamps.append(Stamp((column, after) if joined else (column,), form, name))
    taken = {stamp.columns[1] for stamp in stamps if len(stamp.columns) > 1}
    written = [s for s in stamps if s.columns[0] not in taken]
    if written:
        return written
    if all(calendar[:3]):
        parts = calendar[: [*calendar, []].index([])]
        return [Stamp(tuple(part[0] for part in parts), "calendar", table.titles[parts[0][0]])]
    if clocks:
        return [Stamp((column,), "clock", table.titles[column], 1.0) for column in clocks]
    # T, Ts and Tmin are temperatures.
    elapsed = [
        c
        for c in table.called(words.ELAPSED, among)
        if not re.match(r"T(\W|_|s|h|min|$)", table.titles[c])
    ]
    return [undated(table, column) for column in elapsed if _runs_one_way(table, column)]


def undated(table: Table, column: str) -> Stamp:
    """A column of plain numbers as the time."""
    title = table.titles[column]
    unit = _TIME_UNIT.search(f"{title} {table.header.units[int(column)]}".strip().lower())
    return Stamp((column,), "number", title, seconds(f"1{unit[1]}", "unit") if unit else None)


def _is_whole_day(cell: str) -> bool:
    return dates.kind_of(re.sub(r"[ T]00:00:00(\.0+)?$", "", cell)) != "stamp"


def _is_clock(table: Table, column: str) -> bool:
    """Whether a column beside a date holds times of day. Those like 10.11.00 pass for dates too."""
    cells = table.cells[column]
    dotted = sum(bool(re.fullmatch(r"[0-2]?\d\.[0-5]\d(\.[0-5]\d)?", cell)) for cell in cells)
    title = table.titles[column]
    named = len(title) > 2 and title in words.TIME and title not in words.DATE
    return table.kinds[column] == "clock" or (named and dotted * 2 > len(cells))


def _sample(table: Table, column: str) -> Floats:
    return _floats(pl.Series(table.cells[column], dtype=pl.String)).drop_nulls().to_numpy()


def _runs_one_way(table: Table, column: str) -> bool:
    steps = np.sign(np.diff(_sample(table, column)))
    return table.kinds[column] == "number" and abs(steps.sum()) >= max(
        0.6 * abs(steps).sum(), len(steps) > 0
    )


def _numeric_form(table: Table, column: str) -> str | None:
    """How a column of numbers stands for dates, if it does."""
    title = table.titles[column]
    named = title in words.DATE or title in words.TIME
    named |= title in words.SAMPLED or title in words.REPORTED
    if (not named and column != "0") or title in words.BOOKKEEPING:
        return None
    values = _sample(table, column)
    if not len(values) or (title and title in words.COUNTER) or title in words.VALUE:
        return None
    steps = np.diff(values)
    even = (
        len(steps) > 2 and steps[0] and np.isclose(steps, np.median(steps), rtol=0.02).mean() > 0.8
    )
    # A totaliser or a running time can have such values too.
    sure = title in words.DATE or (title in words.ELAPSED and not undated(table, column).unit)
    if not (sure or even or (named and len(title) > 1 and _runs_one_way(table, column))):
        return None
    low, high = np.quantile(values, [0.1, 0.9], method="nearest")
    whole = (values % 1 == 0).all()
    if all(
        re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?(\.0)?", cell)
        for cell in table.cells[column][:5]
    ):
        return "text"
    if 30_000 < low <= high < 60_000 and (sure or not whole) and not undated(table, column).unit:
        return "serial"
    return next(
        (form for form, scale in _EPOCH_SCALES.items() if 6e8 < low / scale <= high / scale < 4e9),
        None,
    )
