"""Runs n8n workflow JSON without n8n."""

from connector.workflow.run.runner import run_workflow

__all__ = ["run_workflow"]
