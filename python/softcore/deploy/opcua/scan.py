"""One read of the input nodes, as the messages of a live feed."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from asyncua import ua

from softcore.deploy.messages import Message, reading
from softcore.deploy.opcua.settings import Settings

# How far a source's clock may be ahead of the server's.
_SKEW = timedelta(seconds=60)


@dataclass(frozen=True)
class Scan:
    now: datetime  # by the server's clock
    time: datetime | None  # of the newest good reading; None if no row can be made
    row: Message
    lab: Message | None
    trouble: str  # why no row can be made


def scanned(
    tags: dict[str, ua.DataValue], inputs: dict[str, ua.DataValue], rules: Settings
) -> Scan:
    now = _good(inputs["clock"])
    if not isinstance(now, datetime):
        raise ValueError(f"The clock node {rules.inputs['clock']} does not hold a good DateTime.")
    # A source time is that of the last change, so an old one is still the present reading.
    numbers = {
        name: (number, found.SourceTimestamp or now)
        for name, found in tags.items()
        if not math.isnan(number := reading(_good(found)))
    }
    usable = {
        name: (number, time)
        for name, (number, time) in numbers.items()
        if time - now <= _SKEW and (now - time).total_seconds() <= rules.max_age
    }
    labels: Message = {role: _label(inputs[role]) for role in ("batch", "grade") if role in inputs}
    lab = _lab(inputs)
    if not usable:
        trouble = "every tag's source time is too old or in the future"
        return Scan(now, None, {}, lab, trouble if numbers else "no tag has a good reading")
    if lacking := [role for role, label in labels.items() if label is None]:
        return Scan(now, None, {}, lab, f"the {lacking[0]} has no good reading")
    newest = max(time for _, time in usable.values())
    readings = {name: number for name, (number, _) in usable.items()}
    return Scan(now, newest, {"time": newest.isoformat(), "tags": readings, **labels}, lab, "")


def _lab(inputs: dict[str, ua.DataValue]) -> Message | None:
    if "lab" not in inputs or math.isnan(value := reading(_good(inputs["lab"]))):
        return None
    time = _good(inputs["sampled_at"]) if "sampled_at" in inputs else inputs["lab"].SourceTimestamp
    return {
        "sampled_at": time.isoformat() if isinstance(time, datetime) else str(time),
        "lab": value,
    }


def _label(found: ua.DataValue) -> Any:
    label = _good(found)
    return label if isinstance(label, str | int | float) and label != "" else None


def _good(found: ua.DataValue) -> Any:
    """The value, if its status is Good. An Uncertain one may be the last before a failure."""
    is_good = found.StatusCode is None or found.StatusCode.is_good()
    return found.Value.Value if is_good and found.Value else None
