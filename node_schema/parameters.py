"""Properties compiled into forms, which apply defaults, visibility, coercion and validation to a caller's values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any

from node_schema.errors import Problem, suggestion
from node_schema.values import Json, Unreadable, is_list, parse_json, reader
from node_schema.visibility import Rule, members_of, rules_of, top_keys, top_rules_of

OPTIONS = "additionalOptions"
_MOST_PROBLEMS = 50
_MOST_LAYOUTS = 64


@dataclass(slots=True)
class Reading:
    """What the forms share while they read one set of values."""

    saved: bool
    """The values come from workflow JSON, where hidden and unknown ones are ignored."""
    elsewhere: Callable[[str], str | None]
    """Says where a name applies, if it is the node's but not this form's."""
    problems: list[Problem]
    top: Mapping[str, Any]
    """The top-level values on which visibility depends."""
    defaults: Mapping[str, Any] | None = None
    """Replacements for the defaults of `additionalOptions`."""
    check_json: Callable[[Any], None] | None = None

    def report(self, path: str, message: str) -> None:
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append((path, message))


class Field:
    """One property, ready to read values."""

    def __init__(self, declared: Json) -> None:
        self.declared = declared
        self.name: str = declared["name"]
        self.rules = rules_of(declared)
        self.required: bool = declared.get("required", False)
        self.default = self._compile()
        self._top_rules = [(one["name"], rule) for one in members_of(declared) for rule in top_rules_of(one)]

    def _compile(self) -> Any:
        """Prepares `read`, and gives the default."""
        self._read = reader(self.declared)
        try:
            default = None if self.declared["default"] is None else self._read(self.declared["default"])
        except Unreadable:  # such as 0 for an amount, which the user has to replace
            return None
        return [] if default is None and is_list(self.declared) else default

    def read(self, value: Any, prefix: str, reading: Reading) -> Any:
        return self._read(value)

    def rules_on_top(self, value: Any) -> list[Rule]:
        """What the members that are set in this value ask of top-level properties."""
        given = value if isinstance(value, dict) else {}
        return [rule for name, rule in self._top_rules if not is_unset(given.get(name))]


class JsonField(Field):
    def read(self, value: Any, prefix: str, reading: Reading) -> Any:
        value = self._read(value)
        if reading.check_json:
            reading.check_json(value)
        return value


class Collection(Field):
    """Holds only what was given, as in n8n. `additionalOptions` also has the defaults that no routing would send."""

    def _compile(self) -> Any:
        self.form = Form(
            self.declared["options"], filled=lambda one: self.name == OPTIONS and "routing" not in one.declared
        )
        return {}

    def read(self, value: Any, prefix: str, reading: Reading) -> Any:
        return self.form.read(as_object(value), f"{prefix}{self.name}.", reading)


class FixedCollection(Field):
    """Groups of entries. With one group, the value is that group's alone."""

    def _compile(self) -> Any:
        self.groups = {group["name"]: Form(group["values"]) for group in self.declared["options"]}
        self._many = is_list(self.declared)
        return [] if self._many and len(self.groups) == 1 else {}

    def read(self, value: Any, prefix: str, reading: Reading) -> Any:
        path = prefix + self.name
        value = _parsed(value)
        if len(self.groups) == 1:
            [(name, form)] = self.groups.items()
            wrapped = isinstance(value, dict) and list(value) == [name] and isinstance(value[name], list | dict | None)
            return self._read_group(form, value[name] if wrapped else None if value == {} else value, path, reading)
        groups = {}
        for name, given in as_object(value).items():
            if name in self.groups:
                groups[name] = self._read_group(self.groups[name], given, f"{path}.{name}", reading)
            elif not reading.saved:
                reading.report(f"{path}.{name}", f"is not one of the groups {', '.join(self.groups)}")
        return groups

    def _read_group(self, form: Form, given: Any, path: str, reading: Reading) -> Any:
        if given is None:
            return [] if self._many else {}
        if not self._many:
            return form.read(as_object(given), f"{path}.", reading)
        if isinstance(given, Mapping):
            plain = form.is_pair and given.keys() != form.names
            given = [{"name": name, "value": value} for name, value in given.items()] if plain else [given]
        if not isinstance(given, list | tuple) or not all(isinstance(entry, Mapping) for entry in given):
            raise Unreadable(f"must be a list of objects with {', '.join(field.name for field in form.fields)}")
        if form.is_pair:  # a row without a value is not set, and n8n also skips one without a name
            given = [pair for pair in given if not _is_blank_row(pair, reading.saved)]
        return [form.read(entry, f"{path}[{index}].", reading) for index, entry in enumerate(given)]


