"""`softcore read`: show what the reader understood."""

import click

from softcore.cli.options import PlantFiles, reader_options


@click.command()
@reader_options
@click.option("--csv", "as_csv", is_flag=True, help="Print the clean table.")
def read(files: PlantFiles, as_csv: bool) -> None:
    """Show what is understood of the tag and lab files.

    TAGS and LAB are text, workbook or Parquet files. A path may hold * or {batch}.
    """
    from softcore.data.spreadsheet import row_columns, write_csv

    data = files.read()
    click.echo("\n".join(data.notes), err=as_csv)
    if as_csv:
        labs = [(data.target, data.y)] if len(data.reports) or "target" in files.options else []
        with click.open_file("-", "w", encoding="utf-8") as output:
            write_csv([*row_columns(data), *zip(data.tags, data.X.T, strict=True), *labs], output)
