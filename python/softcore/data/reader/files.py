"""All the files of one call, read together, since one may settle what another leaves open."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from softcore.data.reader import dates, words
from softcore.data.reader.blocks import Block, BlockReader, read_switches
from softcore.data.reader.cells import has_number
from softcore.data.reader.layouts import Layout, find_layout
from softcore.data.reader.order import Evidence, weigh
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.request import Request
from softcore.data.reader.sources import open_tables
from softcore.data.reader.stamps import undated
from softcore.data.reader.table import Table


@dataclass
class Side:
    """What the tag files hold, or the lab files."""

    layouts: list[Layout]
    blocks: list[Block] = field(default_factory=list)
    names: dict[str, None] = field(default_factory=dict)  # also those that were not wanted

    @property
    def source(self) -> str:
        return self.layouts[0].table.source


def read_files(
    tags: Any, lab: Any, sheets: tuple[str | None, str | None], request: Request, receipt: Receipt
) -> tuple[Side, Side]:
    """The blocks of readings in the tag files and in the lab files."""
    sides = Side([]), Side([])
    for tables in open_tables(tags, "tags", sheets[0], request):
        chosen, spare = _choose(tables, request, receipt, lab=False)
        sides[0].layouts += chosen
        if lab is None and spare:
            sides[1].layouts += [find_layout(table, request, lab=True) for table in spare]
    for tables in open_tables(lab, "lab", sheets[1], request) if lab is not None else ():
        sides[1].layouts += _choose(tables, request, receipt, lab=True)[0]
    layouts = sides[0].layouts + sides[1].layouts
    _check_named_columns(layouts, request)

    evidence = [weigh(layout.table, layout.stamps) for layout in layouts]
    orders = _own_orders(evidence, request.dayfirst)
    readers: dict[int, tuple[BlockReader, list[Block]]] = {}
    for index in sorted(range(len(layouts)), key=lambda index: orders[index] is None):
        if orders[index] is None:
            known = [block for _, blocks in readers.values() for block in blocks]
            orders[index] = _borrowed_order(evidence[index], known, orders)
        order, reason = orders[index] or ("", "")
        _describe(layouts[index], f"{dates.ORDERS[order]}{reason}" if order else "", receipt)
        reader = BlockReader(layouts[index], request, receipt, order)
        readers[index] = reader, reader.read()
    read_switches([block for _, blocks in readers.values() for block in blocks], receipt)
    spellings: dict[str, str] = {}
    for _, (reader, blocks) in sorted(readers.items()):
        side = sides[reader.layout.lab]
        renamed = _respelt(reader, spellings, side.layouts)
        dropped: list[str] = []
        for block in blocks:
            block.names = {column: renamed[name] for column, name in block.names.items()}
            if not reader.layout.tag:
                dropped += _drop_non_tags(block, reader.table, request, receipt)
        side.names |= dict.fromkeys(name for name in renamed.values() if name not in dropped)
        side.blocks += blocks
    return sides


def _choose(
    tables: list[Table], request: Request, receipt: Receipt, *, lab: bool
) -> tuple[list[Layout], list[Table]]:
    """Of a workbook's sheets, those to read, and those that hold the labs for them."""
    if len(tables) == 1:
        return [find_layout(tables[0], request, lab=lab)], []
    dated = [table for table in tables if {"stamp", "date"} & set(table.kinds.values())]
    tabular = [t for t in dated or tables if len(t.sample) > 1 and "number" in t.kinds.values()]
    kinds: dict[frozenset[str], list[Table]] = {}  # sheets with the same columns are one table
    for table in tabular or tables:
        kinds.setdefault(frozenset(map(words.fold, table.header.names)), []).append(table)
    with_target = [same for same in kinds.values() if _mentions_target(same[0], request)]
    choices, spare = list(kinds.values()), []
    if len(choices) > 1 and len(with_target) == 1:
        spare = [] if lab else with_target[0]
        choices = with_target if lab else [same for same in choices if same is not spare]
    if len(choices) > 1:
        raise ValueError(
            "The workbook has several tables "
            f"({words.listing(same[0].source for same in choices)}). "
            f"Pass {'lab_sheet' if lab else 'sheet'}= with the name of one sheet."
        )
    for table in tables:
        if table not in choices[0] + spare and not lab:
            receipt.leave_out(table.source, "another sheet")
    return [find_layout(table, request, lab=lab) for table in choices[0]], spare


def _mentions_target(table: Table, request: Request) -> bool:
    texts = {cell for c, kind in table.kinds.items() if kind == "text" for cell in table.cells[c]}
    return any(map(request.is_target, [*table.header.names, *texts]))


def _check_named_columns(layouts: list[Layout], request: Request) -> None:
    names = dict.fromkeys(name for layout in layouts for name in layout.table.names.values())
    wanted = [("columns", name) for names in request.columns.values() for name in names]
    for option, name in wanted + [("where", name) for name in request.where]:
        if not any(layout.table.column(name) for layout in layouts):
            raise words.unknown(layouts[0].table.source, option, name, names)


