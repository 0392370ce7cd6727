"""What a report is made of. Every string is shown as text, whatever it holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from softcore._arrays import Bools, Floats, Ints

STATUSES = ("Good", "Uncertain", "Bad")


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # "l" or "r" for each column
    marked: int | None = None  # a row to stand out


class Tile(NamedTuple):
    label: str
    figure: str
    note: str


class Bar(NamedTuple):
    """A labelled bar from `start` to `stop`, both shares of the full width."""

    label: str
    start: float
    stop: float
    figure: str
    marked: bool = False


class Lines(NamedTuple):
    x: Floats
    y: Floats  # shape (lines, points)
    x_title: str
    y_title: str
    log_x: bool = False
    chosen: float | None = None  # the x to mark


class Equation(NamedTuple):
    start: str
    terms: Sequence[tuple[str, str]]  # each a signed coefficient, and what it multiplies


class Picture(NamedTuple):
    """One view of how a method came to its model."""

    title: str
    caption: str
    lines: Lines | None = None
    bars: Sequence[Bar] = ()
    table: Table | None = None
    equation: Equation | None = None


class TagEffect(NamedTuple):
    name: str
    share: float
    delay: str
    profile: Sequence[float]  # its strength in each band of delays, from 0 to 1


class TagEffects(NamedTuple):
    caption: str
    tags: Sequence[TagEffect]
    edges: Sequence[str]  # of the bands of delays


@dataclass(frozen=True)
class Series:
    """A replay's rows, and the labs drawn at `lab_rows`."""

    x: NDArray[Any]  # dates or numbers
    x_title: str
    value: Floats
    lower: Floats
    upper: Floats
    status: Ints  # a position in STATUSES
    starts: Ints  # the rows that no line should lead to
    batches: Sequence[tuple[int, str]]  # each one's first row and label
    lab_rows: Ints
    labs: Floats
    held: Bools
    free: Floats  # the best baseline's estimate of each lab


@dataclass(frozen=True)
class Report:
    target: str
    subtitle: str
    decision: str
    reason: str
    caveats: Sequence[str]
    tiles: Sequence[Tile]
    contenders: Sequence[Bar]
    series: Series
    scores: Table
    worst: Table
    warnings: Table
    effects: TagEffects
    pictures: Sequence[Picture]
    facts: Sequence[tuple[str, str]]
    notes: Sequence[str]
