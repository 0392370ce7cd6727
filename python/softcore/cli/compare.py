"""`softcore compare`: every method on the same replay, ranked."""

from typing import TYPE_CHECKING

import click

from softcore._methods import METHODS
from softcore.cli import fitting
from softcore.cli.options import PlantFiles, reader_options

if TYPE_CHECKING:
    from softcore.sensor.comparison import Entry


@click.command()
@click.option(
    "--model",
    "models",
    type=fitting.MODEL,
    multiple=True,
    metavar="NAME",
    help="Try only this one; repeat it for more. The names are those of `softcore fit`.",
)
@fitting.json_option
@fitting.seed_option
@reader_options
def compare(files: PlantFiles, models: tuple[str, ...], as_json: bool, seed: int) -> None:
    """Test every method on the same replay, and rank them.

    The estimates that need no sensor, such as the last lab, are ranked with them.
    """
    from softcore.cli.terminal import print_json, working
    from softcore.sensor.comparison import attempt, ranking

    data, attempts = fitting.read_with_labs(files), []
    for name in dict.fromkeys(models or METHODS):
        with working(f"Fitting and testing {name}"):
            attempts.append(attempt(name, fitting.named_sensor(name, data, seed), data))
    labs, entries = ranking(attempts)
    failed = {tried.name: tried.error for tried in attempts if tried.error}
    click.echo(err=True)
    if as_json:
        ranked = [entry.to_dict() for entry in entries]
        print_json({"target": data.target, "n_labs": labs, "ranking": ranked, "failed": failed})
    else:
        _print_ranking(labs, entries)
    for name, error in failed.items():
        click.echo(f"{name} could not be tested: {error}", err=True)


def _print_ranking(labs: int, entries: list[Entry]) -> None:
    from softcore.cli.terminal import console, decision_text, grid
    from softcore.report.words import count, figure, percent
    from softcore.sensor.explain.scores import score_cells

    headings = [f"On {count(labs, 'lab')}", "RMSE", "R²", "Gain", "Inside", "Seconds", "Verdict"]
    table = grid(headings, "lrrrrrl")
    for entry in entries:
        cells = entry.name, *score_cells(entry.scores)[:2]
        if (verdict := entry.verdict) is None:
            table.add_row(*cells, "", "", "", "(no sensor)", style="dim")
        else:
            shares = percent(verdict.gain), percent(entry.scores.coverage)
            table.add_row(
                *cells, *shares, figure(entry.seconds, 2), decision_text(verdict.decision)
            )
    console().print(
        table,
        "",
        "Gain: the error removed, against the best estimate without a sensor.",
        "Inside: the share of labs within the 95% interval.",
        sep="\n",
    )
