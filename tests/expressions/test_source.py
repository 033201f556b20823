"""Parsing JavaScript: unsupported names are refused, and rewritten code keeps its meaning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connector.errors import ConnectorError
from connector.expressions import Scope
from connector.expressions.source import JavaScript
from connector.expressions.template import Snippet, pieces_of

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
@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("if (true) [1, 2].first(); return 3", 3),
        ("let n; if (true) [1, 2].map(one => n = one).first(); return n", 2),
        ("let n; for (const one of [1]) (n = [one]).first(); return n", [1]),
        ("let n; if (true) /'/.test(n = [4].first()); return n", 4),
        ("{ } /[/'`]$env/.test(''); return [5].last()", 5),
        ("return ({ valueOf: () => 8 }) / [2].first() / [2].first()", 2),
        ("return function () { return [6] }().first()", 6),
        ("return `a${`b${[1].first()}`}`.toSnakeCase()", "ab1"),
        ("return String.raw`a b`.toSnakeCase()", "a_b"),
        ("return [7] // it's `\n /* $env */ .first /* ) */ ()", 7),
        ("let n = 1\n n++\n ;[n].first()\n return [n].first()", 2),
        ("let n = 1\n n++\n [n = 5].first()\n return n", 5),
        ("let n, f = () => { }\n [n = 1].first()\n f = () => () => { }\n (n += 2).isOdd(); return n", 3),
        ("let all = [1], f = one => one\n [0]; ++all\n [0]; return f(all)", 2),
        ("function* all() { yield\n [1].first() } return [...all()]", [None]),
        ("const reject = (...all) => all; return [reject(), reject(...[1], [2].first()).last()]", [[], 2]),
        ("let n; do { } while (false) [n = 9].first()\n return n", 9),
        ("return\n [1].first()", None),
        ("return 'é😀'.length + ['é'].first()", "3é"),
        ("return new Array(1, 2).last()", 2),
        ("return new (class extends Array { keys() { return [...super.keys()] } })(1).keys()", [0]),
        ("return [$json.no?.a.first().last(), $json.no?.[0].first(), $json.no?.().first()]", [None] * 3),
        ("return [[[1]]].first()?.first().first()", 1),
        ("return $if(/,/.test(','), /* , */ [1]?.first(), $json.no.first(),)", 1),
        ("return $if($if(false, 1), 2, [$if(true, [3]).first()].first())", 3),
        ("try { throw[1].first() } catch (error) { return error }", 1),
        ("try { throw null } catch (error) { return error === null }", True),
        ("throw null", None),
    ],
)
async def test_valid_javascript_keeps_its_meaning(evaluator, body, value):
    assert await evaluator.resolve(f"={{{{ (() => {{ {body} }})() }}}}", scope()) == value


@on_module_loop
@pytest.mark.parametrize(
    "source", ["throw null", "return Promise.reject(null)", "await new Promise((_, reject) => reject(null))"]
)
async def test_code_that_throws_null_has_not_run_out_of_memory(evaluator, source):
    with pytest.raises(ConnectorError, match=r"^null\b"):
        await evaluator.run_code(source, scope(), False)


@on_module_loop
@pytest.mark.parametrize("source", ["let n; n++ [1]", "let n; f(n++\n [1])", "f(() => {}\n (1))"])
async def test_an_added_semicolon_hides_no_syntax_error(evaluator, source):
    with pytest.raises(ConnectorError, match="invalid syntax"):
        await evaluator.run_code(source, scope(), False)


@on_module_loop
async def test_outside_a_workflow_another_node_is_an_error(evaluator):
    for expression in ("={{ $('Ask').item.json.a }}", "={{ $('Ask').all() }}"):
        with pytest.raises(ConnectorError, match="no node 'Ask', as this call is not part of a workflow"):
            await evaluator.resolve(expression, scope())


@given(st.lists(st.sampled_from([*"a1.,/*'\"`\\()[]{} \n", "${", "?.", "if", "new"])).map("".join))
def test_any_code_without_n8ns_additions_is_passed_on_unchanged(source):
    assert JavaScript(source, in_expression=True).compile() == f"({source}\n)"


@given(st.lists(st.tuples(st.text("a }=\n😀", min_size=1), st.text("a{.'", min_size=1))))
def test_an_expression_is_split_into_its_text_and_code(pairs):
    expression = "=" + "".join(f"{text}{{{{ {code} }}}}" for text, code in pairs)
    assert pieces_of(expression) == [piece for text, code in pairs for piece in (text, Snippet(code))]
