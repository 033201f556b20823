"""Evaluates plain paths such as `$('Ask').item.json.text` in Python. Most expressions are plain paths."""

import re
from typing import Any, NamedTuple

from connector.expressions.scope import Scope, binary_metadata
from connector.expressions.source import is_unsupported_member
from connector.expressions.values import UNDEFINED, is_nullish

_NAME = r"[^\W\d][\w$]*"
_QUOTED = r"""(?:"[^"\\\n]*"|'[^'\\\n]*')"""
_KEY = re.compile(rf"\??\.({_NAME})|(?:\?\.)?\[\s*({_QUOTED}|0|[1-9][0-9]{{0,8}})\s*\]")
_ROOT = re.compile(
    rf"""\$(?P<own>json|binary|itemIndex|runIndex|workflow|execution|prevNode)\b
    |(?:\$input|\$\(\s*(?P<node>{_QUOTED})\s*\))\.(?P<which>item|first\(\)|last\(\))\.json\b
    |\$node(?:\.(?P<dotted>{_NAME})|\[(?P<indexed>{_QUOTED})\])\.json\b""",
    re.VERBOSE,
)
# Every JavaScript object inherits these, so they are defined even if the data lacks them.
_INHERITED = re.compile(r"__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to\w*String|valueOf")


class NotPlainError(Exception):
    """The path leads to something that only the engine knows, such as a method."""


class PlainPath(NamedTuple):
    """A parsed path: a variable or an item to start at, and the keys to follow from there."""

    root: str
    node: str | None
    which: str
    keys: tuple[str, ...]

    def value(self, scope: Scope) -> Any:
        value = self._start(scope)
        for key in self.keys:
            value = _member(value, key)
        return value

    def _start(self, scope: Scope) -> Any:
        if self.root == "itemIndex":
            return scope.index
        if self.root not in ("json", "binary"):
            return scope.workflow.variables[f"${self.root}"]
        item = scope.item(self.node, self.which)
        if item is None:
            return UNDEFINED
        if self.root == "json":
            return item["json"]
        return {name: binary_metadata(binary) for name, binary in item.get("binary", {}).items()}


def plain_path(source: str) -> PlainPath | None:
    root = _ROOT.match(source)
    if not root:
        return None
    keys, position = [], root.end()
    while key := _KEY.match(source, position):
        if key[1] and is_unsupported_member(root[0] if position == root.end() else "", key[1], in_expression=True):
            return None
        keys.append(key[1] or (key[2] if key[2].isdigit() else key[2][1:-1]))
        position = key.end()
    if position < len(source):
        return None
    quoted = root["node"] or root["indexed"]
    which = (root["which"] or "parallel").removesuffix("()").replace("item", "paired")
    return PlainPath(root["own"] or "json", quoted[1:-1] if quoted else root["dotted"], which, tuple(keys))


def _member(value: Any, key: str) -> Any:
    if is_nullish(value):
        return UNDEFINED  # n8n ignores the TypeError
    if isinstance(value, dict) and (key in value or not _INHERITED.fullmatch(key)):
        return value.get(key, UNDEFINED)
    if key == "length" and isinstance(value, list | str):
        return len(value) if isinstance(value, list) else len(value.encode("utf-16-le", "surrogatepass")) // 2
    if isinstance(value, list) and re.fullmatch(r"0|[1-9][0-9]{0,8}", key):
        return value[int(key)] if int(key) < len(value) else UNDEFINED
    raise NotPlainError
