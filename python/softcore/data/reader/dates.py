"""Dates and clock times written as text, in any order and language."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime
from functools import cache, lru_cache
from itertools import product

import polars as pl

from softcore.data.reader.words import key, names_total

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_HOUR = 3_600_000_000  # microseconds
_LANGUAGES = "de fr es pt it nl sv da nb fi pl cs sk hu ro tr ru uk el id"
_AFTERNOON, _MORNING = r"p\.? ?m\.?|下午|午後|오후", r"a\.? ?m\.?|上午|午前|오전"
_HALF = f"{_AFTERNOON}|{_MORNING}"
# These only follow the clock: before it, "Sa" is a weekday.
_LATE, _EARLY = r"(?:p|ch|ptg|nm|ös|μ\.?μ)\b\.?", r"(?:a|sa|pg|vm|öö|π\.?μ)\b\.?"
# Python and polars both read this pattern, so that a cell is recognised and parsed alike.
_STAMP = (
    rf"^(?P<date>.*?)(?:(?:^|[ t_,]+|日|[-:])(?:(?P<before>{_HALF}) ?)?"
    r"(?:(?P<start>[0-9]{1,2}:[0-9]{2})~)?(?P<hour>[0-9]{1,3})[:h时時](?P<minute>[0-9]{2})分?"
    r"(?::?(?P<second>[0-9]{2})秒?(?:[.,:](?P<fraction>[0-9]{1,9}))?)?"
    rf" ?(?P<after>{_HALF}|{_LATE}|{_EARLY})? ?(?P<utc>z|utc|gmt)? ?"
    r"(?:(?P<sign>[-+])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-9]{2})?)?"
    # Other short letters than a zone's or an hour's may name a half of the day.
    r"(?: ?(?:[a-z]{3,5}|[a-z]t|h[rs]?|u)| ?\([a-z ]+\)| ?\[[a-z/_]+\])?(?P<year> [0-9]{4})?)?$"
)
_RESPELLINGS = [
    (r"(^|\d[ t]+)(\d\d?)[.](\d\d)[.](\d\d)([.,]\d+)?( ?[ap]m)?$", r"\1\2:\3:\4\5\6"),  # 18.00.00
    (r"(\d[-./]\d+[-./]\d+ +\d\d?)[.](\d\d)$", r"\1:\2"),
    (r"^(\d{8})[t _]?(\d\d)(\d\d)", r"\1 \2:\3"),
    (r"^(\d{8})(\d\d)$", r"\1 \2:00"),
    # An average is known at the end of its span.
    (r"(?:^(\d\d?:\d\d)-|((?:^| )\d\d?:\d\d)(?: - | ?[–~] ?))(\d\d?:\d\d)$", r"\1\2~\3"),
    (r"( \d\d?) ?([ap]m)$", r"\1:00 \2"),
]
_NUMERIC = re.compile(
    r"(?:[^\W\d]+\.?,? )?(\d{1,4}) ?[-./年년] ?(\d\d?) ?[-./月월] ?(\d{1,4})"
    r"[.日일]?,?(?: ?\(?[^\W\d]+[.)]?)?"
)
_SPAN_OR_OFFSET = r"( [0-9]{1,2}:[0-9]{2})-([0-9]{1,2})(:[0-9]{2})$"
_YEAR_ZERO = (1899, 1900, 1904)


@cache
def _months(languages: str) -> dict[str, int]:
    from babel.dates import get_month_names

    months = {"mrz": 3, "sept": 9}
    styles = product(languages.split(), ("wide", "abbreviated"), ("format", "stand-alone"))
    for language, width, context in styles:
        for month, name in get_month_names(width, context, language).items():  # type: ignore[arg-type]
            months.setdefault(key(name), month)
    shortened = {(name[:size], month) for name, month in months.items() for size in (3, 4)}
    stems = [stem for stem, _ in shortened]
    return {stem: month for stem, month in shortened if stems.count(stem) == 1} | months


@lru_cache(maxsize=1 << 16)
def readings(text: str) -> dict[str, date]:
    """The day that a date without its clock stands for, in each order that makes sense of it."""
    text = text.strip(" ,-")
    fields = _fields(text) if len(text) < 60 and not names_total(text) else {}
    days = {}
    for order, (year, month, day) in fields.items():
        century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
        if len(year) in (2, 4) and 1899 <= century + int(year) <= 2200:
            try:
                days[order] = date(century + int(year), int(month), int(day))
            except ValueError:
                continue
    return days


def _fields(text: str) -> dict[str, tuple[str, str, str]]:
    """Year, month and day in each order."""
    if match := _NUMERIC.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        first, second, third = match.groups()
        if len(first) == 4:
            return dict.fromkeys(ORDERS, (first, second, third))
        year_first = (first, second, third) if len(third) < 4 else (third, "0", "0")
        return {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": year_first}
    digits, names = re.findall(r"\d+", text), re.findall(r"[^\W\d_]{3,}", text)
    if len(digits) != 2 or max(map(len, digits)) > 4:
        return {}
    # A weekday comes first, and may be spelt like a month: "mar 2 abr".
    for name, languages in product(reversed(names), ("en", _LANGUAGES)):
        if month := _months(languages).get(key(name)):
            day, year = sorted(digits, key=lambda field: len(field) == 4)
            return dict.fromkeys(ORDERS, (year, str(month), day))
    return {}


def kind_of(cell: str) -> str | None:
    """ "date" for a day alone, "clock" for a time of day alone, and "stamp" for both."""
    text = unicodedata.normalize("NFKC", cell[:80]).lower()
    for pattern, spelling in _RESPELLINGS[1:] if readings(text) else _RESPELLINGS:
        text = re.sub(pattern, spelling, text)
    if not (match := re.match(_STAMP, text)):
        return None
    days = set(readings(match["date"] + (match["year"] or "")).values())
    unreal = any(day.year in _YEAR_ZERO for day in days)  # a workbook's times have a day
    if match["hour"] and (not match["date"] or unreal):
        return "clock"
    return None if not days else "stamp" if match["hour"] else "date"


def split(cells: pl.Series, *, clock: bool = False) -> pl.DataFrame:
    """Each cell's `date` as text, and its `clock` and UTC `offset` in microseconds.

    `overnight` marks a span that ends on the next day.
    With `clock`, the cells are known to be times of day, so 10.11.00 is not a date.
    """
    text = cells.str.normalize("NFKC").str.to_lowercase().str.strip_chars(' \t"')
    if clock:
        text = text.str.replace(r"^(\d\d?) ?(?:h|uhr|[时時点시])$", "${1}:00")
    for pattern, spelling in _RESPELLINGS:
        pattern = pattern if clock else pattern.replace("(^|", "(")
        text = text.str.replace(pattern, re.sub(r"\\(\d)", r"${\1}", spelling))

    def number(field: str) -> pl.Expr:
        return pl.col(field).cast(pl.Int64).fill_null(0)

    half = pl.coalesce("before", "after")
    hour = (
        pl.when(half.is_null() | (number("hour") > 12))
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * half.str.contains(f"{_AFTERNOON}|{_LATE}"))
    )
    seconds = hour * 3600 + number("minute") * 60 + number("second")
    micro = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    valid = (number("minute") < 60) & (number("second") <= 60) & ((seconds <= 86400) | clock)
    start = pl.col("start").str.replace(":", "").cast(pl.Int64)
    east = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    zoned = pl.col("sign").is_not_null() | pl.col("utc").is_not_null()
    return (
        text.str.extract_groups(_STAMP)
        .struct.unnest()
        .select(
            date=pl.col("date") + pl.col("year").fill_null(""),
            clock=pl.when(valid & (pl.col("hour").is_not_null() | (not clock))).then(
                seconds * 1_000_000 + micro
            ),
            overnight=(hour * 100 + number("minute") <= start).fill_null(False),
            offset=pl.when(zoned).then(
                east * (number("hours") * 60 + number("minutes")) * 60_000_000
            ),
        )
    )


def parse(cells: pl.Series, order: str) -> pl.DataFrame:
    """Each cell's `wall` time, null where it is no date, and its UTC `offset` if it has one."""
    ends = cells.head(100).str.extract(_SPAN_OR_OFFSET, 2).drop_nulls().cast(pl.Int64)
    if len(ends) and ends.to_numpy().max() - ends.to_numpy().min() > 1:  # as no offset does
        cells = cells.str.replace(_SPAN_OR_OFFSET, "${1}~${2}${3}")
    wall, known = _in_usual_format(cells, order)
    offset = pl.repeat(known, len(cells), dtype=pl.Int64, eager=True)
    if wall.null_count() > cells.null_count():
        rest = (wall.is_null() & cells.is_not_null()).arg_true()
        found = by_distinct(cells.gather(rest), lambda text: _in_any_format(text, order))
        wall, offset = wall.scatter(rest, found["wall"]), offset.scatter(rest, found["offset"])
    return pl.DataFrame({"wall": wall, "offset": offset})


