"""A report as one HTML file that needs no network, and as a card in a notebook."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from softcore.report import charts, words
from softcore.report.content import Report, Table

_TEMPLATES = Environment(
    loader=PackageLoader("softcore.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["percent"] = words.percent


def page(report: Report) -> str:
    series = report.series
    lines = [picture.lines and charts.line_chart(picture.lines) for picture in report.pictures]
    return _TEMPLATES.get_template("page.html").render(
        vars(report),
        charts=charts.replay_charts(series) | {"lines": lines},
        rows_thinned=len(series.value) > 4 * charts.STRETCHES,
        labs_thinned=len(series.labs) > charts.MOST_LABS,
        window=charts.coverage_window(int((~series.held).sum())),
        plotly=get_plotlyjs(),
    )


def card(title: str, lines: Sequence[str], table: Table) -> str:
    return _TEMPLATES.get_template("card.html").render(title=title, lines=lines, content=table)
