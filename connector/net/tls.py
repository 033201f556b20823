"""TLS settings, and the SSL contexts that are made from them."""

import ssl
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from connector.errors import invalid


class Tls(NamedTuple):
    """Whether to check the server's certificate, and a credential's PEM texts."""

    validate: bool = True
    ca: str | None = None
    client_cert: str | None = None
    client_key: str | None = None


def ssl_context(tls: Tls) -> ssl.SSLContext | bool:
    """aiohttp's `ssl` argument."""
    if not tls.ca and not tls.client_cert:
        return tls.validate
    context = ssl.create_default_context()
    if not tls.validate:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if tls.ca:
        try:
            context.load_verify_locations(cadata=tls.ca)
        except (ssl.SSLError, TypeError):
            raise invalid("credential.ca", "is not a certificate in PEM form", "Paste the whole PEM text.") from None
    if tls.client_cert:
        _load_client_certificate(context, f"{tls.client_cert}\n{tls.client_key or ''}")
    return context


def _load_client_certificate(context: ssl.SSLContext, pem: str) -> None:
    with TemporaryDirectory() as private:  # the ssl module reads keys only from files
        path = Path(private, "client.pem")
        path.write_text(pem, encoding="utf-8")
        try:
            context.load_cert_chain(path, password="")  # without one, OpenSSL would ask on the terminal
        except ssl.SSLError:
            problem = "and clientKey are not a certificate and its unencrypted key in PEM form"
            raise invalid("credential.clientCert", problem, "Paste the whole PEM text of both.") from None
