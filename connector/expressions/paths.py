"""Plain paths such as `$('Ask').item.json.text`, which are most expressions and need no engine."""

import re
from typing import Any, NamedTuple

from connector.expressions.scope import Scope, binary_facts
from connector.expressions.source import is_unsupported_member
from connector.expressions.values import UNDEFINED, is_nullish

_NAME = r"[^\W\d][\w$]*"
_QUOTED = r"""(?:"[^"\\\n]*"|'[^'\\\n]*')"""
_STEP = re.compile(rf"\??\.({_NAME})|(?:\?\.)?\[\s*({_QUOTED}|0|[1-9][0-9]{{0,8}})\s*\]")
_ROOT = re.compile(
    rf"""\$(?P<own>json|binary|itemIndex|runIndex|workflow|execution|prevNode)\b
    |(?:\$input|\$\(\s*(?P<node>{_QUOTED})\s*\))\.(?P<which>item|first\(\)|last\(\))\.json\b
    |\$node(?:\.(?P<dotted>{_NAME})|\[(?P<indexed>{_QUOTED})\])\.json\b""",
    re.VERBOSE,
)
# Every JavaScript object answers to these, so their absence from the data does not make them undefined.
_INHERITED = re.compile(r"__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to\w*String|valueOf")


class NotPlainError(Exception):
    """The path leads to something that only the engine knows, such as a method."""


class Path(NamedTuple):
    root: str
    node: str | None
    which: str
    steps: tuple[str, ...]

    def value(self, scope: Scope) -> Any:
        value = self._start(scope)
        for step in self.steps:
            value = _member(value, step)
        return value

    def _start(self, scope: Scope) -> Any:
        if self.root == "itemIndex":
            return scope.index
        if self.root not in ("json", "binary"):
            return scope.workflow.facts[f"${self.root}"]
        item = scope.item(self.node, self.which)
        if item is None:
            return UNDEFINED
        if self.root == "json":
            return item["json"]
        return {name: binary_facts(binary) for name, binary in item.get("binary", {}).items()}


def plain_path(source: str) -> Path | None:
    root = _ROOT.match(source)
    if not root:
        return None
    steps, position = [], root.end()
    while step := _STEP.match(source, position):
        if step[1] and is_unsupported_member(root[0] if position == root.end() else "", step[1], in_expression=True):
            return None
        steps.append(step[1] or (step[2] if step[2].isdigit() else step[2][1:-1]))
        position = step.end()
    if position < len(source):
        return None
    quoted = root["node"] or root["indexed"]
    which = (root["which"] or "parallel").removesuffix("()").replace("item", "paired")
    return Path(root["own"] or "json", quoted[1:-1] if quoted else root["dotted"], which, tuple(steps))


def _member(value: Any, step: str) -> Any:
    if is_nullish(value):
        return UNDEFINED  # n8n swallows the TypeError
    if isinstance(value, dict) and (step in value or not _INHERITED.fullmatch(step)):
        return value.get(step, UNDEFINED)
    if step == "length" and isinstance(value, list | str):
        return len(value) if isinstance(value, list) else len(value.encode("utf-16-le", "surrogatepass")) // 2
    if isinstance(value, list) and re.fullmatch(r"0|[1-9][0-9]{0,8}", step):
        return value[int(step)] if int(step) < len(value) else UNDEFINED
    raise NotPlainError
