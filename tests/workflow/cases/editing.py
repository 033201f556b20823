"""Set, Code, Split Out and Aggregate."""

from tests.workflow.building import CONTINUE, assign, assignments, code, core, in_a_row, side_by_side

PEOPLE = [
    {"name": "Ada", "age": "36", "tags": ["a", None, "b"], "home": {"city": "London", "zip": 1}, "a.b": 1},
    {"name": 'Zoë "Z"', "age": 7.5, "tags": [], "home": {"city": None}, "pets": [{"kind": "cat"}, {"kind": "dog"}]},
]
FILES = code(
    "Files",
    """const base64 = (text) => Buffer.from(text).toString('base64');
    const file = (text, fileName) => ({data: base64(text), mimeType: 'text/plain', fileName});
    return [
      {json: {n: 1, list: [1, 2]}, binary: {data: file('one', 'one.txt'), more: file('three', 'two.txt')}},
      {json: {n: 2, list: [3]}, binary: {data: file('one', 'one.txt')}},
    ];""",
)
CASTS = assignments(
    ("text", "string", "={{ $json.home }}"),
    ("missing", "string", "={{ $json.nothing }}"),
    ("age", "number", "={{ $json.age }}"),
    ("typed", "number", "1e3"),
    ("yes", "boolean", "TRUE"),
    ("no", "boolean", "={{ 0 }}"),
    ("list", "array", "['x', 2]"),
    ("object", "object", "{a: 1, 'b': [2]}"),
    ("home.country", "string", "=UK {{ $itemIndex }}"),
    ("rows[1].id", "number", 4),
    ("={{ $json.name }}", "string", "named by an expression"),
)
ONE = assignments(("home.city", "string", "Paris"))
NOT_A_NUMBER = assignments(("n", "number", "={{ $itemIndex ? $json.name : 5 }}"))
FIELDS = {
    "values": [
        {"name": "text", "stringValue": "={{ $json.age }}"},
        {"name": "age", "type": "numberValue", "numberValue": "={{ $json.age }}"},
        {"name": "yes", "type": "booleanValue"},
        {"name": "list", "type": "arrayValue", "arrayValue": "={{ $json.tags }}"},
        {"name": "object", "type": "objectValue", "objectValue": '{"a": 1}'},
    ]
}
MISSING = {"values": [{"name": "missing", "stringValue": "={{ $json.nothing }}"}]}
VALUES = {
    "string": [{"name": "home.copy", "value": "={{ $json.home }}"}, {"name": "name", "value": "={{ $json.none }}"}],
    "number": [{"name": "age", "value": "={{ $json.age }}"}, {"name": "zero"}],
    "boolean": [{"name": "tagged", "value": "={{ $json.tags }}"}, {"name": "off"}],
}
RAW = '={"name": {{ JSON.stringify($json.name) }}, "tags": {{ $json.tags }}, "x.y": {{ $itemIndex }} }'


def kept(name, include, **more):
    return core("set", name, assignments=ONE, includeOtherFields=True, include=include, **more)


def split(name, fields, **more):
    return core("splitOut", name, fieldToSplitOut=fields, **more)


def gather(name, *fields, **options):
    rows = [one if isinstance(one, dict) else {"fieldToAggregate": one} for one in fields]
    return core("aggregate", name, fieldsToAggregate={"fieldToAggregate": rows}, options=options)


def gather_all(name, **more):
    return core("aggregate", name, aggregate="aggregateAllItemData", **more)


