"""One table as several plants export it, and the public files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import softcore


def test_the_clean_table(clean, exports):
    table = np.genfromtxt(exports / "clean_tags.csv", delimiter=",", skip_header=1)
    assert_array_equal(clean.X, table[:, 1:])
    assert_array_equal(clean.time, np.arange("2024-03-12", "2024-03-14", dtype="datetime64[h]"))
    assert clean.tags == ["TI101", "FC202", "PI303"]


@pytest.mark.parametrize(
    "form",
    ["status_text", "european", "us_excel", "paired", "long_ip21", "long_wonderware", "long_wincc"],
)
def test_every_form_is_the_clean_table(form, clean, exports):
    data = softcore.read(exports / f"tags_{form}.csv")
    assert_array_equal(data.X, clean.X)
    assert_array_equal(data.time, clean.time)
    assert data.tags == clean.tags


def test_another_encoding_must_be_named(clean, exports):
    with pytest.raises(ValueError, match="encoding="):
        softcore.read(exports / "tags_chinese_gbk.csv")
    data = softcore.read(exports / "tags_chinese_gbk.csv", encoding="gbk")
    assert_array_equal(data.X, clean.X)
    assert data.tags[0] == "反应温度"


def test_a_lims_export_is_the_clean_labs(exports):
    tags = exports / "tags_status_text.csv"
    plain = softcore.read(tags, exports / "clean_lab.csv", target="MFR", lab_delay="3h")
    data = softcore.read(tags, exports / "lab_long_lims.csv", target="MFR")
    assert data.labs.drop("value").equals(plain.labs.drop("value"))
    assert_allclose(data.labs["value"], [3.69, 3.95, 3.28, 3.06, 3.75, 3.93])
    assert data.labs["row"].to_list() == [2, 10, 18, 26, 34, 42]
    receipt = "\n".join(data.notes)
    for fact in [
        "48 rows",
        "period 1:00:00",
        "TI101 [degC]: 2 missing",
        "I/O Timeout",
        "6 used",
        "'Ash'",
    ]:
        assert fact in receipt


def test_the_repeated_hour_needs_a_zone(exports):
    with pytest.raises(ValueError, match="timezone="):
        softcore.read(exports / "clock_change.csv")
    data = softcore.read(
        exports / "clock_change.csv", timezone="Europe/Berlin", target="MFR", lab_delay=0
    )
    assert_array_equal(
        data.time, np.arange("2024-10-26T22", "2024-10-27T04", dtype="datetime64[h]")
    )
    assert_array_equal(data.y, [3.0, 3.1, 3.2, 3.3, 3.4, 3.5])


def test_ambiguous_dates_need_an_order(exports):
    path = exports / "ambiguous_dates.csv"
    with pytest.raises(ValueError, match=r"ambiguous_dates.csv.*line 2.*dayfirst"):
        softcore.read(path)
    assert softcore.read(path, dayfirst=True).time[0] == np.datetime64("2024-02-01")
    assert softcore.read(path, dayfirst=False).time[0] == np.datetime64("2024-01-02")


@pytest.mark.parametrize(
    ("name", "target", "shape", "start"),
    [
        ("debutanizer.txt", "y", (2394, 7), 0),
        ("debutanizer_titled.txt", "c8", (2394, 7), 0),
        ("sru.csv", "y1", (10081, 6), 1),
        ("polymer_reactor.txt", "MFR", (2564, 7), np.datetime64("2018-04-05T19:45")),
        ("kamyr-digester.csv", "Y-Kappa", (301, 21), 0),
        ("distillation-tower.csv", "VapourPressure", (253, 26), np.datetime64("2000-08-21")),
        ("AirQualityUCI.csv", "NO2(GT)", (9357, 12), np.datetime64("2004-03-10T18:00")),
        ("d00_te.dat", "c31", (960, 51), 0),
        ("gas-furnace.csv", "c2", (296, 1), 0),
    ],
)
def test_public_files(public_data, name, target, shape, start):
    data = softcore.read(public_data / name, target=target, lab_delay=1, missing=[-200])
    assert data.X.shape == shape
    assert data.time[0] == start
    assert not (data.X == -200).any()


def test_public_files_with_labs_of_their_own(public_data):
    folder = public_data / "refinery"
    data = softcore.read(folder / "tags.csv", folder / "lab.csv", lab_delay="3h")
    assert (data.X.shape, len(data.labs)) == ((11741, 14), 106)
    folder = public_data / "yeast" / "{batch}"
    files = folder / "online.CSV", folder / "offline.csv"
    data = softcore.read(*files, target="cX", lab_delay="1h", encoding="latin-1")
    assert np.unique(data.batch, return_counts=True)[1].tolist() == [313, 313, 305, 310, 589]
    assert len(data.labs) == 111


def test_public_batches_timed_in_hours(public_data):
    files = public_data / "indpensim" / "batch_{batch}_b01_states.csv"
    data = softcore.read(files, target="P", lab_delay="2h", inputs=["time_h", "T", "F*"])
    assert (len(data.batches), data.tags[:3]) == (9, ["time_h", "T", "Fg"])
    assert_allclose(data.labs["reported_at"] - data.labs["sampled_at"], 2)
