"""n8n's expressions: plain paths in Python, and the rest in a JavaScript engine that runs in a worker process."""

from connector.expressions.evaluator import Evaluator
from connector.expressions.scope import Scope

__all__ = ["Evaluator", "Scope"]
