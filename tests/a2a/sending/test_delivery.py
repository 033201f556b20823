"""A message is resent only when it was not accepted."""

import time

import pytest

from tests.support.fake_agent import HANG, HANG_UP, Error, Http, Stream
from tests.support.payloads import TASK_ID, piece, says, task, update

DONE = task("completed", a="Hello")
IN_DOUBT = [
    HANG_UP,
    Http(500),
    Http(502),
    Http(504),
    Http(503, "upstream connect error or disconnect/reset before headers. reset reason: connection termination"),
    Http(500, '{"error": {"type": "invalid_request_error", "message": "The prompt is too long"}}'),
    Http(500, '{"error": {"code": 500, "status": "INTERNAL", "message": "Method not found in the tool"}}'),
    Http(502, '{"detail": "Invalid request to the model"}'),
    Http(504, '{"message": "Internal error: timed out"}'),
    Http(200),
    Stream(),
    Stream(b'data: {"type": "ping"}\n\n', end="cut"),
    Stream(b'data: {"jsonrpc": "2.0", "result": {"id": "ta', end="cut"),
]


@pytest.mark.parametrize("verb", ["send", "stream"])
@pytest.mark.parametrize("reply", IN_DOUBT)
async def test_a_message_in_doubt_is_not_resent(agent, call, verb, reply):
    error = await call.error(agent.on(verb, reply, DONE))
    assert (error.code, error.retryable, len(agent.messages)) == ("outcome_unknown", False, 1)


async def test_retry_unsafe_resends_a_message_in_doubt(agent, call):
    assert (await call(agent.on("send", HANG_UP, DONE), retryUnsafe=True))["text"] == "Hello"
    assert agent.messages[0] == agent.messages[1]


async def test_a_busy_agent_is_tried_again_no_sooner_than_it_asks(agent, call):
    agent.on("send", Http(429, headers={"Retry-After": "0.2"}), Http(503), DONE)
    began = time.monotonic()
    assert (await call(agent, includeMetadata=True))["metadata"]["attempts"] == 3
    assert time.monotonic() - began >= 0.2


@pytest.mark.parametrize("retries", [0, 2])
async def test_retries_run_out(agent, call, retries):
    error = await call.error(agent.on("send", Http(503)), maxRetries=retries)
    assert (error.code, error.retryable, len(agent.messages)) == ("unreachable", True, retries + 1)


async def test_a_wait_past_the_deadline_is_not_begun(agent, call):
    error = await call.error(agent.on("send", Http(429, headers={"Retry-After": "3600"})))
    assert (error.code, len(agent.messages)) == ("unreachable", 1)


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (Error(-32603, "Out of quota"), "remote_error", "Out of quota"),
        (Http(500, '{"jsonrpc": "2.0", "error": {"code": -32603, "message": "Crashed"}}'), "remote_error", "Crashed"),
        (Http(403, '{"error": "Wrong team"}'), "remote_auth", "Wrong team"),
        (Http(413, "<h1>Too big</h1>"), "remote_error", "by URL"),
        (Http(200, "<p>Please log in</p>"), "invalid_response", "Please log in"),
        ({"weather": "fine"}, "invalid_response", "weather"),
    ],
)
async def test_the_agents_own_words_reach_the_caller(agent, call, reply, code, words):
    error = await call.error(agent.on("send", reply, DONE))
    assert (error.code, error.retryable, len(agent.messages)) == (code, False, 1)
    assert words in error.message
    assert error.message.endswith(error.hint)


@pytest.mark.parametrize(
    "refusal", [Error(-32004), Error(-32600), Error(-32601), Http(405), Http(406), Http(415), Http(501)]
)
async def test_a_refused_stream_becomes_a_send_and_that_is_remembered(agent, call, refusal):
    agent.on("stream", refusal).on("send", DONE)
    assert [(await call(agent, "sendSubscribe"))["text"] for _ in range(2)] == ["Hello", "Hello"]
    assert (agent.count("stream"), agent.count("send")) == (1, 2)


@pytest.mark.parametrize(
    "complaint",
    [
        Stream(b"event: error\ndata: Invalid request: the model refused\n\n"),
        Error(500, "Unsupported operation in a tool"),
        Http(400, '{"error": {"type": "invalid_request_error", "message": "The prompt is too long"}}'),
    ],
)
async def test_an_error_text_that_sounds_like_a_refusal_causes_no_resend(agent, call, complaint):
    error = await call.error(agent.on("stream", complaint).on("send", DONE))
    assert (error.code, len(agent.messages)) == ("remote_error", 1)


