"""From declarations and parameters to the request on the wire."""

from base64 import b64encode
from urllib.parse import unquote

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from connector import ConnectorError
from connector.nodes.declarative.request import RequestDraft
from node_schema.routing import Request
from tests.support.descriptions import group, prop

POST = {"request": {"method": "POST", "url": "/run"}}
BY_ID = {"request": {"url": "=/things/{{$parameter.id}}/parts"}}
MANY = {"multipleValues": True}
KEY = {"type": "mine", "key": "secret-key"}


def body(name, **keys):
    return {"type": "body", "property": name, **keys}


def query(name, **keys):
    return {"type": "query", "property": name, **keys}


def authenticating(**properties):
    kind = {"name": "mine", "displayName": "Mine", "properties": [prop("key", typeOptions={"password": True})]}
    if properties:
        kind["authenticate"] = {"type": "generic", "properties": properties}
    return {"credentials": [{"name": "mine", "required": True}], "credentialTypes": [kind]}


async def test_later_declarations_are_merged_over_earlier_ones(api, node):
    defaults = {"baseURL": f"{api.url}/v2/?team=a", "headers": {"X-A": "1", "X-B": "1"}, "qs": {"a": 1, "b": 1}}
    call = node(
        prop("c", "number", 3, send=query("c")),
        routing={"request": {"method": "PUT", "url": "run?d=4", "headers": {"x-b": "2"}, "qs": {"b": 2, "c": 2}}},
        requestDefaults=defaults,
    )
    await call(headers={"X-C": "3"})
    [seen] = api.seen
    assert (seen.method, seen.target, seen.body) == ("PUT", "/v2/run?team=a&d=4&a=1&b=2&c=3", None)
    assert [seen.headers.getall(name) for name in ("x-a", "x-b", "x-c")] == [["1"], ["2"], ["3"]]


async def test_a_body_has_nested_names_defaults_and_falsy_values_but_nothing_unset_or_hidden(api, node):
    call = node(
        prop("city", send=body("address.city")),
        prop("line", send=body("address.lines[0].text")),
        prop("dotted", default="d", send=body("a.b", propertyInDotNotation=False)),
        prop("count", "number", 5, send=body("count")),
        prop("active", "boolean", False, send=body("active")),
        prop("inverse", "boolean", False, send=body("archived", value="={{!$value}}")),
        prop("unset", send=body("unset")),
        prop("hidden", default="h", show={"active": [True]}, send=body("hidden")),
        routing={"request": {**POST["request"], "body": {"address": {"kind": "=in {{$parameter.city}}"}, "no": None}}},
    )
    await call(city="Oslo", line="1 Main St", count="0")
    assert api.seen[0].headers["Content-Type"] == "application/json"
    assert api.seen[0].body == {
        "address": {"kind": "in Oslo", "city": "Oslo", "lines": [{"text": "1 Main St"}]},
        "no": None,
        "a.b": "d",
        "count": 0,
        "active": False,
        "archived": True,
    }


async def test_collections_send_what_was_given(api, node):
    fields = [prop("tag", send=body("tag")), prop("size", "number", 1, send=body("size"))]
    rows = [group("row", prop("id"), prop("note"))]
    call = node(
        prop("fields", "collection", {}, options=fields),
        prop("place", "fixedCollection", {}, options=[group("at", prop("city", send=body("city")))]),
        prop("rows", "fixedCollection", {}, typeOptions=MANY, options=rows, send=body("rows", value="={{$value.row}}")),
        routing=POST,
    )
    await call(fields={"tag": "t"}, place={"city": "Oslo"}, rows=[{"id": 1}])
    await call()
    assert [one.body for one in api.seen] == [{"tag": "t", "city": "Oslo", "rows": [{"id": "1"}]}, None]


async def test_a_chosen_option_brings_its_routing(api, node):
    options = [{"name": "A", "value": "a"}, {"name": "B", "value": "b", "routing": {"request": {"url": "/b"}}}]
    call = node(prop("kind", "options", "a", options=options))
    await call()
    await call(kind="b")
    assert api.targets == ["/run", "/b"]


