"""What every Python test agent does, free of any SDK. `tests/support/agents.py` lists the behaviours.

Parts are plain dicts in A2A 1.0's spelling; each agent translates them for its SDK.
"""

import asyncio
import base64
from collections import Counter
from dataclasses import dataclass, field

RUNS = Counter()

CARD = {
    "name": "Test agent",
    "description": "Acts out the behaviour that a message's first word names. Grüße!",
    "version": "1.0.0",
    "capabilities": {"streaming": True, "pushNotifications": True},
    "defaultInputModes": ["text/plain", "application/json", "application/octet-stream"],
    "defaultOutputModes": ["text/plain", "application/json", "application/octet-stream"],
    "skills": [{"id": "echo", "name": "Echo", "description": "Sends the message back.", "tags": ["test"]}],
}
EXTENDED = {"name": "Test agent, extended"}
EXTENSIONS = [{"uri": "urn:test:one"}, {"uri": "urn:test:two"}]


@dataclass
class Turn:
    parts: list
    answers_question: bool
    extensions: list = field(default_factory=list)
    tenant: str | None = None

    @property
    def text(self):
        return "".join(part.get("text", "") for part in self.parts)


@dataclass
class Status:
    state: str
    text: str | None = None

    @property
    def final(self):
        return self.state != "working"


@dataclass
class Chunk:
    parts: list
    append: bool = False
    last: bool = True


@dataclass
class Reply:
    """A bare message, with no task."""

    parts: list


class OwnError(Exception):
    """Asks the agent to raise its SDK's error of this name."""


async def act(turn):
    """Yields one `Reply`, or the task's steps from `working` to the end of the turn."""
    RUNS[turn.text] += 1
    word, *arguments = turn.text.split() or [""]
    if word == "raise":
        raise OwnError(arguments[0])
    if word == "message" and not turn.answers_question:
        yield Reply(turn.parts)
        return
    yield Status("working")
    behaviour = forecast if turn.answers_question else BEHAVIOURS.get(word, echo)
    async for step in behaviour(turn, *arguments):
        yield step
        if isinstance(step, Status):
            return
    yield Status("completed")


async def echo(turn, *_):
    yield Chunk(turn.parts)


async def inspect(turn, *_):
    yield Chunk([{"data": {"parts": turn.parts, "extensions": sorted(turn.extensions), "tenant": turn.tenant or ""}}])


async def stream(_turn, count, pause, *_):
    for index in range(int(count)):
        await asyncio.sleep(float(pause))
        yield Chunk([{"text": f"{index} "}], append=index > 0, last=index == int(count) - 1)


async def ask(*_):
    yield Status("input-required", "Which city?")


async def forecast(turn, *_):
    yield Chunk([{"text": f"Sunny in {turn.text}"}])


async def work(_turn, seconds, *_):
    await asyncio.sleep(float(seconds))
    yield Chunk([{"text": "done"}])


async def hang(*_):
    yield await asyncio.Future()


async def fail(*_):
    yield Status("failed", "The agent gave up.")


async def file(*_):
    raw = base64.b64encode(bytes(range(256))).decode()
    yield Chunk([{"raw": raw, "filename": "bytes.bin", "mediaType": "application/octet-stream"}])


BEHAVIOURS = {behaviour.__name__: behaviour for behaviour in (inspect, stream, ask, work, hang, fail, file)}
