"""Chooses the proxy for a URL from HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY."""

import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network

from yarl import URL

from connector.errors import ConnectorError
from connector.net import resolver
from connector.net.egress import Address, parse_address


def proxy_for(url: URL, settings: Mapping[str, str]) -> str | None:
    """`settings` come from `getproxies_environment`. This machine is never reached through a proxy."""
    host = url.raw_host or ""
    address = parse_address(host)
    if host == "localhost" or (address and address.is_loopback and resolver.is_this_machine(address)):
        return None
    if urllib.request.proxy_bypass_environment(f"{host}:{url.port}", settings):  # type: ignore[attr-defined]
        return None
    if address and any(_is_in_range(address, entry) for entry in settings.get("no", "").split(",")):
        return None
    variable = url.scheme if url.scheme in settings else "all"
    proxy = settings.get(variable)
    if proxy and proxy.lower().startswith("socks") and "://" in proxy:
        raise ConnectorError(
            "unsupported",
            f"{variable.upper()}_PROXY names a SOCKS proxy, which the connector cannot use",
            f"Set {url.scheme.upper()}_PROXY to an HTTP proxy, or list {host} in NO_PROXY.",
        )
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


def _is_in_range(address: Address, entry: str) -> bool:
    with suppress(ValueError):
        return address in ip_network(entry.strip().replace("[", "").replace("]", ""), strict=False)
    return False