CASES = {
    "set": (
        side_by_side(
            *(core("set", f"Casts {version}", version, assignments=CASTS) for version in (3.3, 3.4, 3.5)),
            core("set", "No dots", assignments=ONE, options={"dotNotation": False}),
            kept("All", "all"),
            kept("Selected", "selected", includeFields="name, home.zip, none"),
            kept("Except", "except", excludeFields="tags,home.zip, a.b"),
            core("set", "Lenient", assignments=NOT_A_NUMBER, options={"ignoreConversionErrors": True}),
            core("set", "Goes on", settings=CONTINUE, assignments=NOT_A_NUMBER),
            core("set", "Raw", mode="raw", jsonOutput=RAW),
            core("set", "Raw object", mode="raw", jsonOutput="={{ $json.home }}", includeOtherFields=True),
            core("set", "Raw loose", mode="raw", jsonOutput="{a: 'it', \"b\": [1],}"),
            core("set", "Raw broken", settings=CONTINUE, mode="raw", jsonOutput='={"a": "{{ $json.name }}"}'),
        ),
        PEOPLE,
    ),
    "set versions 1 and 2": (
        side_by_side(
            *(core("set", f"Fields {version}", version, fields=FIELDS) for version in (3, 3.1, 3.2)),
            *(core("set", f"Missing {one}", one, CONTINUE, fields=MISSING, include="none") for one in (3, 3.1, 3.2)),
            *(core("set", f"Values {version}", version, values=VALUES) for version in (1, 2)),
            core("set", "Only", 1, values=VALUES, keepOnlySet=True, options={"dotNotation": False}),
        ),
        PEOPLE,
    ),
    "a value that cannot be cast": (in_a_row(core("set", assignments=NOT_A_NUMBER)), PEOPLE),
    "files": (
        side_by_side(
            core("set", "Dropped", assignments=ONE),
            core("set", "Kept", assignments=ONE, includeOtherFields=True),
            core("set", "Stripped", assignments=ONE, includeOtherFields=True, options={"stripBinary": True}),
            core("set", "Dropped 3.3", 3.3, assignments=ONE, includeOtherFields=True),
            core("set", "Kept 3.3", 3.3, assignments=ONE, options={"includeBinary": True}),
            core("set", "Kept 1", 1),
            assign("Facts", file="={{ $binary.data.fileName }} {{ $binary.data.mimeType }}"),
            code("Passed on", "return $input.all()"),
            split("Split", "list"),
            split("Split with files", "list", options={"includeBinary": True}),
            split("Split the files", "$binary"),
            gather("Gathered", "n", includeBinaries=True),
            after=FILES,
        ),
        [{}],
    ),
    "code": (
        side_by_side(
            code("Bare", "return items.map((item) => ({upper: item.json.name.toUpperCase()}))"),
            code("One", "return {count: $input.all().length, first: $json.name}"),
            code("Edited", "for (const item of $input.all()) item.json.seen = true;\nreturn $input.all().reverse()"),
            code("Paired", "return [1, 1, 0].map((item) => ({json: {item}, pairedItem: {item}}))"),
            code("Nothing", "return []"),
            code("Each", "return {name: $json.name, at: $itemIndex}", each=True),
            code("Each edited", "$input.item.json.seen = 1; return $input.item", each=True),
            code("Each fails", "if ($itemIndex) throw new Error('no'); return $json", each=True, settings=CONTINUE),
            code("All fails", "throw new Error('no')", settings=CONTINUE),
            core("code", "First", 1, jsCode="return [{json: {n: await Promise.resolve(1)}}]"),
            core("noOp", "Untouched"),
        ),
        PEOPLE,
    ),
    "code that throws": (in_a_row(code("Throws", "return $json.nothing.deep")), PEOPLE),
    "split out": (
        side_by_side(
            split("Scalars", "tags"),
            split("Objects", "pets"),
            split("Values", "home"),
            split("Inner", "$json.home.city"),
            split("Two", "tags, pets"),
            split("Renamed", "pets", options={"destinationFieldName": "pet"}),
            split("With all", "pets", include="allOtherFields"),
            split("Inner with all", "home.city", include="allOtherFields"),
            split("With some", "tags", include="selectedOtherFields", fieldsToInclude="name,home.zip"),
            split("No dots", "a.b", options={"disableDotNotation": True}),
        ),
        PEOPLE,
    ),
    "aggregate": (
        side_by_side(
            gather("Fields", "name", "home.city", "tags"),
            gather("Renamed", {"fieldToAggregate": "age", "renameField": True, "outputFieldName": "all.ages"}),
            gather("Merged", "tags", "pets", mergeLists=True),
            gather("Missing", "tags", "pets", "home.city", keepMissing=True),
            gather("No dots", "a.b", disableDotNotation=True),
            gather_all("Whole"),
            gather_all("Some", destinationFieldName="rows", include="specifiedFields", fieldsToInclude="pets"),
            gather_all("Except", include="allFieldsExcept", fieldsToExclude="tags, home"),
        ),
        PEOPLE,
    ),
}
