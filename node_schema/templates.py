"""Renders the templates in a description: text with plain paths such as `{{$parameter.id}}`."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

_BRACES = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_STEP = re.compile(r"""\??\.([A-Za-z_$][\w$]*)|(?:\?\.)?\[\s*(?:"([^"\\]*)"|'([^'\\]*)'|([0-9]{1,9}))\s*\]""")
_PATH = re.compile(rf"(?P<negations>!{{0,2}})\s*(?P<root>\$\w+)(?P<steps>(?:{_STEP.pattern})*)")
# Values in a URL are always escaped, so this call is accepted and ignored.
_ESCAPED = re.compile(r"encodeURIComponent\((.*)\)")


class Lookup(NamedTuple):
    """One `{{ }}` of a template: a variable, the keys to follow, and how many `!` stand before it."""

    root: str
    steps: tuple[str, ...]
    negations: int

    def value(self, scope: Mapping[str, Any]) -> Any:
        value = dig(scope.get(self.root), self.steps)
        if not self.negations:
            return value
        return is_truthy(value) == (self.negations == 2)


@lru_cache(maxsize=4096)
def parse(template: str, *, url: bool = False) -> tuple[str | Lookup, ...]:
    """The literal text and the lookups of a template. Raises ValueError for anything but a plain path."""
    if not template.startswith("="):
        return (template,)
    pieces = _BRACES.split(template[1:])
    if any("{{" in text for text in pieces[::2]):
        raise ValueError("has {{ without }}")
    return tuple(_lookup(piece.strip(), url) if index % 2 else piece for index, piece in enumerate(pieces) if piece)


def _lookup(code: str, url: bool) -> Lookup:
    escaped = _ESCAPED.fullmatch(code) if url else None
    path = _PATH.fullmatch(escaped[1].strip() if escaped else code)
    if not path:
        raise ValueError(f"{{{{ {code} }}}} is not supported: use a plain path, such as $parameter.id")
    return Lookup(path["root"], tuple("".join(step) for step in _STEP.findall(path["steps"])), len(path["negations"]))


def render(template: Any, scope: Mapping[str, Any]) -> Any:
    """Fills in every template in a value. A lone `{{ }}` keeps its type, and an unset member is left out."""
    if isinstance(template, dict):
        return {key: value for key, one in template.items() if (value := render(one, scope)) is not None or one is None}
    if isinstance(template, list):
        return [render(one, scope) for one in template]
    if not isinstance(template, str):
        return template
    pieces = parse(template)
    if len(pieces) == 1 and isinstance(pieces[0], Lookup):
        return pieces[0].value(scope)
    return fill(pieces, lambda lookup: as_text(lookup.value(scope)))


def fill(pieces: tuple[str | Lookup, ...], text_of: Callable[[Lookup], str]) -> str:
    return "".join(piece if isinstance(piece, str) else text_of(piece) for piece in pieces)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return ",".join(map(as_text, value)) if isinstance(value, list) else orjson.dumps(value).decode()


def is_truthy(value: Any) -> bool:
    """As in JavaScript, where an empty list is true."""
    return isinstance(value, list | dict) or bool(value)


def dig(value: Any, steps: tuple[str, ...] | list[str]) -> Any:
    for step in steps:
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return len(value) if step == "length" and isinstance(value, list | str) else None
    return value
