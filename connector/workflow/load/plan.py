"""The check before a run: a step for every node and a place to start, or every reason why not."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from connector.workflow.load.document import Node, Workflow, read_workflow
from connector.workflow.load.findings import Findings
from connector.workflow.load.form import Form, Setup
from connector.workflow.load.scripts import check_scripts, compile_scripts
from connector.workflow.run.credentials import Keyring
from connector.workflow.steps import steps_by_version
from connector.workflow.steps.base import Step
from connector.workflow.steps.no_op import NoOp
from connector.workflow.steps.triggers import Trigger

if TYPE_CHECKING:
    from connector.core.executor import Executor


class Plan(NamedTuple):
    workflow: Workflow
    steps: dict[str, Step]
    start: Node


async def plan_run(executor: Executor, document: Any, credentials: Any) -> Plan:
    executor.limits.check_depth(document, "The workflow")
    findings = Findings()
    setup = Setup(executor, Keyring(executor.credentials, credentials), findings)
    workflow = read_workflow(document, findings)
    steps = {}
    for name, node in workflow.nodes.items():
        script_count = len(setup.scripts)
        if step := _step(node, setup):
            steps[name] = step
        await compile_scripts(setup, setup.scripts[script_count:])
    starts = _starts(workflow, steps)
    if not starts:
        findings.invalid("workflow", "has no node to start from: add a Manual Trigger")
    elif starts[1:] and steps.keys() == workflow.nodes.keys():
        names = ", ".join(repr(node.name) for node in starts)
        findings.invalid("workflow", f"could start from any of {names}: disable all but one, or add a Manual Trigger")
    reached = workflow.reached_from(starts)
    if not workflow.depth_first:
        _refuse_pulled_branches(workflow, steps, reached, findings)
    await check_scripts(setup, workflow, reached)
    findings.raise_any()
    return Plan(workflow, steps, starts[0])


def _step(node: Node, setup: Setup) -> Step | None:
    form = Form(node, setup)
    if node.disabled:
        return NoOp(form)
    kinds = steps_by_version(node.type, setup.executor.registry)
    if not kinds:
        form.unsupported("", f"the node type {node.type} is not supported")
        return None
    if node.version not in kinds:
        known = ", ".join(map(str, kinds))
        form.unsupported("", f"version {node.version} of {node.type} is not supported, only {known}")
        return None
    step = kinds[node.version](form)
    for path in form.unread():
        form.unsupported(path)
    for link in node.incoming:
        if link.input >= step.inputs:
            form.invalid("", f"has no input {link.input}, to which {link.source!r} is connected")
    return step


def _refuse_pulled_branches(workflow: Workflow, steps: dict[str, Step], reached: set[str], findings: Findings) -> None:
    """In the older order, a Merge makes n8n run a branch that nothing leads to. We would leave its items out."""
    for name, step in steps.items():
        for link in workflow.nodes[name].incoming if name in reached and step.inputs > 1 else ():
            if link.source not in reached:
                problem = f"is fed by {link.source!r}, which the trigger does not lead to: connect it"
                findings.unsupported(name, problem)


def _starts(workflow: Workflow, steps: dict[str, Step]) -> list[Node]:
    """The triggers of the first kind that it has. Nodes copied from the editor have none, and start at their head."""
    ranks = {name: step.rank for name, step in steps.items() if isinstance(step, Trigger)}
    if ranks:
        return [workflow.nodes[name] for name, rank in ranks.items() if rank == min(ranks.values())]
    return [node for node in workflow.nodes.values() if not node.incoming and not node.disabled]
