import asyncio

import pytest

from connector.core.executor import Executor
from connector.nodes.agenthub import subscription
from tests.nodes.agenthub.hub import PATIENT, Hub, error_of, until
from tests.support.broker import pb


def complete(broker, text="done"):
    (task_id,) = broker.tasks
    status = {"state": "COMPLETED", "update": {"message_id": "m", "role": "AGENT", "content": [{"text": text}]}}
    broker.set_status(pb.StatusUpdate(task_id=task_id, status=status))


async def test_the_answer_is_the_artifact_that_follows_the_final_status(hub, broker):
    files = [{"data": "AP8=", "fileName": "a.bin"}, {"url": "https://example.com/a.pdf"}]
    job = hub.job("message.send", taskType="echo", message="Grüße", data=[1, 2], files=files, **PATIENT)
    (item,) = await hub.executor.run(job)
    answer, sent = item["json"], broker.published[0].message
    assert (answer["text"], answer["data"], answer["state"]) == ("Grüße", [{"value": [1, 2]}], "completed")
    assert (answer["taskId"], answer["contextId"]) == (sent.task_id, sent.context_id)
    assert answer["files"][1]["url"] == "https://example.com/a.pdf"
    assert item["binary"]["data"]["data"] == sent.content[2].file.content == b"\x00\xff"


@pytest.mark.parametrize(
    ("task_type", "options", "answer"),
    [
        ("chunks", {}, "{} "),
        ("chat", {"createTask": False, "sessionId": "shared"}, "Re: {}"),
        ("whisper", {"createTask": False}, "Re: {}"),
    ],
)
async def test_200_concurrent_calls_get_their_own_answers_from_one_subscription(
    hub, broker, task_type, options, answer
):
    texts = [f"this is call {index}" for index in range(200)]
    answers = await asyncio.gather(*(hub.send(task_type, text, **options) for text in texts))
    assert [one["text"] for one in answers] == list(map(answer.format, texts))
    assert (len(broker.published), broker.calls["SubscribeToAgentEvents"]) == (200, 1)


async def test_an_answer_addressed_to_the_given_sender_is_heard(hub, broker):
    answer = await hub.send("whisper", createTask=False, fromAgentId="desk")
    assert (answer["text"], answer["state"], answer["taskId"]) == ("Re: hello", "completed", None)
    assert broker.published[0].routing.from_agent_id == "desk"


async def test_our_own_messages_in_the_agents_role_are_not_answers(hub):
    options = {"createTask": False, "role": "assistant", "sessionId": "shared", "timeout": 1500}
    errors = await asyncio.gather(*(error_of(hub.send(None, **options)) for _ in range(2)))
    assert [error.code for error in errors] == ["timeout", "timeout"]


async def test_a_task_without_an_artifact_ends_after_the_wait(hub):
    assert (await hub.send("status", "just this", artifactWait=50))["text"] == "just this"


async def test_polling_finds_the_answer_when_the_events_are_lost(hub, broker):
    broker.drops_events = True
    assert (await hub.send("chunks", "one two", pollInterval=20, artifactWait=1000))["text"] == "one two "


async def test_a_question_and_its_follow_up(hub):
    first = await hub.send("ask")
    assert (first["state"], first["question"]) == ("input-required", "Which city?")
    second = await hub.send("ask", "Oslo", taskId=first["taskId"], pollInterval=5, artifactWait=1000)
    assert (second["text"], second["contextId"]) == ("Sunny in Oslo", first["contextId"])
    error = await error_of(hub.send("ask", "Bergen", taskId=first["taskId"]))
    assert (error.code, error.state) == ("remote_error", "completed")
    assert "leave taskId out" in error.message


async def test_a_task_id_that_the_broker_does_not_know_names_a_new_task(hub):
    assert (await hub.send("echo", taskId="mine"))["taskId"] == "mine"


async def test_a_failure_has_its_reason_even_from_a_late_artifact(hub):
    error = await error_of(hub.send("fail"))
    assert (error.code, error.state, error.retryable) == ("task_failed", "failed", False)
    assert "Out of paper" in error.message
    assert (await hub.send("fail", failOnTaskFailure=False))["state"] == "failed"


async def test_an_absent_worker_is_a_timeout_that_says_what_to_check(hub, broker):
    await hub.send("echo")
    error = await error_of(hub.send("echo", toAgentId="nobody", timeout=1000, pollInterval=50))
    assert (error.code, error.retryable, error.task_id) == ("timeout", False, broker.published[1].message.task_id)
    assert "toAgentId" in error.hint


async def test_a_slow_task_times_out_with_its_progress(hub):
    await hub.send("echo")
    error = await error_of(hub.send("hang", timeout=1000, pollInterval=50))
    assert (error.code, error.state, error.partial_text) == ("timeout", "working", "Thinking")
    assert "task.get" in error.hint


async def test_a_caller_who_leaves_can_cancel_the_task(hub, broker):
    call = asyncio.create_task(hub.send("hang", cancelOnAbort=True))
    await until(lambda: broker.tasks)
    call.cancel()
    await asyncio.wait([call])
    assert [one["state"] for one in await hub.all("task.getMany")] == ["canceled"]


