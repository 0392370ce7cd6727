"""Progress on standard error, and results on standard output."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from softcore._progress import progress
from softcore.report.words import count, figure, percent

if TYPE_CHECKING:
    from softcore.metrics import Scores
    from softcore.sensor import ReplayResult

COLOURS = {"deploy": "green", "marginal": "yellow", "do not deploy": "red"}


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
            searches[stage] = line = f"{line}, best {figure(best)}"
        # A stage's end is not the job's, so the bar is never marked as finished.
        bar.update(task, description=line, completed=done, total=total + 1e-9)

    click.echo(job, err=True)
    with bar, progress(advance):
        yield
    for line in searches.values():
        click.echo(f"  {line}", err=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """Names in the first column, and figures in the rest."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, heading in enumerate(headings):
        grid.add_column(heading, justify="right" if column else "left", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def score_cells(scores: "Scores") -> list[str]:
    """RMSE, R², MAE and the worst error."""
    return [figure(scores.rmse), f"{scores.r2:.3f}", figure(scores.mae), figure(scores.max_error)]


def print_json(content: Any) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


def print_result(result: "ReplayResult", *, stderr: bool = False) -> None:
    """The verdict, then the sensor's scores beside those of the baselines."""
    verdict, screen = result.verdict, console(stderr=stderr)
    decision = Text(verdict.decision.upper(), f"bold {COLOURS[verdict.decision]}")
    screen.print(Text.assemble("Verdict on ", result.data.target, ": ", decision))
    screen.print(" ".join([verdict.reason, *verdict.caveats]), soft_wrap=not screen.is_terminal)
    if not verdict.n_labs:
        return
    headings = [count(verdict.n_labs, "lab"), "RMSE", "R²", "MAE", "Worst"]
    contenders = {"sensor": verdict.scores, **verdict.baselines}
    rows = [[name, *score_cells(scores)] for name, scores in contenders.items()]
    if verdict.set_aside.any():
        headings.append("RMSE with held labs")
        on_all = result.scores, *verdict.baselines_on_all.values()
        rows = [[*row, figure(scores.rmse)] for row, scores in zip(rows, on_all, strict=True)]
    screen.print("", table(headings, rows), "", sep="\n")
    screen.print(
        f"{percent(verdict.scores.coverage)} of labs fell inside the 95% interval, which averaged "
        f"±{figure(verdict.scores.mean_interval_width / 2)}."
    )
