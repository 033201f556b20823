"""Evaluates n8n expressions: plain paths in Python, and all other code in a JavaScript worker process."""

from connector.expressions.evaluator import Evaluator
from connector.expressions.scope import Scope

__all__ = ["Evaluator", "Scope"]
