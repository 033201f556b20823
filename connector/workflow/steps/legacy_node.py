"""The step for the legacy community node `n8n-nodes-a2a`."""

from collections.abc import Mapping
from typing import Any, ClassVar

from connector.errors import ConnectorError, invalid
from connector.net.auth.credentials import Credential
from connector.workflow.load.parameters import ParameterReader
from connector.workflow.steps.connector_node import ConnectorNode
from node_schema import NodeSchema, Operation
from node_schema.parameters import OPTIONS

_CREDENTIAL = "a2aApi"


class LegacyNode(ConnectorNode):
    """Runs the `a2a` node with the legacy node's defaults, and returns the agent's raw replies."""

    job_settings: ClassVar[dict[str, Any]] = {
        "concurrency": 1,
        "legacy": True,
        "defaults": {"responseFormat": "full", "failOnTaskFailure": False},
    }

    def schema(self, params: ParameterReader) -> NodeSchema:
        return params.context.executor.registry.schema("a2a")

    def saved(self, params: ParameterReader) -> Mapping[str, Any]:
        saved = {"resource": "transfer", "acceptedOutputModes": [], **params.node.parameters}
        if isinstance(options := saved.get(OPTIONS), Mapping):
            saved[OPTIONS] = {name: value for name, value in options.items() if name != "includeMetadata"}
        return saved

    def credential(self, params: ParameterReader, operation: Operation) -> Credential | None:
        """Only transfers and accounts need one. The legacy node never sent its credential to an agent."""
        if operation.routing is None:
            return None
        if _CREDENTIAL not in params.node.credentials:
            raise invalid("", f"needs an {_CREDENTIAL} credential with a baseUrl, but lists none")
        return params.context.find_credential(params.node.credentials[_CREDENTIAL], self.schema(params), _CREDENTIAL)

    def failure_json(self, error: ConnectorError) -> Any:
        return error.message
