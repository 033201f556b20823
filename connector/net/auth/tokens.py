"""Bearer tokens that expire: the cache that all such credential types share, and OAuth 2 client credentials."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urlencode

import orjson

from connector.errors import cause_of, copy_error
from connector.net.auth.base import Auth, Fetch, Outgoing, WholeReply
from connector.net.cache import SharedCache
from connector.net.faults import Fault, remote_words, status_fault
from connector.net.headers import basic_auth
from connector.net.redaction import redact
from connector.net.tls import Tls
from connector.net.urls import display_url, parse_url

_ASSUMED_LIFETIME = 3600.0


class Token(NamedTuple):
    value: str
    lifetime: float


class TokenAuth(Auth, ABC):
    """A bearer token that is fetched once for concurrent calls, and kept for nine tenths of its life."""

    expires = True

    def __init__(self) -> None:
        self._cache: SharedCache[Token] = SharedCache(2, lambda token: token.lifetime * 0.9)
        self._recent: deque[str] = deque(maxlen=16)  # a long call's error can echo a token that is now replaced

    @abstractmethod
    async def new_token(self, tls: Tls, fetch: Fetch) -> Token: ...

    async def apply(self, request: Outgoing, fetch: Fetch) -> None:
        try:
            token = await self._cache.get(request.tls, lambda: self.new_token(request.tls, fetch))
        except Fault as fault:
            # Whatever became of the token request, the request that needed the token was not sent.
            raise copy_error(
                fault, cause=redact(cause_of(fault), self.secrets()), accepted=False, status=None
            ) from None
        if token.value not in self._recent:
            self._recent.append(token.value)
        request.headers["authorization"] = f"Bearer {token.value}"

    def renew(self, refused: Outgoing) -> None:
        if (token := self._cache.peek(refused.tls)) and refused.headers["authorization"] == f"Bearer {token.value}":
            self._cache.forget(refused.tls, token)

    def secrets(self) -> list[str]:
        return list(self._recent)


class OAuth2(TokenAuth):
    """The client credentials grant."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__()
        self._url = parse_url(fields["tokenUrl"], "credential.tokenUrl")
        self._client = {"client_id": fields["clientId"], "client_secret": fields["clientSecret"]}
        self._login = basic_auth(*map(quote_plus, self._client.values()))
        self._form = {"grant_type": "client_credentials"}
        self._form |= {name: fields[name] for name in ("scope", "audience") if fields.get(name)}

    async def new_token(self, tls: Tls, fetch: Fetch) -> Token:
        # A server takes the client's secret in a header or in the form, and does not say which.
        reply = await fetch(self._request(self._form, {"authorization": self._login}, tls))
        if reply.status in (400, 401, 403):
            reply = await fetch(self._request(self._form | self._client, {}, tls))
        return _read_token(f"The token endpoint {display_url(self._url)}", reply)

    def _request(self, form: dict[str, str], login: dict[str, str], tls: Tls) -> Outgoing:
        headers = {"content-type": "application/x-www-form-urlencoded", "accept": "application/json"} | login
        return Outgoing("POST", self._url, headers, urlencode(form).encode(), tls)

    def secrets(self) -> list[str]:
        return [*super().secrets(), self._login.removeprefix("Basic ")]


def _read_token(issuer: str, reply: WholeReply) -> Token:
    hint = "Check the credential's clientId, clientSecret, tokenUrl and scope."
    if reply.status == 429 or reply.status >= 500:
        raise status_fault(issuer, *reply)
    if reply.status >= 300:
        raise Fault("remote_auth", f"{issuer} answered HTTP {reply.status}: {remote_words(reply.body)}", hint)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        grant = orjson.loads(reply.body)
        token = Token(grant["access_token"], float(grant.get("expires_in") or _ASSUMED_LIFETIME))
        if token.value and token.value.isprintable():
            return token
    raise Fault("remote_auth", f"{issuer} answered without an access token", hint)
