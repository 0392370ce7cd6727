"""What each column of a table is for: wide, long, or with a time column for each tag."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise

from softcore.data.reader import words
from softcore.data.reader.cells import is_switch
from softcore.data.reader.request import Request
from softcore.data.reader.stamps import Stamp, find_stamps, offset_of, undated
from softcore.data.reader.table import Table


@dataclass
class Group:
    """Columns of values that share a time."""

    stamp: Stamp | None
    names: dict[str, str]  # by column


@dataclass
class Layout:
    table: Table
    lab: bool
    groups: list[Group] = field(default_factory=list)
    tag: str | None = None  # in a long table, the column that says what each value is
    unit: str | None = None
    integers: str | None = None  # Ignition keeps whole values in a column of their own
    reported: list[Stamp] = field(default_factory=list)
    quality: dict[str, list[str]] = field(default_factory=dict)  # by column of values
    vetoes: dict[str, str] = field(default_factory=dict)  # what each asks of a lab, as "valid"
    labels: dict[str, str] = field(default_factory=dict)  # the batch and grade columns
    context: list[str] = field(default_factory=list)  # may tell one sample point from another
    asides: list[str] = field(default_factory=list)  # other text, which might do so too
    unused: dict[str, str] = field(default_factory=dict)  # the reason, by name

    @property
    def stamps(self) -> list[Stamp]:
        return [group.stamp for group in self.groups if group.stamp] + self.reported


def find_layout(table: Table, request: Request, *, lab: bool) -> Layout:
    """The roles of a table's columns, from the user's word, then their names, then their values."""
    layout = Layout(table, lab)
    given = {
        role: [column for name in names if (column := table.column(name))]
        for role, names in request.columns.items()
    }
    given = {role: columns for role, columns in given.items() if columns}
    layout.labels = {role: c for role, name in request.labels.items() if (c := table.column(name))}
    targets = [column for column, name in table.names.items() if request.is_target(name)]
    spoken_for = {*layout.labels.values(), *(c for columns in given.values() for c in columns)}
    free = [column for column in table.names if column not in spoken_for]
    offsets = [column for column in free if _holds_offsets(table, column)]
    free = [column for column in free if column not in offsets]

    stamps = _stamps(layout, given, [column for column in free if column not in targets])
    if offsets:
        stamps, layout.reported = (
            [_with_offsets(table, stamp, offsets, request) for stamp in some]
            for some in (stamps, layout.reported)
        )
        layout.unused |= {table.names[column]: "the times' zone" for column in offsets}
    timing = {column for stamp in stamps + layout.reported for column in stamp.columns}
    signs = [column for column in free if _holds_signs(table, column)]
    free = [column for column in free if column not in timing and column not in signs]
    if (lab or targets) and "quality" not in given:
        own = words.key(table.titles[targets[0]]) if targets else ""
        asks = {c: words.key(table.titles[c]).removeprefix(own) for c in free if c not in targets}
        layout.vetoes = {c: a for c, a in asks.items() if a in words.USABLE or a in words.UNUSABLE}
    vetoes = list(layout.vetoes)
    free = [column for column in free if column not in vetoes]
    flags = given.get("quality") or _flag_columns(table, [c for c in free if c not in targets])
    pair = _tag_and_value(
        table, request, given, [c for c in free if c not in flags], stamps, targets
    )
    if pair:
        layout.tag, value = pair
        layout.groups = [Group(_one_stamp(layout, stamps), {value: ""})]
        flags = flags or ([] if lab else _flags_by_shape(table, free, *pair))
        if lab and "quality" not in given:  # the result as printed has any < that its number lacks
            flags += [c for c in table.called(words.VALUE, free) if c != value]
        else:
            flags = flags[:1] + [c for c in flags[1:] if _also_rejects(table, c, flags[0], request)]
        layout.quality = {value: flags + signs + vetoes}
        layout.unit = next(iter(table.called(words.UNIT, free)), None)
        if words.key(table.titles[value]) == "floatvalue":
            layout.integers = table.column("intvalue")
        for column in set(free) - {*pair, *flags, layout.unit, layout.integers}:
            layout.unused[table.names[column]] = "not needed in a long table"
    else:
        layout.quality = _wide_quality(table, flags, free, sure="quality" in given or lab)
        used = {flag for own in layout.quality.values() for flag in own}
        for sign in signs:
            step = 1 if table.kinds.get(str(int(sign) + 1)) == "number" else -1
            layout.quality.setdefault(str(int(sign) + step), []).append(sign)
        values = [c for c in free + given.get("value", []) if c not in used]
        for column in (targets or values) if vetoes else ():
            layout.quality.setdefault(column, []).extend(vetoes)
        layout.groups = _wide_groups(layout, stamps, values, request)
    kinds = (words.PLACE, words.UNIT, words.TAG) if pair else (words.PLACE,)
    texts = [c for c in free if c != layout.tag and (pair or table.kinds[c] == "text")]
    layout.context = [column for kind in kinds for column in table.called(kind, texts)]
    if pair or lab:
        spent = {*flags, *layout.context, *targets, *(pair or ())}
        spent |= set(table.called(words.GRADE, free))
        layout.asides = [c for c in free if table.kinds[c] == "text" and c not in spent]
    layout.unused = dict(sorted(layout.unused.items()))
    return layout


def _stamps(layout: Layout, given: dict[str, list[str]], free: list[str]) -> list[Stamp]:
    """The candidates for the rows' time. Report times go to the layout."""
    table = layout.table

    def named(columns: list[str]) -> Stamp:
        clocks = [c for c in free if table.kinds[c] == "clock" and int(c) == int(columns[0]) + 1]
        found = find_stamps(table, [*columns, *clocks])
        if not found and table.kinds[columns[0]] == "text":
            raise _unreadable(table, columns[0])
        return found[0] if found else undated(table, columns[0])

    roles = ["sampled_at", "time"] if layout.lab else ["time", "sampled_at"]
    chosen = [named(given[role]) for role in roles if role in given][:1]
    stamps = find_stamps(table, free)
    if "reported_at" in given:
        layout.reported = [named(given["reported_at"])]
    elif len(chosen + stamps) > 1:
        layout.reported = [stamp for stamp in stamps if stamp.name in words.REPORTED]
    stamps = chosen or [stamp for stamp in stamps if stamp not in layout.reported]
    if not stamps or not stamps[0].dated:
        for column in table.called(words.DATE, free) + table.called(words.ELAPSED, free):
            cells = table.cells[column]
            worded = table.kinds[column] == "text" and re.search(r"\d", cells[0])
            yearless = cells and re.fullmatch(r"\d\d?\.\d\d?\.", cells[0])
            if (worded or yearless) and not chosen:
                raise _unreadable(table, column)
    return stamps


