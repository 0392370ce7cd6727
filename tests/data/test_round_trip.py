"""A random table, written in a random form, reads back the same; a damaged one never crashes."""

import csv
import io
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import softcore
from softcore.data.reader import delimited

FORMS = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 10**6),
        "layout": st.sampled_from(["wide", "long", "by tag", "paired"]),
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ",")]),
        "time": st.sampled_from(
            [
                "%Y-%m-%d %H:%M:%S",
                "%d.%m.%Y %H:%M",
                "%m/%d/%Y %I:%M %p",
                "%d-%b-%y %H:%M:%S.%f",
                "%B %d, %Y %H:%M",
            ]
        ),
        "blank": st.sampled_from(["", "#N/A", "I/O Timeout", "[-11059] No Good Data"]),
        "title": st.sampled_from([[], [["Plant report"], []], [["Exported by", "jo"], []]]),
        "newest_first": st.booleans(),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig"]),
    }
)


def export(form):
    """The bytes of a file, and the names, times and readings that it holds."""
    rng = np.random.default_rng(form["seed"])
    rows, width = rng.integers(3, 40), rng.integers(1, 5)
    X = (rng.normal(size=(rows, width)) * 10.0 ** rng.integers(0, 6, width)).round(2)
    X[1:][rng.random((rows - 1, width)) < 0.1] = np.nan
    names = ["TI-101", "Durchfluß 2", "压力", "=1+1"][:width]
    start = datetime(2023, rng.integers(1, 13), rng.integers(13, 29), rng.integers(24))
    step = timedelta(minutes=int(rng.choice([1, 15, 60, 480])))
    times = [start + row * step for row in range(rows)]

    marks = str.maketrans(dict(zip(",.", form["marks"], strict=True)))
    cells = [
        [form["blank"] if np.isnan(x) else f"{x:,.2f}".translate(marks) for x in row] for row in X
    ]
    lines = [(time.strftime(form["time"]), row) for time, row in zip(times, cells, strict=True)]
    lines = lines[:: -1 if form["newest_first"] else 1]
    if form["layout"] == "wide":
        table = [["Time", *names], *([time, *row] for time, row in lines)]
    elif form["layout"] == "paired":
        table = [[cell for name in names for cell in ("Time", name)]]
        table += [[cell for value in row for cell in (time, value)] for time, row in lines]
    else:
        table = [[name, time, row[at]] for time, row in lines for at, name in enumerate(names)]
        table.sort(key=lambda line: form["layout"] == "by tag" and names.index(line[0]))
        table.insert(0, ["Tag", "Time", "Value"])
    text = io.StringIO()
    style = {
        "delimiter": form["separator"],
        "quoting": form["quoting"],
        "lineterminator": form["line_end"],
    }
    csv.writer(text, **style).writerows(form["title"] + table)
    return text.getvalue().encode(form["encoding"]), names, times, X


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trip") / "export.csv"


@settings(max_examples=100)
@given(FORMS, st.sampled_from([500, delimited.CHUNK]))
def test_a_table_reads_back_the_same(path, form, chunk):
    content, names, times, X = export(form)
    path.write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "CHUNK", chunk)
        data = softcore.read(path)
    assert data.tags == names
    assert_array_equal(data.time, np.array(times, "datetime64[us]"))
    assert_array_equal(data.X, X)


@settings(max_examples=100)
@given(
    FORMS,
    st.lists(
        st.tuples(
            st.integers(0, 600), st.integers(0, 30), st.text('"\n,;.:-/ 019eTZ\0', max_size=6)
        )
    ),
)
def test_a_damaged_file_is_read_or_refused(path, form, edits):
    content = bytearray(export(form)[0])
    for start, length, text in edits:
        content[start : start + length] = text.encode()
    path.write_bytes(content)
    with suppress(ValueError):
        assert np.isfinite(softcore.read(path).X).any(axis=0).all()