@pytest.mark.parametrize(
    ("array_format", "sent"),
    [
        ({}, "f[tags][]=a&f[tags][]=b"),
        ({"arrayFormat": "indices"}, "f[tags][0]=a&f[tags][1]=b"),
        ({"arrayFormat": "repeat"}, "f[tags]=a&f[tags]=b"),
        ({"arrayFormat": "comma"}, "f[tags]=a,b"),
    ],
)
async def test_a_query_has_nested_names_and_lists(api, node, array_format, sent):
    call = node(
        prop("tags", default=[], typeOptions=MANY, send=query("f.tags")),
        prop("open", "boolean", True, send=query("open")),
        routing={"request": {"url": "/run", **array_format}},
    )
    await call(tags="a, b")
    await call()
    assert [unquote(target) for target in api.targets] == [f"/run?{sent}&open=true", "/run?open=true"]


@pytest.mark.parametrize(
    ("value", "sent"),
    [("../a?b=1#c", "..%2Fa%3Fb%3D1%23c"), ("%2F é", "%252F%20%C3%A9"), ("={{$value}}", "%3D%7B%7B%24value%7D%7D")],
)
@pytest.mark.parametrize("code", ["$parameter.id", '$parameter["id"]', " encodeURIComponent($parameter.id) "])
async def test_a_value_in_a_url_stays_one_escaped_segment(api, node, code, value, sent):
    await node(prop("id", send=query("q")), routing={"request": {"url": "=/things/{{" + code + "}}/parts"}})(id=value)
    assert api.targets == [f"/things/{sent}/parts?q={sent}"]


@given(st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda text: text.strip() not in ("", ".", "..")))
def test_any_text_in_a_url_reads_back_the_same(text):
    request = Request.model_validate({"baseURL": "http://api/v1", "url": "=/{{$value}}/x?q={{$value}}"})
    url = RequestDraft().merged(request, {"$value": text}).url()
    assert (url.host, url.parts, dict(url.query)) == ("api", ("/", "v1", text, "x"), {"q": text})


@pytest.mark.parametrize("value", ["", ".", ".."])
async def test_a_value_that_would_change_the_path_is_refused(api, node, value):
    with pytest.raises(ConnectorError, match=r"id: .* the request's path"):
        await node(prop("id"), routing=BY_ID)(id=value)
    assert api.seen == []


async def test_a_value_cannot_add_a_header(api, node):
    call = node(prop("tag"), routing={"request": {"url": "/run", "headers": {"X-Tag": "={{$parameter.tag}}"}}})
    with pytest.raises(ConnectorError, match="line break"):
        await call(tag="a\r\nX-Other: b")
    await call()
    assert ["X-Tag" in one.headers for one in api.seen] == [False]


async def test_a_credential_goes_where_authenticate_says(api, node):
    key = "={{$credentials.key}}"
    proof = authenticating(
        headers={"X-Key": key}, qs={"k": key}, body={"k": key}, auth={"username": "u", "password": key}
    )
    await node(routing=POST, **proof)(KEY)
    [seen] = api.seen
    assert (seen.target, seen.headers["X-Key"], seen.body) == ("/run?k=secret-key", "secret-key", {"k": "secret-key"})
    assert seen.headers["Authorization"] == f"Basic {b64encode(b'u:secret-key').decode()}"


async def test_a_node_may_take_a_built_in_credential_type(api, node):
    call = node(credentials=[{"name": "bearer"}, {"name": "apiKey"}])
    await call({"type": "bearer", "token": "t"})
    await call({"type": "apiKey", "apiKey": "k"})
    await call()
    proofs = [(one.headers.get("Authorization"), one.headers.get("x-api-key")) for one in api.seen]
    assert proofs == [("Bearer t", None), (None, "k"), (None, None)]


async def test_an_oauth_token_is_fetched_once(api, node, aiohttp_server):
    issued = []

    async def issue(request):
        issued.append(request)
        return web.json_response({"access_token": "fetched", "expires_in": 3600})

    issuer = web.Application()
    issuer.router.add_post("/token", issue)
    url = str((await aiohttp_server(issuer)).make_url("/token"))
    call = node(credentials=[{"name": "oauth2"}])
    for _ in range(2):
        await call({"type": "oauth2", "clientId": "i", "clientSecret": "s", "tokenUrl": url})
    assert ([one.headers["Authorization"] for one in api.seen], len(issued)) == (["Bearer fetched"] * 2, 1)