def _holds_offsets(table: Table, column: str) -> bool:
    """Whether a column gives the times' zone. A furnace has zones and offsets too."""
    title, cells = table.titles[column], table.cells[column]
    if words.key(title) in ("offset", "zone", "utc", "gmt") and cells:
        return all(re.fullmatch(r"(UTC|GMT).*|[-+]\d\d:\d\d", cell) for cell in cells)
    return title in words.OFFSET


def _with_offsets(table: Table, stamp: Stamp, columns: list[str], request: Request) -> Stamp:
    """A stamp with the nearest column of offsets."""
    column = min(columns, key=lambda column: abs(int(column) - int(stamp.columns[-1]) - 0.5))
    odd = [c for c in table.cells[column] if offset_of(c) is None and re.search(r"\d", c)]
    if odd and not request.timezone:
        raise ValueError(
            f"{table.source}: column {table.names[column]!r} has the offset {odd[0][:60]!r}. Write "
            "it like +01:00, or pass the plant's zone, as in timezone='Europe/Berlin'."
        )
    return stamp if odd else replace(stamp, offsets=column)


def _unreadable(table: Table, column: str) -> ValueError:
    return ValueError(
        f"{table.source}: column {table.names[column]!r} has times like "
        f"{table.cells[column][0][:60]!r}, "
        "which cannot be read. Write them like 2024-03-12 08:00."
    )


