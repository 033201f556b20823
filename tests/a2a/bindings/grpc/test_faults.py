"""Statuses, limits and the pool, against a scripted gRPC server."""

import asyncio

import grpc
import pytest
from aiohttp import web
from google.protobuf.any_pb2 import Any
from google.rpc import error_details_pb2, status_pb2

from connector.a2a.model import Part
from connector.a2a.wire.writing import Request
from connector.errors import ConnectorError
from connector.limits import Limits
from connector.net.auth.access import Access
from connector.net.egress import Policy
from connector.net.faults import Fault
from connector.net.grpc import pool
from tests.a2a.bindings.grpc.calls import DONE, aborting, finish, grpc_endpoint, message, results, serving


async def fault_of(binding, endpoint, request=None):
    with pytest.raises(Fault) as caught:
        await results(binding, endpoint, request)
    return caught.value


@pytest.mark.parametrize(
    ("status", "words", "code", "accepted", "transient"),
    [
        ("UNAVAILABLE", "failed to connect to all addresses", "unreachable", True, True),
        ("UNKNOWN", "it crashed", "remote_error", True, True),
        ("INTERNAL", "InternalError: it crashed", "remote_error", True, False),
        ("DEADLINE_EXCEEDED", "too slow", "remote_error", True, True),
        ("CANCELLED", "shutting down", "remote_error", True, True),
        ("RESOURCE_EXHAUSTED", "quota used up", "unreachable", False, True),
        ("RESOURCE_EXHAUSTED", "trying to send message larger than max (900 vs. 800)", "remote_error", True, True),
        ("UNAUTHENTICATED", "who are you", "remote_auth", False, False),
        ("PERMISSION_DENIED", "not you", "remote_auth", False, False),
        ("INVALID_ARGUMENT", "no parts", "remote_error", False, False),
        ("FAILED_PRECONDITION", "not now", "remote_error", False, False),
    ],
)
async def test_a_status_says_whether_the_message_may_have_run(binding, status, words, code, accepted, transient):
    async with serving(aborting(status, words)) as server:
        fault = await fault_of(binding, server.endpoint)
    assert (fault.code, fault.accepted, fault.transient, len(server.calls)) == (code, accepted, transient, 1)
    assert words in fault.message


@pytest.mark.parametrize("status", [status.name for status in grpc.StatusCode if status.name != "OK"])
async def test_no_status_after_a_reply_passes_for_a_refusal(binding, status):
    async with serving(aborting(status, "TaskNotFoundError", after_reply=True)) as server:
        assert (await fault_of(binding, server.endpoint, message(server.endpoint, verb="stream"))).accepted


async def test_unavailable_is_a_refusal_when_the_server_asks_for_a_retry(binding):
    detail = Any()
    detail.Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": 2}))
    trailers = [("grpc-status-details-bin", status_pb2.Status(code=14, details=[detail]).SerializeToString())]
    async with serving(aborting("UNAVAILABLE", trailers=trailers)) as server:
        fault = await fault_of(binding, server.endpoint)
    assert (fault.accepted, fault.transient, fault.retry_after) == (False, True, 2)


async def test_a_server_that_is_down_accepted_nothing_and_is_used_as_soon_as_it_is_back(binding):
    async with serving() as server:
        pass
    fault = await fault_of(binding, server.endpoint)
    assert (fault.code, fault.accepted, fault.transient) == ("unreachable", False, True)
    assert "refused" in fault.message
    async with serving(port=server.port):
        assert len(await results(binding, server.endpoint)) == 1


async def test_an_http_server_in_place_of_a_grpc_one_accepted_nothing(binding, aiohttp_server):
    server = await aiohttp_server(web.Application())
    fault = await fault_of(binding, grpc_endpoint(f"127.0.0.1:{server.port}"))
    assert (fault.code, fault.accepted) == ("unreachable", False)


async def test_a_reply_that_is_not_protobuf(binding):
    async with serving(lambda context: context.write(b"\xff\xff")) as server:
        fault = await fault_of(binding, server.endpoint)
    assert (fault.code, fault.accepted) == ("invalid_response", True)


