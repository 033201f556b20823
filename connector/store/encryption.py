"""Encryption of everything that callers and agents say. These derivations are part of the stored format."""

import hmac
from base64 import urlsafe_b64encode
from typing import Any

import orjson
from cryptography.fernet import Fernet

from connector.errors import invalid

KEY_VARIABLE = "A2A_CONNECTOR_ENCRYPTION_KEY"
_SHORTEST_KEY = 32


class Cipher:
    """Encrypts stored values and makes keyed digests."""

    def __init__(self, key: str, source: str = KEY_VARIABLE) -> None:
        self._key = key.strip().encode(errors="surrogateescape")
        if len(self._key) < _SHORTEST_KEY:
            hint = "Use a random key, such as the output of `openssl rand -base64 32`."
            raise invalid(source, f"must have at least {_SHORTEST_KEY} characters", hint)
        self._fernet = Fernet(urlsafe_b64encode(hmac.digest(self._key, b"seal", "sha256")))

    def seal(self, value: Any) -> str:
        return self._fernet.encrypt(orjson.dumps(value)).decode()

    def unseal(self, sealed: str) -> Any:
        return orjson.loads(self._fernet.decrypt(sealed))

    def digest(self, purpose: str, value: str = "") -> str:
        """A keyed hash, for looking a value up without storing it."""
        return hmac.digest(self._key, f"{purpose}:{value}".encode(errors="surrogateescape"), "sha256").hex()

    def push_secret(self, execution_id: str, item: int) -> str:
        """Names an item and proves that we issued it, so that any worker can check it and none stores it."""
        target = f"{execution_id}-{item}"
        return f"{target}-{self.digest('push', target)[:32]}"

    def push_target(self, secret: str) -> tuple[str, int] | None:
        target, _, proof = secret.rpartition("-")
        if not secret.isascii() or not hmac.compare_digest(proof, self.digest("push", target)[:32]):
            return None
        execution_id, _, item = target.partition("-")
        return execution_id, int(item)
