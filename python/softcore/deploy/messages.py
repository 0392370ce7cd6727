"""The messages of a live feed, checked and put in the sensor's terms."""

import math
from typing import Any, NamedTuple

type Message = dict[str, Any]
type Label = str | int | float | None


class Row(NamedTuple):
    time: str | float
    tags: dict[str, float] | list[float]
    batch: Label
    grade: Label


class Lab(NamedTuple):
    sampled_at: str | float
    value: float | None  # None withdraws the result
    batch: Label
    force: bool


def event(message: Any) -> Row | Lab:
    """What a decoded line of JSON says."""
    keys = message.keys() if isinstance(message, dict) else set()
    is_row = keys >= {"time", "tags"}
    is_lab = "sampled_at" in keys and ("lab" in keys or "withdraw" in keys)
    if is_row == is_lab or (is_row and "lab" in keys):
        raise ValueError(
            'Expected either {"time": ..., "tags": {...}} or {"sampled_at": ..., "lab": ...}.'
        )
    batch = _label(message, "batch")
    if is_row:
        return Row(
            _time(message, "time"), _readings(message["tags"]), batch, _label(message, "grade")
        )
    value = None if _switch(message, "withdraw") else _result(message.get("lab"))
    return Lab(_time(message, "sampled_at"), value, batch, _switch(message, "force"))


def reading(value: Any) -> float:
    """A tag's reading. Status text, like anything else that is not a number, is missing."""
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _readings(tags: Any) -> dict[str, float] | list[float]:
    if isinstance(tags, dict):
        return {name: reading(value) for name, value in tags.items()}
    if isinstance(tags, list):
        return list(map(reading, tags))
    raise ValueError('"tags" must be an object of readings by name, or a list of them.')


def _result(value: Any) -> float:
    if isinstance(value, bool) or math.isnan(number := reading(value)):
        raise ValueError(f'"lab" must be a number; got {value!r:.40}.')
    return number


def _time(message: Message, key: str) -> str | float:
    if isinstance(time := message[key], str | int | float):
        return time
    raise ValueError(f'"{key}" must be ISO 8601 text, or a number; got {time!r:.40}.')


def _label(message: Message, key: str) -> Label:
    label = message.get(key)
    if label is None or isinstance(label, str | int | float):
        return label
    raise ValueError(f'"{key}" must be text or a number; got {label!r:.40}.')


def _switch(message: Message, key: str) -> bool:
    if not isinstance(value := message.get(key, False), bool):
        raise ValueError(f'"{key}" must be true or false; got {value!r:.40}.')
    return value
