"""Delimited text, read a piece at a time."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from softcore.data.reader.header import Row, find_header, holds_data
from softcore.data.reader.request import Request, check_size
from softcore.data.reader.table import SAMPLE_ROWS, Plain, Table

CHUNK = 1 << 23  # bytes
_AHEAD = 4  # pieces being parsed, so that no core waits for the next
_LONGEST_LINE = 1 << 20
_SPACES = "spaces"  # columns lined up by runs of them


def text_table(path: Path, request: Request) -> Table:
    """The table in a text file."""
    source = str(path)
    lines, direct = _first_lines(path, request.encoding, SAMPLE_ROWS + (request.header_row or 0))
    separator = _separator(lines)
    rows = _rows(lines, separator, source)
    check_size(source, 0, max(map(len, rows)))
    given = None if request.header_row is None else request.header_row - 1
    header = find_header(rows, source, given, spaced=separator in (" ", _SPACES))
    width = len(header.names)

    def chunks(plain: Plain) -> Iterator[pl.DataFrame]:
        coming: deque[Future[pl.DataFrame]] = deque()
        first = line = header.start + 1
        with ThreadPoolExecutor(_AHEAD) as threads:
            for data in _pieces(path, request.encoding, header.start, direct=direct):
                stop = line + int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                piece = data, range(line, stop), separator, width, plain, source
                coming.append(threads.submit(_frame, *piece))
                # One who wants no numbers is only looking for a clue, and may stop here.
                if len(coming) > _AHEAD or (line == first and not plain.columns):
                    yield coming.popleft().result()
                line = stop
            while coming:
                yield coming.popleft().result()

    top = "\n".join([*lines[header.start :], ""]).encode()
    sample = _frame(top, range(header.start + 1, len(lines) + 1), separator, width, Plain(), source)
    return Table(
        source, header, chunks, sample, rows[: header.start], "," if separator == ";" else "."
    )


@contextmanager
def _opened(path: Path, encoding: str, *, direct: bool) -> Iterator[IO[Any]]:
    try:
        with path.open("rb") if direct else path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Name its encoding, as in "
            "encoding='cp1252' (Western), 'cp1251' (Cyrillic), 'gbk' (Chinese) or 'utf-16'."
        ) from None


def _line(file: IO[Any]) -> bytes:
    line = file.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise ValueError(f"{file.name} has a line of over {_LONGEST_LINE:,} characters.")
    return line.encode() if isinstance(line, str) else bytes(line)


def _completed(data: bytes, file: IO[Any]) -> bytes:
    """With the rest of a quoted cell that runs over lines, and a line end."""
    if b'"' in data and np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2:
        rest = [_line(file)]
        while len(rest) < 100 and not rest[-1].count(b'"') % 2:
            rest.append(_line(file))
        data = b"".join([data, *rest])
    if b"\0" in data[:200]:
        raise UnicodeError
    return (data if data.endswith(b"\n") else data + b"\n").removeprefix(codecs.BOM_UTF8)


def _first_lines(path: Path, encoding: str, count: int) -> tuple[list[str], bool]:
    """Those lines, and whether polars can take the file's bytes as they are."""
    with _opened(path, encoding, direct=False) as file:
        top = bytearray()
        while count and len(top) < _LONGEST_LINE and (line := _line(file)):
            top += line
            count -= 1
        lines = _completed(bytes(top), file).decode().split("\n")[:-1]
        usual_ends = getattr(file, "newlines", None) in ("\n", "\r\n")
    return lines, usual_ends and codecs.lookup(encoding).name.startswith("utf-8")


def _pieces(path: Path, encoding: str, skip: int, *, direct: bool) -> Iterator[bytes]:
    """Whole lines as UTF-8, about `CHUNK` at a time."""
    with _opened(path, encoding, direct=direct) as file:
        for _ in range(skip):
            file.readline()
        while True:
            if direct:  # finding the line's end first saves a copy
                start = file.tell()
                file.seek(CHUNK, io.SEEK_CUR)
                size = CHUNK + len(_line(file))
                file.seek(start)
                data = file.read(size)
            else:
                data = file.read(CHUNK).encode() + _line(file)
            if not data:
                return
            data = _completed(data, file)
            if direct and not data.isascii():
                data.decode()  # raises if it is not UTF-8
            yield data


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
    headed = False
    for separator in ("\t", ";", "|", ",", _SPACES):  # the later ones also occur within cells
        rows = [row for line in filled for row in _rows([line], separator, "") if len(row) > 1]
        if len(rows) * 3 >= len(filled):
            cells = [cell for row in rows for cell in row if holds_data(cell)]
            top = (row for line in lines[:20] for row in _rows([line[:2000]], separator, ""))
            widths = {len(row) for row in top if not any(map(holds_data, row))}
            fits = bool(cells) and len(rows[-1]) in widths
            if fits or not headed:  # it must fit a row of names, if an earlier one did
                scores[separator] = sum(map(str.isdigit, "".join(cells)))
            headed |= fits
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
    data: bytes, lines: range, separator: str, width: int, plain: Plain, source: str
) -> pl.DataFrame:
    """A row of `width` columns for each line."""
    if spaced := separator == _SPACES:
        data, separator = "\n".join(map(_squeezed, data.decode().split("\n"))).encode(), " "
    columns = [str(column) for column in range(width + 1)]  # one more, to see what spills over
    padded_quotes = separator != " " and f'{separator} "'.encode() in data[:4000]
    frame = None if padded_quotes else _with_polars(data, separator, columns, plain)
    if frame is None or len(frame) != len(lines):
        frame = _with_python(data.decode(), lines, separator, columns, source)
    spilt = frame.drop_in_place(columns[-1])
    uneven = spilt.str.contains(r"\d") if spilt.count() else pl.Series([False])
    if spaced:
        second = frame.get_column("1", default=spilt)
        started = frame["0"].cast(pl.String).str.contains(r"^[-+.]?\d") & second.is_not_null()
        uneven = started & (spilt.is_not_null() | frame[columns[-2]].is_null())
    if uneven.any():
        raise ValueError(
            f"{source}: line {lines[uneven.arg_true()[0]]} does not have the {width} fields of the "
            "header, so its values may be in the wrong columns. Quote cells that hold the "
            "separator, or pass header_row=."
        )
    numbers = pl.Series("line", np.arange(lines.start, lines.stop, dtype=np.uint32))
    return frame.insert_column(width, numbers)


def _with_polars(
    data: bytes, separator: str, columns: list[str], plain: Plain
) -> pl.DataFrame | None:
    def parse(data: bytes, floats: Collection[str]) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            quote_char='"' if b'"' in data else None,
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
