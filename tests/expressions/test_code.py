"""The engine's side of a Code node."""

import pytest

from connector.errors import ConnectorError
from connector.expressions import Scope

pytestmark = pytest.mark.asyncio(loop_scope="module")

FILE = {"data": bytes(range(256)), "fileName": "all.bin"}


def scope(index=0):
    return Scope([{"json": {"n": 1}, "binary": {"data": FILE}}, {"json": {"n": 2}}], index)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("return items", [{"n": 1}, {"n": 2}]),
        ("for (const item of $input.all()) item.json.n *= 2; return items", [{"n": 2}, {"n": 4}]),
        ("return { total: await Promise.resolve(3) }", [{"total": 3}]),
        ("console.log('quiet'); return []", []),
        ("return [{ at: DateTime.utc(2024, 3, 9), gone: undefined }]", [{"at": "2024-03-09T00:00:00.000Z"}]),
        ("return { text: 'a\\0' + '😀'.slice(0, 1) }", [{"text": "a\0\ufffd"}]),
        ("return { text: Buffer.from('aMOp', 'base64').toString() }", [{"text": "hé"}]),
        ("return { hex: (await this.helpers.getBinaryDataBuffer(0, 'data')).toString('hex', 254) }", [{"hex": "feff"}]),
    ],
)
async def test_what_code_returns_becomes_items(evaluator, source, expected):
    assert [item["json"] for item in await evaluator.call("code", scope(), source, False)] == expected


async def test_code_for_each_item_sees_that_item(evaluator):
    (item,) = await evaluator.call("code", scope(1), "$json.n += 10; return $input.item", True)
    assert item == {"json": {"n": 12}, "pairedItem": {"item": 1}}


async def test_a_file_that_is_passed_on_is_not_copied(evaluator):
    items = await evaluator.call(
        "code", scope(), "return [{ json: {}, binary: { copy: items[0].binary.data } }]", False
    )
    assert items[0]["binary"]["copy"]["data"] is FILE["data"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("const a = 1;\nthrow new Error('boom')", r"^boom \[line 2\]"),
        ("\n\nreturn items[5].json", r"undefined \[line 3\]"),
        ("throw 'plain'", "^plain"),
        ("return (", "invalid syntax"),
        ("items.length", "returns nothing"),
        ("return ['text']", "not an object"),
        ("return [{ json: 1 }]", "json is not an object"),
        ("await new Promise(() => {})", "never comes"),
    ],
)
async def test_a_mistake_is_reported(evaluator, source, words):
    with pytest.raises(ConnectorError, match=words):
        await evaluator.call("code", scope(), source, False)
