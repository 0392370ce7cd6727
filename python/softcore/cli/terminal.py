"""Progress on standard error, and results on standard output."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from softcore._progress import progress
from softcore.report.words import count, figure, percent
from softcore.sensor import ReplayResult
from softcore.sensor.explain.scores import score_table

_COLOURS = {"deploy": "green", "marginal": "yellow", "do not deploy": "red"}


def console(*, stderr: bool = False) -> Console:
    """One that prints users' text as it is."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def working(job: str) -> Iterator[None]:
    """Show a job's searches: as a bar on a terminal, and elsewhere as a line for each."""
    screen = console(stderr=True)
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(
        *(SpinnerColumn(), text, BarColumn(20), TimeElapsedColumn()),
        console=screen,
        transient=True,
        disable=not screen.is_terminal,
    )
    task, searches = bar.add_task(job, total=None), {}

    def advance(stage: str, done: int, total: int, best: float) -> None:
        line = f"{stage}: {done:,} of {total:,}"
        if math.isfinite(best):
            line += f", best {figure(best)}"
            searches[stage] = f"{stage}: best {figure(best)} after {count(done, 'round')}"
        # A stage's end is not the job's, so the bar is never marked as finished.
        bar.update(task, description=line, completed=done, total=total + 1e-9)

    click.echo(job, err=True)
    with bar, progress(advance):
        yield
    for line in searches.values():
        click.echo(f"  {line}", err=True)


def grid(headings: Sequence[str], align: str) -> Table:
    """An empty table. `align` has an "l" or an "r" for each column."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, side in zip(headings, align, strict=True):
        table.add_column(heading, justify="right" if side == "r" else "left", overflow="fold")
    return table


def decision_text(decision: str) -> Text:
    return Text(decision, f"bold {_COLOURS[decision]}")


def print_json(content: Any) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


def print_result(result: ReplayResult, *, stderr: bool = False) -> None:
    """The verdict, then the sensor's scores beside those of the baselines."""
    verdict, screen = result.verdict, console(stderr=stderr)
    screen.print(Text.assemble("Verdict: ", decision_text(verdict.decision)))
    screen.print(" ".join([verdict.reason, *verdict.caveats]), soft_wrap=not screen.is_terminal)
    if not verdict.n_labs:
        return
    scores = score_table(result)
    table = grid(scores.headings, scores.align)
    for row in scores.rows:
        table.add_row(*row)
    coverage = (
        f"{percent(verdict.scores.coverage)} of labs fell inside the 95% interval, which averaged "
        f"±{figure(verdict.scores.mean_interval_width / 2)}."
    )
    screen.print("", table, "", coverage, sep="\n")
