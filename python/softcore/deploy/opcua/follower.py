"""Polls a server, steps the sensor, and keeps the outputs honest through outages."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from asyncua import Client, ua
from asyncua.ua.uaerrors import UaError

from softcore.deploy.live import LiveSensor
from softcore.deploy.messages import Message
from softcore.deploy.opcua.connection import checked_url, resolved, session
from softcore.deploy.opcua.outputs import Outputs
from softcore.deploy.opcua.scan import Scan, scanned
from softcore.deploy.opcua.settings import Settings
from softcore.deploy.state import StateError

log = logging.getLogger("softcore.live")
_LONGEST_WAIT = 10.0
# A row is due a little early, so that jitter in a source that scans once a period skips none.
_DUE = 0.9


async def follow(
    live: LiveSensor,
    url: str,
    settings: Settings,
    stop: asyncio.Event,
    publish: Callable[[Message], None],
) -> None:
    """Run until `stop` is set, and `publish` each answer.

    A server that cannot be reached is waited for. One that refuses the first session, or lacks a
    node, raises ValueError; once a session has worked, every failure is taken for an outage.
    """
    url = checked_url(url)
    if not live.clock.dated:
        raise ValueError("OPC UA gives dates, but the sensor was fitted on rows without them.")
    if not live.clock.takes_utc:
        raise ValueError(
            "OPC UA gives times in UTC, but the history's times had no zone. "
            "Name the zone that they were in, as in --timezone Europe/Berlin."
        )
    follower = _Follower(live, settings, stop, publish)
    wait, last_failure = settings.poll, ""
    while not stop.is_set():
        try:
            async with session(url, settings.security) as client:
                await follower.run(client)
        except StateError, BrokenPipeError:
            raise
        except (OSError, ValueError, UaError) as error:
            failure = str(error) or "no answer in time"
            if not follower.sessions and not isinstance(error, OSError):
                raise ValueError(f"{url}: {failure}") from None
            if follower.connected:
                follower.connected, wait, last_failure = False, settings.poll, ""
            if failure != last_failure:
                log.warning("%s: %s. Trying again until it works.", url, failure.rstrip("."))
            await _pause(stop, wait)
            wait, last_failure = min(2 * wait, _LONGEST_WAIT), failure


@dataclass
class _Follower:
    live: LiveSensor
    settings: Settings
    stop: asyncio.Event
    publish: Callable[[Message], None]
    sessions: int = 0
    connected: bool = False
    _last_lab: Message | None = None
    _last_row: datetime | None = None
    _stepped_at: float = 0.0

    async def run(self, client: Client) -> None:
        tags = await resolved(client, self.settings.tags)
        inputs = await resolved(client, self.settings.inputs)
        nodes = [*tags.values(), *inputs.values()]
        outputs = await Outputs.find(client, self.settings, nodes)

        async def scan() -> Scan:
            found = await client.uaclient.read_attributes(nodes, ua.AttributeIds.Value)
            by_tag = dict(zip(tags, found[: len(tags)], strict=True))
            return scanned(
                by_tag, dict(zip(inputs, found[len(tags) :], strict=True)), self.settings
            )

        try:
            await outputs.show_fault("waiting for new readings")
            before = await scan()
            log.info("Connected to %s.", client.server_url.geturl())
            self.sessions, self.connected = self.sessions + 1, True
            self._stepped_at = time.monotonic()
            while not await _pause(self.stop, self.settings.poll):
                now = await scan()
                await self._take(before, now, outputs)
                await outputs.beat()
                before = now
        finally:
            with suppress(OSError, ValueError, UaError):  # the connection may be what failed
                await outputs.show_fault("the sensor has stopped")

    async def _take(self, before: Scan, now: Scan, outputs: Outputs) -> None:
        """A server updates its nodes one by one, so news is taken on the poll after it shows."""
        trouble = now.trouble or self._staleness(now)
        if not trouble and self._is_due(before) and self._is_due(now):
            self._last_row, self._stepped_at = now.time, time.monotonic()
            try:
                estimate = self.live.handle(now.row)
            except ValueError as error:
                trouble = str(error)
            else:
                await outputs.show(estimate, now.time)
                self.publish(estimate)
        if trouble and await outputs.show_fault(trouble):
            log.warning("The estimate is marked Bad: %s.", trouble.rstrip("."))
        if now.lab and now.lab == before.lab != self._last_lab:
            self._last_lab = now.lab
            try:
                self.publish(self.live.handle(now.lab))
            except ValueError as error:
                log.warning("Skipped a lab: %s", error)

    def _is_due(self, scan: Scan) -> bool:
        if scan.time is None or self._last_row is None:
            return scan.time is not None
        return (scan.time - self._last_row).total_seconds() >= _DUE * self.settings.period

    def _staleness(self, scan: Scan) -> str:
        """By the server's clock, and by this machine's in case that one has stopped too."""
        age = (scan.now - (scan.time or scan.now)).total_seconds()
        idle = 0 if self._is_due(scan) else time.monotonic() - self._stepped_at
        return (
            "the tags have stopped updating" if max(age, idle) > self.settings.stale_after else ""
        )


async def _pause(stop: asyncio.Event, seconds: float) -> bool:
    """Whether it is time to stop."""
    with suppress(TimeoutError):
        await asyncio.wait_for(stop.wait(), seconds)
    return stop.is_set()
