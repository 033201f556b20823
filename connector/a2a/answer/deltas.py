"""A turn's events as the caller sees them: shaped, with deltas, and with `final` on the last one alone. Pure."""

from connector.a2a.answer.assembly import Assembly
from connector.a2a.answer.formats import brought_by, chunk_json, event_json
from connector.a2a.model import ArtifactUpdate, Event, Json, Status, StatusUpdate
from connector.limits import Limits

_EVENT_OVERHEAD = 600  # an event is charged for its shaped form, since a tiny one grows most


class Printer:
    """Turns an answer's changes into deltas: clear on a reset, append the delta, and the result is the answer's text.

    A change in the middle of the text resets it and sends all of it again. An agent that writes to two artifacts in
    turn would make that quadratic, so resets are paid for from an allowance that each event tops up.
    """

    _ALLOWANCE_PER_EVENT = 256

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._shown: list[str] = []
        self._behind = False
        self._allowance = 1 << 20

    def after(self, added: str | None, brought: int) -> tuple[str, bool]:
        """The delta and reset for what `Assembly.apply` returned, for an event with `brought` characters of text."""
        self._allowance += self._ALLOWANCE_PER_EVENT + 2 * brought
        if added is not None and not self._behind:
            self._shown.append(added)
            return added, False
        self.fall_behind()
        return self.catch_up() if self._allowance > 0 else ("", False)

    def fall_behind(self) -> None:
        self._behind = True

    def catch_up(self) -> tuple[str, bool]:
        shown, text = "".join(self._shown), self._assembly.content().text
        self._shown, self._behind = [text], False
        self._allowance -= len(text)
        return (text[len(shown) :], False) if text.startswith(shown) else (text, True)


class EventBuffer:
    def __init__(self, assembly: Assembly, response_format: str, limits: Limits) -> None:
        self._assembly = assembly
        self._format = response_format
        self._limits = limits
        self._room = limits.max_bytes
        self._printer = Printer(assembly)
        self._waiting: list[Json] = []

    def record(self, event: Event, added: str | None, response: Json) -> None:
        """`added` is what `Assembly.apply` returned for the event."""
        if type(event) is ArtifactUpdate and self._format == "auto":
            brought = len(event.content.text)
            delta, reset = self._printer.after(added, brought)
            shaped = chunk_json(self._assembly, event, delta, reset)
        elif self._format == "full":
            shaped, brought, delta = response, 0, ""
        else:
            brought = len(brought_by(event).text)
            delta, reset = self._printer.after(added, brought) if self._format == "auto" else ("", False)
            shaped = event_json(self._assembly, self._format, event, delta, reset)
        self._waiting.append(shaped)
        self._room -= _EVENT_OVERHEAD + brought + len(delta)
        if self._room < 0:
            raise self._limits.too_large("The stream of events")

    def skip(self) -> None:
        """Notes a change that is not shown as an event, so that the next delta makes up for it."""
        self._printer.fall_behind()

    def take(self, *, hold_last: bool = False) -> list[Json]:
        """The events recorded since the last call. Hold the last one back while it may turn out to be final."""
        events = self._waiting
        self._waiting = [events.pop()] if hold_last and events else []
        return events

    def finish(self) -> list[Json]:
        """The remaining events. If the agent's last one has already gone out, a closing status is added."""
        assembly = self._assembly
        if self._format == "full":
            return self.take()
        if not self._waiting:
            closing = Status(assembly.state, assembly.status.message, assembly.status.timestamp)
            self._waiting.append(event_json(assembly, self._format, StatusUpdate(None, None, closing), "", False))
        last = self._waiting[-1]
        last["final"] = True
        if "state" in last:
            last["state"] = assembly.state or "unknown"
        if self._format == "auto":
            delta, reset = self._printer.catch_up()
            last["delta"], last["reset"] = (delta, True) if reset else (last["delta"] + delta, last["reset"])
        return self.take()
