"""`softcore replay`: a saved sensor's estimates for a later export."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from softcore.cli import fitting
from softcore.cli.options import PlantFiles, reader_options

if TYPE_CHECKING:
    from softcore.data import ProcessData
    from softcore.sensor import ReplayResult, SoftSensor

_ESTIMATE = ("value", "lower", "upper", "status")


@click.command()
@click.argument("model")
@click.option("-o", "--output", type=fitting.FILE, help="Write the CSV here.")
@fitting.report_option
@reader_options
def replay(model: str, files: PlantFiles, output: Path | None, report: Path | None) -> None:
    """Print a saved sensor's estimates for a later export, as CSV.

    Rows that it has already seen are skipped. The target and the lab delay are those that it was
    fitted with. MODEL is not changed.
    """
    from softcore.cli.terminal import print_result, working
    from softcore.data.spreadsheet import row_columns
    from softcore.report.words import count
    from softcore.sensor import load

    fitting.check_outputs([output, report], [model, files.tags, files.lab])
    sensor = load(model)
    data = _read(files, sensor)
    later = sensor.unseen(data)
    skipped = len(data) - len(later or ())
    click.echo(f"Skipped {count(skipped, 'row')} that the sensor has already seen.", err=True)
    if later is None:
        click.echo("No row is new, so there is nothing to estimate.", err=True)
        which = [name for name, _ in row_columns(data)] if data.timed else ["row"]
        _write([(name, []) for name in (*which, *_ESTIMATE, "reasons", "lab")], output)
        return
    with working(f"Replaying {count(len(later), 'row')}"):
        result = sensor.replay(later)
    _write(_columns(result), output)
    if len(result.scored_labs):
        print_result(result, stderr=True)
    fitting.write_report(result, report)


def _read(files: PlantFiles, sensor: SoftSensor) -> ProcessData:
    from softcore.sensor.commissioning import PLANT_OPTIONS

    delay: Any = sensor.lab_delay_
    if sensor.dated_ or not sensor.timed_:
        delay = f"{delay:f}s" if sensor.dated_ else round(delay)
    labs = {"target": sensor.target_, "lab_delay": delay}
    plant = {"max_gap": sensor.max_gap_, **getattr(sensor, PLANT_OPTIONS, {})}
    # A history with offsets says "UTC", which tells nothing of the plant's clocks.
    if sensor.timezone_ not in (None, "UTC"):
        plant.setdefault("timezone", sensor.timezone_)
    try:
        data = _with_any_labs(files, plant, labs)
    except ValueError:
        # The rows to keep may have been those of a lab file, and this time there is none.
        if files.lab is not None or plant.pop("where", None) is None:
            raise
        data = _with_any_labs(files, plant, labs)
    if sensor.batched_ and data.batch is None:
        raise ValueError(
            "The sensor was fitted on batches, so it must know which these rows belong to: "
            "name their column with --batch, or put {batch} in the path."
        )
    data.target = sensor.target_
    if absent := [tag for tag in sensor.tags if tag not in data.tags and sensor.named_]:
        data.notes.append(f"The sensor's tags that are not in this export: {', '.join(absent)}.")
    click.echo("\n".join(data.notes), err=True)
    return data


def _with_any_labs(files: PlantFiles, plant: dict[str, Any], labs: dict[str, Any]) -> ProcessData:
    """A lone tag file may or may not hold the target."""
    if files.lab is None and "target" not in files.options:
        data = files.read(**plant)
        if labs["target"] not in data.tags:
            return data
    return files.read(**labs | plant)


def _columns(result: ReplayResult) -> list[tuple[str, Any]]:
    from softcore.data.spreadsheet import row_columns

    data, flags = result.data, result.flags.tolist()
    reasons = ["; ".join(result.reasons(row)) if flag else None for row, flag in enumerate(flags)]
    return [
        *([] if data.timed else [("row", data.time)]),
        *row_columns(data),
        *((name, getattr(result, name)) for name in _ESTIMATE),
        ("reasons", reasons),
        ("lab", data.y),
    ]


def _write(columns: list[tuple[str, Any]], output: Path | None) -> None:
    from softcore.data.spreadsheet import write_csv

    if output is None:
        with click.open_file("-", "w", encoding="utf-8") as file:
            write_csv(columns, file)
    else:
        with output.open("w", encoding="utf-8", newline="") as file:
            write_csv(columns, file)
