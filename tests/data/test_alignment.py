"""Lining up tags with each other, and labs with tags."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

import softcore

START = np.datetime64("2024-03-13", "us")
TAGS = "time,A\n" + "".join(
    f"2024-03-13 {hour:02}:00,{hour}.5\n" for hour in (0, 1, 2, 3, 4, 20, 21)
)


def events(**tags):
    """A long frame from each tag's (minute, value) pairs."""
    rows = [(minute, tag, float(value)) for tag, pairs in tags.items() for minute, value in pairs]
    minutes, names, values = zip(*rows, strict=True)
    times = START + (np.array(minutes) * 60).astype("timedelta64[s]")
    return pl.DataFrame({"time": times, "tag": names, "value": values})


def test_a_tag_logged_on_change_is_carried_up_to_a_limit():
    frame = events(A=[(60 * hour, hour) for hour in range(40)], B=[(60, 1), (180, nan), (300, 2)])
    assert_array_equal(softcore.read(frame).X[:, 1], [nan, 1, 1, nan, nan] + [2] * 25 + [nan] * 10)
    assert_array_equal(softcore.read(frame, max_carry="1h").X[4:8, 1], [nan, 2, 2, nan])


def test_a_steady_tag_that_stops_is_not_carried_far():
    frame = events(A=[(minute, 1) for minute in range(30)], B=[(minute, 2) for minute in range(10)])
    assert_array_equal(softcore.read(frame).X[:, 1], [2] * 15 + [nan] * 15)


def test_blanks_in_a_wide_log_of_changes_are_carried(read):
    rows = ["1.5,,", ",2,", ",,3", "4,,", ",Bad,", ",,6"]
    data = read(
        "time,A,B,C\n" + "\n".join(f"2024-03-13 0{h}:00,{row}" for h, row in enumerate(rows))
    )
    assert_array_equal(data.X[-3:], [[4, 2, 3], [4, nan, 3], [4, nan, 6]])


def test_tags_scanned_a_moment_apart_share_rows():
    frame = events(
        **{tag: [(m + lag, m) for m in range(20)] for tag, lag in [("A", 0), ("B", 0.05)]}
    )
    data = softcore.read(frame)
    assert data.period == 60
    assert_array_equal(data.X[:3], [[0, nan], [1, 0], [2, 1]])


def test_a_period_takes_the_last_reading_and_leaves_gaps(read):
    assert_array_equal(read(TAGS, period="2h").X[:, 0], [0.5, 2.5, 4.5, 20.5])
    assert_array_equal(read(TAGS, period="30min").X[:4, 0], [0.5, 0.5, 1.5, 1.5])
    assert "in 2 segments" in read(TAGS, period="1h").notes[0]


def test_a_period_far_too_short_is_refused():
    with pytest.raises(ValueError, match="longer period"):
        softcore.read(events(A=[(0, 1), (600, 2)]), period="0.01ms")


@given(st.integers(0, 10**6), st.sampled_from([None, "7min", "1h"]))
def test_no_row_depends_on_a_later_reading(seed, period):
    rng = np.random.default_rng(seed)
    minutes = {tag: np.sort(rng.choice(600, 40, replace=False)) for tag in "ABC"}
    # Each value is the minute at which it was logged.
    data = softcore.read(
        events(**{tag: zip(at, at, strict=True) for tag, at in minutes.items()}), period=period
    )
    now = (data.time - START) / np.timedelta64(1, "m")
    for column, at in enumerate(minutes.values()):
        assert_array_equal(data.X[:, column], [max(at[at <= row], default=nan) for row in now])


def test_labs_pair_with_the_row_before_or_are_counted(read):
    results = {"12 23:00": 1, "13 00:59": 2, "13 02:00": 3, "13 15:00": 4, "13 03:00": "<0.05"}
    results |= {"13 03:10": ">100", "13 03:20": "-", "13 03:30": "n.d.", "13 03:40": "pending"}
    lab = "time,Q,Ash\n" + "\n".join(f"2024-03-{at},{value},7" for at, value in results.items())
    data = read(TAGS, lab, target="q", lab_delay="2h")
    assert data.tags == ["A"]
    assert_array_equal(data.y, [2, nan, 3, nan, nan, nan, nan])
    receipt = "\n".join(data.notes)
    assert "not a number: 5" in receipt
    assert "no recent tag row before the sample: 2" in receipt