async def test_a_task_that_another_call_cancels_ends_at_once(hub, broker):
    call = asyncio.create_task(error_of(hub.send("hang", taskId="mine")))
    await until(lambda: broker.tasks)
    await hub.one("task.cancel", taskId="mine")
    assert (await call).state == "canceled"


async def test_a_lost_receipt_is_recovered_by_fetching_the_task(hub, broker):
    broker.lost_receipts = {"stored": True, "dropped": False}
    answer = await hub.send("echo", "stored", includeMetadata=True)
    assert (answer["text"], answer["metadata"]["recoveries"]) == ("stored", 1)
    assert (await error_of(hub.send("echo", "dropped"))).code == "outcome_unknown"
    assert len(broker.published) == 2


async def test_a_cut_subscription_is_reopened_while_a_call_waits(hub, broker):
    call = asyncio.create_task(hub.send("hang", artifactWait=0, includeMetadata=True))
    await until(lambda: broker.tasks)
    broker.cut_subscriptions()
    await until(lambda: broker.calls["SubscribeToAgentEvents"] == 2 and broker.subscribers and broker.calls["GetTask"])
    complete(broker)
    assert ((await call)["text"], (await call)["metadata"]["recoveries"]) == ("done", 1)


async def test_a_restart_loses_the_task_under_way_and_nothing_after_it(hub, broker):
    call = asyncio.create_task(error_of(hub.send("hang", pollInterval=20)))
    await until(lambda: broker.calls["GetTask"])
    await broker.restart()
    assert (await call).code == "task_lost"
    assert (await hub.send("chat", createTask=False))["text"] == "Re: hello"
    assert len(broker.published) == 2


async def test_a_broker_that_is_down_is_safe_to_try_again(hub, broker):
    await broker.__aexit__()
    error = await error_of(hub.send("echo", maxRetries=1))
    assert (error.code, error.retryable, error.task_id) == ("unreachable", True, None)
    await broker.__aenter__()
    assert (await hub.send("echo"))["text"] == "hello"


@pytest.mark.parametrize("taken", ["before start", "after start"])
async def test_another_process_picks_a_call_up_from_its_handle(hub, broker, taken):
    job = hub.job("message.send", taskType="hang", message="hello", pollInterval=20, artifactWait=0)
    (first,) = await hub.executor.open(job)
    await first.prepare()
    handle = first.handle()
    (too_early,) = await hub.executor.open(job)
    assert (await error_of(too_early.resume(handle))).code == "outcome_unknown"
    await first.start()
    handle = first.handle() if taken == "after start" else handle
    await first.close()
    other = Executor()
    (second,) = await other.open(job)
    await second.resume(handle)
    complete(broker)
    assert (await second.follow())[0]["json"]["text"] == "done"
    assert len(broker.published) == 1
    await second.close()
    await other.close()


async def test_an_unused_subscription_is_closed_and_opened_again_when_needed(hub, broker, monkeypatch):
    monkeypatch.setattr(subscription, "LINGER_SECONDS", 0)
    for _ in range(2):
        assert (await hub.send("echo"))["text"] == "hello"
        await until(lambda: not broker.subscribers)


async def test_the_egress_policy_applies(broker):
    executor = Executor(deny=["127.0.0.0/8"])
    error = await error_of(Hub(executor, broker.address).send("echo"))
    await executor.close()
    assert (error.code, broker.calls) == ("forbidden_target", {})


async def test_the_full_format_is_the_brokers_task(hub):
    task = (await hub.send("echo", data={"a": 1}, responseFormat="full", historyLength=0))["result"]
    assert task["artifacts"][0]["parts"] == [{"text": "hello"}, {"data": {"data": {"a": 1}}}]
    assert (task["status"]["state"], task["history"]) == ("TASK_STATE_COMPLETED", [])


async def test_a_message_that_is_retried_after_a_restart_waits_for_the_new_subscription(hub, broker):
    job = hub.job("message.send", taskType="chat", message="hello", createTask=False, maxRetries=20, **PATIENT)
    (call,) = await hub.executor.open(job)
    await call.prepare()
    await broker.__aexit__()
    await until(call.changed.is_set)
    starting = asyncio.create_task(call.start())
    await until(lambda: call.retry.attempts > 1)
    await broker.__aenter__()
    await starting
    assert broker.subscribers
    assert (await call.follow())[0]["json"]["text"] == "Re: hello"
    assert len(broker.published) == 1
    await call.close()


async def test_a_timeout_says_so_when_a_reply_may_have_been_lost_while_disconnected(hub, broker):
    call = asyncio.create_task(error_of(hub.send(None, createTask=False, timeout=2000)))
    await until(lambda: broker.published)
    broker.cut_subscriptions()
    error = await call
    assert (error.code, error.retryable) == ("timeout", False)
    assert "ended the subscription. An answer during the break is lost" in error.message
