"""Reads the parameters of an HTTP Request node, in all its versions."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from connector.errors import invalid
from connector.net.auth.credentials import Credential
from connector.workflow.load.parameters import Parameter, ParameterReader

FORM_TYPE = "application/x-www-form-urlencoded"

DEFAULT_TIMEOUT_MS = 300_000
_MAX_REDIRECTS = 21
_AUTH_TYPES = {
    "httpHeaderAuth": "apiKey",
    "httpBearerAuth": "bearer",
    "httpBasicAuth": "basic",
    "oAuth2Api": "oauth2",
}
_V1_AUTH_TYPES = {"headerAuth": "httpHeaderAuth", "basicAuth": "httpBasicAuth", "oAuth2": "oAuth2Api"}
_HIDDEN = """
    specifyQuery queryParameters jsonQuery specifyHeaders headerParameters jsonHeaders contentType specifyBody
    bodyParameters jsonBody body inputDataFieldName rawContentType genericAuthType nodeCredentialType curlImport
"""


class Pair(NamedTuple):
    name: Parameter
    value: Parameter
    is_file: bool = False
    """The value names one of the item's binaries."""


Fields = list[Pair] | Parameter
"""Rows of names and values, or one JSON value that holds them all."""


@dataclass(slots=True)
class HttpSettings:
    """The parameters of an HTTP Request node, independent of its version."""

    method: Parameter
    url: Parameter
    timeout: Parameter
    credential: Credential | None
    validate_ssl: bool
    redirects: int
    query: Fields = field(default_factory=list)
    headers: Fields = field(default_factory=list)
    body_kind: str | None = None
    """`json`, `form-urlencoded`, `multipart-form-data`, `binaryData` or `raw`."""
    body: Fields = field(default_factory=list)
    raw_type: Parameter | None = None
    list_format: str = "indices"
    nests_names: bool = False
    """In a JSON body, the name `a.b` makes a nested object."""
    repeats_make_lists: bool = False
    """Rows with the same name make a list. Otherwise the last one wins."""
    reply_format: str = "autodetect"
    reply_field: str = "data"
    full_reply: bool = False
    never_error: bool = False
    splits_lists: bool = True
    batch_size: int = 0
    batch_seconds: float = 0


def read_settings(params: ParameterReader) -> HttpSettings:
    params.ignore(*_HIDDEN.split())
    options = params.group("options")
    options.ignore("lowercaseHeaders")  # a header's name means the same in any case
    options.ignore("webdavMethods")  # it only adds to the editor's list
    if options.flag("sendCredentialsOnCrossOriginRedirect"):
        options.unsupported("sendCredentialsOnCrossOriginRedirect")
    redirects = options.group("redirect")
    redirect = redirects.group("redirect")
    follows = params.version >= 4 and ("redirect" in redirects or "redirect" not in options)
    most = min(redirect.constant("maxRedirects", _MAX_REDIRECTS), _MAX_REDIRECTS)
    settings = HttpSettings(
        method=params.value("method", "GET"),
        url=params.required("url"),
        timeout=options.value("timeout", DEFAULT_TIMEOUT_MS),
        credential=_credential(params, _credential_kind(params)),
        validate_ssl=not options.flag("allowUnauthorizedCerts"),
        redirects=max(most, 0) if redirect.flag("followRedirects", follows) else 0,
        list_format=options.choice("queryParameterArrays", "indices", "brackets", "repeat"),
        nests_names=params.version >= 4,
        repeats_make_lists=params.version >= 4.3,
    )
    if params.flag("provideSslCertificates"):
        params.unsupported("provideSslCertificates", "is not supported: put the certificates in the credential")
    if params.flag("sendQuery"):
        settings.query = _fields(params, "specifyQuery", "queryParameters", "jsonQuery")
    if params.flag("sendHeaders"):
        settings.headers = _fields(params, "specifyHeaders", "headerParameters", "jsonHeaders")
    if params.flag("sendBody"):
        _read_body(params, settings)
    _read_reply(options.group("response").group("response"), settings)
    if "batch" in (batching := options.group("batching")):
        batch = batching.group("batch")
        settings.batch_size = max(batch.constant("batchSize", 50) or 1, 0)
        settings.batch_seconds = min(max(batch.constant("batchInterval", 1000), 0), 2**53) / 1000
    return settings


