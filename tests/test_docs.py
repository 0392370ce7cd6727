"""The manual's examples run, and do what it says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHELL = f'softcore() {{ "{sys.executable}" -m softcore "$@"; }}\n'


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, *languages):
    """A page's code blocks in these languages, in order, as (language, code)."""
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def run(page, *languages):
    """Run a page's blocks, and return the variables that its Python leaves."""
    names = {}
    for language, code in blocks(page, *languages):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            subprocess.run(["sh", "-ec", SHELL + code], check=True)
    return names


def test_the_readme_fits_and_steps_a_sensor():
    names = run("README.md", "python")
    assert names["result"].verdict.decision == "deploy"
    assert names["estimate"].value == pytest.approx(names["result"].value[0])
    assert Path("report.html").exists()
    assert Path("butane.softcore").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_the_tutorial_goes_from_two_files_to_a_running_sensor(capfd):
    names = run("docs/tutorial.md", "python", "sh")
    printed = capfd.readouterr().out.splitlines()
    for _, shown in blocks("docs/tutorial.md", "text"):
        assert set(shown.splitlines()) - {"…"} <= set(printed)
    whole, filled = map(json.loads, Path("estimates.jsonl").read_text().splitlines())
    assert whole["status"] == "Good"
    assert filled["status"] == "Uncertain"
    assert filled["reasons"] == ["FC105 reboiler steam is missing"]
    assert (names["typo"].status, names["correction"].status) == ("held", "accepted")
    assert "FC105 reboiler steam" in Path("coefficients.csv").read_text()


def test_the_sensors_page_holds_a_typo():
    assert run("docs/sensor.md", "python")["outcome"].held


def test_a_row_model_is_cross_validated_without_a_sensor(capsys):
    run("docs/choosing.md", "python")
    assert len(re.findall(r"\d\.\d+", capsys.readouterr().out)) == 3


def test_the_readme_links_every_page_and_no_other():
    linked = re.findall(r"\]\((docs/[^)#]+\.md)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert {ROOT / link for link in linked} == set((ROOT / "docs").rglob("*.md"))
