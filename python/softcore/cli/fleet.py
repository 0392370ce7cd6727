"""`softcore fleet`: many sensors from one file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from softcore.deploy.fleet_index import Outcome


@click.command()
@click.argument("plant", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.  [default: PLANT without .toml, plus -fleet]",
)
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Local fits at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
def fleet(plant: Path, output: Path | None, jobs: int | None, scheduler: str | None) -> None:
    """Fit every sensor in a TOML file, and write their models, reports and an index.

    \b
    [defaults]
    tags = "historian.csv"
    lab = "lims.xlsx"
    lab_delay = "3h"
    [sensors.mfr]
    target = "MFR"

    The exit status is 1 if a sensor failed. The others are still written.
    """
    if jobs and scheduler:
        raise ValueError(
            "--jobs is for local cores; with --scheduler, the cluster sets the number."
        )
    from softcore.cli.terminal import console, decision_text, grid
    from softcore.deploy.fleet import fit_fleet
    from softcore.report.words import figure, percent

    output = output or plant.with_name(f"{plant.stem}-fleet")
    outcomes = fit_fleet(plant, output, jobs=jobs, scheduler=scheduler, on_outcome=_tell)
    table = grid(["Sensor", "Verdict", "Gain", "RMSE", "Labs"], "llrrr")
    for row in outcomes:
        verdict = row.decision if row.error else decision_text(row.decision)
        table.add_row(row.sensor, verdict, percent(row.gain), figure(row.rmse), str(row.labs))
    console().print(table)
    click.echo(f"Wrote the models, the reports and their index: {output / 'index.html'}", err=True)
    if any(outcome.error for outcome in outcomes):
        raise click.exceptions.Exit(1)


def _tell(outcome: Outcome) -> None:
    click.echo(f"{outcome.sensor}: {outcome.decision}. {outcome.error}".rstrip(), err=True)
