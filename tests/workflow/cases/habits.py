"""Idioms of shared workflows, in which n8n does not do the obvious thing."""

from tests.workflow.building import CONTINUE, assignments, code, core, side_by_side, when

ONCE = {"executeOnce": True}
ROWS = [{"text": "a", "none": None}, {"text": "7", "none": None}]
NUMBERS = ("Number($json.text)", "1 / 0", "$json.missing", "$json.none")
COMPARISONS = (("number.lt", 9), ("number.gte", 0), ("number.notEquals", 0), ("number.exists",), ("number.empty",))
FORM = "application/x-www-form-urlencoded"


def field(name, kind, value, settings=CONTINUE):
    return core("set", name, settings=settings, assignments=assignments(("value", kind, value)))


def rows(*pairs):
    return {"parameters": [{"name": name, "value": value} for name, value in pairs]}


def request(name, version=None, page="echo", **parameters):
    return core("httpRequest", name, version, CONTINUE, url=f"SITE/{page}", **parameters)


def post(name, *pairs, version=None, header=None, **parameters):
    if header:
        parameters |= {"sendHeaders": True, "headerParameters": rows(("Content-Type", header))}
    return request(name, version, method="POST", sendBody=True, bodyParameters=rows(*pairs), **parameters)


CASES = {
    "execute once": (
        side_by_side(
            field("All", "array", "={{ $input.all().map(item => item.json.text) }}", ONCE),
            field("Last", "string", "={{ $input.last().json.text }}", ONCE),
            field("Count", "number", "={{ $items().length }}", ONCE),
            code("Items", "return {count: items.length}", settings=ONCE),
            code("Input", "return {count: $input.all().length}", settings=ONCE),
            code("Each", "return {text: $json.text}", each=True, settings=ONCE),
        ),
        ROWS,
    ),
    "not a number": (
        side_by_side(
            *(field(f"{kind} {n}", kind, f"={{{{ {n} }}}}") for kind in ("string", "number") for n in NUMBERS[:2]),
            *(
                when(f"{n} {test}", f"={{{{ {n} }}}}", test, *right, kind="filter", settings=CONTINUE)
                for n in NUMBERS
                for test, *right in COMPARISONS
            ),
            core("filter", "First", 1, conditions={"number": [{"value1": "={{ 0 / 0 }}", "operation": "isEmpty"}]}),
        ),
        ROWS,
    ),
    "mistakes that n8n allows": (
        side_by_side(
            field("Wrong type", "object", "={{ Number($json.text).parseJson() }}"),
            field("Wrong name", "string", "={{ $('Strat').item.json.text }}"),
            field("Bad syntax", "string", "={{ your key }}"),
            field("Spared", "string", "={{ $json.text || $('Gone').item.json.text }}", {}),
            field("Backslashes", "string", r"=a\\b {{ $json.text }} c\\d"),
            field("Whole", "number", "={{ '7.5'.toWholeNumber() + '0.5'.toDecimalNumber() }}"),
            code("Returns nothing", "if ($json.text === 'a') return $json", each=True),
        ),
        ROWS,
    ),
    "http fields": (
        side_by_side(
            *(post(f"Dots {one}", ("a.b", "1"), ("a.c[0]", "2"), version=one) for one in (3, 4, 4.5)),
            *(
                request(f"Twice {one}", one, sendQuery=True, queryParameters=rows(("a", "1"), ("a", "2")))
                for one in (4.2, 4.3)
            ),
            post("Twice in a form", ("a", "1"), ("a", "2"), version=4.3, contentType="form-urlencoded"),
            request("Null", sendQuery=True, queryParameters=rows(("a", "={{ $json.none }}"), ("b", "={{ $json.x }}"))),
            post("Form by header", ("a", "1"), header=FORM),
            post("Parts by header", ("a", "1"), header="multipart/form-data"),
            post("Form against header", ("a", "1"), header="application/json", contentType="form-urlencoded"),
            post("Raw against header", header="text/csv", contentType="raw", rawContentType="text/plain", body="a"),
            request("No timeout", options={"timeout": 0}),
            request("Emptied redirect", page="moved", options={"redirect": {}}),
            request("Switched off", 4.4, options={"sendCredentialsOnCrossOriginRedirect": False}),
        ),
        ROWS[:1],
    ),
}
