"""The size limit counts what a call holds, not what has passed through it."""

import pytest

from connector import Connector, Limits
from tests.support.calling import Caller
from tests.support.fake_agent import Stream
from tests.support.payloads import piece, says, task, update

ESSAY = "".join(f"Line {number} of the essay. " for number in range(800))
COPIES = [ESSAY[:end] for end in [*range(5, len(ESSAY), 60), len(ESSAY)]]  # about 3 MB in all


@pytest.fixture
async def call():
    async with Connector(limits=Limits(max_megabytes=1)) as connector:
        yield Caller(connector)


def stream_of(events):
    return Stream(task("working"), *events, update("completed"))


@pytest.mark.parametrize(
    "as_event", [says, lambda text: update("working", text), lambda text: piece(text, append=False)]
)
async def test_an_agent_may_resend_its_whole_answer_with_each_token(agent, call, as_event):
    agent.on("stream", stream_of(map(as_event, COPIES)))
    assert (await call(agent))["text"] == ESSAY
    assert (await call.error(agent, "sendSubscribe", streamProcessing="collect")).code == "too_large"


async def test_a_note_after_growing_copies_does_not_bring_them_back(agent, call):
    agent.on("stream", stream_of(update("working", text) for text in [*COPIES, "Done."]))
    assert (await call(agent))["text"] == ESSAY + "Done."


async def test_events_that_are_passed_on_are_not_counted(agent, call):
    agent.on("stream", stream_of([piece("x")] * 8000))
    async with call.connector.stream(agent.url, "hi") as events:
        assert len([event async for event in events]) == 8002
    assert (await call.error(agent, "sendSubscribe", streamProcessing="all")).code == "too_large"


@pytest.mark.parametrize(
    "as_event",
    [
        piece,
        lambda text: piece("x", text),
        lambda text: piece({"data": {text: 1}}),
        lambda text: piece({"file": {"bytes": text}}),
        lambda text: update("working", text),
        lambda text: update("working") | {"metadata": {text: 1}},
    ],
)
async def test_a_stream_that_grows_what_is_held_is_stopped(agent, call, as_event):
    agent.on("stream", stream_of(as_event(f"{number:04}" * 2000) for number in range(300)))
    assert (await call.error(agent)).code == "too_large"
