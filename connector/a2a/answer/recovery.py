"""What to do next to get a turn's whole answer. A state machine with no I/O; `follow` carries its steps out."""

from enum import Enum, auto

from connector.a2a.answer.assembly import Assembly
from connector.a2a.model import FAILED, TURN_ENDED, Task
from connector.a2a.wire.errors import says_no_such_task, says_unsupported
from connector.errors import ConnectorError, cause_of
from connector.net.faults import Fault, outcome_unknown

_STRIKES = 3
_LONGEST_PAUSE = 60.0
# How long a stream that stays open is heard out after the turn has ended, since content can follow the final status.
_LINGER, _LINGER_FOR_AN_ANSWER, _LINGER_AFTER_ONE_MESSAGE = 0.25, 1.0, 5.0


class Step(Enum):
    LISTEN = auto()
    """Wait for events, for at most the given time."""
    PEEK = auto()
    """Fetch the task while still listening."""
    POLL = auto()
    """Fetch the task after the given pause."""
    CONFIRM = auto()
    """The same, for a turn that has ended and whose answer is in doubt."""
    DONE = auto()


class Recovery:
    def __init__(self, assembly: Assembly, poll_seconds: float, idle_seconds: float, *, backs_off: bool) -> None:
        self.listening = False
        self.count = 0
        """How often the answer had to be fetched because a stream did not bring it."""
        self.last_fault: Fault | None = None
        self._assembly = assembly
        self._poll_seconds, self._idle_seconds, self._backs_off = poll_seconds, idle_seconds, backs_off
        self._streamed = self._silent = self._cut = self._damaged = self._repeats = self._confirmed = False
        self._pause = 0.0
        self._misses = self._stateless_looks = self._stale_looks = self._confirmations = 0

    def opened(self, *, streamed: bool, subscription: bool = False) -> None:
        """A subscription may repeat or drop chunks, so its content stands only until the task can be fetched."""
        self.listening, self._streamed, self._repeats = True, streamed, subscription
        self._pause = 0 if streamed else self._poll_seconds

    def heard(self) -> None:
        self._silent = False

    def fell_silent(self, *, damaged: bool) -> None:
        self._silent = True
        if self._assembly.turn_ended:
            self.closed(damaged=damaged)

    def closed(self, *, damaged: bool, cut: Fault | None = None) -> None:
        assembly = self._assembly
        self.listening, self._damaged, self.last_fault = False, damaged, cut
        if cut:
            self._cut = True
            if assembly.bare_messages > 1:
                assembly.bare_messages = 0  # a message for each token, and the last may not have come
        self.count += self._streamed and not assembly.turn_ended

    def peeked(self, task: Task | None) -> bool:
        """Whether to take the task in place of the stream. One still running would double what the stream brings."""
        self._silent = False
        if task is None or task.status.state not in TURN_ENDED or self._assembly.is_earlier(task.status):
            return False
        self.listening, self._confirmed = False, True
        self.count += 1
        return True

    def fetched(self, task: Task) -> None:
        """Call it before the task is applied."""
        assembly, state = self._assembly, task.status.state
        self._looked(None)
        self._misses = 0
        self._stateless_looks = 0 if state else self._stateless_looks + 1
        self._stale_looks += assembly.is_earlier(task.status)
        if self._stale_looks >= _STRIKES:
            assembly.accept_a_repeated_status()
        self._confirmed = state in TURN_ENDED and not assembly.is_earlier(task.status)
        if self._confirmed and state == "failed":
            assembly.forget_an_empty_success()

    def fetch_failed(self, fault: Fault) -> None:
        """A transient fault is outlasted, since the task goes on meanwhile. Any other is believed the third time."""
        self._looked(fault)
        self._misses += not fault.transient
        if self._misses < _STRIKES or self._assembly.turn_ended:
            return
        if not says_no_such_task(fault) and not says_unsupported(fault):
            raise fault
        if self._cut or self._damaged or not self._assembly.stateless:
            raise _lost(fault)
        self._stateless_looks = _STRIKES  # the reply was whole, and is all that there is

    def _looked(self, fault: Fault | None) -> None:
        self.last_fault = fault
        self._confirmations += self._assembly.turn_ended
        grown = min(self._pause * 1.5, _LONGEST_PAUSE) if self._backs_off else 0
        self._pause = max(self._poll_seconds, grown, (fault and fault.retry_after) or 0)

    def next(self) -> tuple[Step, float]:
        """The step, and its time in seconds. Raises when the answer cannot be had."""
        assembly = self._assembly
        if self.listening and not assembly.turn_ended:
            return (Step.PEEK, 0) if self._silent and assembly.task_id else (Step.LISTEN, self._idle_seconds)
        if self.listening:
            return Step.LISTEN, min(self._linger(), self._idle_seconds)
        if assembly.turn_ended:
            return self._after_the_end()
        if not assembly.task_id:
            return self._without_a_task()
        return (Step.DONE, 0) if self._stateless_looks >= _STRIKES else (Step.POLL, self._pause)

    def _linger(self) -> float:
        if messages := self._assembly.bare_messages:
            return _LINGER_AFTER_ONE_MESSAGE if messages == 1 else self._idle_seconds
        return _LINGER_FOR_AN_ANSWER if self._lacks_words() else _LINGER

    def _lacks_words(self) -> bool:
        assembly = self._assembly
        return not (assembly.status.content if assembly.state in FAILED else assembly.has_answer)

    def _after_the_end(self) -> tuple[Step, float]:
        if self._confirmed:
            return Step.DONE, 0
        in_doubt = (self._streamed and self._lacks_words()) or (self._cut and self._assembly.bare_messages > 0)
        wanted = _STRIKES if self._damaged or self._repeats else in_doubt
        if self._assembly.task_id and self._confirmations < wanted:
            return Step.CONFIRM, self._poll_seconds if self._confirmations else 0
        if self._damaged:
            cause = "Part of the agent's reply was not valid JSON, and its task could not be fetched in its place"
            raise ConnectorError("invalid_response", cause, "partialText has the rest. Check the agent's log.")
        return Step.DONE, 0

    def _without_a_task(self) -> tuple[Step, float]:
        if self._assembly.state is None and not self.last_fault and not self._damaged:
            return Step.DONE, 0
        cause = "The agent's reply ended before its answer did, and named no task"
        raise outcome_unknown(self.last_fault or ConnectorError("invalid_response", cause, ""))


def _lost(fault: Fault) -> ConnectorError:
    return ConnectorError(
        "task_lost",
        f"The agent no longer knows the task, or cannot be asked for it. {cause_of(fault)}",
        "It may have restarted, or keep no tasks. Send the message again if running it twice does no harm.",
        details=fault.details,
    )
