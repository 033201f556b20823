"""The user's encryption key, and the store's own keys, which are kept in the database under it."""

import hmac
import os
import secrets
from typing import Any

import sqlalchemy as sa

from connector.errors import invalid
from connector.store import tables
from connector.store.config import KEY_VARIABLE, StoreConfig
from connector.store.encryption import Cipher
from connector.store.errors import WrongKey
from connector.store.folder import Folder

_SHORTEST_KEY = 32
_KEY_BYTES = 32


class UserKey:
    """The key from the variable or the key file. It encrypts only the store's own keys."""

    def __init__(self, text: str, source: str = KEY_VARIABLE) -> None:
        self.secret = text.strip().encode(errors="surrogateescape")
        if len(self.secret) < _SHORTEST_KEY:
            hint = "Use a random key, such as the output of `openssl rand -base64 32`."
            raise invalid(source, f"must have at least {_SHORTEST_KEY} characters", hint)
        self._cipher = Cipher(self.secret, [hmac.digest(self.secret, b"wrap", "sha256")])
        self.check = self._cipher.digest("check")

    def wrap(self, cipher: Cipher) -> dict[str, Any]:
        """The values for the `store` table."""
        keys = {"digest": cipher.digest_key.hex(), "data": [key.hex() for key in cipher.data_keys]}
        return {"key_check": self.check, "keyring": self._cipher.encrypt_text(keys)}

    def unwrap(self, keyring: str) -> Cipher:
        keys = self._cipher.decrypt(keyring)
        return Cipher(bytes.fromhex(keys["digest"]), [bytes.fromhex(key) for key in keys["data"]])


def new_data_key() -> bytes:
    return os.urandom(_KEY_BYTES)


def find_key(config: StoreConfig, stored_check: str | None) -> UserKey:
    """The key that fits the stored check. A key file is made only for a new database."""
    if config.in_memory:
        return UserKey(secrets.token_hex())
    key = UserKey(config.encryption_key) if config.encryption_key else _file_key(Folder(config.data_dir), stored_check)
    if key is None or stored_check not in (None, key.check):
        raise WrongKey
    return key


def _file_key(folder: Folder, stored_check: str | None) -> UserKey | None:
    if stored_check is None:
        folder.make_key(folder.key)
    elif (text := folder.read_key(folder.next_key)) and UserKey(text, str(folder.next_key)).check == stored_check:
        folder.use_next_key()  # `rekey` was stopped between its commit and this step
    text = folder.read_key(folder.key)
    return None if text is None else UserKey(text, str(folder.key))


def create_keyring(connection: sa.Connection, key: UserKey, digest_key: bytes | None = None) -> None:
    cipher = Cipher(digest_key or os.urandom(_KEY_BYTES), [new_data_key()])
    connection.execute(tables.store.update().values(key.wrap(cipher)))
