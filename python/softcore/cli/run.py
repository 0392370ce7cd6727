"""`softcore run`: a live sensor."""

import functools
import logging
import signal
import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from softcore.deploy import LiveSensor


@click.command()
@click.argument("model")
@click.option("--state", metavar="FILE", help="Keep what is learned here, across restarts.")
@click.option("--timezone", metavar="ZONE", help="Of times with no UTC offset: Europe/Berlin.")
@click.option("--ack", is_flag=True, help="Answer labs and bad lines on standard output too.")
@click.option("--opcua", metavar="URL", help="Follow this server, and not standard input.")
@click.option("--nodes", metavar="FILE", help="With --opcua: the TOML file of nodes and security.")
def run(
    model: str,
    state: str | None,
    timezone: str | None,
    ack: bool,
    opcua: str | None,
    nodes: str | None,
) -> None:
    """Estimate live, from JSON Lines on standard input or from an OPC UA server.

    \b
    {"time": "2024-03-12T08:00", "tags": {"TI101": 80.2, "FC202": 25300}}
    {"sampled_at": "2024-03-12T05:00", "lab": 3.4}

    Each row of tags is answered with a line of JSON on standard output.
    """
    if (opcua is None) != (nodes is None):
        raise ValueError("--opcua URL and --nodes FILE go together.")
    from softcore.deploy import LiveSensor
    from softcore.deploy.lines import answer_lines, log

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    log.setLevel(logging.INFO)
    with LiveSensor(model, state, timezone=timezone) as live:
        if opcua is None or nodes is None:
            answer_lines(live, sys.stdin.buffer, sys.stdout, ack=ack)
        else:
            _follow(live, opcua, nodes, ack)


def _follow(live: LiveSensor, url: str, nodes: str, ack: bool) -> None:
    import asyncio

    from softcore.deploy.lines import publish
    from softcore.deploy.opcua import follow, read_settings

    settings, stop = read_settings(nodes, live.sensor), asyncio.Event()
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        # The outputs are marked Bad on the way out.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        show = functools.partial(publish, out=sys.stdout, ack=ack)
        runner.run(follow(live, url, settings, stop, show))
