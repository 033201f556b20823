"""Reads an agent's protocol errors, from any binding, and gives each its JSON-RPC code."""

import re
from typing import Any

from connector.a2a.model import Json
from connector.a2a.quirks.error_codes import meaning_of
from connector.a2a.wire.reading import objects
from connector.errors import Code, ConnectorError, cause_of
from connector.net.faults import Fault, excerpt, is_connect_failure

INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL = -32603
TASK_NOT_FOUND = -32001
NOT_CANCELABLE = -32002
PUSH_NOT_SUPPORTED = -32003
UNSUPPORTED_OPERATION = -32004
NO_EXTENDED_CARD = -32007
VERSION_NOT_SUPPORTED = -32009

# 1.0 names these in a `reason`; 0.3 over REST and gRPC only in the error's text.
_NAMED = {
    "tasknotfound": TASK_NOT_FOUND,
    "tasknotcancelable": NOT_CANCELABLE,
    "taskcannotbecanceled": NOT_CANCELABLE,
    "pushnotificationnotsupported": PUSH_NOT_SUPPORTED,
    "pushnotificationisnotsupported": PUSH_NOT_SUPPORTED,
    "unsupportedoperation": UNSUPPORTED_OPERATION,
    "thisoperationisnotsupported": UNSUPPORTED_OPERATION,
    "contenttypenotsupported": -32005,
    "invalidagentresponse": -32006,
    "extendedagentcardnotconfigured": NO_EXTENDED_CARD,
    "authenticatedextendedcard": NO_EXTENDED_CARD,
    "extensionsupportrequired": -32008,
    "versionnotsupported": VERSION_NOT_SUPPORTED,
    "methodnotfound": METHOD_NOT_FOUND,
    "invalidparams": INVALID_PARAMS,
    "invalidrequest": INVALID_REQUEST,
    "internalerror": INTERNAL,
}
_REFUSALS = frozenset({-32700, -32005, -32008, *_NAMED.values()}) - {INTERNAL, -32006}
_UNSUPPORTED = frozenset({METHOD_NOT_FOUND, PUSH_NOT_SUPPORTED, UNSUPPORTED_OPERATION, NO_EXTENDED_CARD})
# An agent that has already run passes on a model's or a tool's complaint in the same words.
_AMBIGUOUS_AS_TEXT = frozenset({INVALID_REQUEST, INVALID_PARAMS, UNSUPPORTED_OPERATION})
_NO_SUCH_TASK = re.compile(r"\btask\b.{0,100}(not found|does not exist)|(unknown|no such) task\b", re.IGNORECASE)
_HINTS = {
    TASK_NOT_FOUND: "Check taskId: an agent knows only its own tasks, and may forget old ones.",
    NOT_CANCELABLE: "The task has probably ended; task.get shows its state.",
    PUSH_NOT_SUPPORTED: "Wait for the task with task.wait instead.",
    -32005: "Check the files' types and acceptedOutputModes against the agent's card; [] accepts anything.",
    -32008: "Name the extension that the agent needs in the extensions option.",
    METHOD_NOT_FOUND: "Run `a2a-connector doctor` on the URL to see what the agent speaks.",
    VERSION_NOT_SUPPORTED: "Leave protocolVersion on auto, or run `a2a-connector doctor` on the URL.",
}
_GENERAL_HINTS = {
    "remote_auth": "Check the credential.",
    "remote_error": "Check the request, and the agent's log.",
    "unreachable": "It is busy: try again later.",
}
_CONTEXT_ID = re.compile(r"context[ _-]?id", re.IGNORECASE)
WRONG_VERSION = (METHOD_NOT_FOUND, VERSION_NOT_SUPPORTED)


class AgentError(Fault):
    """The agent answered with a protocol error."""

    rpc_code: int | None = None
    response: Json


def with_envelope(value: Json) -> Json:
    """Makes a response of a value that came bare. Rust's SDK sends a JSON-RPC error so in an HTTP+JSON stream."""
    code = value.get("code")
    return {"error": value} if type(code) is int and code < 0 and "message" in value else {"result": value}


