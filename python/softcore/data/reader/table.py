"""A table of raw cells, whatever kind of file it came from."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from softcore.data.reader import words
from softcore.data.reader.header import Header, Row, column_kind

SAMPLE_ROWS = 300


@contextmanager
def decoding(source: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into a user's error."""
    try:
        yield
    except KeyboardInterrupt, GeneratorExit, MemoryError, ValueError:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"{source} is damaged, or not a table ({cause}). Export it again."
        ) from error


@dataclass
class Plain:
    """The columns that have held only plain numbers so far, and their decimal mark."""

    columns: set[str] = field(default_factory=set)
    mark: str = "."


@dataclass(eq=False)
class Table:
    """Columns go by their position as text ("0", "1"…), since polars reads names as patterns.

    `chunks(plain)` gives the rows below the header a piece at a time, so that a large file is
    never held as text. Each piece has a column "line". Plain columns may come as floats.
    """

    source: str
    header: Header
    chunks: Callable[[Plain], Iterator[pl.DataFrame]]
    sample: pl.DataFrame
    above: list[Row] = field(default_factory=list)
    usual_decimal: str = "."
    batch: str | None = None

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each column's name as written, which may be blank or repeated."""
        return {str(column): name for column, name in enumerate(self.header.names)}

    @cached_property
    def names(self) -> dict[str, str]:
        """A different name for each column."""
        names: dict[str, str] = {}
        written = set(self.header.names)
        for column, title in self.titles.items():
            name = title or f"c{int(column) + 1}"
            while name in names or (name != title and name in written):
                name = f"{name}_{int(column) + 1}"
            names[name] = column
        return {column: name for name, column in names.items()}

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """The filled cells of the first rows."""
        columns = self.sample.drop("line").cast(pl.String).to_dict(as_series=False)
        return {
            column: [text for cell in cells if cell and (text := cell.strip(' \t"'))]
            for column, cells in columns.items()
        }

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {
            column: column_kind(cells[:: len(cells) // 40 + 1])
            for column, cells in self.cells.items()
        }

    def column(self, name: str) -> str | None:
        """The column that a user's name for it means."""
        columns = {name: column for column, name in self.names.items()}
        found = words.find(name, columns)
        return None if found is None else columns[found]

    def called(self, vocabulary: words.Words, among: Collection[str]) -> list[str]:
        """The columns with that kind of name, best first."""
        found = [column for column in among if self.titles[column] in vocabulary]
        return sorted(found, key=lambda column: vocabulary.rank(self.titles[column]))
