"""The small workflow in which real n8n gave the recorded results, as our evaluator sees it."""

import json
from pathlib import Path

from connector.errors import invalid
from connector.expressions import Scope
from connector.items import decode_base64

FOLDER = Path(__file__).parent
REFERENCE = json.loads((FOLDER / "n8n_results.json").read_bytes())
CASES = REFERENCE["cases"] + json.loads((FOLDER / "n8n_more_results.json").read_bytes())
"""Each has n8n's `value`, or `error`. Where we give an error instead of the value, `refused` has words from it."""


class Workflow:
    """Source, then Ask Agent, then the node that is being evaluated. Not Run is connected to nothing."""

    def __init__(self):
        self.outputs = json.loads(json.dumps(REFERENCE["data"]))
        binary = self.outputs["Ask Agent"][0]["binary"]["data"]
        binary["data"] = decode_base64(binary["data"])
        self.variables = {
            "timezone": REFERENCE["about"]["workflow"]["timezone"],
            "$workflow": {"name": "Oracle"},
            "$execution": {},
            "$prevNode": {"name": "Ask Agent"},
            "$runIndex": 0,
        }

    def output(self, node, branch=None, run=None):
        if not self.progress(node)["runs"]:
            raise invalid("", f"the node {node!r} has not run")
        return self.outputs[node]

    def paired(self, node, index):
        if node == "Source":
            index = self.outputs["Ask Agent"][index]["pairedItem"]["item"]
        return self.output(node)[index]

    def progress(self, node):
        if node not in (*self.outputs, "Not Run"):
            raise invalid("", f"there is no node {node!r}")
        return {"runs": int(node in self.outputs), "context": {}}


def recorded_scope():
    workflow = Workflow()
    return Scope(workflow.outputs["Ask Agent"], 0, workflow)
