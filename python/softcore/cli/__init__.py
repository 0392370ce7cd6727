"""The `softcore` command. Each command imports the numerics only when it runs."""

from typing import Any

import click

from softcore.cli.compare import compare
from softcore.cli.demo import demo
from softcore.cli.export import export
from softcore.cli.fit import fit
from softcore.cli.fleet import fleet
from softcore.cli.read import read
from softcore.cli.replay import replay
from softcore.cli.run import run


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Turn a user's mistake into one sentence and exit status 2."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has had enough
        except (ValueError, OSError, ModuleNotFoundError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="softcore")
def main() -> None:
    """Soft sensors: estimate a slow lab result from a plant's fast measurements."""


main.add_command(compare)
main.add_command(demo)
main.add_command(fit)
main.add_command(read)
main.add_command(replay)
main.add_command(run)
main.add_command(export)
main.add_command(fleet)
