"""Helpers that build workflow JSON."""

from itertools import pairwise

from tests.n8n.building import node

VERSIONS = {"set": 3.4, "if": 2.2, "filter": 2.2, "switch": 3.2, "merge": 3.2, "code": 2, "splitInBatches": 3}
VERSIONS |= {"httpRequest": 4.2, "wait": 1.1}
CONTINUE = {"onError": "continueRegularOutput"}
ERROR_OUTPUT = {"onError": "continueErrorOutput"}


def core(kind, name=None, version=None, settings=None, **parameters):
    version = version or VERSIONS.get(kind, 1)
    return node(name or kind, f"n8n-nodes-base.{kind}", version, parameters, **settings or {})


def ask(agent, name="Ask", settings=None, **parameters):
    usual = {"agentUrl": agent.url, "message": "={{ $json.text }}", "additionalOptions": {"maxRetries": 0}}
    return node(name, "n8n-nodes-a2a-connector.a2a", 1, usual | parameters, **settings or {})


def code(name, source, each=False, settings=None):
    return core("code", name, settings=settings, jsCode=source, **{"mode": "runOnceForEachItem"} if each else {})


def assignments(*rows):
    """Each row is a name, a type and a value."""
    return {"assignments": [{"id": name, "name": name, "type": kind, "value": value} for name, kind, value in rows]}


def assign(name, settings=None, **texts):
    rows = [(field, "string", value) for field, value in texts.items()]
    return core("set", name, settings=settings, assignments=assignments(*rows))


def condition(left, operator, right=None, **more):
    kind, operation = operator.split(".")
    more |= {"singleValue": True} if right is None else {}
    chosen = {"type": kind, "operation": operation, **more}
    return {"id": "1", "leftValue": left, "rightValue": "" if right is None else right, "operator": chosen}


def conditions(*rows, combinator="and", **options):
    usual = {"caseSensitive": True, "leftValue": "", "typeValidation": "strict", "version": 2}
    return {"options": usual | options, "conditions": list(rows), "combinator": combinator}


def when(name, *row, kind="if", settings=None):
    return core(kind, name, settings=settings, conditions=conditions(condition(*row)))


def workflow(nodes, *paths, order="v1", **settings):
    """A path is like "Start > If:1 > 1:Merge", with an output after a name and an input before it.

    A trigger named Start is added unless there is one. Nodes stand from top to bottom unless they have a place.
    """
    if not any(one["name"] == "Start" for one in nodes):
        nodes = [core("manualTrigger", "Start"), *nodes]
    placed = [one | {"position": [0, 100 * row]} if one["position"] == [0, 0] else one for row, one in enumerate(nodes)]
    connections = {}
    for path in paths:
        for (_, source, output), (index, target, _) in pairwise(map(_stop, path.split(" > "))):
            outputs = connections.setdefault(source, {"main": []})["main"]
            outputs += [[] for _ in range(output + 1 - len(outputs))]
            outputs[output].append({"node": target, "type": "main", "index": index})
    return {"nodes": placed, "connections": connections, "settings": {"executionOrder": order} | settings}


def _stop(text):
    parts = text.split(":")
    index = int(parts.pop(0)) if parts[0].isdigit() else 0
    return index, parts[0], int(parts[1]) if parts[1:] else 0


def in_a_row(*nodes, **settings):
    return workflow(nodes, " > ".join(["Start", *(one["name"] for one in nodes)]), **settings)


def side_by_side(*nodes, after=None):
    """Each gets the same items: the trigger's, or those of the node `after`."""
    source = after["name"] if after else "Start"
    paths = [f"{source} > {one['name']}" for one in nodes]
    return workflow([after, *nodes], f"Start > {source}", *paths) if after else workflow(nodes, *paths)


def values(items):
    return [item["json"] for item in items]
