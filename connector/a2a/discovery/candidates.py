"""Lists the endpoints to try, in order, since cards often name the wrong host, scheme, port or path. Pure."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from yarl import URL

from connector.a2a.discovery.card import Card, Interface
from connector.a2a.discovery.target import Target
from connector.a2a.wire.versions import OLDEST, UNSTATED, VERSIONS
from connector.errors import invalid_all
from connector.net.egress import parse_address
from connector.net.urls import at_path, origin_of

_BINDINGS = ("jsonrpc", "rest", "grpc")  # in order of preference
_CARD_NAME = re.compile(r"/(\.well-known/.*|(agent.?)?card(/v[\d.]+)?|[^/]*\.json)$", re.IGNORECASE)
_VERSION_FOLDER = re.compile(r"/v\d+$")
_REST_SEND = re.compile("/message:(send|stream)$")


class Evidence(IntEnum):
    """What a probe showed at a URL."""

    NONE = 0
    SOMETHING = 1
    """It takes a POST, as does an agent that knows only how to be sent a message."""
    AGENT = 2


class ProbeResult(NamedTuple):
    """What a probe showed, with the server's answer in `words`."""

    evidence: Evidence
    version: str | None
    words: str


class Candidate(NamedTuple):
    """A possible endpoint, whose version may be unknown."""

    url: URL
    binding: str
    version: str | None
    tenant: str | None
    needs: Evidence
    """What a probe must show before anything is sent there."""


def candidates(target: Target, card: Card | None, *, confidential: bool, has_grpc: bool) -> list[Candidate]:
    interfaces = _ranked(target, card, has_grpc) if card else []
    if target.endpoint_url:
        found = list(_at_given_endpoint(target, target.endpoint_url, interfaces))
    else:
        found = list(_from_card(target, card, interfaces, confidential)) if card else []
        found += _without_card(target, target.base)
    chosen = (one._replace(version=target.version or one.version, tenant=target.tenant or one.tenant) for one in found)
    return list(dict.fromkeys(chosen))


def _ranked(target: Target, card: Card, has_grpc: bool) -> list[Interface]:
    def rank(one: Interface) -> tuple[bool, bool, int, int]:
        lacks_extra = one.binding == "grpc" and not has_grpc
        age = VERSIONS.index(one.version or UNSTATED)
        return lacks_extra, one.version != target.version, age, _BINDINGS.index(one.binding)

    interfaces = sorted((one for one in card.interfaces if target.binding in (None, one.binding)), key=rank)
    if card.interfaces and not interfaces and not target.endpoint_url:
        offered = ", ".join(sorted({one.binding for one in card.interfaces}))
        problem = f"the agent's card offers {offered}, and not {target.binding}"
        hint = "Choose another, or set endpointUrl."
        raise invalid_all([("additionalOptions.binding", problem)], hint, "unsupported")
    usable = [one for one in interfaces if has_grpc or one.binding != "grpc"]
    return usable or interfaces


def _at_given_endpoint(target: Target, url: URL, interfaces: list[Interface]) -> Iterator[Candidate]:
    """The card still tells what is spoken there: best by its interface with the same path."""
    alike = [one for one in interfaces if _path(one.url) == _path(url)]
    for one in sorted(alike, key=lambda one: one.url.port != url.port)[:1] or interfaces[:1]:
        yield _at(url, one, Evidence.NONE)
    if target.binding:
        yield Candidate(url, target.binding, None, None, Evidence.NONE)
    else:
        yield from _without_card(target, url)


def _without_card(target: Target, url: URL) -> list[Candidate]:
    if target.binding:
        needs = Evidence.NONE if target.version else _least_evidence(target.binding)
        return [Candidate(url, target.binding, None, None, needs)]
    jsonrpc = Candidate(url, "jsonrpc", None, None, Evidence.AGENT)
    rest = jsonrpc._replace(url=at_path(url, _REST_SEND.sub("", url.raw_path) or "/"), binding="rest")
    return [jsonrpc, rest, jsonrpc._replace(needs=Evidence.SOMETHING)]


