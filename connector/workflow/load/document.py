"""Workflow JSON as people have it, read into nodes and the links between them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from connector.errors import ConnectorError, invalid
from connector.expressions.values import is_number, to_number
from connector.workflow.load.findings import Findings

MOST_NODES = 2000
STOP, CONTINUE, ERROR_OUTPUT = "stopWorkflow", "continueRegularOutput", "continueErrorOutput"

_STICKY_NOTE = "n8n-nodes-base.stickyNote"
_EXPORT_HINT = "Give the JSON that n8n's Download or `n8n export:workflow` writes."


class Link(NamedTuple):
    source: str
    output: int
    target: str
    input: int


@dataclass(slots=True)
class Node:
    name: str
    type: str
    version: float
    parameters: Mapping[str, Any]
    credentials: Mapping[str, Any]
    position: tuple[float, float]
    """From the top, then from the left."""
    disabled: bool
    execute_once: bool
    always_output: bool
    on_error: str
    tries: int
    seconds_between_tries: float
    incoming: list[Link] = field(default_factory=list)
    outgoing: list[Link] = field(default_factory=list)


@dataclass(slots=True)
class Workflow:
    id: str | None
    name: str | None
    nodes: dict[str, Node]
    depth_first: bool
    """n8n's execution order v1. The older one is breadth first."""
    timezone: str
    timeout_seconds: float | None

    def ancestors(self, name: str) -> Iterator[Link]:
        """The links that lead to a node, the nearest first."""
        names, seen = [name], {name}
        for one in names:
            for link in self.nodes[one].incoming:
                yield link
                if link.source not in seen:
                    seen.add(link.source)
                    names.append(link.source)

    def reached_from(self, starts: list[Node]) -> set[str]:
        names = [node.name for node in starts]
        seen = set(names)
        for name in names:
            targets = {link.target for link in self.nodes[name].outgoing} - seen
            names += targets
            seen |= targets
        return seen


def read_workflow(given: Any, findings: Findings) -> Workflow:
    document = _unwrapped(given)
    if len(document["nodes"]) > MOST_NODES:
        cause = f"{len(document['nodes'])} nodes are over the limit of {MOST_NODES}"
        raise ConnectorError("too_large", cause, "Split the workflow.")
    nodes: dict[str, Node] = {}
    for index, saved in enumerate(document["nodes"]):
        node = _read_node(saved, f"nodes[{index}]", findings)
        if node and nodes.setdefault(node.name, node) is not node:
            findings.invalid(node.name, "is the name of more than one node")
    for link in dict.fromkeys(_links(_object(document, "connections", "", findings), nodes, findings)):
        nodes[link.source].outgoing.append(link)
        nodes[link.target].incoming.append(link)
    settings = _object(document, "settings", "", findings)
    order = settings.get("executionOrder") or "v0"
    if order not in ("v0", "v1"):
        findings.unsupported("settings.executionOrder", f"{order!r} is not supported")
    if settings.get("binaryMode") == "combined":  # it changes what expressions see of an item
        findings.unsupported("settings.binaryMode", "'combined' is not supported")
    timeout = _number(settings, "executionTimeout", 0, "settings", findings)
    identity, name = (str(document[key]) if document.get(key) else None for key in ("id", "name"))
    return Workflow(
        identity, name, nodes, order == "v1", _timezone(settings, findings), timeout if timeout > 0 else None
    )


def _unwrapped(given: Any) -> Mapping[str, Any]:
    """`n8n export:workflow` writes a list, even of one."""
    if isinstance(given, list) and len(given) != 1:
        raise invalid("workflow", f"is a list of {len(given)}, but one workflow is run at a time", _EXPORT_HINT)
    document = given[0] if isinstance(given, list) else given
    if not isinstance(document, Mapping) or not isinstance(document.get("nodes"), list):
        raise invalid("workflow", "must be an object with a list of `nodes`", _EXPORT_HINT)
    return document


