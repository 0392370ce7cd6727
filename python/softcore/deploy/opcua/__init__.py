"""A live sensor that follows an OPC UA server."""

from softcore._extras import require

require("asyncua", extra="opcua")

from softcore.deploy.opcua.follower import follow  # noqa: E402
from softcore.deploy.opcua.settings import Settings, read_settings  # noqa: E402

__all__ = ["Settings", "follow", "read_settings"]
