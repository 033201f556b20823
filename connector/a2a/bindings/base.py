"""What a binding must do. Recovery and shaping are written once, against this."""

from typing import Protocol

from connector.a2a.endpoint import Endpoint
from connector.a2a.model import Json
from connector.a2a.wire.writing import Request
from connector.net.auth.access import Access


class Responses(Protocol):
    """The responses to one request: one, or a stream. Each has the agent's JSON under `result` or `error`."""

    ended: bool
    """True once `read` has given everything."""

    @property
    def damaged(self) -> bool:
        """Whether something that may have been a response was skipped as unreadable."""

    async def read(self) -> list[Json]:
        """Waits for at least one response, or the end. It may be cancelled and called again with nothing lost.

        Raises a transient, accepted Fault when the connection breaks.
        """

    def close(self) -> None: ...


class Binding(Protocol):
    async def open(self, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]) -> Responses:
        """Sends the request once. It, or the first `read`, raises a Fault that says truly whether it was accepted.

        A protocol error is an AgentError, or a response with `error`.
        """

    async def close(self) -> None: ...
