"""Remembers a task as it was before this turn, so that the answer can leave out what previous turns produced."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

import orjson

from connector.a2a.model import INTERRUPTED, Content, Json, Message, Status, Task


@dataclass(slots=True)
class PreviousTurn:
    """Digests of a task's status, artifacts and messages. Executions store its fields, so they keep their names."""

    status: str
    identified: bool  # whether the status has a message id or a timestamp, which tell it from an equal new one
    artifacts: dict[str, str]
    messages: list[str]
    wordless: str | None = None  # the status without its message, which agents may move to the history
    question: str | None = None
    contents: dict[str, Content] = field(default_factory=dict)  # in case the stream appends to an artifact; not stored

    @classmethod
    def of(cls, task: Task) -> PreviousTurn:
        status = task.status
        replies = [_message_digest(message) for message in task.history if message.from_agent]
        last = _message_digest(status.message) if status.message and status.message.from_agent else None
        return cls(
            _status_digest(status),
            bool(status.timestamp or (status.message and status.message.id)),
            {key: _digest(content) for key, content in task.artifacts.items()},
            [*replies, last] if last and [last] != replies[-1:] else replies,
            _status_digest(Status(status.state, None, status.timestamp)) if status.timestamp else None,
            last if status.state in INTERRUPTED else None,
            task.artifacts,
        )

    def as_json(self) -> Json:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "contents"}

    def has_status(self, status: Status) -> bool:
        return _status_digest(status) in (self.status, self.wordless)

    def without_the_question(self, status: Status) -> Status:
        """Removes the answered question from the status. Some agents change only the state, and leave it there."""
        if status.message and status.state not in INTERRUPTED and _message_digest(status.message) == self.question:
            return Status(status.state, None, status.timestamp)
        return status

    def has_artifact(self, artifact_id: str, content: Content) -> bool:
        return artifact_id in self.artifacts and self.artifacts[artifact_id] == _digest(content)

    def unseen(self, history: list[Message], start: int, *, surely_new: bool) -> list[Message]:
        """The history from `start`, without previous turns' messages. They are counted, since a text can repeat.

        `surely_new` says that `start` follows this turn's message. Then only an id can show that a message is old.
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


def _digest(content: Content, *more: Any) -> str:
    files = [(file.name, file.url, hashlib.sha256(file.data or b"").hexdigest()) for file in content.files]
    text = orjson.dumps([content.text, content.data, files, more], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()[:32]
