"""From a table's cells to blocks of readings, each with its own times."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import polars as pl

from softcore.data.reader import cells, words
from softcore.data.reader.layouts import Group, Layout
from softcore.data.reader.quality import is_bad
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.request import MAX_TAGS, Request, check_size
from softcore.data.reader.rows import RowSieve
from softcore.data.reader.stamps import Stamp, is_whole_days
from softcore.data.reader.table import Plain

_ZONED_MIDNIGHT = r"[ T]00:00(:00(\.0+)?)? ?[-+]\d"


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


class BlockReader:
    """Reads one table. `order` is that of day and month, or "" if no date should depend on it."""

    def __init__(self, layout: Layout, request: Request, receipt: Receipt, order: str) -> None:
        self.layout, self.request, self.receipt, self.order = layout, request, receipt, order
        self.table, self.source = layout.table, layout.table.source
        self.sieve = RowSieve(layout, request.where, receipt)
        self.seen: dict[str, None] = {}  # every name, wanted or not
        values = [
            column
            for group in layout.groups
            for column in group.names
            if layout.tag or self.table.kinds[column] != "text"
        ]
        top = self.table.sample.head(1000 // len(self.table.names) + 1)
        chunks = chain([top, self.table.sample], self.table.chunks(Plain()))
        self.mark = request.decimal or cells.decimal_mark(
            (chunk.select("line", *values) for chunk in chunks),
            self.table.usual_decimal,
            self.source,
        )
        holds_labels = layout.tag and request.labels.keys() - layout.labels
        as_text = {*self.sieve.filters, *(c for stamp in layout.stamps for c in stamp.columns)}
        self.plain = Plain(set() if holds_labels else set(values) - as_text, self.mark)

    def read(self) -> list[Block]:
        pieces: defaultdict[tuple[int, str], list[pl.DataFrame]] = defaultdict(list)
        groups = [self._wanted(group) for group in self.layout.groups]
        held = 0
        for chunk in self.table.chunks(self.plain):
            chunk = self.sieve.with_data(chunk)
            for index, group in enumerate(groups):
                for name, piece in self._pieces(chunk, group) if group.names else ():
                    pieces[index, name].append(piece)
                    held += len(piece) * len(group.names)
            check_size(self.source, held, 1)
            check_size(self.source, 0, len(self.seen))
        if self.mark == ",":
            self.receipt.remark("decimal commas.", self.source, lab=self.layout.lab)
        blocks = []
        for (index, name), parts in pieces.items():
            frame = pl.concat(parts, how="diagonal", rechunk=False)
            if self.table.batch is not None:
                frame = frame.with_columns(batch=pl.lit(self.table.batch))
            held_columns = set(frame.columns)
            names = {c: name or own for c, own in groups[index].names.items() if c in held_columns}
            blocks.append(Block(self.source, names, frame, groups[index].stamp))
        return blocks

    def _wanted(self, group: Group) -> Group:
        if self.layout.tag:
            return group
        self.seen |= dict.fromkeys(group.names.values())
        for column, name in group.names.items():
            self.receipt.unit(name, self.table.header.units[int(column)])
        names = group.names.items()
        return Group(
            group.stamp, {c: n for c, n in names if self.request.wants(n, lab=self.layout.lab)}
        )

    def _pieces(self, chunk: pl.DataFrame, group: Group) -> Iterator[tuple[str, pl.DataFrame]]:
        """The chunk's readings: one piece, or one for each tag of a long table."""
        layout, tag = self.layout, self.layout.tag
        flags = {flag: None for column in group.names for flag in layout.quality.get(column, ())}
        needed = dict.fromkeys(
            ["line", *group.names, *layout.labels.values(), *layout.context, *layout.asides]
        )
        if len(layout.groups) > 1 and group.stamp:  # tags end at different rows
            own = [*group.stamp.columns, *group.names]
            reported = [column for stamp in layout.reported for column in stamp.columns]
            offsets = [stamp.offsets for stamp in (group.stamp, *layout.reported) if stamp.offsets]
            chunk = chunk[list(needed | flags | dict.fromkeys(own + reported + offsets))]
            chunk = chunk.filter(pl.any_horizontal(pl.col(own).is_not_null()))
        chunk, times = self._timed(chunk, group.stamp) if group.stamp else (chunk, [])
        lab = layout.lab and "quality" not in self.request.columns
        good, titles = self.request.good_quality, self.table.titles | layout.vetoes
        bad = [
            is_bad(chunk[flag], titles[flag], good, self.source, lab=lab or flag in layout.vetoes)
            for flag in flags
        ]
        bad = [one.alias(f"bad {one.name}") for one in bad if one.any()]
        if tag is None:
            yield "", self._piece(chunk.hstack(bad), times, group.names)
            return
        (column,) = group.names
        if layout.integers:
            whole = pl.col(layout.integers).cast(chunk[column].dtype, strict=False)
            chunk = chunk.with_columns(pl.coalesce(column, whole))
        needed |= dict.fromkeys([tag, layout.unit or tag])
        chunk = chunk[list(needed)].hstack(times + bad)
        if chunk[tag].has_nulls():
            chunk = self.sieve.drop(chunk, chunk[tag].is_null(), "Rows left out for having no tag")
        for label, rows in self._by_tag(chunk, tag):
            name = " ".join(str(label).split()).strip('"') or "(blank)"
            self.seen[name] = None
            when = [rows[series.name] for series in times]
            if role := self._label_role(name):
                yield name, pl.DataFrame([*when, cells.label(rows[column]).alias(role)])
            elif self.request.wants(name, lab=self.layout.lab):
                for unit in rows[self.layout.unit].gather([0, -1]) if self.layout.unit else ():
                    self.receipt.unit(name, str(unit or "").strip())
                yield name, self._piece(rows, when, {column: name})

    def _by_tag(self, chunk: pl.DataFrame, tag: str) -> list[tuple[object, pl.DataFrame]]:
        """Each tag's rows. Where they lie together, nothing is copied."""
        names = chunk[tag]
        starts = [0, *((names[1:] != names[:-1]).arg_true().head(50) + 1), len(chunk)]
        if len(starts) < min(50, len(chunk) / 100):
            return [(names[start], chunk[start:stop]) for start, stop in pairwise(starts)]
        check_size(self.source, 0, names.head(2 * MAX_TAGS).n_unique())
        parts = chunk.partition_by(tag, as_dict=True)
        check_size(self.source, 0, len(parts))
        return [(name, rows) for (name,), rows in parts.items()]

    def _label_role(self, name: str) -> str | None:
        """The role of a long table's tag that holds the batch or the grade."""
        for role, wanted in self.request.labels.items():
            if role not in self.layout.labels and words.resembles(wanted, name):
                return role
        return None

    def _timed(self, chunk: pl.DataFrame, stamp: Stamp) -> tuple[pl.DataFrame, list[pl.Series]]:
        """The rows that have a time, and those times."""
        times = stamp.read(chunk, self.order)
        if times["wall"].has_nulls():
            untimed = times["wall"].is_null()
            chunk, times = self.sieve.with_time(chunk, untimed, stamp), times.filter(~untimed)
        if self.layout.lab and stamp.dated and is_whole_days(times["wall"]):
            self.sieve.check_one_shift(chunk, times["wall"])
            self.receipt.remark(
                "samples have only a date, so count as drawn at 00:00.", self.source
            )
        columns = _instants(times, "time")
        if self.layout.reported:  # of several, such as entered and approved, the last
            reports = [self._reported(chunk, one).with_row_index() for one in self.layout.reported]
            last = pl.concat(reports).sort("wall").unique("index", keep="last").sort("index")
            columns += _instants(last, "reported")
        return chunk, columns

    def _reported(self, chunk: pl.DataFrame, stamp: Stamp) -> pl.DataFrame:
        times = stamp.read(chunk, self.order).select("wall", "offset")
        if not stamp.dated:
            return times
        wall = times["wall"]
        end = wall.dt.offset_by("1d")
        bare = wall == wall.dt.truncate("1d")
        if bare.any() and not is_whole_days(wall) and not _too_many_midnights(wall, bare):
            # 00:00 written out is a time like the others.
            bare &= ~stamp.text(chunk).str.contains(r":|\s00?[.h]00|^\d{10}")
        if times["offset"].count() and stamp.text(chunk).str.contains(_ZONED_MIDNIGHT).all():
            bare, cells = wall.is_not_null(), chunk[stamp.columns[0]]
            if isinstance(cells.dtype, pl.Datetime) and (zone := cells.dtype.time_zone):
                day = cells.dt.replace_time_zone(None).dt.offset_by("1d")  # of 23 to 25 hours
                day = day.dt.replace_time_zone(zone, ambiguous="latest", non_existent="null")
                end = day.cast(end.dtype).fill_null(end).alias("wall")
        if not bare.any():
            return times
        self.receipt.remark("reports have only a date, so count from that day's end.", self.source)
        return times.with_columns(end.zip_with(bare.fill_null(False), wall))

    def _piece(
        self, rows: pl.DataFrame, times: list[pl.Series], names: dict[str, str]
    ) -> pl.DataFrame:
        values = [one for column in names for one in self._numbers(rows, column, names[column])]
        for one in values if self.layout.context or self.layout.asides else ():
            if one.name in names and (self.layout.tag or self.layout.lab):
                self.sieve.check_unmixed(rows, one, names[one.name], times)
            if one.name in names and self.request.is_target(names[one.name]):
                self.sieve.check_one_place(rows.filter(one.is_not_null()), names[one.name])
        labels = [
            cells.label(rows[column]).alias(role) for role, column in self.layout.labels.items()
        ]
        return pl.DataFrame([*times, *values, *labels])

    def _numbers(self, rows: pl.DataFrame, column: str, name: str) -> list[pl.Series]:
        """A column's numbers; and its states too, where it may turn out to be a switch."""
        raw = rows[column]
        found = [cells.numbers(raw, self.mark, rows["line"], self.source)]
        if raw.dtype == pl.String:
            if column in self.plain.columns and cells.plainly(raw, self.mark).count() < raw.count():
                self.plain.columns.discard(column)
            if (texts := found[0].is_nan()).any():
                counts = dict(raw.filter(texts).str.strip_chars().value_counts(sort=True).rows())
                self.receipt.texts[name].update(counts)
                states = {text: cells.state_of(text) for text in islice(counts, 100)}
                if texts.all() and set(states.values()) != {None}:
                    state = raw.str.strip_chars().replace_strict(
                        states, default=None, return_dtype=pl.Float64
                    )
                    found.append(state.alias(f"state {column}"))
        for flag in self.layout.quality.get(column, ()):
            if (bad := rows.get_column(f"bad {flag}", default=None)) is not None and bad.any():
                if count := int(
                    (bad & (found[0].is_not_nan().fill_null(True) | found[-1].is_not_nan())).sum()
                ):
                    self.receipt.texts[name]["bad quality"] += count
                found = [values.set(bad, float("nan")) for values in found]
        return found


