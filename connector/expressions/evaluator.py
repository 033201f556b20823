"""Parameters in, the same parameters with every expression evaluated out."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from cachetools import LRUCache

from connector.errors import ConnectorError, cause_of, invalid_all
from connector.expressions.engine import Engines, out_of_memory
from connector.expressions.paths import NotPlainError, Path, plain_path
from connector.expressions.scope import Scope
from connector.expressions.source import unsupported_names, with_extensions, with_lazy_if
from connector.expressions.template import Code, is_expression, members_of, pieces_of
from connector.expressions.values import UNDEFINED, finite, is_nullish, to_text
from connector.limits import MEGABYTE, Limits

LONGEST_SOURCE = 256 * 1024
"""In characters, for an expression with its text, or a Code node."""
_QUICK_TO_READ = 2000  # characters; reading more would hold up the other calls, so it goes to a thread


class _Compiled(NamedTuple):
    path: Path | None
    javascript: str


class Evaluator:
    """The engine's processes start on first need, and end with `close`."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._engines = Engines(limits)
        self._compiled: LRUCache[str, tuple[int, list[str | _Compiled]]] = LRUCache(
            16 * LONGEST_SOURCE, getsizeof=lambda kept: kept[0]
        )

    async def resolve(self, parameters: Any, scope: Scope, path: str = "") -> Any:
        """As in JSON, a member that comes out undefined is left out of an object, and is null anywhere else."""
        self._limits.check_depth(parameters, "A parameter")
        value = await self._resolved(parameters, scope, path)
        return None if value is UNDEFINED else value

    async def _resolved(self, value: Any, scope: Scope, path: str) -> Any:
        if is_expression(value):
            return finite(await self.evaluate(value, scope, path))
        if not isinstance(value, dict | list):
            return value
        members = {key: await self._resolved(member, scope, inner) for key, member, inner in members_of(value, path)}
        if isinstance(value, list):
            return [None if member is UNDEFINED else member for member in members.values()]
        return {key: member for key, member in members.items() if member is not UNDEFINED}

    async def evaluate(self, expression: str, scope: Scope, path: str, show: Callable[[Any], str] | None = None) -> Any:
        """A lone `{{ }}` keeps its type, and anything else is text. With `show`, that writes every value as text."""
        try:
            if len(expression) > _QUICK_TO_READ and "{{" in expression and expression not in self._compiled:
                self._keep(expression, await asyncio.to_thread(_pieces, expression))
            pieces = self._compile(expression)
            if len(pieces) == 1 and isinstance(pieces[0], _Compiled) and not show:
                return await self._value(pieces[0], scope)
            texts, room = [], self._limits.expression_megabytes * MEGABYTE
            for piece in pieces:
                texts.append(piece if isinstance(piece, str) else await self._text(piece, scope, show))
                if (room := room - len(texts[-1])) < 0:
                    raise out_of_memory(self._limits)
            return "".join(texts)
        except ConnectorError as error:
            raise invalid_all([(path, cause_of(error))], error.hint, error.code) from None

    def needs_engine(self, expression: str) -> bool:
        """Raises the error that the expression would raise on any data, as far as its tokens tell."""
        return any(isinstance(piece, _Compiled) and not piece.path for piece in self._compile(expression))

    async def check_syntax(self, expression: str, scope: Scope) -> None:
        for piece in self._compile(expression):
            if isinstance(piece, _Compiled) and not piece.path:
                await self.call("checkExpression", scope, piece.javascript)

    async def call(self, action: str, scope: Scope, *arguments: Any) -> Any:
        """Runs one of the actions in `runtime/actions.js`."""
        return await self._engines.call(action, scope, arguments)

    async def close(self) -> None:
        await self._engines.close()

    async def _value(self, code: _Compiled, scope: Scope, action: str = "value") -> Any:
        if code.path:
            with suppress(NotPlainError):
                return code.path.value(scope)
        return await self.call(action, scope, code.javascript)

    async def _text(self, code: _Compiled, scope: Scope, show: Callable[[Any], str] | None) -> str:
        if show:
            return show(await self._value(code, scope))
        value = await self._value(code, scope, "text")
        return "" if is_nullish(value) else to_text(value)

    def _compile(self, expression: str) -> list[str | _Compiled]:
        if "{{" not in expression:
            return [expression[1:]]
        if expression not in self._compiled:
            self._keep(expression, _pieces(expression))
        return self._compiled[expression][1]

    def _keep(self, expression: str, pieces: list[str | _Compiled]) -> None:
        self._compiled[expression] = len(expression), pieces


def _pieces(expression: str) -> list[str | _Compiled]:
    _check_length(expression)
    return [_compiled(piece) if isinstance(piece, Code) else piece for piece in pieces_of(expression)]


def _compiled(code: Code) -> _Compiled:
    check_source(code.source, in_expression=True)
    return _Compiled(plain_path(code.source), with_extensions(with_lazy_if(code.source)).rstrip(";"))


def check_source(source: str, *, in_expression: bool) -> None:
    _check_length(source)
    if names := unsupported_names(source, in_expression=in_expression):
        cause = f"{', '.join(names)} {'are' if names[1:] else 'is'} not supported"
        raise ConnectorError("unsupported", cause, "Pass the value in with the items, or do this step in n8n.")


def _check_length(source: str) -> None:
    if len(source) > LONGEST_SOURCE:
        cause = f"is over the limit of {LONGEST_SOURCE} characters for an expression or code"
        raise ConnectorError("too_large", cause, "Pass long text in with the items.")
