"""Historian and lab exports, read as they come and lined up without look-ahead.

sources, delimited, workbook, header   a file becomes a Table of raw cells
layouts, stamps, order                 its columns get roles, and its dates an order
blocks, cells, dates, quality          its cells become numbers and times
tracks, zones, alignment               readings become rows
results, held                          the target becomes labs
files, assembly, receipt               all the files together become one ProcessData
"""

from collections.abc import Iterable, Mapping
from typing import Any

from softcore.data.process_data import ProcessData
from softcore.data.reader.assembly import Assembly
from softcore.data.reader.files import read_files
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.request import Request, texts, texts_by_name
from softcore.data.zones import zone_name


def read(
    tags: Any,
    lab: Any = None,
    *,
    target: str | None = None,
    lab_delay: Any = None,
    inputs: Iterable[str] | None = None,
    period: Any = None,
    batch: str | None = None,
    grade: str | None = None,
    missing: Any = (),
    encoding: str = "utf-8-sig",
    timezone: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    good_quality: Any = None,
    columns: Mapping[str, Any] | None = None,
    where: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    lab_sheet: str | None = None,
    max_carry: Any = None,
    max_gap: float = 5,
) -> ProcessData:
    """Read tag history and lab results. The result's `notes` say what was understood.

    Where a file can be read in two ways, a ValueError names the option that settles it.

    Parameters
    ----------
    tags, lab : path, data frame, or a list of them
        Delimited text, a workbook or Parquet; wide, long, or with a time column for each tag.
        A path may hold `*`, or `{batch}` to name each file's batch. Without `lab`, the target
        is looked for among the tags.
    target : str, optional
        The lab result to estimate.
    lab_delay : int or duration, optional
        How long a result takes: rows, or a duration like "3h". Needed with a target, unless the
        file has report times.
    inputs : sequence of str, optional
        The tags to keep, in order. `*` stands for any characters.
    period : duration, optional
        Make rows this far apart, each with the last readings by then.
    batch, grade : str, optional
        The columns or tags that hold these labels.
    missing : sequence of numbers
        Values that stand for no reading, such as -9999.
    encoding : str
    timezone : str, optional
        The zone of times that do not give their own, such as "Europe/Berlin".
    dayfirst : bool, optional
    decimal : {".", ","}, optional
    header_row : int, optional
        The line with the column names, counting from 1; 0 if there is none.
    good_quality : value or sequence, optional
        What the quality column holds for a good reading.
    columns : mapping, optional
        Column names for the roles time, sampled_at, reported_at, tag, value and quality.
    where : mapping, optional
        Keep only the rows with these values in these columns, such as one sample point.
    sheet, lab_sheet : str, optional
        The sheets to read, where a workbook has several tables.
    max_carry : duration, optional
        How long a reading stands for a tag that is logged on change.
    max_gap : float
        A step of more than this many periods starts a segment, and a lab that far from the row
        before it is left out.
    """
    labels = {"batch": batch, "grade": grade}
    request = Request(
        target=None if target is None else str(target),
        inputs=texts(inputs),
        labels={role: str(name) for role, name in labels.items() if name is not None},
        missing=texts(missing),
        encoding=encoding,
        timezone=zone_name(timezone),
        dayfirst=dayfirst,
        decimal=decimal,
        header_row=header_row,
        good_quality=texts(good_quality),
        columns=texts_by_name(columns, "columns"),
        where=texts_by_name(where, "where"),
    )
    receipt = Receipt()
    sides = read_files(tags, lab, (sheet, lab_sheet), request, receipt)
    return Assembly(*sides, request, receipt).build(lab_delay, period, max_carry, max_gap)
