"""Calls made in the console, in Chromium."""

import asyncio
import base64

from playwright.async_api import expect

from tests.service.console.driving import MARKS
from tests.support.fake_agent import Http, Stream
from tests.support.payloads import CONTEXT_ID, piece, task, update
from tests.support.service import service_process

pytestmark = MARKS

MARKUP = '<img src="/x" onerror="window.ran=1"><script>window.ran=1</script>'
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def file_part(name, mime_type, **content):
    return {"kind": "file", "file": {"name": name, "mimeType": mime_type, **content}}


async def test_with_the_demo_it_opens_ready_to_send_from_the_keyboard(console):
    await expect(console.agent).to_contain_text("no problems")
    await expect(console.agent.get_by_role("listitem")).to_have_count(4)
    await console.field("Agent URL").press("Enter")
    await console.field("Message").press("Control+Enter")
    await expect(console.states).to_have_text(["sending", "submitted", "working", "completed"])
    await expect(console.text).to_contain_text("Text: 10 words")
    await expect(console.page.get_by_role("article")).to_have_count(1)


async def test_a_stream_shows_as_it_arrives_and_nothing_sends_it_twice(console, agent):
    steps = asyncio.Event(), asyncio.Event()
    events = update("working", "Thinking"), steps[0], piece("Hel"), steps[1], piece("lo"), update("completed")
    agent.on("stream", Stream(*events)).on("get", task("completed", a="Hello"))
    await console.send("hi", agent.url)
    for step, text in zip(steps, ["Thinking", "Hel"], strict=True):
        await expect(console.text).to_have_text(text)
        await console.field("Message").press("Control+Enter")
        step.set()
    await expect(console.states.last).to_have_text("completed")
    await expect(console.turn.locator(".answer")).to_have_text("Hello")
    await console.choose("JSON")
    for name, shown in [("message", '"text": "Hello"'), ("status", '"message": null'), ("full", '"jsonrpc"')]:
        await console.choose(name)
        await expect(console.turn.locator(".json")).to_contain_text(shown)
    assert len(agent.messages) == 1

    await console.press("Continue conversation")
    await console.send("more")
    await expect(console.page.locator("article footer")).to_have_count(2)
    assert agent.messages[1]["message"]["contextId"] == CONTEXT_ID


async def test_a_question_is_answered_in_the_same_task(console):
    await console.press("/ask")
    await console.press("Send")
    await expect(console.text).to_have_text("Which text or file should I measure?")
    await expect(console.field("Your reply")).to_be_focused()
    await console.page.keyboard.type("/csv fish\n")
    await expect(console.text).to_contain_text("Text: 1 word")
    await expect(console.turn.locator("figure")).to_contain_text("fish,1")
    await expect(console.field("Your reply")).to_have_count(0)


async def test_a_key_that_is_entered_after_the_agent_asked_for_one_goes_with_the_reply(console, agent):
    agent.on("stream", Stream(update("auth-required", "Your key?")), Stream(piece("Hello"), update("completed")))
    await console.send("hi", agent.url)
    await expect(console.text).to_have_text("Your key?")
    await console.unfold("Options")
    await console.add_option("API Key")
    await console.field("API Key").fill("open-sesame")
    await console.field("Your reply").fill("here")
    await console.press("Reply")
    await expect(console.text).to_have_text("Hello")
    assert [one.headers.get("x-api-key") for one in agent.seen if one.verb == "stream"] == [None, "open-sesame"]


async def test_a_file_goes_out_and_one_comes_back(console, tmp_path):
    (tmp_path / "på.txt").write_text("blå blå")
    await console.attach(tmp_path / "på.txt")
    await console.send("/csv")
    await expect(console.text).to_contain_text("på.txt: 9 bytes, 2 words")
    await expect(console.turn.locator("figure pre")).to_have_text("word,count\nblå,2")
    async with console.page.expect_download() as started:
        await console.press("Download words.csv")
    download = await started.value
    assert (download.suggested_filename, (await download.path()).read_text()) == ("words.csv", "word,count\nblå,2\n")


