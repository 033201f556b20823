"""What `doctor` finds."""

import pytest

from connector.core.executor import Executor
from tests.support.fake_agent import CARD, Http, Stream


@pytest.fixture
async def doctor():
    executor = Executor()
    yield lambda url, **options: executor.doctor({"agentUrl": url, **options})
    await executor.close()


def problems(report):
    return [(one["severity"], one["message"]) for one in report["problems"]]


@pytest.mark.parametrize("version", ["0.1", "0.3", "1.0"])
async def test_a_healthy_agent(start, doctor, version):
    agent = (await start(version)).on("stream", Stream())
    report = await doctor(agent.url)
    assert (report["cardUrl"], report["problems"], agent.messages) == (agent.url + CARD, [], [])
    route = {"endpoint": agent.url + "/rpc", "binding": "jsonrpc", "protocolVersion": version}
    assert report["use"] == route | {"streaming": True}


@pytest.mark.parametrize(
    ("card", "words"),
    [
        ({"url": "http://0.0.0.0:{port}/rpc"}, "only the agent's own machine"),
        ({"url": "/wrong"}, "has no agent"),
        ({"protocolVersion": "1.0"}, "claims A2A 1.0, but answers as 0.3"),
        ({"skills": None}, "has no skills"),
        ({"capabilities": {}}, "does not stream"),
        (None, "No card was found"),
    ],
)
async def test_a_card_mistake_that_calls_survive_is_a_warning(start, doctor, dead_url, card, words):
    card = card and {
        key: value.format(port=dead_url.split(":")[-1]) if key == "url" else value for key, value in card.items()
    }
    agent = (await start(card=card)).on("stream", Stream())
    report = await doctor(agent.url + "/rpc")
    ((severity, message),) = problems(report)
    assert (severity, words in message) == ("warning", True)
    assert (report["use"]["endpoint"], report["use"]["protocolVersion"]) == (agent.url + "/rpc", "0.3")


async def test_an_agent_that_is_down(doctor, dead_url):
    report = await doctor(dead_url)
    assert (report["use"], problems(report)[0][0]) == (None, "error")


async def test_a_refused_key_is_an_error_and_is_not_shown(agent, doctor):
    agent.guard = lambda request: request.method == "POST" and Http(401, "open-sesame is wrong")
    report = await doctor(agent.url, apiKey="open-sesame")
    assert problems(report)[0] == ("error", f"{agent.url}/rpc answered HTTP 401: [redacted] is wrong")
    assert "open-sesame" not in str(report)
