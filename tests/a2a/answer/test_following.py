"""Following a task to the end of its turn."""

import asyncio

import pytest

from tests.support.calling import until
from tests.support.fake_agent import HANG, HANG_UP, Error, Http, Stream
from tests.support.payloads import CONTEXT_ID, TASK_ID, piece, printed, says, task, update

BEGUN, HALF, DONE = task("working"), task("working", a="Hel"), task("completed", a="Hello")


@pytest.mark.parametrize("end", ["cut", "close", "hang"])
async def test_the_rest_of_a_stream_comes_from_the_task(agent, call, end):
    agent.on("stream", Stream(BEGUN, piece("He"), end=end)).on("get", BEGUN, Http(502), HANG_UP, HALF, HALF, DONE)
    answer = await call(agent, "sendSubscribe", idleTimeout=100, includeMetadata=True)
    assert (answer["text"], printed(answer["events"]), answer["metadata"]["recoveries"]) == ("Hello", "Hello", 1)
    assert len(agent.messages) == 1


@pytest.mark.parametrize("fetched", [task("working", a="Hello"), HANG, Error(-32001)])
async def test_a_silent_stream_is_still_listened_to(agent, call, fetched):
    go_on = asyncio.Event()
    agent.on("stream", Stream(BEGUN, piece("Hel"), go_on, piece("lo"), update("completed"))).on("get", fetched)
    answer = asyncio.create_task(call(agent, idleTimeout=100))
    await until(lambda: agent.count("get"))
    go_on.set()
    assert (await answer)["text"] == "Hello"


async def test_content_may_follow_the_final_status(agent, call):
    assert (await call(agent.on("stream", Stream(BEGUN, update("completed"), piece("Hello")))))["text"] == "Hello"


async def test_a_stream_that_stays_open_after_its_turn_is_closed(agent, call):
    agent.on("stream", Stream(BEGUN, update("input-required", "Which city?"), end="hang"))
    assert (await call(agent))["question"] == "Which city?"
    await until(lambda: not agent.open_streams)


async def test_a_whole_stream_needs_no_fetch(agent, call):
    await call(agent.on("stream", Stream(BEGUN, piece("Hello"), update("completed"))))
    assert not agent.count("get")


@pytest.mark.parametrize(("fetched", "text"), [(DONE, "Hello"), (BEGUN, ""), (Error(-32601), "")])
async def test_a_stream_with_no_answer_is_fetched_once(agent, call, fetched, text):
    answer = await call(agent.on("stream", Stream(BEGUN, update("completed"))).on("get", fetched))
    assert (answer["state"], answer["text"], agent.count("get")) == ("completed", text, 1)


@pytest.mark.parametrize(
    ("events", "fetched"),
    [
        ([update("failed", "No credit")], BEGUN),
        ([update("failed")], task("failed", "No credit")),
        ([update("rejected")], task("rejected", history=[says("No credit")])),
        ([piece("No credit"), update("canceled")], Error(-32001)),
        ([update("failed"), Error(-32603, "No credit")], Error(-32001)),
    ],
)
async def test_a_failures_reason_is_found(agent, call, events, fetched):
    error = await call.error(agent.on("stream", Stream(BEGUN, *events)).on("get", fetched))
    assert (error.code, error.task_id, "No credit" in error.message) == ("task_failed", TASK_ID, True)


async def test_a_failure_can_be_an_item(agent, call):
    answer = await call(agent.on("send", task("failed", "No credit")), failOnTaskFailure=False)
    assert (answer["state"], answer["statusText"]) == ("failed", "No credit")


async def test_an_error_in_a_stream_keeps_what_came_before_it(agent, call):
    error = await call.error(agent.on("stream", Stream(BEGUN, piece("Hel"), Error(-32603, "Model down"))))
    assert (error.code, error.partial_text, error.context_id) == ("remote_error", "Hel", CONTEXT_ID)


async def test_an_unreadable_event_is_never_dropped_in_silence(agent, call):
    agent.on("stream", Stream(BEGUN, piece("He"), b'data: {"result": {"art\n\n', piece("o"), update("completed")))
    error = await call.error(agent)
    assert (error.code, error.partial_text) == ("invalid_response", "Heo")
    assert (await call(agent.on("get", HALF, DONE)))["text"] == "Hello"


@pytest.mark.parametrize("gone", [Error(-32001), Error(-32601), Error(-32602, "Task 7 not found"), Http(404)])
async def test_a_task_is_lost_after_three_failed_fetches_in_a_row(agent, call, gone):
    agent.on("stream", Stream(BEGUN, piece("He"), end="cut")).on("get", gone, gone, HALF, gone)
    error = await call.error(agent)
    assert (error.code, error.partial_text, agent.count("get")) == ("task_lost", "Hel", 6)


async def test_an_agent_that_stays_down_ends_in_a_timeout_that_says_so(agent, call):
    await call(agent.on("send", DONE, BEGUN).on("get", Http(502)))
    error = await call.error(agent, timeout=1500)
    assert (error.code, error.task_id, error.state, error.retryable) == ("timeout", TASK_ID, "working", False)
    assert "502" in error.message
    assert "task.wait" in error.hint


