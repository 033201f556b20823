"""Credentials, given inline or stored by name."""

import json
import os
import re
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from yarl import URL

from connector.errors import ConnectorError, invalid, invalid_all
from connector.net.auth.base import Auth
from connector.net.auth.origins import AllowedUrl
from connector.net.auth.tokens import TokenFunction
from connector.net.auth.types import auths_for
from connector.net.urls import display_url, origin_of, parse_url
from node_schema import NodeSchema, ParameterError
from node_schema.completion import builtin_fields

Origins = frozenset[AllowedUrl]


class Credential:
    """A credential whose fields have been checked, and the objects that apply it to a request."""

    def __init__(
        self, fields: dict[str, Any], secrets: list[str], auths: list[Auth], origins: Origins | None = None
    ) -> None:
        self.fields, self.secrets, self.auths, self._origins = fields, secrets, auths, origins
        self.type: str = fields["type"]

    def check_allowed(self, url: URL, *, to_find_card: bool = False) -> None:
        """Raises if `origins` does not allow the URL. A bare origin may be named, since its card may lead inside."""
        if self._origins is None or any(one.allows(url) for one in self._origins):
            return
        is_known_origin = any(one.origin == origin_of(url) for one in self._origins)
        if not (to_find_card and is_known_origin and url.raw_path == "/"):
            place = display_url(url) if is_known_origin else "{}://{}:{}".format(*origin_of(url))
            hint = "Add that to the credential's `origins`, or use another credential."
            raise ConnectorError("forbidden_target", f"The stored credential may not be sent to {place}", hint)


class Credentials:
    """One connector's credentials. `stored` is `{NAME: {type, origins, ...fields}}`, or a file that holds that."""

    def __init__(self, stored: Mapping[str, Any] | str | os.PathLike[str] | None = None) -> None:
        entries = read_credentials(Path(stored)) if isinstance(stored, str | os.PathLike) else stored or {}
        self._stored = {name: _stored_entry(name, entry) for name, entry in entries.items()}
        self._in_use: LRUCache[object, Credential] = LRUCache(1024)  # so that equal credentials share their token

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def resolve(self, given: object, schema: NodeSchema) -> Credential | None:
        """`given` is a stored one's name, an object or its JSON text, a token function, or a `Credential`."""
        if isinstance(given, Credential):
            return given
        if callable(given):
            return self._from_function(given, schema)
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
        return self._checked(*self._stored[given], schema, stored=True)

    def resolve_entry(self, name: str, entry: Mapping[str, Any], schema: NodeSchema) -> Credential:
        """For a credential that comes with a call, but has `origins` like a stored one."""
        return self._checked(*_stored_entry(name, entry), schema)

    def _checked(
        self, values: Mapping[str, Any], origins: Origins | None, schema: NodeSchema, *, stored: bool = False
    ) -> Credential:
        try:
            fields = schema.resolve_credential(dict(values))
        except ParameterError as error:
            raise invalid_all(
                (path if path.startswith("credential") else f"credential.{path}".rstrip("."), message)
                for path, message in error.problems
            ) from None
        if (key := (repr(fields), origins, stored, schema)) not in self._in_use:
            builtin = builtin_fields(schema.credential_types[fields["type"]])  # a node's own type or field wins
            auths = auths_for({name: fields.get(name) for name in builtin}, stored=stored)
            secrets = [str(fields[name]) for name in schema.secret_fields(fields["type"]) if fields.get(name)]
            self._in_use[key] = Credential(fields, secrets, auths, origins)
        return self._in_use[key]

    def _from_function(self, function: Callable[[], Any], schema: NodeSchema) -> Credential:
        if "bearer" not in schema.credential_types:
            raise invalid("credential", f"cannot be a function, since the {schema.name} node takes no bearer token")
        key = function if isinstance(function, Hashable) else id(function)
        if key not in self._in_use:
            self._in_use[key] = Credential({"type": "bearer"}, [], [TokenFunction(function)])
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


def _stored_entry(name: str, entry: Any) -> tuple[dict[str, Any], Origins]:
    path = f"credentials.{name}"
    if not isinstance(entry, Mapping) or not entry.get("type"):
        raise invalid(path, "must be an object with a `type`")
    fields = dict(entry)
    listed = fields.pop("origins", None)
    origins = listed or fields.get("baseUrl")
    origins = [origins] if isinstance(origins, str) else origins
    if not origins or not isinstance(origins, list | tuple):
        hint = 'List where it may be sent, such as "origins": ["https://agent.example.com"].'
        raise invalid(f"{path}.origins", "is required", hint)
    urls = [parse_url(str(origin), f"{path}.origins") for origin in origins]
    return fields, frozenset(AllowedUrl.of(url if listed else url.origin()) for url in urls)
