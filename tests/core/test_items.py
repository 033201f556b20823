"""Items as callers give them."""

import base64

import pytest

from connector import ConnectorError
from connector.items import read_items

DATA = bytes(range(256)) + b"\xfb\xff\xfe\x00"
STANDARD = base64.b64encode(DATA).decode()


def binary_of(text):
    return read_items([{"binary": {"data": {"data": text}}}])[0]["binary"]["data"]["data"]


@pytest.mark.parametrize(
    "text",
    [
        STANDARD,
        STANDARD.rstrip("="),
        base64.urlsafe_b64encode(DATA).decode(),
        base64.encodebytes(DATA).decode(),
        base64.encodebytes(DATA).decode().replace("\n", "\r\n"),
        f"\t{STANDARD} ",
    ],
)
def test_base64_is_read_in_every_usual_spelling(text):
    assert binary_of(text) == DATA


@pytest.mark.parametrize("text", ["a", "not base64!", "aGk=aGk=", "é"])
def test_what_is_not_base64_is_refused_and_never_guessed_at(text):
    with pytest.raises(ConnectorError, match=r"items\[0\].binary.data.data: is not valid base64"):
        binary_of(text)
