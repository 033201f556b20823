"""Evaluates n8n's `displayOptions`: `show` needs every key to match a value, and `hide` needs any key to."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from node_schema.values import Json

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "not": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "between": lambda value, bounds: bounds["from"] <= value <= bounds["to"],
    "includes": operator.contains,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "regex": lambda value, pattern: re.search(pattern, value),
    "exists": lambda value, _: value != "",
}


class Rule(NamedTuple):
    """One key of `show` or `hide`."""

    key: str
    """A sibling's name, or a top-level name after a slash."""
    values: list[Any]
    shows: bool

    def allows(self, value: Any) -> bool:
        members = value if isinstance(value, list) else ["" if value is None else value]
        return self.shows == any(_matches(member, wanted) for member in members for wanted in self.values)


def _matches(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)
    [(comparison, operand)] = wanted["_cnd"].items()
    try:
        return bool(_COMPARISONS[comparison](value, operand))
    except TypeError:  # an unset number is neither above nor below anything
        return False


def is_condition(wanted: Any) -> bool:
    """Whether this is a plain value, or a comparison that can be run."""
    try:
        for sample in ("", 0):
            _matches(sample, wanted)
    except (KeyError, ValueError, AttributeError, re.error):
        return False
    return not isinstance(wanted, list)


def rules_of(declared: Json) -> list[Rule]:
    return [
        Rule(key, values, kind == "show")
        for kind, conditions in declared.get("displayOptions", {}).items()
        for key, values in conditions.items()
    ]


def top_rules_of(declared: Json) -> list[Rule]:
    """A member's rules on top-level properties, without their slash."""
    return [rule._replace(key=rule.key[1:]) for rule in rules_of(declared) if rule.key.startswith("/")]


def top_keys(properties: list[Json]) -> Iterator[str]:
    """The top-level names on which the properties inside these depend."""
    for declared in properties:
        members = members_of(declared)
        yield from (rule.key for member in members for rule in top_rules_of(member))
        yield from top_keys(members)


def narrowed(properties: list[Json], known: Mapping[str, Any], *, top: bool = True) -> list[Json]:
    """Applies known top-level values at every depth: drops hidden properties, and the rules that are decided."""
    nested_known = {key if key.startswith("@") else f"/{key}": value for key, value in known.items()}
    kept = []
    for declared in properties:
        rules = rules_of(declared)
        if top:
            rules = [rule._replace(key=rule.key.removeprefix("/")) for rule in rules]
        values = known if top else nested_known
        if all(rule.allows(values[rule.key]) for rule in rules if rule.key in values):
            kept.append(_rebuilt(declared, [rule for rule in rules if rule.key not in values], known))
    return kept


def _rebuilt(declared: Json, rules: list[Rule], known: Mapping[str, Any]) -> Json:
    rebuilt = {key: value for key, value in declared.items() if key != "displayOptions"}
    for rule in rules:
        kind = "show" if rule.shows else "hide"
        rebuilt.setdefault("displayOptions", {}).setdefault(kind, {})[rule.key] = rule.values
    if declared.get("type") == "collection":
        rebuilt["options"] = narrowed(declared["options"], known, top=False)
    elif declared.get("type") == "fixedCollection":
        rebuilt["options"] = [
            {**group, "values": narrowed(group["values"], known, top=False)} for group in declared["options"]
        ]
    return rebuilt


def members_of(declared: Json) -> list[Json]:
    """The properties directly inside a collection or a fixed collection."""
    if declared["type"] == "fixedCollection":
        return [member for group in declared["options"] for member in group["values"]]
    return declared["options"] if declared["type"] == "collection" else []
