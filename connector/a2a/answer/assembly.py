"""Builds one turn's answer from events and task snapshots, which may arrive in any order."""

from connector.a2a.answer.previous_turn import PreviousTurn
from connector.a2a.answer.sources import Artifacts, MessageSequence
from connector.a2a.model import (
    NO_STATUS,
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


class Assembly:
    """A turn's answer so far. `message_id` is the message that began the turn, and `previous` the task before it."""

    def __init__(
        self, text_source: str = "auto", message_id: str | None = None, previous: PreviousTurn | None = None
    ) -> None:
        self.task_id: str | None = None
        self.context_id: str | None = None
        self.status = NO_STATUS
        self.metadata: Json | None = None
        self.bare_messages = 0  # messages with no task or status around them; they count as a completed turn
        self.stale = False  # whether the last status was still the previous turn's
        self._ignores_previous_status = previous is not None
        self.ending_states = TURN_ENDED
        self._text_source = text_source
        self._message_id = message_id
        self._previous = previous
        self._artifacts = Artifacts()
        self._messages = MessageSequence()
        self._notes = MessageSequence()

    @property
    def state(self) -> str | None:
        return "completed" if self.bare_messages else self.status.state

    @property
    def turn_ended(self) -> bool:
        return self.state in self.ending_states

    @property
    def stateless(self) -> bool:
        """Whether the agent has given a status, and no state that we know in it."""
        return self.status is not NO_STATUS and self.state is None

    @property
    def has_answer(self) -> bool:
        """Whether there is content other than progress notes, which are the answer only as a last resort."""
        return self._artifacts.filled or self._messages.filled or bool(self._final_message())

    def content(self) -> Content:
        if self._text_source == "lastMessage":
            return self._final_message() or self._messages.last or self._notes.last
        if self._artifacts.filled or self._text_source == "artifacts":
            return self._artifacts.content()
        return self._final_message() or self._messages_or_notes()

    def failure_reason(self) -> Content:
        """The content that most likely says why the task failed."""
        return self.status.content or self._messages.last or self._artifacts.content() or self._notes.last

    def is_previous_status(self, status: Status) -> bool:
        """Whether a fetched status is still the one from before this turn."""
        return bool(self._ignores_previous_status and self._previous and self._previous.has_status(status))

    def accept_a_repeated_status(self) -> None:
        """Takes an unchanged status as new if it has no message id or timestamp: the question may be asked again."""
        if self._previous and not self._previous.identified:
            self._ignores_previous_status = False

    def forget_an_empty_success(self) -> None:
        """Undoes a `completed` that had no content. Some agents end the stream of a failed task that way."""
        if self.state == "completed" and not self.has_answer and not self._notes.filled:
            self.status = Status("working")

    def apply(self, event: Event) -> str | None:
        """Returns the text that the event added to the end of the answer, or None if it may have changed more."""
        if not self.task_id:
            self.task_id = event.task_id or None
        if not self.context_id:
            self.context_id = event.context_id or None
        if type(event) is ArtifactUpdate:
            if self._artifacts.filled and not self._previous and self._text_source == "auto":
                return self._artifacts.add(event.artifact_id, event.content, event.append)
            return self._add_chunk(event)
        assert not isinstance(event, ArtifactUpdate)
        if event.metadata:
            self.metadata = (self.metadata or {}) | event.metadata
        if isinstance(event, Message):
            return self._add_message(event)
        if isinstance(event, StatusUpdate):
            return self._update_status(event.status)
        self._apply_snapshot(event)
        return None

    def _final_message(self) -> Content:
        return self.status.content if self.status.state in TURN_ENDED else NOTHING

    def _messages_or_notes(self) -> Content:
        return (self._messages if self._messages.filled else self._notes).content()

    def _add_chunk(self, chunk: ArtifactUpdate) -> str | None:
        self.stale, self.bare_messages = False, 0
        key, shown_before = chunk.artifact_id, self._artifacts.filled
        if self._previous and chunk.append and key in self._previous.contents and key not in self._artifacts:
            self._artifacts.add(key, self._previous.contents[key], False)
            shown_before = False
        added = self._artifacts.add(key, chunk.content, chunk.append)
        if self._text_source == "lastMessage":
            return ""
        return added if shown_before else None

    def _add_message(self, message: Message) -> str | None:
        bare = self.status is NO_STATUS and not self._artifacts.filled
        if not message.from_agent and (not bare or message.id == self._message_id):
            return ""  # an echo of the sent message; a reply that only has the wrong role still counts
        self.stale = False
        self.bare_messages += bare
        shown_before = self._messages.filled
        added = self._messages.add(message.content)
        return self._visible_change(added if shown_before else None, hidden=bool(self._final_message()))

    def _update_status(self, status: Status) -> str | None:
        had_final_message = self._final_message()
        if not self._take_status(status, from_snapshot=False):
            return ""
        added = None if status.state in TURN_ENDED else self._notes.add(self.status.content)
        if had_final_message or status.state in TURN_ENDED:
            return self._visible_change(None, hidden=False)
        return self._visible_change(added, hidden=self._messages.filled)

    def _visible_change(self, added: str | None, *, hidden: bool) -> str | None:
        """What `apply` returns for a change to the messages or statuses."""
        if self._text_source == "lastMessage":
            return None
        return "" if hidden or self._artifacts.filled or self._text_source == "artifacts" else added

    def _take_status(self, status: Status, *, from_snapshot: bool) -> bool:
        self.bare_messages = 0
        previous = self._previous if self._ignores_previous_status else None
        self.stale = bool(previous and (from_snapshot or previous.identified) and previous.has_status(status))
        if self.stale:
            if self.status is NO_STATUS:
                self.status = Status("submitted")
            return False
        if previous and not previous.identified:
            self._ignores_previous_status = False  # the task has moved on, so an equal status would now be a new one
        if self._previous:
            status = self._previous.without_the_question(status)
        if self.status.state in TERMINAL and status.state != self.status.state:
            return False  # a final state is never undone
        if status.state in TURN_ENDED and status.state == self.status.state and not status.content:
            return False  # the same ending again, without its message
        self.status = status
        return True

    def _apply_snapshot(self, task: Task) -> None:
        before = self.status
        taken = self._take_status(task.status, from_snapshot=True)
        turn_ended = task.status.state in TURN_ENDED and not self.stale
        if before.state in TERMINAL and not turn_ended and self.has_answer:
            return  # a store that lags behind the stream
        self._artifacts.apply_snapshot(self._artifacts_of_this_turn(task.artifacts), turn_ended=turn_ended)
        opening = before is NO_STATUS and not turn_ended
        replies = self._messages_of_this_turn(task.history, opening=opening) if task.history and not self.stale else []
        note = self.status.message if taken and not turn_ended and self.status.content else None
        if replies:
            are_notes = not turn_ended and not self._messages.filled and bool(note or self._notes.filled)
            self._replace_messages([*replies, note] if note and note != replies[-1] else replies, are_notes=are_notes)
        elif note and note.content != before.content:  # not by timestamp: some agents renew it on each poll
            self._notes.add(note.content)

    def _artifacts_of_this_turn(self, artifacts: dict[str, Content]) -> dict[str, Content]:
        """Leaves out the artifacts that this turn did not change, unless the stream has sent them again."""
        previous = self._previous
        return {
            key: content
            for key, content in artifacts.items()
            if content
            and (not previous or not previous.has_artifact(key, content) or self._artifacts.has_start_of(key, content))
        }

    def _messages_of_this_turn(self, history: list[Message], *, opening: bool) -> list[Message]:
        sent = [index for index, message in enumerate(history) if message.id and message.id == self._message_id]
        from_user = [index for index, message in enumerate(history) if not message.from_agent]
        if opening and from_user and not sent and self._message_id and history[from_user[-1]].id:
            return []  # a new task may start with the conversation so far, and without the sent message
        start = (sent or from_user or [-1])[-1] + 1
        since = self._previous.unseen(history, start, surely_new=bool(sent)) if self._previous else history[start:]
        return [message for message in since if message.from_agent and message.content]

    def _replace_messages(self, messages: list[Message], *, are_notes: bool) -> None:
        """Takes a history's messages, unless the stream has brought more: a history may lag, or be cut short.

        The SDKs copy progress notes into the history. They stay notes, or they would hide the notes still to come.
        """
        stored = MessageSequence(message.content for message in messages)
        held, fetched = self._messages_or_notes().text, stored.content().text
        if len(held) > len(fetched) and (held.startswith(fetched) or held.endswith(fetched)):
            return
        if are_notes:
            self._notes = stored
        else:
            self._messages = stored