def _own_orders(evidence: list[Evidence], dayfirst: bool | None) -> list[tuple[str, str] | None]:
    """Each file's order of day and month with the reason for it, or None if it is still open."""
    asked = {None: None, True: "dmy", False: "mdy"}[dayfirst]
    fixed = [one for one in evidence if one.orders and one.orders != ["ymd"]]
    if asked and fixed and not any(asked in one.orders for one in fixed):
        raise ValueError(
            f"{fixed[0].source}: the dates cannot be {dates.ORDERS[asked]}. Leave out "
            f"dayfirst={dayfirst}."
        )
    orders: list[tuple[str, str] | None] = []
    for one in evidence:
        if len(one.orders) < 2:
            orders.append(("".join(one.orders), ""))
        elif asked:
            orders.append((asked, ", as asked"))
        else:
            order = one.by_spacing()
            orders.append((order, ", which spaces the rows evenly") if order else None)
    return orders


def _borrowed_order(
    evidence: Evidence, known: list[Block], orders: list[tuple[str, str] | None]
) -> tuple[str, str]:
    times = [block.frame["time"].to_numpy() for block in known if block.stamp and len(block.frame)]
    if order := evidence.by_overlap([(time.min(), time.max()) for time in times]):
        return order, ", which matches the other files' times"
    others = {settled[0] for settled in orders if settled} & {"dmy", "mdy"}
    if len(others) == 1:
        return others.pop(), ", like the other files"
    raise evidence.question()


def _describe(layout: Layout, order: str, receipt: Receipt) -> None:
    table = layout.table
    names = table.names
    shape = "a time column for each tag" if len(layout.groups) > 1 else "wide"
    if layout.tag:
        (value,) = layout.groups[0].names
        shape = f"long, with names in {names[layout.tag]!r} and values in {names[value]!r}"
    facts = [shape]
    if stamp := layout.groups[0].stamp:
        columns = " and ".join(repr(names[column]) for column in stamp.columns)
        facts.append(f"times from {columns}, read as {stamp.describe()}{order and ', '}{order}")
    if layout.reported:
        facts.append(f"report times from {words.listing(stamp.name for stamp in layout.reported)}")
    if flags := dict.fromkeys(names[c] for columns in layout.quality.values() for c in columns):
        facts.append(f"quality from {words.listing(flags)}")
    if table.above:
        row = table.header.row
        header = "no names" if row is None else f"names on line {row + 1}"
        facts.append(f"{header}, data from line {table.header.start + 1}")
    receipt.remark("; ".join(facts) + ".", table.source, lab=layout.lab)
    for name, reason in layout.unused.items():
        receipt.leave_out(name, reason)


def _respelt(
    reader: BlockReader, spellings: dict[str, str], layouts: list[Layout]
) -> dict[str, str]:
    """One spelling for a tag whose case varies between files or rows. Co and CO stay two."""
    names = list(reader.seen)
    nameless = (
        len(names) == 1 and names[0] in words.VALUE and not reader.request.is_target(names[0])
    )
    if len(layouts) > 1 and nameless and reader.table.batch is None:  # a file or sheet for each tag
        book, _, sheet = reader.source.rpartition("[")
        starts = [_first_day(one) for one in layouts if one.table.source.startswith(f"{book}[")]
        concurrent = len(set(starts)) < len(starts)  # unlike a sheet for each month
        return {names[0]: sheet[:-1] if concurrent else Path(reader.source).stem}
    folded = [words.fold(name).removesuffix(".") for name in names]
    distinct = reader.layout.tag or len(set(folded)) == len(folded)
    return {
        name: spellings.setdefault(fold, name) if distinct and len(name) > 2 else name
        for name, fold in zip(names, folded, strict=True)
    }


def _first_day(layout: Layout) -> str:
    return (
        "".join(layout.table.cells[layout.stamps[0].columns[0]][:1])[:10] if layout.stamps else ""
    )


def _drop_non_tags(block: Block, table: Table, request: Request, receipt: Receipt) -> list[str]:
    """Leave out a wide table's row counter, labels and repeated columns, and name them."""
    dropped = []
    first_with: dict[str, str] = {}
    for column, name in list(block.names.items()):
        values, title = block.frame[column], table.titles[column]
        twin = first_with.setdefault(words.fold(title) or column, column)
        texts = receipt.texts[name]
        reason = None
        if request.is_target(name) or any(words.resembles(one, name) for one in request.inputs):
            continue
        if twin != column and values.equals(block.frame[twin]):
            reason = "a copy of another column"
        elif len(block.names) > 1 and _is_counter(values, table, column):
            reason = "a row counter"
        elif table.kinds[column] == "text" and (len(texts) > 10 or not has_number(values)):
            reason = "text"
        elif not title and not values.count():
            reason = "no name and no values"
        if reason:
            receipt.leave_out(name, reason)
            dropped.append(block.names.pop(column))
    return dropped


def _is_counter(values: pl.Series, table: Table, column: str) -> bool:
    title, leftmost = table.titles[column], column == "0"
    named = title in words.COUNTER and (bool(title) or leftmost)
    if not (named or leftmost) or values.count() < 2:
        return False
    counts = values.drop_nulls().to_numpy()
    if not np.isfinite(counts).all() or (counts % 1).any():
        return False
    steps = np.diff(counts)
    by_one = max((steps == 1).mean(), (steps == -1).mean()) >= 0.9
    if named:
        return bool(by_one or (steps > 0).all() or (steps < 0).all() or (title and len(title) > 1))
    if (counts == counts.min()).sum() > 1 or undated(table, column).unit:
        return False  # the age of a batch, which starts again or has a unit of time
    return bool(by_one and counts.min() in (0, 1) and not any(map(str.isdigit, title)))
