"""Whether a file's dates put the day or the month first."""

from dataclasses import dataclass
from datetime import date
from itertools import chain

import numpy as np
import polars as pl

from softcore._arrays import Floats
from softcore.data.reader import dates
from softcore.data.reader.header import DATED
from softcore.data.reader.stamps import Stamp
from softcore.data.reader.table import Plain, Table

_ENOUGH = 200_000  # distinct times


@dataclass(frozen=True)
class Evidence:
    """What a file's own dates allow."""

    source: str
    orders: list[str]  # empty if the order makes no difference
    example: str
    times: dict[str, Floats]  # the distinct times in each order, where there is more than one

    def by_spacing(self) -> str | None:
        """The only order that keeps the rows evenly spaced."""
        steps = {order: np.diff(times) for order, times in self.times.items()}
        for least, slack in [(2, 1.01), (6, 5)]:
            even = [
                order
                for order, step in steps.items()
                if len(step) >= least and step.max() <= slack * np.quantile(step, 0.25)
            ]
            if len(even) == 1:
                return even[0]
        return None

    def by_overlap(self, spans: list[tuple[float, float]]) -> str | None:
        """The only order that puts most of the times where the other files have theirs."""
        near = []
        for order, times in self.times.items():
            inside = [(times > first - 86400) & (times < last + 86400) for first, last in spans]
            near.append((np.any(inside, axis=0).mean() if spans else 0.0, order))
        (less, _), (more, order) = sorted(near)
        return order if more >= 0.5 and more > less else None

    def question(self) -> ValueError:
        return ValueError(
            f"{self.source}: the dates fit both day-first and month-first ({self.example}). "
            "Pass dayfirst=True or dayfirst=False."
        )


def weigh(table: Table, stamps: list[Stamp]) -> Evidence:
    """Read on until a date settles the order."""
    stamps = [
        stamp
        for stamp in stamps
        if table.kinds[stamp.columns[0]] in DATED
        and table.sample[stamp.columns[0]].dtype == pl.String
    ]
    against: dict[str, str] = {}  # for each order, the first date that rules it out
    example = ""
    seen = table.sample.select(stamps[0].columns if stamps else ())
    for chunk in chain([table.sample], table.chunks(Plain())) if stamps else ():
        telling = [
            found
            for stamp in stamps
            for found in _telling_dates(chunk, stamp.columns[0], table.source)
        ]
        for place, days in telling:
            against = dict.fromkeys(dates.ORDERS.keys() - days, place) | against
            example = example or (place if days.get("dmy") != days.get("mdy") else "")
        if chunk is table.sample and not telling:
            return Evidence(table.source, [], "", {})
        if len(against) > 1:
            break
        if len(seen) < _ENOUGH:
            seen = pl.concat([seen, chunk.select(seen.columns)]).unique(maintain_order=True)
        if against.keys() - {"ymd"} and len(seen) >= _ENOUGH:
            break
    orders = [order for order in dates.ORDERS if order not in against and stamps]
    if stamps and not orders:
        raise ValueError(
            f"{table.source} has both day-first dates ({against['mdy']}) and month-first dates "
            f"({against['dmy']}). Write them all one way."
        )
    times = {}
    for order in orders if len(orders) > 1 else ():
        wall = stamps[0].read(seen.drop_nulls(), order)["wall"].drop_nulls()
        times[order] = np.unique(wall.to_physical().to_numpy() / 1e6)
    if "ymd" in times:
        # 24-03-12 is year first only if the other orders make a year of each day.
        extent = {order: np.ptp(at) if len(at) else 0 for order, at in times.items()}
        if extent.pop("ymd") * 10 < min(extent.values()):
            return Evidence(table.source, ["ymd"], example, {})
        del times["ymd"]
        orders.remove("ymd")
    return Evidence(table.source, orders if example else orders[:1], example, times)


def _telling_dates(
    chunk: pl.DataFrame, column: str, source: str
) -> list[tuple[str, dict[str, date]]]:
    """Where each day first appears, and its readings, if they depend on the order."""
    if chunk[column].str.contains(r"^[0-9]{4}-").all():
        return []
    hour = pl.col(column).str.splitn(":", 2).struct[0]  # one cell of each is enough to split
    cells = chunk.select("line", column).filter(hour.is_first_distinct()).rename({column: "cell"})
    cells = cells.with_columns(dates.split(cells["cell"])["date"]).drop_nulls()
    telling, plain = [], []
    for line, cell, text in cells.unique("date", keep="first", maintain_order=True).rows():
        if dates.depends_on_order(text):
            telling.append((f"line {line}: {cell!r}", dates.readings(text)))
        elif days := dates.readings(text):
            plain.append(days["ymd"])
    if _half_swapped(plain, [days.get("dmy") or days.get("mdy") for _, days in telling]):
        raise ValueError(
            f"{source}: a spreadsheet seems to have swapped day and month where it could, and left "
            f"the other dates as text ({telling[0][0]}). Read the export that it was made from."
        )
    return telling


def _half_swapped(plain: list[date], others: list[date | None]) -> bool:
    late = [day for day in others if day and day.day > 12]
    if not plain or not late or len(late) < len(others) or any(day.day > 12 for day in plain):
        return False
    swapped = [day.replace(month=day.day, day=day.month) for day in plain]
    return max(swapped + late) - min(swapped + late) < max(plain + late) - min(plain + late)
