"""The interface that every binding implements."""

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
    def room(self) -> int:
        """How many more bytes may arrive before `read` raises `too_large`. Raise it for bytes that were not kept."""

    @room.setter
    def room(self, size: int) -> None: ...

    @property
    def damaged(self) -> bool:
        """Whether something that may have been a response was skipped as unreadable."""

    async def read(self) -> list[Json]:
        """Waits for a response or the end; raises a Fault if the connection breaks. Cancelling it loses nothing."""

    def close(self) -> None: ...


class Binding(Protocol):
    """Carries requests to an agent."""

    async def open(self, endpoint: Endpoint, request: Request, access: Access, extensions: list[str]) -> Responses:
        """Sends the request once. A protocol error is an AgentError, or a response with `error`."""
