"""Long and paired tables, quality, batches, workbooks and frames."""

from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy import nan
from numpy.testing import assert_array_equal

import softcore

READINGS = [
    (0, "T1", 1.5),
    (0, "F2", 20.5),
    (1, "T1", 2.5),
    (1, "F2", 0),
    (2, "T1", 3.5),
    (2, "F2", 22.5),
]
TABLE = [[1.5, 20.5], [2.5, nan], [3.5, 22.5]]


def long(header, row, good="", bad=""):
    lines = [
        row.format(
            t=f"2024-03-13 0{hour}:00",
            tag=tag,
            v=value,
            q=good if value else bad,
            ms=1710288000000 + hour * 3600000,
        )
        for hour, tag, value in READINGS
    ]
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (long("tag,time,value,status", "{tag},{t},{v},{q}", "", "Bad"), {}),
        (long("Tag,Time,Value,Questionable", "{tag},{t},{v},{q}", "False", "True"), {}),
        (long("TAGNAME,TIMESTAMP,VALUE,CONFIDENCE", "{tag},{t},{v},{q}", 100, 0), {}),
        (
            long("Tag,Time,Value,Quality,OPCQuality", "{tag},{t},{v},0,{q}", 216, 64),
            {"good_quality": 0},
        ),
        (long("Tag,Time,Value,Quality", "{tag},{t},{v},{q}", 0, 1), {"good_quality": 0}),
        (long("Tag,Time,Value,Quality", "{tag},{t},{v},{q}", "Good_Provisional", "Bad_Stale"), {}),
        (
            long(
                "NodeId,SourceTimestamp,Value,StatusCode",
                "{tag},{t},{v},{q}",
                "0x00000000",
                "0x80000000",
            ),
            {},
        ),
        (
            long(
                "tagpath,intvalue,floatvalue,dataintegrity,t_stamp", "{tag},,{v},{q},{ms}", 192, 0
            ),
            {},
        ),
        (
            long(
                "Zeit;Messstelle;Wert;Einheit;Qualität", "{t};{tag};{v};bar;{q}", "Gut", "Schlecht"
            ),
            {},
        ),
        (long("Aika,Positio,Arvo,Laatu", "{t},{tag},{v},{q}", "Good", "Bad"), {}),
        (long("", "{t},{tag},{v},{q}", "Good", "Bad"), {}),
        (
            long(
                "Tag,Description,Time,Value,Status",
                "{tag},the {tag},{t},{v},{q}",
                "OK",
                "Comm Fail",
            ),
            {},
        ),
        (
            long("a,b,c,d", "{t},{tag},{v},{q}", 7, 8),
            {"columns": {"value": "c", "quality": "d"}, "good_quality": 7},
        ),
        (
            long("Aika,Positio,Arvo,Laatu", "{t},{tag},{v},{q}", "Hyvä", "Huono"),
            {"columns": {"quality": "Laatu"}, "good_quality": "hyvä"},
        ),
    ],
    ids=lambda value: str(value).partition("\n")[0],
)
def test_long_tables(read, text, options):
    data = read(text, **options)
    assert data.tags == ["T1", "F2"]
    assert_array_equal(data.X, TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long("Tag,Time,Value,Quality", "{tag},{t},{v},{q}", 192, 0), "good_quality="),
        (long("Tag,Time,Value,Quality", "{tag},{t},{v},{q}", "Hyvä", "Huono"), "good_quality="),
        (long("Aika,Positio,Arvo,Laatu", "{t},{tag},{v},{q}", "Hyvä", "Huono"), "good_quality="),
        (long("Aika,Positio,Arvo,Laatu", "{t},{tag},{v},{q}", 192, 0), "'value'"),
        (long("Tag,Time,Min,Max", "{tag},{t},{v},{v}"), "'value'"),
    ],
    ids=lambda value: value.partition("\n")[0],
)
def test_long_tables_that_need_a_word(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_tag_is_one_tag_in_any_case(read):
    data = read("time,tag,value\n2024-03-13 00:00,TI101,1.5\n2024-03-13 01:00, ti101. ,2.5")
    assert data.tags == ["TI101"]
    assert_array_equal(data.X[:, 0], [1.5, 2.5])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("T1 Time;T1 ValueY;F2 Time;F2 ValueY", "{t};{a};{t};{b}"),
        ("T1;;F2;", "{t};{a};{t};{b}"),
        ("T1;;F2;\nTime;Value;Time;Value", "{t};{a};{t};{b}"),
        (";T1;;;F2", "{t};{a};;{t};{b}"),
        ("Time;T1;Quality;Time;F2;Quality", "{t};{a};Good;{t};{b0};{q}"),
        ("Time;T1;T1 Status;F2;F2 Status", "{t};{a};Good;{b0};{q}"),
    ],
)
def test_columns_for_each_tag(read, header, row):
    cells = [(1.5, 20.5, "Good"), (2.5, 0, "Bad"), (3.5, 22.5, "Good")]
    lines = [
        row.format(t=f"2024-03-13 0{h}:00", a=a, b=b or "Bad", b0=b, q=q)
        for h, (a, b, q) in enumerate(cells)
    ]
    data = read("\n".join([header, *lines]))
    assert data.tags == ["T1", "F2"]
    assert_array_equal(data.X, TABLE)


