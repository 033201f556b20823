"""Workflow JSON only names its credentials. The secrets come with the call, or are stored in the connector."""

from collections.abc import Mapping
from typing import Any

from connector.errors import invalid
from connector.net.auth.credentials import Credential, Credentials
from node_schema import NodeSchema


class Keyring:
    def __init__(self, stored: Credentials, given: Any) -> None:
        if not isinstance(given, Mapping | None):
            raise invalid("credentials", "must be an object of credentials by name")
        self._stored = stored
        self._given = given or {}

    def find(self, reference: Any, schema: NodeSchema, usual_type: str | None = None) -> Credential | None:
        """`reference` is `{id, name}`, or in older files the name alone."""
        name = reference.get("name") or reference.get("id") if isinstance(reference, Mapping) else reference
        if not isinstance(name, str):
            raise invalid("", "names no credential")
        if name not in self._given and name not in self._stored:
            raise invalid("", f"needs the credential {name!r}: give one of that name, as with --credentials")
        entry = self._given.get(name, name)
        if not isinstance(entry, Mapping):
            return self._stored.resolve(entry, schema)
        entry = {"type": usual_type, **entry}
        if "origins" in entry:
            return self._stored.resolve_entry(name, entry, schema)
        return self._stored.resolve(entry, schema)
