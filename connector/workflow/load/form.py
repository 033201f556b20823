"""A node's saved parameters, read before the run. What a step does not read, it does not support."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from connector.expressions.engine import require_engine
from connector.expressions.evaluator import Compiled
from connector.expressions.template import expressions_in, is_expression
from connector.workflow.fields import MOST_FIELDS
from connector.workflow.load.document import Node
from connector.workflow.load.findings import Findings

if TYPE_CHECKING:
    from connector.core.executor import Executor
    from connector.workflow.run.credentials import Keyring


class Value(NamedTuple):
    """A parameter that may hold expressions, and so may differ from item to item."""

    saved: Any
    path: str


@dataclass(slots=True)
class Script:
    """An expression with its text, or the code of a Code node."""

    node: Node
    path: str
    text: str
    is_code: bool = False
    compiled: list[Compiled] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Setup:
    """What the forms of one workflow share."""

    executor: Executor
    keyring: Keyring
    findings: Findings
    scripts: list[Script] = field(default_factory=list)


class Form:
    def __init__(self, node: Node, setup: Setup, values: Mapping[str, Any] | None = None, prefix: str = "") -> None:
        self.node = node
        self.setup = setup
        self._values = node.parameters if values is None else values
        self._prefix = prefix
        self._read: set[str] = set()
        self._inner: list[Form] = []

    def __contains__(self, name: str) -> bool:
        return self._values.get(name) is not None

    def value(self, name: str, default: Any = "") -> Value:
        self.ignore(name)
        value = Value(self._values.get(name, default), self._prefix + name)
        self.check_expressions(value)
        return value

    def check_expressions(self, value: Value) -> None:
        for path, expression in expressions_in(*value):
            self.setup.scripts.append(Script(self.node, f"{self.node.name}.{path}", expression))

    def need_engine(self, name: str) -> None:
        with self.setup.findings.caught(self.path(name)):
            require_engine()

    def required(self, name: str) -> Value:
        if self._values.get(name) in (None, ""):
            self.invalid(name, "is required")
        return self.value(name)

    def fixed(self, name: str, default: Any) -> Any:
        """A parameter that shapes the step, so it must be known before the run. It has the default's type."""
        self.ignore(name)
        value: Any = self._values.get(name)
        if is_expression(value) and "{{" in value:
            self.unsupported(name, "an expression is not supported here")
            return default
        value = value[1:] if is_expression(value) else value
        if default is not None and value is not None and type(value) is not type(default):
            self.invalid(name, f"must be {_KINDS[type(default)]}")
            return default
        return default if value is None else value

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.fixed(name, default))

    def choice(self, name: str, default: str, *others: str) -> str:
        value: str = self.fixed(name, default)
        if value == default or value in others:
            return value
        self.unsupported(name, f"{value!r} is not supported, only {', '.join(dict.fromkeys((default, *others)))}")
        self.ignore(*self._values)  # the rest may belong to that choice, and would only repeat the refusal
        return default

    def group(self, name: str) -> Form:
        self.ignore(name)
        return self._form(self._values.get(name) or {}, name)

    def rows(self, name: str) -> list[Form]:
        self.ignore(name)
        rows = self._values.get(name) or []
        if not isinstance(rows, list) or len(rows) > MOST_FIELDS:
            self.invalid(name, f"must be a list of at most {MOST_FIELDS} entries")
            return []
        return [self._form(row, f"{name}[{index}]") for index, row in enumerate(rows)]

    def _form(self, values: Any, name: str) -> Form:
        if is_expression(values):
            self.unsupported(name, "an expression is not supported here")
        elif not isinstance(values, Mapping):
            self.invalid(name, "must be an object")
        form = Form(self.node, self.setup, values if isinstance(values, Mapping) else {}, f"{self._prefix}{name}.")
        self._inner.append(form)
        return form

    def ignore(self, *names: str) -> None:
        """For what has no bearing on the items, and for what n8n ignores while another choice hides it."""
        self._read.update(names)

    def unread(self) -> Iterator[str]:
        for name, value in self._values.items():
            if name not in self._read and value not in (None, "", {}, []):
                yield self._prefix + name
        for form in self._inner:
            yield from form.unread()

    def path(self, name: str) -> str:
        return f"{self.node.name}.{self._prefix}{name}".removesuffix(".")

    def invalid(self, name: str, problem: str) -> None:
        self.setup.findings.invalid(self.path(name), problem)

    def unsupported(self, name: str, problem: str = "is not supported") -> None:
        self.setup.findings.unsupported(self.path(name), problem)


_KINDS = {bool: "true or false", int: "a whole number", str: "text"}
