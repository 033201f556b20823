"""What is made of a remote side's error reply."""

import pytest

from connector.net.faults import status_fault
from connector.net.redaction import redact


def test_an_error_that_is_nested_without_end_is_still_quoted():
    body = b'{"error":' * 900 + b'"no"' + b"}" * 900
    assert "answered HTTP 400" in status_fault("It", 400, {}, body).message


@pytest.mark.parametrize("header", ["1 Jan 99999999999999999999 00:00 GMT", "soon", "-1"])
def test_a_retry_after_that_makes_no_sense_is_ignored(header):
    fault = status_fault("It", 429, {"Retry-After": header}, b"")
    assert (fault.retry_after, fault.accepted) == (None, False)


@pytest.mark.parametrize(
    "echo",
    ["a/b+c&d=", "a%2Fb%2Bc%26d%3D", "a/b+c&amp;d=", r"a\/b+c&d=", r"a/b\u002Bc&d=", r"a/b+c&d\u003d"],
)
def test_a_secret_is_hidden_as_servers_escape_it(echo):
    assert redact(f"Bad key {echo}.", ["a/b+c&d="]) == "Bad key [redacted]."
