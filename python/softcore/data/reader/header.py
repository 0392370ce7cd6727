"""Where a table starts, and what its columns are called and hold."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from softcore.data.reader import dates, words
from softcore.data.reader.cells import is_number

type Row = Sequence[str]
DATED = ("stamp", "date")
_DATA = ("number", "clock", *DATED)
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°℃].*|[^\W\d]{1,4}[23²³]?/\w{1,6}|-|deg ?[cf]|[mk]?(pa|bar|psi)[ag]?|units?"
    r"|[kmµ]?[gmlwvat]|k|[cf]|h|s|min|ph|rpm|pp[mb]|m[m23²³]|hz|cp|kj|gpm|lpm",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" where a column has none
    units: list[str]
    start: int  # the index of the first row of data
    row: int | None  # the index of the names


@lru_cache(maxsize=1 << 16)
def kind_of(cell: str) -> str:
    """What a cell holds: "blank", "number", "date", "clock", "stamp", "status" or "text"."""
    if not cell:
        return "blank"
    if re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", cell[:60]):
        return "number"
    if any(map(str.isdigit, cell)) and (kind := dates.kind_of(cell)):
        return kind
    if is_number(cell.lstrip("<>≤≥= ")):
        return "number"
    return "status" if cell in words.BAD or not words.key(cell) else "text"


def column_kind(cells: Iterable[str]) -> str:
    """What most of a column holds."""
    counts = Counter(map(kind_of, cells))
    telling = counts.total() - counts["blank"] - counts["status"]
    if not telling:
        return "blank"
    if (counts["stamp"] + counts["date"]) * 3 >= telling:
        return "stamp" if counts["stamp"] else "date"
    return next((kind for kind in ("clock", "number") if counts[kind] * 3 >= telling), "text")


def holds_data(cell: str) -> bool:
    return kind_of(cell) in _DATA


def find_header(rows: list[Row], source: str, given: int | None, *, spaced: bool = False) -> Header:
    """The header of a table, from its first rows. `given` is its index, or -1 for none.

    In a `spaced` file a title falls into fields too, so names must match the columns in number.
    """
    body = [row for row in rows[(given or 0) + (given is not None) :] if any(map(holds_data, row))]
    if not body:
        where = "near its top" if given is None else f"below header_row={given + 1}"
        raise ValueError(f"{source} has no rows of numbers {where}.")
    kinds = [column_kind(cells) for cells in zip_longest(*body, fillvalue="")]
    start = _first_data_row(rows, kinds, 0 if given is None else given + 1)
    if set(kinds) & set(DATED) and start < len(rows):  # a title may be wider than the table
        kinds = kinds[: max(map(len, rows[start:]))]
    top = next((row for row in rows if len(row) == len(kinds) and all(row[1:])), [])
    if len(top) > 2 and "number" in kinds and all(kind_of(cell) in DATED for cell in top[1:]):
        raise ValueError(f"{source} has a column for each time: turn it to a row for each.")
    width = Counter(len(row) for row in rows[start:] if _is_data(row, kinds)).most_common(1)
    kinds = kinds[: width[0][0]] if width and spaced else kinds
    above = {index: _aligned(rows[index], kinds, rows[start:], spaced) for index in range(start)}
    if spaced:
        above = {index: row for index, row in above.items() if len(row) == len(kinds)}
    best = _names_row(above, kinds) if given is None else given if given >= 0 else None
    if best is None:
        return Header([""] * len(kinds), [""] * len(kinds), start, None)
    names = list(above.get(best, ()))
    if not any(names):
        raise ValueError(f"{source}: header_row={best + 1} does not name the columns.")
    if not spaced and not _is_short(names, rows[start:]):
        names += [""] * (len(kinds) - len(names))
    names = _told_apart(names, [above.get(best + step, ()) for step in (-1, 1)], kinds)
    units = next((row for at, row in above.items() if at != best and _is_units(row)), ())
    units = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", unit) for unit in units]
    return Header(names, (units + [""] * len(names))[: len(names)], start, best)


def _told_apart(names: list[str], beside: list[Row], kinds: list[str]) -> list[str]:
    """Repeated names joined with the row above or below, as TIC1 is with its PV and SP."""
    valued = [at for at, kind in enumerate(kinds[: len(names)]) if kind == "number"]
    if len({names[at] for at in valued}) == len(valued):
        return names
    for place, row in enumerate(beside):
        if len(row) < len(names) or _is_units(row) or any(map(holds_data, row)):
            continue
        upper, lower = (names, row) if place else (row, names)
        merged = [next(filter(None, upper[at::-1]), "") for at in range(len(names))]
        joined = {at: f"{merged[at]} {lower[at]}".strip() for at in valued}
        if len(set(joined.values())) == len(valued) and all(words.key(lower[at]) for at in valued):
            return [joined.get(at, name) for at, name in enumerate(names)]
    return names


def _is_short(names: Row, body: list[Row]) -> bool:
    """Whether some data lies past the header's last field, as when a number is split in two."""
    return any(holds_data(cell) for row in body for cell in row[len(names) :])


