"""Decides when a task's answer is complete. Pure.

Workers publish the final status before the artifact, and the broker delivers in any order. So events only say when to
fetch the task, and after its final status we wait a while for its artifacts.
"""

from collections.abc import Collection

from connector.a2a.answer.assembly import Assembly
from connector.a2a.answer.previous_turn import PreviousTurn
from connector.a2a.model import Status, Task

_STORE_LAG_SECONDS = 0.05


class Completion:
    """Compares the artifact events that have arrived with the task that the broker has stored."""

    def __init__(self, message_id: str, previous: PreviousTurn | None, text_source: str, artifact_wait: float) -> None:
        self.assembly = Assembly(text_source)
        """The answer in the task that was fetched last."""
        self._message_id = message_id
        self._previous = previous
        self._text_source = text_source
        self._artifact_wait = artifact_wait
        self._started: set[str] = set()
        self._closed: set[str] = set()
        self._give_up_at: float | None = None
        """When to stop waiting for artifacts, once the task has stopped running."""

    def on_artifact(self, artifact_id: str, *, last_chunk: bool, now: float) -> bool:
        """Records a chunk, and returns whether to fetch the task now."""
        self._started.add(artifact_id)
        if last_chunk:
            self._closed.add(artifact_id)
        if self._give_up_at is not None:
            self._give_up_at = now + self._artifact_wait
        return last_chunk

    @property
    def closed(self) -> frozenset[str]:
        """The artifacts whose last chunk has arrived."""
        return frozenset(self._closed)

    def on_task(self, task: Task, closed: Collection[str], asked_at: float) -> float | None:
        """Seconds until the next fetch: 0 if the answer is complete, None while the task is still running.

        `closed` and `asked_at` are from just before the task was fetched: it may lack whatever arrived since.
        """
        if task.status.message and task.status.message.id == self._message_id:
            task.status = Status("submitted")  # a message replaces the status's text, but leaves the old state
        self.assembly = Assembly(self._text_source, self._message_id, self._previous)
        self.assembly.apply(task)
        if not self.assembly.turn_ended:
            self._give_up_at = None
            return None
        if self._give_up_at is None:
            self._give_up_at = asked_at + self._artifact_wait
        if self.assembly.state == "canceled" or asked_at >= self._give_up_at or self._is_complete(task, set(closed)):
            return 0
        left = self._give_up_at - asked_at
        return left if self._closed <= task.artifacts.keys() else min(left, _STORE_LAG_SECONDS)

    def _is_complete(self, task: Task, closed: set[str]) -> bool:
        previous = self._previous
        new = {key for key, content in task.artifacts.items() if not (previous and previous.has_artifact(key, content))}
        return bool(closed) and new | self._started <= closed <= task.artifacts.keys()
