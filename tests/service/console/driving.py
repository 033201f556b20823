"""The console as a person uses it: by labels and button names."""

import pytest

from tests.support.descriptions import description, prop

MARKS = [pytest.mark.browser, pytest.mark.asyncio(loop_scope="session")]
PATIENCE = 60_000
WEATHER = description(
    prop("server", required=True),
    prop("city", send={"type": "query", "property": "q"}),
    prop("forecast", "boolean", False),
    prop("days", "number", 3, show={"forecast": [True]}, send={"type": "query", "property": "days"}),
    base_url="={{ $parameter.server }}",
)


class Console:
    def __init__(self, page):
        self.page = page
        self.agent = page.get_by_role("region", name="Agent")
        self.result = page.get_by_role("article").first
        self.turn = self.result.locator(".turn").last
        self.text = self.turn.locator(".text")
        self.states = self.turn.get_by_label("Timeline").locator("span")

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def choose(self, name):
        await self.page.get_by_role("radio", name=name, exact=True).first.check()

    async def unfold(self, title):
        await self.page.locator("details:not([open]) > summary", has_text=title).first.click()

    async def add_option(self, name):
        await self.field("Additional Options to add").select_option(label=name)
        await self.press("Add to Additional Options")

    async def attach(self, path):
        async with self.page.expect_file_chooser() as chooser:
            await self.press("Attach files")
        await (await chooser.value).set_files(path)

    async def send(self, message, agent_url=None):
        if agent_url:
            await self.field("Agent URL").fill(agent_url)
        await self.field("Message").fill(message)
        await self.press("Send")

    async def copy(self, language):
        await self.choose(language)
        await self.press("Copy")
        await self.page.get_by_role("button", name="Copied").wait_for()
        return await self.page.evaluate("navigator.clipboard.readText()")