def _from_card(target: Target, card: Card, interfaces: list[Interface], confidential: bool) -> Iterator[Candidate]:
    if interfaces and _may_be_another_agent(target, card):
        yield Candidate(target.url, target.binding or "jsonrpc", None, None, Evidence.AGENT)
    for one in interfaces:
        yield from _above_the_card(one, card.served_at)
        same_origin = _on_serving_origin(one, card.served_at)
        if confidential or is_loopback(one.url):
            yield from (_at(url, one, Evidence.AGENT) for url in same_origin)
        yield _at(one.url, one, Evidence.NONE)
        given = [] if one.binding == "grpc" else [target.base]
        yield from (_at(url, one, _least_evidence(one.binding)) for url in (*same_origin, *given))
    if interfaces and interfaces[0].binding != "grpc":
        yield from _near_misses(target, _at(interfaces[0].url, interfaces[0], Evidence.AGENT))


def _above_the_card(interface: Interface, served_at: URL) -> Iterator[Candidate]:
    """A card may give its own address as the endpoint. The agent is there, or at that path without the card's name."""
    path = _path(interface.url)
    if interface.binding != "grpc" and path == _path(served_at) and (name := _CARD_NAME.search(path)):
        folder = path[: name.start()]
        for above in dict.fromkeys((path, folder, _VERSION_FOLDER.sub("", folder))):
            yield _at(at_path(served_at, above or "/"), interface, Evidence.AGENT)


def _near_misses(target: Target, best: Candidate) -> Iterator[Candidate]:
    """A card may be wrong by a final slash, or name the wrong binding."""
    path = _path(best.url)
    if path and best.binding == "jsonrpc":
        yield best._replace(url=at_path(best.url, f"{path}/" if path == best.url.raw_path else path))
    if not target.binding and best.binding == "rest":
        yield best._replace(binding="jsonrpc")
    elif not target.binding and target.version != OLDEST:
        yield best._replace(binding="rest", version=None)


def _may_be_another_agent(target: Target, card: Card) -> bool:
    """A host can serve several agents, and have a card at its root for only one of them."""
    path = _path(target.base)
    if not path or target.looks_like_a_card or _card_folder(card.served_at) != "":
        return False
    return all(_path(one.url) != path for one in card.interfaces)


def _on_serving_origin(interface: Interface, served_at: URL) -> list[URL]:
    """The same endpoint as seen from outside: below a proxy's path prefix, if the card was, and without it."""
    url = interface.url
    if interface.binding == "grpc":
        return [url.with_host(served_at.raw_host or "")] if url.raw_host != served_at.raw_host else []
    moved = URL(f"{served_at.origin()}{url.raw_path_qs}", encoded=True)
    prefix = _card_folder(served_at)
    below = [at_path(moved, prefix + url.raw_path)] if prefix and not url.raw_path.startswith(prefix) else []
    return [*below, moved] if origin_of(url) != origin_of(served_at) else []


def _card_folder(served_at: URL) -> str | None:
    folder, well_known, _ = served_at.raw_path.partition("/.well-known/")
    return folder if well_known else None


def is_loopback(url: URL) -> bool:
    """A loopback or wildcard host, which in a card is usually the address that the agent was bound to."""
    address = parse_address(url.raw_host or "")
    return url.raw_host == "localhost" or bool(address and address.is_loopback)


def _least_evidence(binding: str) -> Evidence:
    return Evidence.SOMETHING if binding == "jsonrpc" else Evidence.AGENT


def _at(url: URL, interface: Interface, needs: Evidence) -> Candidate:
    return Candidate(url, interface.binding, interface.version, interface.tenant, needs)


def _path(url: URL) -> str:
    return url.raw_path.rstrip("/")
