"""A task as it stood before this turn's message, so that the answer can leave the earlier turns out."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import Any

import orjson

from connector.a2a.model import Content, Json, Message, Status, Task


@dataclass(slots=True)
class Earlier:
    """Holds digests, so that it is small enough to store with a background execution."""

    status: str
    identified: bool
    """Whether the status has a message id or a timestamp. Without, a new one can look just like it."""
    artifacts: dict[str, str]
    messages: list[str]
    contents: dict[str, Content] = field(default_factory=dict)
    """The artifacts themselves, in case the stream appends to one. Not stored, since a stream is not either."""

    @classmethod
    def of(cls, task: Task) -> Earlier:
        status = task.status
        said = [*task.history, status.message] if status.message else task.history
        return cls(
            _status_digest(status),
            bool(status.timestamp or (status.message and status.message.id)),
            {key: _digest(content) for key, content in task.artifacts.items()},
            [_message_digest(message) for message in said if message.from_agent],
            task.artifacts,
        )

    def as_json(self) -> Json:
        return {name: getattr(self, name) for name in ("status", "identified", "artifacts", "messages")}

    def has_status(self, status: Status) -> bool:
        return _status_digest(status) == self.status

    def has_artifact(self, artifact_id: str, content: Content) -> bool:
        return artifact_id in self.artifacts and self.artifacts[artifact_id] == _digest(content)

    def unseen(self, messages: list[Message]) -> list[Message]:
        seen = set(self.messages)
        return [message for message in messages if _message_digest(message) not in seen]


def _status_digest(status: Status) -> str:
    return _digest(status.content, status.state, status.timestamp, status.message and status.message.id)


def _message_digest(message: Message) -> str:
    return _digest(message.content, message.id)


def _digest(content: Content, *marks: Any) -> str:
    files = [(file.name, file.url, hashlib.sha256(file.data or b"").hexdigest()) for file in content.files]
    text = orjson.dumps([content.text, content.data, files, marks], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()[:32]