def _one_stamp(layout: Layout, stamps: list[Stamp]) -> Stamp | None:
    """The time of a row that has several."""
    if len(stamps) < 2:
        return next(iter(stamps), None)

    def varies(stamp: Stamp) -> bool:  # as the bounds of a query do not
        return stamp.text(layout.table.sample).n_unique() > 1 or not any(
            other.text(layout.table.sample).n_unique() > 1 for other in stamps
        )

    # An average from a start to an end is not known before the end.
    ends = [stamp for stamp in stamps if stamp.name in words.END and varies(stamp)]
    in_utc = [stamp for stamp in stamps if "utc" in words.key(stamp.name)]
    best = (
        [stamp for stamp in stamps if stamp.name in words.SAMPLED]
        or [stamp for stamp in in_utc if stamp in ends]
        or in_utc
        or ends
        or [stamp for stamp in stamps if stamp.name in words.PLAIN_TIME and not layout.lab]
    )
    if layout.lab and len(best) != 1:
        raise ValueError(
            f"{layout.table.source} has several times ({words.listing(s.name for s in stamps)}). "
            "Say which is which with columns={'sampled_at': NAME, 'reported_at': NAME}."
        )
    chosen = (best or stamps)[0]
    layout.unused |= {stamp.name: "another time" for stamp in stamps if stamp is not chosen}
    return chosen


def _flag_columns(table: Table, free: list[str]) -> list[str]:
    """The columns that may say whether a value is good, best first."""
    by_values = [column for column in free if _holds_verdicts(table, column)]
    named = table.called(words.QUALITY, free) + table.called(words.STATUS, free)
    return list(dict.fromkeys(named + by_values))


def _holds_signs(table: Table, column: str) -> bool:
    """Whether a column holds the < of a result like <0.05."""
    states = set(table.cells[column])
    named = table.titles[column] in words.QUALIFIER
    return states <= {"<", ">", "<=", ">=", "≤", "≥", "="} and (named or bool(states))


def _holds_verdicts(table: Table, column: str) -> bool:
    states = set(table.cells[column]) if table.kinds[column] == "text" else set()
    switch = set(map(words.key, states)) <= {"true", "false"}
    return not switch and all(state in words.GOOD or state in words.BAD for state in states)


def _also_rejects(table: Table, column: str, first: str, request: Request) -> bool:
    """Whether a further quality column counts too, as DeltaV's two statuses do."""
    worded = all(any(map(words.GOOD.__contains__, table.cells[c])) for c in (first, column))
    both = worded and _holds_verdicts(table, column) and table.titles[column] in words.STATUS
    return (both and not request.good_quality) or words.key(table.titles[column]) == "questionable"


def _flags_by_shape(table: Table, free: list[str], tag: str, value: str) -> list[str]:
    """Columns of a long table that look like a quality in a language that is not known."""
    flags = []
    for column in free:
        states = set(table.cells[column])
        if int(column) > int(value) and column != tag and len(states) < 4:
            varies = table.sample.select(tag, column).n_unique() > table.sample[tag].n_unique()
            worded = table.kinds[column] == "text" and table.titles[column] not in words.UNIT
            worded &= not is_switch(Counter(table.cells[column]))
            flags += [column] if "192" in states or (worded and varies) else []
    return flags


def _tag_and_value(
    table: Table,
    request: Request,
    given: dict[str, list[str]],
    free: list[str],
    stamps: list[Stamp],
    targets: list[str],
) -> tuple[str, str] | None:
    """The columns of names and of values, if the table is long."""
    free = [column for column in free if table.titles[column] not in words.UNIT]
    texts = [column for column in free if table.kinds[column] == "text"]
    numeric = [
        column
        for column in free
        if table.kinds[column] == "number"
        and not any(table.titles[column] in kind for kind in (words.TAG, words.BOOKKEEPING))
        and not (table.titles[column] and table.titles[column] in words.COUNTER)
    ]
    values = given.get("value") or table.called(words.VALUE, free)
    naming_target = [c for c in texts if any(map(request.is_target, set(table.cells[c])))]
    # "Name", "Test" or "Signal" may be any column, unless "Value" stands beside it.
    named = [
        c
        for c in table.called(words.TAG, free if values else texts)
        if values or "tag" in words.key(table.titles[c])
    ]
    tags = given.get("tag") or naming_target or named
    if "tag" not in given and (
        targets or not stamps or len(table.called(words.VALUE, free)) >= len(stamps) > 1
    ):
        return None
    if not tags and (values or len(numeric) == 1):
        texts = [c for c in texts if not is_switch(Counter(table.cells[c]))]
        tags = [c for c in texts if _tells_rows_apart(table, c, stamps[0], sure=bool(values))]
        tags.sort(key=lambda column: -len(set(table.cells[column])))
    if not tags:
        return None
    if values or len(numeric) == 1:
        return tags[0], (values or numeric)[0]
    if "tag" in given or naming_target or _tells_rows_apart(table, tags[0], stamps[0], sure=False):
        raise ValueError(
            f"{table.source} has a row for each {table.names[tags[0]]!r}, but its "
            "values could be in "
            f"{words.listing(table.names[c] for c in numeric)}. Pass columns={{'value': NAME}}."
        )
    return None