def test_a_file_for_each_tag(write):
    files = [
        write(f"Time,Value\n2024-03-13 00:00,{n}.5\n2024-03-13 01:00,7", f"T{n}.csv")
        for n in (1, 2)
    ]
    data = softcore.read(files)
    assert data.tags == ["T1", "T2"]
    assert_array_equal(data.X, [[1.5, 2.5], [7, 7]])


def test_batches_from_paths(write, tmp_path):
    for batch in (10, 9):
        write(f"time_h,A\n0,{batch}\n1,2.5\n2,3", f"runs/b{batch}/online.csv")
        write(f"time_h,Q\n1.5,{batch}", f"runs/b{batch}/lab.csv")
    runs = tmp_path / "runs" / "b{batch}"
    data = softcore.read(runs / "online.csv", runs / "lab.csv", target="Q", lab_delay="30min")
    assert data.batches == ["9", "10"]
    assert_array_equal(data.y, [nan, 9, nan, nan, 10, nan])
    assert data.labs["reported_at"].to_list() == [2, 2]
    with pytest.raises(FileNotFoundError, match="No file matches"):
        softcore.read(runs / "nothing.csv")


def test_batches_and_grades_from_columns(read):
    tags = "Lot,time,Product,A\n7,0,PP1,1.5\n7,1,,2\n7,2,,2\n8,0,PP2,3\n8,1,PP2,4\n8,2,PP2,4"
    data = read(tags, "lot,time,Q\n8,1,9.5", target="Q", lab_delay=0, batch="Lot", grade="product")
    assert (data.tags, data.batches) == (["A"], ["7", "8"])
    assert data.grade.tolist() == ["PP1"] * 3 + ["PP2"] * 3
    assert data.labs["row"].to_list() == [4]


def test_batches_and_grades_from_tags(read):
    text = long("time,tag,value", "{t},{tag},{v}")
    text += "\n2024-03-12 00:00,Grade,PP1\n2024-03-13 01:30,Grade,PP2\n2024-03-13 00:30,Lot,7"
    assert read(text, grade="Grade", inputs=["T1"]).grade.tolist() == ["PP1", "PP1", "PP2"]
    assert read(text, batch="Lot").batch.tolist() == ["7", "7"]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 1, 1, row)
    return path


def hours(day, *values):
    return [[datetime(2024, 3, day, hour), value] for hour, value in enumerate(values)]


def test_a_workbook_keeps_every_digit(tmp_path):
    values = [1.2345678901234e-12, 1.234, 123456.789012345, "Bad", "2,5", "3,5", "4,5", "5,5"]
    rows = [["Report"], [], ["time", "A"], ["", "bar"], *hours(13, *values)]
    data = softcore.read(workbook(tmp_path / "book.xlsx", Notes=[["Read me"]], Data=rows))
    assert_array_equal(data.X[:, 0], [*values[:3], nan, 2.5, 3.5, 4.5, 5.5])
    assert data.time[1] == np.datetime64("2024-03-13T01")