async def test_files_keep_their_order_and_a_snapshot_does_not_repeat_them(console, agent):
    one, two = (file_part(name, "text/plain", bytes="aGk=") for name in ("one.txt", "two.txt"))
    agent.on("stream", Stream(piece(one), piece(two), task("completed", a=[one, two])))
    await console.send("hi", agent.url)
    await expect(console.states.last).to_have_text("completed")
    await expect(console.turn.locator("figcaption bdi")).to_have_text(["one.txt", "two.txt"])


async def test_a_long_stream_keeps_its_end_in_view_and_data_keeps_its_digits(console, agent):
    data = {"kind": "data", "data": {"id": 2**63 + 1}}
    agent.on("stream", Stream(*[piece("line\n")] * 200, piece(data), update("completed")))
    await console.send("hi", agent.url)
    await expect(console.states.last).to_have_text("completed")
    text, window = await console.text.bounding_box(), await console.turn.locator(".window").bounding_box()
    assert text["height"] > window["height"]
    assert abs(text["y"] + text["height"] - window["y"] - window["height"]) < 2
    await console.unfold("Data")
    await expect(console.turn.locator(".json")).to_contain_text(str(2**63 + 1))


async def test_a_running_task_can_be_canceled(console):
    await console.send("/wait 600 hi")
    await console.press("Cancel task")
    await expect(console.states.last).to_have_text("canceled")
    await expect(console.page.locator("#send")).to_be_enabled()
    await expect(console.page.get_by_role("alert")).to_have_count(0)


async def test_errors_show_their_cause_and_remedy(console, agent, dead_url):
    alert = console.turn.get_by_role("alert")
    agent.on("stream", Stream(piece("Half"), update("failed", "Out of paper")))
    await console.send("hi", agent.url)
    await expect(alert).to_contain_text("Out of paper")
    await expect(console.text).to_have_text("Half")

    await console.unfold("Options")
    await console.add_option("Max Retries")
    await console.field("Max Retries").fill("many")
    await console.press("Send")
    await expect(alert).to_contain_text("invalid_parameters")
    await expect(console.field("Max Retries")).to_have_attribute("aria-invalid", "true")

    await console.field("Max Retries").fill("0")
    await console.send("hi", dead_url)
    await expect(alert).to_contain_text("unreachable")
    await expect(alert.locator(".remedy")).to_be_visible()
    await expect(console.agent).to_contain_text("No agent found")


async def test_a_hostile_card_and_answer_stay_text(console, agent):
    agent.card = {
        "name": MARKUP,
        "description": MARKUP,
        "skills": [None, 7, {"name": MARKUP, "examples": [{}, MARKUP]}],
    }
    encoded = base64.b64encode(MARKUP.encode()).decode()
    parts = [
        MARKUP,
        {"kind": "data", "data": {MARKUP: MARKUP}},
        file_part(MARKUP, "text/html", bytes=encoded),
        file_part("drawing.svg", "image/svg+xml", bytes=encoded),
        file_part("script", "text/plain", uri="javascript:window.ran=1"),
        file_part("remote.png", "image/png", uri=f"{agent.url}/remote.png"),
        file_part("pixel.png", "image/png", bytes=PIXEL),
    ]
    agent.on("stream", Stream(task("completed", a=parts)))
    await console.send("hi", agent.url)
    await expect(console.agent.get_by_role("heading").first).to_have_text(MARKUP)
    await expect(console.states.last).to_have_text("completed")
    await expect(console.text).to_have_text(MARKUP)
    await expect(console.turn.locator("figure pre")).to_have_text([MARKUP, MARKUP])
    await expect(console.turn.get_by_role("link")).to_have_text([f"{agent.url}/remote.png"])
    await console.unfold("Data")
    await expect(console.turn.locator(".json")).to_contain_text("<script>")
    await expect(console.page.locator("main :is(img, script, svg, iframe)")).to_have_js_property("naturalWidth", 1)
    assert await console.page.evaluate("() => window.ran") is None


