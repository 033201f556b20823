"""What is refused by name, and the rewriting of the code that is not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connector.errors import ConnectorError
from connector.expressions import Scope
from connector.expressions.source import with_extensions, with_lazy_if
from connector.expressions.template import Code, pieces_of

on_module_loop = pytest.mark.asyncio(loop_scope="module")


def scope():
    return Scope([{"json": {"text": "a b", "n": 2, "require": 1}}])


@on_module_loop
@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("$json.n.toLocaleString()", "toLocaleString"),
        ("new Intl.NumberFormat().format(1)", "Intl"),
        ("$fromAI('a') + $vars.b", "$fromAI, $vars are"),
        ("$execution.resumeUrl", "$execution.resumeUrl"),
        ("`${$secrets.a}`", "$secrets"),
        ("$json.text.removeMarkdown()", "removeMarkdown"),
        ("[1].map(() => $json.text.replaceSpecialChars())", "replaceSpecialChars"),
        ("$json.text.hash('ripemd160')", "ripemd160"),
        ("$now.toRelative()", "toRelative"),
        ("$now.toFormat('ZZZZZ')", "ZZZZZ"),
        ("$now.diffNow().toHuman()", "toHuman"),
        ("$input.params.a", "params"),
        ("'a'.localeCompare('b', 'sv')", "localeCompare"),
    ],
)
async def test_what_is_not_supported_is_named(evaluator, code, name):
    with pytest.raises(ConnectorError) as raised:
        await evaluator.resolve({"files": [{"url": f"=a {{{{ {code} }}}}"}]}, scope())
    assert raised.value.code == "unsupported"
    assert raised.value.message.startswith("files[0].url: ") and name in raised.value.message


@on_module_loop
@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("'$env $if(a, b) x.first()'", "$env $if(a, b) x.first()"),
        ("`$vars.first() ${[1].first()}.last()`", "$vars.first() 1.last()"),
        ("/['$]env.first()/.source", "['$]env.first()"),
        ("$json.n /* $env's */ / [2].first() / 1", 1),
        ("({ require: $json.require }).keys()", ["require"]),
        ("({ first: () => 'own' }).first()", "own"),
    ],
)
async def test_names_in_text_comments_and_data_are_left_alone(evaluator, code, value):
    assert await evaluator.resolve(f"={{{{ {code} }}}}", scope()) == value


@on_module_loop
async def test_outside_a_workflow_another_node_is_an_error(evaluator):
    for expression in ("={{ $('Ask').item.json.a }}", "={{ $('Ask').all() }}"):
        with pytest.raises(ConnectorError, match="no node 'Ask', as this call is not part of a workflow"):
            await evaluator.resolve(expression, scope())


@given(st.lists(st.sampled_from([*"a1.,/*'\"`\\()[]{} \n", "${", "?.", "if", "new"])).map("".join))
def test_any_code_without_n8ns_additions_is_passed_on_unchanged(source):
    assert with_extensions(with_lazy_if(source)) == source


@given(st.lists(st.tuples(st.text("a }=\n😀", min_size=1), st.text("a{.'", min_size=1))))
def test_a_template_is_cut_where_it_was_joined(pairs):
    expression = "=" + "".join(f"{text}{{{{ {code} }}}}" for text, code in pairs)
    assert pieces_of(expression) == [piece for text, code in pairs for piece in (text, Code(code))]
