"""The node in n8n's editor, as a person uses it. The picture in the docs is the `n8n.png` that this test leaves."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.n8n.building import example

pytestmark = [pytest.mark.n8n, pytest.mark.browser]

PATIENCE_MS = 90_000
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def form(n8n, service):
    """The page, with an example imported from its file and the A2A node open."""
    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-test-id")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[LOOPBACK_ONLY])
        page = browser.new_page(viewport={"width": 1400, "height": 860})
        page.set_default_timeout(PATIENCE_MS)
        page.context.add_cookies([{"name": "n8n-auth", "value": n8n.cookie, "url": n8n.url}])
        page.goto(f"{n8n.url}/workflow/new")
        page.get_by_test_id("canvas-add-button").wait_for()
        content = json.dumps(example("ask-an-agent", service)).encode()
        file = {"name": "example.json", "mimeType": "application/json", "buffer": content}
        page.get_by_test_id("workflow-import-input").set_input_files(file)
        page.get_by_test_id("canvas-node").filter(has_text="Ask the agent").dblclick()
        yield page
        browser.close()


def field(page, name):
    return page.get_by_test_id(f"parameter-input-{name}")


def choose(page, name, option):
    field(page, name).click()
    page.get_by_role("option", name=re.compile(f"^{option}")).click()


def test_an_imported_example_runs_a_failure_is_explained_and_the_form_follows_the_resource(form, tmp_path):
    form.get_by_test_id("node-execute-button").click()
    output = form.get_by_test_id("output-panel")
    expect(output).to_contain_text("Text: 10 words", timeout=PATIENCE_MS)
    output.get_by_text("JSON", exact=True).click()
    expect(output).to_contain_text('"completed"', timeout=PATIENCE_MS)
    form.get_by_text("Node executed successfully").wait_for(state="hidden")
    form.screenshot(path=tmp_path / "n8n.png")

    field(form, "taskId").locator("input").fill("absent")
    field(form, "taskId").locator("input").blur()
    form.get_by_test_id("node-execute-button").click()
    expect(output).to_contain_text("Task not found: absent", timeout=PATIENCE_MS)

    choose(form, "credentialType", "Bearer Token")
    expect(form.get_by_text("Credential for A2A Bearer Token")).to_be_visible(timeout=PATIENCE_MS)

    choose(form, "resource", "Transfer")
    expect(field(form, "amount")).to_be_visible(timeout=PATIENCE_MS)
    expect(field(form, "agentUrl")).to_be_hidden()
    expect(form.get_by_text("Credential for A2A Transfers API")).to_be_visible(timeout=PATIENCE_MS)
