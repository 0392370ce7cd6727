"""Which rows below the header hold data. The others are counted as they are left out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from softcore.data.reader import words
from softcore.data.reader.cells import label
from softcore.data.reader.header import kind_of
from softcore.data.reader.layouts import Layout
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.stamps import Stamp

_CELLS = pl.exclude("line")
_DITTO = r"""(?i)^[-\s]*(["“”„″〃]+|''|,,|//|ditt?o|idem|同上)[-\s]*$"""


@dataclass
class RowSieve:
    layout: Layout
    where: dict[str, list[str]]
    receipt: Receipt
    places: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unmixed: set[str] = field(default_factory=set)
    above: dict[int, pl.DataFrame] = field(default_factory=dict)  # from the chunk before

    @cached_property
    def filters(self) -> dict[str, list[str]]:
        """The values to keep, by column."""
        return {
            column: [words.fold(value) for value in values]
            for name, values in self.where.items()
            if (column := self.layout.table.column(name))
        }

    @cached_property
    def repeats(self) -> list[tuple[pl.Expr, list[str]]]:
        """Which rows take their cells from a row above, and in which columns."""
        layout, table = self.layout, self.layout.table
        times = [column for stamp in layout.stamps for column in stamp.columns]
        about = [*times, *layout.labels.values(), *layout.context, *layout.asides, *self.filters]
        about = list(dict.fromkeys(about + ([layout.tag] if layout.tag else [])))
        marks = {c: pl.col(c).cast(pl.String).str.contains(_DITTO).fill_null(False) for c in about}
        found = [(mark, [c]) for c, mark in marks.items() if table.sample.select(mark.any()).item()]
        if not (layout.tag and (stamp := layout.groups[0].stamp)):
            return found
        (value,) = layout.groups[0].names
        if layout.lab:  # a sample's status is written once too
            flags = layout.quality[value]
            kinds = (words.STATUS, words.USABLE, words.UNUSABLE)
            about += [c for kind in kinds for c in table.called(kind, flags) if c not in about]
        rows = table.sample.drop_nulls(value)
        readings = rows.select(pl.col(layout.tag, *stamp.columns).forward_fill())
        for key in (layout.tag, stamp.columns[-1]):
            below = rows.filter(pl.col(key).is_null())
            # Cells that are merely missing are few, or would give a tag two readings at one time.
            if len(below) * 4 > len(rows) and len(rows) - readings.n_unique() <= len(below) / 2:
                blank = pl.col(key).is_null() & pl.col(value).is_not_null()
                found.append((blank, [c for c in about if c == key or not below[c].count()]))
        return found

    def _filled(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """With the cells that a ditto mark or a merged cell stands for."""
        for index, (repeats, columns) in enumerate(self.repeats):
            same = chunk.select(repeats).to_series()
            # A header that is repeated on each page, or a row with no reading, starts no group.
            titles = [self.layout.table.titles[column] for column in columns]
            heading = pl.any_horizontal(
                pl.col(column).cast(pl.String) == title
                for column, title in zip(columns, titles, strict=True)
            )
            written = pl.any_horizontal(pl.col(columns).is_not_null())
            starts = chunk.select(~repeats & written & ~heading.fill_null(False)).to_series()
            before = self.above.get(index, chunk[columns].clear(1))
            firsts = pl.concat([before, chunk[columns].filter(starts)], how="vertical_relaxed")
            self.above[index], cells = firsts.tail(1), firsts[starts.cum_sum()]
            for column in columns:  # of a group's cells, one that is written stands
                taken = same & chunk[column].is_null() if columns[1:] else same
                cell = pl.when(taken).then(cells[column]).otherwise(column)
                chunk = chunk.with_columns(cell.alias(column))
            self.receipt.count("Blanks and ditto marks read as the cell above", same.sum())
        return chunk

    def with_data(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """Less empty rows, those not asked for and, if there is no time to go by, titles."""
        if self.layout.lab and not self.layout.stamps:
            return chunk  # row for row with the tags, so a blank one is a row with no sample
        if all(column.has_nulls() for column in chunk if column.name != "line"):
            chunk = self.drop(chunk, pl.all_horizontal(_CELLS.is_null()), "Empty rows left out")
        chunk = self._filled(chunk)
        for column, values in self.filters.items():
            cells = label(chunk[column]).fill_null("")
            kept = [cell for cell in cells.unique() if words.fold(cell) in values]
            reason = f"Rows left out for their {self.layout.table.names[column]}"
            chunk = self.drop(chunk, ~cells.is_in(kept), reason)
        return chunk if self.layout.stamps else self._without_titles(chunk)

    def with_time(self, chunk: pl.DataFrame, untimed: pl.Series, stamp: Stamp) -> pl.DataFrame:
        """Less titles and totals. A reading whose time is misspelt is an error."""
        rows = chunk.filter(untimed)
        text = stamp.text(rows)
        dated = text.str.contains(r"^\W*\d+\D{1,12}\d+\D+\d").arg_true()
        if misspelt := [row for row in dated if not words.names_total(text[row])]:
            raise ValueError(
                f"{self.layout.table.source}: line {rows['line'][misspelt[0]]} has the time "
                f"{text[misspelt[0]][:60]!r}, which is no date in the way that the rest are "
                "written. Correct it, or delete the row."
            )
        for *cells, line in rows.unique(_CELLS, maintain_order=True).select(_CELLS, "line").rows():
            self._is_title(cells, line)
        return self.drop(chunk, untimed, "Rows left out for having no time")

    def drop(self, chunk: pl.DataFrame, rows: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        lines = chunk.select(pl.col("line").filter(rows)).to_series()
        if lines.is_empty():
            return chunk
        self.receipt.count(reason, len(lines), f"{self.layout.table.source}, line {lines[0]}")
        return chunk.filter(~rows)

    def check_one_place(self, rows: pl.DataFrame, name: str) -> None:
        """Stop if results are from several sample points, or by several methods."""
        for column in self.layout.context:
            self.places[column].update(map(str, rows[column].drop_nulls().unique()))
            if len(set(map(words.key, self.places[column])) - {""}) > 1:
                self._ask(name, column, self.places[column])

    def check_one_shift(self, rows: pl.DataFrame, days: pl.Series) -> None:
        """Stop if only their shift tells apart samples that have a date and no time."""
        table, tag = self.layout.table, self.layout.tag
        samples = pl.DataFrame({"day": days, "test": rows[tag] if tag else None})
        for column in rows.drop("line", *self.filters).columns:
            labels = {"".join(filter(str.isalpha, cell)).lower() for cell in table.cells[column]}
            if table.titles[column] in words.SHIFT or sum(s in words.SHIFTS for s in labels) > 1:
                found = samples.with_columns(shift=rows[column]).drop_nulls("shift")
                if found.n_unique() > found.n_unique(["day", "test"]):
                    name = table.names[column]
                    raise ValueError(
                        f"{table.source} has samples from several shifts on one date (in {name!r}) "
                        "but no time of day. Add a column 'Time' with when each was drawn, or keep "
                        f"one shift with where={{{name!r}: VALUE}}."
                    )

    def check_unmixed(
        self, rows: pl.DataFrame, values: pl.Series, name: str, times: list[pl.Series]
    ) -> None:
        """Stop if a column of any name takes turns between levels of the readings."""
        if name in self.unmixed or not times:
            return
        self.unmixed.add(name)
        for column in self.layout.context + self.layout.asides:
            if not 1 < rows[column].n_unique() <= 20:
                continue
            found = pl.DataFrame({"time": times[0], "place": rows[column], "value": values})
            found = found.drop_nans().drop_nulls().sort("time", "place")
            place, value = pl.col("place"), pl.col("value")
            takes_turns = (place != place.shift()).mean() > 0.4  # as a grade does not
            explains = (value - value.mean().over(place)).var() < 0.1 * value.var()
            enough = (pl.len() >= 4 * place.n_unique()) & (value.n_unique() > place.n_unique())
            if found.select(takes_turns & explains & enough).item():
                self._ask(name, column, found["place"].unique())

    def _ask(self, name: str, column: str, places: Iterable[str]) -> None:
        table = self.layout.table
        if column not in self.filters:
            raise ValueError(
                f"{table.source} has {name} for more than one {table.names[column]} "
                f"({words.listing(sorted(places))}). "
                f"Choose with where={{{table.names[column]!r}: VALUE}}."
            )

    def _without_titles(self, chunk: pl.DataFrame) -> pl.DataFrame:
        first = next((c for c, kind in self.layout.table.kinds.items() if kind != "blank"), "0")
        if chunk[first].dtype != pl.String:
            return chunk
        worded = chunk[first].filter(~chunk[first].str.contains(r"\d")).unique()
        totals = chunk[first].is_in([cell for cell in worded if cell in words.SUMMARY])
        numeric = _CELLS.cast(pl.String).str.contains(r"^\W*\d[^a-df-zA-DF-Z]*(\s\S+)?$")
        wordy = chunk.filter(~pl.any_horizontal(numeric.fill_null(False))).select(_CELLS, "line")
        titles = [line for *cells, line in wordy.rows() if self._is_title(cells, line)]
        aside = totals.fill_null(False) | chunk["line"].is_in(titles)
        return self.drop(chunk, aside, "Rows of text left out")

    def _is_title(self, cells: list[object], line: int) -> bool:
        """Whether a row of words is not one of bad readings. Stops at another table's header."""
        table = self.layout.table
        filled = [text for cell in cells if cell and (text := " ".join(str(cell).split()))]
        if any(filled == [" ".join(cell.split()) for cell in row if cell] for row in table.above):
            return True
        named = {cell for cell in filled if kind_of(cell) == "text"}
        if len(named) == len(filled) > 1 and named & set(table.header.names):
            raise ValueError(
                f"{table.source}: line {line} starts a table with other columns. "
                "Give each table a file of its own."
            )
        return len(filled) == len(named) < min(2, len(cells))
