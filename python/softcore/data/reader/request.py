"""What the user asked for, checked once, and the limits on what can be asked."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from softcore.data.reader import words

MAX_TAGS = 10_000
MAX_CELLS = 500_000_000
ROLES = ("time", "sampled_at", "reported_at", "tag", "value", "quality")


@dataclass(frozen=True)
class Request:
    """The options of `read` that bear on each file."""

    target: str | None
    inputs: list[str]
    labels: dict[str, str]  # the names of the batch and grade columns
    missing: list[str]
    encoding: str
    timezone: str | None
    dayfirst: bool | None
    decimal: str | None
    header_row: int | None
    good_quality: list[str]
    columns: dict[str, list[str]]
    where: dict[str, list[str]]

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding)
            "".encode(self.encoding)
        except LookupError, TypeError:
            raise ValueError(
                f"encoding={self.encoding!r} is not known: try 'cp1252', 'gbk' or 'utf-16'."
            ) from None
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal={self.decimal!r} must be '.' or ','.")
        if self.dayfirst not in (None, True, False):
            raise ValueError(f"dayfirst={self.dayfirst!r} must be True or False.")
        if not isinstance(self.header_row, int | None) or (self.header_row or 0) < 0:
            raise ValueError(
                f"header_row={self.header_row!r} must be a line number, or 0 for none."
            )
        if strange := set(self.columns) - set(ROLES):
            raise ValueError(
                f"columns= has no role {words.listing(strange)}; the roles are {', '.join(ROLES)}."
            )

    def is_target(self, name: str) -> bool:
        return self.target is not None and words.resembles(self.target, name)

    def names_input(self, name: str) -> bool:
        return any(words.resembles(one, name) or words.fits(one, name) for one in self.inputs)

    def wants(self, name: str, *, lab: bool) -> bool:
        """Whether a column or tag may be needed, so that the others need not be held."""
        if lab:
            return self.target is None or self.is_target(name)
        return not self.inputs or self.is_target(name) or self.names_input(name)


def texts(values: Any) -> list[str]:
    """An option that takes one value or several."""
    if values is None:
        return []
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in (values if several else [values])]


def texts_by_name(mapping: Any, option: str) -> dict[str, list[str]]:
    """An option that maps names to one value or several."""
    if not isinstance(mapping, Mapping | None):
        raise ValueError(f"{option}= must be a mapping; got {mapping!r}.")
    return {str(name): texts(values) for name, values in (mapping or {}).items() if texts(values)}


def check_size(source: str, rows: float, tags: int) -> None:
    """Refuse a table past the limits, before it is built."""
    if tags > MAX_TAGS:
        raise ValueError(f"{source} has over {MAX_TAGS:,} columns or tags: export fewer.")
    if rows * tags > MAX_CELLS:
        raise ValueError(
            f"{source} would make a table of over {MAX_CELLS:,} cells: "
            "export less, or pass inputs= or a longer period=."
        )
