"""The TOML file that names a sensor's nodes, and how to reach them."""

import os
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from asyncua import ua
from asyncua.ua.uaerrors import UaError

from softcore.data.clock import seconds
from softcore.deploy.toml import checked, read_toml
from softcore.sensor import SoftSensor

PASSWORD, KEY_PASSWORD = "SOFTCORE_OPCUA_PASSWORD", "SOFTCORE_OPCUA_KEY_PASSWORD"
_SERVER_TIME = "i=2258"
_FILES = ("certificate", "private_key", "server_certificate")
_OUTPUTS = ("value", "lower", "upper", "status", "reasons", "heartbeat")
_TABLES = dict.fromkeys(("security", "tags", "lab", "outputs"), dict)
_TEXTS = dict.fromkeys(("clock", "batch", "grade", "period", "poll", "stale_after", "max_age"), str)


@dataclass(frozen=True)
class Security:
    """Both ends' certificates, and the user if there is one."""

    certificate: Path
    private_key: Path
    server_certificate: Path
    username: str | None
    password: str | None = field(repr=False)
    key_password: str | None = field(repr=False)


@dataclass(frozen=True)
class Settings:
    """Nodes are as written in the file, and times in seconds."""

    security: Security | None  # None for an open connection
    tags: dict[str, str]
    inputs: dict[str, str]  # by role: clock, and any of batch, grade, lab and sampled_at
    outputs: dict[str, str]
    status_codes: bool
    period: float
    poll: float
    stale_after: float
    max_age: float


def read_settings(path: str | PathLike[str], sensor: SoftSensor) -> Settings:
    """Read the file, and check it against the sensor. Passwords come from the environment."""
    path = Path(path)
    file = checked(read_toml(path), str(path), _TABLES | _TEXTS, ["tags", "outputs"])
    tags = checked(file["tags"], f"{path} [tags]", dict.fromkeys(sensor.tags, str), sensor.tags)
    kinds: dict[str, type] = dict.fromkeys(_OUTPUTS, str)
    outputs = checked(
        file["outputs"], f"{path} [outputs]", kinds | {"status_codes": bool}, ["value"]
    )
    status_codes = outputs.pop("status_codes", True)
    if not status_codes and "status" not in outputs:
        raise ValueError(f"{path} [outputs] needs a status node, since status_codes is false.")
    inputs = _inputs(file, path, sensor)
    for node in (*tags.values(), *inputs.values(), *outputs.values()):
        node_id(node)

    def duration(key: str, default: float) -> float:
        if not (length := seconds(file[key], key) if key in file else default) > 0:
            raise ValueError(f"{path}: {key} must be longer than zero.")
        return length

    period = duration("period", sensor.period_)
    poll = duration("poll", min(1.0, period / 4))
    stale_after = duration("stale_after", 3 * max(period, poll) + 2)
    security = _security(file.get("security", {}), path)
    timing = period, poll, stale_after, duration("max_age", float("inf"))
    return Settings(security, tags, inputs, outputs, status_codes, *timing)


def node_id(text: str) -> ua.ExpandedNodeId:
    try:
        node = ua.ExpandedNodeId.from_string(text)
    except UaError:
        raise ValueError(f"{text!r} is not a node id: write one like 'ns=2;s=TI101'.") from None
    if node.ServerIndex:
        raise ValueError(f"{text!r} is on another server, but a sensor talks to only one.")
    return node


def _inputs(file: dict[str, Any], path: Path, sensor: SoftSensor) -> dict[str, str]:
    inputs = {"clock": file.get("clock", _SERVER_TIME)}
    for role, used in (("batch", sensor.batched_), ("grade", sensor.graded_)):
        if role in file:
            inputs[role] = file[role]
        elif used:
            raise ValueError(f"{path} needs a {role} node, since the sensor's history had one.")
    if "lab" in file:
        kinds = {"value": str, "sampled_at": str}
        lab = checked(file["lab"], f"{path} [lab]", kinds, kinds)
        inputs["lab"] = lab["value"]
        if lab["sampled_at"] != "source time":
            inputs["sampled_at"] = lab["sampled_at"]
    return inputs


def _security(table: dict[str, Any], path: Path) -> Security | None:
    where = f"{path} [security]"
    if "password" in table:
        raise ValueError(f"{where} must hold no password: set {PASSWORD} instead.")
    checked(table, where, {"open": bool, "username": str} | dict.fromkeys(_FILES, str))
    if table.pop("open", False):
        if table:
            raise ValueError(f"{where}: an open connection takes no certificates and no user.")
        return None
    if missing := [key for key in _FILES if key not in table]:
        raise ValueError(
            f"{where} needs {', '.join(missing)}. For a connection that is neither encrypted nor "
            "authenticated, set open = true there."
        )
    if "username" in table and not os.environ.get(PASSWORD):
        raise ValueError(f"{where} names a user: put the password in {PASSWORD}.")
    certificate, key, server = (path.parent / table[name] for name in _FILES)
    passwords = os.environ.get(PASSWORD), os.environ.get(KEY_PASSWORD)
    return Security(certificate, key, server, table.get("username"), *passwords)
