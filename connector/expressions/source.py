"""What JavaScript's tokens alone tell: names that we refuse, nodes named, and calls of extension methods."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# All that n8n has. The runtime refuses by name those that it does not implement.
EXTENSIONS = _names("""
    abs append average base64Decode base64Encode beginningOf ceil chunk compact diffTo diffToNow difference endOfMonth
    extract extractDomain extractEmail extractUrl extractUrlPath first floor format hasField hash intersection isBetween
    isDomain isDst isEmail isEmpty isEven isInLast isInteger isNotEmpty isNumeric isOdd isUrl isWeekend
    keepFieldsContaining keys last length max merge mergeIntoObject min minus parseJson pluck plus quote randomItem
    removeDuplicates removeField removeFieldsContaining removeMarkdown removeTags renameKeys replaceSpecialChars
    reverse round smartJoin sum toBoolean toDate toDateTime toDecimalNumber toFloat toInt toJsonString toNumber
    toSentenceCase toSnakeCase toTitleCase toWholeNumber union unique urlDecode urlEncode values
""")
_UNSUPPORTED_VARIABLES = _names("""
    $agentInfo $credentials $data $env $evaluateExpression $executionId $fromAI $fromAi $fromai $getPairedItem
    $getWorkflowStaticData $jmesPath $jmespath $mode $nodeId $nodeVersion $pageCount $parameter $position $rawParameter
    $request $response $resumeWebhookUrl $secrets $self $thisItem $thisItemIndex $thisRunIndex $tool $vars $webhookId
    Intl require
""")
_UNSUPPORTED_METHODS = _names("""
    removeMarkdown replaceSpecialChars toLocaleDateString toLocaleString
    toLocaleTimeString toRelative toRelativeCalendar