@pytest.mark.parametrize(
    "header",
    [
        "Sampled,Test,Result,Approved",
        "Probenahme,Merkmal,Ergebnis,Freigabe",
        "取样时间,分析项目,结果,报告时间",
    ],
)
def test_replicates_and_corrections(read, header):
    rows = [
        ("01:20", 9, "09:00"),
        ("01:20", 3, "04:00"),
        ("01:20", 4, "04:00"),
        ("02:20", 5, "03:00"),
    ]
    lab = "\n".join([header, *(f"2024-03-13 {a},Q,{v},2024-03-13 {b}" for a, v, b in rows)])
    data = read(TAGS, lab, target="Q")
    assert data.labs["value"].to_list() == [3.5, 9, 5]
    assert_array_equal(data.y[:3], [nan, 9, 5])


def test_times_with_unknown_names_must_be_told_apart(read):
    lab = "Otettu,Q,Valmis\n2024-03-13 01:20,3.5,2024-03-13 03:00"
    with pytest.raises(ValueError, match="'sampled_at'"):
        read(TAGS, lab, target="Q", lab_delay="1h")
    data = read(TAGS, lab, target="Q", columns={"sampled_at": "Otettu", "reported_at": "Valmis"})
    assert data.labs["reported_at"].to_numpy() == np.datetime64("2024-03-13T03:00")


def test_report_times_that_are_missing_or_only_a_day(read):
    lab = "Sampled,Q,Reported\n2024-03-13 01:20,3.5,2024-03-13\n2024-03-13 02:20,4.5,"
    assert read(TAGS, lab, target="Q").labs["reported_at"].to_numpy() == np.datetime64("2024-03-14")
    reported = read(TAGS, lab, target="Q", lab_delay="1h").labs["reported_at"].to_numpy()
    assert reported[1] == np.datetime64("2024-03-13T03:20")


def test_sample_points_are_not_mixed_and_rejected_results_are_left_out(read):
    lab = """
        Sample Point,Sampled,Analysis,Result,Status
        R1,2024-03-13 01:20,Q,3.5,Authorized
        R2,2024-03-13 01:20,Q,9.5,Authorized
        R1,2024-03-13 02:20,Q,35,Rejected
    """
    with pytest.raises(ValueError, match="where="):
        read(TAGS, lab, target="Q", lab_delay="1h")
    data = read(TAGS, lab, target="Q", lab_delay="1h", where={"sample point": "r1"})
    assert data.labs["value"].to_list() == [3.5]


def test_a_target_far_down_a_long_lab_file(read):
    lab = (
        "Sampled,Analysis,Result\n"
        + "2024-03-13 00:20,Colour,pass\n" * 400
        + '2024-03-13 01:20,Q,"3,5"'
    )
    assert read(TAGS, lab, target="Q", lab_delay="1h").labs["value"].to_list() == [3.5]


def test_labs_on_rows_of_their_own_among_the_tags(read):
    rows = ["00:00,1.5,", "00:20,,3", "00:20,,4", "01:00,2,"]
    text = "time,A,Q\n" + "\n".join(f"2024-03-13 {row}" for row in rows)
    data = read(text, target="Q", lab_delay="1h")
    assert_array_equal(data.X[:, 0], [1.5, 2])
    assert_allclose(data.y, [3.5, nan])


def test_the_target_is_never_an_input(read):
    tags = "time,A,mfr\n2024-03-13 00:00,1.5,3\n2024-03-13 01:00,2,3"
    assert read(tags, "time,MFR\n2024-03-13 00:20,3", target="MFR", lab_delay=0).tags == ["A"]
    frame = events(A=[(0, 1), (60, 2)], Q=[(20, 3)])
    data = softcore.read(frame, target="Q", lab_delay="1h")
    assert (data.tags, len(data), data.y[0]) == (["A"], 2, 3)


def test_files_without_times_pair_row_for_row(read):
    assert_array_equal(read("A\n1.5\n2\n5", "Q\n7\n\n9", target="Q", lab_delay=0).y, [7, nan, 9])
    with pytest.raises(ValueError, match="a row for each"):
        read("A\n1.5\n2\n5", "Q\n7\n9", target="Q", lab_delay=0)
    with pytest.raises(ValueError, match="no time column"):
        read(TAGS, "Q\n7\n9", target="Q", lab_delay=0)


@pytest.mark.parametrize(("header", "test"), [("time,Test,Op,Result", "Q,"), ("time,Op,Q", "")])
def test_a_limit_whose_sign_has_its_own_column(read, header, test):
    lab = f"{header}\n2024-03-13 01:20,{test}<,0.05\n2024-03-13 02:20,{test}=,3.5"
    assert read(TAGS, lab, target="Q", lab_delay="1h").labs["value"].to_list() == [3.5]


