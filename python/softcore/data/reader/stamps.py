"""The columns that say when: finding them, and turning them into times."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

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
_COMPACT = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d\d){0,3}")
_TEMPERATURE = re.compile(r"T(\W|_|s|h|min|$)")


@dataclass(frozen=True)
class Stamp:
    """One time for each row, in one column or spread over several."""

    columns: tuple[str, ...]
    form: str  # "text", "calendar", "serial", "clock", "number", or a key of _EPOCH_SCALES
    name: str
    unit: float | None = None  # the seconds in one unit of an undated time
    clock: str | None = None  # of a second column: "text", "seconds", "hhmm" and so on
    offset: int | None = None  # microseconds ahead of UTC, by its name or its unit
    offsets: str | None = None  # the column that gives each row's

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
        parts = pl.col(self.columns).cast(pl.String)
        return chunk.select(pl.concat_str(parts, separator=" ")).to_series()

    def read(self, chunk: pl.DataFrame, order: str) -> pl.DataFrame:
        """Each row's `wall` time (a float, if undated) and its UTC `offset` where that is known."""
        cells = chunk[self.columns[0]]
        offset: int | pl.Series | None = self.offset
        if offset is None and self.offsets and self.offsets in chunk:
            zones = chunk[self.offsets].cast(pl.String)
            known = {zone: offset_of(zone) for zone in zones.drop_nulls().unique()}
            offset = zones.replace_strict(known, default=None, return_dtype=pl.Int64)
        if self.clock:  # a log sheet gives the date on each day's first row only
            day = replace(self, clock=None).read(cells.forward_fill().to_frame(), order)
            clock = _time_of_day(chunk[self.columns[1]], self.clock)
            since = clock["clock"].set(~clock["clock"].is_between(0, 86400e6), None)
            since += clock["overnight"].cast(pl.Int64) * 86_400_000_000
            wall = day["wall"] + since.cast(pl.Duration("us"))
            times = pl.DataFrame([wall, clock["offset"]])
        elif isinstance(cells.dtype, pl.Datetime):
            if cells.dtype.time_zone:
                cells, offset = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None), 0
            times = cells.to_frame("wall")
        elif self.form == "calendar":
            times = dates.parse(_joined([_digits(chunk[part]) for part in self.columns]), order)
        elif self.form == "text":
            times = dates.parse(cells if cells.dtype == pl.String else _digits(cells), order)
        elif self.form == "clock":
            # A workbook counts the hours past 24 as days of 1900.
            days = cells.cast(pl.String).str.head(10).str.to_date("%Y-%m-%d", strict=False)
            days = days.to_physical() + _SERIAL_1970 - 1
            days = days.fill_null(0) * (days.drop_nulls().n_unique() > 1)
            times = (_time_of_day(cells, "text")["clock"] / 1e6 + days * 86400.0).to_frame("wall")
        elif self.form == "number":
            times = _floats(cells).to_frame("wall")
        elif self.form == "serial":
            times = _since_1970(((_floats(cells) - _SERIAL_1970) * 86400).round() * 1e6)
        else:
            times, offset = _since_1970(_floats(cells) * (1e6 / _EPOCH_SCALES[self.form])), 0
        if offset is None and "offset" in times.columns:
            return times
        own = pl.col("offset") if "offset" in times.columns else pl.lit(None, pl.Int64)
        return times.with_columns(offset=own if offset is None else own.fill_null(offset))


def is_whole_days(wall: pl.Series) -> bool:
    return bool(wall.count()) and (wall == wall.dt.truncate("1d")).all()


