"""From a plant's wall clock to UTC."""

import numpy as np
import polars as pl

from softcore._arrays import Bools, Floats, floats
from softcore.data.clock import from_clock, spell

# Between them these repeat every hour that any large region does.
_CHANGING = (
    "Europe/London Europe/Berlin Europe/Helsinki America/New_York America/Mexico_City "
    "America/Santiago America/Sao_Paulo Australia/Sydney Pacific/Auckland Africa/Cairo "
    "Asia/Jerusalem Asia/Tehran"
)


def _instants(wall: Floats, zone: str, ambiguous: str) -> Floats:
    local = pl.Series(from_clock(wall, dated=True)).dt.replace_time_zone(
        zone, ambiguous=pl.Series([ambiguous]), non_existent="null"
    )
    return floats(local.to_physical().to_numpy() / 1e6)


def to_utc(wall: Floats, zone: str, source: str, *, latest: bool = False) -> Floats:
    """Times in the order that they were logged. The repeated hour is told apart by that order."""
    early, late = _instants(wall, zone, "earliest"), _instants(wall, zone, "latest")
    if (skipped := np.isnan(early) & ~np.isnan(wall)).any():
        raise ValueError(
            f"{source}: clocks in {zone} skipped {spell(wall[skipped][0], dated=True)}. If the "
            "file keeps one offset all year, pass that, as in timezone='Etc/GMT-1' for UTC+1."
        )
    if latest:
        return late
    twice = np.flatnonzero(early < late)
    for night in np.split(twice, np.flatnonzero(np.abs(np.diff(wall[twice])) > 7200) + 1):
        steps = np.diff(wall[night], prepend=-np.inf)
        second = night[(steps == 0) | (np.cumsum(steps < 0) > 0)]
        early[second] = late[second]
    return early


def in_repeated_hour(wall: Floats) -> Bools:
    """Which times fall in an hour that clocks somewhere ran twice."""
    zones = _CHANGING.split()[: None if len(wall) else 1]
    twice = [_instants(wall, zone, "earliest") < _instants(wall, zone, "latest") for zone in zones]
    return np.asarray(np.any(twice, axis=0))
