"""Checks who may use the service: holders of the token or, when there is none, programs on this machine."""

import hmac
from functools import lru_cache
from urllib.parse import urlsplit

from aiohttp import hdrs, web

from connector.errors import ConnectorError
from connector.service.settings import TOKEN_VARIABLE, Settings, is_loopback

DEMO = "/demo"
_PUSH = "/v1/push/"  # the secret in the path authenticates the agent
_OPEN = ("/", "/healthz", "/readyz", "/console")


def check_access(request: web.Request, route: str, settings: Settings) -> None:
    """`route` is the pattern that matched, so an oddly written path is never taken for an open route."""
    if route.startswith(_PUSH):
        return
    if not settings.token:
        _check_host(request)
        _check_origin(request)
    elif _has_token(request, settings.token) or route in _OPEN or route.startswith("/console/"):
        return
    elif route.startswith(DEMO) and _is_from_this_machine(request):  # the connector itself calls the demo agent
        _check_origin(request)
    else:
        hint = f"Send the value of {TOKEN_VARIABLE} in the header `Authorization: Bearer TOKEN`."
        raise ConnectorError("unauthorized", "The service's token is missing or wrong", hint)


def _has_token(request: web.Request, token: str) -> bool:
    scheme, _, given = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    return scheme.lower() == "bearer" and given.isascii() and hmac.compare_digest(given.strip(), token)


def _is_from_this_machine(request: web.Request) -> bool:
    own_address = request.get_extra_info("sockname", (None,))[0]
    proxied = hdrs.FORWARDED in request.headers or hdrs.X_FORWARDED_FOR in request.headers
    return request.remote == own_address and not proxied


@lru_cache(maxsize=64)
def _is_loopback_host(authority: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{authority}").hostname or "")
    except ValueError:
        return False


def _check_host(request: web.Request) -> None:
    """Stops DNS rebinding: a web page can point its name at 127.0.0.1, but it cannot change `Host`."""
    if not _is_loopback_host(request.host):
        raise ConnectorError(
            "unauthorized",
            "Without a token, the service answers only when Host is localhost or a loopback address",
            f"Call it by such a name, or set {TOKEN_VARIABLE}.",
        )


def _check_origin(request: web.Request) -> None:
    origin = request.headers.get(hdrs.ORIGIN)
    if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
        raise ConnectorError(
            "unauthorized",
            "The request comes from a web page of another origin",
            "Call the service from a server, or from its own console.",
        )
