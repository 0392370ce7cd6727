"""The only code that writes to a server."""

import math
from datetime import datetime
from typing import Any, Self

from asyncua import Client, ua

from softcore.deploy.messages import Message
from softcore.deploy.opcua.connection import resolved
from softcore.deploy.opcua.settings import Settings

_CODES = {
    "Good": ua.StatusCode("Good"),
    "Uncertain": ua.StatusCode("Uncertain"),
    "Bad": ua.StatusCode("Bad"),
}
_REALS = {ua.VariantType.Double, ua.VariantType.Float}
_COUNTS = {ua.VariantType[f"{sign}Int{bits}"] for sign in ("", "U") for bits in (16, 32, 64)}
_TEXT = {ua.VariantType.String}
_TYPES = {
    "value": _REALS,
    "lower": _REALS,
    "upper": _REALS,
    "status": _TEXT | _COUNTS | _REALS,
    "reasons": _TEXT,
    "heartbeat": _COUNTS | _REALS,
}
_ESTIMATES = ("value", "lower", "upper")


class Outputs:
    """The output nodes of one session."""

    def __init__(
        self, client: Client, nodes: dict[str, tuple[ua.NodeId, ua.VariantType]], status_codes: bool
    ) -> None:
        self._client, self._nodes, self._status_codes = client, nodes, status_codes
        self._beats = 0
        self._fault: str | None = None

    @classmethod
    async def find(cls, client: Client, settings: Settings, inputs: list[ua.NodeId]) -> Self:
        ids, nodes = await resolved(client, settings.outputs), {}
        for role, node in ids.items():
            where = f"The output {role} ({settings.outputs[role]})"
            if [*inputs, *ids.values()].count(node) > 1:
                raise ValueError(f"{where} is also named as an input, or as another output.")
            kind = await client.get_node(node).read_data_type_as_variant_type()
            if kind == ua.VariantType.Variant:  # the node takes any type
                kind = ua.VariantType["String" if role in ("status", "reasons") else "Double"]
            if kind not in _TYPES[role]:
                names = ", ".join(sorted(allowed.name for allowed in _TYPES[role]))
                raise ValueError(f"{where} holds {kind.name}, but must hold one of {names}.")
            nodes[role] = node, kind
        return cls(client, nodes, settings.status_codes)

    async def show(self, estimate: Message, time: datetime | None) -> None:
        status, self._fault = estimate["status"], None
        values = {role: math.nan if status == "Bad" else estimate[role] for role in _ESTIMATES}
        as_text = "status" in self._nodes and self._nodes["status"][1] in _TEXT
        values["status"] = status if as_text else list(_CODES).index(status)
        values["reasons"] = "; ".join(estimate["reasons"])
        await self._write(values, _CODES[status], time)

    async def show_fault(self, reason: str) -> bool:
        """Mark the estimate Bad. Returns whether that is news."""
        if reason == self._fault:
            return False
        await self.show({"status": "Bad", "reasons": [reason]}, None)
        self._fault = reason
        return True

    async def beat(self) -> None:
        self._beats = (self._beats + 1) % 2**15
        await self._write({"heartbeat": self._beats}, _CODES["Good"], None)

    async def _write(self, values: dict[str, Any], code: ua.StatusCode, time: Any) -> None:
        roles = [role for role in values if role in self._nodes]
        if not roles:
            return
        written = []
        for role in roles:
            kind = self._nodes[role][1]
            variant = ua.Variant(float(values[role]) if kind in _REALS else values[role], kind)
            stamped = self._status_codes and role in _ESTIMATES
            written.append(
                ua.DataValue(variant, code, time) if stamped else ua.DataValue(variant, None)
            )
        ids = [self._nodes[role][0] for role in roles]
        results = await self._client.uaclient.write_attributes(ids, written)
        for role, result in zip(roles, results, strict=True):
            if not result.is_good():
                hint = " If it takes only bare values, set status_codes = false under [outputs]."
                raise ValueError(
                    f"The server refused to write the output {role}: {result.name}."
                    + (hint if result.name == "BadWriteNotSupported" else "")
                )