def agent_error(response: Json, status: int | None = None, retry_after: float | None = None) -> AgentError:
    """`response` has the error under `error`: JSON-RPC's, or an object with `message` and perhaps `details`."""
    error = response["error"]
    if type(error) is not dict:
        error = {"error": error, "message": response["message"]} if response.get("message") else {"message": error}
    stated = _stated_code(error)
    rpc_code = stated or _plausible(_code_in_text(error), status)
    server_failed = not stated and "jsonrpc" not in response and _is_server_fault(status)
    words = excerpt(str(error.get("message") or error.get("detail") or error.get("title") or "no reason given"))
    if type(error.get("data")) is str:
        words += f" ({excerpt(error['data'])})"
    label = (f"error {rpc_code}" if rpc_code else "an error") + (f" (HTTP {status})" if (status or 0) >= 300 else "")
    meaning = meaning_of(stated, status, words)
    code: Code = "unreachable" if meaning == "busy" else "remote_error"
    if status in (401, 403) or meaning == "sign_in" or (_is_sign_in_error(error) and not server_failed):
        code = "remote_auth"
    fault = AgentError(
        code,
        f"The agent answered {label}: {words}",
        _HINTS.get(rpc_code or 0, _GENERAL_HINTS[code]),
        accepted=code == "remote_error" and rpc_code not in _REFUSALS,
        transient=code == "unreachable" or (server_failed and (rpc_code is None or status != 500)),
        retry_after=retry_after,
        status=status,
        details=error,
    )
    fault.rpc_code, fault.response = rpc_code, response
    return fault


def _is_sign_in_error(error: Json) -> bool:
    """An HTTP or gRPC status for a refused credential, in the place of a protocol code."""
    reasons = [one.get("reason") for one in _details(error)]
    marks = map(str, (error.get("code"), error.get("status"), *reasons))
    return any(mark in ("401", "403", "UNAUTHENTICATED", "PERMISSION_DENIED") for mark in marks)


def _details(error: Json) -> list[Json]:
    return objects(error.get("details")) + objects(error.get("data"))


def protocol_code(error: Json) -> int | None:
    return _stated_code(error) or _code_in_text(error)


def _stated_code(error: Json) -> int | None:
    code = error.get("code")
    if re.fullmatch(r"-\d{1,9}", str(code)):
        return int(str(code))
    reasons = [one.get("reason") for one in _details(error)]
    folder, _, problem_type = str(error.get("type")).rpartition("/")
    return _named_in(*reasons, folder and problem_type)


def _code_in_text(error: Json) -> int | None:
    java_class = str(error.get("error")).partition("io.a2a.spec.")[2]
    return _named_in(java_class, error.get("message"), error.get("detail"))


def _plausible(from_text: int | None, status: int | None) -> int | None:
    """A code that was only guessed from the text counts if the HTTP status agrees with it."""
    if _is_server_fault(status):
        return from_text if from_text in (INTERNAL, TASK_NOT_FOUND) else None
    return None if status is None and from_text in _AMBIGUOUS_AS_TEXT else from_text


def _is_server_fault(status: int | None) -> bool:
    return status is not None and status >= 500 and status != 501


def _named_in(*texts: Any) -> int | None:
    for words in texts:
        letters = re.sub("[^a-z]", "", str(words)[:80].lower())
        if named := next((name for name in _NAMED if letters.startswith(name)), None):
            return _NAMED[named]
    return None


def rpc_code_of(error: BaseException) -> int | None:
    return error.rpc_code if isinstance(error, AgentError) else None


def refuses_endpoint(error: ConnectorError) -> bool:
    """Whether the error claims that the request went to the wrong URL, or in the wrong version."""
    if isinstance(error, Fault) and error.accepted:
        return False
    if (code := rpc_code_of(error)) is not None:
        return code in (*WRONG_VERSION, INVALID_REQUEST) and error.code != "remote_auth"
    no_such_path = isinstance(error, Fault) and error.status in (404, 405)
    return no_such_path or is_connect_failure(error) or error.code == "forbidden_target"


def refuses_stream(fault: Fault) -> bool:
    """Whether the error could mean that the agent does not stream."""
    by_code = rpc_code_of(fault) in (UNSUPPORTED_OPERATION, INVALID_REQUEST, METHOD_NOT_FOUND)
    return fault.code == "remote_error" and (by_code or fault.status in (404, 405, 406, 415, 501))


def names_context_id(fault: Fault) -> bool:
    """Whether the error's text, or a field that it finds fault with, is the context id."""
    details = _details(fault.details) if type(fault.details) is dict else []
    fields = [str(one.get("field")) for detail in details for one in objects(detail.get("fieldViolations"))]
    return any(map(_CONTEXT_ID.search, (cause_of(fault), *fields)))


def says_unsupported(error: ConnectorError) -> bool:
    """Whether the agent lacks the operation, as opposed to failing at it."""
    return rpc_code_of(error) in _UNSUPPORTED or (isinstance(error, Fault) and error.status in (405, 501))


def says_no_such_task(fault: Fault) -> bool:
    """For a request that named a task. Not every agent has the protocol's code for it."""
    if isinstance(fault, AgentError) and (fault.rpc_code == TASK_NOT_FOUND or _NO_SUCH_TASK.search(cause_of(fault))):
        return True
    return fault.status in (404, 410)


def invalid_reply(what: str, sample: Any) -> Fault:
    return Fault(
        "invalid_response",
        f"The agent answered with {what}: {excerpt(str(sample))}",
        "Check that the URL is an A2A agent's; `a2a-connector doctor` shows what is there.",
        accepted=True,
    )
