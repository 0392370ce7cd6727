"""Whether a file's dates put the day or the month first."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from softcore._arrays import Floats
from softcore.data.reader import dates
from softcore.data.reader.stamps import Stamp
from softcore.data.reader.table import Table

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
        s for s in stamps if s.form == "text" and table.sample[s.columns[0]].dtype == pl.String
    ]
    against: dict[str, str] = {}
    matters, example, seen = False, "", pl.Series(dtype=pl.String)
    for chunk in chain([table.sample], table.chunks(())) if stamps else ():
        for stamp in stamps:
            cells = chunk.select("line", cell=stamp.text(chunk)).drop_nulls()
            cells = cells.unique("cell", keep="first", maintain_order=True)
            days = cells.with_columns(dates.split(cells["cell"])["date"]).drop_nulls()
            for line, cell, day in days.unique("date", keep="first", maintain_order=True).rows():
                found = dates.readings(day)
                if found and (len(found) < len(dates.ORDERS) or len(set(found.values())) > 1):
                    place = f"line {line}: {cell!r}"
                    matters = True
                    example = example or (place if found.get("dmy") != found.get("mdy") else "")
                    against = dict.fromkeys(dates.ORDERS.keys() - found, place) | against
            if stamp is stamps[0] and len(seen) < _ENOUGH:
                seen = pl.concat([seen, cells["cell"]]).unique()
        if not matters or (len(against) > 1 and (chunk is not table.sample or "ymd" in against)):
            break
    orders = [order for order in dates.ORDERS if order not in against] if matters else []
    if matters and not orders:
        raise ValueError(
            f"{table.source} has both day-first dates ({against['mdy']}) and month-first dates "
            f"({against['dmy']}). Write them all one way."
        )
    times = {}
    for order in orders if len(orders) > 1 else ():
        wall = dates.parse(seen, order)["wall"].drop_nulls()
        times[order] = np.unique(wall.to_physical().to_numpy() / 1e6)
    if "ymd" in times:
        # 24-03-12 is year first only if the other orders make a year of each day.
        extent = {order: np.ptp(at) if len(at) else 0 for order, at in times.items()}
        if extent.pop("ymd") * 10 < min(extent.values()):
            return Evidence(table.source, ["ymd"], example, {})
        del times["ymd"]
        orders.remove("ymd")
    return Evidence(table.source, orders if example else orders[:1], example, times)
