"""Delimited text, read a piece at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from softcore.data.reader.header import Row, find_header, holds_data
from softcore.data.reader.request import Request, check_size
from softcore.data.reader.table import SAMPLE_ROWS, Plain, Table

CHUNK = 1 << 23  # characters
_LONGEST_LINE = 1 << 20
_SPACES = "spaces"  # columns lined up by runs of them


def text_table(path: Path, request: Request) -> Table:
    """The table in a text file."""
    source = str(path)
    lines = next(_pieces(path, request.encoding, 0, _LONGEST_LINE), "").split("\n")
    lines = lines[: SAMPLE_ROWS + (request.header_row or 0)]
    separator = _separator(lines)
    rows = _rows(lines, separator, source)
    check_size(source, 0, max(map(len, rows)))
    given = None if request.header_row is None else request.header_row - 1
    header = find_header(rows, source, given, spaced=separator in (" ", _SPACES))
    width = len(header.names)

    def chunks(plain: Plain, size: int | None = None) -> Iterator[pl.DataFrame]:
        line = header.start + 1
        for text in _pieces(path, request.encoding, header.start, size or CHUNK):
            yield (frame := _frame(text, line, separator, width, plain, source))
            line += len(frame)

    size = sum(len(line) + 1 for line in lines[header.start :])
    sample = next(chunks(Plain(), size)).head(SAMPLE_ROWS)
    return Table(
        source, header, chunks, sample, rows[: header.start], "," if separator == ";" else "."
    )


def _pieces(path: Path, encoding: str, skip: int, size: int) -> Iterator[str]:
    """Whole lines, about `size` characters at a time."""
    try:
        with path.open(encoding=encoding) as file:
            for _ in range(skip):
                file.readline()
            while text := file.read(size):
                text += (end := file.readline(_LONGEST_LINE))
                if len(end) == _LONGEST_LINE:
                    raise ValueError(f"{path} has a line of over {_LONGEST_LINE:,} characters.")
                if '"' in text and text.count('"') % 2:  # a quoted cell may run over lines
                    for _ in range(100):
                        text += (end := file.readline(_LONGEST_LINE))
                        if end.count('"') % 2:
                            break
                if "\0" in text[:200]:
                    raise UnicodeError
                yield text.removeprefix("\ufeff")
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Name its encoding, as in "
            "encoding='cp1252' (Western), 'cp1251' (Cyrillic), 'gbk' (Chinese) or 'utf-16'."
        ) from None


def _squeezed(line: str) -> str:
    line = " ".join(line.split())
    return re.sub(r"(:\d\d) ([AP]M)\b", r"\1\2", line) if "M" in line else line


def _rows(lines: list[str], separator: str, source: str) -> list[Row]:
    """One row for each line; the further lines of a quoted cell are empty rows."""
    if separator == _SPACES:
        lines, separator = [_squeezed(line) for line in lines], " "
    rows: list[Row] = []
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=separator, skipinitialspace=separator != " "
    )
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            rows += [[]] * (reader.line_num - len(rows))
    except csv.Error as error:
        raise ValueError(f"{source} is not a table of text: {error}.") from None
    return rows


def _separator(lines: list[str]) -> str:
    """The separator that leaves the most digits in cells that are numbers or dates."""
    if declared := re.fullmatch(r'"?sep=([,;\t|])"?\W*', lines[0]):
        return declared[1]
    filled = [line for line in lines if any(map(str.isdigit, line))]
    filled = [line[:2000] for line in filled[:: len(filled) // 20 + 1]]
    scores: dict[str, float] = {}
    for separator in ("\t", ";", ",", "|", _SPACES):
        rows = [row for line in filled for row in _rows([line], separator, "") if len(row) > 1]
        if len(rows) * 3 >= len(filled):
            cells = [cell for row in rows for cell in row if holds_data(cell)]
            scores[separator] = sum(map(str.isdigit, "".join(cells)))
    if len(scores) > 1 and _SPACES in scores:  # spaces also cut up dates and remarks
        scores[_SPACES] *= 2 / 3
    best = max(scores, key=scores.__getitem__, default="\t")
    if best != _SPACES:
        return best
    # Single spaces can leave a cell empty, which squeezing would lose.
    widths = {len(row) for row in _rows(lines, " ", "") if any(map(holds_data, row))}
    padded = any(line.startswith(" ") or "\t" in line for line in filled)
    always_double = all("  " in line or line.endswith(" ") for line in filled)
    return " " if len(widths) == 1 and not padded and not always_double else _SPACES


def _frame(
    text: str, first: int, separator: str, width: int, plain: Plain, source: str
) -> pl.DataFrame:
    """A row of `width` columns for each line. `first` is the number of the first."""
    text = text if text.endswith("\n") else text + "\n"
    if spaced := separator == _SPACES:
        text, separator = "\n".join(map(_squeezed, text.split("\n"))), " "
    data = text.encode()
    lines = range(first, first + np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    columns = [str(column) for column in range(width + 1)]  # one more, to see what spills over
    padded_quotes = separator != " " and f'{separator} "' in text[:4000]
    frame = None if padded_quotes else _with_polars(data, separator, columns, plain)
    if frame is None or len(frame) != len(lines):
        frame = _with_python(text, lines, separator, columns, source)
    *cells, spilt = frame.get_columns()
    uneven = spilt.str.contains(r"\d") if spilt.count() else pl.Series([False])
    if spaced:
        started = cells[0].cast(pl.String).str.contains(r"^[-+.]?\d") & frame["1"].is_not_null()
        uneven = started & (spilt.is_not_null() | cells[-1].is_null())
    if uneven.any():
        raise ValueError(
            f"{source}: line {lines[uneven.arg_true()[0]]} does not have the {width} fields of the "
            "header, so its values may be in the wrong columns. Quote cells that hold the "
            "separator, or pass header_row=."
        )
    numbers = pl.Series("line", np.arange(lines.start, lines.stop, dtype=np.uint32))
    return pl.DataFrame([*cells, numbers])


def _with_polars(
    data: bytes, separator: str, columns: list[str], plain: Plain
) -> pl.DataFrame | None:
    def parse(data: bytes, floats: Collection[str]) -> pl.DataFrame:
        return pl.read_csv(
            io.BytesIO(data),
            has_header=False,
            separator=separator,
            schema={name: pl.Float64 if name in floats else pl.String for name in columns},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )

    with suppress(pl.exceptions.PolarsError):
        if plain.columns and plain.mark == ".":
            return parse(data, plain.columns)
        if plain.columns and separator != ",":
            # polars' own decimal_comma would take the thousands of 1.234 for decimals.
            frame = parse(data.translate(bytes.maketrans(b".,", b",.")), plain.columns)
            return frame.with_columns(
                pl.selectors.string().str.replace_many([".", ","], [",", "."])
            )
    with suppress(pl.exceptions.PolarsError):
        return parse(data, ())
    return None


def _with_python(
    text: str, lines: range, separator: str, columns: list[str], source: str
) -> pl.DataFrame:
    """polars has no rule for stray quotes (6" valve), and does not count a cell's lines."""
    rows = _rows(text.split("\n")[:-1], separator, source)
    for line, row in zip(lines, rows, strict=True):
        swallowed = [rest for cell in row for rest in cell.split("\n")[1:]]
        if any(
            rest.count(separator) >= len(columns) - 2 and re.search(r"\d", rest)
            for rest in swallowed
        ):
            raise ValueError(f"{source}: line {line} opens a quote and does not close it.")
    blank = [""] * len(columns)
    cells = [[cell or None for cell in [*row, *blank][: len(columns)]] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(columns, pl.String), orient="row")
