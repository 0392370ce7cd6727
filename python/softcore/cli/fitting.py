"""What the commands that fit a sensor share: their options, and the job itself."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softcore._methods import DEFAULT, METHODS
from softcore._paths import matching_files
from softcore.cli.options import PlantFiles

if TYPE_CHECKING:
    from softcore.data import ProcessData
    from softcore.sensor import ReplayResult, SoftSensor

FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
MODEL = click.Choice(list(METHODS), case_sensitive=False)

model_option = click.option(
    "--model",
    type=MODEL,
    default=DEFAULT,
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}. The first is the default.",
)
output_option = click.option(
    "-o", "--output", type=FILE, help="Refit on all the data, and save the sensor here."
)
report_option = click.option("--report", type=FILE, help="Write the HTML report here.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", default=0, help="For the searches."
)


def check_outputs(outputs: list[Path | None], inputs: list[str | None]) -> None:
    """Refuse, before any long work, a file that cannot be written or that is needed."""
    taken = [file.resolve() for path in inputs if path for file, _ in matching_files(path)]
    for path in filter(None, outputs):
        if not path.resolve().parent.is_dir():
            raise ValueError(f"{path} cannot be written: there is no folder {path.parent}.")
        if path.resolve() in taken:
            raise ValueError(f"{path} is named twice, and would be overwritten. Use another name.")
        taken.append(path.resolve())


def read_with_labs(files: PlantFiles) -> ProcessData:
    """The files' data, with the reader's receipt shown on standard error."""
    if "target" not in files.options:
        raise ValueError("Name the lab result to estimate, with --target NAME.")
    data = files.read()
    if data.dated and isinstance(rows := files.options.get("lab_delay"), int) and rows:
        data.notes.append(
            f"--lab-delay {rows} counts rows, so it is about "
            f"{timedelta(seconds=rows * data.period)}. For hours, write {rows}h."
        )
    click.echo("\n".join(data.notes), err=True)
    return data


def named_sensor(model: str, data: ProcessData, seed: int) -> SoftSensor:
    from softcore.sensor import SoftSensor, named_model

    return SoftSensor(named_model(model, graded=data.grade is not None), random_state=seed)


def fit_and_tell(
    data: ProcessData,
    model: str,
    seed: int,
    output: Path | None,
    report: Path | None,
    *,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    """Test a sensor, print the verdict, and write the files that were asked for."""
    from softcore.cli.terminal import print_json, print_result, working
    from softcore.sensor import commission, trial
    from softcore.sensor.commissioning import remember_options

    sensor = named_sensor(model, data, seed)
    with working(f"Fitting and testing {model}"):
        sensor, result = commission(sensor, data) if output else (sensor, trial(sensor, data))
    click.echo(err=True)
    if as_json:
        print_json({"model": model, **result.to_dict(), "notes": data.notes})
    else:
        print_result(result)
    if output:
        remember_options(sensor, options)
        sensor.save(output)
        click.echo(f"Saved the sensor, refitted on all the data: {output}", err=True)
    write_report(result, report)


def write_report(result: ReplayResult, path: Path | None) -> None:
    if path:
        result.to_html(path)
        click.echo(f"Wrote the report: {path}", err=True)
