"""Numbers, separators and headers."""

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

import softcore
from softcore.data.reader import delimited

ROWS = "2024-03-12 00:00,80.5,7.5\n2024-03-12 01:00,81.25,8\n2024-03-12 02:00,79,6\n"
TABLE = [[80.5, 7.5], [81.25, 8], [79, 6]]


def column(cells, separator=";"):
    rows = [f"2024-03-12 {hour:02}:00{separator}{cell}" for hour, cell in enumerate(cells)]
    return "\n".join([f"time{separator}A", *rows])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "1.234", "7"], [1234.5, 1234, 7]),
        (["1,234.5", "1,234", "12,34,567.5"], [1234.5, 1234, 1234567.5]),
        (["1 234,5", "1\xa0234", "1\u202f234,25"], [1234.5, 1234, 1234.25]),
        (["1'234.5", "1’234", "2.5"], [1234.5, 1234, 2.5]),
        (["1,234", "2,345", "3,456"], [1.234, 2.345, 3.456]),
        (["−1,5", "2,5-", "(3,5)", "+4,5E-1"], [-1.5, -2.5, -3.5, 0.45]),
        (["１２.５", " 3 ", "1.5D+02"], [12.5, 3, 150]),
        (["1.5 bar", "2.5 bar", "3.5 bar", "7 psi"], [1.5, 2.5, 3.5, nan]),
        (
            ["1.5", "[-11059] No Good Data", "-11059 Bad", "inf", "1e999", "<2", "-"],
            [1.5] + [nan] * 6,
        ),
        (["TRUE", "false", "True"], [1, 0, 1]),
        (["3.5", "3.6", "3,7"], [3.5, 3.6, 3.7]),
    ],
)
def test_spellings_of_numbers(read, cells, values):
    assert_array_equal(read(column(cells)).X[:, 0], values)


@pytest.mark.parametrize(
    "text",
    [column(["1.234", "2.345"]), column(['"1,234"', "987"], ","), column(["1.234", "987"], "\t")],
)
def test_a_mark_that_could_be_either_is_asked_for(read, text):
    with pytest.raises(ValueError, match=r"line 2.*decimal="):
        read(text)
    assert {read(text, decimal=mark).X[0, 0] for mark in ".,"} == {1.234, 1234}


def test_a_column_with_both_marks_is_refused_where_that_matters(read):
    with pytest.raises(ValueError, match=r"line 6.*mixes"):
        read(column(["1,5", "2,5", "3,5", "4.5", "1.234"]))


