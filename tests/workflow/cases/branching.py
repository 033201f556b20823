"""If, Filter and Switch."""

from tests.workflow.building import CONTINUE, ERROR_OUTPUT, condition, conditions, core, in_a_row, side_by_side, when

VALUE = "={{ $json.v }}"
NOON = "2030-01-31T12:00:00Z"
OF_ONE = dict.fromkeys(["exists", "notExists", "empty", "notEmpty"])
TEXT = ("contains", "notContains", "startsWith", "notStartsWith", "endsWith", "notEndsWith")
LENGTH = ("lengthEquals", "lengthNotEquals", "lengthGt", "lengthLt", "lengthGte", "lengthLte")


def having(*values):
    return [{"v": value} for value in values] + [{}]


def filters(kind, operations, more=None, **options):
    return [
        core(
            "filter",
            f"{kind} {name} {' '.join(map(str, options.values()))}".strip(),
            settings=CONTINUE,
            conditions=conditions(condition(VALUE, f"{kind}.{name}", right, **(more or {})), **options),
            looseTypeValidation=options.get("typeValidation") == "loose",
            options={"ignoreCase": not options.get("caseSensitive", True)},
        )
        for name, right in operations.items()
    ]


def first_ifs(kind, right, *operations):
    rows = {name: {"value1": VALUE, "operation": name, "value2": right} for name in operations}
    return [core("if", f"{kind} {name}", 1, conditions={kind: [row]}) for name, row in rows.items()]


def switch(name, version=None, settings=None, **options):
    rules = [{"conditions": conditions(condition(VALUE, "number.gt", limit))} for limit in (5, 1)]
    rules[0] |= {"renameOutput": True, "outputKey": "large"}
    return core("switch", name, version, settings, rules={"values": rules}, options=options)


STRINGS = OF_ONE | dict.fromkeys(("equals", "notEquals", *TEXT), "ab") | {"regex": "^a.+", "notRegex": "/B$/i"}
NUMBERS = OF_ONE | dict.fromkeys(("equals", "notEquals", "gt", "lt", "gte", "lte"), 2)
BOOLEANS = OF_ONE | {"true": None, "false": None, "equals": False, "notEquals": False}
DATES = OF_ONE | dict.fromkeys(("equals", "notEquals", "after", "before", "afterOrEquals", "beforeOrEquals"), NOON)
BETWEEN = condition(VALUE, "number.gt", 1), condition(VALUE, "number.lt", 5)
FIRST_BETWEEN = {"number": [{"value1": VALUE, "operation": "larger", "value2": 1}, {"value1": VALUE, "value2": 5}]}
FIRST_RULES = {"rules": [{"operation": "larger", "value2": 5, "output": 2}, {"operation": "equal", "value2": 3}]}

CASES = {
    "strings": (
        side_by_side(
            *filters("string", STRINGS),
            *filters("string", {"equals": "aB", "contains": "B", "regex": "^ab"}, caseSensitive=False),
            *filters("string", {"equals": "5", "notEmpty": None}, typeValidation="loose"),
        ),
        having("ab", "Ab", "abc", "cab", "", None, 5),
    ),
    "numbers": (
        side_by_side(
            *filters("number", NUMBERS),
            *filters("number", {"equals": "2", "lt": 1, "empty": None}, typeValidation="loose"),
            *filters("number", {"lt": 1, "empty": None}, typeValidation="loose", version=3),
        ),
        having(1, 2, 2.5, 0, None, "2", "", "x", True),
    ),
    "booleans": (
        side_by_side(
            *filters("boolean", BOOLEANS),
            *filters("boolean", {"true": None}, typeValidation="loose"),
            *filters("boolean", {"true": None}, typeValidation="loose", version=1),
        ),
        having(True, False, None, "false", "yes", "", 0, 1),
    ),
    "dates": (
        side_by_side(*filters("dateTime", DATES)),
        having(NOON, "2030-01-31T13:00:00+01:00", "2030-02-01", "2029-12-31T23:59:59.999Z", None, "soon"),
    ),
    "lists and objects": (
        side_by_side(
            *filters("array", OF_ONE),
            *filters("array", {"contains": "a", "notContains": 1}, {"rightType": "any"}),
            *filters("array", {"contains": "a"}, {"rightType": "any"}, caseSensitive=False),
            *filters("array", dict.fromkeys(LENGTH, 1), {"rightType": "number"}),
            *filters("object", OF_ONE),
        ),
        having([], ["a", 1], ["A"], [True], {}, {"a": 1}, None),
    ),
    "outputs": (
        side_by_side(
            *(core("if", f"And {version}", version, conditions=conditions(*BETWEEN)) for version in (2, 2.1, 2.3)),
            core("if", "Or", conditions=conditions(*BETWEEN, combinator="or")),
            core("filter", "Filter 2", 2, conditions=conditions(*BETWEEN)),
            core("if", "First all", 1, conditions=FIRST_BETWEEN),
            core("if", "First any", 1, conditions=FIRST_BETWEEN, combineOperation="any"),
            core("filter", "First and", 1, conditions=FIRST_BETWEEN),
            core("filter", "First or", 1, conditions=FIRST_BETWEEN, combineConditions="OR"),
            *(switch(f"Switch {version}", version) for version in (3, 3.2, 3.4)),
            switch("Extra", fallbackOutput="extra", renameFallbackOutput="rest"),
            switch("Fallback", fallbackOutput=0),
            switch("Every match", allMatchingOutputs=True),
            core("switch", "Computed", mode="expression", numberOutputs=2, output="={{ $itemIndex % 2 }}"),
            core("switch", "First switch", 1, value1=VALUE, rules=FIRST_RULES, fallbackOutput=3),
            core("switch", "First computed", 1, mode="expression", output="={{ 3 - $itemIndex }}"),
            core("switch", "Second switch", 2, value1=VALUE, rules={"rules": [{"value2": 2}, {"value2": 5}]}),
        ),
        having(1, 3, 7),
    ),
    "first version": (
        side_by_side(
            *first_ifs("string", "ab", "equal", "notEqual", "contains", "notContains", "isEmpty", "isNotEmpty"),
            *first_ifs("number", 2, "equal", "smaller", "smallerEqual", "larger", "largerEqual"),
            *first_ifs("boolean", True, "equal", "notEqual"),
            *first_ifs("string", "/^A/i", "regex", "notRegex"),
        ),
        having("ab", "cab", "", 0, 2, "2", 3, True, None, []),
    ),
    "first version, ends and dates": (
        side_by_side(
            *first_ifs("string", "2030", *TEXT[2:]),
            *first_ifs("dateTime", NOON, "after", "before"),
        ),
        having("2030-02-01T00:00:00Z", "2029-01-01T00:00:00Z")[:-1],
    ),
    "wrong types that go on": (
        side_by_side(
            when("If", VALUE, "number.gt", 1, settings=CONTINUE),
            when("If with an error output", VALUE, "number.gt", 1, settings=ERROR_OUTPUT),
            when("Filter", VALUE, "number.gt", 1, kind="filter", settings=CONTINUE),
            switch("Switch", settings=CONTINUE),
            switch("Switch with an error output", settings=ERROR_OUTPUT),
        ),
        having(3, "3"),
    ),
    "a wrong type": (in_a_row(when("If", VALUE, "number.gt", 1)), having(3, "3")),
    "no such output": (in_a_row(core("switch", mode="expression", output=VALUE)), having(1, 4)),
}
