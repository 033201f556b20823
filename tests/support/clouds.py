"""Stand-ins for the clouds' sign-in, on loopback, and a fixture that keeps the vendors' libraries there."""

import base64
import hashlib
import hmac
import json
import os
import re
import socket
import time
from functools import cache
from ipaddress import ip_address
from urllib.parse import quote

import pytest
from aiohttp import web
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

ARN = "arn:aws:bedrock-agentcore:eu-west-1:123456789012:runtime/demo-abc1234567"
RUNTIME_PATH = f"/runtimes/{quote(ARN, safe='')}/invocations"
AWS = {"type": "aws", "accessKeyId": "AKIDTEST", "secretAccessKey": "aws-secret"}
_CLOUD_VARIABLE = re.compile(r"(AWS|BOTO|GOOGLE|GCE|CLOUDSDK|AZURE|IDENTITY|MSI|IMDS)_|.*_PROXY$", re.IGNORECASE)


@pytest.fixture
def no_cloud(monkeypatch, tmp_path):
    """No identity, no proxy, and no socket to anywhere but loopback. Google's library reads its part at import."""
    for name in list(filter(_CLOUD_VARIABLE.match, os.environ)):
        monkeypatch.delenv(name)
    attempts, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def check(host):
        if not (re.fullmatch(r"[\d.]+", host) and ip_address(host).is_loopback):
            attempts.append(host)
            raise OSError(f"{host} is not loopback")

    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *more, **named: check(host) or look_up(host, *more, **named)
    )
    monkeypatch.setattr(socket.socket, "connect", lambda self, address: check(address[0]) or connect(self, address))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unused.getsockname()[1]}"
        settings = {
            "HOME": str(tmp_path),
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "GCE_METADATA_IP": nowhere,
            "GCE_METADATA_HOST": nowhere,
            "AZURE_POD_IDENTITY_AUTHORITY_HOST": f"http://{nowhere}",
            "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield
    assert attempts == []


def has_aws_signature(request, body, secret=AWS["secretAccessKey"]):
    """Signature Version 4 for AgentCore in the ARN's region, worked out again from what came over the wire."""
    given = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=\w+/(\d{8}/eu-west-1/bedrock-agentcore/aws4_request), "
        r"SignedHeaders=(\S+), Signature=(\w+)",
        request.headers.get("Authorization", ""),
    )
    if not given:
        return False
    scope, names, signature = given.groups()
    path, _, query = request.raw_path.partition("?")
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    lines = [request.method, quote(path), "&".join(sorted(query.split("&"))), headers, names, _sha256(body)]
    text = "\n".join(["AWS4-HMAC-SHA256", request.headers["X-Amz-Date"], scope, _sha256("\n".join(lines).encode())])
    key = f"AWS4{secret}".encode()
    for step in [*scope.split("/"), text]:
        key = hmac.digest(key, step.encode(), "sha256")
    return key.hex() == signature


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


@cache
def _rsa_key():
    return rsa.generate_private_key(65537, 2048)


def _decoded(text):
    return base64.urlsafe_b64decode(text + "==")


class Issuer:
    """Every cloud's token endpoints. Only the newest token is valid; `asked` has what each one was given for."""

    def __init__(self):
        self.asked, self.token, self.url = [], None, None

    def accepts(self, request):
        return self.token is not None and request.headers.get("Authorization") == f"Bearer {self.token}"

    def expire(self):
        self.token = None

    def google(self, **more):
        pem = _rsa_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        key = {"type": "service_account", "client_email": "me@example.test", "private_key": pem.decode()}
        key |= {"project_id": "test", "token_uri": f"{self.url}/google"}
        return {"type": "google", "serviceAccountKey": json.dumps(key), **more}

    def azure(self):
        return {"type": "azure", "tenantId": "t1", "clientId": "me", "clientSecret": "az-secret", "authority": self.url}

    async def handle(self, request):
        form = await request.post()
        if request.path == "/google" and form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            signed, _, signature = form["assertion"].rpartition(".")
            _rsa_key().public_key().verify(_decoded(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
            claims = json.loads(_decoded(signed.split(".")[1]))
            assert (claims["aud"], claims["iss"]) == ("https://oauth2.googleapis.com/token", "me@example.test")
            if "target_audience" in claims:
                return web.json_response({"id_token": self._issue(claims["target_audience"])})
            return web.json_response({"access_token": self._issue(claims["scope"]), "expires_in": 3600})
        if request.path == "/t1/oauth2/v2.0/token" and form.get("client_secret") == "az-secret":
            return web.json_response({"access_token": self._issue(form["scope"]), "expires_in": 3599})
        if request.path == "/azure-machine" and request.headers["X-IDENTITY-HEADER"] == "local":
            token = self._issue(request.query["resource"])
            return web.json_response({"access_token": token, "expires_on": int(time.time()) + 3600})
        if request.path == "/aws-machine":
            keys = {"AccessKeyId": "ASIATEST", "SecretAccessKey": AWS["secretAccessKey"], "Token": self._issue("aws")}
            return web.json_response(keys | {"Expiration": "2999-01-01T00:00:00Z"})
        return web.json_response({"error": "invalid_client"}, status=401)

    def _issue(self, purpose):
        self.asked.append(purpose)
        claims = json.dumps({"exp": int(time.time()) + 3600, "serial": len(self.asked)}).encode()
        self.token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"
        return self.token


@pytest.fixture
async def issuer(no_cloud, aiohttp_raw_server):
    running = Issuer()
    running.url = str((await aiohttp_raw_server(running.handle)).make_url("")).rstrip("/")
    return running
