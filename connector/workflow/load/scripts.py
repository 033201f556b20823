"""Finds mistakes in expressions and code before the run, so that no earlier node has sent anything yet."""

from connector.expressions import Scope
from connector.expressions.evaluator import Compiled
from connector.workflow.load.document import STOP, Workflow
from connector.workflow.load.parameters import LoadContext, Script


async def compile_scripts(context: LoadContext, scripts: list[Script]) -> None:
    """Reports the scripts that are too long, use an unsupported name, or need the missing `javascript` extra."""
    for script in scripts:
        with context.problems.collect(script.path):
            pieces = await context.executor.evaluator.compile(script.text, script.is_code)
            script.compiled = [piece for piece in pieces if isinstance(piece, Compiled)]


async def check_scripts(context: LoadContext, workflow: Workflow, reached: set[str]) -> None:
    """Reports syntax errors and unknown node names. Like n8n, it allows them in a node that cannot stop the run."""
    scope = Scope([])
    for script in context.scripts:
        if script.node.name not in reached or script.node.on_error != STOP:
            continue
        names = (name for code in script.compiled for name in code.required_nodes)
        if unknown := next((name for name in names if name not in workflow.nodes), None):
            context.problems.invalid(script.path, f"there is no node {unknown!r}")
        with context.problems.collect(script.path):
            for code in script.compiled:
                if not code.path:
                    await context.executor.evaluator.call("checkSyntax", scope, code.javascript, script.is_code)
