"""Adds the shared options and the built-in credential types to a description."""

import json
from functools import cache
from pathlib import Path

from node_schema.parameters import OPTIONS
from node_schema.values import Json

_OPTIONS_OF_ALL = ("timeout", "maxRetries", "retryDelay", "retryUnsafe")
_OPTIONS_OF_HTTP = ("validateSsl", "headers")
SHARED_OPTIONS = _OPTIONS_OF_ALL + _OPTIONS_OF_HTTP


@cache
def shared(name: str) -> dict[str, Json]:
    """The entries of `shared/properties.json` or `shared/credentials.json`, by their names."""
    return {one["name"]: one for one in json.loads((Path(__file__).parent / "shared" / f"{name}.json").read_bytes())}


def completed(description: Json, *, http: bool = False) -> Json:
    """The description with the shared options, and with the definition of every credential type that it names."""
    http = http or "requestDefaults" in description
    credentials = description.get("credentials", [])
    if http and all(one["name"] != "tls" for one in credentials):
        credentials = [*credentials, {"name": "tls"}]
    types = shared("credentials") | {one["name"]: one for one in description.get("credentialTypes", [])}
    return {
        **description,
        "properties": _with_shared_options(description["properties"], SHARED_OPTIONS if http else _OPTIONS_OF_ALL),
        "credentials": credentials,
        "credentialTypes": [
            _with_tls_fields(types[name]) for name in dict.fromkeys(one["name"] for one in credentials)
        ],
    }


def _with_shared_options(properties: list[Json], names: tuple[str, ...]) -> list[Json]:
    collection = next((one for one in properties if one["name"] == OPTIONS), shared("properties")[OPTIONS])
    options = [*collection["options"], *(shared("properties")[name] for name in names)]
    return [*(one for one in properties if one is not collection), {**collection, "options": options}]


def builtin_fields(credential_type: Json) -> set[str]:
    """The fields of a completed type that have their built-in meaning, and `type` if the type itself is built in."""
    name, properties = credential_type["name"], credential_type["properties"]
    if name in shared("credentials") and credential_type == _with_tls_fields(shared("credentials")[name]):
        return {"type", *(one["name"] for one in properties)}
    return {one["name"] for one in properties if one in shared("credentials")["tls"]["properties"]}


def _with_tls_fields(declared: Json) -> Json:
    own = {one["name"] for one in declared["properties"]}
    added = [one for one in shared("credentials")["tls"]["properties"] if one["name"] not in own]
    return {**declared, "properties": [*declared["properties"], *added]}