async def test_an_agent_that_only_streams(start, call):
    agent = (await start(card={"capabilities": {}})).on("stream", Stream(DONE))
    assert (await call(agent))["text"] == "Hello"


@pytest.mark.parametrize("code", [-32004, -32601, -32009])
async def test_an_error_after_the_first_event_causes_no_resend(agent, call, code):
    agent.on("stream", Stream(task("working"), Error(code))).on("send", DONE)
    error = await call.error(agent)
    assert (error.code, error.task_id, len(agent.messages)) == ("remote_error", TASK_ID, 1)


@pytest.mark.parametrize("status", [302, 303])
async def test_a_redirect_after_the_work_is_not_followed_with_the_message(agent, call, status):
    agent.on("send", Http(status, headers={"Location": "/result"}))
    assert (await call.error(agent)).code == "outcome_unknown"
    assert len(agent.messages) == 1


@pytest.mark.parametrize("lost", [HANG_UP, Http(504)])
async def test_on_1_0_a_lost_reply_is_found_among_the_contexts_tasks(start, call, lost):
    agent = (await start("1.0")).on("send", lost).on("get", DONE)

    def tasks(params):
        ours = says("hi", role="user", messageId=agent.messages[0]["message"]["messageId"])
        another = task("completed", history=[says("hi", role="user", messageId="another")]) | {"id": "another"}
        return {"tasks": [another, task("working", history=[ours])] if params["contextId"] == "talk" else []}

    agent.on("list", {"tasks": []}, tasks)
    answer = await call(agent, sessionId="talk", retryUnsafe=True)
    assert (answer["text"], answer["taskId"], len(agent.messages)) == ("Hello", TASK_ID, 1)


async def test_another_task_of_the_context_is_not_taken_for_ours(start, call):
    agent = (await start("1.0")).on("send", HANG_UP).on("list", {"tasks": [DONE | {"contextId": "talk"}]})
    error = await call.error(agent, sessionId="talk")
    assert (error.code, error.context_id) == ("outcome_unknown", "talk")


async def test_on_0_1_a_lost_reply_is_found_by_our_own_task_id(start, call):
    agent = (await start("0.1")).on("send", HANG_UP)
    agent.on("get", lambda params: DONE | {"id": params["id"]} if agent.messages else Error(-32001))
    answer = await call(agent)
    assert (answer["text"], [answer["taskId"]]) == ("Hello", [sent["id"] for sent in agent.messages])


async def test_on_0_1_a_lost_reply_is_found_by_the_callers_task_id(start, call):
    agent = (await start("0.1")).on("send", HANG_UP).on("get", lambda _: DONE if agent.messages else Error(-32001))
    assert (await call(agent, taskId=TASK_ID))["text"] == "Hello"


async def test_the_task_of_a_silent_stream_is_found(start, call):
    agent = (await start("0.1")).on("stream", Stream(end="hang"))
    agent.on("get", lambda params: DONE if agent.messages else Error(-32001))
    assert (await call(agent, idleTimeout=100))["text"] == "Hello"


async def test_a_timeout_is_retryable_only_if_nothing_was_sent(agent, call):
    agent.guard = lambda request: HANG
    before = await call.error(agent, timeout=50)
    agent.guard = lambda request: None
    await call(agent.on("send", DONE, HANG))
    after = await call.error(agent, timeout=50)
    assert [(error.code, error.retryable) for error in (before, after)] == [("timeout", True), ("timeout", False)]


@pytest.mark.parametrize(
    ("options", "verb", "blocking"),
    [
        ({}, "stream", True),
        ({"responseFormat": "full"}, "send", True),
        ({"waitMode": "blocking"}, "send", True),
        ({"waitMode": "poll"}, "send", False),
        ({"waitMode": "none"}, "send", False),
    ],
)
async def test_wait_modes(agent, call, options, verb, blocking):
    agent.on("stream", Stream(piece("Hello"), update("completed"))).on("send", task("working")).on("get", DONE)
    answer = await call(agent, **options)
    assert (agent.count(verb), agent.messages[0]["configuration"]["blocking"]) == (1, blocking)
    assert ("Hello" in str(answer)) == (options.get("waitMode") != "none")


async def test_a_custom_request_is_sent_once_and_its_error_is_a_response(agent, call):
    agent.on("send", HANG_UP, Error(-32602, "Wrong"))
    request = {"customMethod": "message/send", "customParameters": {"a": 1}}
    assert (await call.error(agent, "customRequest", **request)).code == "outcome_unknown"
    assert (await call(agent, "customRequest", **request))["error"] == {"code": -32602, "message": "Wrong"}
    assert agent.messages == [{"a": 1}, {"a": 1}]
