"""Credentials, given inline or stored by name, and the object that applies each type."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from yarl import URL

from connector.errors import ConnectorError, invalid, invalid_all
from connector.net.auth.base import ApiKey, Auth, Fixed
from connector.net.auth.tokens import OAuth2
from connector.net.headers import basic_auth
from connector.net.urls import Origin, origin_of, parse_url
from node_schema import NodeSchema, ParameterError

_TYPES: dict[str, Callable[[Mapping[str, Any]], Auth]] = {
    "apiKey": lambda fields: (
        Fixed({fields["name"]: fields["apiKey"]}, "credential")
        if fields.get("name")
        else ApiKey(fields["apiKey"], "credential.apiKey")
    ),
    "bearer": lambda fields: _authorization("Bearer " + fields["token"].strip().removeprefix("Bearer ")),
    "basic": lambda fields: _authorization(basic_auth(fields["username"], fields["password"] or "")),
    "oauth2": OAuth2,
}
"""Any other type is applied by the `authenticate` of its description, or has only TLS fields."""


def _authorization(value: str) -> Auth:
    return Fixed({"Authorization": value}, "credential")


class Credential:
    """A credential whose fields have been checked. `origins` limits where a stored one may be sent."""

    def __init__(self, fields: dict[str, Any], secrets: list[str], origins: frozenset[Origin] | None = None) -> None:
        self.fields, self.secrets, self._origins = fields, secrets, origins
        self.type: str = fields["type"]
        self.auths = [_TYPES[self.type](fields)] if self.type in _TYPES else []

    def check_allowed(self, urls: list[URL]) -> None:
        if self._origins is not None and (others := set(map(origin_of, urls)) - self._origins):
            cause = "The stored credential may not be sent to {}://{}:{}".format(*min(others))
            hint = "Add that origin to the credential's `origins`, or use another credential."
            raise ConnectorError("forbidden_target", cause, hint)


class Credentials:
    """One connector's credentials. `stored` is `{NAME: {type, origins, ...fields}}`, or a file that holds that."""

    def __init__(self, stored: Mapping[str, Any] | str | os.PathLike[str] | None = None) -> None:
        entries = read_credentials(Path(stored)) if isinstance(stored, str | os.PathLike) else stored or {}
        self._stored = {name: _stored_entry(name, entry) for name, entry in entries.items()}
        self._in_use: LRUCache[object, Credential] = LRUCache(1024)  # so that equal credentials share their token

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
            return self._checked(given, None, schema)
        if not isinstance(given, str):
            raise invalid("credential", "must be the name of a stored credential, or an object with a `type`")
        if given not in self._stored:
            # The name is not repeated: people paste the secret itself here.
            known = ", ".join(sorted(self._stored)) or "none"
            raise invalid("credential", f"is not the name of a stored credential (stored: {known})")
        return self._checked(*self._stored[given], schema)

    def resolve_entry(self, name: str, entry: Mapping[str, Any], schema: NodeSchema) -> Credential:
        """For a credential that comes with a call, but has `origins` like a stored one."""
        return self._checked(*_stored_entry(name, entry), schema)

    def _checked(self, values: Mapping[str, Any], origins: frozenset[Origin] | None, schema: NodeSchema) -> Credential:
        try:
            fields = schema.resolve_credential(dict(values))
        except ParameterError as error:
            raise invalid_all(
                (path if path.startswith("credential") else f"credential.{path}".rstrip("."), message)
                for path, message in error.problems
            ) from None
        secrets = [str(fields[name]) for name in schema.secret_fields(fields["type"]) if fields.get(name)]
        if (key := (repr(fields), origins, *secrets)) not in self._in_use:
            self._in_use[key] = Credential(fields, secrets, origins)
        return self._in_use[key]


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