def test_a_workbook_with_date_and_time_apart(tmp_path):
    rows = [["Date", "Time", "A"], *([datetime(2024, 3, 13), time(hour), 1.5] for hour in (0, 1))]
    data = softcore.read(workbook(tmp_path / "book.xlsx", Data=rows))
    assert_array_equal(data.time, np.array(["2024-03-13T00", "2024-03-13T01"], "datetime64[us]"))


def test_sheets_of_tags_and_of_labs(tmp_path):
    path = workbook(
        tmp_path / "book.xlsx",
        Mon=[["time", "A"], *hours(11, 1.5, 2)],
        Tue=[["time", "A"], *hours(12, 3, 4)],
        Lab=[["time", "Q"], *hours(12, 8, 9)],
    )
    for files in [(path,), (path, path)]:
        assert_array_equal(softcore.read(*files, target="Q", lab_delay="1h").y, [nan, nan, 8, 9])
    with pytest.raises(ValueError, match="sheet="):
        softcore.read(path)
    assert_array_equal(softcore.read(path, sheet="tue").X[:, 0], [3, 4])


def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(ValueError, match="stray cells"):
        softcore.read(tmp_path / "book.xlsx")


def test_frames_and_parquet(clean, exports, tmp_path):
    frame = pl.read_csv(exports / "clean_tags.csv", try_parse_dates=True)
    frame.write_parquet(tmp_path / "tags.parquet")
    indexed = frame.to_pandas().set_index("time")
    for tags in [
        frame,
        frame.unpivot(index="time")
        .cast({"variable": pl.Categorical})
        .with_columns(pl.col("value").fill_null(nan)),
        frame.unpivot(index="time"),
        tmp_path / "tags.parquet",
        indexed,
        indexed.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        pd.read_csv(exports / "tags_us_excel.csv", keep_default_na=False),
    ]:
        data = softcore.read(tags)
        assert_array_equal(data.X, clean.X)
        assert_array_equal(data.time, clean.time)


def test_text_in_a_workbook_follows_its_own_decimal_mark(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Data=[["time", "A"], *hours(13, "26.191", "26.190,8")])
    assert_array_equal(softcore.read(path).X[:, 0], [26191, 26190.8])


