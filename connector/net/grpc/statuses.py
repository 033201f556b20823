"""Turns a failed gRPC call into a `Fault`, which says whether the request may have been accepted. Pure."""

import re
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode
from grpc.aio import AioRpcError

from connector.errors import ConnectorError
from connector.limits import Limits
from connector.net import faults
from connector.net.faults import Fault, excerpt
from connector.net.grpc.messages import to_json
from node_schema.values import Json

_REFUSED = frozenset(
    {
        StatusCode.INVALID_ARGUMENT,
        StatusCode.NOT_FOUND,
        StatusCode.FAILED_PRECONDITION,
        StatusCode.OUT_OF_RANGE,
        StatusCode.UNIMPLEMENTED,
    }
)
_AUTH_STATUSES = {StatusCode.UNAUTHENTICATED: 401, StatusCode.PERMISSION_DENIED: 403}
_HTTP_STATUS = re.compile(r"Received http2 header with status: (\d{3})")
_SIZES = re.compile(r"larger than max \((\d+) vs\. (\d+)\)")
# gRPC's transport uses RESOURCE_EXHAUSTED too, for trouble that comes after the server has acted.
_FROM_TRANSPORT = re.compile(r"larger than|exceeds \w+ (size|limit)|metadata|RST_STREAM|too.many.pings", re.IGNORECASE)


def status_json(error: AioRpcError) -> Json:
    """The status as HTTP+JSON writes it, with the details that name a protocol error."""
    details = _details(error, error_details_pb2.ErrorInfo) + _details(error, error_details_pb2.BadRequest)
    return {
        "code": error.code().value[0],
        "status": error.code().name,
        "message": error.details() or "",
        "details": [{"@type": f"type.googleapis.com/{one.DESCRIPTOR.full_name}", **to_json(one)} for one in details],
    }


def _details(error: AioRpcError, kind: Any) -> list[Any]:
    packed = dict(tuple(error.trailing_metadata() or ())).get("grpc-status-details-bin", b"")
    with suppress(DecodeError):
        details = status_pb2.Status.FromString(packed).details
        return [kind.FromString(one.value) for one in details if one.Is(kind.DESCRIPTOR)]
    return []


def status_fault(target: str, error: AioRpcError, request_size: int, limits: Limits) -> ConnectorError:
    """For a call that was made on a live connection, and failed before its first reply."""
    status, words = error.code(), excerpt(error.details() or "no reason given")
    cause = f"{target} answered {status.name}: {words}"
    known: dict[str, Any] = {"details": status_json(error)}
    if from_proxy := _HTTP_STATUS.search(words):
        return faults.status_fault(target, int(from_proxy[1]), {}, b"")
    if status in _AUTH_STATUSES:
        hint = "Check the credential, and that it is meant for this server."
        return Fault("remote_auth", cause, hint, status=_AUTH_STATUSES[status], **known)
    if status in _REFUSED:
        return Fault("remote_error", cause, "Check the address and the request.", **known)
    if status is StatusCode.RESOURCE_EXHAUSTED and (sizes := _SIZES.search(words)) and int(sizes[1]) == request_size:
        return Fault("remote_error", cause, "The request is too large for that server: pass files by URL.", **known)
    wait = next((one.retry_delay.ToMilliseconds() / 1000 for one in _details(error, error_details_pb2.RetryInfo)), None)
    if _is_busy(status, words, asks_for_retry=wait is not None):
        hint = "It is busy: try again later."
        return Fault("unreachable", cause, hint, transient=True, status=429, retry_after=wait, **known)
    return fault_after_start(target, error, limits)


def _is_busy(status: StatusCode, words: str, *, asks_for_retry: bool) -> bool:
    if status is StatusCode.UNAVAILABLE:
        return asks_for_retry  # without that, it looks just like a connection that broke after the request left
    return status is StatusCode.RESOURCE_EXHAUSTED and not _FROM_TRANSPORT.search(words)


def fault_after_start(target: str, error: AioRpcError, limits: Limits) -> ConnectorError:
    """For a call that the server may have acted on."""
    status, words = error.code(), excerpt(error.details() or "no reason given")
    sizes = _SIZES.search(words)
    if status is StatusCode.RESOURCE_EXHAUSTED and sizes and int(sizes[1]) > limits.max_bytes:
        return limits.too_large(f"The reply from {target}")
    if status is StatusCode.UNAVAILABLE:
        return faults.connection_lost(target, words)
    cause = f"{target} answered {status.name}: {words}"
    hint = "Check the server's log."
    return Fault("remote_error", cause, hint, accepted=True, transient=True, details=status_json(error))