def _tells_rows_apart(table: Table, column: str, stamp: Stamp, *, sure: bool) -> bool:
    """Whether a column of text names tags, and is not a grade or a remark."""
    labels = table.cells[column]
    times = stamp.text(table.sample).drop_nulls()
    if len(labels) < 0.9 * len(times) or len(set(labels)) > max(0.6 * len(labels), 1):
        return sure and len(labels) >= len(times) > times.n_unique()
    changes = sum(before != after for before, after in pairwise(labels))
    repeats = times.n_unique() < 0.75 * len(times)
    # Shifts and operators take turns too, but have no numbers in their names.
    take_turns = changes > len(labels) / 3 and all(re.search(r"\d\d", label) for label in labels)
    return sure or (changes > 0 and repeats) or take_turns


def _wide_quality(
    table: Table, flags: list[str], free: list[str], *, sure: bool
) -> dict[str, list[str]]:
    """The flag columns for each column of values: its own, and those for the whole row."""
    values = [column for column in free if column not in flags]
    stems = {c: words.key(re.sub(r"(?i)[\W_]*value$", "", table.titles[c])) for c in values}
    by_stem = {stem: column for column, stem in stems.items() if stem}
    quality: dict[str, list[str]] = {}
    for flag in flags:
        title, before = table.titles[flag], str(int(flag) - 1)
        worded = _holds_verdicts(table, flag) or "192" in table.cells[flag]
        if not (sure or worded or title in words.QUALITY):
            continue  # the status of a pump is a tag
        stem = stems.get(before, "")
        own = (
            stem and words.key(title).startswith(stem) and words.key(title)[len(stem) :].isalpha()
        ) or table.header.names.count(title) > 1
        named = by_stem.get(words.key(re.sub(r"[\W_]+[^\W_]+$", "", title)))
        bare = title.isalpha() and (title in words.QUALITY or title in words.STATUS)
        for_row = flag not in free or (sure and table.kinds[flag] != "number") or (worded and bare)
        if before in values and (own or table.titles[before] in words.VALUE):
            quality.setdefault(before, [flag])
        elif named and (sure or worded):  # the quality of steam is a tag
            quality.setdefault(named, [flag])
        elif for_row and (len(flags) == 1 or (sure and title in words.ROW_STATUS)):
            quality = {column: [*quality.get(column, ()), flag] for column in values}
    return quality


def _wide_groups(
    layout: Layout, stamps: list[Stamp], values: list[str], request: Request
) -> list[Group]:
    table = layout.table
    starts = [int(stamp.columns[0]) for stamp in stamps]
    after = [
        [column for column in values if start < int(column) < stop]
        for start, stop in pairwise([*starts, len(table.names)])
    ]
    filled = [any(table.kinds[column] != "text" for column in columns) for columns in after]
    if len(stamps) > 1 and all(filled):
        if layout.lab and any(stamp.name in words.SAMPLED for stamp in stamps):
            return [Group(_one_stamp(layout, stamps), {c: table.names[c] for c in values})]
        after[0] = [column for column in values if int(column) < starts[0]] + after[0]
        return [
            Group(stamp, {column: _paired_name(table, stamp, column) for column in columns})
            for stamp, columns in zip(stamps, after, strict=True)
        ]
    stamp = _one_stamp(layout, stamps)
    if stamp and not stamp.dated and request.names_input(stamp.name):
        values = [*stamp.columns, *values]  # the age of a batch tells much about it
    for column in table.called(words.BOOKKEEPING, values):
        layout.unused[table.names[column]] = "not a measurement"
    return [
        Group(stamp, {c: table.names[c] for c in values if table.names[c] not in layout.unused})
    ]


def _paired_name(table: Table, stamp: Stamp, column: str) -> str:
    """TI101, from "TI101 Time" beside "TI101 ValueY", or from "TI101" beside "Value"."""
    title = table.titles[column]
    stem = re.sub(r"(?i)[\W_]*(date ?time|time ?stamp|time|date|zeit)$", "", stamp.name)
    generic = not title or title.removeprefix(stem) in words.VALUE
    return stem if stem and generic else table.names[column]