def _read_body(params: ParameterReader, settings: HttpSettings) -> None:
    kind = settings.body_kind = params.choice(
        "contentType", "json", "form-urlencoded", "multipart-form-data", "binaryData", "raw"
    )
    if kind == "json":
        settings.body = _fields(params, "specifyBody", "bodyParameters", "jsonBody")
    elif kind == "binaryData":
        settings.body = params.required("inputDataFieldName")
    elif kind == "raw":
        settings.body, settings.raw_type = params.value("body"), params.value("rawContentType")
    elif kind == "form-urlencoded" and params.choice("specifyBody", "keypair", "string") == "string":
        settings.body_kind, settings.body = "raw", params.value("body")
        settings.raw_type = Parameter(FORM_TYPE, "contentType")
    else:
        settings.body = _pairs(params.group("bodyParameters").rows("parameters"))


def _read_reply(params: ParameterReader, settings: HttpSettings) -> None:
    settings.reply_format = params.choice("responseFormat", "autodetect", "json", "text", "file")
    settings.reply_field = params.constant("outputPropertyName", "data")
    settings.full_reply = params.flag("fullResponse")
    settings.never_error = params.flag("neverError")


def _fields(params: ParameterReader, selector: str, rows: str, json: str) -> Fields:
    if params.choice(selector, "keypair", "json") == "json":
        return params.required(json)
    return _pairs(params.group(rows).rows("parameters"))


def _pairs(rows: list[ParameterReader]) -> list[Pair]:
    pairs = []
    for row in rows:
        row.ignore("value", "inputDataFieldName")
        is_file = row.choice("parameterType", "formData", "formBinaryData") == "formBinaryData"
        pairs.append(Pair(row.value("name"), row.value("inputDataFieldName" if is_file else "value"), is_file))
    return pairs


def read_settings_v1(params: ParameterReader) -> HttpSettings:
    options = params.group("options")
    options.ignore("followAllRedirects")
    in_json = params.flag("jsonParameters")

    def fields(name: str) -> Fields:
        params.ignore(f"{name}Json", f"{name}Ui")
        if in_json and f"{name}Json" in params:
            return params.value(f"{name}Json")
        return [] if in_json else _pairs(params.group(f"{name}Ui").rows("parameter"))

    if params.version == 1:
        kind = _V1_AUTH_TYPES.get(params.choice("authentication", "none", *_V1_AUTH_TYPES))
    else:
        kind = _credential_kind(params)
    body = fields("bodyParameters")
    body_kind = options.choice("bodyContentType", "json", "form-urlencoded", "multipart-form-data")
    return HttpSettings(
        method=params.value("requestMethod", "GET"),
        url=params.required("url"),
        timeout=options.value("timeout", DEFAULT_TIMEOUT_MS),
        credential=_credential(params, kind),
        validate_ssl=not params.flag("allowUnauthorizedCerts"),
        redirects=_MAX_REDIRECTS if options.flag("followRedirect", True) else 0,
        query=fields("queryParameters"),
        headers=fields("headerParameters"),
        body_kind=body_kind if body else None,
        body=body,
        reply_format=params.choice("responseFormat", "json", "string", "file").replace("string", "text"),
        reply_field=params.constant("dataPropertyName", "data"),
        full_reply=options.flag("fullResponse"),
        never_error=options.flag("ignoreResponseCode"),
        splits_lists=options.flag("splitIntoItems"),
    )


def _credential_kind(params: ParameterReader) -> Any:
    params.ignore("genericAuthType", "nodeCredentialType")
    match params.choice("authentication", "none", "genericCredentialType", "predefinedCredentialType"):
        case "genericCredentialType":
            return params.choice("genericAuthType", *_AUTH_TYPES)
        case "predefinedCredentialType":
            return params.constant("nodeCredentialType", "")
    return None


def _credential(params: ParameterReader, kind: str | None) -> Credential | None:
    """Finds the credential with the name of n8n's. Its own type, not n8n's, decides what is sent."""
    if kind is None:
        return None
    schema = params.context.executor.registry.schema("a2a")
    with params.context.problems.collect(params.node.name):
        credential = params.context.find_credential(params.node.credentials.get(kind), schema, _AUTH_TYPES.get(kind))
        if credential is None or credential.type not in (*_AUTH_TYPES.values(), "tls"):
            raise invalid("", f"needs a credential of one of the types {', '.join(_AUTH_TYPES.values())}")
        return credential
    return None
