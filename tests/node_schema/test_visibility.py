import pytest

from node_schema import ParameterError
from tests.support.descriptions import prop

STEERING = [
    prop("mode", "options", "a", options=["a", "b", "c"]),
    prop("size", "number", ""),
    prop("word"),
    prop("tags", "multiOptions", [], options=["x", "y"]),
    prop("switch", "boolean", False),
]


def compared(key, **comparison):
    return {"show": {key: [{"_cnd": comparison}]}}


@pytest.mark.parametrize(
    ("rules", "showing", "hiding"),
    [
        ({"show": {"mode": ["b", "c"]}}, {"mode": "C"}, {}),
        ({"show": {"/mode": ["a"]}}, {}, {"mode": "b"}),
        ({"show": {"mode": ["b"], "switch": [True]}}, {"mode": "b", "switch": "true"}, {"mode": "b"}),
        ({"hide": {"mode": ["b"], "switch": [True]}}, {}, {"switch": True}),
        ({"show": {"mode": ["a"]}, "hide": {"size": [1]}}, {"size": 2}, {"size": "1"}),
        ({"show": {"tags": ["y"]}}, {"tags": "x, y"}, {"tags": ["x"]}),
        ({"hide": {"word": [""]}}, {"word": "w"}, {}),
        (compared("size", eq=1), {"size": 1}, {"size": 2}),
        (compared("size", **{"not": 1}), {"size": 2}, {"size": 1}),
        (compared("size", gt=1), {"size": 2}, {"size": 1}),
        (compared("size", gte=1), {"size": 1}, {}),
        (compared("size", lt=1), {"size": 0}, {"size": 1}),
        (compared("size", lte=1), {"size": 1}, {"size": 2}),
        (compared("size", between={"from": 1, "to": 3}), {"size": 3}, {"size": 4}),
        (compared("word", includes="ell"), {"word": "hello"}, {"word": "help"}),
        (compared("word", startsWith="he"), {"word": "hello"}, {"word": "the"}),
        (compared("word", endsWith="he"), {"word": "the"}, {"word": "hello"}),
        (compared("word", regex="^h.+o$"), {"word": "hello"}, {"word": "hell"}),
        (compared("size", exists=True), {"size": 0}, {}),
    ],
)
def test_a_rule_shows_and_hides(node, rules, showing, hiding):
    schema = node(prop("target", default="here", **rules), *STEERING)
    assert schema.resolve(showing)["target"] == "here"
    assert "target" not in schema.resolve(hiding)
    assert "target" not in schema.resolve({**hiding, "target": "saved earlier"}, saved=True)


def test_rules_on_version_and_tool_are_applied_at_load(node):
    schema = node(
        prop("old", show={"@version": [1]}),
        prop("new", **compared("@version", gte=2)),
        prop("forTools", show={"@tool": [True]}),
        version=2,
    )
    assert [one.name for one in schema.operation().properties] == ["new", "additionalOptions"]


def test_a_hidden_value_is_an_error_in_a_direct_call(node):
    schema = node(*STEERING, prop("target", show={"mode": ["b"]}))
    with pytest.raises(ParameterError, match="target: does not apply while mode is a"):
        schema.resolve({"target": "x"})
    assert "target" not in schema.resolve({"target": ""})


def test_a_hidden_property_is_not_required_and_controls_no_other(node):
    schema = node(
        prop("last", show={"inner": ["on"]}),
        prop("inner", default="on", required=True, show={"mode": ["b"]}),
        *STEERING,
    )
    assert not {"inner", "last"} & schema.resolve({}).keys()
    assert {"inner", "last"} <= schema.resolve({"mode": "b"}).keys()


def test_a_name_can_be_declared_under_several_conditions(node):
    schema = node(*STEERING, prop("id", show={"switch": [False]}), prop("id", "number", 1, show={"switch": [True]}))
    assert schema.resolve({"id": "7"})["id"] == "7"
    assert schema.resolve({"id": "7", "switch": True})["id"] == 7


def test_a_value_sets_the_unset_booleans_that_hide_it(node):
    schema = node(
        prop("outer", "boolean", True),
        prop("inner", "boolean", False, hide={"outer": [True]}),
        prop("target", show={"inner": [True]}),
    )
    resolved = schema.resolve({"target": "x", "inner": ""})
    assert (resolved["outer"], resolved["inner"], resolved["target"]) == (False, True, "x")
    with pytest.raises(ParameterError, match="target: does not apply while inner is false"):
        schema.resolve({"target": "x", "outer": False, "inner": False})
    assert "target" not in schema.resolve({"target": "x"}, saved=True)


def test_members_of_a_collection_follow_siblings_and_the_top_level(node):
    members = [
        prop("mode"),
        prop("near", show={"mode": ["inner"]}),
        prop("far", show={"/mode": ["b"]}),
        prop("switched", show={"/switch": [True]}),
    ]
    schema = node(prop("more", "collection", {}, options=members), *STEERING)
    given = {"mode": "inner", "near": "1", "far": "2"}
    assert schema.resolve({"mode": "b", "more": given})["more"] == given
    assert schema.resolve({"more": given}, saved=True)["more"] == {"mode": "inner", "near": "1"}
    assert schema.resolve({"more": {"switched": "x"}})["switch"] is True
    with pytest.raises(ParameterError, match=r"more\.far: does not apply while mode is a"):
        schema.resolve({"more": given})
