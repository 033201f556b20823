"""What an HTTP Request node asks for, from either of its two forms."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from connector.errors import invalid
from connector.net.auth.credentials import Credential
from connector.workflow.load.form import Form, Value

FORM_TYPE = "application/x-www-form-urlencoded"

USUAL_TIMEOUT = 300_000
_MOST_REDIRECTS = 21
_GENERIC_TYPES = {
    "httpHeaderAuth": "apiKey",
    "httpBearerAuth": "bearer",
    "httpBasicAuth": "basic",
    "oAuth2Api": "oauth2",
}
_FIRST_TYPES = {"headerAuth": "httpHeaderAuth", "basicAuth": "httpBasicAuth", "oAuth2": "oAuth2Api"}
_HIDDEN = """
    specifyQuery queryParameters jsonQuery specifyHeaders headerParameters jsonHeaders contentType specifyBody
    bodyParameters jsonBody body inputDataFieldName rawContentType genericAuthType nodeCredentialType curlImport
"""


class Pair(NamedTuple):
    name: Value
    value: Value
    is_file: bool = False
    """The value names one of the item's binaries."""


Fields = list[Pair] | Value
"""Rows, or the same as one JSON value."""


@dataclass(slots=True)
class Settings:
    method: Value
    url: Value
    timeout: Value
    credential: Credential | None
    validate_ssl: bool
    redirects: int
    query: Fields = field(default_factory=list)
    headers: Fields = field(default_factory=list)
    body_kind: str | None = None
    """`json`, `form-urlencoded`, `multipart-form-data`, `binaryData` or `raw`."""
    body: Fields = field(default_factory=list)
    raw_type: Value | None = None
    list_format: str = "indices"
    nests_names: bool = False
    """In a JSON body, the name `a.b` leads inside."""
    gathers_names: bool = False
    """Rows with the same name make a list. Before, the last one won."""
    reply_format: str = "autodetect"
    reply_field: str = "data"
    full_reply: bool = False
    never_error: bool = False
    splits_lists: bool = True
    batch_size: int = 0
    batch_seconds: float = 0


def read_settings(form: Form) -> Settings:
    form.ignore(*_HIDDEN.split())
    options = form.group("options")
    options.ignore("lowercaseHeaders")  # a header's name means the same in any case
    options.ignore("webdavMethods")  # it only adds to the editor's list
    if options.flag("sendCredentialsOnCrossOriginRedirect"):
        options.unsupported("sendCredentialsOnCrossOriginRedirect")
    redirects = options.group("redirect")
    redirect = redirects.group("redirect")
    follows = form.node.version >= 4 and ("redirect" in redirects or "redirect" not in options)
    most = min(redirect.fixed("maxRedirects", _MOST_REDIRECTS), _MOST_REDIRECTS)
    settings = Settings(
        method=form.value("method", "GET"),
        url=form.required("url"),
        timeout=options.value("timeout", USUAL_TIMEOUT),
        credential=_credential(form, _credential_kind(form)),
        validate_ssl=not options.flag("allowUnauthorizedCerts"),
        redirects=max(most, 0) if redirect.flag("followRedirects", follows) else 0,
        list_format=options.choice("queryParameterArrays", "indices", "brackets", "repeat"),
        nests_names=form.node.version >= 4,
        gathers_names=form.node.version >= 4.3,
    )
    if form.flag("provideSslCertificates"):
        form.unsupported("provideSslCertificates", "is not supported: put the certificates in the credential")
    if form.flag("sendQuery"):
        settings.query = _fields(form, "specifyQuery", "queryParameters", "jsonQuery")
    if form.flag("sendHeaders"):
        settings.headers = _fields(form, "specifyHeaders", "headerParameters", "jsonHeaders")
    if form.flag("sendBody"):
        _read_body(form, settings)
    _read_reply(options.group("response").group("response"), settings)
    if "batch" in (batching := options.group("batching")):
        batch = batching.group("batch")
        settings.batch_size = max(batch.fixed("batchSize", 50) or 1, 0)
        settings.batch_seconds = min(max(batch.fixed("batchInterval", 1000), 0), 2**53) / 1000
    return settings


