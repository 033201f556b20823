"""OAuth 2 client credentials."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote_plus, urlencode

from connector.errors import ConnectorError, cause_of, copy_error
from connector.net.auth.access import Access, latest_tokens
from connector.net.cache import SharedCache
from connector.net.faults import Fault, remote_words, status_fault
from connector.net.headers import basic_auth
from connector.net.redaction import redact
from connector.net.urls import display_url, parse_url

if TYPE_CHECKING:
    from connector.net.http import Network, Reply

_ASSUMED_LIFETIME = 3600.0


class Token(NamedTuple):
    value: str
    lifetime: float


class Tokens:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._cache: SharedCache[Token] = SharedCache(1024, lambda token: token.lifetime * 0.9)

    async def get(self, access: Access, client: Mapping[str, Any], *, refused: str | None = None) -> str:
        """A token for the client; another one than `refused`, if the server gives one."""
        key = (access.tls, *client.items())
        if (cached := self._cache.peek(key)) and cached.value == refused:
            self._cache.forget(key, cached)
        try:
            token = await self._cache.get(key, lambda: self._fetch(access, client))
        except Fault as fault:
            cause = redact(cause_of(fault), [_login(client).removeprefix("Basic ")])  # the endpoint may echo it
            # Whatever became of the token request, the request that needed the token never left.
            raise copy_error(fault, cause=cause, accepted=False, status=None) from None
        if token.value not in access.tokens:
            access.tokens.append(token.value)
        return token.value

    async def _fetch(self, access: Access, client: Mapping[str, Any]) -> Token:
        form = {"grant_type": "client_credentials"} | {
            key: client[key] for key in ("scope", "audience") if client.get(key)
        }
        name, secret = client["clientId"], client["clientSecret"]
        # Servers take the client's secret in a header or in the form, and do not say which.
        reply = await self._post(access, client, form, _login(client))
        if reply.status in (400, 401, 403):
            reply.close()
            reply = await self._post(access, client, form | {"client_id": name, "client_secret": secret}, None)
        token = _token(f"The token endpoint {display_url(reply.url)}", reply, await reply.read())
        latest_tokens(*client.items()).append(token.value)
        return token

    async def _post(self, access: Access, client: Mapping[str, Any], form: dict[str, str], login: str | None) -> Reply:
        url = parse_url(client["tokenUrl"], "credential.tokenUrl")
        to_issuer = Access([url], headers={"Authorization": login} if login else None)
        to_issuer.tls = access.tls
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
        body = urlencode(form).encode()
        return await self._network.request("POST", url, to_issuer, headers=headers, body=body, redirects=0)


def _login(client: Mapping[str, Any]) -> str:
    return basic_auth(quote_plus(client["clientId"]), quote_plus(client["clientSecret"]))


def _token(issuer: str, reply: Reply, body: bytes) -> Token:
    if reply.status == 429 or reply.status >= 500:
        raise status_fault(issuer, reply.status, reply.headers, body)
    if reply.status >= 300:
        raise _refused(f"{issuer} answered HTTP {reply.status}: {remote_words(body)}")
    try:
        grant = reply.parse_json(body)
        token = Token(grant["access_token"], float(grant.get("expires_in") or _ASSUMED_LIFETIME))
        if token.value and token.value.isprintable():
            return token
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise _refused(f"{issuer} answered without an access token")


def _refused(cause: str) -> ConnectorError:
    return Fault("remote_auth", cause, "Check the credential's clientId, clientSecret, tokenUrl and scope.")
