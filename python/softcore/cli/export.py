"""`softcore export`: a sensor's model, for another system to run."""

import io
from pathlib import Path

import click

from softcore.cli import fitting


@click.command()
@click.argument("model")
@click.option("-o", "--output", type=fitting.FILE, help="A .onnx, .csv or .txt file.")
@click.option("--grade", metavar="NAME", help="Which model, where there is one for each grade.")
@click.option("--with-bias", is_flag=True, help="Add the bias that the sensor has now.")
def export(model: str, output: Path | None, grade: str | None, with_bias: bool) -> None:
    """Freeze a sensor's model as ONNX, or give a PLS model's equation in plant units.

    The name of the output picks the form: .onnx, .csv for coefficients, or .txt for the
    equation, which is printed if there is no output.
    """
    form = output.suffix.lower() if output else ".txt"
    if form not in (".onnx", ".csv", ".txt"):
        raise ValueError(f"{output} must end in .onnx, .csv or .txt.")
    fitting.check_outputs([output], [model])
    from softcore.deploy import equation, to_onnx
    from softcore.deploy.frozen import LEFT_BEHIND
    from softcore.sensor import load, model_file

    sensor = load(model)
    if form == ".onnx":
        content = to_onnx(sensor, grade=grade, with_bias=with_bias).SerializeToString()
        click.echo(f"The columns of its input are, in order: {sensor.tags}.", err=True)
    elif form == ".csv":
        equation(sensor, grade=grade, with_bias=with_bias).write_csv(table := io.StringIO())
        content = table.getvalue().encode()
    else:
        content = f"{equation(sensor, grade=grade, with_bias=with_bias)}\n".encode()
    if output:
        with model_file.replacing(output) as file:
            file.write(content)
    else:
        click.echo(content, nl=False)
    click.echo(LEFT_BEHIND, err=True)
    if sensor.bias and not with_bias:
        click.echo(f"The sensor's bias, now {sensor.bias:+.4g}, is added by --with-bias.", err=True)
