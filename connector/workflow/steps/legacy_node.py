"""The older community node, `n8n-nodes-a2a`: our `a2a` node, with that node's defaults and its raw replies."""

from collections.abc import Mapping
from typing import Any, ClassVar

from connector.errors import ConnectorError, invalid
from connector.net.auth.credentials import Credential
from connector.workflow.load.form import Form
from connector.workflow.steps.connector_node import ConnectorNode
from node_schema import NodeSchema, Operation
from node_schema.parameters import OPTIONS

_CREDENTIAL = "a2aApi"


class LegacyNode(ConnectorNode):
    job_settings: ClassVar[dict[str, Any]] = {
        "concurrency": 1,
        "legacy": True,
        "defaults": {"responseFormat": "full", "failOnTaskFailure": False},
    }

    def schema(self, form: Form) -> NodeSchema:
        return form.setup.executor.registry.schema("a2a")

    def saved(self, form: Form) -> Mapping[str, Any]:
        saved = {"resource": "transfer", "acceptedOutputModes": [], **form.node.parameters}
        if isinstance(options := saved.get(OPTIONS), Mapping):
            saved[OPTIONS] = {name: value for name, value in options.items() if name != "includeMetadata"}
        return saved

    def credential(self, form: Form, operation: Operation) -> Credential | None:
        """It demanded one for every resource, but never sent it to an agent."""
        if operation.routing is None:
            return None
        if _CREDENTIAL not in form.node.credentials:
            raise invalid("", f"needs an {_CREDENTIAL} credential with a baseUrl, but lists none")
        return form.setup.keyring.find(form.node.credentials[_CREDENTIAL], self.schema(form), _CREDENTIAL)

    def failure_json(self, error: ConnectorError) -> Any:
        return error.message
