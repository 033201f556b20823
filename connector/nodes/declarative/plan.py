"""Combines an operation's `routing` declarations with one item's parameters into a request."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from connector.nodes.declarative.request import RequestDraft, Scope
from node_schema import NodeSchema, Operation
from node_schema.description import Group, Option, Property
from node_schema.routing import CursorPagination, OffsetPagination, Routing, Send
from node_schema.templates import as_text, is_truthy, render

Values = Mapping[str, Any]


@dataclass(slots=True)
class Plan:
    """The first request of an operation, and how to find its results and further pages."""

    scope: Scope
    draft: RequestDraft = field(default_factory=RequestDraft)
    roots: list[str] = field(default_factory=list)
    """The path from a reply to its results."""
    max_results: int | None = None
    pagination: OffsetPagination | CursorPagination | None = None
    paginate: bool = False

    def add(self, routing: Routing, value: Any) -> None:
        scope = {**self.scope, "$value": value}
        if routing.request:
            self.draft = self.draft.merged(routing.request, scope)
        if routing.send:
            self._send(routing.send, scope)
        if routing.output:
            self.roots += [as_text(render(one.properties.property, scope)) for one in routing.output.post_receive]
            if isinstance(most := render(routing.output.max_results, scope), int) and most > 0:
                self.max_results = most
        if routing.operations:
            self.pagination = routing.operations.pagination

    def _send(self, send: Send, scope: Scope) -> None:
        if send.paginate is not None:
            self.paginate = is_truthy(render(send.paginate, scope))
        if send.property and (value := render(send.value, scope)) is not None:
            name = as_text(render(send.property, scope))
            steps = split_path(name) if send.property_in_dot_notation else [name]
            if send.property_in_dot_notation and name.endswith("[]") and not isinstance(value, list):
                value = [value]
            self.draft = self.draft.with_value(send.type, steps, value)


def split_path(name: str) -> list[str]:
    """Splits `a.b[0]` into `a`, `b` and `0`."""
    return re.findall(r"[^.\[\]]+", name) or [name]


def plan_of(schema: NodeSchema, operation: Operation, parameters: Values, credential: Values) -> Plan:
    """Later declarations win: the node's defaults, the resource, the operation, then the properties in their order."""
    node = schema.description
    values = {**parameters, **_as_in_n8n(operation.properties, parameters, parameters)}
    plan = Plan({"$parameter": values, "$credentials": credential})
    declarations = [
        (Routing.model_construct(request=node.request_defaults, operations=node.request_operations), None),
        *_routings([one for one in node.properties if one.name == "resource"], values, parameters),
        (operation.routing, operation.operation),
        *_routings(operation.properties, values, parameters),
    ]
    for routing, value in declarations:
        if routing:
            plan.add(routing, value)
    return plan


def _set_properties(properties: list[Property], values: Values, top: Values) -> Iterator[tuple[Property, Any]]:
    """Each value that is set, with its property. A name may be declared several times, under different conditions."""
    siblings = {one.name: one.default for one in properties} | dict(values)
    for name in dict.fromkeys(one.name for one in properties):
        if values.get(name) is not None:
            same_name = [one for one in properties if one.name == name]
            yield next((one for one in same_name if one.shows(siblings, top)), same_name[0]), values[name]


def _as_in_n8n(properties: list[Property], values: Values, top: Values) -> dict[str, Any]:
    """The values as templates written for n8n expect them: without unset ones, and with a lone group's name."""
    shaped = {}
    for declared, value in _set_properties(properties, values, top):
        if declared.type == "collection":
            value = _as_in_n8n(declared.members, value, top)
        elif groups := {one.name: one.values for one in declared.options if isinstance(one, Group)}:
            given = dict.fromkeys(groups, value) if len(groups) == 1 else value
            value = {name: _group_as_in_n8n(groups[name], entries, top) for name, entries in given.items() if entries}
        shaped[declared.name] = value
    return shaped


def _group_as_in_n8n(properties: list[Property], entries: Any, top: Values) -> Any:
    if isinstance(entries, list):
        return [_as_in_n8n(properties, entry, top) for entry in entries]
    return _as_in_n8n(properties, entries, top)


def _routings(properties: list[Property], values: Values, top: Values) -> Iterator[tuple[Routing | None, Any]]:
    """The routing of each property that is set, of its chosen options and of its members, each with its value."""
    for declared, value in _set_properties(properties, values, top):
        yield declared.routing, value
        if declared.type == "collection":
            yield from _routings(declared.members, value, top)
        for member in declared.options:
            if isinstance(member, Group) and isinstance(value.get(member.name), dict):
                yield from _routings(member.values, value[member.name], top)
            elif isinstance(member, Option) and member.value in (value if isinstance(value, list) else [value]):
                yield member.routing, value
