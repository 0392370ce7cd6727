"""A fleet's index of verdicts: a table for programs, and a page that links to the reports."""

import io
import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import jinja2

from softcore._methods import title_of
from softcore.data.spreadsheet import write_csv
from softcore.report.words import figure, percent
from softcore.sensor import ReplayResult, model_file

MODEL, REPORT = ".softcore", ".html"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Soft sensors</title>
<style>
  body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem; color: #1c2430 }
  table { border-collapse: collapse }
  th, td { padding: .45rem .8rem; border-bottom: 1px solid #d8dde4; text-align: left }
  .deploy { color: #17703a } .marginal { color: #8a5a00 } .do, .failed { color: #b3261e }
</style>
<h1>Soft sensors</h1>
<table>
<tr><th>Sensor<th>Verdict<th>Target<th>Gain<th>RMSE<th>Labs<th>Why
{% for row in outcomes %}<tr>
{% if row.error %}<td>{{ row.sensor }}<th class="failed">failed<td colspan="5">{{ row.error }}
{% else %}<td><a href="{{ row.sensor | urlencode }}{{ report }}">{{ row.sensor }}</a>
<th class="{{ row.decision }}">{{ row.decision }}<td>{{ row.target }}<td>{{ percent(row.gain) }}
<td>{{ figure(row.rmse) }}<td>{{ row.labs }}<td>{{ row.reason }}
{% endif %}{% endfor %}</table>
</html>
"""


@dataclass(frozen=True)
class Outcome:
    """One sensor's verdict, or the error that kept it from one."""

    sensor: str
    decision: str = "failed"
    target: str = ""
    method: str = ""
    gain: float = math.nan
    rmse: float = math.nan
    labs: int = 0
    seconds: float = math.nan
    reason: str = ""
    error: str = ""

    @classmethod
    def of(cls, sensor: str, result: ReplayResult, seconds: float) -> Self:
        verdict = result.verdict
        return cls(
            sensor,
            verdict.decision,
            result.data.target,
            title_of(result.model),
            float(verdict.gain),
            float(verdict.scores.rmse),
            verdict.n_labs,
            round(seconds, 2),
            " ".join([verdict.reason, *verdict.caveats]),
        )


def write_index(outcomes: list[Outcome], folder: Path) -> None:
    names, table = [field.name for field in fields(Outcome)], io.StringIO()
    write_csv([(name, [getattr(row, name) for row in outcomes]) for name in names], table)
    page = jinja2.Template(_PAGE, autoescape=True).render(
        outcomes=outcomes, report=REPORT, figure=figure, percent=percent
    )
    for name, text in (("index.csv", table.getvalue()), ("index.html", page)):
        with model_file.replacing(folder / name) as file:
            file.write(text.encode())
