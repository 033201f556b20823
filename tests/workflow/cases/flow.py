"""Order, pairing, loops, triggers, and the settings that every node has."""

from tests.workflow.building import (
    CONTINUE,
    ERROR_OUTPUT,
    assign,
    assignments,
    code,
    core,
    in_a_row,
    side_by_side,
    when,
    workflow,
)

ROWS = [{"n": 1, "list": ["a", "b"]}, {"n": 2, "list": ["c"]}, {"n": "x", "list": ["d"]}]
NUMBER = assignments(("number", "number", "={{ $json.n }}"))
LOOKS_FAILED = "return [{error: 'a'}, {error: 'b', n: 0}].map((json, item) => ({json, pairedItem: {item}}))"
PLACE = "={{ $runIndex }} {{ $prevNode.name }} {{ $prevNode.outputIndex }} {{ $prevNode.runIndex }}"
CONTEXT = "={{ $node.Loop.context.currentRunIndex }} {{ $('Loop').context.noItemsLeft }}"


def at(name, x, y):
    return core("noOp", name) | {"position": [x, y]}


def tree(order):
    nodes = [
        at("Low", 1, 300),
        at("Right", 500, 100),
        at("Left", 1, 100),
        at("Deep", 1, 900),
        assign("Twice", at=PLACE),
    ]
    return workflow(nodes, "Start > Low > Twice", "Start > Right", "Start > Left > Deep > Twice", order=order)


def loop(version, output, *more, **parameters):
    nodes = [core("splitInBatches", "Loop", version, **parameters), assign("Work", n="={{ $json.n }}", at=CONTEXT)]
    nodes.append(assign("After", n="={{ $('Start').item.json.n }}"))
    return workflow(nodes, f"Start > Loop:{output} > Work > Loop", *more)


def stop(**parameters):
    return core("stopAndError", **parameters)


CASES = {
    "depth first": (tree("v1"), ROWS[:1]),
    "breadth first": (tree("v0"), ROWS[:1]),
    "in one place": (workflow([at("A", 5, 5), at("B", 5, 5)], "Start > A", "Start > B"), ROWS[:1]),
    "pairing": (
        in_a_row(
            core("splitOut", "Split", fieldToSplitOut="list"),
            when("Not b", "={{ $json.list }}", "string.notEquals", "b"),
            code("Reverse", "return $input.all().reverse()"),
            assign(
                "Look back",
                paired="={{ $('Start').item.json.n }}",
                parallel="={{ $node['Start'].json.n }}",
                ends="={{ $('Not b').first().json.list }}{{ $('Split').last().json.list }}",
                others="={{ $('Not b').all(1).length }} {{ $('Split').isExecuted }} {{ $workflow.name }}",
            ),
        )
        | {"name": "Pairing"},
        ROWS,
    ),
    "the branch that leads here": (
        workflow(
            [when("One", "={{ $itemIndex }}", "number.equals", 0), assign("Rest", n="={{ $('One').first().json.n }}")],
            "Start > One:1 > Rest",
        ),
        ROWS,
    ),
    "several ancestors": (
        in_a_row(
            core("aggregate", aggregate="aggregateAllItemData"), assign("Back", n="={{ $('Start').item.json.n }}")
        ),
        ROWS,
    ),
    "a node that has not run": (
        side_by_side(assign("Early", n="={{ $('Late').first().json.n }}"), core("noOp", "Late")),
        ROWS,
    ),
    "a loop": (loop(3, 1, "Loop > After", batchSize=2), ROWS),
    "a loop of the second version": (loop(2, 0, "Loop:1 > After", batchSize=2), ROWS),
    "a loop of the first version": (loop(1, 0, batchSize=1), ROWS),
    "a loop in a loop": (
        workflow(
            [
                core("splitInBatches", "Outer"),
                core("splitOut", "Split", fieldToSplitOut="list"),
                core("splitInBatches", "Inner", options={"reset": "={{ $prevNode.name === 'Split' }}"}),
                assign("Work", both="={{ $('Outer').item.json.n }}{{ $json.list }}"),
            ],
            *("Start > Outer:1 > Split > Inner:1 > Work > Inner", "Inner > Outer"),
        ),
        ROWS,
    ),
    "polling": (
        workflow(
            [assign("Look", at=PLACE), when("Done", "={{ $runIndex }}", "number.gte", 2), core("wait", amount=0.01)],
            "Start > Look > Done:1 > wait > Look",
        ),
        ROWS[:1],
    ),
    "settings": (
        side_by_side(
            core("set", "Disabled", settings={"disabled": True}, assignments=NUMBER),
            core("set", "Once", settings={"executeOnce": True}, assignments=NUMBER),
            code("Once counts", "return {count: items.length}", settings={"executeOnce": True}),
            code("Always", "return []", settings={"alwaysOutputData": True}),
            when("Always true", "={{ 1 }}", "number.equals", 2, settings={"alwaysOutputData": True}),
            core("set", "Goes on", settings=CONTINUE, assignments=NUMBER),
            core("set", "Older spelling", settings={"continueOnFail": True}, assignments=NUMBER),
            core("set", "Error output", settings=ERROR_OUTPUT, assignments=NUMBER),
            code("Looks failed", LOOKS_FAILED, settings=ERROR_OUTPUT),
            code("All fails", "throw new Error('no')", settings=ERROR_OUTPUT),
            core("stopAndError", "Whole node", settings=CONTINUE, errorMessage="no"),
            core("stopAndError", "Whole node, error output", settings=ERROR_OUTPUT, errorMessage="no"),
            core("wait", "First wait", 1, amount=0.01, unit="seconds"),
            core("wait", "Long past", resume="specificTime", dateTime="2020-01-01T00:00:00"),
        ),
        ROWS,
    ),
    "a branch without items": (
        workflow(
            [code("Nothing", "return []"), core("noOp"), core("stickyNote", content="Hello")], "Start > Nothing > noOp"
        ),
        ROWS,
    ),
    "stop with a message": (in_a_row(stop(errorMessage="=No {{ $json.n }}"), core("noOp")), ROWS),
    "stop with an object": (in_a_row(stop(errorType="errorObject", errorObject='{"message": "No"}')), ROWS),
    "time zone": (
        in_a_row(assign("Local", at="={{ DateTime.fromISO('2030-07-01T12:00:00Z').toISO() }}"), timezone="Asia/Tokyo"),
        [{}],
    ),
    "webhook": (
        workflow(
            [
                core("webhook", "Start", 2, path="ask", httpMethod="POST", responseMode="responseNode"),
                core("respondToWebhook", "Respond", 1.1, respondWith="json", responseBody="={{ $json.body }}"),
                assign("After", text="={{ $json.body.text }}"),
            ],
            "Start > Respond > After",
        ),
        [{"headers": {}, "body": {"text": "hi"}}],
    ),
    "schedule": (
        workflow([core("scheduleTrigger", "Start", 1.2, rule={"interval": [{}]}), core("noOp")], "Start > noOp"),
        ROWS,
    ),
    "called by another workflow": (
        workflow(
            [core("executeWorkflowTrigger", "Start", 1.1, inputSource="passthrough"), core("noOp")], "Start > noOp"
        ),
        ROWS,
    ),
}
