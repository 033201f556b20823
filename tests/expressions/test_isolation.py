"""Code sees its own items, and nothing of the machine or of other callers."""

import asyncio
import os

import pytest

from connector.errors import ConnectorError
from connector.expressions import Evaluator, Scope
from connector.limits import Limits

pytestmark = pytest.mark.asyncio(loop_scope="module")

LANGUAGE = """
    AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array Boolean
    DOMException DataView Date DisposableStack Error EvalError FinalizationRegistry Float16Array Float32Array
    Float64Array Function
    Infinity Int16Array Int32Array Int8Array InternalError Iterator JSON Map Math NaN Number Object Promise Proxy
    RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer String SuppressedError Symbol SyntaxError TypeError
    URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet atob btoa decodeURI
    decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite isNaN parseFloat parseInt
    performance queueMicrotask undefined unescape
"""
ADDED = "Buffer DateTime Duration console items"


def scope(**values):
    return Scope([{"json": values}])


async def run_code(evaluator, source):
    return (await evaluator.call("code", scope(), source, False))[0]["json"]


async def test_the_only_globals_are_standard_or_added_by_the_runtime(evaluator):
    source = """
        const usable = (name) => { try { return globalThis[name], true; } catch { return false; } };
        return { names: Object.getOwnPropertyNames(globalThis).filter((name) => name[0] !== "$" && usable(name)) };
    """
    names = set((await run_code(evaluator, source))["names"])
    assert "JSON" in names
    assert names - {*LANGUAGE.split(), *ADDED.split()} == set()


async def test_no_file_can_be_read(evaluator, tmp_path):
    module = tmp_path / "module.js"
    module.write_text("export const secret = 'kept here';")
    for name in (str(module), "os", "std", "qjs:os", "qjs:std", "node:fs"):
        with pytest.raises(ConnectorError, match="could not load module"):
            await run_code(evaluator, f"return {{ ...(await import({name!r})) }}")
    zone = f"={{{{ $now.setZone({str(module)!r}).isValid }}}}"
    assert await evaluator.resolve(zone, scope()) is False


async def test_no_connection_can_be_made(evaluator):
    connections = []
    async with await asyncio.start_server(lambda *pair: connections.append(pair), "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        for call in ("fetch", "this.helpers.httpRequest", "new WebSocket", "new XMLHttpRequest"):
            with pytest.raises(ConnectorError, match=call.removeprefix("new ")):
                await run_code(evaluator, f"await {call}({url!r}); return {{}}")
    assert connections == []


async def test_the_environment_cannot_be_read(monkeypatch):
    monkeypatch.setitem(os.environ, "TEST_SECRET", "kept here")
    evaluator = Evaluator(Limits())
    try:
        with pytest.raises(ConnectorError, match=r"\$env is not supported"):
            await evaluator.resolve("={{ $env.TEST_SECRET }}", scope())
        ways = ["={{ process.env.TEST_SECRET }}", "={{ std.getenv('TEST_SECRET') }}", "={{ globalThis['$env'] }}"]
        assert await evaluator.resolve(ways, scope()) == [None] * 3
    finally:
        await evaluator.close()


@pytest.mark.parametrize(
    ("change", "look", "expected"),
    [
        ("globalThis.left = $json.secret", "typeof left", "undefined"),
        ("Object.getPrototypeOf({}).left = $json.secret", "typeof {}.left", "undefined"),
        ("(JSON.stringify = () => 'changed', 1)", "JSON.stringify(1)", "1"),
        ("$json = $json", "$json.secret", "second"),
        ("$input.all().length", "$input.all()[0].json.secret", "second"),
        ("Promise.resolve().then(() => { globalThis.late = 1; })", "typeof late", "undefined"),
    ],
)
async def test_nothing_is_left_for_the_next_caller(evaluator, change, look, expected):
    await evaluator.resolve(f"={{{{ {change} }}}}", scope(secret="first"))
    assert await evaluator.resolve(f"={{{{ {look} }}}}", scope(secret="second")) == expected


async def test_callers_at_the_same_time_each_get_their_own(evaluator):
    async def caller(name):
        own = scope(name=name)
        return {await evaluator.resolve("={{ globalThis.seen ??= $input.all()[0].json.name }}", own) for _ in range(5)}

    assert await asyncio.gather(*map(caller, range(12))) == [{name} for name in range(12)]


async def test_the_callers_items_are_not_changed(evaluator):
    own = scope(tags=["b", "a"])
    assert await evaluator.resolve("={{ $json.tags.sort() }}", own) == ["a", "b"]
    assert await evaluator.resolve(["={{ $json.tags }}", "={{ ($json.tags) }}"], own) == [["b", "a"]] * 2
