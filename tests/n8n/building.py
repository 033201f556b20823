"""Small workflows around the exported node, and the examples."""

import json
from itertools import pairwise
from uuid import uuid4

from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples"
CONNECTOR = "A2A Connector"
RETRY = {"retryOnFail": True, "maxTries": 3, "waitBetweenTries": 10}


def node(name, kind, version, parameters, **settings):
    return {"name": name, "type": kind, "typeVersion": version, "position": [0, 0], "parameters": parameters} | settings


def connector_node(parameters, *, kind="a2a", name="Call", connector=CONNECTOR, credentials=None, **settings):
    """`credentials` gives the name of an n8n credential by its type."""
    named = {"a2aConnectorApi": connector} | (credentials or {})
    settings["credentials"] = {key: {"name": value} for key, value in named.items()}
    return node(name, f"n8n-nodes-a2a-connector.{kind}", 1, parameters, **settings)


def send(url, **parameters):
    return {"agentUrl": url, "message": "={{ $json.text }}", **parameters}


def link(target, kind="main"):
    return {kind: [[{"node": target, "type": kind, "index": 0}]]}


def chain(*nodes):
    nodes = [node("Start", "n8n-nodes-base.manualTrigger", 1, {}), *nodes]
    connections = {source["name"]: link(target["name"]) for source, target in pairwise(nodes)}
    return {"nodes": nodes, "connections": connections, "settings": {"executionOrder": "v1"}}


def behind_a_webhook(workflow):
    """The workflow with a Webhook trigger in place of its manual one, so that it can be published."""
    path = str(uuid4())
    hook = node("Start", "n8n-nodes-base.webhook", 2, {"path": path}, webhookId=path)
    return workflow | {"nodes": [hook if one["name"] == "Start" else one for one in workflow["nodes"]]}


def with_texts(*texts):
    return [{"json": {"text": text}} for text in texts]


def values(items, key):
    return [item["json"][key] for item in items]


def example(name, service):
    text = (EXAMPLES / "workflows" / f"{name}.json").read_text()
    return json.loads(text.replace("http://127.0.0.1:8710", service.url))


def named(workflow, name):
    return next(one for one in workflow["nodes"] if one["name"] == name)
