"""The one inner model, whatever the version and binding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

RUNNING = frozenset({"submitted", "working"})
INTERRUPTED = frozenset({"input-required", "auth-required"})
FAILED = frozenset({"failed", "rejected", "canceled"})
TERMINAL = FAILED | {"completed"}
TURN_ENDED = INTERRUPTED | TERMINAL


@dataclass(slots=True)
class File:
    name: str | None
    mime_type: str | None
    data: bytes | None = None
    url: str | None = None


@dataclass(slots=True)
class Content:
    """What a list of parts holds, thoughts aside."""

    text: str = ""
    data: Sequence[Any] = ()
    files: Sequence[File] = ()

    def __bool__(self) -> bool:
        return bool(self.text or self.data or self.files)


NOTHING = Content()


@dataclass(slots=True)
class Message:
    id: str | None
    from_agent: bool
    content: Content
    task_id: str | None = None
    context_id: str | None = None
    metadata: Json | None = None


@dataclass(slots=True)
class Status:
    state: str | None
    """None when the agent gave none that we know."""
    message: Message | None = None
    timestamp: str | None = None

    @property
    def content(self) -> Content:
        """What the agent says in it. Some agents put the user's own message there."""
        return self.message.content if self.message and self.message.from_agent else NOTHING


@dataclass(slots=True)
class Task:
    task_id: str | None
    context_id: str | None
    status: Status
    artifacts: dict[str, Content] = field(default_factory=dict)
    history: list[Message] = field(default_factory=list)
    metadata: Json | None = None


@dataclass(slots=True)
class StatusUpdate:
    task_id: str | None
    context_id: str | None
    status: Status
    metadata: Json | None = None


@dataclass(slots=True)
class ArtifactUpdate:
    task_id: str | None
    context_id: str | None
    artifact_id: str | None
    content: Content
    append: bool


Event = Task | Message | StatusUpdate | ArtifactUpdate


@dataclass(slots=True)
class Part:
    """A part to send. `kind` is `text`, `data`, `bytes` (the value is a Blob) or `url`."""

    kind: str
    value: Any
    name: str | None = None
    mime_type: str | None = None
    metadata: Json | None = None


@dataclass(slots=True)
class Draft:
    """A message to send."""

    message_id: str
    parts: list[Part]
    from_agent: bool = False
    task_id: str | None = None
    context_id: str | None = None
    extras: Json = field(default_factory=dict)
    """Members that are spelled alike in every version, such as `metadata`."""


@dataclass(slots=True)
class SendOptions:
    blocking: bool
    output_modes: Sequence[str]
    history_length: int | None = None
    metadata: Json | None = None
    push_url: str | None = None


@dataclass(slots=True)
class PushConfig:
    task_id: str
    id: str | None = None
    url: str | None = None
    token: str | None = None