def _floats(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        grouped = r"^(\d+)[., ](\d{3})([.,]\d+)$"
        cells = cells.str.strip_chars().str.replace(grouped, "${1}${2}${3}").str.replace(",", ".")
    values = cells.cast(pl.Float64, strict=False)
    return values.set(~(values.abs() < 1e20), None)


def _digits(cells: pl.Series) -> pl.Series:
    return _floats(cells).cast(pl.Int64, strict=False).cast(pl.String).str.zfill(2)


def _joined(parts: list[pl.Series]) -> pl.Series:
    """Year, month, day and as much of the clock as there is, as ISO text."""
    text, *rest = parts
    for mark, part in zip("-- ::", rest, strict=False):
        text = text + mark + part
    return text + ":00" if len(parts) == 4 else text


def _since_1970(micro: pl.Series) -> pl.DataFrame:
    micro = micro.set(~micro.is_between(0, 7e15), None).round()
    return micro.cast(pl.Int64).cast(pl.Datetime("us")).to_frame("wall")


def _time_of_day(cells: pl.Series, form: str) -> pl.DataFrame:
    """`clock`, `offset` and `overnight`, as `dates.split` gives them."""
    if form == "text":
        return dates.by_distinct(cells.cast(pl.String), lambda text: dates.split(text, clock=True))
    number = _floats(cells)
    if scale := {"hhmm": 100, "hh.mm": 10_000}.get(form):
        number = (number * scale).round()
    length = {"days": number * 86400, "hours": number * 3600, "seconds": number}.get(
        form, number // 10_000 * 3600 + number // 100 % 100 * 60 + number % 100
    )
    clock = (length.round() * 1e6).cast(pl.Int64, strict=False)
    return clock.to_frame("clock").with_columns(offset=pl.lit(None, pl.Int64), overnight=False)


def find_stamps(table: Table, among: Collection[str]) -> list[Stamp]:
    """Every time in these columns, from left to right. Undated ones count only if none is dated."""
    written = any(table.kinds[column] in DATED for column in among)
    clocks = [column for column in among if table.kinds[column] == "clock"]
    stamps: dict[str, Stamp] = {}
    for column in among:
        form = "text" if table.kinds[column] in DATED else _numeric_form(table, column, written)
        if form:
            offset = _heading_offset(table, column)
            stamps[column] = Stamp((column,), form, table.titles[column], offset=offset)
    taken: set[str] = set()
    for day, clock in _pairings(table, list(stamps), clocks, among):
        if not {day, clock} & taken and (stamp := _with_clock(table, stamps[day], clock)):
            stamps[day] = stamp
            stamps.pop(clock, None)
            taken |= {day, clock}
    if stamps:
        return list(stamps.values())
    calendar = [table.called(part, among)[:1] for part in words.CALENDAR]
    if all(calendar[:3]):
        parts = calendar[: [*calendar, []].index([])]
        return [Stamp(tuple(part[0] for part in parts), "calendar", table.titles[parts[0][0]])]
    if clocks:
        return [Stamp((column,), "clock", table.titles[column], 1.0) for column in clocks]
    return [
        undated(table, column)
        for column in among
        if table.titles[column] in words.ELAPSED
        and not _TEMPERATURE.match(table.titles[column])
        and _runs_one_way(table, column)
    ]


def undated(table: Table, column: str) -> Stamp:
    """A column of plain numbers as the time."""
    title = table.titles[column]
    unit = _TIME_UNIT.search(f"{title} {table.header.units[int(column)]}".strip().lower())
    return Stamp((column,), "number", title, seconds(f"1{unit[1]}", "unit") if unit else None)


def _pairings(
    table: Table, days: list[str], clocks: list[str], among: Collection[str]
) -> list[tuple[str, str]]:
    """Each column of dates with each that may hold its time of day, the likeliest first."""
    in_turn = dict(zip(days, clocks, strict=True)) if len(days) == len(clocks) else {}
    far = clocks if len(clocks) == 1 else table.called(words.CLOCK, clocks)[:3]
    ends = table.called(words.END, clocks) if len(clocks) == 2 else []
    ranked = []
    for day in days:
        beside = [near for step in (1, -1) if (near := str(int(day) + step)) in among]
        own = [in_turn[day]] if day in in_turn else ends * bool(set(beside) & set(clocks))
        for rank, candidates in enumerate([own, beside[:1], beside[1:], far]):
            for clock in candidates:
                reports = {table.titles[column] in words.REPORTED for column in (day, clock)}
                named = any(table.titles[clock] in kind for kind in (words.REPORTED, words.SAMPLED))
                ranked.append((named and len(reports) > 1, rank, day, clock))
    return [(day, clock) for *_, day, clock in sorted(ranked)]


def _with_clock(table: Table, stamp: Stamp, column: str) -> Stamp | None:
    """A stamp of whole days joined with a column that has the time of day, if they are that."""
    if not (form := _clock_form(table, column)):
        return None
    wall = pl.concat([stamp.read(table.sample, order)["wall"] for order in ("dmy", "mdy")])
    if not is_whole_days(wall):
        return None
    name = f"{stamp.name} {table.titles[column]}".strip()
    offset = _heading_offset(table, column) if stamp.offset is None else stamp.offset
    return Stamp((*stamp.columns, column), stamp.form, name, clock=form, offset=offset)


def offset_of(text: str) -> int | None:
    """The microseconds ahead of UTC that text like UTC, GMT-5, +01:00 or 5.5 stands for."""
    text = text.lower().replace("−", "-").replace(" ", "").strip('"')
    match = re.fullmatch(r"(?:utc|gmt|z)?(?:([-+]?)(0?\d(?:\.\d+)?|1[0-4]):?([034][05])?)?", text)
    if not (match and text) or re.fullmatch(r"-?[1-9]\d\d", text):  # 300 may be minutes
        return None
    minutes = float(match[2] or 0) * 60 + int(match[3] or 0)
    return round(minutes * (-60e6 if match[1] == "-" else 60e6))


def _heading_offset(table: Table, column: str) -> int | None:
    heading = f"{table.titles[column]} {table.header.units[int(column)]}"
    found = re.search(r"(?i)(utc|gmt)(\s*[-+−]\s*[\d:.]+)?|(?<=[(\[])[-+−]\d\d:\d\d", heading)
    # Windows names a zone by its winter offset: (UTC+01:00) Amsterdam, Berlin.
    if not found or re.search(r"\d:\d\d\) [A-Z][a-z]+(,| Time)", heading):
        return None
    return offset_of(found[0])


def _clock_form(table: Table, column: str) -> str | None:
    """How a column gives the time of day, if it does."""
    cells, title = table.cells[column], table.titles[column]
    if table.kinds[column] == "clock":
        return None if title in words.DURATION else "text"
    if title not in words.CLOCK or not cells:
        return None
    if all(re.fullmatch(r"[0-2]?\d\.[0-5]\d(\.[0-5]\d)?", cell) for cell in cells[:20]):
        return "text"  # 10.11.00 passes for a date too
    if not len(values := _sample(table, column)):  # such as 8h; what is unreadable is refused
        return "text" if table.kinds[column] not in DATED and cells[0][0].isdigit() else None
    if values.min() < 0:
        return None
    if table.header.units[int(column)] == "s":  # a frame's durations
        return "seconds"
    if values.max() <= 24:
        minutes = (values % 1 * 100).round(6)  # 9.3 and 10.45, but not 9.5 and 10.75
        typed = minutes.max() < 60 and not (minutes % 1).any() and (minutes % 25).any()
        return "days" if values.max() < 1 else "hh.mm" if typed else "hours"
    if (values % 1).any() or (values % 100 >= 60).any() or values.max() > 240_000:
        return None
    return "hhmm" if values.max() <= 2400 and max(map(len, cells)) != 6 else "hhmmss"


def _sample(table: Table, column: str) -> Floats:
    return _floats(pl.Series(table.cells[column], dtype=pl.String)).drop_nulls().to_numpy()


def _runs_one_way(table: Table, column: str) -> bool:
    signs = np.sign(np.diff(_sample(table, column)))
    lead = abs(signs.sum()) >= max(0.6 * abs(signs).sum(), len(signs) > 0)
    return table.kinds[column] == "number" and bool(lead)


def _numeric_form(table: Table, column: str, beside_dates: bool) -> str | None:
    """How a column of numbers stands for dates, if it does. A totaliser has such values too."""
    title = table.titles[column]
    sure = title in words.DATE
    hinted = title in words.TIME or title in words.SAMPLED or title in words.REPORTED
    if table.kinds[column] != "number" or not (sure or hinted or column == "0"):
        return None
    other = (words.COUNTER, words.VALUE, words.BOOKKEEPING)
    if (beside_dates and not sure) or (title and any(title in kind for kind in other)):
        return None
    if not len(values := _sample(table, column)):
        return None
    unit = undated(table, column).unit
    sure |= title in words.ELAPSED and not _TEMPERATURE.match(title) and not unit
    steps = np.diff(values)
    steps = steps[steps != 0]
    even = len(steps) > 2 and np.isclose(steps, np.median(steps), rtol=0.02).mean() > 0.8
    if not (sure or even or (hinted and len(title) > 1 and _runs_one_way(table, column))):
        return None
    if all(_COMPACT.fullmatch(f"{value:.15g}") for value in values):
        return "text"
    low, high = np.quantile(values, [0.1, 0.9], method="nearest")
    if 30_000 < low <= high < 60_000 and (sure or (values % 1).any()) and not unit:
        return "serial"
    scales = _EPOCH_SCALES.items()
    return next((form for form, scale in scales if 6e8 * scale < low <= high < 4e9 * scale), None)