def _read_node(saved: Any, path: str, findings: Findings) -> Node | None:
    if isinstance(saved, Mapping) and saved.get("type") == _STICKY_NOTE:
        return None
    if not isinstance(saved, Mapping) or not all(isinstance(saved.get(key), str) for key in ("name", "type")):
        findings.invalid(path, "must be an object with a `name` and a `type`")
        return None
    name = saved["name"]
    on_error = saved.get("onError") or STOP
    if on_error not in (STOP, CONTINUE, ERROR_OUTPUT):
        findings.unsupported(f"{name}.onError", f"{on_error!r} is not supported")
    tries = min(5, max(2, int(_number(saved, "maxTries", 3, name, findings))))
    pause = min(5000, max(0, _number(saved, "waitBetweenTries", 1000, name, findings)))
    return Node(
        name=name,
        type=saved["type"],
        version=_number(saved, "typeVersion", 1, name, findings),
        parameters=_object(saved, "parameters", name, findings),
        credentials=_object(saved, "credentials", name, findings),
        position=_position(saved.get("position")),
        disabled=_flag(saved, "disabled", findings),
        execute_once=_flag(saved, "executeOnce", findings),
        always_output=_flag(saved, "alwaysOutputData", findings),
        on_error=CONTINUE if on_error == STOP and _flag(saved, "continueOnFail", findings) else on_error,
        tries=tries if _flag(saved, "retryOnFail", findings) else 1,
        seconds_between_tries=pause / 1000,
    )


def _position(saved: Any) -> tuple[float, float]:
    if isinstance(saved, list) and len(saved) == 2 and all(map(is_number, saved)):
        return saved[1], saved[0]
    return 0, 0


def _flag(node: Mapping[str, Any], key: str, findings: Findings) -> bool:
    if not isinstance(node.get(key), bool | None):
        findings.invalid(f"{node['name']}.{key}", "must be true or false")
    return node.get(key) is True


def _number(owner: Mapping[str, Any], key: str, default: float, path: str, findings: Findings) -> float:
    number = to_number(owner.get(key) or default)
    if -math.inf < number < 2**53:
        return number
    findings.invalid(f"{path}.{key}", "must be a number")
    return default


def _object(owner: Mapping[str, Any], key: str, path: str, findings: Findings) -> Mapping[str, Any]:
    value = owner.get(key) or {}
    if isinstance(value, Mapping):
        return value
    findings.invalid(f"{path}.{key}".removeprefix("."), "must be an object")
    return {}


def _timezone(settings: Mapping[str, Any], findings: Findings) -> str:
    name = str(settings.get("timezone") or "DEFAULT")
    if name == "DEFAULT":
        return "UTC"
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        findings.invalid("settings.timezone", f"{name!r} is not a time zone such as Europe/Paris")
    return name


def _links(connections: Mapping[str, Any], nodes: dict[str, Node], findings: Findings) -> Iterator[Link]:
    """Links from a node that was deleted stay in n8n's files, and lead nowhere."""
    for source in filter(nodes.__contains__, connections):
        path = f"connections.{source}"
        for kind, outputs in _object(connections, source, "connections", findings).items():
            if not isinstance(outputs, list) or not all(isinstance(one, list | None) for one in outputs):
                findings.invalid(f"{path}.{kind}", "must be a list that has a list of targets for each output")
            elif kind == "main":
                yield from _main_links(source, outputs, nodes, findings)
            elif any(outputs) and not nodes[source].disabled:
                findings.unsupported(f"{path}.{kind}", "only main connections are supported")


def _main_links(source: str, outputs: list[Any], nodes: dict[str, Node], findings: Findings) -> Iterator[Link]:
    for output, targets in enumerate(outputs):
        for target in targets or ():
            name, index = (target.get("node"), target.get("index") or 0) if isinstance(target, Mapping) else (None, 0)
            index = to_number(index)
            if not isinstance(name, str) or type(index) is not int or index < 0:
                findings.invalid(f"connections.{source}", 'each target must be like {"node": "Name", "index": 0}')
            elif name not in nodes:
                findings.invalid(f"connections.{source}", f"leads to {name!r}, which is not a node")
            else:
                yield Link(source, output, name, index)
