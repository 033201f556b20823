"""Checks and builds HTTP headers. Pure."""

import re
from base64 import b64encode
from typing import NamedTuple

from connector.errors import invalid

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_FRAMING_HEADERS = frozenset({"content-length", "transfer-encoding", "connection", "upgrade"})


class KeyPlace(NamedTuple):
    """Where an API key goes: `location` is `header`, `query` or `cookie`."""

    location: str
    name: str


def basic_auth(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()


def is_header_name(name: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(name)) and name.lower() not in _FRAMING_HEADERS


def checked_header(name: str, value: str, path: str) -> str:
    """The value as it will be sent. A pasted key often ends in a line break, which is dropped."""
    if not is_header_name(name):
        raise invalid(path, f"{name!r} is not a header that can be set")
    if _CONTROL.search(value := value.strip()):
        raise invalid(path, f"the value for {name} holds a line break or a control character")
    return value
