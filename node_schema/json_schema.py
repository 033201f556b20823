"""Converts properties to JSON Schema 2020-12. It describes canonical values, though text is also accepted."""

from collections import Counter
from typing import Any

from node_schema.parameters import OPTIONS, Field
from node_schema.values import Json, is_list
from node_schema.visibility import Rule, members_of, rules_of

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def parameters_schema(properties: list[Json]) -> Json:
    """An operation's parameters, with its aliases and its options at the top level too."""
    schema = _object(properties)
    members = schema["properties"]
    for declared in properties:
        if alias := declared.get("typeOptions", {}).get("alias"):
            members[alias] = {**members[declared["name"]], "description": f"Another name for {declared['name']}."}
    for name, option in members[OPTIONS]["properties"].items():
        members.setdefault(name, option)
    return schema


def credential_schema(types: list[Json]) -> Json:
    stored = {"type": "string", "title": "Stored", "description": "The name of a stored credential."}
    return {"title": "Credential", "oneOf": [stored, *(_credential(one) for one in types)]}


def _credential(declared: Json) -> Json:
    schema = _object(declared["properties"])
    schema["properties"] = {"type": {"const": declared["name"]}, **schema["properties"]}
    return {"title": declared["displayName"], **schema, "required": ["type", *schema.get("required", [])]}


def _object(properties: list[Json]) -> Json:
    counts = Counter(one["name"] for one in properties)
    members = {name: _any_of([_property(one) for one in properties if one["name"] == name]) for name in counts}
    schema: Json = {"type": "object", "properties": members, "additionalProperties": False}
    siblings = {one["name"]: one for one in properties if counts[one["name"]] == 1}
    for declared in siblings.values():
        _add_rules(schema, declared, siblings)
    return schema


def _add_rules(schema: Json, declared: Json, siblings: dict[str, Json]) -> None:
    """Adds when a property is required and when it is allowed, if that depends on plain values of siblings."""
    name, rules = declared["name"], rules_of(declared)
    needed = declared.get("required") and _default(declared) is None
    plain = [rule for rule in rules if _is_plain(rule, siblings)]
    if plain:
        schema.setdefault("dependentSchemas", {})[name] = _condition(plain, siblings, implied=True)
    if needed and not rules:
        schema.setdefault("required", []).append(name)
    elif needed and plain == rules:
        shown = _condition(rules, siblings, implied=False)
        schema.setdefault("allOf", []).append({"if": shown, "then": {"required": [name]}})


def _is_plain(rule: Rule, siblings: dict[str, Json]) -> bool:
    sibling = siblings.get(rule.key)
    if sibling is None or is_list(sibling) or rules_of(sibling):
        return False
    return not any(isinstance(value, dict) for value in rule.values)


def _condition(rules: list[Rule], siblings: dict[str, Json], *, implied: bool) -> Json:
    """A schema that matches when the rules show a property. With `implied`, a missing boolean also matches."""
    members: Json = {}
    required = []
    for rule in rules:
        listed = {"enum": rule.values}
        members.setdefault(rule.key, {}).update(listed if rule.shows else {"not": listed})
        sibling = siblings[rule.key]
        if not (implied and sibling["type"] == "boolean") and not rule.allows(_default(sibling)):
            required.append(rule.key)
    return {"properties": members, **({"required": sorted(set(required))} if required else {})}


def _property(declared: Json) -> Json:
    schema = {"title": declared["displayName"], **value_schema(declared)}
    if "description" in declared:
        schema["description"] = declared["description"]
    if (default := _default(declared)) is not None:
        schema["default"] = default
    return schema


def _default(declared: Json) -> Any:
    if declared["type"] in ("collection", "fixedCollection"):
        return None
    default = Field(declared).default
    return None if default == [] else default


def value_schema(declared: Json) -> Json:
    if declared["type"] == "collection":
        return _object(declared["options"])
    if declared["type"] == "fixedCollection":
        return _fixed_collection(declared)
    schema = _single(declared, declared.get("typeOptions", {}))
    if is_list(declared):
        return {"type": "array", "items": schema, **({"minItems": 1} if declared.get("required") else {})}
    return schema


def _fixed_collection(declared: Json) -> Json:
    groups = {group["name"]: _object(group["values"]) for group in declared["options"]}
    if is_list(declared):
        groups = {name: {"type": "array", "items": entry} for name, entry in groups.items()}
    as_saved = {"type": "object", "properties": groups, "additionalProperties": False}
    if len(groups) > 1:
        return as_saved
    shapes = [*groups.values(), as_saved]
    members = {one["name"]: one for one in members_of(declared)}
    if is_list(declared) and members.keys() == {"name", "value"}:
        names, values = value_schema(members["name"]), value_schema(members["value"])
        shapes.insert(0, {"type": "object", "propertyNames": names, "additionalProperties": values})
    return {"anyOf": shapes}


def _single(declared: Json, settings: Json) -> Json:
    pattern = {"pattern": settings["pattern"]} if "pattern" in settings else {}
    match declared["type"]:
        case "string":
            needed = {"minLength": 1} if declared.get("required") else {}
            secret = {"format": "password"} if settings.get("password") else {}
            return {"type": "string", **needed, **pattern, **secret}
        case "number":
            bounds = {"minimum": settings.get("minValue"), "maximum": settings.get("maxValue")}
            kind = "integer" if settings.get("numberPrecision") == 0 else "number"
            return {"type": kind, **{key: bound for key, bound in bounds.items() if bound is not None}}
        case "options" | "multiOptions":
            values = [option["value"] for option in declared["options"] if option["value"] != ""]
            listed = ({"type": "string"} if all(isinstance(one, str) for one in values) else {}) | {"enum": values}
            return {"anyOf": [listed, {"type": "string", **pattern}]} if pattern else listed
        case "dateTime":
            return {"type": "string", "anyOf": [{"format": "date-time"}, {"format": "date"}]}
        case "json":
            return {"type": "object"} if settings.get("objectOnly") else {}
        case _:
            return {"type": "boolean"}


def _any_of(schemas: list[Json]) -> Json:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
