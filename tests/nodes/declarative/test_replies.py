"""From replies to items or errors, across pages."""

import asyncio

import pytest
from aiohttp import web

from connector import ConnectorError
from connector.limits import Limits
from tests.support.descriptions import prop, root_property

RETURN_ALL = prop("returnAll", "boolean", True, send={"paginate": "={{$value}}"})
LIMIT = prop("limit", "number", "", routing={"output": {"maxResults": "={{$value}}"}})
OFFSET = {"type": "query", "limitParameter": "n", "offsetParameter": "from", "pageSize": 2}
CURSOR = {"continue": "={{!!$response.body.next}}", "request": {"qs": {"after": "={{$response.body.next}}"}}}
LINK = {"continue": "={{$response.body.next}}", "request": {"url": "={{$response.body.next}}"}}


def rows(*ids, **others):
    return {"rows": [{"id": one} for one in ids], **others}


def ids(items):
    return [item["id"] for item in items]


async def failure(call):
    with pytest.raises(ConnectorError) as raised:
        await call
    return raised.value


async def hang_up(request):
    request.transport.abort()


@pytest.fixture
def paged(node):
    def declare(paging, method="GET", **keys):
        pagination = {"type": "generic" if "continue" in paging else "offset", "properties": paging}
        request = {"method": method, "url": "/rows", "qs": {"q": "x"}}
        routing = {"request": request, "output": root_property("rows"), "operations": {"pagination": pagination}}
        return node(RETURN_ALL, LIMIT, routing=routing, **keys)

    return declare


@pytest.mark.parametrize(
    ("reply", "items"),
    [
        ({"body": b'{"a": 1}'}, [{"a": 1}]),
        ({"body": b'\xef\xbb\xbf[{"a": 1}, 2]', "content_type": "text/html"}, [{"a": 1}, {"data": 2}]),
        ({"body": b"[]"}, []),
        ({"status": 204}, [{}]),
        ({"text": "Done, café"}, [{"data": "Done, café"}]),
    ],
)
async def test_a_reply_becomes_items(api, node, reply, items):
    api.replies = [web.Response(**reply)]
    assert await node()() == items


async def test_a_root_property_is_split_into_items(api, node):
    call = node(routing={"request": {"url": "/run"}, "output": root_property("page.rows")})
    api.replies = [
        {"page": rows(1, 2)},
        {"page": {"rows": {"id": 3}}},
        {"page": {"rows": None}},
        web.Response(status=204),
    ]
    assert [ids(await call()) for _ in range(4)] == [[1, 2], [3], [], []]
    api.replies = [{"error": "moved"}]
    assert "has no `page.rows` in its reply" in (await failure(call())).message


async def test_a_login_page_is_not_an_answer(api, node):
    api.replies = [web.Response(text="<h1>Sign in</h1>", content_type="text/html")]
    error = await failure(node()())
    assert error.code == "invalid_response"
    assert "Sign in" in error.message


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
async def test_a_write_that_may_have_arrived_is_resent_only_when_asked(api, node, method):
    call = node(routing={"request": {"method": method, "url": "/run"}})
    api.replies = [{}, hang_up]
    await call()  # the next request reuses this connection, which is when HTTP clients resend by themselves
    assert ((await failure(call())).code, len(api.seen)) == ("outcome_unknown", 2)
    api.replies = [hang_up, {"done": True}]
    assert await call(retryUnsafe=True) == [{"done": True}]


@pytest.mark.parametrize(("method", "retryable"), [("GET", True), ("POST", False)])
async def test_the_deadline_applies(api, node, method, retryable):
    api.replies = [lambda _: asyncio.Event().wait()]
    error = await failure(node(routing={"request": {"method": method, "url": "/run"}})(timeout=300))
    assert (error.code, error.retryable) == ("timeout", retryable)


async def test_offset_paging_goes_on_until_a_short_page_and_retries_each(api, paged):
    api.replies = [rows(1, 2), hang_up, rows(3, 4), rows(5)]
    assert ids(await paged(OFFSET)()) == [1, 2, 3, 4, 5]
    assert api.targets == [f"/rows?q=x&n=2&from={offset}" for offset in (0, 2, 2, 4)]


async def test_offset_paging_in_the_body(api, paged):
    api.replies = [rows(1, 2), rows()]
    assert ids(await paged({**OFFSET, "type": "body", "rootProperty": "rows"}, "POST")()) == [1, 2]
    assert [one.body for one in api.seen] == [{"n": 2, "from": 0}, {"n": 2, "from": 2}]


async def test_cursor_paging_goes_on_through_an_empty_page(api, paged):
    api.replies = [rows(1, next="a&b"), rows(next="c"), rows(2, next=None)]
    assert ids(await paged(CURSOR)()) == [1, 2]
    assert api.targets == ["/rows?q=x", "/rows?q=x&after=a%26b", "/rows?q=x&after=c"]


async def test_a_cursor_may_come_in_a_header(api, paged):
    cursor = '={{$response.headers["x-next"]}}'
    api.replies = [web.json_response(rows(1), headers={"X-Next": "2"}), rows(2)]
    assert ids(await paged({"continue": cursor, "request": {"qs": {"page": cursor}}})()) == [1, 2]
    assert api.targets[1] == "/rows?q=x&page=2"


async def test_a_next_link_is_followed_as_written(api, paged):
    api.replies = [rows(1, next=f"{api.url}/rows?c=a%2Fb"), rows(2, next="?c=3"), rows(3)]
    assert ids(await paged(LINK)()) == [1, 2, 3]
    assert api.targets == ["/rows?q=x", "/rows?c=a%2Fb", "/rows?c=3"]


async def test_a_next_link_to_another_origin_is_refused(api, start_api, paged):
    other = await start_api()
    api.replies = [rows(1, next=f"{other.url}/rows")]
    assert ((await failure(paged(LINK)())).code, other.seen) == ("forbidden_target", [])


async def test_paging_stops_when_it_is_off_or_at_the_limit(api, paged):
    call = paged(OFFSET)
    api.replies = [rows(1, 2), rows(1, 2), rows(3, 4)]
    assert (ids(await call(returnAll=False)), ids(await call(limit=3))) == ([1, 2], [1, 2, 3])
    assert api.targets == ["/rows?q=x", "/rows?q=x&n=2&from=0", "/rows?q=x&n=2&from=2"]


@pytest.mark.parametrize("paging", [OFFSET, CURSOR, LINK])
async def test_pages_that_go_in_a_circle_are_an_error(api, paged, paging):
    api.replies = [rows(1, 2, next="same")] * 10
    assert ((await failure(paged(paging)())).code, len(api.seen)) == ("invalid_response", 2)


@pytest.mark.parametrize(
    ("limits", "page", "flag"),
    [
        (Limits(max_items=5), rows(1, 2), "--max-items"),
        (Limits(max_items=5), rows(), "--max-items"),
        (Limits(max_values=3), rows(1, 2, 3, 4), "--max-values"),
        (Limits(max_megabytes=0.001), rows("x" * 400), "--max-megabytes"),
    ],
)
async def test_endless_pages_end_at_a_stated_limit(api, paged, limits, page, flag):
    api.replies = [{**page, "next": f"page-{index}"} for index in range(20)]
    error = await failure(paged(CURSOR, settings={"limits": limits})())
    assert (error.code, flag in error.hint) == ("too_large", True)
    assert len(api.seen) <= 5
