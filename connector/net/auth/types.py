"""The built-in credential types: which object applies the fields of each."""

from collections.abc import Mapping
from typing import Any

from connector.errors import invalid, invalid_all
from connector.net.auth.aws import Aws
from connector.net.auth.azure import AzureClientSecret, AzureMachine
from connector.net.auth.base import ApiKey, Auth, Fixed
from connector.net.auth.google import GoogleMachine, GoogleServiceAccount
from connector.net.auth.tokens import OAuth2
from connector.net.headers import basic_auth

Fields = Mapping[str, Any]


def auths_for(fields: Fields, *, stored: bool = False) -> list[Auth]:
    """The objects that apply a credential's built-in fields. Only a stored one may use the machine's identity."""
    auths = [_extra_headers(fields["headers"])] if fields.get("headers") else []
    main = _plain_auth(fields) or _cloud_auth(fields, stored)
    return [*auths, main] if main else auths


def _plain_auth(fields: Fields) -> Auth | None:
    match fields.get("type"):
        case "apiKey" if fields.get("name"):
            return Fixed({fields["name"]: fields["apiKey"]}, "credential")
        case "apiKey":
            return ApiKey(fields["apiKey"], "credential.apiKey")
        case "bearer":
            return Fixed({"Authorization": "Bearer " + fields["token"].strip().removeprefix("Bearer ")}, "credential")
        case "basic":
            return Fixed({"Authorization": basic_auth(fields["username"], fields["password"] or "")}, "credential")
        case "oauth2":
            return OAuth2(fields)
    return None


def _cloud_auth(fields: Fields, stored: bool) -> Auth | None:
    match fields.get("type"):
        case "aws":
            if not stored or fields["accessKeyId"] or fields["secretAccessKey"] or fields["sessionToken"]:
                _require(fields, "accessKeyId", "secretAccessKey")
            return Aws(fields)
        case "google" if stored and not fields["serviceAccountKey"]:
            return GoogleMachine(fields)
        case "google":
            _require(fields, "serviceAccountKey")
            return GoogleServiceAccount(fields)
        case "azure" if stored and not fields["clientSecret"]:
            return AzureMachine(fields)
        case "azure":
            _require(fields, "tenantId", "clientId", "clientSecret")
            return AzureClientSecret(fields)
    return None


def _require(fields: Fields, *names: str) -> None:
    if missing := [(f"credential.{name}", "is required") for name in names if not fields[name]]:
        raise invalid_all(missing, "Only a stored credential may leave all keys out, to use the machine's identity.")


def _extra_headers(headers: object) -> Auth:
    if not isinstance(headers, dict) or not all(type(value) in (str, int) for value in headers.values()):
        raise invalid("credential.headers", "must be an object of header names and their values as text")
    return Fixed({name: str(value) for name, value in headers.items()}, "credential.headers")
