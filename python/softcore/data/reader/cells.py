"""Numbers as people and programs write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import polars as pl

from softcore.data.reader import words

_NUMBER = re.compile(r"[-+−(]?(\d[\d.,' ’]*|[.,]\d+)([eEdD][-+]?\d+)?[-)]?( ?[%°]\S*| [^\d\s]\S*)?")
_EITHER_MARK = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234: a thousand, or one and a bit
_WITH_UNIT = r"^(.*\d)(?: ?([%°]\S{0,10})| ([^\d\s]\S{0,11}))$"
_STATUS = r"^[\[#<>\p{L}]"  # starts like no number
_OTHER = {".": ",", ",": "."}


def is_number(cell: str) -> bool:
    """Whether a cell could be a number under some convention."""
    return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell[:60])))


def _written_with(mark: str) -> str:
    """The pattern of a number with this decimal mark, and perhaps thousands marks."""
    group = f"[{_OTHER[mark]} '’]"
    grouped = rf"([1-9]\d{{0,2}}({group}\d{{3}})*|[1-9]\d?({group}\d\d)+){group}\d{{3}}"
    fraction = rf"([{mark}]\d*)?"
    return rf"^[-+]?(\d*{fraction}([eE][-+]?\d+)?|{grouped}{fraction})$"


def _tidy(cells: pl.Series) -> pl.Series:
    """Cells with plain digits, and any minus sign in front."""
    return (
        cells.str.normalize("NFKC")
        .str.strip_chars(' \t"')
        .str.replace_all("[−–]", "-")
        .str.replace(r"^(?:\(([\d., ]+)\)|([\d., ]+)-)$", "-${1}${2}")
        .str.replace(r"(\d)[dD]([-+]\d+)$", "${1}e${2}")
    )


def decimal_mark(chunks: Iterable[pl.DataFrame], usual: str, source: str) -> str:
    """A file's decimal mark, from the first cells that only one mark can explain.

    Each chunk holds "line" and columns of values. `usual` is the mark that goes with the separator.
    """
    doubt = None
    for chunk in chunks:
        text = chunk.select("line", pl.selectors.string())
        if text.width == 1:
            break
        marked = pl.selectors.string().str.contains_any([".", ","]).any()
        if not any(text.select(marked).row(0)):
            continue
        cells = text.unpivot(index="line").drop_nulls()
        value = _tidy(cells["value"]).str.replace(_WITH_UNIT, "${1}")
        point, comma = (value.str.contains(_written_with(mark)) for mark in ".,")
        digits = value.str.contains(r"\d")
        points, commas = (point & ~comma & digits).sum(), (comma & ~point & digits).sum()
        if points or commas:
            return "." if points >= commas else ","
        cells = cells.with_columns(either=value.str.contains(_EITHER_MARK), number=point & digits)
        # 987 above 1.234 suggests thousands, whatever the separator.
        beside_whole = (pl.col("number") & ~pl.col("either")).any().over("variable")
        unusual = pl.col("value").str.contains(_OTHER[usual], literal=True)
        doubtful = cells.filter(pl.col("either") & (unusual | beside_whole))
        if doubt is None and len(doubtful):
            doubt = doubtful.row(0, named=True)
    if doubt:
        raise ValueError(
            f"{source}: the numbers fit both a decimal point and a decimal comma "
            f"(line {doubt['line']}: {doubt['value']!r}). Pass decimal='.' or decimal=','."
        )
    return usual


def plainly(cells: pl.Series, mark: str) -> pl.Series:
    """The cells that are numbers with no frills; null for the rest."""
    pointed = cells if mark == "." else cells.str.replace_many([".", ","], ["?", "."])
    return pointed.cast(pl.Float64, strict=False)


def numbers(cells: pl.Series, mark: str, lines: pl.Series, source: str) -> pl.Series:
    """A column as floats: null where it is blank, and NaN where it holds anything else."""
    if cells.dtype != pl.String:
        return cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
    values = plainly(cells, mark)
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    if rest.is_empty():
        return values
    text = cells.gather(rest)
    if text.str.contains(_STATUS).all():
        return values.scatter(rest, float("nan"))
    text = _tidy(text)
    if len(rest) > values.count():
        text = _without_unit(text)
    ours, theirs = (text.str.contains(_written_with(one)) for one in (mark, _OTHER[mark]))
    # A hand-typed 3,5 among points has one meaning, but it leaves a 1,234 beside it with two.
    stray = theirs & ~ours & text.str.contains(r"\d")
    either = text.str.contains(_EITHER_MARK) & text.str.contains(_OTHER[mark], literal=True)
    if stray.any() and either.any():
        at = either.arg_true()[0]
        raise ValueError(
            f"{source}: line {lines[rest[at]]} has {text[at]!r} in a column that mixes decimal "
            "points and commas. Write the column with one of them."
        )
    read = pl.select(
        pl.when(ours).then(_floats(text, mark)).when(stray).then(_floats(text, _OTHER[mark]))
    ).to_series()
    return values.scatter(rest, read.fill_null(float("nan")).set(text == "", None))


def label(cells: pl.Series) -> pl.Series:
    """A column as names, so that 7, 7.0 and " 7" are one."""
    text = cells.cast(pl.String).str.strip_chars().str.replace(r"^(\d+)\.0$", "${1}")
    return text.set(text == "", None)


def has_number(values: pl.Series) -> bool:
    first = values[0] if len(values) else None
    return (first is not None and math.isfinite(first)) or values.is_finite().any()


def state_of(cell: str) -> float | None:
    """1 or 0, if the cell is the state of a switch, such as ON or CLOSED."""
    return 1.0 if cell in words.ON else 0.0 if cell in words.OFF else None


def is_switch(texts: Counter[str]) -> bool:
    """Whether a tag's words are mostly states. Those for bad readings do not count."""
    others = [text for text in texts if state_of(text) is None]
    states = texts.total() - sum(texts[text] for text in others)
    return states > sum(texts[text] for text in others if text not in words.BAD)


def _floats(text: pl.Series, mark: str) -> pl.Series:
    bare = text.str.replace_many([_OTHER[mark], " ", "'", "’", mark], ["", "", "", "", "."])
    return bare.cast(pl.Float64, strict=False)


def _without_unit(text: pl.Series) -> pl.Series:
    """Cells less the unit, if most have the same one typed after the number."""
    parts = text.str.extract_groups(_WITH_UNIT).struct.unnest()
    unit = parts["2"].fill_null(parts["3"])
    usual = str(unit.drop_nulls().mode().min())
    if (unit == usual).sum() * 2 <= len(text) or usual in words.BAD:
        return text
    return parts["1"].zip_with(unit.eq_missing(usual), text)
