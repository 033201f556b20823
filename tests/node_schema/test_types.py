"""The values that each property type converts, and those that it refuses."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from node_schema import ParameterError
from tests.support.descriptions import description, group, load, prop

PAIR = group("parameter", prop("name"), prop("value"))
MANY = {"multipleValues": True}
PROPERTIES = [
    prop("text", default="usual"),
    prop("trimmed", typeOptions={"trim": True}),
    prop("code", typeOptions={"pattern": "^[A-Z]+$", "patternDescription": "capital letters"}),
    prop("texts", default=[], typeOptions=MANY),
    prop("number", "number", 7),
    prop("count", "number", "", typeOptions={"minValue": 1, "maxValue": 10, "numberPrecision": 0}),
    prop("price", "number", "", typeOptions={"numberPrecision": 2}),
    prop("flag", "boolean", True),
    prop("choice", "options", "one", options=["one", "twoWords", "1.0", 404, ""]),
    prop("choices", "multiOptions", ["a"], options=["a", "b"]),
    prop("json", "json", '{"a": [1]}'),
    prop("object", "json", typeOptions={"objectOnly": True}),
    prop("when", "dateTime"),
    prop("filters", "collection", {}, options=[prop("size", "number", 3), prop("tag")]),
    prop("rows", "fixedCollection", {}, typeOptions=MANY, options=[group("row", prop("id"), prop("n", "number", 1))]),
    prop("pairs", "fixedCollection", {}, typeOptions=MANY, options=[PAIR]),
    prop("single", "fixedCollection", {}, options=[group("place", prop("city", required=True))]),
    prop("groups", "fixedCollection", {}, options=[group("a", prop("x", "number", 1)), group("b", prop("y"))]),
]


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return load(tmp_path_factory.mktemp("nodes"), description(*PROPERTIES))


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("text", "  as typed\n", "  as typed\n"),
        ("text", 42, "42"),
        ("text", 42.0, "42"),
        ("text", 0, "0"),
        ("text", 1.5, "1.5"),
        ("text", "", "usual"),
        ("text", None, "usual"),
        ("trimmed", " id\r\n", "id"),
        ("trimmed", "  ", None),
        ("code", "AB", "AB"),
        ("texts", "a, b,,", ["a", "b"]),
        ("texts", '["a,b", 2]', ["a,b", "2"]),
        ("texts", ("a", None, ""), ["a"]),
        ("texts", None, []),
        ("number", "5000", 5000),
        ("number", " -1.5 ", -1.5),
        ("number", "1e3", 1000),
        ("number", 0, 0),
        ("number", 2.0, 2),
        ("number", Decimal("2.50"), 2.5),
        ("number", "9007199254740993", 9007199254740993),
        ("number", " ", 7),
        ("count", "10.0", 10),
        ("count", None, None),
        ("price", "19.90", 19.9),
        ("flag", False, False),
        ("flag", " FALSE ", False),
        ("flag", 0, False),
        ("flag", "on", True),
        ("flag", "", True),
        ("choice", "TWOWORDS ", "twoWords"),
        ("choice", 1, "1.0"),
        ("choice", "404", 404),
        ("choice", "", "one"),
        ("choices", "B, a", ["b", "a"]),
        ("choices", '["b"]', ["b"]),
        ("choices", [], []),
        ("choices", "", ["a"]),
        ("json", None, {"a": [1]}),
        ("json", '\ufeff {"b": null}\n', {"b": None}),
        ("json", '"quoted"', "quoted"),
        ("json", "false", False),
        ("json", 0, 0),
        ("json", [], []),
        ("object", {}, {}),
        ("object", "null", None),
        ("when", "2026-01-31", "2026-01-31"),
        ("when", "2026-01-31 09:30:00+02:00", "2026-01-31T09:30:00+02:00"),
        ("when", "2026-01-31T09:30:00.000Z", "2026-01-31T09:30:00.000Z"),
        ("when", date(2026, 1, 31), "2026-01-31"),
        ("when", datetime(2026, 1, 31, tzinfo=UTC), "2026-01-31T00:00:00+00:00"),
        ("filters", None, {}),
        ("filters", " ", {}),
        ("filters", {"tag": 5}, {"tag": "5"}),
        ("filters", '{"size": "4", "tag": ""}', {"size": 4}),
        ("rows", {"row": [{"id": "a"}, {}]}, [{"id": "a", "n": 1}, {"id": None, "n": 1}]),
        ("rows", '[{"n": "2"}]', [{"id": None, "n": 2}]),
        ("rows", {"id": "a"}, [{"id": "a", "n": 1}]),
        ("rows", {}, []),
        ("pairs", {"parameter": [{"name": "a", "value": 1}]}, [{"name": "a", "value": "1"}]),
        ("pairs", {"a": "1", "unset": None}, [{"name": "a", "value": "1"}]),
        ("pairs", {"parameter": "x"}, [{"name": "parameter", "value": "x"}]),
        ("single", {"place": {"city": "Oslo"}}, {"city": "Oslo"}),
        ("single", {"city": "Oslo"}, {"city": "Oslo"}),
        ("groups", {"a": {}}, {"a": {"x": 1}}),
    ],
)
def test_a_value_is_converted_to_its_type(schema, name, given, meant):
    assert repr(schema.resolve({name: given})[name]) == repr(meant)


@pytest.mark.parametrize(
    ("given", "path", "words"),
    [
        ({"text": {"a": 1}}, "text", "must be text"),
        ({"text": True}, "text", "must be text"),
        ({"text": float("nan")}, "text", "must be text"),
        ({"text": "half \ud83d"}, "text", "cannot be sent"),
        ({"code": "ab"}, "code", "must be capital letters"),
        ({"texts": [["a"]]}, "texts", "must be text"),
        *(
            ({"number": wrong}, "number", "must be a number")
            for wrong in ("1,000", "1_000", "0x10", "٣", "NaN", "Infinity", float("nan"), float("inf"), True, [1])
        ),
        ({"number": "1e999"}, "number", "too large"),
        ({"count": 0}, "count", "at least 1"),
        ({"count": "11"}, "count", "at most 10"),
        ({"count": 1.5}, "count", "whole number"),
        ({"price": 0.1 + 0.2}, "price", "at most 2 decimals"),
        ({"price": "1.000"}, "price", "at most 2 decimals"),
        ({"price": "12345678901234567.89"}, "price", "too many digits"),
        ({"flag": "maybe"}, "flag", "true or false"),
        ({"flag": 2}, "flag", "true or false"),
        ({"choice": "three"}, "choice", "one of one, twoWords, 1.0, 404"),
        ({"choice": True}, "choice", "one of"),
        ({"choice": ["one"]}, "choice", "one of"),
        ({"choices": "a, c"}, "choices", "one of a, b"),
        ({"json": '{\n  "a": }'}, "json", "line 2, column 8"),
        ({"json": "NaN"}, "json", "not valid JSON"),
        ({"json": float("inf")}, "json", "NaN and infinity"),
        ({"json": {"a": {1, 2}}}, "json", "cannot be sent"),
        ({"object": "[1]"}, "object", "JSON object"),
        ({"when": "01/02/2026"}, "when", "ISO 8601"),
        ({"when": "2026-02-30"}, "when", "ISO 8601"),
        ({"when": 1767225600}, "when", "ISO 8601"),
        ({"filters": [1]}, "filters", "must be an object"),
        ({"filters": {"sise": 1}}, "filters.sise", "did you mean size?"),
        ({"rows": ["a"]}, "rows", "list of objects with id, n"),
        ({"rows": 0}, "rows", "list of objects"),
        ({"rows": [{}, {"n": "x"}]}, "rows[1].n", "must be a number"),
        ({"single": {"place": {}}}, "single.city", "is required"),
        ({"groups": {"c": {}}}, "groups.c", "one of the groups a, b"),
    ],
)
def test_a_wrong_value_is_refused_with_its_path(schema, given, path, words):
    with pytest.raises(ParameterError) as raised:
        schema.resolve(given)
    [(where, message)] = raised.value.problems
    assert where == path
    assert words in message


def test_results_do_not_share_their_defaults(schema):
    first = schema.resolve({})
    first["choices"].append("b")
    first["json"]["a"].append(2)
    first["additionalOptions"]["headers"].append({})
    second = schema.resolve({})
    assert (second["choices"], second["json"], second["additionalOptions"]["headers"]) == (["a"], {"a": [1]}, [])


@pytest.mark.parametrize("unset", [{}, {"id": None, "tags": None}, {"id": "", "tags": []}])
def test_a_required_value_has_to_be_set(node, unset):
    schema = node(prop("id", required=True), prop("tags", "multiOptions", [], required=True, options=["a"]))
    with pytest.raises(ParameterError) as raised:
        schema.resolve(unset)
    assert raised.value.problems == [("id", "is required"), ("tags", "is required")]


def test_a_required_value_may_come_from_its_default_or_be_falsy(node):
    schema = node(prop("unit", default="kg", required=True), prop("n", "number", "", required=True))
    resolved = schema.resolve({"n": 0})
    assert (resolved["unit"], resolved["n"]) == ("kg", 0)
