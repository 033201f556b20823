"""Folds events and snapshots, in whatever order they come, into this turn's answer. Pure."""

from connector.a2a.answer.previous_turn import PreviousTurn
from connector.a2a.answer.sources import Artifacts, Series
from connector.a2a.model import (
    NOTHING,
    TERMINAL,
    TURN_ENDED,
    ArtifactUpdate,
    Content,
    Event,
    Json,
    Message,
    Status,
    StatusUpdate,
    Task,
)

_NO_STATUS = Status(None)


class Assembly:
    """`message_id` is the message that began the turn, and `earlier` the task as it stood before it."""

    def __init__(
        self, text_source: str = "auto", message_id: str | None = None, earlier: PreviousTurn | None = None
    ) -> None:
        self.task_id: str | None = None
        self.context_id: str | None = None
        self.status = _NO_STATUS
        self.metadata: Json | None = None
        self.bare_messages = 0
        """How many messages have come with no task or status. The turn counts as completed until one does."""
        self.stale = False
        """Whether the last status seen was still the earlier turn's."""
        self._distrusts_earlier_status = earlier is not None
        self._text_source = text_source
        self._message_id = message_id
        self._earlier = earlier
        self._artifacts = Artifacts()
        self._messages = Series()
        self._progress = Series()

    @property
    def state(self) -> str | None:
        return "completed" if self.bare_messages else self.status.state

    @property
    def turn_ended(self) -> bool:
        return self.state in TURN_ENDED

    @property
    def stateless(self) -> bool:
        """Whether the agent has given a status, and no state that we know in it."""
        return self.status is not _NO_STATUS and self.state is None

    @property
    def has_answer(self) -> bool:
        """Progress notes alone do not count: they stand in for an answer only when nothing better can be had."""
        return self._artifacts.filled or self._messages.filled or bool(self._closing())

    def content(self) -> Content:
        if self._text_source == "lastMessage":
            return self._closing() or self._messages.last or self._progress.last
        if self._artifacts.filled or self._text_source == "artifacts":
            return self._artifacts.content()
        return self._closing() or (self._messages if self._messages.filled else self._progress).content()

    def last_words(self) -> Content:
        """Where the reason for a failure may be."""
        return self.status.content or self._messages.last or self._artifacts.content() or self._progress.last

    def is_earlier(self, status: Status) -> bool:
        """Whether a fetched status is still the one from before this turn."""
        return bool(self._distrusts_earlier_status and self._earlier and self._earlier.has_status(status))

    def accept_a_repeated_status(self) -> None:
        """A status with no message id or timestamp that stays the same may be the same question, asked again."""
        if self._earlier and not self._earlier.identified:
            self._distrusts_earlier_status = False

    def forget_an_empty_success(self) -> None:
        """For when the stored task has failed: Agno ends a failed run's stream as completed, with nothing in it."""
        if self.state == "completed" and not self.has_answer and not self._progress.filled:
            self.status = Status("working")

    def apply(self, event: Event) -> str | None:
        """Returns the text that the event added to the end of the answer, or None if it may have changed more."""
        if not self.task_id:
            self.task_id = event.task_id or None
        if not self.context_id:
            self.context_id = event.context_id or None
        if type(event) is ArtifactUpdate:
            if self._artifacts.filled and not self._earlier and self._text_source == "auto":
                return self._artifacts.add(event.artifact_id, event.content, event.append)
            return self._add_chunk(event)
        assert not isinstance(event, ArtifactUpdate)
        if event.metadata:
            self.metadata = (self.metadata or {}) | event.metadata
        if isinstance(event, Message):
            return self._add_message(event)
        if isinstance(event, StatusUpdate):
            return self._update_status(event.status)
        self._adopt(event)
        return None

    def _closing(self) -> Content:
        return self.status.content if self.status.state in TURN_ENDED else NOTHING

    def _add_chunk(self, chunk: ArtifactUpdate) -> str | None:
        self.stale, self.bare_messages = False, 0
        key, shown_before = chunk.artifact_id, self._artifacts.filled
        if self._earlier and chunk.append and key in self._earlier.contents and key not in self._artifacts:
            self._artifacts.add(key, self._earlier.contents[key], False)
            shown_before = False
        added = self._artifacts.add(key, chunk.content, chunk.append)
        if self._text_source == "lastMessage":
            return ""
        return added if shown_before else None

    def _add_message(self, message: Message) -> str | None:
        bare = self.status is _NO_STATUS and not self._artifacts.filled
        if not message.from_agent and (not bare or message.id == self._message_id):
            return ""  # our own message, echoed; a reply that merely has the wrong role still counts
        self.stale = False
        self.bare_messages += bare
        shown_before = self._messages.filled
        added = self._messages.add(message.content)
        return self._as_shown(added if shown_before else None, outranked=bool(self._closing()))

    def _update_status(self, status: Status) -> str | None:
        closing_before = self._closing()
        if not self._take_status(status, from_snapshot=False):
            return ""
        added = None if status.state in TURN_ENDED else self._progress.add(self.status.content)
        if closing_before or status.state in TURN_ENDED:
            return self._as_shown(None, outranked=False)
        return self._as_shown(added, outranked=self._messages.filled)

    def _as_shown(self, added: str | None, *, outranked: bool) -> str | None:
        """What a change to the messages or statuses does to the answer."""
        if self._text_source == "lastMessage":
            return None
        return "" if outranked or self._artifacts.filled or self._text_source == "artifacts" else added

    def _take_status(self, status: Status, *, from_snapshot: bool) -> bool:
        self.bare_messages = 0
        earlier = self._earlier if self._distrusts_earlier_status else None
        self.stale = bool(earlier and (from_snapshot or earlier.identified) and earlier.has_status(status))
        if self.stale:
            if self.status is _NO_STATUS:
                self.status = Status("submitted")
            return False
        if earlier and not earlier.identified:
            self._distrusts_earlier_status = False  # the task has moved on, so its like would be a new status
        if self._earlier:
            status = self._earlier.without_the_question(status)
        if self.status.state in TERMINAL and status.state != self.status.state:
            return False  # a final state is never undone
        if status.state in TURN_ENDED and status.state == self.status.state and not status.content:
            return False  # the same ending again, without its words
        self.status = status
        return True

    def _adopt(self, task: Task) -> None:
        before = self.status
        taken = self._take_status(task.status, from_snapshot=True)
        turn_ended = task.status.state in TURN_ENDED and not self.stale
        if before.state in TERMINAL and not turn_ended and self.has_answer:
            return  # a store that lags behind the stream
        self._artifacts.adopt(self._of_this_turn(task.artifacts), turn_ended=turn_ended)
        opening = before is _NO_STATUS and not turn_ended
        said = self._said_in_this_turn(task.history, opening=opening) if task.history and not self.stale else []
        note = self.status.message if taken and not turn_ended and self.status.content else None
        if said:
            are_notes = not turn_ended and not self._messages.filled and bool(note or self._progress.filled)
            self._adopt_messages([*said, note] if note and note != said[-1] else said, are_notes=are_notes)
        elif note and not _same_note(self.status, before):
            self._progress.add(note.content)

    def _of_this_turn(self, artifacts: dict[str, Content]) -> dict[str, Content]:
        """An artifact that has not changed counts only if the stream has said it again."""
        earlier = self._earlier
        return {
            key: content
            for key, content in artifacts.items()
            if content
            and (not earlier or not earlier.has_artifact(key, content) or self._artifacts.begins(key, content))
        }

    def _said_in_this_turn(self, history: list[Message], *, opening: bool) -> list[Message]:
        asked = [index for index, message in enumerate(history) if not message.from_agent or self._is_ours(message)]
        ours = [index for index in asked if self._is_ours(history[index])]
        if opening and asked and not ours and self._message_id and history[asked[-1]].id:
            return []  # a new task may open with the conversation so far, and without our message
        start = (ours or asked or [-1])[-1] + 1
        since = self._earlier.unseen(history, start, surely_new=bool(ours)) if self._earlier else history[start:]
        return [message for message in since if message.from_agent and message.content]

    def _is_ours(self, message: Message) -> bool:
        return message.id is not None and message.id == self._message_id

    def _adopt_messages(self, messages: list[Message], *, are_notes: bool) -> None:
        """A history may lag, or be cut to its last entries, so what we heard stands if it covers more.

        The SDKs copy working statuses into it. Those stay notes, or they would outrank the ones still to come.
        """
        stored = Series(message.content for message in messages)
        ours, theirs = (
            (self._messages if self._messages.filled else self._progress).content().text,
            stored.content().text,
        )
        if len(ours) > len(theirs) and (ours.startswith(theirs) or ours.endswith(theirs)):
            return
        if are_notes:
            self._progress = stored
        else:
            self._messages = stored


def _same_note(status: Status, other: Status) -> bool:
    """Whether a poll has seen the same status again. Some agents stamp each reply anew, so the time is no guide."""
    return status.content == other.content
