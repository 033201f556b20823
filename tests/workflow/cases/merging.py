"""Merge."""

from tests.workflow.building import CONTINUE, core, when, workflow

ROWS = [
    {"side": 1, "id": 1, "key": {"a": 1, "b": 2}, "name": "Ada", "info": {"x": 1, "list": [1, 2]}},
    {"side": 1, "id": 2, "name": "Bo"},
    {"side": 2, "id": 3, "name": "Cy"},
    {"side": 2, "id": 1, "key": {"b": 2, "a": 1}, "name": "", "info": {"y": 2, "list": [9]}},
    {"side": 2, "id": 1, "name": "Di"},
]
JOINS = ("keepMatches", "keepNonMatches", "keepEverything", "enrichInput1", "enrichInput2")


def merging(*merges, order="v1"):
    paths = [f"Sides:{side} > {side}:{one['name']}" for one in merges for side in (0, 1)]
    return workflow(
        [when("Sides", "={{ $json.side }}", "number.equals", 1), *merges], "Start > Sides", *paths, order=order
    )


def by_way_of_others(order):
    sides = when("Sides", "={{ $json.side }}", "number.equals", 1)
    nodes = [sides, core("noOp", "Yes"), core("noOp", "No"), core("merge", version=2.1), core("noOp", "After")]
    return workflow(nodes, "Start > Sides > Yes > merge > After", "Sides:1 > No > 1:merge", order=order)


def clash(**values):
    return {"clashHandling": {"values": values}}


def combine(name, how, **options):
    return core("merge", name, mode="combine", combineBy=how, options=options)


def by_id(name, options=None, **more):
    return core("merge", name, mode="combine", fieldsToMatchString="id", options=options or {}, **more)


def pairs(first, second):
    return {"values": [{"field1": first, "field2": second}]}


CURRENT = [
    *(core("merge", f"Append {version}", version) for version in (3, 3.1, 3.2)),
    combine("Position", "combineByPosition"),
    combine("Unpaired", "combineByPosition", includeUnpaired=True),
    combine("All", "combineAll"),
    core("merge", "Choose", mode="chooseBranch"),
    core("merge", "Choose 2", mode="chooseBranch", useDataOfInput=2),
    core("merge", "Choose none", mode="chooseBranch", output="empty"),
    *(by_id(join, joinMode=join) for join in JOINS),
    *(by_id(f"{join} {one}", joinMode=join, outputDataFrom=one) for join in JOINS[:2] for one in ("input1", "input2")),
]
CLASHES = [
    combine("Prefer 1", "combineByPosition", **clash(resolveClash="preferInput1")),
    combine("Suffix", "combineByPosition", includeUnpaired=True, **clash(resolveClash="addSuffix")),
    combine("All, prefer 1", "combineAll", **clash(resolveClash="preferInput1")),
    combine("All, suffix", "combineAll", **clash(resolveClash="addSuffix")),
    combine("Deep", "combineByPosition"),
    combine("Shallow", "combineByPosition", **clash(resolveClash="preferLast", mergeMode="shallowMerge")),
    combine("Filled", "combineByPosition", **clash(resolveClash="preferLast", overrideEmpty=True)),
    by_id("First match", {"multipleMatches": "first"}),
    *(by_id(f"{join}, suffix", clash(resolveClash="addSuffix"), joinMode=join) for join in JOINS[2:]),
    core("merge", "Other names", mode="combine", advanced=True, mergeByFields=pairs("info.x", "id")),
    core("merge", "Objects", mode="combine", advanced=True, mergeByFields=pairs("key", "key")),
]
SECOND = [
    one
    for version in (2, 2.1)
    for one in (
        core("merge", f"Append {version}", version),
        core("merge", f"Fields {version}", version, CONTINUE, mode="combine", mergeByFields=pairs("id", "id")),
        core("merge", f"Position {version}", version, mode="combine", combinationMode="mergeByPosition"),
        core("merge", f"Multiplex {version}", version, mode="combine", combinationMode="multiplex"),
        core("merge", f"Choose {version}", version, mode="chooseBranch", output="input2"),
    )
]
FIRST = [
    *(core("merge", mode, 1, mode=mode) for mode in ("append", "multiplex", "passThrough", "wait")),
    *(core("merge", join, 1, mode="mergeByIndex", join=join) for join in ("left", "inner", "outer")),
    *(
        core("merge", mode, 1, mode=mode, propertyName1="id", propertyName2="id")
        for mode in ("mergeByKey", "keepKeyMatches", "removeKeyMatches")
    ),
]
INPUTS = {"both inputs": ROWS, "only the first": ROWS[:2], "only the second": ROWS[2:]}

CASES = {
    **{
        f"{name}, {inputs}": (merging(*merges), rows)
        for name, merges in {"current": CURRENT, "second": SECOND, "first": FIRST}.items()
        for inputs, rows in INPUTS.items()
    },
    "disabled": (merging(core("merge", settings={"disabled": True})), ROWS),
    "clashes": (merging(*CLASHES), [*ROWS[:2], *ROWS[3:], ROWS[2]]),
    **{
        f"order v0, {inputs}": (merging(CURRENT[0], SECOND[5], FIRST[0], order="v0"), rows)
        for inputs, rows in INPUTS.items()
    },
    **{f"a branch not taken, {inputs}": (by_way_of_others("v1"), rows) for inputs, rows in INPUTS.items()},
    "three inputs": (
        workflow(
            [core("noOp", "Other"), core("merge", "Three", numberInputs=3), core("merge", "Gap", numberInputs=3)],
            *("Start > 2:Three", "Start > Other > Three", "Start > 1:Three", "Start > 2:Gap", "Three > Gap"),
        ),
        ROWS[:2],
    ),
}
