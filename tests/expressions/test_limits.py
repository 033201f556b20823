"""Code that passes a limit ends with a clear error, and does not delay other calls."""

import asyncio

import psutil
import pytest

from connector.errors import ConnectorError
from connector.expressions import Evaluator, Scope
from connector.expressions.evaluator import MAX_SOURCE_CHARACTERS
from connector.limits import Limits

ENDLESS = "={{ (() => { while (true); })() }}"


@pytest.fixture
async def limited():
    """Makes evaluators with these limits, and closes them."""
    made = []

    def make(**limits):
        made.append(Evaluator(Limits(**limits)))
        return made[-1]

    yield make
    for evaluator in made:
        await evaluator.close()


def scope(**values):
    return Scope([{"json": values}])


def workers():
    return {child for child in psutil.Process().children() if any("worker.py" in part for part in child.cmdline())}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def failure(evaluator, expression):
    """The error, after which the evaluator must still work."""
    with pytest.raises(ConnectorError) as raised:
        await evaluator.resolve({"message": expression}, scope())
    assert await evaluator.resolve("={{ $json.n + 1 }}", scope(n=1)) == 2
    return raised.value


@pytest.mark.parametrize(
    "code",
    [
        "(() => { while (true); })()",
        "(() => { for (;;) try { while (true); } catch {} })()",
        "/^(a+)+$/.test('a'.repeat(50) + '!')",
        "Array(2 ** 32 - 1).join('')",
        "(function again() { Promise.resolve().then(again); })()",
        "(() => { for (;;) $now.setZone('Asia/Tokyo'); })()",
    ],
)
async def test_endless_code_is_stopped(limited, code):
    error = await failure(limited(expression_seconds=0.2), f"={{{{ {code} }}}}")
    assert error.message.startswith("message: was stopped at the time limit of 0.2 s")
    assert "--expression-seconds" in error.hint and not error.retryable


@pytest.mark.parametrize(
    "expression",
    [
        "={{ (() => { const all = []; for (;;) all.push(Array(10000).fill(1)); })() }}",
        "={{ (() => { let chain; for (;;) chain = { chain }; })() }}",
        "={{ (() => { globalThis.kept = []; for (;;) kept.push({}); })() }}",
        "={{ (() => { let text = 'x'; for (;;) text += text; })() }}",
        "={{ 'x'.repeat(2 ** 28) }}",
        "={{ new Uint8Array(2 ** 30).length }}",
        "={{ Array(100).fill('x'.repeat(2 ** 20)) }}",
        "=" + "{{ 'x'.repeat(2 ** 20) }}" * 20,
    ],
    ids=lambda expression: expression[:70],
)
async def test_a_memory_bomb_is_stopped(limited, expression):
    error = await failure(limited(expression_seconds=20, expression_megabytes=16), expression)
    assert error.message.startswith("message: ran out of memory at the limit of 16 MB")
    assert "--expression-megabytes" in error.hint


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("(function again() { return again() + 1; })()", "call stack"),
        ("(() => { const loop = {}; loop.loop = loop; return loop; })()", "circular"),
        ("Array(300).fill().reduce(inner => [inner], [])", "deeper than the limit"),
        ("Array(2000).fill().reduce(inner => [inner], [])", "deeper than the limit|call stack"),
        ("Array(200000).fill().reduce(inner => [inner], [])", "deeper than the limit|call stack"),
        ("(" * 50_000 + "1" + ")" * 50_000, "call stack"),
        ("/[" * 100_000, "could not be parsed within"),
        ("1" + " " * MAX_SOURCE_CHARACTERS, f"over the limit of {MAX_SOURCE_CHARACTERS} characters"),
    ],
    ids=lambda value: value[:50],
)
async def test_what_is_too_deep_or_too_long_is_refused(limited, code, words):
    with pytest.raises(ConnectorError, match=words):
        await limited(expression_seconds=20).resolve(f"={{{{ {code} }}}}", scope())


async def test_long_texts_are_within_the_limits(limited):
    prompt = "Be brief. " * 10_000
    found = await limited().resolve(
        f"={prompt}{{{{ $json.text.extractEmail() }}}}", scope(text="x" * 100_000 + " a@b.org")
    )
    assert found == f"{prompt}a@b.org"


async def test_an_endless_expression_blocks_no_other_and_can_be_canceled(limited):
    evaluator, before = limited(expression_seconds=200), workers()
    endless = asyncio.create_task(evaluator.resolve(ENDLESS, scope()))
    await until(lambda: workers() - before)
    (busy,) = workers() - before

    assert await evaluator.resolve(["={{ $json.n }}", "={{ $json.n + 1 }}"], scope(n=1)) == [1, 2]
    assert not endless.done()

    endless.cancel()
    await asyncio.wait([endless])
    assert not busy.is_running()


async def test_a_worker_that_was_killed_is_replaced_and_none_outlives_close(limited):
    evaluator, before = limited(), workers()
    await evaluator.resolve("={{ 1 + 1 }}", scope())
    (first,) = workers() - before
    first.kill()
    await until(lambda: not first.is_running())
    await asyncio.sleep(0.1)  # a few turns of the loop, to read the end of its pipe

    assert await evaluator.resolve("={{ 1 + 1 }}", scope()) == 2
    await evaluator.close()
    assert not workers() - before
