"""Keeps secrets out of what is shown, also when the remote side echoes one."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

_SHORTEST_SECRET = 4  # hiding anything shorter would shred the message and protect nothing


def hidden(value: Any, secrets: Iterable[str]) -> Any:
    """A copy of the JSON value without the secrets, whether they are written plainly or as in a URL."""
    spellings = {
        spell(secret) for secret in secrets if len(secret) >= _SHORTEST_SECRET for spell in (str, quote, quote_plus)
    }
    return _hidden(value, sorted(spellings, key=len, reverse=True))


def _hidden(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {_hidden(key, secrets): _hidden(member, secrets) for key, member in value.items()}
    if isinstance(value, list):
        return [_hidden(member, secrets) for member in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, "[redacted]")
    return value