@pytest.mark.parametrize("name", ["tags.xlsx", "tags.parquet"])
def test_damaged_files_are_refused(tmp_path, name):
    frame = pl.DataFrame({"A": np.arange(500) / 7})
    (frame.write_excel if "xlsx" in name else frame.write_parquet)(path := tmp_path / name)
    whole = path.read_bytes()
    for content in (whole[:-30], whole[:20] + b"\xff" * 2000 + whole[2020:]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            softcore.read(path)


@pytest.mark.filterwarnings("error")
def test_an_infinite_first_column_is_left_out(read):
    assert read("A,B\ninf,1.5\ninf,2\ninf,7").tags == ["B"]


@pytest.mark.parametrize(
    ("header", "cells", "tags"),
    [
        ("time,Shift,A", ["A,1.5", "B,2", "C,7"] * 2, ["A"]),
        ("time,Name,A", ["Jo,1.5", "Jo,2"], ["A"]),
        ("time,Signal,A", ["4,1.5", "9,2"], ["Signal", "A"]),
        ("time,T,TopCond", ["4,1.5", "9,2"], ["T", "TopCond"]),
        ("time,Data rate,Alarm", ["45000.5,OK", "45001.5,Fail"], ["Data rate"]),
        ("Plant A,Unit 3,Report\ntime,T,V", ["4,1.5", "9,2"], ["T", "V"]),
        ("time,A,OPCQuality", ["4,192", "9,192"], ["A"]),
    ],
)
def test_wide_tables_that_resemble_something_else(read, header, cells, tags):
    data = read("\n".join([header, *(f"2024-03-13 0{h}:00,{row}" for h, row in enumerate(cells))]))
    assert data.tags == tags
    assert np.isfinite(data.X).all()


@pytest.mark.parametrize("flags", ["False,False", "True,True"])
def test_a_reading_must_be_good_and_not_questionable(read, flags):
    text = long("Name,Timestamp,Value,Good,Questionable", "{tag},{t},{v},{q}", "True,False", flags)
    assert_array_equal(read(text).X, TABLE)


@pytest.mark.parametrize(("dtype", "far"), [(pl.Datetime("us"), 2**63 - 1), (pl.Date, 2**31 - 1)])
def test_a_time_far_out_of_range_is_no_time(dtype, far):
    frame = pl.DataFrame({"time": pl.Series([1, 2, far]).cast(dtype), "A": [1.5, 2, 7]})
    data = softcore.read(frame)
    assert_array_equal(data.X[:, 0], [1.5, 2])
    assert any("no time: 1" in note for note in data.notes)


def test_switches_and_whole_numbers_in_a_long_table(read):
    rows = ["0:00,P1,,ON,Good", "1:00,P1,,OFF,Good", "2:00,P1,,ON,Bad", "0:00,N,14,,Good"]
    text = "time,tagpath,intvalue,floatvalue,quality\n2024-03-13 " + "\n2024-03-13 ".join(rows)
    data = read(text)
    assert_array_equal(data.X[:, 0], [1, 0, nan])
    assert data.X[0, 1] == 14
    assert "Tag P1: 1 missing (1 × 'bad quality')." in data.notes


def test_a_state_spelt_out_beside_its_value_is_no_quality(read):
    rows = [f"2024-03-13 {h}:00,P1,{h % 2},{['OFF', 'ON'][h % 2]}" for h in range(12)]
    assert_array_equal(read("\n".join(["time,tag,value,Text", *rows])).X[:, 0], [0, 1] * 6)


def test_a_long_table_sorted_by_tag_with_a_tag_in_two_places():
    time = np.datetime64("2024-03-13", "us") + np.arange(600) * np.timedelta64(1, "m")
    wide = pl.DataFrame({"time": time, "A": np.arange(600) / 7, "B": np.arange(600) / 3})
    frame = pl.concat([part.unpivot(index="time") for part in (wide[:400], wide[400:])])
    assert_array_equal(softcore.read(frame).X, wide.drop("time"))


def test_a_pandas_series_and_names_on_two_levels():
    time = pd.date_range("2024-03-13", periods=2, freq="h")
    tags = pd.DataFrame({("R1", "T"): [1.5, 2], ("R1", "P"): [3.5, 7]}, time)
    data = softcore.read(tags, pd.Series([8.0, 9], time, name="Q"), target="Q", lab_delay="1h")
    assert (data.tags, data.y.tolist()) == (["R1 T", "R1 P"], [8, 9])


@pytest.mark.parametrize(
    ("names", "good", "bad"),
    [
        ("SAMPLE_STATUS,ANALYSIS,ENTRY,RESULT_STATUS", "A,Q,3.5,A", "A,Q,9.5,X"),
        ("Sample Status,Q,Ash,Result Status", "A,3.5,1,A", "A,9.5,1,Rejected"),
        ("Sample Status,Q,Ash,Result Status", "A,3.5,1,A", "Cancelled,9.5,1,A"),
        ("Ash,Q,Q Status,Ash Status", "1,3.5,A,Rejected", "1,9.5,Rejected,A"),
        ("Analysis,Numeric_Entry,Formatted_Entry", "Q,3.5,3.5", "Q,0.05,<0.05"),
        ("Q,Qualifier", "3.5,", "0.05,<"),
        ("Q,Status", "3.5,Freigegeben", "9.5,Abgelehnt"),
    ],
)
def test_any_status_of_a_lab_can_withdraw_it(read, names, good, bad):
    tags = "time,A\n2024-03-13 08:00,1.5\n2024-03-13 09:00,2.5"
    lab = f"Sampled,{names}\n2024-03-13 08:00,{good}\n2024-03-13 09:00,{bad}"
    assert_array_equal(read(tags, lab, target="Q", lab_delay="1h").y, [3.5, nan])


def test_either_of_two_worded_statuses_rejects_a_reading(read):
    rows = ["1.5,Good,Good", "0,Good,Bad", "0,Bad,Good"]
    lines = [f"T1,2024-03-13 0{hour}:00,{row}" for hour, row in enumerate(rows)]
    data = read("\n".join(["Tag,Time,Value,Parameter Status,Collection Status", *lines]))
    assert_array_equal(data.X[:, 0], [1.5, nan, nan])


def test_quality_columns_that_follow_all_the_values(read):
    data = read("""
        Time,T1,F2,T1_Quality,F2_Quality
        2024-03-13 00:00,1.5,20.5,Good,Good
        2024-03-13 01:00,2.5,0,Good,Bad
        2024-03-13 02:00,3.5,22.5,Good,Good
    """)
    assert_array_equal(data.X, TABLE)


def test_a_frame_with_the_time_of_day_as_a_duration():
    clocks = pd.to_timedelta([8, 9], "h")
    frame = pd.DataFrame({"Date": pd.Timestamp("2024-03-13"), "Time": clocks, "A": [1.5, 2.5]})
    assert_array_equal(softcore.read(frame).time, frame["Date"] + clocks)


def test_a_workbook_with_elapsed_hours_past_a_day(tmp_path):
    ages = np.arange(0, 72, 12)
    rows = [["Time", "A"], *([timedelta(hours=int(age)), age + 0.5] for age in ages)]
    data = softcore.read(workbook(tmp_path / "book.xlsx", Data=rows))
    assert_array_equal(data.clock, ages * 3600)
    assert_array_equal(data.X[:, 0], ages + 0.5)


def test_a_sheet_for_each_tag(tmp_path):
    names = ["Time", "Value"]
    sheets = {"T1": [names, *hours(13, 1.5, 2.5)], "F2": [names, *hours(13, 20.5, 21.5)]}
    data = softcore.read(workbook(tmp_path / "tags.xlsx", **sheets))
    assert list(data.tags) == ["T1", "F2"]
    assert_array_equal(data.X, [[1.5, 20.5], [2.5, 21.5]])
    sheets = {"Wed": [names, *hours(13, 1.5, 2.5)], "Thu": [names, *hours(14, 3.5, 4.5)]}
    data = softcore.read(workbook(tmp_path / "T1.xlsx", **sheets))
    assert_array_equal(data.X, [[1.5], [2.5], [3.5], [4.5]])


def test_two_series_under_one_name_are_not_shuffled_together(read):
    def block(second, level):
        rows = [f"2024-03-13 {hour:02}:00:0{second},{level + hour / 10}" for hour in range(24)]
        return "\n".join(["Time,Value", *rows, ""])

    with pytest.raises(ValueError, match="same hours twice"):
        read(f"Tag: T1\n{block(0, 80)}\nTag: F2\n{block(7, 700)}")
    assert len(read(block(0, 80) + block(7, 80))) == 48


def test_parameters_of_one_tag_are_not_shuffled_together(read):
    rows = [
        f"2024-03-13 0{hour}:00:0{second},TIC1,{parameter},{level + hour / 10}"
        for hour in range(8)
        for second, parameter, level in [(0, "PV", 180), (5, "OP", 55)]
    ]
    text = "\n".join(["Time,Tag,Parameter,Value", *rows])
    with pytest.raises(ValueError, match="where="):
        read(text)
    assert_array_equal(read(text, where={"Parameter": "OP"}).X[:, 0], 55 + np.arange(8) / 10)


def test_a_missing_code_in_single_precision():
    frame = pl.DataFrame({"A": pl.Series([1.5, -999.9, 2.5], dtype=pl.Float32)})
    assert_array_equal(softcore.read(frame, missing=[-999.9]).X[:, 0], [1.5, nan, 2.5])


def test_a_measured_quality_away_from_its_namesake_is_a_tag(read):
    data = read("Time,Steam,T1,Steam Quality\n2024-03-13 00:00,20.5,1.5,0.98")
    assert_array_equal(data.X, [[20.5, 1.5, 0.98]])


def test_a_change_of_unit_is_in_the_receipt(read, write):
    remark = "F2: has readings in both t/h and kg/h, which are not converted."
    days = [("2024-03-13 08:00", 1.5, "t/h"), ("2024-03-14 08:00", 1500.5, "kg/h")]
    rows = "".join(f"{day},F2,{value},{unit}\n" for day, value, unit in days)
    assert remark in read(f"Time,Tag,Value,Unit\n{rows}").notes
    files = [write(f"Time,F2\n,{unit}\n{day},{value}") for day, value, unit in days]
    assert remark in softcore.read(files).notes


def test_a_tag_written_once_in_merged_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Tag", "Time", "Value"])
        sheet.merge_range("A2:A4", "T1")
        sheet.merge_range("A5:A7", "F2")
        for row in range(6):
            sheet.write_row(row + 1, 1, [f"2024-03-13 0{row % 3}:00", row + 0.5])
    data = softcore.read(tmp_path / "merged.xlsx")
    assert data.tags == ["T1", "F2"]
    assert_array_equal(data.X, [[0.5, 3.5], [1.5, 4.5], [2.5, 5.5]])


def test_a_time_written_once_holds_across_chunks(monkeypatch):
    monkeypatch.setattr("softcore.data.reader.sources._CHUNK_CELLS", 30)
    times = [None if row % 2 else datetime(2024, 3, 13, row // 2) for row in range(20)]
    frame = pl.DataFrame({"Time": times, "Tag": ["T1", "F2"] * 10, "Value": np.arange(20.0)})
    assert_array_equal(softcore.read(frame).X, np.arange(20).reshape(10, 2))


def test_a_samples_point_and_status_are_written_once_with_its_time(read):
    tags = "time,A\n2024-03-13 01:00,1.5\n2024-03-13 02:00,2.5"
    lab = """
        Sampled,Sample Point,Status,Test,Result
        2024-03-13 01:20,R1,Done,Ash,0.5
        ,,,Q,3.5
        2024-03-13 01:30,R2,Done,Ash,0.5
        ,,,Q,9.5
        2024-03-13 02:20,R1,Rejected,Ash,0.5
        ,,,Q,35
    """
    with pytest.raises(ValueError, match="where="):
        read(tags, lab, target="Q", lab_delay="1h")
    data = read(tags, lab, target="Q", lab_delay="1h", where={"Sample Point": "R1"})
    assert data.labs["value"].to_list() == [3.5]


def test_a_time_that_is_merely_missing_is_not_filled(read):
    data = read("Tag,Time,Value\nT1,2024-03-13 01:00,1\nT1,,2\nT1,2024-03-13 03:00,3")
    assert_array_equal(data.X[:, 0], [1, 3])


@pytest.mark.parametrize("mark", ['""""', "〃", "''", "ditto"])
def test_ditto_marks_under_a_date(read, mark):
    data = read(f"Date,Time,A\n2024-03-13,08:00,1\n{mark},16:00,2\n2024-03-14,00:00,3")
    assert data.time.tolist() == [datetime(2024, 3, 13, 8) + timedelta(hours=h) for h in (0, 8, 16)]


@pytest.mark.parametrize(("name", "batches"), [("age_h", 2), ("age_h", 1), ("age", 2)])
def test_the_age_of_a_batch_is_no_row_counter(read, name, batches):
    rows = [
        f"{age},2024-03-1{3 + batch} {age:02}:00,B{batch},{age % 3}.5"
        for batch in range(batches)
        for age in range(20)
    ]
    data = read("\n".join([f"{name},time,batch,A", *rows]), batch="batch")
    assert data.tags == [name, "A"]
    assert_array_equal(data.X[:, 0], list(range(20)) * batches)
    assert read("\n".join(["Row,time,batch,A", *rows]), batch="batch").tags == ["A"]


def test_the_receipt_counts_one_and_names_the_lab_file(write):
    tags = write("time,batch,A\n2024-03-13 01:00,B1,1.5", "tags.csv")
    lab = write("time,batch,Q\n2024-03-13 01:00,B1,3.5", "lab.csv")
    notes = softcore.read(tags, lab, target="Q", lab_delay="1h", batch="batch").notes
    assert notes[0].startswith("1 row of 1 tag in 1 batch,")
    assert [note.partition(": wide")[0] for note in notes[1:3]] == [str(tags), str(lab)]
