"""A simulated column served over OPC UA on loopback, with `softcore run` following it.

    pip install 'softcore[opcua]'
    python examples/opcua_plant.py

The plant runs 1,500 times faster than life. What is printed is read back from the server's nodes.
"""

import argparse
import asyncio
import logging
import math
import socket
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from asyncua import Server, ua
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from cryptography.x509.oid import ExtendedKeyUsageOID

import softcore

NAMESPACE = "urn:example:column"
SECONDS_PER_ROW = 0.2
NODES = """\
clock = "nsu={namespace};s=Clock"  # a real plant runs on the server's own clock, the default
poll = "40ms"

[security]
certificate = "sensor.der"
private_key = "sensor.pem"
server_certificate = "server.der"

[lab]
value = "nsu={namespace};s=Lab"
sampled_at = "source time"

[outputs]
value = "nsu={namespace};s=Estimate"
lower = "nsu={namespace};s=Lower"
upper = "nsu={namespace};s=Upper"
reasons = "nsu={namespace};s=Reasons"

[tags]
"""


async def start_server(url, folder, tags):
    """The plant's server, and its nodes by name. Only the sensor's outputs can be written."""
    uses = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
    for name in ("server", "sensor"):
        files = folder / f"{name}.pem", folder / f"{name}.der"
        await setup_self_signed_certificate(*files, f"urn:{name}", socket.gethostname(), uses, {})
    server = Server()
    await server.init()
    await server.set_application_uri("urn:server")
    await server.load_certificate(folder / "server.der")
    await server.load_private_key(folder / "server.pem")
    server.set_security_policy([ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt])
    server.set_endpoint(url)
    index, nodes = await server.register_namespace(NAMESPACE), {}
    outputs = {"Estimate": 0.0, "Lower": 0.0, "Upper": 0.0, "Reasons": ""}
    inputs = dict.fromkeys(["Lab", *tags], math.nan) | {"Clock": datetime.now(UTC)}
    for name, value in (inputs | outputs).items():
        nodes[name] = await server.nodes.objects.add_variable_with_id(
            ua.NodeId(name, index), ua.QualifiedName(name, index), ua.Variant.from_python(value)
        )
        await nodes[name].set_writable(name in outputs)
    return server, nodes


async def play(future, rows, nodes):
    """Put each row and lab on the nodes in its turn, and show what the sensor writes back."""

    async def put(name, value, time):
        await nodes[name].write_data_value(
            ua.DataValue(ua.Variant.from_python(value), SourceTimestamp=time)
        )

    labs = future.labs.sort("reported_at").to_dicts()
    for time, readings in zip(future.time[:rows].tolist(), future.X.tolist(), strict=False):
        now = time.replace(tzinfo=UTC)
        await put("Clock", now, now)
        for tag, reading in zip(future.tags, readings, strict=True):
            await put(tag, reading, now)
        if labs and labs[0]["reported_at"] <= time:
            lab = labs.pop(0)
            await put("Lab", lab["value"], lab["sampled_at"].replace(tzinfo=UTC))
        await asyncio.sleep(SECONDS_PER_ROW)
        found = await nodes["Estimate"].read_data_value(raise_on_bad_status=False)
        shown = await nodes["Reasons"].read_value()
        if not found.StatusCode.is_bad():
            lower, upper = [await nodes[name].read_value() for name in ("Lower", "Upper")]
            shown = f"butane {found.Value.Value:.3f}% ({lower:.3f} to {upper:.3f}) {shown}"
        print(f"{time:%d %b %H:%M}  {found.StatusCode.name:9} {shown}", flush=True)


async def main(folder, rows):
    history, future = softcore.datasets.distillation_column(days=20).split(0.8)
    softcore.SoftSensor(softcore.models.DynamicPLS()).fit(history).save(folder / "butane.softcore")
    tags = "".join(f'"{tag}" = "nsu={NAMESPACE};s={tag}"\n' for tag in history.tags)
    (folder / "nodes.toml").write_text(NODES.format(namespace=NAMESPACE) + tags)
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"opc.tcp://127.0.0.1:{free.getsockname()[1]}"
    server, nodes = await start_server(url, folder, history.tags)
    async with server:
        command = [sys.executable, "-m", "softcore", "run", folder / "butane.softcore"]
        command += ["--opcua", url, "--nodes", folder / "nodes.toml", "--timezone", "UTC"]
        command += ["--state", folder / "butane.state"]
        sensor = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.DEVNULL)
        try:
            while sensor.returncode is None and not await nodes["Reasons"].read_value():
                await asyncio.sleep(0.1)
            await play(future, rows, nodes)
        finally:
            sensor.terminate()
            await sensor.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=150, help="how many rows to play")
    logging.getLogger("asyncua").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder), parser.parse_args().rows))
