"""Reads and writes an item's fields by a path such as `a.b[0]`. A write makes a copy, since nodes share items."""

import re
from typing import Any

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, to_text

MAX_FIELDS = 1000
"""How many fields one parameter may name. The work for each item grows with the square of this number."""

_KEY = re.compile(r"""\[(?:"([^"]*)"|'([^']*)'|([^\[\]]*))\]|([^.\[\]]+)""")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_MAX_DEPTH = 200
_MAX_INDEX_GAP = 10_000


def keys_of(name: str, dots: bool, within: Any = None) -> list[str]:
    """Splits a path into keys. A name that is itself a key of `within` is not split."""
    if not dots or (isinstance(within, dict) and name in within):
        return [name]
    keys = ["".join(groups) for groups in _KEY.findall(name)] or [name]
    if len(keys) > _MAX_DEPTH:
        raise invalid("", f"a field's name is more than {_MAX_DEPTH} levels deep")
    return keys


def get_field(json: Any, name: str, dots: bool = True) -> Any:
    for key in keys_of(name, dots, json):
        json = _member(json, key)
    return json


def with_field(json: Any, name: str, value: Any, dots: bool = True) -> Any:
    """Returns a copy with the field set, or without it if the value is `UNDEFINED`."""
    if value is UNDEFINED and get_field(json, name, dots) is UNDEFINED:
        return json
    return _with(json, keys_of(name, dots, json), value)


def field_names(value: Any) -> list[str]:
    """Field names, given as a list or as text with commas."""
    names = map(to_text, value) if isinstance(value, list) else value.split(",") if isinstance(value, str) else ()
    found = [name.strip() for name in names if name.strip()]
    if len(found) > MAX_FIELDS:
        raise invalid("", f"more than {MAX_FIELDS} fields are named")
    return found


def _member(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return value[int(key)] if _INDEX.fullmatch(key) and int(key) < len(value) else UNDEFINED
    return value.get(key, UNDEFINED) if isinstance(value, dict) else UNDEFINED


def _with(owner: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    key, *rest = keys
    member = _with(_member(owner, key), rest, value)
    if isinstance(owner, dict) or not _INDEX.fullmatch(key):
        if isinstance(owner, list):
            return owner  # JavaScript would add a property to the list, which JSON leaves out
        changed = {**(owner if isinstance(owner, dict) else {}), key: member}
        return {name: one for name, one in changed.items() if name != key} if member is UNDEFINED else changed
    members = list(owner) if isinstance(owner, list) else []
    if int(key) > len(members) + _MAX_INDEX_GAP:
        raise invalid("", f"the index {key} is far past the end of its list", "Turn dot notation off.")
    members += [None] * (int(key) + 1 - len(members))
    members[int(key)] = None if member is UNDEFINED else member
    return members
