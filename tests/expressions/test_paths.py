"""Plain paths in Python give the same values as the JavaScript engine."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connector.errors import ConnectorError
from connector.expressions import Scope
from connector.expressions.values import UNDEFINED, to_json, to_number, to_text

pytestmark = pytest.mark.asyncio(loop_scope="module")

KEYS = st.sampled_from(["a", "b", "é", "a b", "a$", "0", "1", "01", "", "length", "values", "first", "valueOf", "map"])
TEXTS = st.text(max_size=6) | st.sampled_from(["a😀", "\0", "={{ 1 }}", "\\ud800"])
NUMBERS = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
ROOTS = st.sampled_from(["$json", "$input.item.json", "$input.first().json", "$input.last().json"])


@st.composite
def data_and_path(draw):
    """The path mostly follows the data, and now and then leaves it."""
    value = data = draw(st.dictionaries(KEYS, VALUES, min_size=1, max_size=3))
    path = draw(ROOTS)
    for _ in range(draw(st.integers(0, 4))):
        members = dict(enumerate(value)) if isinstance(value, list) else value if isinstance(value, dict) else {}
        key = draw(st.sampled_from(list(members)) if members and draw(st.integers(0, 4)) else KEYS)
        spellings = [f"[{key!r}]", f"?.[ {json.dumps(key, ensure_ascii=False)} ]"]
        if str(key).replace("$", "_").isidentifier():
            spellings += [f".{key}", f"?.{key}"]
        path, value = path + draw(st.sampled_from(spellings)), members.get(key)
    return data, path


def comparable(value):
    """JavaScript has one kind of number, and `true` is not one."""
    return value if value is UNDEFINED else json.loads(to_json(value), parse_int=_number, parse_float=_number)


def _number(text):
    return ("number", float(text))


async def outcome(evaluator, expression, scope):
    try:
        return comparable(await evaluator.evaluate(expression, scope, "x"))
    except ConnectorError as error:
        return error.code


@settings(max_examples=200)
@given(data_and_path(), st.sampled_from(["={{ %s }}", "=<{{ %s }}>"]))
async def test_a_plain_path_gives_the_same_as_the_engine(evaluator, drawn, template):
    data, path = drawn
    plain, wrapped, scope = template % path, template % f"({path})", Scope([{"json": data}])
    assert not evaluator.needs_engine(plain) and evaluator.needs_engine(wrapped)
    assert await outcome(evaluator, plain, scope) == await outcome(evaluator, wrapped, scope)


@settings(max_examples=50)
@given(st.lists(VALUES, min_size=1, max_size=5))
async def test_a_value_becomes_the_same_text_as_in_the_engine(evaluator, values):
    scope = Scope([{"json": {"values": values}}])
    texts = await evaluator.resolve("={{ $json.values.map(String) }}", scope)
    assert [to_text(value) for value in values] == texts


@settings(max_examples=50)
@given(st.lists(st.text("0123456789.-+exXbo_ \n\ufeff\x1c١", max_size=5) | VALUES, min_size=1, max_size=20))
async def test_a_value_becomes_the_same_number_as_in_the_engine(evaluator, values):
    scope = Scope([{"json": {"values": values}}])
    numbers = await evaluator.resolve("={{ $json.values.map(Number) }}", scope)
    assert comparable([to_number(value) for value in values]) == comparable(numbers)
