"""The nodes that a workflow may hold. A module is imported when a workflow has its node."""

from pkgutil import resolve_name

from connector.nodes.registry import Registry
from connector.workflow.steps.base import Step

_CORE = {
    "aggregate": "aggregate:Aggregate",
    "code": "code:Code",
    "executeWorkflowTrigger": "triggers:ExecuteWorkflowTrigger",
    "filter": "if_else:Filter",
    "httpRequest": "http:HttpRequest",
    "if": "if_else:If",
    "manualTrigger": "triggers:ManualTrigger",
    "merge": "merge_v1:FirstMerge merge:Merge",
    "noOp": "no_op:NoOp",
    "respondToWebhook": "respond:RespondToWebhook",
    "scheduleTrigger": "triggers:ScheduleTrigger",
    "set": "set_fields:FirstSet set_fields:Set",
    "splitInBatches": "split_in_batches:SplitInBatches",
    "splitOut": "split_out:SplitOut",
    "start": "triggers:ManualTrigger",
    "stopAndError": "stop_and_error:StopAndError",
    "switch": "switch:Switch",
    "wait": "wait:Wait",
    "webhook": "triggers:Webhook",
}
_OUR_PACKAGES = ("n8n-nodes-a2a-connector", "CUSTOM")
_OLDER_TYPES = ("n8n-nodes-a2a", "n8n-nodes-a2a.a2a", "n8n-nodes-base.a2a")


def steps_by_version(node_type: str, registry: Registry) -> dict[float, type[Step]]:
    """Empty for a type that is not supported."""
    package, _, name = node_type.partition(".")
    if package in _OUR_PACKAGES and name in registry.names:
        return {registry.schema(name).json["version"]: _classes("connector_node:ConnectorNode")[0]}
    if node_type in _OLDER_TYPES:
        kinds = _classes("legacy_node:LegacyNode")
    else:
        kinds = _classes(_CORE[name]) if package == "n8n-nodes-base" and name in _CORE else []
    return {version: kind for kind in kinds for version in kind.versions}


def _classes(places: str) -> list[type[Step]]:
    return [resolve_name(f"{__name__}.{place}") for place in places.split()]
