"""`softcore read`, and the options that every command shares."""

import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from softcore.cli import main

EXPORTS = Path(__file__).parents[1] / "data" / "exports"


def run(*arguments):
    paths = [str(EXPORTS / text) if str(text).endswith(".csv") else text for text in arguments]
    return CliRunner().invoke(main, ["read", *paths])


def test_the_receipt():
    result = run("tags_status_text.csv", "clean_lab.csv", "--target", "MFR", "--lab-delay", "3h")
    assert result.stdout.startswith("48 rows of 3 tags")
    assert "Labs of MFR: 6 used." in result.stdout


def test_the_clean_table_goes_to_standard_output():
    result = run("tags_long_wincc.csv", "--csv")
    assert result.stdout == (EXPORTS / "clean_tags.csv").read_text()
    assert "$RT_OFF$" in result.stderr


def test_options_reach_the_reader():
    options = (
        "--timezone Europe/Berlin --inputs TI* --missing -1,80 --target mfr --lab-delay 1 --csv"
    )
    lines = run("clock_change.csv", *options.split()).stdout.splitlines()
    assert lines[:2] == ["time,TI101,MFR", "2024-10-27 00:00:00+02:00,,3.0"]
    assert lines[4] == "2024-10-27 02:00:00+01:00,83.0,3.3"


def test_formulas_stay_text_and_read_back(tmp_path):
    (tmp_path / "a.csv").write_text("=1+1,@x,Grade\n-1.5,2,-A1\n3,5,B\n")
    table = run(tmp_path / "a.csv", "--grade", "Grade", "--csv").stdout
    assert table == "grade,'=1+1,'@x\n'-A1,-1.5,2.0\nB,3.0,5.0\n"
    (tmp_path / "b.csv").write_text(table)
    assert "Tag =1+1:" in run(tmp_path / "b.csv").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ambiguous_dates.csv", "Pass --dayfirst or --monthfirst."),
        ("clock_change.csv", "--timezone 'Europe/Berlin'"),
        ("tags_chinese_gbk.csv", "--encoding 'cp1252'"),
        ("clean_tags.csv clean_lab.csv --target MFR", "--lab-delay '3h'"),
        ("clean_tags.csv clean_lab.csv --target MRF", "(--target); the nearest names are 'MFR'"),
        ("clean_tags.csv --columns time", "ROLE=NAME"),
        ("nothing.csv", "nothing.csv"),
    ],
)
def test_a_mistake_names_the_flag(arguments, message):
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_help_does_not_import_the_numerics():
    command = [sys.executable, "-X", "importtime", "-m", "softcore", "read", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--lab-delay" in result.stdout
    assert not {"numpy", "polars"} & set(result.stderr.split())


def test_the_table_is_utf8_whatever_the_terminal():
    arguments = ["read", str(EXPORTS / "tags_chinese_gbk.csv"), "--encoding", "gbk", "--csv"]
    result = CliRunner(charset="cp1252").invoke(main, arguments)
    assert result.stdout_bytes.decode().startswith("time,反应温度")