@pytest.mark.parametrize("options", [{}, {"headers": {"X-Team": "ops"}}])
@pytest.mark.parametrize("proof", [{"headers": {"X-Key": "={{$credentials.key}}"}}, {}])
async def test_a_credential_does_not_follow_a_redirect_to_another_origin(api, start_api, node, proof, options):
    other = await start_api()
    api.replies = [web.Response(status=307, headers={"Location": other.url})]
    call = node(
        routing={"request": {"url": "/run", "headers": {"X-Own": "={{$credentials.key}}"}}}, **authenticating(**proof)
    )
    with pytest.raises(ConnectorError):
        await call(KEY, **options)
    assert (len(api.seen), other.seen) == (1, [])


async def test_a_stored_credential_goes_only_to_its_origins(api, start_api, node):
    other = await start_api()
    call = node(
        prop("server"),
        base_url="={{$parameter.server}}",
        settings={"credentials": {"stored": {**KEY, "origins": [api.url]}}},
        **authenticating(headers={"X-Key": "={{$credentials.key}}"}),
    )
    await call("stored", server=api.url)
    with pytest.raises(ConnectorError) as raised:
        await call("stored", server=other.url)
    assert (raised.value.code, len(api.seen), other.seen) == ("forbidden_target", 1, [])


async def test_the_egress_policy_applies(api, node):
    with pytest.raises(ConnectorError) as raised:
        await node(settings={"deny": ["127.0.0.0/8"]})()
    assert (raised.value.code, api.seen) == ("forbidden_target", [])


@pytest.mark.parametrize("place", ["url", "baseURL", "body"])
async def test_a_secret_stays_out_of_errors_wherever_it_is_sent(api, node, place):
    async def echo(request):
        return web.json_response({"error": f"No {request.raw_path} with {api.seen[0].body}"}, status=401)

    api.replies = [echo]
    in_path = {"url": "=/bot{{$credentials.key}}", "baseURL": f"={api.url}/bot{{{{$credentials.key}}}}"}
    declared = authenticating(**{"body": {"key": "={{$credentials.key}}"}} if place == "body" else {})
    declared["credentialTypes"][0]["properties"] = [prop("key", typeOptions={"password": place != "body"})]
    request = {"method": "POST"} | {name: text for name, text in in_path.items() if name == place}
    with pytest.raises(ConnectorError) as raised:
        await node(routing={"request": request}, **declared)({"type": "mine", "key": "12:to/p+ secret"})
    assert "[redacted]" in raised.value.message
    assert "secret" not in f"{raised.value.message} {raised.value.details}"


async def test_a_blank_id_is_as_missing_as_an_empty_one(api, node):
    with pytest.raises(ConnectorError, match="id: is required"):
        await node(prop("id"), routing=BY_ID)(id=" ")
    assert api.seen == []


async def test_a_name_that_ends_in_brackets_is_a_list_even_of_one(api, node):
    call = node(prop("id", send={"property": "ids[]"}), prop("tag", send={"type": "body", "property": "a.tags[]"}))
    await call(id="7", tag="new")
    assert (unquote(api.targets[0]), api.seen[0].body) == ("/run?ids[]=7", {"a": {"tags": ["new"]}})


async def test_a_nodes_own_credential_type_and_field_win_over_built_in_ones(api, node):
    field = {"name": "headers", "displayName": "Headers", "type": "string", "default": ""}
    authenticate = {"type": "generic", "properties": {"headers": {"X-Key": "={{$credentials.headers}}"}}}
    own = {"name": "aws", "displayName": "Mine", "properties": [field], "authenticate": authenticate}
    await node(credentials=[{"name": "aws"}], credentialTypes=[own])({"type": "aws", "headers": "my-key"})
    assert (api.seen[0].headers["X-Key"], api.seen[0].headers.get("Authorization")) == ("my-key", None)
