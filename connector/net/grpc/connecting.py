"""Opens a gRPC channel, to addresses that the egress policy allows, and with the caller's TLS settings."""

import asyncio
import re
import ssl
from pathlib import Path
from typing import Any

import grpc
from grpc import ChannelConnectivity as State
from grpc.aio import AioRpcError, Channel, UnaryUnaryMultiCallable
from yarl import URL

from connector.net import faults
from connector.net.auth.access import Access
from connector.net.egress import parse_address
from connector.net.faults import Fault, excerpt
from connector.net.headers import basic_auth
from connector.net.http import Network
from connector.net.tls import Tls, ssl_context
from connector.net.urls import parse_url

_CONNECT_SECONDS = 10
_OPTIONS = {
    "grpc.enable_retries": 0,  # its transparent ones too: only our own retries know what may be sent again
    "grpc.service_config_disable_resolution": 1,
    "grpc.enable_http_proxy": 0,  # Network chooses the proxy, for every protocol alike
    "grpc.use_local_subchannel_pool": 1,  # or a new channel would inherit an old one's connection and back-off
    "grpc.client_idle_timeout_ms": 30_000,
    "grpc.keepalive_time_ms": 360_000,  # servers disconnect clients that ping within five minutes
    "grpc.max_metadata_size": 1 << 20,  # an error's text travels as metadata
}


def name_of(url: URL) -> str:
    return f"{url.host_subcomponent}:{url.port}"


async def connect(network: Network, url: URL, access: Access) -> Channel:
    """A channel whose connection is up, so that a failure to connect is never mistaken for a lost reply."""
    options: dict[str, Any] = _OPTIONS | {
        "grpc.default_authority": name_of(url),
        "grpc.max_receive_message_length": min(network.limits.max_bytes, 2**31 - 1),
    }
    if proxy := network.proxy_for(url):
        await network.check_proxied(url.raw_host or "", access)
        target = _proxy_target(parse_url(proxy, "proxy"), url, options)
    else:
        addresses = await network.addresses(url.raw_host or "", access)
        target = _direct_target(addresses, url.port)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            if url.scheme == "http":
                return await _wait_until_ready(grpc.aio.insecure_channel(target, list(options.items())), url)
            roots = _roots(access.tls)
            if not access.tls.validate and not proxy:
                roots, name = await _trust_server_certificate(addresses, url, access.tls)
                options["grpc.default_authority"] = name_of(url.with_host(name))
            credentials = _credentials(roots, access.tls)
            return await _wait_until_ready(grpc.aio.secure_channel(target, credentials, list(options.items())), url)
    except TimeoutError:
        raise faults.not_connected(name_of(url), f"no answer in {_CONNECT_SECONDS} s") from None


def _direct_target(addresses: list[str], port: int | None) -> str:
    """Literal addresses, so that gRPC resolves nothing itself. One target cannot mix families, so IPv4 is mapped."""
    if not any(":" in address for address in addresses):
        return "ipv4:" + ",".join(f"{address}:{port}" for address in addresses)
    return "ipv6:" + ",".join(f"[{'' if ':' in address else '::ffff:'}{address}]:{port}" for address in addresses)


def _proxy_target(proxy: URL, url: URL, options: dict[str, Any]) -> str:
    if proxy.scheme != "http":
        hint = "Use an http:// proxy, or list the host in NO_PROXY."
        raise Fault("unreachable", "gRPC cannot go through a proxy that itself needs TLS", hint)
    options["grpc.http_connect_server"] = name_of(url)
    if proxy.user:
        options["grpc.http_connect_headers"] = f"Proxy-Authorization:{basic_auth(proxy.user, proxy.password or '')}"
    return f"dns:///{name_of(proxy)}"


def _roots(tls: Tls) -> str:
    """The same root certificates as for HTTPS: the system's authorities, and the credential's."""
    ssl_context(tls)  # explains bad PEM text, where gRPC would only fail to connect
    system = ssl.get_default_verify_paths().cafile
    return "\n".join(filter(None, (tls.ca, system and Path(system).read_text(errors="replace"))))


def _credentials(roots: str, tls: Tls) -> grpc.ChannelCredentials:
    identity = f"{tls.client_cert}\n{tls.client_key or ''}".encode() if tls.client_cert else None
    return grpc.ssl_channel_credentials(roots.encode() or None, identity, identity)


async def _trust_server_certificate(addresses: list[str], url: URL, tls: Tls) -> tuple[str, str]:
    """gRPC cannot skip validation, so it is told to trust the server's own certificate, under a name that it has."""
    from cryptography import x509

    der = await _certificate(addresses, url, tls)
    certificate = x509.load_der_x509_certificate(der)
    lists = [one.value for one in certificate.extensions if isinstance(one.value, x509.SubjectAlternativeName)]
    names = [str(name.value) for some in lists for name in some if isinstance(name, x509.DNSName | x509.IPAddress)]
    common = [str(name.value) for name in certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    names = [name for name in names or common if re.fullmatch(r"[\w*.-]+", name, re.ASCII) or parse_address(name)]
    host = url.raw_host or ""
    covered = host in names or f"*.{host.partition('.')[2]}" in names
    return ssl.DER_cert_to_PEM_cert(der), host if covered or not names else names[0].replace("*", "any")


async def _certificate(addresses: list[str], url: URL, tls: Tls) -> bytes:
    context = ssl_context(tls)
    if not isinstance(context, ssl.SSLContext):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for address in addresses:
        try:
            _, writer = await asyncio.open_connection(address, url.port, ssl=context, server_hostname=url.raw_host)
        except ssl.SSLError as error:
            raise faults.bad_tls(name_of(url), str(error.reason)) from None
        except OSError:
            continue
        certificate: bytes = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
        writer.transport.abort()
        return certificate
    raise faults.not_connected(name_of(url), "the connection failed")


async def _wait_until_ready(channel: Channel, url: URL) -> Channel:
    try:
        while (state := channel.get_state(try_to_connect=True)) is not State.READY:
            if state is State.TRANSIENT_FAILURE:
                raise _not_connected(url, await _last_error(channel))
            await channel.wait_for_state_change(state)
    except BaseException:
        await channel.close()
        raise
    return channel


async def _last_error(channel: Channel) -> str:
    """gRPC tells why it has no connection only to a call, which fails without being sent."""
    check: UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary("/grpc.health.v1.Health/Check")
    try:
        await check(b"")
    except AioRpcError as error:
        return excerpt((error.details() or "").rpartition("last error: ")[2])
    return "the first attempt failed"


def _not_connected(url: URL, reason: str) -> Fault:
    upper_case = reason.upper()
    if "CERTIFICATE_REQUIRED" in upper_case or "ALERT_UNKNOWN_CA" in upper_case:
        hint = "Give a clientCert and clientKey that it trusts in the credential."
        return Fault("remote_auth", f"{name_of(url)} asks for a client certificate", hint)
    if url.scheme == "https" and any(sign in upper_case for sign in ("SSL_ERROR", "CERTIFICATE", "VERIFICATION")):
        return faults.bad_tls(name_of(url), reason)
    return faults.not_connected(name_of(url), reason)