""")
_UNSUPPORTED_MEMBERS = {
    "$execution": _names("customData resumeFormUrl resumeUrl"),
    "helpers": _names("httpRequest httpRequestWithAuthentication"),
}
_BLOCKED_IN_EXPRESSIONS = _names("__proto__ constructor prototype")
_OPERATOR_WORDS = _names("await case delete do else in instanceof new of return throw typeof void yield")
_BRANCHING = _names("$if & ? else if switch try |")
_NODE_REFERENCE = re.compile(r"""(?:(?:\$|\$items)\s*\(|\$node\s*\[)\s*(["'])((?:(?!\1)[^\\\n])+)\1\s*[),\]]""")

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<literal>"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|(?:\d\w*(?:\.\w*)?|\.\d\w*))
    |(?P<word>[\w$]+)
    |(?P<dot>\?\.(?!\d)|\.(?!\.\.))
    |(?P<open>[(\[{])
    |(?P<close>[)\]}])
    |(?P<operator>\.\.\.|\+\+|--|.)""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"/(?:\\.|\[(?:\\.|[^\]\\\n])*+\]?|[^/\\\[\n])*+/?\w*")
_TEMPLATE_TEXT = re.compile(r"[`}](?:\\.|[^`\\$]|\$(?!\{))*+(?:`|(\$\{))?", re.DOTALL)


class Token(NamedTuple):
    kind: str
    """`literal`, `word`, `member` (a word after a dot), `dot`, `open`, `close` or `operator`."""
    text: str
    start: int


_NOTHING = Token("operator", "", 0)


def _tokens(source: str) -> Iterator[Token]:
    """The text of a template literal comes as brackets around the code in it."""
    position, previous = 0, _NOTHING
    in_template: list[bool] = []
    while match := _TOKEN.match(source, position):
        kind, text = match.lastgroup or "", match[0]
        resumes = kind == "close" and bool(in_template) and in_template.pop()
        if (text == "`" or resumes) and (piece := _TEMPLATE_TEXT.match(source, position)):
            kind, text = "open" if piece[1] else "close" if resumes else "literal", piece[0]
            if resumes and piece[1]:
                kind = "operator"
            in_template += [True] if piece[1] else []
        elif kind == "open":
            in_template.append(False)
        elif text == "/" and _expects_value(previous) and (regex := _REGEX.match(source, position)):
            kind, text = "literal", regex[0]
        elif kind == "word":
            kind = "member" if previous.kind == "dot" else "operator" if text in _OPERATOR_WORDS else kind
        if kind != "space":
            yield (previous := Token(kind, text, position))
        position += len(text)


def _expects_value(previous: Token) -> bool:
    return previous.kind in ("operator", "open") and previous.text not in ("++", "--")


def unsupported_names(source: str, *, in_expression: bool) -> list[str]:
    """What the code uses that this engine does not have, or that n8n itself blocks in an expression."""
    tokens = [_NOTHING, _NOTHING, *_tokens(source), _NOTHING]
    names = []
    for owner, before, token, after in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        is_key = after.text == ":" and before.text in ("{", ",")
        if token.kind == "word" and token.text in _UNSUPPORTED_VARIABLES and not is_key:
            names.append(token.text)
        elif token.kind != "member":
            continue
        elif token.text in _UNSUPPORTED_METHODS or (in_expression and token.text in _BLOCKED_IN_EXPRESSIONS):
            names.append(f".{token.text}")
        elif token.text in _UNSUPPORTED_MEMBERS.get(owner.text, ()):
            names.append(f"{owner.text}.{token.text}")
    return list(dict.fromkeys(names))


def nodes_needed(source: str) -> Iterator[str]:
    """The nodes that the code names in full, but for those that a condition or a `try` may spare."""
    depth, in_branch = 0, False
    for token in _tokens(source):
        depth += (token.kind == "open") - (token.kind == "close")
        in_branch = token.text in _BRANCHING or (in_branch and (depth > 0 or token.text != ";"))
        if token.kind == "word" and not in_branch and (found := _NODE_REFERENCE.match(source, token.start)):
            yield found[2]


_Edit = tuple[int, int, str]
"""The start and end of a piece of the source, and what replaces it."""


@dataclass(slots=True)
class _Chain:
    """A value with the members and calls that follow it, such as `$json.tags.first()`."""

    start: int = 0
    optional_at: int | None = None
    """Where its latest `?.` is."""


def with_extensions(source: str) -> str:
    """Turns `value.first()` into `$$method(value, "first")()`.

    Methods on the prototypes would not do: `isEmpty` also works on `undefined`, and `$json.values` must stay data.
    """
    tokens = [_NOTHING, *_tokens(source), _NOTHING]
    edits: list[_Edit] = []
    chains = [_Chain()]
    for previous, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.text == "new" or (previous.text != "new" and _starts_chain(previous, token)):
            chains[-1] = _Chain(token.start)
        chain = chains[-1]
        if token.kind == "open":
            chains.append(_Chain())
        elif token.kind == "close" and len(chains) > 1:
            chains.pop()
        elif token.text == "?.":
            chain.optional_at = token.start
        elif token.kind == "member" and token.text in EXTENSIONS and after.text == "(":
            edits += _method_call(chain, previous, token, after)
    return _edited(source, edits)


def _method_call(chain: _Chain, dot: Token, name: Token, bracket: Token) -> list[_Edit]:
    """`a?.b.first()` becomes `$$guard(a, $$a => $$method($$a?.b, "first"))?.()`: only a missing `a` skips the call."""
    if chain.optional_at is None:
        return [(chain.start, chain.start, " $$method("), (dot.start, bracket.start, f', "{name.text}")')]
    guarded_at, chain.optional_at = chain.optional_at, bracket.start
    return [
        (chain.start, chain.start, " $$guard("),  # sorts before, and so encloses, the chain's earlier $$method
        (guarded_at, guarded_at, ", $$a => $$method($$a"),
        (dot.start, bracket.start, f', "{name.text}"))'),
        (bracket.start, bracket.start + 1, "?.("),
    ]


def with_lazy_if(source: str) -> str:
    """Turns `$if(a, b)` into `$$if(() => (a), () => (b))`, since the branch that is not taken may be one that fails."""
    tokens = [_NOTHING, *_tokens(source), _NOTHING]
    edits: list[_Edit] = []
    in_if = [False]
    for previous, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        end = token.start + len(token.text)
        if token.kind == "open":
            in_if.append((previous.kind, previous.text, token.text) == ("word", "$if", "("))
            edits += [(previous.start, end, "$$if(() => (")] if in_if[-1] else []
        elif token.kind == "close" and len(in_if) > 1:
            edits += [(token.start, end, "))")] if in_if.pop() else []
        elif token.text == "," and in_if[-1]:
            edits.append((token.start, end, "" if after.text == ")" else "), () => ("))
    return _edited(source, edits)


def _starts_chain(previous: Token, token: Token) -> bool:
    if token.text in ("(", "["):
        return previous.kind in ("operator", "open")
    return token.kind in ("word", "literal", "open")


def _edited(source: str, edits: list[_Edit]) -> str:
    pieces, position = [], 0
    for start, end, text in sorted(edits):
        pieces += [source[position:start], text]
        position = end
    return "".join([*pieces, source[position:]])
