"""The nodes that a workflow may hold. A module is imported when a workflow has its node."""

from importlib import import_module

from connector.nodes.registry import Registry
from connector.workflow.steps.base import Step

_CORE = {
    "executeWorkflowTrigger": "triggers ExecuteWorkflowTrigger",
    "manualTrigger": "triggers ManualTrigger",
    "noOp": "no_op NoOp",
    "scheduleTrigger": "triggers ScheduleTrigger",
    "set": "set_fields FirstSet Set",
    "start": "triggers ManualTrigger",
    "webhook": "triggers Webhook",
}
_OUR_PACKAGES = ("n8n-nodes-a2a-connector", "CUSTOM")
_OLDER_TYPES = ("n8n-nodes-a2a", "n8n-nodes-a2a.a2a", "n8n-nodes-base.a2a")


def steps_by_version(node_type: str, registry: Registry) -> dict[float, type[Step]]:
    """Empty for a type that is not supported."""
    package, _, name = node_type.partition(".")
    if package in _OUR_PACKAGES and name in registry.names:
        return {registry.schema(name).json["version"]: _classes("ours OurNode")[0]}
    if node_type in _OLDER_TYPES:
        kinds = _classes("older OlderNode")
    else:
        kinds = _classes(_CORE[name]) if package == "n8n-nodes-base" and name in _CORE else []
    return {version: kind for kind in kinds for version in kind.versions}


def _classes(place: str) -> list[type[Step]]:
    module, *names = place.split()
    return [getattr(import_module(f"{__name__}.{module}"), name) for name in names]