def _is_data(row: Row, kinds: list[str]) -> bool:
    pairs = zip(row, kinds, strict=False)
    if any(kind in DATED for kind in kinds):
        return any(kind in DATED and kind_of(cell) in DATED for cell, kind in pairs)
    cells = [kind_of(cell) for cell, kind in pairs if kind in _DATA and cell]
    ruled = all(set(cell) <= set("-=_ ") for cell in row)
    return not ruled and sum(cell != "text" for cell in cells) * 2 > len(cells)


def _first_data_row(rows: list[Row], kinds: list[str], first: int) -> int:
    data = [index for index in range(first, len(rows)) if _is_data(rows[index], kinds)]
    if not data:
        return first
    start = data[0]
    # A line such as "Exported, 2024-03-12" looks like data, but has the header below it.
    for index in sorted(set(range(start, data[-1])) - set(data)):
        texts = {cell for cell in rows[index] if kind_of(cell) == "text"}
        if len(texts) * 2 > len(kinds) and rows[index] not in rows[:start]:
            if any(sum(map(bool, row)) >= len(texts) for row in rows[start:index]):
                break
            start = min(later for later in data if later > index)
    # Wavelengths name the columns of a spectrum, beside a word or two.
    worded = any(
        kind_of(cell) == "text" and kind == "number"
        for cell, kind in zip(rows[0], kinds, strict=False)
    )
    return 1 if start == 0 and worded and not set(kinds) & set(DATED) and len(data) > 1 else start


def _aligned(row: Row, kinds: list[str], body: list[Row], spaced: bool) -> Row:
    """A row above the data, with each name over the column that it means."""
    row = [re.sub(r"^'(?=[-=+@])", "", " ".join(cell.split())) for cell in row]
    if spaced and row[:1] in (["#"], ["%"]) and len(row) > len(kinds):
        return row[1:]
    if len(row) == len(kinds) - 1:
        if spaced and "clock" in kinds:  # one name over a date and its time
            row.insert(kinds.index("clock"), "")
        elif [cells[0] for cells in body[:3] if cells] in (["1", "2", "3"], ["0", "1", "2"]):
            row.insert(0, "")  # R writes no name over its row numbers
    stamps = [column for column, kind in enumerate(kinds[: max(len(row) - 1, 0)]) if kind in DATED]
    if len(stamps) > 1 and all(row[column] and not row[column + 1] for column in stamps):
        for column in stamps:  # a tag's name over its times, and none over its values
            row[column : column + 2] = "", row[column]
    return row


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row[1:] or row if cell]
    return sum(bool(_UNIT.fullmatch(cell[:40])) for cell in cells) * 2 > len(cells)


def _names_row(above: dict[int, Row], kinds: list[str]) -> int | None:
    """Of the rows above the data, the one that best tells the columns apart."""
    valued = [column for column, kind in enumerate(kinds) if kind in ("number", "text")]
    last = max((index for index, row in above.items() if any(row)), default=0)
    gap = max((index for index, row in above.items() if index < last and not any(row)), default=-1)

    def named(row: Row) -> list[str]:
        return [row[column] for column in valued if column < len(row) and row[column]]

    def merit(index: int) -> tuple[int, ...]:
        row, names = above[index], named(above[index])
        timely = any(
            kind in DATED and (cell in words.TIME or cell in words.DATE)
            for cell, kind in zip(row, kinds, strict=False)
        )
        symbols = timely and all(name.isalpha() and len(name) < 3 for name in names)  # T, V, pH
        return (
            len(set(names)) * 2 > len(valued) and (symbols or not _is_units(row)),
            len(names) == len(valued) and not any(map(holds_data, names)),
            index > gap,
            timely,
            row[0] in words.TAG,
            len(set(names)),
        )

    wide = [
        index
        for index, row in above.items()
        if len(named(row)) * 2 >= len(valued) and any(map(words.key, row))
    ]
    return max(wide, key=merit, default=None)
