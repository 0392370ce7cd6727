"""`softcore demo`: the main job, on a simulated plant."""

from pathlib import Path

import click

from softcore.cli import fitting

_REPORT = "softcore-demo.html"


@click.command()
@fitting.model_option
@fitting.output_option
@click.option("--report", type=fitting.FILE, help=f"Where to write it.  [default: {_REPORT}]")
@fitting.json_option
@fitting.seed_option
def demo(model: str, output: Path | None, report: Path | None, as_json: bool, seed: int) -> None:
    """Fit and test a sensor on a simulated column, and write its report."""
    from softcore.datasets import distillation_column

    report = report or Path(_REPORT)
    fitting.check_outputs([output, report], [])
    data = distillation_column(faults=True)
    data.notes += [
        "Five of its eight tags act on the butane, after 20 to 90 minutes, and the feed drifts.",
        "A sample is drawn every 4 hours, and its result comes about 3 hours later.",
        "Two labs have a slipped decimal point, and one tag freezes for half a day.",
    ]
    click.echo("\n".join(data.notes), err=True)
    fitting.fit_and_tell(data, model, seed, output, report, as_json=as_json, options={})