def _is_blank_row(pair: Mapping[str, Any], saved: bool) -> bool:
    if saved:
        return is_unset(pair.get("name")) or is_unset(pair.get("value"))
    return is_unset(pair.get("value")) and pair.keys() <= {"name", "value"}


_KINDS: dict[str, type[Field]] = {"json": JsonField, "collection": Collection, "fixedCollection": FixedCollection}


class _Layout:
    """Fields that show together, with their defaults."""

    def __init__(self, fields: tuple[Field, ...], filled: Callable[[Field], bool]) -> None:
        self.shown = shown = {field.name: field for field in fields}
        self.defaults = {name: field.default for name, field in shown.items() if filled(field)}
        self.mutable = [
            (name, deepcopy if _is_nested(default) else type(default))
            for name, default in self.defaults.items()
            if isinstance(default, list | dict)
        ]
        self.required = [name for name, field in shown.items() if field.required]


class Form:
    """Sibling properties. Most calls leave alone the fields that steer others, and use a layout made in advance."""

    def __init__(self, properties: list[Json], *, filled: Callable[[Field], bool] = lambda _: True) -> None:
        self.fields = _steering_first([_KINDS.get(one["type"], Field)(one) for one in properties])
        self.names = {field.name for field in self.fields}
        self.is_pair = self.names == {"name", "value"}
        self._layout_of = lru_cache(_MOST_LAYOUTS)(lambda fields: _Layout(fields, filled))
        self._steering = {rule.key for field in self.fields for rule in field.rules} | set(top_keys(properties))
        self._usual = self._layout({}, Reading(True, lambda _: None, [], {}))
        self._follows_top = any(key.startswith("/") for key in self._steering)
        self._looking_up = {one["name"] for one in properties if any(top_keys([one]))}
        self._unusual = self._steering | self._looking_up | (self.names - self._usual[0].shown.keys())

    def read(self, given: Mapping[str, Any], prefix: str, reading: Reading) -> Json:
        layout, steering = self._usual
        if self._follows_top or not self._unusual.isdisjoint(given):
            layout, steering = self._layout(given, reading)
            if not reading.saved and (implied := self._implied_switches(given, layout)):
                given = {**given, **implied}
                layout, steering = self._layout(given, reading)
        if not prefix:
            reading.top = steering
        values = layout.defaults.copy()
        for name, copy in layout.mutable:
            values[name] = copy(values[name])
        if reading.defaults and prefix == f"{OPTIONS}.":
            values.update((name, value) for name, value in reading.defaults.items() if name in values)
        refused = self._read_given(given, layout, steering, values, prefix, reading) if given else ()
        for name in layout.required:
            if values.get(name) in (None, []) and name not in refused:
                reading.report(prefix + name, "is required")
        return values

    def _read_given(
        self, given: Mapping[str, Any], layout: _Layout, steering: Json, values: Json, prefix: str, reading: Reading
    ) -> list[str]:
        """Puts what is set into `values`, and gives the names whose values were refused."""
        refused = []
        for name, value in given.items():
            field = layout.shown.get(name)
            if field is None:
                self._report_stray(name, value, steering, prefix, reading)
            elif value is not None and not (isinstance(value, str) and not value):
                try:
                    if (value := field.read(value, prefix, reading)) is not None:
                        values[name] = value
                except Unreadable as problem:
                    reading.report(prefix + name, str(problem))
                    refused.append(name)
        return refused

    def _layout(self, given: Mapping[str, Any], reading: Reading) -> tuple[_Layout, Json]:
        """What shows for these values, and the values that decided it."""
        shown: dict[str, Field] = {}
        steering = {f"/{name}": value for name, value in reading.top.items()}
        for field in self.fields:
            if field.name in shown or (field.rules and _hiding(field.rules, steering)):
                continue
            shown[field.name] = field
            if field.name in self._steering:
                steering[field.name] = _steering_value(field, given.get(field.name), reading)
        return self._layout_of(tuple(shown.values())), steering

    def _implied_switches(self, given: Mapping[str, Any], layout: _Layout) -> dict[str, bool]:
        """A value that an unset boolean hides sets that boolean."""
        if given.keys() <= layout.shown.keys() and self._looking_up.isdisjoint(given):
            return {}
        unset = {one.name for one in self.fields if one.declared["type"] == "boolean" and is_unset(given.get(one.name))}
        implied: dict[str, bool] = {}
        for field in reversed(self.fields):  # a switch may itself be behind a switch
            value = implied.get(field.name, given.get(field.name))
            rules = [] if field.name in layout.shown or _is_empty(value, field) else field.rules
            for rule in (*rules, *field.rules_on_top(value)):
                if rule.key in unset and rule.allows(True) != rule.allows(False):
                    implied.setdefault(rule.key, rule.allows(True))
        return implied

    def _report_stray(self, name: Any, value: Any, steering: Json, prefix: str, reading: Reading) -> None:
        if reading.saved or len(reading.problems) >= _MOST_PROBLEMS:
            return
        path = prefix + ascii(name)[1:-1][:100] if isinstance(name, str) else f"{prefix}{name!r}"
        if hidden := next((field for field in self.fields if field.name == name), None):
            if not _is_empty(value, hidden):
                reading.report(path, _why_hidden(hidden.rules, steering))
        elif prefix in ("", f"{OPTIONS}.") and (elsewhere := reading.elsewhere(name)):
            if not is_unset(value):
                reading.report(path, elsewhere)
        else:
            reading.report(path, f"is not a known name{suggestion(name, self._known_names())}")

    def _known_names(self) -> Iterator[str]:
        for field in self.fields:
            yield field.name
            if field.name == OPTIONS and isinstance(field, Collection):
                yield from field.form.names


