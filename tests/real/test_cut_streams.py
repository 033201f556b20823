"""A real agent's stream, cut at seeded random bytes: the whole answer or an honest error, and never a second run."""

import asyncio
import random
import re

from connector import ConnectorError
from tests.real.pairs import POLL_MS, counting, only, shown
from tests.support.relay import Relay

CUTS = 24
HTTP2_HEADER, HTTP2_DATA = 9, 0
# These answer so quickly that the first event and the cut arrive together, and grpcio then drops that event.
QUICK_GRPC = ("go-1.0/grpc", "go-0.3/grpc", "rust-1.0/grpc")


async def through_relay(pair, cut_after):
    text, whole = counting(8, pause=0.02)
    async with Relay(pair.agent.endpoints[pair.binding], text, cut_after) as relay:
        route = {"endpointUrl": relay.endpoint, "protocolVersion": pair.version}
        try:
            outcome = await pair.call("sendSubscribe", message=text, pollInterval=POLL_MS, timeout=60_000, **route)
        except ConnectorError as error:
            outcome = error
    return relay, text, whole, outcome


def losing_the_reply(pair, text):
    """gRPC's first bytes come before the agent has begun, and a cut then would call the run off."""

    async def has_run():
        while not pair.agent.runs(text):
            await asyncio.sleep(POLL_MS / 1000)

    return Relay(pair.agent.endpoints[pair.binding], text, cut_after=0, cut_when=has_run)


def has_first_event(binding, delivered):
    """Whether the bytes hold a whole event. The first one names the task."""
    if binding != "grpc":
        return bool(re.search(rb"data:.*\n\r?\n", delivered, re.DOTALL))
    start = 0
    while (end := start + HTTP2_HEADER + int.from_bytes(delivered[start : start + 3])) <= len(delivered):
        if delivered[start + 3] == HTTP2_DATA:
            return True
        start = end
    return False


@only("1.0", "0.3")
async def test_a_cut_stream_gives_the_whole_answer_and_runs_once(pair):
    uncut, *_ = await through_relay(pair, None)
    places = [0, *random.Random(pair.name).sample(range(uncut.reply_size), CUTS - 1)]
    calls = await asyncio.gather(*(through_relay(pair, place) for place in places))

    mended = 0
    for place, (relay, text, whole, outcome) in zip(places, calls, strict=True):
        where = f"cut after {place} bytes: {outcome}"
        assert pair.agent.runs(text) <= 1, where
        if isinstance(outcome, ConnectorError):
            assert (outcome.code, outcome.retryable) == ("outcome_unknown", False), where
            assert pair.among(*QUICK_GRPC) or not has_first_event(pair.binding, relay.delivered), where
        else:
            assert (outcome["state"], outcome["text"], shown(outcome["events"])) == ("completed", whole, whole), where
            mended += relay.was_cut
    assert mended > CUTS / 2


@only("1.0")
async def test_on_1_0_a_lost_reply_is_found_among_the_contexts_tasks(pair):
    text, whole = counting(3)
    async with losing_the_reply(pair, text) as relay:
        answer = await pair.send(text, endpointUrl=relay.endpoint, protocolVersion="1.0", waitMode="blocking")
    assert relay.was_cut
    assert (answer["text"], pair.agent.runs(text)) == (whole, 1)


@only("0.3", "0.2")
async def test_before_1_0_a_lost_reply_is_an_unknown_outcome(pair):
    text, _ = counting(3)
    async with losing_the_reply(pair, text) as relay:
        route = {"endpointUrl": relay.endpoint, "protocolVersion": pair.version}
        error = await pair.error("send", message=text, waitMode="blocking", **route)
    assert (error.code, error.retryable, pair.agent.runs(text)) == ("outcome_unknown", False, 1)


@only("0.1")
async def test_on_0_1_a_lost_reply_is_fetched_by_the_id_that_we_chose(pair):
    text, whole = counting(3)
    async with losing_the_reply(pair, text) as relay:
        answer = await pair.send(text, endpointUrl=relay.endpoint, protocolVersion="0.1", waitMode="blocking")
    assert relay.was_cut
    assert (answer["text"], pair.agent.runs(text)) == (whole, 1)