async def test_a_task_that_stays_without_a_state_is_unknown(agent, call):
    stateless = task(None, "Hello")
    answer = await call(agent.on("send", stateless).on("get", stateless))
    assert (answer["state"], answer["text"]) == ("unknown", "Hello")


async def test_text_is_not_lost_to_a_snapshot_without_any(agent, call):
    agent.on("stream", Stream(BEGUN, piece("Hello"), end="cut")).on("get", task("completed"))
    assert (await call(agent))["text"] == "Hello"


async def test_bare_messages(agent, call):
    agent.on("stream", Stream(says("Hello"), end="cut"), Stream(says("Hel"), says("lo")))
    for answer in (await call(agent), await call(agent)):
        assert (answer["state"], answer["text"], answer["taskId"]) == ("completed", "Hello", None)
    error = await call.error(agent.on("stream", Stream(says("He"), says("l"), end="cut")))
    assert (error.code, error.partial_text) == ("outcome_unknown", "Hel")


async def test_polls_that_show_nothing_new_are_no_events(agent, call):
    agent.on("get", HALF, HALF, HALF, DONE)
    events = await call.events(agent, "task.subscribe", taskId=TASK_ID)
    assert [(event["delta"], event["final"]) for event in events] == [("Hel", False), ("lo", True)]


@pytest.mark.parametrize(
    "subscription", [Stream(HALF, piece("l"), piece("lo"), update("completed")), Error(-32004), Stream(end="cut")]
)
async def test_a_subscription_is_checked_against_the_task(start, call, subscription):
    agent = (await start("1.0")).on("stream").on("subscribe", subscription).on("get", HALF, DONE)
    assert printed(await call.events(agent, "task.subscribe", taskId=TASK_ID)) == "Hello"
    assert agent.count("subscribe") == 1


async def test_waiting_for_a_task_that_the_agent_does_not_know(agent, call):
    assert (await call.error(agent, "task.wait", taskId="nope")).code == "task_lost"


async def test_reads_are_retried_on_any_transient_fault(agent, call):
    assert (await call(agent.on("get", HANG_UP, Http(500), DONE), "task.get", taskId=TASK_ID))["text"] == "Hello"


async def test_a_list_whose_pages_form_a_cycle_ends(start, call):
    agent = (await start("1.0")).on("list", {"tasks": [DONE], "nextPageToken": "again"})
    assert len(await call.items(agent, "task.getMany", returnAll=True)) == 1


@pytest.mark.parametrize("cancels", [True, False])
async def test_cancel_on_abort(agent, call, cancels):
    agent.on("send", BEGUN).on("get", BEGUN).on("cancel", task("canceled"))
    running = asyncio.create_task(call(agent, cancelOnAbort=cancels))
    await until(lambda: agent.count("get"))
    running.cancel()
    await asyncio.wait([running])
    assert agent.count("cancel") == cancels


async def test_a_cancel_whose_reply_was_lost(agent, call):
    agent.on("cancel", HANG_UP, Error(-32002)).on("get", task("canceled"))
    assert (await call(agent, "task.cancel", taskId=TASK_ID))["state"] == "canceled"
    assert (await call.error(agent, "task.cancel", taskId=TASK_ID)).code == "remote_error"


async def test_a_whole_reply_without_a_state_is_the_answer_if_the_task_cannot_be_fetched(agent, call):
    agent.on("stream", Stream(task(None, a="Hello")), Stream(task(None, a="Hel"), end="cut"))
    answer = await call(agent)
    assert (answer["state"], answer["text"]) == ("unknown", "Hello")
    assert (await call.error(agent)).code == "task_lost"


async def test_a_cut_after_one_message_of_a_task_is_checked(agent, call):
    agent.on("stream", Stream(says("Hel", taskId=TASK_ID), end="cut"))
    assert (await call(agent))["text"] == "Hel"
    assert (await call(agent.on("get", BEGUN, DONE)))["text"] == "Hello"


ASKED = says("hi", role="user", messageId="the agent's own id")
L_ON_0_1 = {"id": TASK_ID, "status": {"state": "working", "message": says("l")}}


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([ASKED, BEGUN, says("Hel"), says("lo")], id="an echo of our message"),
        pytest.param([task("submitted", history=[ASKED, says("Old")]), says("Hello")], id="a previous turn"),
        pytest.param([piece("He"), piece("ll"), task("working", a="ll"), piece("o")], id="only the last chunk"),
        pytest.param([update("working", "He"), L_ON_0_1, L_ON_0_1, update("working", "o")], id="0.1 without final"),
        pytest.param(
            [update("working", "He"), task("working", "He", history=[ASKED, says("He")]), update("working", "llo")],
            id="notes copied to the history",
        ),
    ],
)
async def test_what_else_a_stream_shows_does_not_change_its_answer(agent, call, events):
    answer = await call(agent.on("stream", Stream(*events, update("completed"))), "sendSubscribe")
    assert (answer["text"], printed(answer["events"])) == ("Hello", "Hello")
