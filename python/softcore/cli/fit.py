"""`softcore fit`: from two files to a verdict and a saved sensor."""

from pathlib import Path

import click

from softcore.cli import fitting
from softcore.cli.options import PlantFiles, reader_options


@click.command()
@fitting.model_option
@fitting.output_option
@fitting.report_option
@fitting.json_option
@fitting.seed_option
@reader_options
def fit(
    files: PlantFiles,
    model: str,
    output: Path | None,
    report: Path | None,
    as_json: bool,
    seed: int,
) -> None:
    """Fit a sensor, and say whether it is worth deploying.

    It is fitted on the first 70% and tested on the rest, with each lab as late as it really was.
    Batches are left out whole. With --grade, the published models are fitted per grade.
    """
    fitting.check_outputs([output, report], [files.tags, files.lab])
    data = fitting.read_with_labs(files)
    fitting.fit_and_tell(data, model, seed, output, report, as_json=as_json, options=files.options)