async def test_editing_the_url_does_not_hand_a_secret_to_another_agent(console, agent):
    await console.unfold("Options")
    await console.add_option("API Key")
    await console.field("API Key").fill("for-the-demo")
    await console.field("API Key").press("Enter")
    await console.field("Agent URL").fill(agent.url)
    await console.field("Agent URL").press("Enter")
    await expect(console.agent).to_contain_text("credentials for another address")
    await console.add_option("Custom Headers")  # a change to one secret does not make the others this agent's
    await console.field("Agent URL").press("Enter")
    await expect(console.agent).to_contain_text("credentials for another address")
    assert agent.seen == []
    await console.press("Check with them")
    await expect(console.agent).to_contain_text("Fake")
    assert agent.seen[-1].headers["x-api-key"] == "for-the-demo"


async def test_a_users_own_node_has_a_form_with_its_show_rules(console, agent):
    agent.pages["/run"] = Http(200, '{"sunny": true}', {"Content-Type": "application/json"})
    await console.field("Node").select_option(label="Thing")
    await console.field("Server").fill(agent.url)
    await console.field("City").fill("Oslo")
    await expect(console.field("Days")).to_have_count(0)
    await console.field("Forecast").check()
    await console.field("Days").fill("5")
    await console.press("Run")
    await expect(console.turn.locator(".json")).to_contain_text('"sunny": true')
    await console.field("Forecast").uncheck()
    await console.press("Run")
    await expect(console.page.locator("article .json")).to_have_count(2)
    assert [one.path for one in agent.seen] == ["/run?q=Oslo&days=5", "/run?q=Oslo"]


async def test_every_built_in_operation_has_a_form_and_code(console):
    code = console.page.locator("#code pre")
    for node in ("A2A", "AgentHub"):
        await console.field("Node").select_option(label=node)
        for resource in await console.field("Resource").locator("option").all_text_contents():
            await console.field("Resource").select_option(label=resource)
            urls = set()
            operations = await console.field("Operation").locator("option").all_text_contents()
            for operation in operations:
                await console.field("Operation").select_option(label=operation)
                urls.add((await code.text_content()).split()[1])
            assert len(urls) == len(operations)


async def test_executions_are_listed_with_their_results_and_can_be_canceled(console):
    rows = console.page.locator("#execution-list > li")
    for message, status in [("two words", "succeeded"), ("/wait 600 hi", "running")]:
        await console.page.get_by_role("link", name="Call").click()
        await console.field("Message").fill(message)
        await console.press("Run in background")
        await expect(rows.first.locator(".badge")).to_have_text(status)
    await console.press("Cancel")
    await expect(rows.locator(".badge")).to_have_text(["canceled", "succeeded"])
    await rows.last.locator("summary").click()
    await expect(rows.last).to_contain_text("Text: 2 words")


async def test_a_narrow_dark_screen_holds_a_long_answer_without_scrolling_sideways(visit, served, agent):
    agent.card = {"name": "N" * 200, "description": "D" * 200}
    agent.on("stream", Stream(task("completed", a=["x" * 500, file_part("f" * 200, "text/plain", bytes="aGk=")])))
    async with visit(served.url, viewport={"width": 340, "height": 700}, color_scheme="dark") as console:
        await console.send("m" * 200, agent.url)
        await expect(console.states.last).to_have_text("completed")
        await expect(console.agent).to_contain_text("NNN")
        await expect(console.page.locator("body")).to_have_css("background-color", "rgb(14, 16, 22)")
        assert await console.page.evaluate("() => document.documentElement.scrollWidth") == 340


async def test_the_token_is_asked_for_and_kept_out_of_copied_code(visit):
    token = "a-token-of-some-length"
    with service_process("--demo", env={"A2A_CONNECTOR_TOKEN": token}) as served:
        async with visit(served.url) as console:
            await console.field("Token").fill("wrong")
            await console.press("Continue")
            await expect(console.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("token")
            await console.field("Token").fill(token)
            await console.press("Continue")
            await console.send("two words")
            await expect(console.text).to_contain_text("Text: 2 words")
            code = await console.copy("curl")
    assert "Bearer $A2A_CONNECTOR_TOKEN" in code
    assert token not in code
