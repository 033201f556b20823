"""Credentials, inline or stored by name."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from connector.errors import ConnectorError, invalid, invalid_all
from connector.net.urls import Origin, origin_of, parse_url
from node_schema import NodeSchema, ParameterError


@dataclass(frozen=True, slots=True)
class Credential:
    fields: dict[str, Any] = field(repr=False)
    """Checked against the node's description, with `type` among them."""
    secrets: list[str] = field(repr=False)
    origins: frozenset[Origin] | None = None
    """The only places that a stored credential may go. An inline one goes where its caller says."""

    @property
    def type(self) -> str:
        return str(self.fields["type"])


class Credentials:
    """The stored credentials: `{NAME: {type, origins, ...fields}}`, or the path of a file that holds that."""

    def __init__(self, stored: Mapping[str, Any] | str | os.PathLike[str] | None = None) -> None:
        entries = read_credentials(Path(stored)) if isinstance(stored, str | os.PathLike) else stored or {}
        self._stored = {name: _stored_entry(name, entry) for name, entry in entries.items()}

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def resolve(self, given: object, schema: NodeSchema) -> Credential | None:
        """`given` is a stored credential's name, an object, that object as JSON text, or one already resolved."""
        if isinstance(given, Credential):
            return given
        if isinstance(given, str) and given.lstrip().startswith("{"):
            given = _parse(given, "credential")
        if given is None or given in ("", {}):
            return None
        if isinstance(given, Mapping):
            return _checked(given, None, schema)
        if not isinstance(given, str):
            raise invalid("credential", "must be the name of a stored credential, or an object with a `type`")
        if given not in self._stored:
            # The name is not repeated: people paste the secret itself here.
            known = ", ".join(sorted(self._stored)) or "none"
            raise invalid("credential", f"is not the name of a stored credential (stored: {known})")
        return _checked(*self._stored[given], schema)


def read_credentials(path: Path) -> dict[str, Any]:
    """The file's entries, with each `${VARIABLE}` taken from the environment."""
    try:
        entries = _parse(path.read_bytes(), str(path))
    except OSError as error:
        raise invalid(str(path), f"cannot be read: {error.strerror}", "Check the credentials file's path.") from None
    if not isinstance(entries, dict):
        raise invalid(str(path), "must be a JSON object of credentials by name")
    return {name: _from_environment(entry, f"credentials.{name}") for name, entry in entries.items()}


def _parse(text: str | bytes, path: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise invalid(path, f"is not valid JSON: {error}") from None


def _from_environment(value: Any, path: str) -> Any:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise invalid(
                path, f"needs the environment variable {match[1]}, which is not set", "Set it and start again."
            )
        return os.environ[match[1]]

    if isinstance(value, dict):
        return {key: _from_environment(member, f"{path}.{key}") for key, member in value.items()}
    if isinstance(value, list):
        return [_from_environment(member, path) for member in value]
    return re.sub(r"\$\{(\w+)\}", variable, value) if isinstance(value, str) else value


def _stored_entry(name: str, entry: Any) -> tuple[dict[str, Any], frozenset[Origin]]:
    path = f"credentials.{name}"
    if not isinstance(entry, Mapping) or not entry.get("type"):
        raise invalid(path, "must be an object with a `type`")
    fields = dict(entry)
    origins = fields.pop("origins", None) or fields.get("baseUrl")
    origins = [origins] if isinstance(origins, str) else origins
    if not origins or not isinstance(origins, list | tuple):
        hint = 'List where it may be sent, such as "origins": ["https://agent.example.com"].'
        raise invalid(f"{path}.origins", "is required", hint)
    return fields, frozenset(origin_of(parse_url(str(origin), f"{path}.origins")) for origin in origins)


def _checked(values: Mapping[str, Any], origins: frozenset[Origin] | None, schema: NodeSchema) -> Credential:
    try:
        fields = schema.resolve_credential(dict(values))
    except ParameterError as error:
        raise _invalid_credential(error) from None
    secrets = [str(fields[name]) for name in schema.secret_fields(fields["type"]) if fields.get(name)]
    return Credential(fields, secrets, origins)


def _invalid_credential(error: ParameterError) -> ConnectorError:
    return invalid_all(
        (path if path.startswith("credential") else f"credential.{path}".rstrip("."), message)
        for path, message in error.problems
    )
