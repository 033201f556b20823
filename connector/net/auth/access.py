"""What a call presents to the remote side, and the only origins that may see it."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from yarl import URL

from connector.errors import ConnectorError
from connector.net.auth.credentials import Credential
from connector.net.headers import KeyPlace, basic_auth, checked_header
from connector.net.urls import origin_of


class Tls(NamedTuple):
    validate: bool = True
    ca: str | None = None
    client_cert: str | None = None
    client_key: str | None = None


_USUAL_TLS = Tls()
_USUAL_KEY_PLACE = KeyPlace("header", "x-api-key")


class Access:
    """`named` are the URLs that the user gave, the main one first. `options` are the node's `additionalOptions`.

    `headers` and `query` are credentials too: they go to the named origins and nowhere else.
    """

    __slots__ = ("api_key", "headers", "home", "key_place", "oauth", "origins", "query", "tls", "tokens")

    def __init__(
        self,
        named: list[URL],
        credential: Credential | None = None,
        options: Mapping[str, Any] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
    ) -> None:
        options = options or {}
        self.home = named[0]
        self.origins = frozenset(map(origin_of, named))
        self.headers: dict[str, str] = {}
        self.query = dict(query or {})
        self.api_key: str | None = None
        self.key_place = _USUAL_KEY_PLACE
        self.oauth: Mapping[str, Any] | None = None
        self.tokens: list[str] = []
        self.tls = _USUAL_TLS if options.get("validateSsl", True) else Tls(validate=False)
        for url in named:
            if url.raw_user:
                self._add("Authorization", basic_auth(url.user or "", url.password or ""), "url")
        if credential:
            self._use(credential)
        if options.get("apiKey"):
            self.api_key = checked_header("x-api-key", options["apiKey"], "additionalOptions.apiKey")
        for name, value in headers.items() if headers else ():
            self._add(name, value, "headers")
        for pair in options.get("headers") or ():
            if pair["name"] and pair["value"]:
                self._add(pair["name"].strip(), pair["value"], "additionalOptions.headers")

    def _use(self, credential: Credential) -> None:
        fields = credential.fields
        if credential.origins is not None and not self.origins <= credential.origins:
            scheme, host, port = min(self.origins - credential.origins)
            raise ConnectorError(
                "forbidden_target",
                f"The stored credential may not be sent to {scheme}://{host}:{port}",
                "Add that origin to the credential's `origins`, or use another credential.",
            )
        self.tls = Tls(self.tls.validate, fields.get("ca"), fields.get("clientCert"), fields.get("clientKey"))
        match credential.type:
            case "apiKey" if fields.get("name"):
                self._add(fields["name"], fields["apiKey"], "credential")
            case "apiKey":
                self.api_key = checked_header("x-api-key", fields["apiKey"], "credential.apiKey")
            case "bearer":
                self._add("Authorization", "Bearer " + fields["token"].strip().removeprefix("Bearer "), "credential")
            case "basic":
                self._add("Authorization", basic_auth(fields["username"], fields["password"] or ""), "credential")
            case "oauth2":
                self.oauth = fields

    def _add(self, name: str, value: str, path: str) -> None:
        self.headers[name.lower()] = checked_header(name, value, path)

    @property
    def confidential(self) -> bool:
        return bool(self.headers or self.api_key or self.oauth or self.query or self.tls.client_cert)

    @property
    def identity(self) -> Hashable:
        """Equal for two calls only if the remote side could not tell them apart."""
        if not self.confidential:
            return self.tls
        return self.tls, self.api_key, *self.headers.items(), *self.query.items(), *(self.oauth or {}).items()

    def may_reach(self, url: URL) -> bool:
        return not self.confidential or origin_of(url) in self.origins

    def refusal(self, url: URL) -> ConnectorError:
        return ConnectorError(
            "forbidden_target",
            f"The call was pointed at {url.origin()}, but its credentials are for {self.home.origin()} only",
            "If you trust that address, give it yourself: for an agent, set endpointUrl.",
        )

    def secret_headers(self) -> dict[str, str]:
        """The credentials that are known without asking for a token."""
        location, name = self.key_place
        if self.api_key and location == "header":
            return {name.lower(): self.api_key} | self.headers
        if self.api_key and location == "cookie":
            return {"cookie": f"{name}={self.api_key}"} | self.headers
        return dict(self.headers)

    def with_secret_query(self, url: URL) -> URL:
        location, name = self.key_place
        query = self.query | {name: self.api_key} if self.api_key and location == "query" else self.query
        missing = {name: value for name, value in query.items() if name not in url.query}
        if not missing:
            return url
        return URL(f"{url}{'&' if url.raw_query_string else '?'}{urlencode(missing)}", encoded=True)

    def secrets(self) -> list[str]:
        values: Iterable[str | None] = (self.api_key, self.home.password, *self.tokens, *self.query.values())
        # An agent may echo only the token of "Bearer token".
        words = (word for value in self.headers.values() for word in (value, value.rpartition(" ")[2]))
        issued = latest_tokens(*self.oauth.items()) if self.oauth else ()
        return [value for value in (*values, *words, *issued) if value]


@lru_cache(maxsize=1024)
def latest_tokens(*client: Hashable) -> deque[str]:
    """A call can get the error of a request that it shared with another, and so the echo of a token it never used."""
    return deque(maxlen=4)
