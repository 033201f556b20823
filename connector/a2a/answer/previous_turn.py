"""A task as it stood before this turn's message, so that the answer can leave the earlier turns out."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

import orjson

from connector.a2a.model import INTERRUPTED, Content, Json, Message, Status, Task


@dataclass(slots=True)
class PreviousTurn:
    """Holds digests, so that it is small enough to store with a background execution."""

    status: str
    identified: bool
    """Whether the status has a message id or a timestamp. Without, a new one can look just like it."""
    artifacts: dict[str, str]
    messages: list[str]
    wordless: str | None = None
    """The status without its message, which the Python SDK moves to the history when the reply to it arrives."""
    question: str | None = None
    contents: dict[str, Content] = field(default_factory=dict)
    """The artifacts themselves, in case the stream appends to one. Not stored, since a stream is not either."""

    @classmethod
    def of(cls, task: Task) -> PreviousTurn:
        status = task.status
        said = [_message_digest(message) for message in task.history if message.from_agent]
        last = _message_digest(status.message) if status.message and status.message.from_agent else None
        return cls(
            _status_digest(status),
            bool(status.timestamp or (status.message and status.message.id)),
            {key: _digest(content) for key, content in task.artifacts.items()},
            [*said, last] if last and [last] != said[-1:] else said,
            _status_digest(Status(status.state, None, status.timestamp)) if status.timestamp else None,
            last if status.state in INTERRUPTED else None,
            task.artifacts,
        )

    def as_json(self) -> Json:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "contents"}

    def has_status(self, status: Status) -> bool:
        return _status_digest(status) in (self.status, self.wordless)

    def without_the_question(self, status: Status) -> Status:
        """Some agents change only the state, and leave the question that has been answered in the status."""
        if status.message and status.state not in INTERRUPTED and _message_digest(status.message) == self.question:
            return Status(status.state, None, status.timestamp)
        return status

    def has_artifact(self, artifact_id: str, content: Content) -> bool:
        return artifact_id in self.artifacts and self.artifacts[artifact_id] == _digest(content)

    def unseen(self, history: list[Message], start: int, *, surely_new: bool) -> list[Message]:
        """The history from `start`, less the earlier turns' messages. They are counted, since words can be said again.

        Where `start` is known to follow this turn's message, only an id can show that a message is an earlier one.
        """
        seen = Counter(self.messages)
        seen.subtract(_message_digest(message) for message in history[:start] if message.from_agent)
        new = []
        for message in history[start:]:
            digest = _message_digest(message)
            seen[digest] -= 1
            if seen[digest] < 0 or (surely_new and not message.id):
                new.append(message)
        return new


def _status_digest(status: Status) -> str:
    return _digest(status.content, status.state, status.timestamp, status.message and status.message.id)


def _message_digest(message: Message) -> str:
    return _digest(message.content, message.id)


def _digest(content: Content, *marks: Any) -> str:
    files = [(file.name, file.url, hashlib.sha256(file.data or b"").hexdigest()) for file in content.files]
    text = orjson.dumps([content.text, content.data, files, marks], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()[:32]
