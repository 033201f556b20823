"""What the error codes of single SDKs and hosts mean. Pure."""

from typing import Literal, NamedTuple

Meaning = Literal["busy", "sign_in"]
"""`busy` lets a message be sent again, so give it only where the host documents that nothing was started."""


class ErrorCode(NamedTuple):
    """One vendor's JSON-RPC error code. `status` and `text`, where given, must match too."""

    source: str
    code: int
    meaning: Meaning
    status: int | None = None
    text: str = ""


ERROR_CODES = (
    ErrorCode("AWS Bedrock AgentCore", -32054, "busy", status=409, text="please retry"),
    ErrorCode("Go SDK", -31401, "sign_in"),
    ErrorCode("Go SDK", -31403, "sign_in"),
)


def meaning_of(code: int | None, status: int | None, message: str) -> Meaning | None:
    for known in ERROR_CODES:
        if known.code == code and known.status in (None, status) and known.text in message.lower():
            return known.meaning
    return None
