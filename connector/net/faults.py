"""Network and HTTP failures. Each says whether the request may have been accepted."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import orjson
from yarl import URL

from connector.errors import Code, ConnectorError, cause_of

_QUOTE_LENGTH = 500
# Envoy answers 503 both when it could not connect and when the connection broke after the request left.
_PROXY_LOST_IT = re.compile(rb"connection termination|reset reason: (remote reset|local reset|protocol error)")


class Fault(ConnectorError):
    """A failed request. `transient`: another try may succeed.

    `accepted` is false when the failure claims that nothing was done. `sending.policy` decides if that is proof.
    """

    location: URL | None = None
    """Where a redirect asks for the request to be sent again."""

    def __init__(
        self,
        code: Code,
        cause: str,
        hint: str,
        *,
        accepted: bool = False,
        transient: bool = False,
        status: int | None = None,
        retry_after: float | None = None,
        details: Any = None,
    ) -> None:
        if retry_after is not None:
            details = (details or {}) | {"retryAfter": retry_after}
        super().__init__(code, cause, hint, details=details)
        self.accepted, self.transient, self.status, self.retry_after = accepted, transient, status, retry_after


def not_connected(target: str, reason: str) -> Fault:
    hint = "Check the URL, and that the server is running and can be reached from the connector."
    return Fault("unreachable", f"Could not connect to {target}: {reason}", hint, transient=True)


def is_connect_failure(error: ConnectorError) -> bool:
    no_connection = isinstance(error, Fault) and not error.accepted and error.status is None
    return no_connection and error.code in ("unreachable", "overloaded")


def bad_tls(target: str, reason: str) -> Fault:
    hint = (
        "Check that the server speaks HTTPS there. For a private CA give `ca` in the credential, "
        "or turn validateSsl off for a test."
    )
    return Fault("unreachable", f"TLS with {target} failed: {reason}", hint)


def connection_lost(target: str, reason: str) -> Fault:
    hint = "Check the server's log, and any proxy in between."
    return Fault("unreachable", f"The connection to {target} broke: {reason}", hint, accepted=True, transient=True)


def outcome_unknown(error: ConnectorError) -> ConnectorError:
    return ConnectorError(
        "outcome_unknown",
        f"{cause_of(error).rstrip('.')}. The request may have arrived, so it was not sent again",
        "Check on the remote side before you repeat it, or set retryUnsafe if running twice does no harm.",
        details=error.details,
    )


def status_fault(target: str, status: int, headers: Mapping[str, str], body: bytes) -> Fault:
    """What an HTTP error status means when the body holds no protocol error."""
    words = remote_words(body)
    cause = f"{target} answered HTTP {status}" + (f": {words}" if words else "")
    known: dict[str, Any] = {"status": status, "details": {"status": status}}
    known["retry_after"] = _retry_after(headers.get("Retry-After", ""))
    if status in (401, 403, 407):
        return Fault("remote_auth", cause, "Check the credential, and that it is meant for this server.", **known)
    if status == 429 or (status == 503 and not _PROXY_LOST_IT.search(body)):
        return Fault("unreachable", cause, "It is busy: try again later.", transient=True, **known)
    if status >= 500 and status != 501:
        code: Code = "unreachable" if status in (502, 503, 504) else "remote_error"
        return Fault(code, cause, "Check the server's log.", accepted=True, transient=True, **known)
    if status == 413:
        hint = "The request is too large for that server: pass large files by URL."
        return Fault("remote_error", cause, hint, **known)
    return Fault("remote_error", cause, "Check the URL and the request.", **known)


def remote_words(body: bytes) -> str:
    """The remote side's own explanation, from JSON, HTML or plain text, on one short line."""
    try:
        words = _message_in(orjson.loads(body[:65536]))
    except orjson.JSONDecodeError:
        words = None
    if words is None:
        text = body[:8192].decode(errors="replace")
        words = re.sub(r"(?is)<(head|style|script)\b.*?(</\1>|$)|<[^<>]*>", " ", text)
    return excerpt(words)


def excerpt(words: str) -> str:
    """Cut between words, so that an echoed secret stays whole and can be redacted."""
    line = " ".join(words[: _QUOTE_LENGTH * 20].split())
    return line if len(line) <= _QUOTE_LENGTH else line[:_QUOTE_LENGTH].rpartition(" ")[0] + " ..."


def _message_in(value: Any, levels: int = 8) -> str | None:
    if isinstance(value, dict) and levels:
        keys = ("error_description", "error", "message", "detail", "title")
        return next(filter(None, (_message_in(value.get(key), levels - 1) for key in keys)), None)
    return value if isinstance(value, str) else None


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