@pytest.mark.parametrize(("verb", "replies"), [("send", [DONE * 200]), ("stream", [DONE] * 200)])
async def test_the_size_limit_holds_for_a_reply_and_for_a_stream(make_binding, verb, replies):
    async def flood(context):
        for reply in replies:
            await context.write(reply)

    async with serving(flood) as server:
        with pytest.raises(ConnectorError, match="--max-megabytes"):
            await results(
                make_binding(limits=Limits(max_megabytes=0.001)), server.endpoint, message(server.endpoint, verb=verb)
            )


async def test_a_reply_may_be_larger_than_grpcs_own_default(binding):
    async with serving(lambda context: context.write(DONE * 500_000)) as server:
        assert (await results(binding, server.endpoint))[0]["task"]["id"] == "t1"


async def test_what_protobuf_cannot_carry_is_refused_before_sending(binding):
    deep = {}
    for _ in range(60):
        deep = {"a": deep}
    async with serving() as server:
        requests = [Request("send", {"colour": "red"})]
        requests += [message(server.endpoint, "", Part("data", data)) for data in (deep, {"id": 2**53 + 1})]
        faults = [await fault_of(binding, server.endpoint, request) for request in requests]
    assert [(fault.code, fault.accepted) for fault in faults] == [("invalid_parameters", False)] * 3
    assert "colour" in faults[0].message
    assert "53-bit" in faults[2].message
    assert not server.calls


async def test_the_egress_policy_judges_the_resolved_address(make_binding):
    async with serving() as server:
        endpoint = grpc_endpoint(f"localhost:{server.port}")
        fault = await fault_of(make_binding(Policy(deny=["127.0.0.0/8", "::1"])), endpoint)
        assert (fault.code, server.calls) == ("forbidden_target", [])
        assert await results(make_binding(Policy(allow=["127.0.0.1"])), endpoint)


async def test_calls_share_a_connection_and_long_streams_do_not_hold_others_up(binding):
    count = pool.CALLS_PER_CHANNEL + 20
    everyone = asyncio.Barrier(count)

    async def wait_for_the_rest(context):
        await everyone.wait()
        await finish(context)

    async with serving(wait_for_the_rest, options=[("grpc.max_concurrent_streams", 100)]) as server:
        for _ in range(2):
            await asyncio.gather(*(results(binding, server.endpoint) for _ in range(count)))
    assert len({call.peer for call in server.calls}) == 2


async def test_only_the_most_recently_used_idle_channels_are_kept(binding, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_CHANNELS", 1)
    async with serving() as first, serving() as second, serving() as third:
        for server in (first, second, third, second, first):
            await results(binding, server.endpoint)
    assert [len({call.peer for call in server.calls}) for server in (first, second)] == [2, 1]


async def test_closing_a_stream_ends_it_at_the_server(binding):
    left = asyncio.Event()

    async def hold(context):
        await finish(context)
        try:
            await asyncio.Future()
        finally:
            left.set()

    async with serving(hold) as server:
        endpoint = server.endpoint
        responses = await binding.open(endpoint, message(endpoint, verb="stream"), Access([endpoint.url]), [])
        await responses.read()
        responses.close()
        assert await asyncio.wait_for(left.wait(), 30)


async def test_a_reader_that_begins_after_the_stream_has_ended_loses_nothing(binding):
    written = asyncio.Event()

    async def burst(context):
        for _ in range(20):
            await finish(context)
        written.set()

    async with serving(burst) as server:
        endpoint = server.endpoint
        responses = await binding.open(endpoint, message(endpoint, verb="stream"), Access([endpoint.url]), [])
        await written.wait()
        found = []
        while not responses.ended:
            # A whole other call, by which time the stream's status has arrived too.
            await results(binding, endpoint, message(endpoint, verb="stream"))
            found += await responses.read()
    assert len(found) == 20


@pytest.mark.parametrize("verb", ["send", "stream"])
async def test_a_read_can_be_cancelled_and_begun_again(binding, verb):
    arrived, go_on = asyncio.Event(), asyncio.Event()

    async def late(context):
        arrived.set()
        await go_on.wait()
        await finish(context)

    async with serving(late) as server:
        responses = await binding.open(
            server.endpoint, message(server.endpoint, verb=verb), Access([server.endpoint.url]), []
        )
        first = asyncio.create_task(responses.read())
        await arrived.wait()
        first.cancel()
        go_on.set()
        assert (await responses.read())[0]["result"]["task"]["id"] == "t1"
        responses.close()
