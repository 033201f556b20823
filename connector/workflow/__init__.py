"""n8n's workflow JSON: running it, and in `export`, the package that n8n itself loads."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from connector.workflow.run.runner import run_workflow

__all__ = ["run_workflow"]


def __getattr__(name: str) -> Any:
    """The runner is imported on first use, so that the export does not wait for it."""
    if name not in __all__:
        raise AttributeError(name)
    from connector.workflow.run.runner import run_workflow

    return run_workflow
