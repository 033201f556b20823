"""Fetches an agent's card."""

import asyncio

from yarl import URL

from connector.a2a.bindings.http import first_object
from connector.a2a.discovery.card import Card, Discovery, max_age, read_card
from connector.a2a.discovery.target import Target
from connector.a2a.wire.versions import NEWEST
from connector.errors import ConnectorError
from connector.net.auth.access import Access
from connector.net.faults import Fault, is_connect_failure
from connector.net.http import Network
from connector.net.urls import display_url

# Without the version, some agents hide interfaces.
_HEADERS = {"Accept": "application/json, application/a2a+json", "A2A-Version": NEWEST}
_CARD_SECONDS = 60  # long enough for a server that starts on demand
_ENDPOINT_SECONDS = 5  # an endpoint may answer a GET with a stream that never ends


async def discover(network: Network, target: Target, access: Access, earlier: Card | None = None) -> Discovery:
    errors: list[ConnectorError] = []
    for url in target.card_urls():
        may_be_endpoint = url == target.url and not target.looks_like_a_card
        try:
            async with asyncio.timeout(_ENDPOINT_SECONDS if may_be_endpoint else _CARD_SECONDS):
                if card := await fetch_card(network, url, access, earlier):
                    return Discovery(card, errors)
        except TimeoutError:
            if not may_be_endpoint:
                cause = f"{display_url(url)} gave no answer in {_CARD_SECONDS} s"
                errors.append(Fault("unreachable", cause, "Check the server's log.", transient=True))
        except ConnectorError as error:
            if _may_hide_a_card(error):
                errors.append(error)
            if is_connect_failure(error) or error.code == "too_large":
                break
    return Discovery(None, errors)


async def fetch_card(network: Network, url: URL, access: Access, earlier: Card | None = None) -> Card | None:
    """Gives `earlier` again if it came from this URL and its server says that it has not changed."""
    condition = {"If-None-Match": earlier.etag} if earlier and earlier.etag and earlier.served_at == url else {}
    reply = await network.request("GET", url, access, headers=_HEADERS | condition)
    if condition and reply.status == 304:
        reply.close()
        return earlier
    if reply.status >= 300:
        raise await reply.fault()
    document = await first_object(await reply.read(), network.limits)
    card = read_card(document, reply.url) if document else None
    etag = reply.headers.get("ETag", "")
    usable_etag = etag if etag.isascii() and etag.isprintable() else None
    return card and card._replace(etag=usable_etag, max_age=max_age(reply.headers.get("Cache-Control", "")))


def _may_hide_a_card(error: ConnectorError) -> bool:
    return error.code != "remote_error" or (isinstance(error, Fault) and error.transient)


def no_card(target: Target, found: Discovery) -> ConnectorError:
    if found.errors:
        return found.errors[0]
    return ConnectorError(
        "remote_error",
        f"No agent card was found at {display_url(target.url)}, or under /.well-known/ there",
        "Check the URL, or give the card's own. An agent with no card can still be sent messages.",
    )
