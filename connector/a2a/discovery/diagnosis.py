"""Writes the doctor's report from a card and the probes' results. Pure."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from yarl import URL

from connector.a2a.discovery.candidates import Evidence, ProbeResult, is_loopback
from connector.a2a.discovery.card import Card, Discovery, Interface
from connector.a2a.discovery.target import Target
from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Json
from connector.a2a.wire.versions import DEFAULT, UNSTATED, same_requests
from connector.errors import ConnectorError, cause_of
from connector.net.urls import display_url


class Findings(NamedTuple):
    """What the doctor found."""

    agent_url: URL
    discovery: Discovery
    probes: Mapping[tuple[URL, str], ProbeResult | ConnectorError]
    outcome: Endpoint | ConnectorError
    """What a call would use, or how it would fail."""


def report(findings: Findings) -> Json:
    card, endpoint = findings.discovery.card, findings.outcome
    server = Target(findings.agent_url).server
    return {
        "agentUrl": display_url(findings.agent_url),
        "host": {"name": server.name, "credential": server.credential} if server.credential else None,
        "cardUrl": display_url(card.served_at) if card else None,
        "card": card.json if card else None,
        "claims": _claims(card) if card else None,
        "probes": [_probe(url, binding, seen) for (url, binding), seen in findings.probes.items()],
        "use": _use(endpoint, card) if isinstance(endpoint, Endpoint) else None,
        "problems": list(_problems(findings)),
    }


def _claims(card: Card) -> Json:
    versions = [one.version for one in card.interfaces if one.version]
    return {
        "name": str(card.json.get("name") or ""),
        "protocolVersion": max(versions, default=None),
        "streaming": card.streaming,
        "pushNotifications": card.push,
        "interfaces": [
            {"url": display_url(one.url), "binding": one.binding, "protocolVersion": one.version}
            for one in card.interfaces
        ],
    }


def _probe(url: URL, binding: str, seen: ProbeResult | ConnectorError) -> Json:
    version = seen.version if isinstance(seen, ProbeResult) else None
    return {"url": display_url(url), "binding": binding, "protocolVersion": version, "result": _words(seen)}


def _words(seen: ProbeResult | ConnectorError) -> str:
    if isinstance(seen, ConnectorError):
        return cause_of(seen)
    if seen.version:
        return f"An agent answers, and speaks A2A {f'{UNSTATED} or ' if seen.version == DEFAULT else ''}{seen.version}"
    return seen.words


def _use(endpoint: Endpoint, card: Card | None) -> Json:
    return {
        "endpoint": display_url(endpoint.url),
        "binding": endpoint.binding,
        "protocolVersion": endpoint.version,
        "streaming": bool(card and card.streaming),
    }


def _problems(findings: Findings) -> Iterator[Json]:
    card, outcome = findings.discovery.card, findings.outcome
    if isinstance(outcome, ConnectorError):
        yield {"severity": "error", "message": cause_of(outcome), "fix": outcome.hint}
    elif card is None:
        reason = "".join(f": {cause_of(error)}" for error in findings.discovery.errors[:1])
        yield _warning(f"No card was found{reason}", "Serve one at /.well-known/agent-card.json.")
    if card:
        yield from _card_problems(card)
        for interface in card.interfaces:
            yield from _interface_problems(interface, card, findings.probes.get((interface.url, interface.binding)))


def _card_problems(card: Card) -> Iterator[Json]:
    if not card.interfaces:
        yield _warning("The card names no endpoint that can be called", "Give it a whole URL and a standard binding.")
    if missing := [name for name in ("name", "description", "capabilities", "skills") if card.json.get(name) is None]:
        yield _warning(f"The card has no {', '.join(missing)}", "Add what is missing: stricter clients refuse it.")
    if not card.streaming:
        yield _warning(
            "The agent does not stream, so a connection that breaks while it works can lose the answer",
            "For long tasks set waitMode to poll.",
        )


def _interface_problems(interface: Interface, card: Card, seen: ProbeResult | ConnectorError | None) -> Iterator[Json]:
    url, served_at = interface.url, card.served_at
    named = f"The card's {interface.binding} endpoint {display_url(url)}"
    public_url = "Have the agent put its public URL in its card, or set endpointUrl."
    if url.raw_host in ("0.0.0.0", "::") or (is_loopback(url) and not is_loopback(served_at)):
        yield _warning(f"{named} is an address that only the agent's own machine can use", public_url)
    elif served_at.scheme == "https" and url.scheme == "http":
        yield _warning(f"{named} has no TLS, although the card has", public_url)
    elif isinstance(seen, ConnectorError) and seen.code != "remote_auth":
        yield _warning(f"{named} cannot be used: {cause_of(seen)}", seen.hint)
    elif isinstance(seen, ProbeResult) and seen.evidence is Evidence.NONE:
        yield _warning(f"{named} has no agent: {seen.words}", public_url)
    stated, shown_version = interface.version, seen.version if isinstance(seen, ProbeResult) else None
    also_stated = any(one.url == url and one.version == shown_version for one in card.interfaces)
    if stated and shown_version and not also_stated and not same_requests(stated, shown_version):
        yield _warning(f"{named} claims A2A {stated}, but answers as {shown_version}", "Correct the card's version.")


def _warning(message: str, fix: str) -> Json:
    return {"severity": "warning", "message": message, "fix": fix}
