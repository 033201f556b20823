"""Reads agent cards of every version, forgiving their mistakes. Pure."""

import re
from typing import Any, NamedTuple

from yarl import URL

from connector.a2a.model import Json
from connector.a2a.quirks.servers import corrected_card
from connector.a2a.wire.reading import objects
from connector.a2a.wire.versions import NEWEST, OLDEST, version_of
from connector.errors import ConnectorError
from connector.net.headers import KeyPlace, is_header_name
from connector.net.urls import http_url

_BINDINGS = {"jsonrpc": "jsonrpc", "httpjson": "rest", "rest": "rest", "grpc": "grpc"}


class Interface(NamedTuple):
    """An endpoint as a card states it."""

    url: URL
    binding: str
    version: str | None
    tenant: str | None = None


class Card(NamedTuple):
    """What a call needs from an agent card."""

    json: Json
    served_at: URL
    interfaces: list[Interface]
    """Those that we could call, in the card's order."""
    streaming: bool
    push: bool
    output_modes: tuple[str, ...]
    key_place: KeyPlace | None
    etag: str | None = None
    max_age: int | None = None
    """The seconds for which its server lets it be cached, if it says."""


class Discovery(NamedTuple):
    """The result of looking for a card. `errors` are failures that may have hidden one."""

    card: Card | None
    errors: list[ConnectorError]


def max_age(cache_control: str) -> int | None:
    if re.search(r"\bno-(cache|store)\b", cache_control, re.IGNORECASE):
        return 0
    stated = re.search(r'\bmax-age="?([0-9]{1,10})', cache_control, re.IGNORECASE)
    return int(stated[1]) if stated else None


def read_card(document: Any, served_at: URL) -> Card | None:
    """None for a document that names no endpoint, or that describes no agent."""
    if type(document) is not dict:
        return None
    entries = _interface_entries(document)
    if not entries or document.keys().isdisjoint(("name", "skills", "capabilities", "supportedInterfaces")):
        return None
    entries, capabilities = corrected_card(entries, _object(document.get("capabilities")))
    interfaces = [_interface(entry, served_at) for entry in entries]
    return Card(
        document,
        served_at,
        list(dict.fromkeys(filter(None, interfaces))),
        capabilities.get("streaming") in (True, "true"),
        capabilities.get("pushNotifications") in (True, "true"),
        _output_modes(document),
        _key_place(document),
    )


def _interface_entries(card: Json) -> list[Json]:
    """In 1.0's spelling. A 1.0 card's own list wins over the older members that it may keep for older clients."""
    versions = card.get("protocolVersions")
    version = card.get("protocolVersion") or (versions[0] if versions and type(versions) is list else None)
    listed = [{"protocolVersion": NEWEST} | entry for entry in objects(card.get("supportedInterfaces"))]
    main = {"url": card.get("url"), "transport": _binding(card.get("preferredTransport")) or "jsonrpc"}
    legacy = [{"protocolVersion": version} | entry for entry in (main, *objects(card.get("additionalInterfaces")))]
    return _with_urls(listed) or _with_urls(legacy)


def _with_urls(entries: list[Json]) -> list[Json]:
    return [entry for entry in entries if type(entry.get("url")) is str and entry["url"].strip()]


def _interface(entry: Json, served_at: URL) -> Interface | None:
    binding = _binding(entry.get("protocolBinding") or entry.get("transport") or "jsonrpc")
    url = endpoint_url(entry["url"], served_at)
    if binding is None or url is None:
        return None
    version, tenant = version_of(entry["protocolVersion"]), entry.get("tenant")
    if binding != "jsonrpc" and version == OLDEST:
        version = None
    return Interface(url, binding, version, tenant if tenant and type(tenant) is str else None)


def _binding(name: Any) -> str | None:
    return _BINDINGS.get(re.sub("[^a-z]", "", str(name).lower()))


def endpoint_url(text: str, base: URL) -> URL | None:
    """An endpoint may be relative to `base`, or a bare `host:port`, which is then as secure as `base`."""
    text = re.sub("^grpc(s?)://", r"http\1://", text.strip())
    if "://" not in text and re.match(r"[^/]*\w[.:]\w|\[|localhost", text):
        text = f"{'https' if text.endswith(':443') else base.scheme}://{text}"
    return http_url(text, base)


def _output_modes(card: Json) -> tuple[str, ...]:
    lists = [card.get("defaultOutputModes"), *(skill.get("outputModes") for skill in objects(card.get("skills")))]
    return tuple(dict.fromkeys(mode for modes in lists if type(modes) is list for mode in modes if type(mode) is str))


def _key_place(card: Json) -> KeyPlace | None:
    """From the card's API key scheme; from a required one, if it has several."""
    requirements = objects(card.get("securityRequirements")) + objects(card.get("security"))
    required = {name for one in requirements for name in _object(one.get("schemes")) or one}
    schemes = _object(card.get("securitySchemes"))
    for key in sorted(schemes, key=lambda key: key not in required):
        scheme = _object(schemes[key])
        inner_form = _object(scheme.get("scheme")).get("value")  # as the JavaScript SDK 1.x serves it
        scheme = _object(scheme.get("apiKeySecurityScheme") or inner_form) or scheme
        location, name = str(scheme.get("in") or scheme.get("in_") or scheme.get("location")), scheme.get("name")
        if location.lower() in ("header", "query", "cookie") and type(name) is str and is_header_name(name):
            return KeyPlace(location.lower(), name)
    return None


def _object(value: Any) -> Json:
    return value if type(value) is dict else {}
