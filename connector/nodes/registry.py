"""The nodes that a connector knows: the built-in ones, and the user's own descriptions."""

import os
from pathlib import Path

from connector.errors import ConnectorError
from connector.nodes.base import Call, Context, Node
from node_schema import BUILTIN, DescriptionError, NodeSchema, load_builtin, load_directory


class Registry:
    """Finds a node's description by name, and makes its calls."""

    def __init__(self, directory: str | os.PathLike[str] | None = None) -> None:
        try:
            self._custom = {schema.name: schema for schema in load_directory(Path(directory))} if directory else {}
        except DescriptionError as error:
            raise ConnectorError("invalid_parameters", str(error), "Correct the node's description.") from None
        self._running: dict[str, Node] = {}

    @property
    def names(self) -> list[str]:
        return [*BUILTIN, *self._custom]

    def schemas(self) -> list[NodeSchema]:
        return [self.schema(name) for name in self.names]

    def schema(self, name: str) -> NodeSchema:
        if name in BUILTIN:
            return load_builtin(name)
        if name not in self._custom:
            raise ConnectorError("not_found", f"There is no node {name!r}", f"Use one of: {', '.join(self.names)}.")
        return self._custom[name]

    def open(self, schema: NodeSchema, context: Context) -> Call:
        operation = schema.operations[context.parameters["resource"], context.parameters["operation"]]
        if operation.routing is not None:
            from connector.nodes.declarative import RoutedCall

            return RoutedCall(schema, operation, context)
        if schema.name not in self._running:
            self._running[schema.name] = _implementation(schema.name)
        return self._running[schema.name].open(context)

    async def close(self) -> None:
        running, self._running = self._running, {}
        for node in running.values():
            await node.close()


def _implementation(name: str) -> Node:
    """Imported on first use, so that a call pays only for its own node."""
    if name == "agentHub":
        from connector.nodes.agenthub import AgentHubNode

        return AgentHubNode()
    from connector.nodes.a2a import A2aNode

    return A2aNode()