def _read_body(form: Form, settings: Settings) -> None:
    kind = settings.body_kind = form.choice(
        "contentType", "json", "form-urlencoded", "multipart-form-data", "binaryData", "raw"
    )
    if kind == "json":
        settings.body = _fields(form, "specifyBody", "bodyParameters", "jsonBody")
    elif kind == "binaryData":
        settings.body = form.required("inputDataFieldName")
    elif kind == "raw":
        settings.body, settings.raw_type = form.value("body"), form.value("rawContentType")
    elif kind == "form-urlencoded" and form.choice("specifyBody", "keypair", "string") == "string":
        settings.body_kind, settings.body = "raw", form.value("body")
        settings.raw_type = Value(FORM_TYPE, "contentType")
    else:
        settings.body = _pairs(form.group("bodyParameters").rows("parameters"))


def _read_reply(form: Form, settings: Settings) -> None:
    settings.reply_format = form.choice("responseFormat", "autodetect", "json", "text", "file")
    settings.reply_field = form.fixed("outputPropertyName", "data")
    settings.full_reply = form.flag("fullResponse")
    settings.never_error = form.flag("neverError")


def _fields(form: Form, selector: str, rows: str, json: str) -> Fields:
    if form.choice(selector, "keypair", "json") == "json":
        return form.required(json)
    return _pairs(form.group(rows).rows("parameters"))


def _pairs(rows: list[Form]) -> list[Pair]:
    pairs = []
    for row in rows:
        row.ignore("value", "inputDataFieldName")
        is_file = row.choice("parameterType", "formData", "formBinaryData") == "formBinaryData"
        pairs.append(Pair(row.value("name"), row.value("inputDataFieldName" if is_file else "value"), is_file))
    return pairs


def read_first_settings(form: Form) -> Settings:
    options = form.group("options")
    options.ignore("followAllRedirects")
    in_json = form.flag("jsonParameters")

    def fields(name: str) -> Fields:
        form.ignore(f"{name}Json", f"{name}Ui")
        if in_json and f"{name}Json" in form:
            return form.value(f"{name}Json")
        return [] if in_json else _pairs(form.group(f"{name}Ui").rows("parameter"))

    if form.node.version == 1:
        kind = _FIRST_TYPES.get(form.choice("authentication", "none", *_FIRST_TYPES))
    else:
        kind = _credential_kind(form)
    body = fields("bodyParameters")
    body_kind = options.choice("bodyContentType", "json", "form-urlencoded", "multipart-form-data")
    return Settings(
        method=form.value("requestMethod", "GET"),
        url=form.required("url"),
        timeout=options.value("timeout", USUAL_TIMEOUT),
        credential=_credential(form, kind),
        validate_ssl=not form.flag("allowUnauthorizedCerts"),
        redirects=_MOST_REDIRECTS if options.flag("followRedirect", True) else 0,
        query=fields("queryParameters"),
        headers=fields("headerParameters"),
        body_kind=body_kind if body else None,
        body=body,
        reply_format=form.choice("responseFormat", "json", "string", "file").replace("string", "text"),
        reply_field=form.fixed("dataPropertyName", "data"),
        full_reply=options.flag("fullResponse"),
        never_error=options.flag("ignoreResponseCode"),
        splits_lists=options.flag("splitIntoItems"),
    )


def _credential_kind(form: Form) -> Any:
    form.ignore("genericAuthType", "nodeCredentialType")
    match form.choice("authentication", "none", "genericCredentialType", "predefinedCredentialType"):
        case "genericCredentialType":
            return form.choice("genericAuthType", *_GENERIC_TYPES)
        case "predefinedCredentialType":
            return form.fixed("nodeCredentialType", "")
    return None


def _credential(form: Form, kind: str | None) -> Credential | None:
    """n8n's credential only lends its name. What is sent follows from the type of ours."""
    if kind is None:
        return None
    schema = form.setup.executor.registry.schema("a2a")
    with form.setup.findings.caught(form.node.name):
        credential = form.setup.keyring.find(form.node.credentials.get(kind), schema, _GENERIC_TYPES.get(kind))
        if credential is None or credential.type not in (*_GENERIC_TYPES.values(), "tls"):
            raise invalid("", f"needs a credential of one of the types {', '.join(_GENERIC_TYPES.values())}")
        return credential
    return None