def test_evidence_far_down_a_file_counts(read, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK", 4000)
    assert read("A\tB\n" + "1.200\t5\n" * 900 + "2,5\t7\n").X[0, 0] == 1200
    assert_array_equal(read("A,B\n" + "1.5,5\n" * 900 + "Bad,7\n").X[-1], [nan, 7])


def test_codes_for_no_reading(read):
    data = read(column(["1,5", "-9999", "-9999,0"]), missing=[-9999])
    assert_array_equal(data.X[:, 0], [1.5, nan, nan])
    assert "Tag A: 2 missing (2 × '-9999')." in data.notes


@pytest.mark.parametrize(
    "head",
    [
        "Reactor report\n\ntime,A,B",
        "Exported,2024-03-15 10:00\nInterval,60\nUser,jo\n\ntime,A,B",
        "2024-03-15\ntime,A,B",
        "# made by a logger, version 2\ntime,A,B",
        "sep=,\ntime,A,B",
        ",Reactor,Feed\ntime,A,B",
        ",Reactor,\ntime,A,B",
        "time,A,B\n,degC,kg/h",
        ",A,B\nTimestamp,°C,bar",
        "Tag,A,B\nDescription,Top temperature,Feed flow\nUnits,degC,t/h",
        "time,A,B\nMin,0,0\nMax,100,10",
        " time , A , B \n-----,---,---",
        '"time","A","B\n"',
        "time,A,B,,",
        "Description,Top temperature,Feed flow\nTag,A,B",
        "TOA5,Station,CR1000,123,Std.32,CPU:x,1234,Table\nTIMESTAMP,A,B\nTS,degC,%\n,Avg,Smp",
    ],
)
def test_rows_above_the_data(read, head):
    data = read(f"{head}\n{ROWS}")
    assert data.tags == ["A", "B"]
    assert_array_equal(data.X, TABLE)


@pytest.mark.parametrize("tail", ["Total,240.75,21.5", "3 rows selected.", ",,", "time,A,B", "   "])
def test_rows_below_the_data_are_counted(read, tail):
    data = read(f"time,A,B\n{ROWS}{tail}\n")
    assert_array_equal(data.X, TABLE)
    assert any("left out" in note and "line 5" in note for note in data.notes)


@pytest.mark.parametrize(
    "text",
    [
        "A,B\n80.5,7.5\n\n81.25,8\nA,B\n79,6\nMean,7\n",
        "A B\n80.5 7.5\n81.25 8\n79 6",
        "#  A      B\n  80.5   7.5\n  81.25  8\n  79     6\n",
        "A|B\r80,5|7,5\r81,25|8\r79|6\r",
        '"A","B"\n"1",80.5,7.5\n"2",81.25,8\n"3",79,6',
        "Nr.;A;B\n7;80,5;7,5\n8;81,25;8\n9;79;6",
        "Zählung;A;;B\n1;80,5;;7,5\n2;81,25;;8\n3;79;;6",
        "A,B,A\n80.5,7.5,80.5\n81.25,8,81.25\n79,6,79",
        "A,B,C\n80.5,7.5,Bad\n81.25,8,\n79,6,Bad",
        'A,B,Remark\n80.5,7.5,6" valve\n81.25,8,"two\nlines"\n79,6,fine',
        'A, B, Remark\n80.5, 7.5, "a, 1"\n81.25, 8, b\n79, 6, c',
        "time  A  B\n" + ROWS.replace(",", "  "),
        "Date  Time  A  B\n" + ROWS.replace(",", "  "),
        "time A B\n" + ROWS.replace(",", " "),
    ],
)
def test_shapes_of_text(read, text):
    data = read(text)
    assert data.tags == ["A", "B"]
    assert_array_equal(data.X, TABLE)


def test_columns_without_names_or_with_the_same(read):
    assert read(ROWS).tags == ["c2", "c3"]
    assert read(f"time,A,A\n{ROWS}").tags == ["A", "A_3"]
    assert read(f"time,^.*$,*\n{ROWS}").tags == ["^.*$", "*"]
    assert read("1100,1102,Protein\n0.5,0.6,12\n0.4,0.7,13").tags == ["1100", "1102", "Protein"]


def test_the_header_can_be_named(read):
    assert read(f"time,A,B\ntime,C,D\n{ROWS}", header_row=2).tags == ["C", "D"]
    assert read("1100,1102\n0.5,0.6\n0.4,0.7", header_row=1).tags == ["1100", "1102"]


def test_a_tag_that_happens_to_count_is_kept(read):
    assert read("TI101,B\n1,5\n2,3\n3,4").tags == ["TI101", "B"]
    assert read("T,B\n80.5,5\n81,3\n83,4").tags == ["T", "B"]


def test_a_bad_first_row_is_still_a_row(read):
    assert_array_equal(read("A,B\nBad,I/O Timeout\n1,2\n5,4").X, [[nan, nan], [1, 2], [5, 4]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"time,A,B\n{ROWS}2024-03-12 03:00,1,234.5,6", "line 5 does not have the 3 fields"),
        ("A  B  C\n1  2  3\n4  5  6\n7  8  9\n1     3", "line 5 does not have the 3 fields"),
        (f'time,A,B\n{ROWS}2024-03-12 03:00,"1,2\n2024-03-12 04:00,1,2\n', "line 5 opens a quote"),
        (f"time,A,B\n{ROWS}time,B,A\n2024-03-12 03:00,1,2", "line 5 starts a table"),
        ("time,A,B\n", "no rows"),
        ("tag,2024-03-12,2024-03-13\nA,1,2\nB,3,4\nC,5,6", "a column for each time"),
        ("", "no rows"),
        (",".join(["1"] * 10_001), "over 10,000 columns"),
        ("1" * 3_000_000, "a line of over"),
    ],
    ids=lambda value: value[-30:],
)
def test_text_that_would_be_misread_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_encodings(write, encoding):
    name = "A" if encoding.endswith("le") else "°C ü"
    path = write(f"time,{name},B\n{ROWS}", encoding=encoding)
    with pytest.raises(ValueError, match="encoding="):
        softcore.read(path)
    assert softcore.read(path, encoding=encoding).tags == [name, "B"]


