"""Mistakes in expressions and code that no data can mend, found before an earlier node has sent anything."""

from collections.abc import Iterator

from connector.expressions import Scope
from connector.expressions.source import nodes_needed
from connector.expressions.template import Code, pieces_of
from connector.workflow.load.document import STOP, Workflow
from connector.workflow.load.form import Script, Setup


async def check_scripts(setup: Setup, workflow: Workflow, reached: set[str]) -> None:
    """Only where it would stop the run: n8n runs a workflow with a broken node that is loose, or that may fail."""
    evaluator, scope = setup.executor.evaluator, Scope([])
    for script in setup.scripts:
        if script.node.name not in reached or script.node.on_error != STOP:
            continue
        if unknown := next((name for name in _nodes_named(script) if name not in workflow.nodes), None):
            setup.findings.invalid(script.path, f"there is no node {unknown!r}")
        with setup.findings.caught(script.path):
            if script.is_code:
                await evaluator.call("checkCode", scope, script.text)
            else:
                await evaluator.check_syntax(script.text, scope)


def _nodes_named(script: Script) -> Iterator[str]:
    for piece in [Code(script.text)] if script.is_code else pieces_of(script.text):
        if isinstance(piece, Code):
            yield from nodes_needed(piece.source)
