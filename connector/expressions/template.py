"""Splits an expression into literal text and the code between `{{` and `}}`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

# A backslash escapes the next character, so `\{{` opens nothing and `\\{{` does.
_PIECES = re.compile(r"((?:\\\{\{|\\.?|[^{\\]|\{(?!\{))*+)(?:\{\{((?:\\\}\}|[^}]|\}(?!\}))*+)(?:\}\})?)?", re.DOTALL)


class Snippet(NamedTuple):
    """A piece of JavaScript source."""

    source: str


def is_expression(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("=")


def pieces_of(expression: str) -> list[str | Snippet]:
    """The first `}}` ends the code, even inside a string or an object. Without one, the code runs to the end."""
    pieces: list[str | Snippet] = []
    for match in _PIECES.finditer(expression, 1):
        if match[1]:  # n8n halves double backslashes only in text that has code after it
            pieces.append(match[1] if match[2] is None else match[1].replace("\\\\", "\\"))
        if match[2] is not None:
            pieces.append(Snippet(match[2].replace("\\}}", "}}").strip()))
    return pieces


def members_of(value: Any, path: str) -> Iterator[tuple[Any, Any, str]]:
    """The key, value and path of each member of an object or a list."""
    if isinstance(value, dict):
        yield from ((key, member, f"{path}.{key}" if path else str(key)) for key, member in value.items())
    elif isinstance(value, list):
        yield from ((index, member, f"{path}[{index}]") for index, member in enumerate(value))


def expressions_in(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """The path and text of every expression in a value."""
    if is_expression(value):
        yield path, value
    for _, member, inner in members_of(value, path):
        yield from expressions_in(member, inner)
