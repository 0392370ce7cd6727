"""One session with a server: encrypted, and only with the server whose certificate is trusted."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlparse

from asyncua import Client, ua
from asyncua.crypto import security_policies as policies
from asyncua.crypto import uacrypto
from asyncua.crypto.validator import CertificateValidator, CertificateValidatorOptions
from cryptography import x509

from softcore.deploy.opcua.settings import KEY_PASSWORD, PASSWORD, Security, node_id

# Strongest first. The deprecated policies, which rest on SHA-1, are not offered.
_POLICIES = (
    policies.SecurityPolicyAes256Sha256RsaPss,
    policies.SecurityPolicyBasic256Sha256,
    policies.SecurityPolicyAes128Sha256RsaOaep,
)
_ENCRYPTED = ua.MessageSecurityMode.SignAndEncrypt


def checked_url(url: str) -> str:
    """The URL with its port. No message repeats it, since it may hold a password."""
    if "@" in url:
        raise ValueError(f"The URL must hold no user or password: use username and {PASSWORD}.")
    parts = urlparse(url)
    if parts.scheme != "opc.tcp" or not parts.hostname:
        raise ValueError("The URL must look like opc.tcp://host:4840.")
    return url if parts.port else parts._replace(netloc=f"{parts.netloc}:4840").geturl()


@asynccontextmanager
async def session(url: str, security: Security | None) -> AsyncIterator[Client]:
    # asyncua logs whole requests, the user's token among them, and a traceback for each outage.
    logging.getLogger("asyncua.client").setLevel(logging.CRITICAL)
    client = Client(url, timeout=4, watchdog_intervall=10)
    client.name = client.description = "softcore"
    client.session_timeout = 60_000  # a server has few sessions, and a killed run leaves one open
    if security:
        await _secure(client, security)
    async with client:
        yield client


async def resolved(client: Client, nodes: dict[str, str]) -> dict[str, ua.NodeId]:
    """Each node's id in this session: a namespace's index can change when a server restarts."""
    namespaces, ids = await client.get_namespace_array(), {}
    for name, text in nodes.items():
        node = node_id(text)
        uri = node.NamespaceUri
        if uri and uri not in namespaces:
            raise ValueError(f"The server has no namespace {uri}; it has {namespaces}.")
        index = ua.Int16(namespaces.index(uri)) if uri else node.NamespaceIndex
        ids[name] = ua.NodeId(node.Identifier, index)
    classes = await client.uaclient.read_attributes(list(ids.values()), ua.AttributeIds.NodeClass)
    for (name, text), found in zip(nodes.items(), classes, strict=True):
        if not found.Value or found.Value.Value != ua.NodeClass.Variable:
            raise ValueError(f"The server has no variable {text}, which is named for {name}.")
    return ids


async def _secure(client: Client, security: Security) -> None:
    try:
        own = await uacrypto.load_certificate(security.certificate)
        trusted = uacrypto.der_from_x509(
            await uacrypto.load_certificate(security.server_certificate)
        )
        await uacrypto.load_private_key(security.private_key, security.key_password)
        names = own.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        client.application_uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
    except x509.ExtensionNotFound, IndexError:
        raise ValueError(f"{security.certificate} needs a URI in its subjectAltName.") from None
    except (OSError, ValueError, TypeError) as error:
        raise ValueError(
            "The certificates and the key must be .pem or .der files, with any password of the "
            f"key in {KEY_PASSWORD} ({error})."
        ) from None
    # Anyone could have written this list. It only picks a policy and explains a refusal: the
    # channel is encrypted to the trusted certificate, and the server must sign with its key.
    endpoints = await client.connect_and_get_server_endpoints()
    offered = {end.SecurityPolicyUri: end for end in endpoints if end.SecurityMode == _ENCRYPTED}
    policy = next((policy for policy in _POLICIES if policy.URI in offered), None)
    if policy is None:
        raise ValueError("The server offers no endpoint with SignAndEncrypt and a current policy.")
    if not (offered[policy.URI].ServerCertificate or b"").startswith(trusted):
        raise ValueError(f"The server's certificate is not {security.server_certificate}.")
    await client.set_security(
        policy, security.certificate, security.private_key, security.key_password, trusted
    )
    client.certificate_validator = CertificateValidator(CertificateValidatorOptions.TIME_RANGE)
    if security.username and security.password:
        client.set_user(security.username)
        client.set_password(security.password)