def _steering_first(fields: list[Field]) -> list[Field]:
    """The fields in their declared order, except that each comes after those it depends on."""
    depends: dict[str, set[str]] = {}
    for field in fields:
        depends.setdefault(field.name, set()).update(rule.key for rule in field.rules)
    depth: dict[str, int] = {}
    for name in TopologicalSorter(depends).static_order():
        depth[name] = max((depth[other] + 1 for other in depends.get(name, ())), default=0)
    return sorted(fields, key=lambda field: depth[field.name])


def _steering_value(field: Field, value: Any, reading: Reading) -> Any:
    try:
        value = None if is_unset(value) else field.read(value, "", reading)
    except Unreadable:  # reported when the field is read for its own sake
        value = None
    return field.default if value is None else value


def _hiding(rules: list[Rule], steering: Json) -> list[str]:
    return [rule.key for rule in rules if not rule.allows(steering.get(rule.key))]


def _why_hidden(rules: list[Rule], steering: Json) -> str:
    key = _hiding(rules, steering)[0]
    value = steering.get(key)
    state = "not set" if value is None else str(value).lower() if isinstance(value, bool) else "as given"
    return f"does not apply while {key.removeprefix('/')} is {state}"


def _is_nested(default: list[Any] | Json) -> bool:
    return any(isinstance(one, list | dict) for one in (default.values() if isinstance(default, dict) else default))


def _is_empty(value: Any, field: Field) -> bool:
    """An empty list of files asks for nothing, whereas an empty JSON object is a value."""
    return is_unset(value) or (isinstance(field, Collection | FixedCollection) and value in ([], {}, ()))


def is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value)


def _parsed(value: Any) -> Any:
    return parse_json(value.rstrip() or "{}") if isinstance(value, str) else value


def as_object(value: Any) -> Mapping[str, Any]:
    value = _parsed(value)
    if not isinstance(value, dict | Mapping):
        raise Unreadable("must be an object")
    return value
