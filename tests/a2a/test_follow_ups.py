"""Continuing a task: the answer is this turn's."""

import pytest

from tests.support.fake_agent import HANG_UP, Error, Http, Stream
from tests.support.payloads import CONTEXT_ID, TASK_ID, piece, printed, says, task, update

ASKING = task("input-required", "Approve?", at="10:00", draft="A draft")
DONE = task("completed", draft="A draft", final="Done")


async def test_what_the_turn_did_not_change_is_left_out(agent, call):
    answer = await call(agent.on("get", ASKING).on("send", DONE), taskId=TASK_ID)
    assert (answer["text"], answer["question"]) == ("Done", None)
    assert agent.messages[0]["message"]["contextId"] == CONTEXT_ID


async def test_an_artifact_that_the_turn_added_to_is_given_whole(agent, call):
    agent.on("get", ASKING).on("stream", Stream(ASKING, piece(", approved", "draft"), update("completed")))
    events = await call.events(agent, taskId=TASK_ID)
    assert printed(events) == "A draft, approved"
    assert not any(event["question"] for event in events)


async def test_earlier_messages_are_not_the_answer(agent, call):
    history = [says("Approve?"), says("hi", role="user"), says("Approved")]
    agent.on("get", ASKING).on("send", task("completed", history=history, draft="A draft"))
    assert (await call(agent, taskId=TASK_ID))["text"] == "Approved"


async def test_the_earlier_question_does_not_end_the_turn(agent, call):
    agent.on("get", *[ASKING] * 6, DONE).on("send", ASKING)
    assert (await call(agent, taskId=TASK_ID))["text"] == "Done"


@pytest.mark.parametrize(("before", "after"), [("10:00", "10:01"), (None, None)])
async def test_the_same_question_can_be_asked_again(agent, call, before, after):
    again = task("input-required", "Approve?", at=after)
    agent.on("get", task("input-required", "Approve?", at=before), again).on("send", again)
    assert (await call(agent, taskId=TASK_ID))["question"] == "Approve?"


async def test_the_message_goes_out_when_the_task_cannot_be_fetched(agent, call):
    assert (await call(agent.on("get", Http(500)).on("send", DONE), taskId=TASK_ID))["state"] == "completed"


async def test_a_finished_task_takes_no_message(agent, call):
    error = await call.error(agent.on("get", DONE).on("send", DONE), taskId=TASK_ID)
    assert (error.code, error.context_id, agent.messages) == ("remote_error", CONTEXT_ID, [])
    assert "leave taskId out and keep contextId" in error.hint


async def test_the_agents_own_refusal_has_that_hint_and_does_not_end_streaming(agent, call):
    agent.on("get", Error(-32601)).on("stream", Error(-32004), Stream(DONE)).on("send", Error(-32004))
    assert "leave taskId out" in (await call.error(agent, taskId=TASK_ID)).hint
    assert (await call(agent))["state"] == "completed"


async def test_a_lost_reply_is_mended_only_if_the_task_moved(agent, call):
    agent.on("send", HANG_UP)
    assert (await call(agent.on("get", ASKING, DONE), taskId=TASK_ID))["text"] == "Done"
    error = await call.error(agent.on("get", ASKING), taskId=TASK_ID)
    assert (error.code, error.task_id, len(agent.messages)) == ("outcome_unknown", TASK_ID, 2)
