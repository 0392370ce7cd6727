"""A plant's OPC UA server, on loopback."""

import socket
from datetime import UTC, datetime, timedelta

from asyncua import Server, ua
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from asyncua.crypto.permission_rules import User, UserRole
from cryptography.x509.oid import ExtendedKeyUsageOID

from tests.deploy.plant import TAGS

NAMESPACE, PASSWORD = "urn:test:plant", "s3cret-word"
OUTPUTS = {"value": 0.0, "lower": 0.0, "upper": 0.0, "status": "", "reasons": "", "heartbeat": 0}
_TYPES = {"single": ua.VariantType.Float, "code": ua.VariantType.Int16}
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


class Users:
    def get_user(self, iserver, username=None, password=None, certificate=None):
        return User(UserRole.User) if username is None or password == PASSWORD else None


async def make_certificate(folder, name):
    uses = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
    files = folder / f"{name}.pem", folder / f"{name}.der"
    await setup_self_signed_certificate(*files, f"urn:test:{name}", "localhost", uses, {})


class PlantServer:
    """Every node can be written, and `written` lists those that a client did write."""

    def __init__(self, folder, *, encrypted=True):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.url = f"opc.tcp://127.0.0.1:{free.getsockname()[1]}"
        self.folder, self.encrypted = folder, encrypted
        self.written, self.bare_only = set(), False

    async def start(self, other_namespaces=()):
        self.server = server = Server(user_manager=Users())
        await server.init()
        server.set_endpoint(self.url)
        await server.set_application_uri("urn:test:server")
        policies = [ua.SecurityPolicyType.NoSecurity]
        if self.encrypted:
            policies = [ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt]
            await server.load_certificate(self.folder / "server.der")
            await server.load_private_key(self.folder / "server.pem")
        server.set_security_policy(policies)
        for uri in (*other_namespaces, NAMESPACE):
            index = await server.register_namespace(uri)
        inputs = dict.fromkeys([*TAGS, "lab"], 0.0) | {"clock": LONG_AGO, "sampled": LONG_AGO}
        inputs |= {"batch": "", "single": 0.0, "code": 0}
        self.nodes = {}
        for name, value in (inputs | OUTPUTS).items():
            node = await server.nodes.objects.add_variable_with_id(
                ua.NodeId(name, index),
                ua.QualifiedName(name, index),
                ua.Variant.from_python(value, _TYPES.get(name)),
            )
            await node.set_writable()
            self.nodes[name] = node
        await self.clear()
        self._watch_writes(server.iserver.attribute_service)
        await server.start()

    async def clear(self):
        self.written, self.bare_only = set(), False
        for name in (*TAGS, "lab"):
            await self.set(name, None, status="BadWaitingForInitialData")
        await self.set("value", 0.0)

    async def set(self, name, value, time=None, status="Good"):
        written = ua.DataValue(ua.Variant.from_python(value), ua.StatusCode(status), time)
        await self.server.write_attribute_value(self.nodes[name].nodeid, written)

    async def get(self, name):
        return await self.nodes[name].read_data_value(raise_on_bad_status=False)

    async def serve(self, message):
        """Put one message of a feed on the nodes."""
        time = utc(message.get("time") or message["sampled_at"])
        if "lab" in message:
            await self.set("sampled", time)
            await self.set("lab", message["lab"], time)
            return
        await self.set("clock", time + timedelta(seconds=1))
        for tag, value in message["tags"].items():
            await self.set(tag, value, time)

    def _watch_writes(self, service):
        write = service.write

        async def watched(params, user):
            if user.role == UserRole.Admin:  # the server itself
                return await write(params, user)
            self.written |= {item.NodeId.Identifier for item in params.NodesToWrite}
            values = [item.Value for item in params.NodesToWrite]
            if self.bare_only and any(
                v.SourceTimestamp or not v.StatusCode.is_good() for v in values
            ):
                return [ua.StatusCode("BadWriteNotSupported")] * len(values)
            return await write(params, user)

        service.write = watched


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def node(name):
    return f'"nsu={NAMESPACE};s={name}"'
