"""JSON Schema and `resolve` give the same verdict on canonical values."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from node_schema import BUILTIN, ParameterError, load_builtin
from tests.support.descriptions import prop

OPERATIONS = [(name, *key) for name in BUILTIN for key in load_builtin(name).operations]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "value", "file", "url"]), inner)
    ),
    max_leaves=4,
)


def accepts(schema, values):
    try:
        schema.resolve(values)
    except ParameterError:
        return False
    return True


def samples(declared):
    """Values of the property's own type, right and wrong. The first is right."""
    limits = declared.get("typeOptions", {})
    listed = [one["value"] for one in declared.get("options", []) if one.get("value")]
    least = limits.get("minValue", 0)
    return {
        "string": [["word"], ["two\nlines"]] if limits.get("multipleValues") else ["word", "two\nlines"],
        "number": [least, least - 1, 1.5, limits.get("maxValue", 0), limits.get("maxValue", 0) + 1],
        "boolean": [False, True],
        "options": [*listed, "unlisted"],
        "multiOptions": [listed, [], ["image/png"], ["unlisted"]],
        "json": [{"a": 1}, [1], 5],
        "dateTime": ["2026-01-31"],
        "collection": [{}, {"unknown": 1}],
        "fixedCollection": [[{"url": "u"}], {"file": [{}]}, [{"name": "a", "value": "b"}], [{"unknown": "x"}], [1]],
    }[declared["type"]]


@cache
def validator_of(name):
    return Draft202012Validator(load_builtin(name).json_schema())


@pytest.mark.parametrize("name", BUILTIN)
def test_the_schema_of_a_node_is_valid(name):
    Draft202012Validator.check_schema(load_builtin(name).json_schema())


@pytest.mark.parametrize(("name", "resource", "operation"), OPERATIONS)
def test_the_schema_and_resolve_agree(name, resource, operation):
    schema = load_builtin(name)
    declared = schema.operation(resource, operation).declared
    selected = {"resource": resource, "operation": operation}
    flat = Draft202012Validator(schema.operation(resource, operation).json_schema())
    least = {one["name"]: samples(one)[0] for one in declared if one.get("required") and "displayOptions" not in one}
    options = declared[-1]["options"]
    switches = [{one["name"]: value} for one in declared if one["type"] == "boolean" for value in (True, False)]
    changes = [{one["name"]: value} for one in (*declared, *options) for value in samples(one)]
    changes += [{"additionalOptions": {one["name"]: value}} for one in options for value in samples(one)]
    changes += [switch | {one["name"]: samples(one)[-1]} for switch in switches for one in declared]
    changes += [switch | {one["name"]: samples(one)[0]} for switch in switches for one in declared]
    cases = [least | change for change in (*changes, {"unknown": 1})]
    cases += [{key: value for key, value in least.items() if key != missing} for missing in least]

    assert accepts(schema, least | selected)
    assert validator_of(name).is_valid(least | selected)
    assert [case for case in cases if flat.is_valid(case) != accepts(schema, case | selected)] == []


def test_the_schema_follows_rules_on_options(node):
    schema = node(prop("mode", "options", "a", options=["a", "b"]), prop("id", required=True, show={"mode": ["b"]}))
    validator = Draft202012Validator(schema.json_schema())
    cases = [{}, {"id": "x"}, {"mode": "b"}, {"mode": "b", "id": "x"}, {"mode": "a", "id": "x"}]
    assert [validator.is_valid(case) for case in cases] == [True, False, False, True, False]
    assert [accepts(schema, case) for case in cases] == [True, False, False, True, False]


def test_the_flat_body_takes_the_credentials_of_its_operation(a2a):
    validator = Draft202012Validator(a2a.operation("agent", "getAgentCard").json_schema())
    credentials = ["stored", {"type": "bearer", "token": "t"}, {"type": "bearer"}, {"type": "a2aApi"}]
    verdicts = [validator.is_valid({"agentUrl": "http://agent", "credential": one}) for one in credentials]
    assert verdicts == [True, True, False, False]


@settings(max_examples=300)
@given(st.data())
def test_any_json_is_refused_or_resolves_to_a_value_that_resolves_to_itself(data):
    name, resource, operation = data.draw(st.sampled_from(OPERATIONS))
    schema = load_builtin(name)
    selected = schema.operation(resource, operation)
    values = {
        one["name"]: samples(one)[0] for one in selected.declared if one.get("required") and "displayOptions" not in one
    }
    names = st.sampled_from(sorted(selected.form.names | selected.option_names))
    values |= data.draw(st.dictionaries(names, ANY_JSON, max_size=2)) | {"resource": resource, "operation": operation}
    if accepts(schema, values):
        resolved = schema.resolve(values)
        resolved.pop("data", None)  # text in it would be parsed a second time
        assert repr({**schema.resolve(resolved), "data": None}) == repr({**schema.resolve(values), "data": None})