def read_switches(blocks: list[Block], receipt: Receipt) -> None:
    """A tag with only states reads as 1 and 0. An OFF among numbers stays a missing reading."""
    homes = defaultdict(list)
    for block in blocks:
        for column, name in block.names.items():
            homes[name].append((block, column))
    for name, columns in homes.items():
        switch = cells.is_switch(texts := receipt.texts[name]) and not any(
            cells.has_number(block.frame[column]) for block, column in columns
        )
        for block, column in columns if texts else ():
            if f"state {column}" in block.frame:
                state = block.frame.drop_in_place(f"state {column}")
                if switch:
                    state = state.fill_null(block.frame[column]).alias(column)
                    block.frame = block.frame.with_columns(state)
        if switch:
            receipt.remark("on, open or true is read as 1, and its opposite as 0.", name)
            receipt.texts[name] = Counter({t: texts[t] for t in texts if cells.state_of(t) is None})


def _instants(times: pl.DataFrame, name: str) -> list[pl.Series]:
    """Times as seconds, and which of them are in UTC, if any is."""
    wall, offset = times["wall"], times["offset"]
    if wall.dtype != pl.Datetime:
        return [wall.alias(name)]
    zoned = [offset.is_not_null().alias(f"{name}_zoned")] if offset.count() else []
    micro = wall.to_physical() - offset.fill_null(0) if zoned else wall.to_physical()
    return [pl.Series(name, micro.to_numpy() / 1e6), *zoned]


def _too_many_midnights(wall: pl.Series, midnight: pl.Series) -> bool:
    """Whether 00:00 stands for "no time", as when a workbook or database pads a bare date."""
    scheduled = (wall == wall.dt.truncate("15m")).all()
    by_chance = wall.count() / (24 * 60)
    return not scheduled and midnight.sum() > 1 + 10 * by_chance
