"""From a table's cells to blocks of readings, each with its own times."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from softcore.data.reader import cells, words
from softcore.data.reader.header import kind_of
from softcore.data.reader.layouts import Group, Layout
from softcore.data.reader.quality import is_bad
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.request import Request, check_size
from softcore.data.reader.stamps import Stamp


@dataclass
class Block:
    """Rows of some tags, in the file's order.

    `frame` has a column of floats for each key of `names`, null where blank and NaN where bad.
    It may have "time", "reported", "batch" and "grade". A time is in UTC where "time_zoned" is.
    """

    source: str
    names: dict[str, str]
    frame: pl.DataFrame
    stamp: Stamp | None


@dataclass
class BlockReader:
    """Reads one table."""

    layout: Layout
    request: Request
    receipt: Receipt
    order: str
    seen: dict[str, None] = field(default_factory=dict)  # every name, wanted or not

    def __post_init__(self) -> None:
        self.table = self.layout.table
        self.source = self.table.source
        self.context: defaultdict[str, set[str]] = defaultdict(set)
        self.filters = {
            column: [words.fold(value) for value in values]
            for name, values in self.request.where.items()
            if (column := self.table.column(name))
        }
        values = [column for group in self.layout.groups for column in group.names]
        values = [
            column
            for column in dict.fromkeys(values)
            if self.table.kinds[column] != "text" or self.layout.tag
        ]
        chunks = chain([self.table.sample], self.table.chunks(()))
        self.mark = self.request.decimal or cells.decimal_mark(
            (chunk.select("line", *values) for chunk in chunks),
            self.table.usual_decimal,
            self.source,
        )
        # Columns that polars can parse itself, until one turns out to hold text.
        labelled = any(map(self._label_role, self.request.labels.values())) and self.layout.tag
        self.plain = set(values) if self.mark == "." and not labelled else set()
        self.plain -= {column for stamp in self.layout.stamps for column in stamp.columns}

    def read(self) -> list[Block]:
        pieces: defaultdict[tuple[int, str], list[pl.DataFrame]] = defaultdict(list)
        groups = [self._wanted(group) for group in self.layout.groups]
        rows = 0
        for chunk in _one_ahead(self.table.chunks(self.plain)):
            chunk = self._rows_with_data(chunk)
            rows += len(chunk)
            check_size(self.source, rows, sum(len(group.names) for group in groups))
            for index, group in enumerate(groups):
                for name, piece in self._pieces(chunk, group):
                    pieces[index, name].append(piece)
            check_size(self.source, 0, len(self.seen))
        self._check_one_kind_of_sample()
        if self.mark == ",":
            self.receipt.remark("decimal commas.", self.source)
        blocks = []
        for (index, name), parts in pieces.items():
            frame = pl.concat(parts, how="diagonal", rechunk=False)
            if self.table.batch is not None:
                frame = frame.with_columns(batch=pl.lit(self.table.batch))
            names = {c: name or own for c, own in groups[index].names.items() if c in frame.columns}
            blocks.append(Block(self.source, names, frame, groups[index].stamp))
        return blocks

    def _wanted(self, group: Group) -> Group:
        if self.layout.tag:
            return group
        self.seen |= dict.fromkeys(group.names.values())
        for column, name in group.names.items():
            self.receipt.units.setdefault(name, self.table.header.units[int(column)])
        lab = self.layout.lab
        return Group(
            group.stamp, {c: n for c, n in group.names.items() if self.request.wants(n, lab=lab)}
        )

    def _label_role(self, name: str) -> str | None:
        """ "batch" or "grade", for a tag of a long table that holds one."""
        roles = self.request.labels.items()
        return next(
            (r for r, n in roles if r not in self.layout.labels and words.resembles(n, name)), None
        )

    def _rows_with_data(self, chunk: pl.DataFrame) -> pl.DataFrame:
        if all(column.has_nulls() for column in chunk if column.name != "line"):
            chunk = self._drop(
                chunk, pl.all_horizontal(pl.exclude("line").is_null()), "Empty rows left out"
            )
        for column, values in self.filters.items():
            kept = [cell for cell in chunk[column].unique() if words.fold(str(cell)) in values]
            other = ~pl.col(column).is_in(pl.Series(kept, dtype=chunk[column].dtype).implode())
            chunk = self._drop(
                chunk, other.fill_null(True), f"Rows left out for their {self.table.names[column]}"
            )
        if not self.layout.stamps:
            # With no time to go by, a row of data is known by its first cell.
            first = next((c for c, kind in self.table.kinds.items() if kind != "blank"), "0")
            if chunk[first].dtype == pl.String:
                other = pl.col(first).str.contains(r"^\s*([^\d\s.+-]|$)") | pl.col(first).is_null()
                rows = chunk.filter(other).iter_rows()
                lines = [
                    row[chunk.columns.index("line")] for row in rows if self._is_aside(chunk, row)
                ]
                chunk = self._drop(chunk, pl.col("line").is_in(lines), "Rows of text left out")
        return chunk

    def _texts(self, chunk: pl.DataFrame, row: tuple[object, ...]) -> list[str]:
        named = zip(chunk.columns, row, strict=True)
        return [
            " ".join(str("" if cell is None else cell).split())
            for name, cell in named
            if name != "line"
        ]

    def _is_aside(self, chunk: pl.DataFrame, row: tuple[object, ...]) -> bool:
        filled = [cell for cell in self._texts(chunk, row) if cell]
        if not filled or filled[0] in words.SUMMARY:
            return True
        kinds = set(map(kind_of, filled))
        return "text" in kinds and "number" not in kinds and not self._is_status_row(chunk, row)

    def _is_status_row(self, chunk: pl.DataFrame, row: tuple[object, ...]) -> bool:
        """Whether a row of words stands for readings. Stops at the header of a different table."""
        texts = self._texts(chunk, row)
        filled = [cell for cell in texts if cell]
        if any(
            filled == [" ".join(cell.split()) for cell in above if cell]
            for above in self.table.above
        ):
            return False
        named = {cell for cell in filled if kind_of(cell) == "text"}
        if len(named) == len(filled) > 1 and (named & set(self.table.header.names)):
            raise ValueError(
                f"{self.source}: line {row[chunk.columns.index('line')]} starts a table with other "
                "columns. Give each table a file of its own."
            )
        return len(filled) > 1

    def _drop(self, chunk: pl.DataFrame, rows: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        lines = chunk.select(pl.col("line").filter(rows)).to_series()
        if lines.is_empty():
            return chunk
        self.receipt.count(reason, len(lines), f"{self.source}, line {lines[0]}")
        return chunk.filter(~rows)

    def _pieces(self, chunk: pl.DataFrame, group: Group) -> Iterator[tuple[str, pl.DataFrame]]:
        """The chunk's readings: one piece, or one for each tag of a long table."""
        if not group.names:
            return
        if len(self.layout.groups) > 1 and group.stamp:  # tags end at different rows
            own = {*group.stamp.columns, *group.names}
            chunk = chunk.filter(pl.any_horizontal(pl.col(own).is_not_null()))
        chunk, times = self._timed(chunk, group)
        tag = self.layout.tag
        if tag is None:
            self._note_context(chunk, group.names)
            values = [self._numbers(chunk, column, name) for column, name in group.names.items()]
            yield "", pl.DataFrame([*times, *values, *self._labels(chunk)])
            return
        (column,) = group.names
        chunk = self._drop(
            chunk.with_columns(times), pl.col(tag).is_null(), "Rows left out for having no tag"
        )
        for (label,), rows in chunk.partition_by(tag, as_dict=True, include_key=False).items():
            name = " ".join(str(label).split()).strip('"')
            self.seen[name] = None
            when = [rows[series.name] for series in times]
            if role := self._label_role(name):
                yield name, pl.DataFrame([*when, _label(rows[column], role)])
            elif self.request.wants(name, lab=self.layout.lab):
                self._note_context(rows, {column: name})
                if self.layout.unit:
                    self.receipt.units.setdefault(
                        name, str(rows[self.layout.unit][0] or "").strip()
                    )
                yield (
                    name,
                    pl.DataFrame([*when, self._numbers(rows, column, name), *self._labels(rows)]),
                )

    def _timed(self, chunk: pl.DataFrame, group: Group) -> tuple[pl.DataFrame, list[pl.Series]]:
        """The rows that have a time, and those times."""
        if group.stamp is None:
            return chunk, []
        times = group.stamp.read(chunk, self.order)
        if (untimed := times["wall"].is_null()).any():
            self._check_untimed(chunk.filter(untimed), group.stamp)
            chunk = self._drop(chunk, untimed, "Rows left out for having no time")
            times = times.filter(~untimed)
        columns = _instants(times, "time")
        if self.layout.reported:
            reports = [self._reported(chunk, stamp) for stamp in self.layout.reported]
            last = (
                pl.concat(reports)
                .with_row_index()
                .with_columns(pl.col("index") % max(len(chunk), 1))
            )
            last = last.sort("wall").unique("index", keep="last").sort("index")
            columns += _instants(last, "reported")
        return chunk, columns

    def _reported(self, chunk: pl.DataFrame, stamp: Stamp) -> pl.DataFrame:
        times = stamp.read(chunk, self.order)
        wall = times["wall"]
        if stamp.dated and (wall == wall.dt.truncate("1d")).all():
            self.receipt.remark(
                "a report with only a date counts from the end of that day.", self.source
            )
            return times.with_columns(wall.dt.offset_by("1d"))
        return times

    def _check_untimed(self, rows: pl.DataFrame, stamp: Stamp) -> None:
        """Titles and totals may be left out, but not a reading whose time is misspelt."""
        text = stamp.text(rows)
        misspelt = text.str.contains(r"^\W*\d+\D{1,12}\d+\D+\d").arg_true()
        if len(misspelt):
            raise ValueError(
                f"{self.source}: line {rows['line'][misspelt[0]]} has the time "
                f"{text[misspelt[0]][:60]!r}, "
                "which is no date in the way that the rest are written. Correct it, or "
                "delete the row."
            )
        for row in rows.unique(pl.exclude("line"), maintain_order=True).head(1000).iter_rows():
            self._is_status_row(rows, row)

    def _numbers(self, chunk: pl.DataFrame, column: str, name: str) -> pl.Series:
        raw = chunk[column]
        values = cells.numbers(raw, self.mark, chunk["line"], self.source)
        if raw.dtype == pl.String and (texts := values.is_nan()).any():
            self.plain.discard(column)
            counts = raw.filter(texts).str.strip_chars().value_counts(sort=True)
            self.receipt.texts[name].update(dict(counts.head(1000).iter_rows()))
        elif raw.dtype == pl.String and raw.cast(pl.Float64, strict=False).count() < raw.count():
            self.plain.discard(column)
        if flag := self.layout.quality.get(column):
            lab = self.layout.lab and "quality" not in self.request.columns
            bad = is_bad(
                chunk[flag],
                self.table.titles[flag],
                self.request.good_quality,
                self.source,
                lab=lab,
            )
            if bad.any():
                self.receipt.texts[name]["bad quality"] += int(
                    (bad & ~values.is_nan().fill_null(False)).sum()
                )
                self.receipt.texts[name] = +self.receipt.texts[name]
                values = values.set(bad, float("nan"))
        return values

    def _labels(self, chunk: pl.DataFrame) -> list[pl.Series]:
        return [_label(chunk[column], role) for role, column in self.layout.labels.items()]

    def _note_context(self, chunk: pl.DataFrame, names: dict[str, str]) -> None:
        for column, name in names.items() if self.layout.context else ():
            if self.request.is_target(name):
                rows = chunk.filter(pl.col(column).is_not_null())
                for other in set(self.layout.context) - set(self.filters):
                    self.context[other].update(map(str, rows[other].drop_nulls().unique()))

    def _check_one_kind_of_sample(self) -> None:
        for column, values in sorted(self.context.items()):
            if len(set(map(words.key, values)) - {""}) > 1:
                name = self.table.names[column]
                raise ValueError(
                    f"{self.source} has {self.request.target} for more than one {name} "
                    f"({words.listing(sorted(values))}). Choose with where={{{name!r}: VALUE}}."
                )


def _one_ahead(chunks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each chunk, while a thread reads the next."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = thread.submit(next, chunks, None)
            yield chunk


def _label(column: pl.Series, role: str) -> pl.Series:
    text = column.cast(pl.String).str.strip_chars().str.replace(r"^(\d+)\.0$", "${1}")
    return text.set(text == "", None).alias(role)


def _instants(times: pl.DataFrame, name: str) -> list[pl.Series]:
    """Times as seconds, and which of them are in UTC, if any is."""
    wall, offset = times["wall"], times["offset"]
    if wall.dtype != pl.Datetime:
        return [wall.alias(name)]
    zoned = [offset.is_not_null().alias(f"{name}_zoned")] if offset.count() else []
    micro = wall.to_physical() - offset.fill_null(0) if zoned else wall.to_physical()
    return [pl.Series(name, micro.to_numpy() / 1e6), *zoned]
