"""Call any A2A agent: a URL and a message go in, and the agent's answer comes out.

Only the names here are public. Each is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from connector.answer import Answer, Event, File
    from connector.client import Connector
    from connector.errors import ConnectorError
    from connector.limits import Limits
    from connector.sync import SyncConnector

__all__ = ["Answer", "Connector", "ConnectorError", "Event", "File", "Limits", "SyncConnector"]

_MODULES = {
    "Answer": "answer",
    "Connector": "client",
    "ConnectorError": "errors",
    "Event": "answer",
    "File": "answer",
    "Limits": "limits",
    "SyncConnector": "sync",
}

if not TYPE_CHECKING:  # a type checker that saw `__getattr__` would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