@pytest.mark.parametrize(
    ("header", "test"), [("time,Reaktor,Q", ""), ("time,Reaktor,Test,Result", "Q,")]
)
def test_sample_points_under_any_name_are_not_taken_for_replicates(read, header, test):
    def lab(apart):
        return f"{header}\n" + "".join(
            f"2024-03-13 0{hour}:20,R{unit},{test}{3 + hour / 10 + unit * apart}\n"
            for hour in range(5)
            for unit in (0, 1)
        )

    with pytest.raises(ValueError, match="more than one Reaktor"):
        read(TAGS, lab(9), target="Q", lab_delay="1h")
    assert read(TAGS, lab(9), target="Q", lab_delay="1h", where={"Reaktor": "R1"}).y[0] == 12
    grades = lab(9).replace("Reaktor", "Grade").replace("20,R1", "40,R1")
    assert len(read(TAGS, grades, target="Q", lab_delay="1h").labs) == 10
    assert_allclose(read(TAGS, lab(0.02), target="Q", lab_delay="1h").y[0], 3.01)


@pytest.mark.parametrize(
    ("zone", "day", "end"),
    [
        ("Europe/Berlin", "2024-03-13", "2024-03-13T23:00"),
        ("Europe/Berlin", "2024-10-27", "2024-10-27T23:00"),
        ("America/Chicago", "2024-03-13", "2024-03-14T05:00"),
        ("+05:30", "2024-03-13", "2024-03-13T18:30"),
    ],
)
def test_a_report_date_in_a_zone_counts_from_that_days_end(zone, day, end):
    midnight = pd.Timestamp(day, tz=zone)
    times = pd.date_range(end=midnight, periods=4, freq="h")
    tags = pd.DataFrame({"time": times, "A": [1.5, 2.5, 4.5, 3.5]})
    lab = pd.DataFrame({"Sampled": times[:2], "Reported": [midnight, pd.NaT], "Q": [7.5, 8.5]})
    assert softcore.read(tags, lab, target="Q").labs["reported_at"].to_numpy() == np.datetime64(end)
    lab["Reported"] = [midnight, midnight + pd.Timedelta("30min")]
    reported = softcore.read(tags, lab, target="Q").labs["reported_at"].to_numpy()
    assert reported[0] == midnight.to_datetime64()


@pytest.mark.parametrize(("header", "test"), [("Test,Result", "Q,"), ("Q", "")])
@pytest.mark.parametrize(
    "flags", ["Valid Y N", "REPORTABLE T F", "is_valid 1 0", "Valid x false", "Excluded N Y"]
)
def test_labs_flagged_as_not_valid_are_left_out(read, header, test, flags):
    name, good, bad = flags.split()
    lab = f"""
        time,Status,{header},{name}
        2024-03-13 01:20,Done,{test}3.5,{good}
        2024-03-13 02:20,Done,{test}35,{bad}
        2024-03-13 03:20,Done,{test}4.5,
        2024-03-13 04:20,Rejected,{test}45,{good}
    """
    data = read(TAGS, lab, target="Q", lab_delay="1h")
    assert data.labs["value"].to_list() == [3.5, 4.5]
    assert any("2 × 'bad quality'" in note for note in data.notes)


@pytest.mark.parametrize(("header", "test"), [("Test,Result", "Q,"), ("Q", "")])
@pytest.mark.parametrize("shifts", ["Sample Day Night", "Shift 1 2"])
def test_shifts_on_one_date_are_not_replicates(read, header, test, shifts):
    name, first, second = shifts.split()
    lab = f"Date,{name},{header}\n2024-03-13,{first},{test}3\n2024-03-13,{second},{test}4"
    options = {"target": "Q", "lab_delay": "1h"}
    with pytest.raises(ValueError, match=f"several shifts.*where={{'{name}'"):
        read(TAGS, lab, **options)
    assert read(TAGS, lab, where={name: first}, **options).labs["value"].to_list() == [3]
    replicates = lab.replace(f",{second},", f",{first},")
    assert read(TAGS, replicates, **options).labs["value"].to_list() == [3.5]


@pytest.mark.parametrize("flag", ["Valid", "Q Valid"])
def test_a_lab_among_the_tags_is_flagged_too(read, flag):
    text = f"time,A,Q,{flag}\n2024-03-13 00:00,1.5,3,Y\n2024-03-13 01:00,2.5,30,N"
    data = read(text, target="Q", lab_delay="1h")
    assert_array_equal(np.c_[data.X, data.y], [[1.5, 3], [2.5, nan]])