def test_inputs_are_matched_loosely_and_keep_their_order(read):
    text = f"time,Top Temp (°C),flow_2\n{ROWS}"
    data = read(text, inputs=["FLOW*", "top temp"])
    assert data.tags == ["flow_2", "Top Temp (°C)"]
    assert_array_equal(data.X, np.fliplr(TABLE))
    with pytest.raises(ValueError, match="nearest names are 'flow_2'"):
        read(text, inputs=["flow_3"])


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "nothing"},
        {"encoding": "hex"},
        {"timezone": "Mars/Olympus"},
        {"decimal": ";"},
        {"dayfirst": "yes"},
        {"header_row": -1},
        {"header_row": 50},
        {"columns": {"when": "time"}},
        {"columns": {"time": "nothing"}},
        {"where": {"nothing": 1}},
        {"period": "soon"},
        {"period": "0s"},
        {"max_carry": 3},
        {"max_gap": 0},
        {"batch": "nothing"},
        {"grade": "nothing"},
        {"target": "nothing"},
        {"lab_delay": None, "target": "A"},
        {"lab_delay": "-3h", "target": "A"},
        {"inputs": ["A"], "target": "A", "lab_delay": 0},
    ],
    ids=str,
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(f"time,A,B\n{ROWS}", **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["ON", "off", "Bad", ""], [1, 0, nan, nan]),
        (["OPEN", "Travel", "CLOSED"], [1, nan, 0]),
        (["WAHR", "FALSCH"], [1, 0]),
        (["运行", "停止"], [1, 0]),
        (["1.5", "OFF", "FALSE"], [1.5, nan, nan]),
        (["1.5", "3.402823E+38", "-1e30"], [1.5, nan, nan]),
    ],
)
def test_switches_and_readings_that_are_none(read, cells, values):
    text = column([f"{cell};7.5" for cell in cells]).replace("time;A", "time;A;B")
    assert_array_equal(read(text).X[:, 0], values)


def test_a_meter_that_is_off_for_a_whole_file_is_no_switch(write):
    days = [write(f"time,A,B\n2024-03-1{day} 00:00,{a},7.5") for day, a in [(3, "OFF"), (4, 2.5)]]
    data = softcore.read(days)
    assert_array_equal(data.X[:, data.tags.index("A")], [nan, 2.5])
    assert not any(note.startswith("Left out") for note in data.notes)


@pytest.mark.parametrize("tags", ["T1,T1,F2,F2", "T1,,F2,"])
def test_names_on_two_rows(read, tags):
    data = read(f"time,{tags}\n,PV,SP,PV,SP\n2024-03-12 00:00,79.5,80,3.5,4")
    assert data.tags == ["T1 PV", "T1 SP", "F2 PV", "F2 SP"]


def test_a_bad_byte_far_down_names_the_encoding(write):
    with pytest.raises(ValueError, match="encoding="):
        softcore.read(write("A,B\n" + "1.5,5\n" * 9000 + "2,5 °C\n", encoding="cp1252"))