def by_distinct(cells: pl.Series, work: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """`work(cells)`, done once for each different cell."""
    distinct = cells.unique()
    done = work(distinct).with_columns(cell=distinct)
    return cells.to_frame("cell").join(done, "cell", "left", maintain_order="left")


def depends_on_order(text: str) -> bool:
    days = readings(text)
    return bool(days) and (len(days) < len(ORDERS) or len(set(days.values())) > 1)


def _day(text: str, order: str) -> date | None:
    return readings(text).get(order if depends_on_order(text) else "ymd")


def _in_any_format(cells: pl.Series, order: str) -> pl.DataFrame:
    parts = split(cells)
    texts = parts["date"].drop_nulls().unique()
    days = pl.Series([_day(text, order) for text in texts], dtype=pl.Date)
    day = pl.col("date").replace_strict(texts, days, default=None, return_dtype=pl.Date)
    since = pl.col("clock") + pl.col("overnight").cast(pl.Int64) * 24 * _HOUR
    wall = day.cast(pl.Datetime("us")) + since.cast(pl.Duration("us"))
    return parts.select("offset", wall=wall)


def _in_usual_format(cells: pl.Series, order: str) -> tuple[pl.Series, int | None]:
    """The cells spelt like the first, if polars reads that format quickly; and their offset."""
    top = [cell for cell in cells.head(100) if cell] or [""]
    bare, zoned = re.subn(r"(?<=\d)(Z|[-+]\d\d:\d\d)$", "", top[0])
    bare, halves = re.subn(r" [AP]M$", "", bare)
    bare, fraction = re.subn(r"(?<=:\d\d:\d\d)\.\d+$", "", bare)
    local = {"dmy": ["%d", "%m"], "mdy": ["%m", "%d"]}.get(order)
    days = [mark.join([*local, year]) for mark in "/.-" for year in ("%Y", "%y")] if local else []
    days += ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%y", "%d-%b-%Y"]
    for day, clock in product(days, [" %H:%M:%S", "T%H:%M:%S", " %H:%M", ""]):
        try:
            datetime.strptime(bare, day + clock)
        except ValueError:
            continue
        form = day + clock + "%.f" * fraction + "%#z" * zoned
        cell, wall = pl.col("cell"), pl.col("wall")
        text = cell.str.head(-3) if halves else cell
        parsed = text.str.to_datetime(form, time_unit="us", strict=False, cache=len(set(top)) < 50)
        # %Y would take the 18 of another spelling as the year 18.
        likely = wall.is_between(datetime(1970, 1, 1), datetime(2068, 1, 1))
        if halves:  # polars takes eight times as long over %I and %p
            hour = wall.to_physical() // _HOUR % 24
            am, pm = cell.str.ends_with(" AM"), cell.str.ends_with(" PM")
            turns = (pm & (hour < 12)).cast(pl.Int64) - (am & (hour == 12))
            wall += (turns * 12 * _HOUR).cast(pl.Duration("us"))
            likely &= am | pm
        walls = cells.to_frame("cell").with_columns(wall=parsed.dt.replace_time_zone(None))
        return walls.select(pl.when(likely).then(wall)).to_series(), 0 if zoned else None
    return pl.repeat(None, len(cells), dtype=pl.Datetime("us"), eager=True), None
