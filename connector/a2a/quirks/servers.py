"""Workarounds for single servers, each named after the one that needs it. Pure."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from connector.a2a.model import Json
from connector.a2a.wire.versions import OLDEST


class Server(NamedTuple):
    """What one SDK or host needs beyond the protocol. `url` is a pattern that recognises it."""

    name: str
    url: str
    method_path: Callable[[str, str], str] | None = None
    """Gives the URL path of a JSON-RPC method, from the endpoint's path and the method's name."""
    needs_context_id: bool = False
    """It finds a task only if the request also names the task's context."""


def _agno_path(path: str, method: str) -> str:
    has_own_path = method in ("message/send", "message/stream", "tasks/get", "tasks/cancel")
    return f"{path.rpartition('/')[0]}/{method.replace('/', ':')}" if has_own_path else path


def _python_a2a_path(path: str, method: str) -> str:
    """Its send path takes any request for a message, so nothing else may go there."""
    is_probe = method in ("GetTask", "tasks/pushNotificationConfig/get")
    return path.removesuffix("tasks/send") + ("tasks/get" if is_probe else re.sub("[^A-Za-z/]", "", method))


SERVERS = (
    Server("Agno", "/message:(send|stream)$", _agno_path, needs_context_id=True),
    Server("python-a2a", "/a2a/tasks/send$", _python_a2a_path),
)
_STANDARD = Server("any other", "")


def server_at(host_and_path: str) -> Server:
    return next((server for server in SERVERS if re.search(server.url, host_and_path)), _STANDARD)


def corrected_card(interfaces: list[Json], capabilities: Json) -> tuple[list[Json], Json]:
    """python-a2a speaks 0.1 at paths of its own whatever its card says, and its streams are not A2A."""
    if "google_a2a_compatible" not in capabilities:
        return interfaces, capabilities
    base = interfaces[0]["url"].strip().rstrip("/").removesuffix("/a2a")
    return [{"url": base + "/a2a/tasks/send", "protocolVersion": OLDEST}], {}


def encodes_files_twice(task_not_found: Any) -> bool:
    """The Python and Java SDKs do so on 0.3's HTTP+JSON. No card says it, but each has an error body of its own."""
    return bool(task_not_found == {"message": "Task not found"}) or is_java_rest(task_not_found)


def is_java_rest(task_not_found: Any) -> bool:
    return "io.a2a.spec." in str(task_not_found)


def for_java_rest(params: Json) -> Json:
    """The Java SDK's HTTP+JSON for 0.3 refuses a file's name, and reads only `history_length` in a query."""
    if "message" not in params:
        return {"history_length" if name == "historyLength" else name: value for name, value in params.items()}
    parts = [
        {"file": {name: value for name, value in part["file"].items() if name != "name"}} if "file" in part else part
        for part in params["message"]["content"]
    ]
    return params | {"message": params["message"] | {"content": parts}}


def for_dotnet_list(params: Json, error_message: str) -> Json | None:
    """The query to try next, if the error is the .NET SDK's: its HTTP+JSON wants a state as `InputRequired`."""
    if "status" not in params or "Invalid status filter" not in error_message:
        return None
    return params | {"status": params["status"].removeprefix("TASK_STATE_").title().replace("_", "")}
