"""Fields of an item by name, where `a.b[0]` leads inside. Items are shared between nodes, so none is edited."""

import re
from typing import Any

from connector.errors import invalid
from connector.expressions.values import UNDEFINED, to_text

MOST_FIELDS = 1000
"""That one parameter may name. The work on an item grows with their square."""

Steps = list[str]

_STEP = re.compile(r"""\[(?:"([^"]*)"|'([^']*)'|([^\[\]]*))\]|([^.\[\]]+)""")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_MOST_STEPS = 200
_LONGEST_GAP = 10_000


def steps_of(name: str, dots: bool, within: Any = None) -> Steps:
    """A key that the item has as it is written wins over the path that it spells."""
    if not dots or (isinstance(within, dict) and name in within):
        return [name]
    steps = ["".join(groups) for groups in _STEP.findall(name)] or [name]
    if len(steps) > _MOST_STEPS:
        raise invalid("", f"a field's name is more than {_MOST_STEPS} levels deep")
    return steps


def get_field(json: Any, name: str, dots: bool = True) -> Any:
    for step in steps_of(name, dots, json):
        json = _member(json, step)
    return json


def with_field(json: Any, name: str, value: Any, dots: bool = True) -> Any:
    """`UNDEFINED` as the value removes the field."""
    if value is UNDEFINED and get_field(json, name, dots) is UNDEFINED:
        return json
    return _with(json, steps_of(name, dots, json), value)


def names_in(value: Any) -> list[str]:
    """Field names, given as a list or as text with commas."""
    names = map(to_text, value) if isinstance(value, list) else value.split(",") if isinstance(value, str) else ()
    found = [name.strip() for name in names if name.strip()]
    if len(found) > MOST_FIELDS:
        raise invalid("", f"more than {MOST_FIELDS} fields are named")
    return found


def _member(value: Any, step: str) -> Any:
    if isinstance(value, list):
        return value[int(step)] if _INDEX.fullmatch(step) and int(step) < len(value) else UNDEFINED
    return value.get(step, UNDEFINED) if isinstance(value, dict) else UNDEFINED


def _with(owner: Any, steps: Steps, value: Any) -> Any:
    if not steps:
        return value
    step, *rest = steps
    member = _with(_member(owner, step), rest, value)
    if isinstance(owner, dict) or not _INDEX.fullmatch(step):
        if isinstance(owner, list):
            return owner  # JavaScript would hang the name on the list, where JSON does not show it
        changed = {**(owner if isinstance(owner, dict) else {}), step: member}
        return {key: one for key, one in changed.items() if key != step} if member is UNDEFINED else changed
    members = list(owner) if isinstance(owner, list) else []
    if int(step) > len(members) + _LONGEST_GAP:
        raise invalid("", f"the index {step} is far past the end of its list", "Turn dot notation off.")
    members += [None] * (int(step) + 1 - len(members))
    members[int(step)] = None if member is UNDEFINED else member
    return members
