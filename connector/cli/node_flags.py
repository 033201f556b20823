"""Builds flags for an operation's parameters and options, from the node's description."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import click

from connector.api.keywords import DURATIONS, KEYWORDS
from connector.cli.executor import Flags
from connector.errors import ConnectorError, cause_of, copy_error
from node_schema import load_builtin
from node_schema.parameters import OPTIONS
from node_schema.values import Json, is_list

_ARGUMENTS = {"agentUrl": "URL", "files": "--file"}
_CAMEL_CASE = re.compile(r"\b[a-z]+[A-Z]\w+")


class NodeCommand(click.Command):
    """A command whose errors name its flags in place of the node's parameters."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ConnectorError as error:
            cause = cause_of(error)
            if isinstance(error.details, list):  # any other cause may quote the agent, whose text must not change
                for problem in error.details:
                    cause = cause.replace(f"{problem['path']}: ", f"{self._flag_path(problem['path'])}: ")
            # A hint that names another operation is for `call`, which takes the node's own names.
            hint = error.hint if "task.wait" in error.hint else _CAMEL_CASE.sub(self._flag_name, error.hint)
            raise copy_error(error, cause=cause, hint=hint) from None

    def _flag_path(self, path: str) -> str:
        return re.sub(r"^\w+(?=$|\[)", self._flag_name, path.removeprefix(f"{OPTIONS}."))

    def _flag_name(self, name: re.Match[str]) -> str:
        flag = _kebab(name[0]).replace("_", "-")
        return flag if any(flag in one.opts for one in self.params) else _ARGUMENTS.get(name[0], name[0])


def declared_by(*operations: str) -> dict[str, Json]:
    """The parameters and then the options of these operations of the `agent` resource, by name."""
    return {one["name"]: one for operation in operations for one in _properties(operation)}


def _properties(operation: str) -> Iterator[Json]:
    for one in load_builtin("a2a").operation("agent", operation).declared:
        yield from one["options"] if one["name"] == OPTIONS else [one]


def node_flags(declared: Iterable[Json]) -> list[click.Parameter]:
    """A flag that is not given is None, so that the default stays the description's."""
    credential = click.Option(
        ["--credential"],
        metavar="NAME_OR_JSON",
        help='The name of a stored credential, or one such as \'{"type": "bearer", "token": "..."}\'.',
    )
    return [*map(_flag, declared), credential]


def keywords_of(flags: Flags) -> Flags:
    """The flags that are also keywords of `Connector.send`, if they were given."""
    return {name: value for name, value in flags.items() if name in KEYWORDS and value not in (None, ())}


def _flag(declared: Json) -> click.Option:
    name, text = declared["name"], declared["description"]
    flags = [_kebab(one) for one in (name, declared.get("typeOptions", {}).get("alias")) if one]
    if name == "headers":
        text = "An extra HTTP header. It counts as a credential. May be repeated."
        return click.Option(
            [*flags, "--header", "-H"], multiple=True, metavar="'NAME: VALUE'", callback=_headers, help=text
        )
    if name in DURATIONS:
        text = text.replace("milliseconds", "seconds").replace("Milliseconds", "Seconds")
        return click.Option(flags, type=float, metavar="SECONDS", help=_with_default(text, declared["default"] / 1000))
    text = _with_default(text, declared["default"])
    if declared["type"] == "boolean":
        return click.Option([f"{flags[0]}/--no-{flags[0][2:]}"], default=None, help=text)
    if is_list(declared):
        return click.Option(flags, multiple=True, metavar="A,B", callback=_comma_list, help=text)
    choices = "|".join(option["value"] for option in declared.get("options", ()))
    metavar = choices or {"json": "JSON", "number": "NUMBER"}.get(declared["type"], "TEXT")
    return click.Option(flags, metavar=metavar, help=text)


def _kebab(name: str) -> str:
    return "--" + re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", name)


def _with_default(text: str, default: Any) -> str:
    if default in ("", [], False):
        return text
    shown = ",".join(default) if isinstance(default, list) else str(default).lower().removesuffix(".0")
    return f"{text}  [default: {shown}]"


def _comma_list(context: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> str | None:
    """An empty value is an empty list, which differs from none."""
    return (",".join(values) or "[]") if values else None


def _headers(context: click.Context, flag: click.Parameter, lines: tuple[str, ...]) -> Any:
    if len(lines) == 1 and lines[0].lstrip().startswith(("{", "[")):
        return lines[0]  # JSON, as everywhere else
    pairs = [line.split(":", 1) for line in lines]
    if any(len(pair) < 2 for pair in pairs):
        raise click.BadParameter("write each header as 'Name: value'.")
    return [{"name": name, "value": value} for name, value in pairs] or None
