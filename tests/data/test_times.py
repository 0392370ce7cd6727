"""Dates, clocks and zones."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import softcore


def table(times, name="time"):
    return "\n".join([f"{name};A", *(f"{time};{row + 0.5}" for row, time in enumerate(times))])


def stamps(*texts):
    return np.array(texts, "datetime64[us]")


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-13T14:30:00",
        "2024-03-13 14:30:00.000",
        "2024-03-13-14:30:00",
        "2024/3/13 14:30",
        "2024. 03. 13. 14:30",
        "13.03.24 14:30:00,000",
        "13/03/2024 14.30.00",
        "13.3.2024 14.30",
        "13/03/2024 14h30",
        "3/13/2024 2:30:00 PM",
        "3/13/24, 2:30\u202fpm",
        "13/03/2024 02:30:00 p. m.",
        "13-MAR-24 14:30:00.0",
        "13-MAR-24 02.30.00.000000 PM",
        "13MAR2024:14:30:00",
        "Mar 13, 2024 2:30 PM",
        "Wednesday, March 13th, 2024 14:30",
        "Wed Mar 13 14:30:00 CET 2024",
        "13. März 2024 14:30",
        "Mi, 13.03.2024 14:30 Uhr",
        "13-Mrz-24 14:30",
        "13 mars 2024 14:30",
        "13 de marzo de 2024 14:30",
        "13 mrt 2024 14:30",
        "13 марта 2024 г. 14:30",
        "2024年3月13日 14:30",
        "2024年3月13日14时30分00秒",
        "2024/3/13 下午 02:30:00",
        "2024. 3. 13. 오후 2:30:00",
        "20240313 143000",
        "20240313T143000",
        "20240313143000",
        "45364.6041667",
        "45364,6041667",
        "2024-03-13T14:30:00Z",
        "2024-03-13 20:00:00+05:30",
        "2024-03-13T09:30:00.000-0500",
        "2024-03-13 15:30:00 UTC+1",
        "2024-03-13T15:30:00+01:00[Europe/Berlin]",
        "Wed Mar 13 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "13.03.2024 14:15 - 14:30",
        "1710340200",
        "1710340200000",
        "1.7103402E+18",
    ],
)
def test_spellings_of_one_time(read, text):
    assert_array_equal(read(table([text], "Timestamp")).time, stamps("2024-03-13T14:30"))


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Datum;Uhrzeit", ["13.03.2024;10:11:00", "13.03.2024;22:00:00"]),
        ("Time;Date", ["10:11 AM;3/13/2024", "10:00 PM;3/13/2024"]),
        ("Date;Time", ["13/03/2024;10.11.00", "13/03/2024;22.00.00"]),
        (
            "Date;Time",
            ["2024-03-13 00:00:00;1899-12-31 10:11:00", "2024-03-13 00:00:00;1899-12-31 22:00:00"],
        ),
        ("Date;Time", ["2024-03-13;10:11", ";22:00"]),
        ("Date;Time", ["45364;0.42430556", "45364;0.91666667"]),
        ("Date;Time", ["2024-03-13;0.42430556", "2024-03-13;0.91666667"]),
        ("Date;Time", ["20240313;101100", "20240313;220000"]),
        ("Date;Time", ["45364;10:11", "45364;22:00"]),
        ("Year;Month;Day;Hour;Minute", ["2024;3;13;10;11", "2024;3;13;22;0"]),
        ("Datum;von;bis", ["13.03.2024;09:00;10:11", "13.03.2024;21:00;22:00"]),
        (
            "_start;_stop;_time",
            [f"2024-03-13 00:00;2024-03-14 00:00;2024-03-13 {at}" for at in ("10:11", "22:00")],
        ),
        ("Start;End", ["2024-03-13 09:00;2024-03-13 10:11", "2024-03-13 21:00;2024-03-13 22:00"]),
    ],
)
def test_a_time_in_several_columns(read, names, cells):
    data = read(table(cells, names))
    assert_array_equal(data.time, stamps("2024-03-13T10:11", "2024-03-13T22:00"))
    assert data.tags == ["A"]


def test_a_date_beside_whole_hours(read):
    data = read(table(["2024-03-13;23", "2024-03-13;24", "2024-03-14;1"], "Date;Hour"))
    assert_array_equal(data.time, stamps("2024-03-13T23", "2024-03-14T00", "2024-03-14T01"))


def test_a_production_day_runs_past_midnight(read):
    cells = [f"2024-03-{day};{hour:02}:00" for day in (13, 14) for hour in (10, 18, 2)]
    assert_array_equal(np.diff(read(table(cells, "Date;Time")).clock), 8 * 3600)
    late_entry = [f"2024-03-13;{hour:02}:00" for hour in (10, 12, 14, 8)]
    assert read(table(late_entry, "Date;Time")).time[0] == np.datetime64("2024-03-13T08")


def test_a_twelve_hour_clock_all_day(read):
    cells = [f"03/13/2024 {h % 12 or 12:02}:05:00 {'AP'[h // 12]}M" for h in range(24)]
    data = read(table([*cells, "03/14/2024 00:05:00"]))
    assert_array_equal(data.clock, data.clock[1] // 86400 * 86400 + 300 + 3600 * np.arange(25))


def test_midnight_and_noon(read):
    data = read(table(["3/13/2024", "3/13/2024 12:30 AM", "3/13/2024 12 PM", "3/13/2024 24:00"]))
    assert_array_equal(
        data.time, stamps("2024-03-13", "2024-03-13T00:30", "2024-03-13T12", "2024-03-14")
    )


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["04-05-18 19:45", "4/16/2018 1:45"], "2018-04-05T19:45"),
        (["04/05/2024", "05/05/2024", "06/05/2024"], "2024-05-04"),
        (["05/04/2024", "05/05/2024", "05/06/2024"], "2024-05-04"),
        (["24/03/12 22:00", "24/03/12 23:00", "24/03/13 00:00"], "2024-03-12T22:00"),
        (["12/03/24 22:00", "12/03/24 23:00", "13/03/24 00:00"], "2024-03-12T22:00"),
        (["05/05/2024 01:00", "05/05/2024 02:00"], "2024-05-05T01:00"),
    ],
)
def test_the_order_of_day_and_month_is_settled_by_the_column(read, cells, first):
    assert read(table(cells)).time[0] == np.datetime64(first)


def test_the_order_is_settled_by_the_other_file(read):
    tags = table(["2024-04-03 00:00", "2024-04-03 01:00"])
    for lab in ["03/04/2024", "04/03/2024"]:
        data = read(tags, f"time,Q\n{lab} 00:20,3.5", target="Q", lab_delay="1h")
        assert_array_equal(data.y, [3.5, np.nan])


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["13/03/2024", "03/14/2024"], {}, "both day-first.*line 2.*line 3"),
        (["03/13/2024", "03/14/2024"], {"dayfirst": True}, "cannot be day first"),
        (["03/04/2024 01:00", "03/04/2024 02:00", "03/04/2024 03:00"], {}, "dayfirst="),
        (["2024-02-28", "2024-02-29", "2024-02-30"], {}, "line 4"),
        (["2024-11-03", "2024-12-03", "13/03/2024"], {}, "swapped"),
        ([*np.arange("2020-01-01", "2021-01-01", dtype="M8[D]"), "01/02/2021"], {}, "line 368"),
        (["2024-02-28 10:00", "2024-02-28 25:00"], {}, "line 3"),
        (["13/03/2024 9:00 fm", "13/03/2024 2:00 em"], {}, "cannot be read"),
        (["13 Brumaire 2024", "14 Brumaire 2024"], {}, "cannot be read"),
        (["2024-03-31 01:00", "2024-03-31 02:00"], {"timezone": "Europe/Berlin"}, "skipped"),
        (["2024-03-13 01:00Z", "2024-03-13 02:00"], {}, "timezone="),
        (
            ["2024-11-03 01:10", "2024-11-03 01:50", "2024-11-03 01:20", "2024-11-03 02:10"],
            {},
            "timezone=",
        ),
        ([f"2024-03-1{row // 3}" for row in range(12)], {}, "different values"),
    ],
)
def test_times_that_would_be_misread_are_refused(read, cells, options, message):
    with pytest.raises(ValueError, match=message):
        read(table(cells), **options)


@pytest.mark.parametrize(
    ("clocks", "values"),
    [
        (["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"], [0, 1, 2, 3, 4, 5]),
        (["03:00", "02:30", "02:00", "02:30", "02:00", "01:30"], [5, 4, 3, 2, 1, 0]),
        (["01:30", "02:00", "02:00", "02:30", "02:30", "03:00"], [0, 1, 3, 2, 4, 5]),
    ],
)
def test_the_repeated_hour_in_any_order(read, clocks, values):
    data = read(table(f"2024-10-27 {clock}" for clock in clocks), timezone="Europe/Berlin")
    assert_array_equal(np.diff(data.clock), 1800)
    assert_array_equal(data.X[:, 0] - 0.5, values)


def test_tags_in_utc_and_labs_on_the_wall_clock(read):
    files = table(["2024-07-01T08:00Z", "2024-07-01T09:00Z"]), "time,Q\n2024-07-01 10:20,3.5"
    with pytest.raises(ValueError, match="timezone="):
        read(*files, target="Q", lab_delay="1h")
    data = read(*files, target="Q", lab_delay="1h", timezone="Europe/Berlin")
    assert_array_equal(data.y, [3.5, np.nan])


def test_overlapping_exports_are_merged(write):
    first = write("time,A\n2024-03-13 01:00,1.5\n2024-03-13 02:00,2.5", "a.csv")
    write("TIME,A \n2024-03-13 02:00,2.5\n2024-03-13 03:00,3.5", "b.csv")
    data = softcore.read(first.parent / "*.csv")
    assert_array_equal(data.X[:, 0], [1.5, 2.5, 3.5])
    assert "Rows merged with another at the same time: 1." in data.notes


def test_times_without_dates(read):
    assert_array_equal(read(table(["96:00:00", "120:00:00"])).time / 3600, [96, 120])
    assert_array_equal(read(table(["23:00", "23:30", "00:00"])).time, [82800, 84600, 86400])
    assert_array_equal(read(table(["0,5", "1", "1,5"], "Time (h)")).time, [0.5, 1, 1.5])
    assert_array_equal(read(table([40000, 40060, 40120], "time_s")).time, [40000, 40060, 40120])
    assert_array_equal(read(table([5, 7, 8], "Alter"), columns={"time": "alter"}).time, [5, 7, 8])


def test_a_totaliser_is_not_a_date(read):
    assert read(table([45000.5, 45010.25, 45031.5, 45033, 45080], "FQ101")).tags == ["FQ101", "A"]
    rows = [f"2024-03-13 0{hour}:00;{45000 + hour}.5" for hour in range(6)]
    assert read(table(rows, "time;Run time")).tags == ["Run time", "A"]


@pytest.mark.parametrize("separator", "\t;|")
@pytest.mark.parametrize(
    "time", ["13 mars 2024, {:02} h 00 min 00 s", "{:02}:00:00 13 thg 3, 2024"]
)
def test_a_time_that_cannot_be_read_is_not_cut_into_tags_at_its_spaces(read, time, separator):
    with pytest.raises(ValueError, match="'time' has times like"):
        read(table(map(time.format, range(9))).replace(";", separator))


@pytest.mark.parametrize("halves", ["SA CH", "PG PTG", "vm. nm.", "π.μ. μ.μ.", "ÖÖ ÖS", "a p"])
def test_a_twelve_hour_clock_in_other_languages(read, halves):
    early, late = halves.split()
    clocks = [f"12:30 {early}", f"9:00 {early}", f"12:30 {late}", f"2:00 {late}"]
    data = read(table(f"13/03/2024 {clock}" for clock in clocks))
    hours = ["00:30", "09:00", "12:30", "14:00"]
    assert_array_equal(data.time, stamps(*(f"2024-03-13T{hour}" for hour in hours)))


@pytest.mark.parametrize("clock", ["12:30 AEST", "12:30 AT", "12:30 h", "Sa 12:30", "12:30 ACST"])
def test_a_zone_or_a_weekday_is_not_a_half_of_the_day(read, clock):
    assert_array_equal(read(table([f"16.03.2024 {clock}"])).time, stamps("2024-03-16T12:30"))


def test_a_compact_date_and_hour_is_not_unix_time(read):
    data = read(table([2024031322, 2024031323, 2024031400]))
    assert_array_equal(data.time, stamps("2024-03-13T22", "2024-03-13T23", "2024-03-14T00"))


def test_a_zone_given_as_an_offset_can_place_later_times(read):
    data = read(table(f"2024-03-13 {hour}:00" for hour in (10, 11, 12)), timezone="+01:00")
    assert_array_equal(data.split("2024-03-13T12:00")[1].time, stamps("2024-03-13T11"))


@pytest.mark.parametrize(
    ("names", "cells", "reported"),
    [
        ("Sample Date,Report Date,Sample Time,Report Time", "{s},{r},08:00,11:00", "14T11"),
        ("Sample Time,Sample Date,Report Time,Report Date", "08:00,{s},11:00,{r}", "14T11"),
        ("Sample Date,Sample Time,Report Date", "{s},08:00,{r}", "15T00"),
        ("Sample Date,Time,Shift,Report Date", "{s},08:00,A,{r}", "15T00"),
        ("Sampled,Shift,Report Date,Time", "{s} 08:00,A,{r},11:00", "14T11"),
        ("Date,Report time,Sample time", "{s},11:00,08:00", "13T11"),
        ("Date,Shift,Sample time,Report time", "{s},A,08:00,11:00", "13T11"),
    ],
)
def test_each_date_takes_its_own_clock(read, names, cells, reported):
    lab = f"{names},Q\n{cells.format(s='2024-03-13', r='2024-03-14')},3.5"
    labs = read(
        table(["2024-03-13 07:00", "2024-03-13 08:00"]), lab, target="Q", lab_delay="3h"
    ).labs
    assert_array_equal(labs["sampled_at"], stamps("2024-03-13T08"))
    assert_array_equal(labs["reported_at"], stamps(f"2024-03-{reported}"))


@pytest.mark.parametrize("dash", [" - ", "-", "–", "~"])
@pytest.mark.parametrize(("name", "gap"), [("Time", " "), ("Date;Time", ";")])
def test_a_span_counts_from_its_end_even_past_midnight(read, dash, name, gap):
    spans = ["06:00-14:00", "14:00-22:00", "22:00-06:00"]
    data = read(table([f"13.03.2024{gap}{span.replace('-', dash)}" for span in spans], name))
    assert_array_equal(data.time, stamps("2024-03-13T14", "2024-03-13T22", "2024-03-14T06"))


def test_an_offset_after_the_minutes_is_no_span(read):
    data = read(table(["2024-03-09 08:00-05:00", "2024-03-10 08:00-04:00"]))
    assert_array_equal(data.time, stamps("2024-03-09T13", "2024-03-10T12"))


def test_a_production_day_that_passes_through_24_00(read):
    rows = [f"2024-03-{day};{hour}:00" for day in (13, 14) for hour in (12, 18, 24, 6)]
    data = read(table(rows, "Date;Time"))
    assert_array_equal(data.time, stamps("2024-03-13T12") + np.arange(8) * np.timedelta64(6, "h"))
    assert_array_equal(data.X[:, 0], np.arange(8) + 0.5)


@pytest.mark.parametrize(
    "names", ["StartTimeUTC;EndTimeUTC", "Начало;Конец", "开始时间;结束时间", "Date début;Date fin"]
)
def test_of_a_start_and_an_end_the_end_is_the_time(read, names):
    data = read(table([f"2024-03-13 0{h}:00;2024-03-13 0{h + 1}:00" for h in (1, 2)], names))
    assert_array_equal(data.time, stamps("2024-03-13T02", "2024-03-13T03"))


@pytest.mark.parametrize(("name", "gap"), [("Time", " "), ("Date;Time", ";")])
def test_a_days_total_is_no_reading_at_its_midnight(read, name, gap):
    rows = [f"{day}.03.2024{gap}{end}" for day in (13, 14) for end in ("08:00", "09:00", "Total")]
    data = read(table(rows, name))
    assert_array_equal(data.X[:, 0], [0.5, 1.5, 3.5, 4.5])
    assert any(note.startswith("Rows left out for having no time: 2") for note in data.notes)


@pytest.mark.parametrize(
    ("name", "clocks", "right"),
    [
        ("Uhrzeit", ["8", "9,3", "10,45"], ["08:00", "09:30", "10:45"]),
        ("Hour", ["8", "9,5", "10,25"], ["08:00", "09:30", "10:15"]),
        ("Hour", ["8,2", "9,3", "10,8"], ["08:12", "09:18", "10:48"]),
        ("Heure", ["8h", "9h30", "10h"], ["08:00", "09:30", "10:00"]),
        ("Uhrzeit", ["8 Uhr", "9 Uhr", "10 Uhr"], ["08:00", "09:00", "10:00"]),
        ("Time Taken", ["0800", "0930", "1045"], ["08:00", "09:30", "10:45"]),
    ],
)
def test_times_of_day_as_people_type_them(read, name, clocks, right):
    data = read(table([f"13.03.2024;{clock}" for clock in clocks], f"Date;{name}"), decimal=",")
    assert_array_equal(data.time, stamps(*(f"2024-03-13T{clock}" for clock in right)))


def test_a_report_with_only_a_date_among_reports_with_times(read):
    reports = ["2024-03-14", "2024-03-14 00:00", "2024-03-14 12:00"]
    rows = [f"2024-03-13 0{hour}:00;{report}" for hour, report in enumerate(reports)]
    tags = table([f"2024-03-13 0{hour}:00" for hour in range(3)]).replace(";A", ";T1")
    labs = read(tags, table(rows, "Sampled;Reported"), target="A").labs.sort("sampled_at")
    assert_array_equal(labs["reported_at"], stamps("2024-03-15", "2024-03-14", "2024-03-14T12"))


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize(
    ("clocks", "hours_later"),
    [
        (["00:00", "09:13", "00:00", "14:52"], [24, 0, 24, 0]),
        (["00:00", "09:13", "11:07", "14:52"], [0, 0, 0, 0]),
        (["00:00", "08:00", "00:00", "16:30"], [0, 0, 0, 0]),
    ],
    ids=["padded", "one by chance", "scheduled"],
)
def test_a_report_date_padded_with_midnight_counts_from_that_days_end(typed, clocks, hours_later):
    drawn = stamps(*(f"2024-03-13T0{hour}" for hour in range(4)))
    written = [f"2024-03-14T{clock}:00" for clock in clocks]
    tags = pl.DataFrame({"time": drawn, "A": [1.5, 2.5, 4.5, 3.5]})
    reported = stamps(*written) if typed else written
    lab = pl.DataFrame({"Sampled": drawn, "Reported": reported, "Q": [7.5, 8.5, 6.5, 9.5]})
    labs = softcore.read(tags, lab, target="Q").labs.sort("sampled_at")
    assert_array_equal(labs["reported_at"], stamps(*written) + np.array(hours_later, "m8[h]"))


@pytest.mark.parametrize(
    "top", ["Time,A,B\nUTC,degC,bar\n2024-03-13 ", "Date,Time,A,B\n,UTC,degC,bar\n2024-03-13,"]
)
def test_utc_in_the_row_of_units(read, top):
    data = read(f"{top}08:00,1.5,2.5", timezone="Europe/Berlin")
    assert_array_equal(data.time, stamps("2024-03-13T08"))


def test_a_duration_is_no_time_of_day(read):
    data = read("Date,A,Downtime\n2024-03-13,1.5,01:30\n2024-03-14,2.5,00:10\n2024-03-15,3.5,")
    assert_array_equal(data.time, stamps("2024-03-13", "2024-03-14", "2024-03-15"))


def test_dates_without_a_year_are_not_ignored(read):
    with pytest.raises(ValueError, match=r"'Datum' has times like '13\.03\.'"):
        read(table(["13.03.;08:00", "15.03.;09:00"], "Datum;Zeit"))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Time (UTC+01:00)", "2024-03-13 03:20"),
        ("Time GMT-5", "2024-03-12 21:20"),
        ("Date,Time (+05:30)", "2024-03-13,07:50"),
        ("Time,Offset", "2024-03-12 21:20,-05:00"),
        ("Date,Time,UTC offset", "2024-03-13,03:20,1"),
        ("Time,Time zone", "2024-03-13 03:20,UTC+1"),
    ],
)
def test_an_offset_in_a_heading_or_a_column_of_its_own(read, header, row):
    times = [f"2024-03-13 0{hour}:00" for hour in range(8)]
    lab = f"{header},Q\n{row},3.5"
    data = read(table(times, "Time (UTC+02:00)"), lab, target="Q", lab_delay="1h")
    assert_array_equal(data.labs["sampled_at"], stamps("2024-03-13T02:20"))
    assert data.y[4] == 3.5
    with pytest.raises(ValueError, match="timezone="):
        read(table(times), lab, target="Q", lab_delay="1h")


def test_offsets_that_change_or_are_unclear(read):
    text = "Time,UTC offset,A\n2024-10-27 02:00,{},1.5\n2024-10-27 02:00,{},2.5"
    hours = stamps("2024-10-27T00:00", "2024-10-27T01:00")
    assert_array_equal(read(text.format("+02:00", "+01:00")).time, hours)
    with pytest.raises(ValueError, match=r"offset '120'.*timezone="):
        read(text.format(120, 60))
    assert_array_equal(read(text.format(120, 60), timezone="Europe/Berlin").time, hours)
    windows = table(["2024-07-13 02:00"], "Time (UTC+01:00) Amsterdam, Berlin")
    assert_array_equal(read(windows, timezone="Europe/Berlin").time, stamps("2024-07-13"))
    assert read("Time,Zone,Offset\n2024-03-13 02:00,1,-2").tags == ["Zone", "Offset"]
    assert read(table(["2024-03-13 08:00"], "Time 06:00-14:00")).timezone is None
