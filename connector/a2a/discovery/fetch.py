"""Fetches an agent's card."""

import asyncio

from yarl import URL

from connector.a2a.bindings.http import first_object
from connector.a2a.discovery.card import Card, Discovery, read_card
from connector.a2a.discovery.target import Target
from connector.a2a.wire.versions import NEWEST
from connector.errors import ConnectorError
from connector.net.auth.access import Access
from connector.net.faults import Fault, is_connect_failure
from connector.net.http import Network
from connector.net.urls import display_url

_HEADERS = {"Accept": "application/json", "A2A-Version": NEWEST}  # without it, some agents hide interfaces
_CARD_SECONDS = 60  # long enough for a server that starts on demand
_ENDPOINT_SECONDS = 5  # an endpoint may answer a GET with a stream that never ends


async def discover(network: Network, target: Target, access: Access) -> Discovery:
    errors: list[ConnectorError] = []
    for url in target.card_urls():
        may_be_endpoint = url == target.url and not target.looks_like_a_card
        try:
            async with asyncio.timeout(_ENDPOINT_SECONDS if may_be_endpoint else _CARD_SECONDS):
                if card := await fetch_card(network, url, access):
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


async def fetch_card(network: Network, url: URL, access: Access) -> Card | None:
    reply = await network.request("GET", url, access, headers=_HEADERS)
    if reply.status >= 300:
        raise await reply.fault()
    document = await first_object(await reply.read(), network.limits)
    return read_card(document, reply.url) if document else None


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
